"""Comparing runs: the settings in which they differ, and the median of their curves."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.settings import Value
from policies.core.gym_arguments import format_env_kwargs, format_env_value
from policies.core.metrics import (
    MIN_LOSS,
    OUTCOME_METRICS,
    Metrics,
    is_score_at_odds,
    list_learner_metrics,
)
from policies.runs.run import RunInfo, StopReason

# What can be plotted: a metric, or a quantity that `get_measure` derives from metrics.
MEASURES = {
    "rms_error": "RMS error",
    "score": "score",
    "episode_return": "training return",
    "mean_return": "greedy return",
    "episode_steps": "training steps",
    "log_loss": "loss",
    "win_rate": "cumulative win rate",
}
_WINNING_OUTCOMES = ("goal", "win", "X wins")  # a fallen pole, say, is outcome 0 too


class CurveSummary(NamedTuple):
    x: list[float]
    low: list[float]
    median: list[float]
    high: list[float]


def get_measure_label(measure: str) -> str:
    return MEASURES.get(measure, measure.replace("_", " "))


def get_measure(metrics: Metrics, measure: str) -> Floats:
    """Return `measure` for each row of `metrics`, with NaN where it is unknown."""
    if measure == "win_rate":  # the goal, or a win for the first player
        rates: Floats = metrics[OUTCOME_METRICS[0]] / metrics["episodes"].clip(min=1)
        return rates
    if measure == "log_loss":
        return np.where(
            metrics["updates"] > 0, np.log10(metrics["loss"].clip(min=MIN_LOSS)), np.nan
        )
    return metrics.get(measure, np.full(len(metrics["episodes"]), np.nan))


def list_measures(runs: Sequence[tuple[RunInfo, Metrics]]) -> list[str]:
    """Return the measures that any of `runs` has recorded, with the most informative first."""
    names = [name for name in MEASURES if any(_has_measure(*run, name) for run in runs)]
    # The returns say more unless every run has a score that agrees with its return, and some
    # scores are not 0 or 1.
    scores = [metrics["score"][~np.isnan(metrics["score"])] for _, metrics in runs]
    is_graded = all(map(len, scores)) and not all(np.isin(each, (0, 1)).all() for each in scores)
    is_graded &= not any(is_score_at_odds(info.final_checkpoint.metrics) for info, _ in runs)
    names += dict.fromkeys(name for _, metrics in runs for name in list_learner_metrics(metrics))
    returns = [name for name in names if name in ("episode_return", "mean_return")]
    if "score" in names and returns and not is_graded:
        names.remove("score")
        names.insert(names.index(returns[-1]) + 1, "score")
    return names


def _has_measure(info: RunInfo, metrics: Metrics, measure: str) -> bool:
    if measure == "win_rate":
        outcome = info.environment_spec.load_task_class().outcome_names.get(0)
        has_outcomes = any(metrics[name].any() for name in OUTCOME_METRICS)
        return outcome in _WINNING_OUTCOMES and has_outcomes
    return not np.isnan(get_measure(metrics, measure)).all()


def summarize_curves(
    runs: Sequence[Metrics], x_name: str, measure: str, point_count: int = 200
) -> CurveSummary | None:
    """The median and range, or None if no run has `measure`. A shorter run keeps its last value."""
    curves = []
    for metrics in runs:
        values = get_measure(metrics, measure)
        if (is_known := ~np.isnan(values + metrics[x_name])).any():
            curves.append((metrics[x_name][is_known], values[is_known]))
    if not curves:
        return None
    grid = np.linspace(min(x[0] for x, _ in curves), max(x[-1] for x, _ in curves), point_count)
    resampled = [np.interp(grid, x, y) for x, y in curves]
    return CurveSummary(grid.tolist(), *np.quantile(resampled, (0, 0.5, 1), axis=0).tolist())


def get_experiment_key(info: RunInfo) -> tuple[object, ...]:
    """Runs are repeats of one experiment when this is equal: they differ only in their seed.

    A run that was stopped, tuned, imported or continued is a repeat of nothing.
    """
    settings = sorted((name, value) for name, value in info.set_values.items() if name != "seed")
    apart = (
        info.created
        if info.stop_reason == StopReason.STOPPED or info.origin or info.changes
        else None
    )
    environment = info.environment, format_env_kwargs(info.env_kwargs)
    return environment, info.recipe, info.agent_digest, info.layout, tuple(settings), apart


def _tabulate_env_kwargs(info: RunInfo, infos: Sequence[RunInfo]) -> dict[str, Value]:
    """Return the value in `info` of each argument that any of `infos` gives to its environment."""
    peers = [other for other in infos if other.environment == info.environment]
    defaults: dict[str, Value] = {name: "default" for other in peers for name in other.env_kwargs}
    return defaults | {name: format_env_value(value) for name, value in info.env_kwargs.items()}


def find_differing_settings(infos: Sequence[RunInfo]) -> list[dict[str, Value]]:
    """Return each run's settings whose values differ among the runs that have them."""
    tables = [
        {
            "environment": info.environment_spec.title or info.environment,
            **_tabulate_env_kwargs(info, infos),
            "recipe": info.recipe,
            **{name: value for name, value in info.settings.items() if name != "seed"},
        }
        for info in infos
    ]
    return [
        {
            name: value
            for name, value in table.items()
            if any(other.get(name, value) != value for other in tables)
        }
        for table in tables
    ]
