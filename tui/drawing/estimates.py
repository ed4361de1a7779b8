"""Estimates in columns, each against its true value."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from tui.drawing.canvas import Canvas
from tui.drawing.heat import format_values

_AXIS_WIDTH = 5


class Estimates(NamedTuple):
    labels: Sequence[str]
    limits: tuple[float, float]  # of the vertical axis; a value beyond them is drawn at the edge
    values: Floats | None = None  # NaN where there is none yet
    true_values: Floats | None = None
    margins: Floats | None = None  # half the height of each confidence interval
    selected: int | None = None


def draw_estimates(canvas: Canvas, estimates: Estimates) -> list[tuple[int, int]]:
    """Return the left edge and the width of each estimate's column."""
    palette, count, (low, high) = canvas.palette, len(estimates.labels), estimates.limits
    axis_width = _AXIS_WIDTH * (canvas.width >= 2 * count + _AXIS_WIDTH)
    width = max(1, (canvas.width - axis_width) // count)
    left = max(0, canvas.width - axis_width - width * count) // 2
    texts = [] if estimates.values is None else format_values(estimates.values, max(4, width - 1))
    number_row_count = 0
    if texts and width >= 4 and canvas.height >= 10:
        number_row_count = 1 + (max(map(len, texts)) >= width)  # staggered, if they would touch
    last_row = max(0, canvas.height - 2 - number_row_count)

    def get_row(value: float) -> int:
        return round(float(np.clip((high - value) / (high - low), 0, 1)) * last_row)

    if axis_width:
        for y in range(last_row + 1):
            canvas.write_text(left + axis_width - 1, y, "│", palette.line)
        for value in (low, (low + high) / 2, high):
            canvas.write_text(left, get_row(value), f"{value:>z4.3g}┤", palette.muted)

    columns = [(left + axis_width + index * width, width) for index in range(count)]
    for index, (x, _) in enumerate(columns):
        column = canvas.create_window(x, 0, width)
        is_selected = index == estimates.selected
        color = palette.warning if is_selected else palette.accent
        background = (
            palette.tint_color(color, 0.2) if is_selected else (None, palette.surface)[index % 2]
        )
        if background:
            column.fill_background(background)
        middle, value = (width - 1) // 2, np.nan
        if estimates.values is not None:
            value = estimates.values[index]
        if estimates.margins is not None and not np.isnan(value):
            margin = estimates.margins[index]
            for y in range(get_row(value + margin), get_row(value - margin) + 1):
                column.write_text(middle, y, "┃", palette.tint_color(color, 0.6), background)
        if estimates.true_values is not None:
            y = get_row(estimates.true_values[index])
            column.write_text(0, y, "─" * width, palette.success, background, bold=True)
        if not np.isnan(value):
            column.write_text(middle, get_row(value), "●", color, background, bold=True)
            if number_row_count:
                y = last_row + 1 + index % number_row_count
                column.write_centered(y, texts[index], color, background)
        label_color = color if is_selected else palette.muted
        label = estimates.labels[index]
        column.write_centered(canvas.height - 1, label, label_color, background, bold=is_selected)
    return columns
