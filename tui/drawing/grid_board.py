"""A gridworld in the largest cells that fit: its values, arrows, wind and eligibility traces."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from textual.color import Color

from engine.arrays import Floats
from engine.environments.grid import GridLayout
from tui.drawing.canvas import Canvas
from tui.drawing.heat import compute_heat_levels, create_heat_colors, format_values
from tui.drawing.maze_board import ARROWS, TRAIL_ARROWS

_MAX_CELL_HEIGHT = 7
_MIN_TRACE = 0.02  # a smaller eligibility trace would not show


@dataclass(frozen=True, eq=False)
class GridScene:
    """The contents of a gridworld's picture. Actions are up, down, left and right, in order."""

    layout: GridLayout
    values: Floats | None = None  # [state]
    preferences: Floats | None = None  # [state, action]; arrows show the highest
    traces: Floats | None = None  # [state] -> its eligibility trace
    trail: Mapping[int, int] = field(default_factory=dict)  # state -> the action that left it
    agent: int | None = None
    intended: int | None = None  # where the last action pointed, if it led elsewhere
    cursor: int | None = None  # the state that is being backed up


def draw_grid(canvas: Canvas, scene: GridScene) -> None:
    layout, palette = scene.layout, canvas.palette
    rows, columns = layout.shape
    wind_height = int(bool(layout.wind) and canvas.height > rows)
    max_width = max(1, canvas.width // columns)
    height = max(1, min((canvas.height - wind_height) // rows, max_width // 2, _MAX_CELL_HEIGHT))
    width = min(max_width, max(7, 2 * height + 3))
    left = max(0, (canvas.width - columns * width) // 2)
    top = max(0, (canvas.height - wind_height - rows * height) // 2)

    excluded = set(map(layout.get_state, layout.terminals + layout.hazards))
    floor = [state for state in range(rows * columns) if state not in excluded]
    backgrounds = {
        state: palette.tint_color(
            palette.foreground, 0.11 if sum(layout.get_position(state)) % 2 else 0.07
        )
        for state in floor
    }
    numbers = {}
    if scene.values is not None:
        colors, levels = create_heat_colors(palette), compute_heat_levels(scene.values[floor])
        backgrounds = {state: colors[level] for state, level in zip(floor, levels, strict=True)}
        # In one row, a number shares its cell with an arrow.
        number_width = width - 1 - (height == 1 and scene.preferences is not None)
        numbers = dict(zip(floor, format_values(scene.values[floor], number_width), strict=True))

    for state in range(rows * columns):
        row, column = position = layout.get_position(state)
        cell = canvas.create_window(left + column * width, top + row * height, width, height)
        if state in backgrounds:
            _draw_floor(cell, scene, state, backgrounds[state], numbers.get(state, ""))
        else:
            is_hazard = position in layout.hazards
            symbol = "●" if state == scene.agent else "✗" if is_hazard else "G"
            symbol = f"○{symbol}" if state == scene.intended else symbol
            color = palette.error if is_hazard else palette.success
            _fill_cell(cell, [symbol[-width:]], palette.background, color, bold=True)
    for column, strength in enumerate(layout.wind * wind_height):
        cell = canvas.create_window(left + column * width, top + rows * height, width, 1)
        cell.write_centered(
            0, "↑" * strength if width > 2 else str(strength), palette.primary, bold=True
        )
    if wind_height:
        canvas.write_text(left, top + rows * height, "wind".ljust(3 * width), palette.primary)


def _draw_floor(cell: Canvas, scene: GridScene, state: int, background: Color, number: str) -> None:
    palette, foreground, bold = cell.palette, cell.palette.foreground, False
    label = scene.layout.labels.get(scene.layout.get_position(state), "")
    symbol = ""
    if scene.preferences is not None:
        symbol = _format_arrows(scene.preferences[state], cell.width if cell.height > 1 else 1)
    if scene.traces is not None and (trace := min(1, scene.traces[state])) > _MIN_TRACE:
        background = background.blend(palette.warning, round(0.15 + 0.45 * trace, 1))
        symbol, bold = "∙•◉"[min(2, int(4 * trace))], True
    if state in scene.trail:
        symbol, foreground, bold = TRAIL_ARROWS[scene.trail[state]], palette.warning, True
    if state == scene.intended:
        symbol, foreground, bold = "○", palette.warning, True
    if state in (scene.agent, scene.cursor):
        symbol = "●" if state == scene.agent else "◆"
        foreground, background, bold = palette.background, palette.warning, True

    if cell.height > 1:
        _fill_cell(cell, [symbol, number] if number else [symbol], foreground, background, bold)
    else:
        _fill_cell(cell, [symbol + number], foreground, background, bold)
    text_width = len(symbol) + len(number) * (cell.height == 1)
    if label and (cell.height > 2 or text_width + 2 * len(label) <= cell.width or not text_width):
        color = foreground if foreground == palette.background else palette.warning
        cell.write_text(0, 0, label, color, background, bold=True)


def _format_arrows(preferences: Floats, max_count: int) -> str:
    """Return an arrow for each of the highest `preferences`, or a dot if all are equal."""
    values = preferences.tolist()
    best = [ARROWS[action] for action in (2, 0, 1, 3) if values[action] >= max(values) - 1e-9]
    if len(best) == len(ARROWS):
        return "·"
    return "".join(best) if len(best) < max_count else ARROWS[int(np.argmax(values))]


def _fill_cell(
    cell: Canvas, lines: list[str], foreground: Color, background: Color, bold: bool
) -> None:
    lines = [""] * ((cell.height - 1) // 2) + lines + [""] * cell.height
    for y, line in enumerate(lines[: cell.height]):
        cell.write_text(0, y, f"{line:^{cell.width}}", foreground, background, bold=bold)
