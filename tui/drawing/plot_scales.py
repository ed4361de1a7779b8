"""The axes of a sweep's or a figure's panel: their limits, and round ticks."""

import math
from collections.abc import Sequence

import numpy as np

from policies.core.plot import PlotPanel, PlotSeries
from tui.drawing.chart import Scale, find_range
from tui.formats import format_compact


def create_x_scale(panel: PlotPanel, series: Sequence[PlotSeries], max_tick_count: int) -> Scale:
    low, high = min(each.x[0] for each in series), max(each.x[-1] for each in series)
    if panel.log_x and 0 < low < high:
        exponents = range(math.ceil(math.log2(low)), math.floor(math.log2(high)) + 1)
        ticks = [2.0**exponent for exponent in exponents]
        return Scale(low, high, _format_fraction, ticks, is_logarithmic=True)
    is_count = series[0].final is not None  # of episodes or steps, which have no fractions
    step = max(_find_round_step(high, max_tick_count), is_count)
    return _create_linear_scale(0, high, step)


def create_y_scale(panel: PlotPanel, series: Sequence[PlotSeries], max_tick_count: int) -> Scale:
    low, high = panel.y_limits or _find_limits(panel, series)
    if panel.log_y and 0 < low < high:
        exponents = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        ticks = [factor * 10.0**exponent for exponent in exponents for factor in (1, 2, 4)]
        low = max(tick for tick in ticks if tick <= low)
        ticks = [tick for tick in ticks if low <= tick <= high]
        return Scale(low, high, format_compact, ticks, is_logarithmic=True, clips=True)
    if math.isclose(low, high, rel_tol=1e-4, abs_tol=1e-9):
        low, high = low - max(1, abs(low) / 10), high + max(1, abs(high) / 10)
    step = _find_round_step(high - low, max_tick_count)
    if not panel.y_limits:  # rounding to a fifth of a step wastes few rows
        low, high = math.floor(5 * low / step) * step / 5, math.ceil(5 * high / step) * step / 5
    return _create_linear_scale(low, high, step)


def _find_limits(panel: PlotPanel, series: Sequence[PlotSeries]) -> tuple[float, float]:
    """Return the y limits of `series`, without a linear learning curve's early outliers."""
    values = np.concatenate([each.y for each in series])
    if series[0].final is not None and not panel.log_y:
        values = np.array(find_range([each.y for each in series]) or ())
    values = np.append(values[np.isfinite(values)], panel.reference[1] if panel.reference else ())
    return (values.min(), values.max()) if len(values) else (0, 1)


def _find_round_step(span: float, max_tick_count: int) -> float:
    """Return the least step of 1, 2 or 5 times 10**n that fits `span` in `max_tick_count`."""
    least = span / max(2, max_tick_count)
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least * 0.999)


def _create_linear_scale(low: float, high: float, step: float) -> Scale:
    indexes = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    ticks = [index * step for index in indexes]
    is_distinct = len(set(map(format_compact, ticks))) == len(ticks)
    return Scale(low, high, format_compact if is_distinct else "{:g}".format, ticks, clips=True)


def _format_fraction(value: float) -> str:
    return f"1/{1 / value:g}" if value < 1 else f"{value:g}"
