"""Plots a sweep or a figure by environment steps, although its runs are counted in episodes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine import InputError
from policies.core.plot import Plot, PlotSeries
from policies.training.sweep_measurements import EpisodeMeasurement
from policies.training.sweep_runner import Estimate, Experiment, PlotRequest


@dataclass(frozen=True)
class StepAxisRequest:
    """Moves each episode's point to the mean number of steps that its runs have taken by then.

    A measurement need not count steps, so each run is repeated from its seed to count them.
    """

    request: PlotRequest  # each of its panels has a series for each experiment, by episode

    def __post_init__(self) -> None:
        for job, _ in self.request.experiments:
            if not job.recipe.takes_step_budget:
                raise InputError(f"{job.recipe.name} counts no environment steps to plot by")

    @property
    def experiments(self) -> list[Experiment]:
        own, counting = self.request.experiments, EpisodeMeasurement(("episode_steps",))
        return [*own, *(Experiment(job, counting) for job, _ in own)]

    @property
    def seeds(self) -> range:
        return self.request.seeds

    def create_plot(self, estimates: Sequence[Estimate]) -> Plot:
        count = len(estimates) // 2
        plot = self.request.create_plot(estimates[:count])
        if not all(estimate.run_count for estimate in estimates):
            return replace(plot, series=())
        series = tuple(
            _convert_to_steps(series, lengths)
            for panel in plot.panels
            for series, lengths in zip(plot.get_series(panel), estimates[count:], strict=True)
        )
        panels = tuple(panel._replace(x_label="Environment step") for panel in plot.panels)
        return replace(plot, panels=panels, series=series)


def _convert_to_steps(series: PlotSeries, lengths: Estimate) -> PlotSeries:
    """Return `series` by steps, as far as the mean episode `lengths` are known."""
    totals = np.cumsum(lengths.get_curves()[0] * np.diff(lengths.x, prepend=0))
    x = np.interp(series.x, np.append(0, lengths.x), np.append(0, totals))
    return series._replace(x=x).select_points(slice(np.isfinite(x).sum()))
