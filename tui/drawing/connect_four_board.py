"""The Connect Four board at any size. The first player's discs are solid, the second's rings."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import groupby

from textual.color import Color

from engine.games.bitboards import COLUMN_COUNT, ROW_COUNT
from engine.games.connect_four import Cell, ConnectFourTask, find_winning_line, get_discs
from tui.drawing.canvas import Canvas
from tui.theme import Palette

DISCS = ConnectFourTask.player_names
_MIN_SPRITE_HEIGHT, _MAX_CELL_HEIGHT = 3, 7
_FRAME, _HOLE, _DISC = range(3)  # the kinds of pixel, from back to front


@dataclass(frozen=True)
class BoardScene:
    moves: str
    cursor: int | None = None  # a column from 0
    falling_row: int | None = None  # of the last disc, until it lands
    labels: Mapping[Cell, tuple[str, Color]] = field(default_factory=dict)
    highlights: Mapping[Cell, Color] = field(default_factory=dict)  # of the frame around a cell


def get_disc_color(player: int, palette: Palette) -> Color:
    return (palette.error, palette.warning)[player]


def draw_board(
    canvas: Canvas, scene: BoardScene, on_click: Callable[[int], object] | None = None
) -> None:
    """Draw the columns' numbers, and under them the largest board that fits `canvas`."""
    palette = canvas.palette
    fitting_heights = (canvas.height - 1) // ROW_COUNT, (canvas.width - 1) // (2 * COLUMN_COUNT)
    height = max(1, min(*fitting_heights, _MAX_CELL_HEIGHT))
    width = 2 * height
    board_width, board_height = COLUMN_COUNT * width + 1, ROW_COUNT * height + 1
    left, top = (canvas.width - board_width) // 2, (canvas.height - board_height) // 2
    board = canvas.create_window(max(0, left), max(0, top), board_width, board_height)
    frame_color = palette.tint_color(
        palette.primary, 0.35 if height >= _MIN_SPRITE_HEIGHT else 0.15
    )
    board.create_window(0, 1).fill_background(frame_color)

    discs, winning_line = get_discs(scene.moves), find_winning_line(scene.moves)
    last_cell = next(reversed(discs), None)
    if last_cell and scene.falling_row is not None:
        discs[last_cell[0], scene.falling_row] = discs.pop(last_cell)
        last_cell, winning_line = None, []
    for column in range(COLUMN_COUNT):
        strip = board.create_window(1 + column * width, 0, width)
        header = strip.create_window(0, 0, width - 1)
        if column == scene.cursor:
            text = f"▼ {column + 1} ▼" if width > 4 else f"▼{column + 1}"
            header.write_centered(0, text, palette.accent, bold=True)
        else:
            header.write_centered(0, str(column + 1), palette.muted)
        if on_click:
            strip.add_button(partial(on_click, column))
        for row in range(ROW_COUNT):
            cell = column, row
            label, color = scene.labels.get(cell, ("", palette.foreground))
            if not label and cell in discs and height >= _MIN_SPRITE_HEIGHT:
                label = "★" if cell in winning_line else "•" * (cell == last_cell)
            square = strip.create_window(0, 1 + (ROW_COUNT - 1 - row) * height, width, height)
            square.background = scene.highlights.get(cell) or (
                palette.tint_color(palette.success, 0.6) if cell in winning_line else frame_color
            )
            draw = _draw_sprite if height >= _MIN_SPRITE_HEIGHT else _draw_symbol
            draw(square, discs.get(cell), label, color)


def _draw_symbol(square: Canvas, player: int | None, label: str, label_color: Color) -> None:
    palette, x, y = square.palette, (square.width - 2) // 2, square.height - 1
    square.create_window(0, 0, square.width - 1).fill_background(square.background)
    if player is None:
        square.write_text(x, y, label or "·", label_color if label else palette.line)
    else:
        square.write_text(x, y, DISCS[player], get_disc_color(player, palette), bold=True)
        square.write_text(x + 1, y, label, label_color, bold=True)


def _draw_sprite(square: Canvas, player: int | None, label: str, label_color: Color) -> None:
    palette = square.palette
    colors = square.background, palette.background, get_disc_color(player or 0, palette)
    for x, y, text, front, back in _create_sprite(player, square.height):
        square.write_text(x, y, text, colors[front], colors[back])
    if label:
        foreground, background = (
            (palette.background, colors[_DISC]) if player == 0 else (label_color, colors[_HOLE])
        )
        center = square.create_window(0, 0, square.width - 1)
        center.write_centered(square.height // 2, label, foreground, background, bold=True)


@cache
def _create_sprite(player: int | None, height: int) -> list[tuple[int, int, str, int, int]]:
    """Draw a disc of `player` as runs of half blocks: (x, y, text, front kind, back kind)."""
    radius, inner_radius = height - 0.5, (height - 1) // 2 + 0.5

    def get_kind(x: int, y: int) -> int:
        distance = math.hypot(x - height + 1, y - height)
        if distance > radius:
            return _FRAME
        return _HOLE if player is None or (player == 1 and distance < inner_radius) else _DISC

    runs = []
    for y in range(height):
        x = 0
        pairs = [(get_kind(each, 2 * y), get_kind(each, 2 * y + 1)) for each in range(2 * height)]
        for (upper, lower), group in groupby(pairs):
            character = "▀" if upper > lower else "▄" if upper < lower else " █"[upper == _DISC]
            text = character * len(list(group))
            runs.append((x, y, text, max(upper, lower), min(upper, lower)))
            x += len(text)
    return runs
