"""The result of a sweep or a figure, as data. NaN stands for a value that is not known."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple, Self

from engine.arrays import Floats


class PlotStatus(StrEnum):
    COMPILING = "compiling"
    RUNNING = "running"
    FINISHED = "finished"


class PlotPanel(NamedTuple):
    """One pair of axes."""

    name: str  # what its y axis measures
    x_label: str
    log_x: bool = False
    log_y: bool = False
    y_limits: tuple[float, float] | None = None  # None fits the data
    reference: tuple[str, float] | None = None  # the label and height of a horizontal line


class PlotSeries(NamedTuple):
    """A curve that is a mean over runs, with the 95% confidence band `y` ± `margin`."""

    panel: str
    label: str
    x: Floats
    y: Floats
    margin: Floats
    run_count: int
    # The mean and margin of the last tenth of a learning curve. None if `x` holds settings.
    final: tuple[float, float] | None = None

    def select_points(self, points: slice) -> Self:
        """Return a copy that has only the points whose indices are in `points`."""
        return self._replace(x=self.x[points], y=self.y[points], margin=self.margin[points])


class ValueTable(NamedTuple):
    name: str
    values: Floats  # [row, column]
    row_labels: tuple[str, ...]
    column_labels: tuple[str, ...]
    row_title: str = "row"
    column_title: str = "column"
    actions: tuple[tuple[str, ...], ...] = ()  # [row][column] -> the greedy actions
    is_result: bool = True  # False for a stage on the way, or a reference to compare with


@dataclass(frozen=True, eq=False)
class Plot:
    title: str
    caption: str
    panels: tuple[PlotPanel, ...] = ()
    series: tuple[PlotSeries, ...] = ()
    tables: tuple[ValueTable, ...] = ()
    notes: tuple[str, ...] = ()
    status: PlotStatus = PlotStatus.FINISHED
    progress: float = 1.0
    seconds: float = 0.0  # without imports and compilation

    def get_series(self, panel: PlotPanel) -> list[PlotSeries]:
        return [series for series in self.series if series.panel == panel.name]

    def limit_points(self, max_points: int) -> Self:
        """Keep every n-th point of each series that has more than `max_points`."""
        reduced = (
            series.select_points(slice(None, None, -(-len(series.x) // max_points)))
            for series in self.series
        )
        return replace(self, series=tuple(reduced))
