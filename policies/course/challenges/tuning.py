"""Tune, Debug and Break challenges, which are judged by training the user's settings over seeds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.settings import Value
from policies.core.plot import Plot, PlotPanel
from policies.course.challenges.challenge import SettingsChallenge, Verdict
from policies.course.figures.measurements import ValueErrorMeasurement
from policies.training.job import Job
from policies.training.sweep_measurements import EpisodeMeasurement, Measurement, TrainerMeasurement
from policies.training.sweep_runner import Estimate, Experiment

MAX_DEBUG_RUNS = 3  # for the third star


class Metric(NamedTuple):
    name: str  # in a sentence
    panel: PlotPanel
    measurement: Measurement
    is_cost: bool = False  # whether lower is better
    decimals: int = 1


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


class TrialRequest(NamedTuple):
    """A `PlotRequest` for one learning curve."""

    job: Job
    metric: Metric
    seeds: range

    @property
    def experiments(self) -> list[Experiment]:
        return [Experiment(self.job, self.metric.measurement)]

    def create_plot(self, estimates: Sequence[Estimate]) -> Plot:
        panel = self.metric.panel
        return Plot("", "", (panel,), tuple(estimates[0].create_series(panel.name, "")))


@dataclass(frozen=True, eq=False, kw_only=True)
class TrainingChallenge(SettingsChallenge):
    metric: Metric
    seed_count: int
    thresholds: tuple[float, ...]  # of the metric, from the easiest
    judges_end: bool = False  # whether only the last tenth of the episodes counts, or all of them

    @property
    def goals(self) -> tuple[str, ...]:
        prefix, relation = "final" if self.judges_end else "mean", "≥≤"[self.metric.is_cost]
        return tuple(f"{prefix} {self.metric.name} {relation} {each:g}" for each in self.thresholds)

    def create_request(self, values: Mapping[str, Value]) -> TrialRequest:
        return TrialRequest(self.create_job(values), self.metric, range(self.seed_count))

    def judge_trial(self, values: Mapping[str, Value], plot: Plot, run_count: int) -> Verdict:
        """Judge `plot`, the result of `create_request(values)` and the user's `run_count`th run."""
        (series,), metric = plot.series, self.metric
        assert series.final
        # Rounded as it is displayed, so that the stars never contradict the number.
        value = round(series.final[0] if self.judges_end else series.y.mean(), metric.decimals)
        are_met = [value <= each if metric.is_cost else value >= each for each in self.thresholds]
        summary = (
            f"{'Final' if self.judges_end else 'Mean'} {metric.name} "
            f"{value:,.{metric.decimals}f}, over {self.seed_count} seeds."
        )
        return Verdict.from_goals(
            [*are_met, *self._check_conditions(values, run_count)],
            summary if np.isfinite(value) else "The values diverged in at least one run.",
        )

    def _check_conditions(self, values: Mapping[str, Value], run_count: int) -> list[bool]:
        """Return whether `values` and `run_count` meet each goal that follows `thresholds`."""
        return []


@dataclass(frozen=True, eq=False, kw_only=True)
class TuneChallenge(TrainingChallenge):
    """A challenge to choose good settings, with one threshold for each star."""

    kind = "Tune"


@dataclass(frozen=True, eq=False, kw_only=True)
class DebugChallenge(TrainingChallenge):
    """A challenge with one wrong setting, and one threshold that a repaired run reaches."""

    kind = "Debug"

    @property
    def goals(self) -> tuple[str, ...]:
        return *super().goals, "with one setting changed", f"within {MAX_DEBUG_RUNS} runs"

    def _check_conditions(self, values: Mapping[str, Value], run_count: int) -> list[bool]:
        return [len(self.list_changes(values)) == 1, run_count <= MAX_DEBUG_RUNS]


@dataclass(frozen=True, eq=False, kw_only=True)
class BreakChallenge(DebugChallenge):
    """A challenge to make a healthy run fail with one setting. Its `metric` is a cost."""

    kind = "Break"
