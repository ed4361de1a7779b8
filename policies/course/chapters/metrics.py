"""The quantities by which Tune and Debug challenges are judged."""

from policies.core.plot import PlotPanel
from policies.course.challenges.tuning import Metric
from policies.course.figures.measurements import ValueErrorMeasurement
from policies.training.sweep_measurements import EpisodeMeasurement, TrainerMeasurement

_RETURNS = EpisodeMeasurement(("episode_return",))

REWARD = Metric("reward", PlotPanel("Reward per pull", "Pull"), _RETURNS, decimals=2)
RETURN = Metric("return", PlotPanel("Return per episode", "Episode"), _RETURNS)
STEPS = Metric(
    "steps",
    PlotPanel("Steps per episode", "Episode", log_y=True),
    EpisodeMeasurement(("episode_steps",)),
    is_cost=True,
)
VALUE_ERROR = Metric(
    "error", PlotPanel("RMS error", "Episode"), ValueErrorMeasurement(), is_cost=True, decimals=3
)
SCORE = Metric("score", PlotPanel("Score", "Episode"), TrainerMeasurement("score"), decimals=3)
