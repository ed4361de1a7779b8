"""The tic-tac-toe board: large, with drawn marks, or small, with a number in each square."""

import math
from collections.abc import Callable, Collection
from functools import cache, partial

from textual.color import Color

from engine.games.tictactoe import find_winning_line
from policies.core.update_trace import GameScene
from policies.games.analysis import Analysis
from tui.drawing.canvas import Canvas
from tui.drawing.play_scene import PlayScene
from tui.theme import Palette

KEYS = "qweasdzxc"  # on a keyboard, they lie like the nine squares
_MAX_SQUARE_HEIGHT = 11


def get_mark_color(mark: str, palette: Palette) -> Color:
    return palette.primary if mark == "X" else palette.warning


def _get_value_background(value: float, palette: Palette) -> Color:
    """Return a color towards green if `value` promises a win, and towards red for a loss."""
    hue = palette.success if value > 0.5 else palette.error
    return palette.surface.blend(hue, min(0.4, abs(value - 0.5)))


def draw_board(canvas: Canvas, scene: PlayScene, on_click: Callable[[int], object]) -> None:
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


def _get_table_values(analysis: Analysis | None) -> dict[int, float]:
    """Return the values of `analysis` by cell, on a table's scale from 0 to 1."""
    moves = analysis.moves if analysis else {}
    return {cell: (move.learned_value + 1) / 2 for cell, move in moves.items()}


def _get_label(scene: PlayScene, cell: int) -> str:
    if (review := scene.review) and cell in scene.actions:
        index = scene.actions.index(cell)
        is_losing_move = review.saving_actions and index == review.turning_point
        return "lost it" if is_losing_move else "?" * (index in review.blunders)
    return "play here" * (cell == scene.suggested_action)


def _draw_square(square: Canvas, scene: PlayScene, cell: int) -> None:
    palette, mark, middle = square.palette, scene.state[cell], (square.height - 1) // 2
    values, is_last_move = _get_table_values(scene.analysis), cell in scene.actions[-1:]
    is_in_winning_line = cell in (find_winning_line(scene.state) or ())
    if is_in_winning_line:
        square.background = palette.tint_color(palette.success, 0.35)
    elif cell in values:
        square.background = _get_value_background(values[cell], palette)
    elif is_last_move:
        square.background = palette.tint_color(palette.foreground, 0.1)
    square.fill_background(square.background)

    if mark != ".":
        for y, line in enumerate(_create_sprite(mark, square.height)):
            square.write_centered(y, line, get_mark_color(mark, palette))
    elif cell in values:
        square.write_centered(middle - 1, KEYS[cell])
        star = "★ " if scene.analysis and cell in scene.analysis.best_actions else ""
        square.write_centered(middle, f"{star}{values[cell]:.3f}", bold=bool(star))
    else:
        square.write_centered(middle, KEYS[cell], palette.muted)

    if label := _get_label(scene, cell):
        square.write_centered(
            square.height - 1, f" {label} ", palette.background, palette.accent, bold=True
        )
    elif is_in_winning_line or is_last_move:
        square.write_right(middle, "★" if is_in_winning_line else "◂", palette.foreground)
    if cell == scene.cursor:
        for x, y, corner in ((0, 0, "┌"), (-1, 0, "┐"), (0, -1, "└"), (-1, -1, "┘")):
            x, y = x % max(1, square.width), y % max(1, square.height)
            square.write_text(x, y, corner, palette.accent, bold=True)


@cache
def _create_sprite(mark: str, height: int) -> list[str]:
    """Draw `mark` in half blocks, which are square, with a margin around it."""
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


def draw_values(canvas: Canvas, board: str, analysis: Analysis, chosen: Collection[int]) -> None:
    """Draw a small `board` with each free square's value, and a star on the `chosen` ones."""
    palette, values = canvas.palette, _get_table_values(analysis)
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


def draw_training_game(canvas: Canvas, scene: GameScene) -> None:
    """Draw the board after each move of `scene`, with the new mark highlighted."""
    palette = canvas.palette
    for index, (board, move) in enumerate(zip(scene.states[1:], scene.moves, strict=True)):
        small = canvas.create_window(8 * index + 2, 0, 5)
        if index:
            canvas.write_text(8 * index, 2, "›", palette.line)
        small.write_centered(
            0,
            f"{index + 1}{' ?' * move.explored}",
            palette.error if move.explored else palette.muted,
        )
        small.create_window(0, 1, 5, 3).fill_background(palette.surface)
        for cell, mark in enumerate(board):
            x, y = 2 * (cell % 3), 1 + cell // 3
            if cell == move.action:
                small.write_text(
                    x, y, mark, palette.background, get_mark_color(mark, palette), bold=True
                )
            elif mark != ".":
                small.write_text(x, y, mark, get_mark_color(mark, palette), palette.surface)
            elif move.explored and cell in move.greedy_actions:
                small.write_text(x, y, "*", palette.success, palette.surface, bold=True)
            else:
                small.write_text(x, y, "·", palette.line, palette.surface)
