"""Smoothing and axis limits, for a plot that is exported as an image."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from engine import InputError
from engine.arrays import Floats
from policies.core.plot import Plot, PlotSeries

Limits = tuple[float | None, float | None]  # low and high; None fits that end to the data


@dataclass(frozen=True)
class PlotOptions:
    smooth: int = 1  # the points in the window of a moving average
    xlim: Limits = (None, None)
    ylim: Limits = (None, None)

    def __post_init__(self) -> None:
        if not isinstance(self.smooth, int) or self.smooth < 1:
            raise InputError(f"smooth must be a whole number of at least 1, not {self.smooth!r}")
        for name, (low, high) in (("xlim", self.xlim), ("ylim", self.ylim)):
            if not all(each is None or abs(each) < 1e100 for each in (low, high)):
                raise InputError(f"{name} must be finite and below 1e100, not {low},{high}")
            if low is not None and high is not None and low >= high:
                raise InputError(f"{name} must have LOW below HIGH, not {low:g},{high:g}")

    @classmethod
    def parse(cls, smooth: str = "", xlim: str = "", ylim: str = "") -> Self:
        """Create the options from a user's texts, of which an empty one keeps the default."""
        try:
            window = int(smooth.strip() or 1)
        except ValueError:
            raise InputError(f"smooth must be a whole number of points, not {smooth!r}") from None
        return cls(window, _parse_limits("xlim", xlim), _parse_limits("ylim", ylim))

    @property
    def is_default(self) -> bool:
        return self == PlotOptions()

    def check_plot(self, plot: Plot) -> None:
        """Raise `InputError` unless the options suit `plot`, whose runs need not have begun."""
        if not (self.is_default or plot.panels):
            raise InputError("smooth, xlim and ylim need curves, and this plot has only tables")
        if self.smooth > 1 and any(series.final is None for series in plot.series):
            raise InputError("smooth needs learning curves, and this plot's x axis is a setting")
        for panel in plot.panels:
            for name, is_log in (("xlim", panel.log_x), ("ylim", panel.log_y)):
                if is_log and any(each is not None and each <= 0 for each in getattr(self, name)):
                    raise InputError(f"{name} must be above 0, since that axis is logarithmic")

    def adjust_plot(self, plot: Plot) -> Plot:
        """Return `plot` with its curves smoothed, and cropped to `xlim`."""
        self.check_plot(plot)
        if self.smooth > 1:
            plot = replace(
                plot,
                series=tuple(_smooth_series(series, self.smooth) for series in plot.series),
                notes=(*plot.notes, f"Smoothed by a moving average of {self.smooth:,} points."),
            )
        _check_overlap("xlim", self.xlim, [series.x for series in plot.series])
        plot = replace(plot, series=tuple(_crop_series(each, self.xlim) for each in plot.series))
        for panel in plot.panels:
            _check_overlap("ylim", self.ylim, [series.y for series in plot.get_series(panel)])
        return plot


def _parse_limits(name: str, text: str) -> Limits:
    try:
        low, high = (float(each) if each.strip() else None for each in (text or ",").split(","))
    except ValueError:
        raise InputError(
            f"{name} takes LOW,HIGH, such as -200,0, or one of them and the comma, not {text!r}"
        ) from None
    return low, high


def _fill_limits(limits: Limits) -> tuple[float, float]:
    low, high = limits
    return -math.inf if low is None else low, math.inf if high is None else high


def _check_overlap(name: str, limits: Limits, arrays: list[Floats]) -> None:
    (low, high), values = _fill_limits(limits), np.concatenate([[], *arrays])
    values = values[np.isfinite(values)]
    if len(values) and (low > values.max() or high < values.min()):
        raise InputError(
            f"{name} leaves out every point; they lie from {values.min():g} to {values.max():g}"
        )


def _crop_series(series: PlotSeries, limits: Limits) -> PlotSeries:
    """Keep the points within the x `limits` and one beyond each, so that the y axis fits those."""
    start, stop = np.searchsorted(series.x, _fill_limits(limits))
    return series.select_points(slice(max(0, start - 1), stop + 1))


def _smooth_series(series: PlotSeries, window: int) -> PlotSeries:
    y, margin = (compute_moving_average(each, window) for each in (series.y, series.margin))
    return series._replace(y=y, margin=margin)


def compute_moving_average(values: Floats, window: int) -> Floats:
    """Return the mean of the known `values` in a `window` around each, which the ends cut short."""
    is_known, indices = np.isfinite(values), np.arange(len(values))
    window = min(window, 2 * len(values))
    starts = (indices - window // 2).clip(min=0)
    stops = (indices - window // 2 + window).clip(max=len(values))
    means = np.full(len(values), np.nan)
    for index in indices[is_known]:  # a cumulative sum would lose the small values after a huge one
        span = slice(starts[index], stops[index])
        means[index] = values[span].mean(where=is_known[span])
    return means
