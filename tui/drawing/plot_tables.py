"""The value tables of a figure, as grids of numbers with their greedy actions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from textual.color import Color

from policies.core.plot import ValueTable
from tui.drawing.canvas import Canvas, truncate_text
from tui.drawing.heat import compute_heat_levels, create_heat_colors
from tui.theme import Palette

_LABEL_WIDTH = 3  # of a row's label, with its gap
_GAP = 2  # columns between tables
_MAX_CELL_WIDTH, _MAX_CELL_HEIGHT = 13, 5


class _Layout(NamedTuple):
    column_count: int  # of tables on a page
    row_count: int
    cell_width: int
    cell_height: int


def draw_value_tables(canvas: Canvas, tables: Sequence[ValueTable], page_index: int) -> int:
    """Draw the tables that fit on page `page_index`, and return the number of pages.

    All of `tables` have one shape. They share a color scale, so that they can be compared.
    """
    values = np.array([table.values for table in tables])
    texts = _format_values(values)
    action_width = max((len(cell) for t in tables for row in t.actions for cell in row), default=0)
    text_width = max(map(len, texts.flat))
    layout = _choose_layout(canvas, tables, text_width, action_width)
    table_width, table_height = _get_table_size(tables[0], layout.cell_width, layout.cell_height)
    page_size = layout.column_count * layout.row_count
    page_count = -(-len(tables) // page_size)
    first = page_index % page_count * page_size
    left = max(0, canvas.width + _GAP - layout.column_count * (table_width + _GAP)) // 2
    row_gap = int(layout.row_count * (table_height + 1) <= canvas.height + 1)
    top = max(0, canvas.height + row_gap - layout.row_count * (table_height + row_gap)) // 2
    levels = compute_heat_levels(values.round(2))
    for index in range(first, min(len(tables), first + page_size)):
        row, column = divmod(index - first, layout.column_count)
        x, y = left + column * (table_width + _GAP), top + row * (table_height + row_gap)
        part = canvas.create_window(x, y, table_width if layout.column_count > 1 else canvas.width)
        _draw_labels(part, tables[index], layout)
        cells = part.create_window(_LABEL_WIDTH, 2)
        for (row, column), level in np.ndenumerate(levels[index]):
            actions = tables[index].actions[row][column] if tables[index].actions else ""
            lines = [texts[index, row, column].rjust(text_width)]
            if action_width and layout.cell_height > 1:
                lines.append(actions)
            elif action_width:
                lines = [actions.ljust(action_width) + lines[0]]
            if len(lines[0]) > layout.cell_width:  # too narrow for numbers
                lines = [actions]
            width, height = layout.cell_width, layout.cell_height
            cell = cells.create_window(column * width, row * height, width, height)
            _draw_cell(cell, lines, _get_cell_color(canvas.palette, level, actions))
    return page_count


def _format_values(values: np.ndarray) -> np.ndarray:
    """Format `values` with one decimal or, if all lie within ±1, with two and no leading zero."""
    if np.abs(values).max() <= 1:
        texts = [f"{value:z.2f}".replace("0.", ".").replace("1.00", "1.0") for value in values.flat]
    else:
        texts = [f"{value:z.1f}" for value in values.flat]
    return np.array(texts).reshape(values.shape)


def _get_table_size(table: ValueTable, cell_width: int, cell_height: int) -> tuple[int, int]:
    row_count, column_count = table.values.shape
    return _LABEL_WIDTH + column_count * cell_width, 2 + row_count * cell_height


def _choose_layout(
    canvas: Canvas, tables: Sequence[ValueTable], text_width: int, action_width: int
) -> _Layout:
    """Return the legible layout of `tables` with the fewest pages, then the largest cells."""
    table_rows, table_columns = tables[0].values.shape

    def create_layout(column_count: int, row_count: int) -> _Layout:
        width = ((canvas.width + _GAP) // column_count - _GAP - _LABEL_WIDTH) // table_columns
        height = (canvas.height // row_count - 2) // table_rows
        width, height = min(width, _MAX_CELL_WIDTH), min(height, _MAX_CELL_HEIGHT)
        return _Layout(column_count, row_count, width, min(height, max(2, width // 2)))

    def is_legible(layout: _Layout) -> bool:
        content_width = text_width + action_width * (layout.cell_height == 1)
        return layout.cell_height >= 1 and layout.cell_width > content_width

    def get_rank(layout: _Layout) -> tuple[int, int, int]:
        page_size = layout.column_count * layout.row_count
        page_count = -(-len(tables) // page_size)
        return -page_count, -page_size, layout.cell_width * layout.cell_height

    counts = range(1, len(tables) + 1)
    layouts = [create_layout(columns, rows) for columns in counts for rows in counts]
    single = layouts[0]._replace(cell_height=max(1, layouts[0].cell_height))
    return max(filter(is_legible, layouts), key=get_rank, default=single)


def _draw_labels(canvas: Canvas, table: ValueTable, layout: _Layout) -> None:
    muted, title = canvas.palette.muted, canvas.create_window(_LABEL_WIDTH, 0)
    title.write_text(0, 0, truncate_text(table.name, title.width), bold=True)
    for index, label in enumerate(table.column_labels):
        x = _LABEL_WIDTH + index * layout.cell_width
        canvas.create_window(x, 1, layout.cell_width).write_centered(0, label, muted)
    for index, label in enumerate(table.row_labels):
        y = 2 + index * layout.cell_height + (layout.cell_height - 1) // 2
        canvas.write_text(0, y, label.rjust(_LABEL_WIDTH - 1), muted)


def _get_cell_color(palette: Palette, heat_level: int, actions: str) -> Color:
    """Return the color of `heat_level`, or of `actions` if those are letters and not arrows."""
    if actions.isalpha():
        return palette.tint_color(palette.series[ord(actions[0]) % len(palette.series)], 0.3)
    return create_heat_colors(palette)[heat_level]


def _draw_cell(canvas: Canvas, lines: Sequence[str], background: Color) -> None:
    canvas.fill_background(background)
    for y, line in enumerate(lines, (canvas.height - len(lines)) // 2):
        canvas.write_centered(y, line, background=background)
