"""Computing a figure of Sutton and Barto's "Reinforcement Learning: An Introduction"."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from engine import InputError
from engine.settings import Value, format_value
from policies.core.plot import Plot, PlotSeries, ValueTable
from policies.course.figures.catalog import FIGURES
from policies.course.figures.spec import FigureSpec, Line
from policies.course.figures.tables import TableMeasurement
from policies.training.job import Job
from policies.training.sweep_runner import Estimate, Experiment, check_total_episodes, compute_plot


def find_figure(id: str) -> FigureSpec:
    """Return the figure `id`, which may be written as in the book, such as "Example 6.6"."""
    key = "-".join(str(id).lower().split()).removeprefix("figure-")
    if key not in FIGURES:
        raise InputError(f"there is no figure {id!r}; choose from {', '.join(FIGURES)}")
    return FIGURES[key]


def run_figure(id: str, **settings: Any) -> Plot:
    """Compute a figure in this process. `find_figure(id).specs` lists its settings."""
    return compute_plot(FigureRequest(id, settings))


@dataclass(frozen=True)
class FigureRequest:
    id: str
    overrides: Mapping[str, Value] = field(default_factory=dict)  # the user's values

    def __post_init__(self) -> None:
        check_total_episodes([each.job for each in self.experiments], len(self.seeds))

    @property
    def figure(self) -> FigureSpec:
        return find_figure(self.id)

    @cached_property
    def changed_settings(self) -> dict[str, Value]:
        """The validated values of `overrides` that differ from the figure's."""
        specs = self.figure.specs
        for name in self.overrides.keys() - specs.keys():
            raise InputError(
                f"{name.replace('_', ' ')} cannot be set in figure {self.figure.id}, which takes "
                f"{', '.join(spec.label for spec in specs.values())}; a sweep can vary any setting"
            )
        values = {name: specs[name].validate_value(each) for name, each in self.overrides.items()}
        return {name: value for name, value in values.items() if value != specs[name].default}

    @property
    def seeds(self) -> range:
        """The seeds of the runs. Each value of the setting `seed` selects a disjoint range."""
        settings: Any = {"runs": self.figure.run_count or 1, "seed": 0, **self.changed_settings}
        return range(settings["seed"] * settings["runs"], (settings["seed"] + 1) * settings["runs"])

    @cached_property
    def _jobs_by_line(self) -> list[list[Job]]:
        return [self.figure.create_jobs(line, self.changed_settings) for line in self.figure.lines]

    @property
    def experiments(self) -> list[Experiment]:
        return [
            Experiment(job, line.measurement or self.figure.measurement)
            for line, jobs in zip(self.figure.lines, self._jobs_by_line, strict=True)
            for job in jobs
        ]

    def create_plot(self, estimates: Sequence[Estimate]) -> Plot:
        figure, remaining = self.figure, iter(estimates)
        series_by_panel: list[list[PlotSeries]] = [[] for _ in figure.panels]
        tables: list[ValueTable] = []
        notes = [*filter(None, [figure.note]), *self._describe_settings()]
        for line, jobs in zip(figure.lines, self._jobs_by_line, strict=True):
            line_estimates = list(islice(remaining, len(jobs)))
            first, label = line_estimates[0], _format_label(line, jobs[0])
            for index, panel in enumerate(figure.panels):
                series_by_panel[index] += (
                    [_create_study_series(panel.name, label, line.varied[1], line_estimates)]
                    if line.varied
                    else first.create_series(panel.name, label, index)
                )
            measurement = line.measurement or figure.measurement
            if isinstance(measurement, TableMeasurement) and first.run_count:
                tables += measurement.create_tables(jobs[0], label, first.get_curves())
            if line.varied:
                for value, estimate in zip(line.varied[1], line_estimates, strict=True):
                    notes += estimate.describe_endings(f"{label}, at {value:g}")
            else:
                notes += first.describe_endings(label)
        series = tuple(each for panel_series in series_by_panel for each in panel_series)
        if figure.first_episode > 1:
            series = tuple(_drop_episodes_before(figure.first_episode, each) for each in series)
        panels = figure.panels
        if self.changed_settings.keys() - {"runs", "seed"}:  # the book's limits could hide the data
            panels = tuple(panel._replace(y_limits=None) for panel in panels)
        return Plot(figure.full_title, figure.caption, panels, series, tuple(tables), tuple(notes))

    def _describe_settings(self) -> list[str]:
        parts = []
        if len(self.seeds) > 1:
            bands = ", with 95% confidence bands" * bool(self.figure.panels)
            parts.append(f"Means over {len(self.seeds):,} runs{bands}.")
        if changed := [
            f"{self.figure.specs[name].label} {format_value(value)}"
            for name, value in self.changed_settings.items()
            if name != "runs"
        ]:
            parts.append(f"Changed from the defaults: {', '.join(changed)}.")
        return [" ".join(parts)] if parts else []


def _format_label(line: Line, job: Job) -> str:
    return line.label.format_map({name: format_value(each) for name, each in job.settings.items()})


def _drop_episodes_before(episode: int, series: PlotSeries) -> PlotSeries:
    return series.select_points(slice(int(np.searchsorted(series.x, episode)), None))


def _create_study_series(
    panel: str, label: str, values: Sequence[float], estimates: Sequence[Estimate]
) -> PlotSeries:
    y, margin = np.array([estimate.get_overall_mean() for estimate in estimates]).T
    run_count = min(estimate.run_count for estimate in estimates)
    return PlotSeries(panel, label, np.array(values, float), y, margin, run_count)
