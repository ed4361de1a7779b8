"""A maze in the largest square cells that fit. If none fit, it scrolls or is drawn in pixels."""

import math
from itertools import groupby
from typing import NamedTuple

import numpy as np
from textual.color import Color

from engine import Maze
from engine.mazes.cells import Cell
from engine.mazes.rules import MazeRules
from tui.drawing.canvas import Canvas
from tui.drawing.maze_scene import MazeScene
from tui.formats import format_action_value
from tui.theme import Palette

ARROWS = "↑↓←→"
TRAIL_ARROWS = "▲▼◀▶"
SLIP_SYMBOL = "≈"
_MAX_CELL_HEIGHT = 9
_MIN_SPRITE_CELL_HEIGHT = 7
_TERMINAL_CELLS = {Cell.GOAL: ("+", "goal"), Cell.PIT: ("−", "pit")}

# Large forms of the symbols, for cells that have the room.
_UP = ("  ▄█▄  ", "▄█████▄", "  ███  ", "  ▀▀▀  ")
_DOWN = ("  ███  ", "▄▄███▄▄", " ▀███▀ ", "   ▀   ")
_LEFT = ("  ▄█   ", "▄██████", " ▀██▀▀▀", "   ▀   ")
_RIGHT = ("   █▄  ", "██████▄", "▀▀▀██▀ ", "   ▀   ")
SPRITES = {
    **dict(zip("↑↓←→▲▼◀▶", (_UP, _DOWN, _LEFT, _RIGHT) * 2, strict=True)),
    "+": ("   █   ", "▄▄▄█▄▄▄", "   █   ", "   ▀   "),
    "−": ("       ", "▄▄▄▄▄▄▄", "       ", "       "),
    "●": (" ▄███▄ ", "██▄█▄██", "▀█▄▄▄█▀", "  ▀▀▀  "),
    "◆": ("  ▄█▄  ", "▄█████▄", " ▀███▀ ", "   ▀   "),
}


class Viewport(NamedTuple):
    """The visible rows and columns of a maze, and their position on the canvas."""

    rows: range
    columns: range
    left: int
    top: int
    cell_width: int
    cell_height: int

    def find_cell(self, x: int, y: int) -> tuple[int, int] | None:
        """Return the (row, column) of the maze at canvas position `x`, `y`."""
        row, column = (y - self.top) // self.cell_height, (x - self.left) // self.cell_width
        is_inside = 0 <= row < len(self.rows) and 0 <= column < len(self.columns)
        return (self.rows[row], self.columns[column]) if is_inside else None

    def covers_maze(self, maze: Maze) -> bool:
        return (len(self.rows), len(self.columns)) == maze.shape


class _CellContent(NamedTuple):
    lines: list[str]  # one for each row of the cell, padded to its width
    foreground: Color
    background: Color
    bold: bool


def fit_viewport(
    maze: Maze,
    width: int,
    height: int,
    focus: int,
    previous: Viewport | None = None,
    min_cell_width: int = 2,
) -> Viewport:
    """Return the viewport for a canvas of `width` by `height` that includes the cell `focus`."""
    cell_height = max(1, min(height // maze.rows, width // maze.columns // 2, _MAX_CELL_HEIGHT))
    # An odd width has a middle column for the arrow.
    cell_width = max(min_cell_width, min(2 * cell_height + 1, width // maze.columns))
    row, column = divmod(focus, maze.columns)
    rows = _scroll_range(row, maze.rows, height // cell_height, previous and previous.rows)
    columns = _scroll_range(
        column, maze.columns, width // cell_width, previous and previous.columns
    )
    left, top = (width - len(columns) * cell_width) // 2, (height - len(rows) * cell_height) // 2
    return Viewport(rows, columns, left, top, cell_width, cell_height)


def _scroll_range(focus: int, length: int, capacity: int, previous: range | None) -> range:
    """Return the visible indices, moved from `previous` only when `focus` nears an edge."""
    margin = min(3, capacity // 3)
    if previous:  # so that cells do not move under the mouse
        start = max(focus + margin + 1 - capacity, min(previous.start, focus - margin))
    else:
        start = focus - capacity // 2
    start = max(0, min(start, length - capacity))
    return range(start, min(length, start + capacity))


def draw_maze(
    canvas: Canvas, scene: MazeScene, previous: Viewport | None = None, min_cell_width: int = 2
) -> Viewport:
    maze, palette = scene.maze, canvas.palette
    focus = scene.player if scene.cursor is None else scene.cursor
    viewport = fit_viewport(maze, canvas.width, canvas.height, focus, previous, min_cell_width)
    width, height = viewport.cell_width, viewport.cell_height
    colors = scene.get_color_table(palette)
    # Cells of one row have no labels, so a few contents serve all of a large maze.
    keys = scene.style_keys if height == 1 else np.arange(len(maze.cells))
    content_by_key: dict[int, _CellContent] = {}
    for row_offset, row in enumerate(viewport.rows):
        x, y = viewport.left, viewport.top + row_offset * height
        first = row * maze.columns + viewport.columns.start
        indices = range(first, first + len(viewport.columns))
        row_keys = keys[indices.start : indices.stop].tolist()
        for index, key in zip(indices, row_keys, strict=True):
            if key not in content_by_key:
                background = colors[scene.color_indices[index]]
                content_by_key[key] = _render_cell(scene, index, palette, background, width, height)
        contents = map(content_by_key.__getitem__, row_keys)
        # A large maze has thousands of visible cells, so each run of one style is one write.
        for (foreground, background, bold), run in groupby(contents, lambda cell: cell[1:]):
            run_lines = list(zip(*(cell.lines for cell in run), strict=True))
            for line_y, parts in enumerate(run_lines, y):
                canvas.write_text(x, line_y, "".join(parts), foreground, background, bold=bold)
            x += len(run_lines[0]) * width
        if scene.cursor is not None and scene.cursor in indices:
            x = viewport.left + indices.index(scene.cursor) * width
            _draw_cursor(canvas.create_window(x, y, width, height))
    return viewport


def describe_rules(rules: MazeRules, width: int) -> str:
    """Describe the changed `rules` or, if that exceeds `width`, those that no cell shows."""
    if len(text := rules.describe_changes()) <= width:
        return text
    return MazeRules(step_reward=rules.step_reward, slip=rules.slip).describe_changes() or text


def _render_cell(
    scene: MazeScene, index: int, palette: Palette, background: Color, width: int, height: int
) -> _CellContent:
    kind = scene.maze.cells[index]
    if scene.is_in_fog(index):
        return _CellContent(["░" * width] * height, palette.line, background, False)
    if kind == Cell.WALL:
        return _CellContent(["█" * width] * height, background, background, False)

    symbol, labels, foreground, bold = "", [], palette.foreground, False
    if kind in _TERMINAL_CELLS:
        symbol, name = _TERMINAL_CELLS[kind]
        name = "back" if kind == Cell.PIT and scene.rules.pit_returns else name
        labels = [name, f"{scene.rules.cell_rewards[kind]:+g}"] if height > 1 else []
        foreground, bold = palette.background, True
    elif scene.has_policy:
        action = scene.best_actions[index]
        symbol = ARROWS[action] if action >= 0 else "·"
        if height > 1 and scene.has_values:
            decimals = 2 if abs(scene.rules.goal_reward) <= 1 else 1
            labels = [_format_value(scene.values[index] + scene.baseline, width, decimals)]
            if scene.optimal_values is not None:
                exact_value = _format_value(scene.optimal_values[index], width - 2, decimals)
                labels.append(f"({exact_value})")
        if index in scene.route:
            # Blended with the foreground to be legible on every heat level.
            foreground, bold = palette.warning.blend(palette.foreground, 0.3), True
        elif scene.route and height == 1:  # so that the route stands out among many arrows
            foreground = palette.muted
    elif index in scene.route:
        symbol = "•"
    if kind == Cell.FLOOR and index in scene.trail:
        symbol, foreground, bold = TRAIL_ARROWS[scene.trail[index]], palette.warning, True
        if index in scene.slips:
            symbol, labels = SLIP_SYMBOL, ["slip"]

    uses_sprites = height >= _MIN_SPRITE_CELL_HEIGHT
    if index == scene.player:
        heading = symbol if symbol in ARROWS and not uses_sprites else ""
        symbol = "●◆" if index == scene.opponent else f"●{heading}"
        foreground, bold = palette.background, True
        background = background if kind in _TERMINAL_CELLS else palette.warning
    elif index == scene.opponent:
        symbol, foreground, background, bold = "◆", palette.background, palette.secondary, True

    lines = [f"{symbol[:width]:^{width}}"]
    if height > 1:
        picture = SPRITES[symbol] if uses_sprites and symbol in SPRITES else [symbol]
        # A label leaves at least one column blank, which separates it from its neighbor's.
        lines = [*picture, *(label for label in labels if len(label) < width)][:height]
        lines = [""] * ((height - len(lines)) // 2) + lines + [""] * height
        lines = [f"{line:^{width}}" for line in lines[:height]]
    return _CellContent(lines, foreground, background, bold)


def _format_value(value: float, cell_width: int, max_decimals: int) -> str:
    """Format `value` with as many decimals as leave a column of `cell_width` blank."""
    for decimals in range(max_decimals, 0, -1):
        # Adding zero turns -0.0 into 0.0.
        text = format_action_value(round(float(value), decimals) + 0.0, decimals)
        if len(text) < cell_width:
            return text
    return f"{value:z.0f}"


def _draw_cursor(cell: Canvas) -> None:
    """Mark only the edge of `cell`, so that its content stays visible."""
    right, bottom = cell.width - 1, cell.height - 1
    if cell.height > 1:
        marks = [(0, 0, "┏"), (right, 0, "┓"), (0, bottom, "┗"), (right, bottom, "┛")]
    elif cell.width > 2:
        marks = [(0, 0, "["), (right, 0, "]")]
    else:
        marks = [(right, 0, "◂")]
    for x, y, mark in marks:
        cell.write_text(x, y, mark, cell.palette.background, cell.palette.accent, bold=True)


def draw_whole_maze(canvas: Canvas, scene: MazeScene) -> None:
    """Draw symbols, down to one character a cell, and colors alone if even those do not fit."""
    if scene.maze.rows <= canvas.height and scene.maze.columns <= canvas.width:
        draw_maze(canvas, scene, min_cell_width=1)
    elif canvas.width and canvas.height:
        _draw_overview(canvas, scene)


def _draw_overview(canvas: Canvas, scene: MazeScene) -> None:
    """Draw `scene` with two pixels per character, each the mean color of a block of cells."""
    maze, palette = scene.maze, canvas.palette
    stride = math.ceil(max(maze.columns / canvas.width, maze.rows / (2 * canvas.height)))
    row_count, column_count = math.ceil(maze.rows / stride), math.ceil(maze.columns / stride)
    rows, columns = np.divmod(np.arange(len(maze.cells)), maze.columns)
    pixel_of_cell = rows // stride * column_count + columns // stride

    cell_colors = np.array([color.rgb for color in scene.get_color_table(palette)])
    sums = [np.bincount(pixel_of_cell, channel) for channel in cell_colors[scene.color_indices].T]
    pixels = (np.array(sums) // np.bincount(pixel_of_cell)).astype(int).T
    route_color = scene.route_color or palette.tint_color(palette.warning, 0.7)
    visited = np.array([*scene.route, *scene.trail], int)
    pixels[pixel_of_cell[visited[scene.cell_kinds[visited] == Cell.FLOOR]]] = route_color.rgb
    pixels[pixel_of_cell[scene.cell_kinds == Cell.GOAL]] = palette.success.rgb
    pixels[pixel_of_cell[scene.player]] = palette.foreground.rgb

    image = pixels.reshape(row_count, column_count, 3).tolist()
    left, top = (canvas.width - column_count) // 2, (canvas.height - (row_count + 1) // 2) // 2
    for row in range(0, row_count, 2):
        for column, upper in enumerate(image[row]):
            lower = Color(*image[row + 1][column]) if row + 1 < row_count else None
            canvas.write_text(left + column, top + row // 2, "▀", Color(*upper), lower)
