"""The line charts of a sweep or a figure: their axes, and a legend that they share."""

import math
from collections.abc import Sequence
from string import ascii_uppercase

import numpy as np
from textual.color import Color

from engine.arrays import Floats
from policies.core.plot import Plot, PlotPanel, PlotSeries
from tui.drawing import chart
from tui.drawing.canvas import Canvas, truncate_text
from tui.drawing.chart import Scale, find_range
from tui.formats import format_compact
from tui.theme import Palette

_MIN_PANEL_WIDTH, _MIN_PANEL_HEIGHT = 50, 15
_UNAVERAGED_POINT_COUNT = 16


def get_series_badge(index: int, palette: Palette) -> tuple[str, Color]:
    """Return the letter and color that identify series `index` in a chart, legend and table."""
    colors = palette.series
    return ascii_uppercase[index % len(ascii_uppercase)], colors[index % len(colors)]


def draw_line_panels(canvas: Canvas, plot: Plot, page_index: int) -> int:
    """Draw the panels that fit on page `page_index`, and return the number of pages."""
    labels = list(dict.fromkeys(series.label for series in plot.series))
    references = [panel.reference[0] for panel in plot.panels if panel.reference]
    area = canvas.create_window(0, _draw_legend(canvas, labels, references[:1]))
    column_count = row_count = 1
    if area.height >= _MIN_PANEL_HEIGHT * len(plot.panels):  # curves gain most from width
        row_count = len(plot.panels)
    elif area.width >= _MIN_PANEL_WIDTH * len(plot.panels):
        column_count = len(plot.panels)
    page_count = len(plot.panels) // (row_count * column_count)
    width, height = area.width // column_count, area.height // row_count
    for index, panel in enumerate(plot.panels[page_index % page_count :: page_count]):
        row, column = divmod(index, column_count)
        part = area.create_window(column * width, row * height, width - (column_count > 1), height)
        _draw_panel(part, panel, plot.get_series(panel), labels)
    return page_count


def _draw_legend(canvas: Canvas, labels: Sequence[str], references: Sequence[str]) -> int:
    """Draw `labels` and `references` in at most a third of the rows; return the row count."""
    palette, x, y = canvas.palette, 0, 0
    entries = [(*get_series_badge(index, palette), label) for index, label in enumerate(labels)]
    entries += [("", palette.muted, label) for label in references]
    for index, (letter, color, full_label) in enumerate(entries):
        label = truncate_text(full_label, canvas.width - 2)
        is_last_row, remainder = y + 1 >= canvas.height // 3, f"… {len(entries) - index} more"
        reserved_width = (len(remainder) + 2) * (is_last_row and index + 1 < len(entries))
        if x and x + 2 + len(label) + reserved_width > canvas.width:
            if is_last_row:
                canvas.write_text(x, y, remainder, palette.muted)
                break
            x, y = 0, y + 1
        if letter:
            canvas.write_text(x, y, letter, palette.background, color, bold=True)
        else:
            canvas.write_text(x, y, "⠒", color)
        x = canvas.write_text(x + 2, y, label, color) + 2
    return y + 1


def _draw_panel(
    canvas: Canvas, panel: PlotPanel, series: Sequence[PlotSeries], labels: list[str]
) -> None:
    canvas.write_text(0, 0, panel.name, bold=True)
    if not series:
        return
    x_scale = create_x_scale(panel, series, canvas.width // 9)
    y_scale = create_y_scale(panel, series, min(8, (canvas.height - 3) // 2))
    lines = []
    if panel.reference:
        heights = [panel.reference[1]] * 2
        lines.append(chart.Series([x_scale.low, x_scale.high], heights, canvas.palette.muted))
    bin_size = max(1, max(len(each.x) for each in series) // canvas.width)
    if bin_size > 1:
        note = f"smoothed over {bin_size} points"
        if len(panel.name) + len(note) + 2 <= canvas.width:
            canvas.write_right(0, note, canvas.palette.muted)
    for each in series:
        x, y, margin = (_average_bins(values, bin_size) for values in (each.x, each.y, each.margin))
        letter, color = get_series_badge(labels.index(each.label), canvas.palette)
        lines.append(chart.Series(x, y, color, letter, (y - margin, y + margin)))
    chart.draw_chart(canvas.create_window(0, 1), lines, panel.x_label, y_scale, x_scale=x_scale)


def _average_bins(values: Floats, max_bin_size: int) -> Floats:
    """Average `values` in bins that grow from one point, so that early spikes stay visible."""
    starts = [0]
    while starts[-1] < len(values):
        starts.append(starts[-1] + min(max_bin_size, 1 + starts[-1] // _UNAVERAGED_POINT_COUNT))
    starts.pop()
    means: Floats = np.add.reduceat(values, starts) / np.diff(starts, append=len(values))
    return means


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
