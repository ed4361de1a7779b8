"""The contents of a maze drawing, and the background color that they give each cell."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np
from textual.color import Color

from engine import Maze
from engine.arrays import Floats, Ints
from engine.mazes.cells import Cell
from engine.mazes.rules import DEFAULT_RULES, MazeRules
from tui.drawing.heat import MAX_HEAT, compute_heat_levels, create_heat_colors
from tui.theme import Palette

# Indices into a color table. Those up to MAX_HEAT are the levels of the heat map.
_EVEN_FLOOR, _ODD_FLOOR, _ROUTE, _TRAIL, _WALL, _GOAL, _PIT, _FOG = range(MAX_HEAT + 1, 33)
_FIRST_TRACE, _TRACE_LEVELS = _FOG + 1, 6
MIN_TRACE = 0.01  # a smaller eligibility trace is not drawn


@cache
def _create_color_table(palette: Palette, route_color: Color | None) -> list[Color]:
    return [
        *create_heat_colors(palette),
        palette.tint_color(palette.foreground, 0.07),
        palette.tint_color(palette.foreground, 0.11),
        palette.tint_color(route_color or palette.warning, 0.45),
        palette.tint_color(palette.warning, 0.25),
        palette.tint_color(palette.foreground, 0.62),  # differs from every floor, even in 16 colors
        palette.success,
        palette.error,
        palette.background,
        *(
            palette.tint_color(palette.warning, 0.12 + 0.08 * level)
            for level in range(_TRACE_LEVELS)
        ),
    ]


@dataclass(frozen=True, eq=False)
class MazeScene:
    maze: Maze
    player: int
    preferences: Sequence[Sequence[float]] | Floats = ()  # [cell, action] -> Q less `baseline`
    baseline: float = 0.0
    optimal_values: Floats | None = None  # [cell] -> the solver's state value
    trail: Mapping[int, int] = field(default_factory=dict)  # cell -> the action that left it
    route: Collection[int] = ()
    route_color: Color | None = None
    cursor: int | None = None
    opponent: int | None = None
    visible_cells: Collection[int] | None = None  # if given, fog hides all others but the goals
    rules: MazeRules = DEFAULT_RULES
    slips: Collection[int] = ()  # the cells of `trail` from which the agent slipped
    traces: Floats | None = None  # [cell] -> its greatest eligibility trace
    planned_values: Floats | None = None  # [cell] -> V, if it is not the greatest Q
    has_values: bool = True  # if not, `preferences` only mark the greedy actions

    @property
    def has_policy(self) -> bool:
        return len(self.preferences) > 0

    @cached_property
    def values(self) -> Floats:
        """Each cell's state value minus `baseline`."""
        if self.planned_values is not None:
            return self.planned_values
        return self._preference_rows.max(axis=0)  # type: ignore[no-any-return]

    @cached_property
    def best_actions(self) -> Ints:
        """Each cell's greedy action, or -1 where all actions have the same value."""
        rows = self._preference_rows
        return np.where(rows.max(axis=0) == rows.min(axis=0), -1, rows.argmax(axis=0))

    @cached_property
    def _preference_rows(self) -> Floats:
        """The preferences as [action, cell], since numpy reduces a few long rows fastest."""
        return np.ascontiguousarray(np.transpose(self.preferences))

    @cached_property
    def style_keys(self) -> Ints:
        """A key for each cell, equal for cells that look alike apart from their labels."""
        keys = self.color_indices * 5 + (self.best_actions + 1 if self.has_policy else 0)
        keys *= 2
        keys[list(self.route)] += 1
        unique_cells = np.array([*self.trail, self.player, self.opponent or 0])
        keys[unique_cells] = -1 - unique_cells
        return keys

    @cached_property
    def cell_kinds(self) -> Ints:
        return np.frombuffer(bytes(self.maze.cells), np.uint8)

    @cached_property
    def color_indices(self) -> Ints:
        """The index of each cell's background in `get_color_table`."""
        kinds = self.cell_kinds
        rows, columns = np.divmod(np.arange(len(kinds)), self.maze.columns)
        indices: Ints = np.where((rows + columns) % 2, _ODD_FLOOR, _EVEN_FLOOR)
        if self.has_policy:
            is_floor = kinds == Cell.FLOOR
            indices[is_floor] = compute_heat_levels(self.values[is_floor])
        else:
            indices[list(self.route)] = _ROUTE
        indices[list(self.trail)] = _TRAIL
        if self.traces is not None:
            levels = np.rint(self.traces.clip(0, 1) * (_TRACE_LEVELS - 1)).astype(int)
            indices = np.where(self.traces >= MIN_TRACE, _FIRST_TRACE + levels, indices)
        for kind, index in ((Cell.WALL, _WALL), (Cell.GOAL, _GOAL), (Cell.PIT, _PIT)):
            indices[kinds == kind] = index
        if self.visible_cells is not None:
            is_hidden = kinds != Cell.GOAL
            is_hidden[list(self.visible_cells)] = False
            indices[is_hidden] = _FOG
        return indices

    def is_in_fog(self, index: int) -> bool:
        return self.visible_cells is not None and bool(self.color_indices[index] == _FOG)

    def get_color_table(self, palette: Palette) -> list[Color]:
        return _create_color_table(palette, self.route_color)
