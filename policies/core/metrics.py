"""The named metrics that a run records. NaN stands for a value that is not known."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from engine.arrays import Floats

Row = Mapping[str, float]  # the metrics at one moment
Metrics = Mapping[str, Floats]  # name -> [row]

OUTCOME_METRICS = ("goals_or_x_wins", "pits_or_o_wins", "timeouts_or_draws")  # counted from 0
METRIC_NAMES = (
    "episodes",
    "updates",
    "seconds",
    "score",
    "loss",  # the mean squared error of the updates since the previous row
    "epsilon",
    "rate",  # the learning rate or step size
    *OUTCOME_METRICS,
    "episode_return",  # this and the next are means over the training episodes since that row
    "episode_steps",
    "mean_return",  # this and the rest are of the greedy policy, undiscounted
    "optimal_return",
    "mean_steps",
    "goal_rate",
    "steps",  # of the environment, since the start
)
# Only some runs have these. Any other name is that of a learner's own metric.
OPTIONAL_METRIC_NAMES = ("rms_error", "truncation_rate", "optimal_steps")
_VERDICT_METRICS = ("score", "mean_return", "optimal_return")
MIN_LOSS = 1e-9  # loss is plotted by its logarithm, and zero has none


def stack_rows(rows: Sequence[Row]) -> dict[str, Floats]:
    names = dict.fromkeys([*METRIC_NAMES, *(name for row in rows[-1:] for name in row)])
    return {name: np.array([row.get(name, np.nan) for row in rows], float) for name in names}


def get_row(metrics: Metrics, index: int) -> dict[str, float]:
    return {name: float(values[index]) for name, values in metrics.items()}


def find_position(metrics: Metrics, x_name: str, episode: float) -> float:
    """Return the value of the counter `x_name`, such as "steps", at `episode`."""
    return float(np.interp(episode, metrics["episodes"], metrics[x_name]))


def list_learner_metrics(metrics: Metrics) -> list[str]:
    """Return the names in `metrics` that the learner logged itself."""
    return [name for name in metrics if name not in (*METRIC_NAMES, *OPTIONAL_METRIC_NAMES)]


def get_outcome_counts(row: Row) -> list[int]:
    return [int(row[name]) for name in OUTCOME_METRICS]


def get_recent_outcomes(metrics: Metrics) -> list[int]:
    """Count the outcomes of about the last tenth of the episodes, and of at least 20."""
    episodes = metrics["episodes"]
    start = np.searchsorted(episodes, episodes[-1] - max(20, episodes[-1] / 10), "right") - 1
    return [int(metrics[name][-1] - metrics[name][max(0, start)]) for name in OUTCOME_METRICS]


def is_score_at_odds(row: Row) -> bool:
    """Return whether just one of the score and the return in `row` calls the policy optimal.

    A maze's score counts shortest routes to the goal, even where a pit pays more than those.
    """
    score, mean, best = (to_optional(row.get(name)) for name in _VERDICT_METRICS)
    # A game's return is that of self-play, and where steps are free the score refines the return.
    counts_routes = to_optional(row.get("goal_rate")) is not None and "optimal_steps" not in row
    if score is None or mean is None or best is None or not counts_routes:
        return False
    # The margins of 1% let a few of many boards have a pit that pays more.
    if score == 1:
        return not math.isclose(mean, best, rel_tol=0.01)
    return score < 0.99 and math.isclose(mean, best)


def to_fractions(counts: Iterable[int]) -> list[float]:
    counts = list(counts)
    return [count / max(1, sum(counts)) for count in counts]


def to_optional(value: float | None) -> float | None:
    """Return `value`, with None in place of NaN, for JSON and for display."""
    return None if value is None or np.isnan(value) else float(value)
