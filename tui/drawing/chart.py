"""Line charts with labelled axes, in braille dots: two across and four down a character."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
from textual.color import Color

from engine.arrays import Floats, Ints
from tui.drawing.canvas import Canvas
from tui.formats import format_compact

_DOT_BITS = np.array(((0x01, 0x02, 0x04, 0x40), (0x08, 0x10, 0x20, 0x80)))  # [x, y]
_BRAILLE = 0x2800
_MIN_LABEL_WIDTH = 5
_MAX_OVERSHOOT = 5  # in axis lengths; it bounds the dots of a line that leaves the chart

Values = Sequence[float] | Floats


@dataclass(frozen=True)
class Series:
    x: Values
    y: Values  # NaN leaves a gap
    foreground: Color
    label: str = ""  # written at the end of the line
    band: tuple[Values, Values] | None = None  # low and high, shaded
    is_sparse: bool = False  # whether it is drawn as points, since nothing is known between them


@dataclass(frozen=True)
class Scale:
    low: float = 0
    high: float = 1
    label: Callable[[float], str] = "{:.0%}".format
    ticks: Sequence[float] = ()  # by default, the limits and their midpoint
    is_logarithmic: bool = False
    clips: bool = False  # whether a value beyond the limits is hidden, or drawn at the limit

    def normalize_values(self, values: Values) -> Floats:
        """Map `values` to fractions of the axis: 0 at `low` and 1 at `high`."""
        points = np.append(values, (self.low, self.high))
        if self.is_logarithmic:
            points = np.log(points.clip(min=np.finfo(float).tiny))
        fractions: Floats = (points[:-2] - points[-2]) / (points[-1] - points[-2])
        overshoot = _MAX_OVERSHOOT * self.clips
        return fractions.clip(-overshoot, 1 + overshoot)


PERCENT_SCALE = Scale()


def find_range(curves: Sequence[Values]) -> tuple[float, float] | None:
    """Return the range of the finite values of `curves`, without early outliers."""
    finite = [np.extract(np.isfinite(curve), curve) for curve in curves]
    if not any(map(len, finite)):
        return None
    values = np.concatenate(finite)
    late_values = np.concatenate([curve[len(curve) // 4 :] for curve in finite])
    low, high = late_values.min(), late_values.max()
    margin = 3 * (high - low) or max(1, abs(high))
    return max(values.min(), low - margin), min(values.max(), high + margin)


def fit_scale(series: Sequence[Series]) -> Scale:
    """Return a linear scale whose round limits enclose the `find_range` of `series`."""
    if not (limits := find_range([each.y for each in series])):
        return Scale(0, 1, format_compact)
    low, high = limits
    unit = 10 ** math.floor(math.log10(high - low or 1) - 0.5)
    low, high = math.floor(low / unit), math.ceil(high / unit)
    high += (high - low) % 2 + 2 * (high == low)  # so that the middle tick is round too
    return Scale(low * unit, high * unit, format_compact)


def draw_chart(
    canvas: Canvas,
    series: Sequence[Series],
    x_name: str,
    scale: Scale = PERCENT_SCALE,
    marks: Sequence[tuple[float, str]] = (),
    x_scale: Scale | None = None,
) -> None:
    """Draw `series` on `scale`, with a labelled vertical line at each (x, label) of `marks`.

    Without `x_scale`, the x axis runs from 0 to the end of the series, and shares its row with
    `x_name`.
    """
    axis_column = max([_MIN_LABEL_WIDTH, *(len(scale.label(tick)) for tick in scale.ticks)])
    plot = canvas.create_window(axis_column + 1, 0, height=canvas.height - (2 if x_scale else 1))
    if plot.width < 2 or plot.height < 2:
        return
    _draw_y_axis(canvas.create_window(0, 0, axis_column + 1, plot.height), scale)
    bottom = canvas.create_window(axis_column, plot.height)
    if x_scale:
        _draw_x_ticks(bottom, x_scale, x_name)
    else:
        x_scale = Scale(0, max((each.x[-1] for each in series), default=0) or 1)
        _draw_x_range(bottom, x_name, format_compact(x_scale.high) if series else "")

    def rasterize_line(xs: Values, ys: Values) -> tuple[Ints, Ints]:
        dot_x = x_scale.normalize_values(xs) * (2 * plot.width - 1)
        return _interpolate_line(dot_x, (1 - scale.normalize_values(ys)) * (4 * plot.height - 1))

    band_colors: dict[tuple[int, int], Color] = {}
    for each in series:
        if each.band:
            edges = [rasterize_line(each.x, edge) for edge in each.band]
            color = canvas.palette.tint_color(each.foreground, 0.18)
            band_colors |= dict.fromkeys(_list_band_cells(plot, *edges), color)
    for (x, y), band_color in band_colors.items():
        plot.write_text(x, y, "·", canvas.palette.line, band_color)

    fractions = x_scale.normalize_values([position for position, _ in marks])
    columns = np.rint(fractions * (plot.width - 1)).astype(int).tolist()
    for x in columns:
        for y in range(plot.height):
            plot.write_text(x, y, "╎", canvas.palette.warning)

    glyphs: dict[tuple[int, int], list[tuple[str, Color]]] = {}
    labels: dict[tuple[int, int], Series] = {}
    for each in series:
        if each.is_sparse:
            columns_and_rows = zip(
                np.rint(x_scale.normalize_values(each.x) * (plot.width - 1)).astype(int).tolist(),
                np.rint((1 - scale.normalize_values(each.y)) * (plot.height - 1))
                .astype(int)
                .tolist(),
                strict=True,
            )
            glyphs |= {cell: [("●", each.foreground)] for cell in columns_and_rows}
            continue
        dot_x, dot_y = rasterize_line(each.x, each.y)
        is_visible = (dot_y >= 0) & (dot_y < 4 * plot.height)
        dot_x, dot_y = dot_x[is_visible], dot_y[is_visible]
        bits = np.zeros((plot.width, plot.height), int)
        np.bitwise_or.at(bits, (dot_x // 2, dot_y // 4), _DOT_BITS[dot_x % 2, dot_y % 4])
        for (x, y), bit in zip(np.argwhere(bits).tolist(), bits[bits > 0].tolist(), strict=True):
            if not each.label:
                glyphs.pop((x, y), None)
            glyphs.setdefault((x, y), []).append((chr(_BRAILLE + bit), each.foreground))
        if each.label and len(dot_x):  # lines often end in the same cell
            cells = ((x, int(dot_y[-1]) // 4) for x in count(int(dot_x[-1]) // 2, -1))
            labels[next(cell for cell in cells if cell not in labels)] = each
    for (x, y), candidates in glyphs.items():
        # A cell has one color, so labelled lines that overlap alternate, and none is hidden.
        glyph, color = candidates[(x + y) % len(candidates)]
        plot.write_text(x, y, glyph, color, band_colors.get((x, y)), bold=True)
    for (x, y), each in labels.items():
        plot.write_text(x, y, each.label, canvas.background, each.foreground, bold=True)
    for index, (x, (_, label)) in enumerate(zip(columns, marks, strict=True)):
        x = x + 1 if x + len(label) < plot.width else x - len(label)
        plot.write_text(x, plot.height - 1 - index % plot.height, label, canvas.palette.warning)


def _draw_y_axis(canvas: Canvas, scale: Scale) -> None:
    last_row, column = canvas.height - 1, canvas.width - 1
    if scale.ticks:
        rows = np.rint((1 - scale.normalize_values(scale.ticks)) * (4 * canvas.height - 1)) // 4
        ticks = dict(zip(rows.astype(int).tolist(), scale.ticks, strict=True))
    else:
        ticks = {0: scale.high, last_row: scale.low}
        if last_row >= 4:
            ticks[last_row // 2] = (scale.low + scale.high) / 2
    for y in range(canvas.height):
        canvas.write_text(column, y, "┤" if y in ticks else "│", canvas.palette.line)
    for y, value in ticks.items():
        canvas.write_text(0, y, scale.label(value).rjust(column), canvas.palette.muted)


def _draw_x_range(canvas: Canvas, x_name: str, x_end: str) -> None:
    muted = canvas.palette.muted
    canvas.write_text(0, 0, "─" * canvas.width, canvas.palette.line)
    canvas.write_text(0, 0, "0 ", muted)
    canvas.write_centered(0, f" {x_name} ", muted)
    canvas.write_right(0, x_end and f" {x_end}", muted)


def _draw_x_ticks(canvas: Canvas, scale: Scale, x_name: str) -> None:
    """Draw the x axis with the ticks of `scale`, omitting a label that would touch another."""
    canvas.write_text(0, 0, "└".ljust(canvas.width, "─"), canvas.palette.line)
    previous_end = 0
    for tick, fraction in zip(
        scale.ticks, scale.normalize_values(scale.ticks).tolist(), strict=True
    ):
        label = scale.label(tick)
        column = 1 + round(fraction * (canvas.width - 2))
        x = max(1, min(column - len(label) // 2, canvas.width - len(label)))
        if x > previous_end:
            previous_end = canvas.write_text(x, 0, label, canvas.palette.muted)
    canvas.write_centered(1, x_name, canvas.palette.muted)


def _list_band_cells(
    plot: Canvas, low: tuple[Ints, Ints], high: tuple[Ints, Ints]
) -> list[tuple[int, int]]:
    """Return the cells of `plot` whose centers lie between the dots of `low` and `high`."""
    bottom = dict(zip((low[0] // 2).tolist(), ((low[1] + 2) // 4).tolist(), strict=True))
    top = dict(zip((high[0] // 2).tolist(), ((high[1] + 2) // 4).tolist(), strict=True))
    return [(x, y) for x in top for y in range(max(0, top[x]), min(plot.height, bottom[x]))]


def _interpolate_line(x: Floats, y: Floats) -> tuple[Ints, Ints]:
    """Return the dots of the finite points of `x` and `y`, and of the lines that join them."""
    points = np.rint([x, y])
    deltas = np.nan_to_num(np.diff(points, append=points[:, -1:]))
    is_finite = np.isfinite(x + y)
    deltas *= np.append(is_finite[1:], False)
    lengths = np.abs(deltas).max(axis=0).clip(min=1).astype(int) * is_finite
    indexes = np.repeat(np.arange(len(lengths)), lengths)
    steps = np.arange(len(indexes)) - (lengths.cumsum() - lengths)[indexes]
    dots = points[:, indexes] + np.rint(deltas[:, indexes] * steps / lengths[indexes])
    return dots[0].astype(int), dots[1].astype(int)
