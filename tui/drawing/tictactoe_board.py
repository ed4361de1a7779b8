"""The tic-tac-toe board: large, with drawn marks, or small, with a number in each square."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cache, partial

from textual.color import Color

from engine.games.tictactoe import find_winning_line
from tui.drawing.canvas import Canvas
from tui.formats import KEYS
from tui.theme import Palette

_MAX_SQUARE_HEIGHT = 11


@dataclass(frozen=True)
class BoardScene:
    board: str
    cursor: int | None = None
    last_move: int | None = None
    values: Mapping[int, float] = field(default_factory=dict)
    best_moves: Collection[int] = ()
    labels: Mapping[int, str] = field(default_factory=dict)  # square -> the text under it


def get_mark_color(mark: str, palette: Palette) -> Color:
    return palette.primary if mark == "X" else palette.warning


def _get_value_background(value: float, palette: Palette) -> Color:
    """Towards green for a likely win, and towards red for a likely loss."""
    hue = palette.success if value > 0.5 else palette.error
    return palette.surface.blend(hue, min(0.4, abs(value - 0.5)))


def draw_board(canvas: Canvas, scene: BoardScene, on_click: Callable[[int], object]) -> None:
    height = max(1, min((canvas.height - 2) // 3, (canvas.width - 5) // 6, _MAX_SQUARE_HEIGHT))
    width = min(2 * height + 3, (canvas.width - 2) // 3)
    left, top = (canvas.width - 3 * width - 2) // 2, (canvas.height - 3 * height - 2) // 2
    for y in range(3 * height + 2):
        is_grid_line = y % (height + 1) == height
        line = "╋".join(["━" * width] * 3) if is_grid_line else "┃".join([" " * width] * 3)
        canvas.write_text(left, top + y, line, canvas.palette.line)
    for cell in range(9):
        square = canvas.create_window(
            left + cell % 3 * (width + 1), top + cell // 3 * (height + 1), width, height
        )
        _draw_square(square, scene, cell)
        square.add_button(partial(on_click, cell))


def _draw_square(square: Canvas, scene: BoardScene, cell: int) -> None:
    palette, mark, middle = square.palette, scene.board[cell], (square.height - 1) // 2
    is_in_winning_line = cell in (find_winning_line(scene.board) or ())
    if is_in_winning_line:
        square.background = palette.tint_color(palette.success, 0.35)
    elif cell in scene.values:
        square.background = _get_value_background(scene.values[cell], palette)
    elif cell == scene.last_move:
        square.background = palette.tint_color(palette.foreground, 0.1)
    square.fill_background(square.background)

    if mark != ".":
        for y, line in enumerate(_create_sprite(mark, square.height)):
            square.write_centered(y, line, get_mark_color(mark, palette))
    elif cell in scene.values:
        square.write_centered(middle - 1, KEYS[cell])
        star = "★ " if cell in scene.best_moves else ""
        square.write_centered(middle, f"{star}{scene.values[cell]:.3f}", bold=bool(star))
    else:
        square.write_centered(middle, KEYS[cell], palette.muted)

    if label := scene.labels.get(cell):
        square.write_centered(
            square.height - 1, f" {label} ", palette.background, palette.accent, bold=True
        )
    elif is_in_winning_line or cell == scene.last_move:
        square.write_right(middle, "★" if is_in_winning_line else "◂", palette.foreground)
    if cell == scene.cursor:
        for x, y, corner in ((0, 0, "┌"), (-1, 0, "┐"), (0, -1, "└"), (-1, -1, "┘")):
            square.write_text(
                x % max(1, square.width),
                y % max(1, square.height),
                corner,
                palette.accent,
                bold=True,
            )


@cache
def _create_sprite(mark: str, height: int) -> list[str]:
    """An X or an O in half blocks, which are square, with a margin around it."""
    if height < 4:
        return [""] * (height // 2) + [mark]
    radius = height - (1 if height < 8 else 2)
    stroke_width = max(1.6, radius / 3)

    def is_filled(x: float, y: float) -> bool:
        if mark == "O":
            return radius - stroke_width <= math.hypot(x, y) <= radius
        return -(radius // 6) <= abs(x) - abs(y) <= 1 + radius // 6 and abs(y) <= radius

    offsets = [pixel + 0.5 - height for pixel in range(2 * height)]
    return [
        "".join(" ▀▄█"[is_filled(x, y) + 2 * is_filled(x, y + 1)] for x in offsets)
        for y in offsets[::2]
    ]


def draw_values(
    canvas: Canvas, board: str, values: Mapping[int, float], chosen: Collection[int]
) -> None:
    """A small board with each free square's value, and a star on the chosen ones."""
    palette = canvas.palette
    height = max(1, min(3, canvas.height // 3))
    width = min(2 * height + 5, canvas.width // 3)
    left, top = (canvas.width - 3 * width) // 2, (canvas.height - 3 * height) // 2
    for cell, mark in enumerate(board):
        square = canvas.create_window(
            left + cell % 3 * width, top + cell // 3 * height, width, height
        )
        square.background = (
            _get_value_background(values[cell], palette) if cell in values else palette.surface
        )
        square.fill_background(square.background)
        if cell in values:
            text = f"{'★' if cell in chosen else ' '}{values[cell]:.2f}"
            square.write_centered((height - 1) // 2, text, bold=cell in chosen)
        else:
            square.write_centered((height - 1) // 2, mark, get_mark_color(mark, palette), bold=True)
