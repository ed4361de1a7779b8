"""A maze board that is an editor while it has the focus. Watch and Train subclass it."""

import math
from dataclasses import replace
from functools import partial
from typing import Protocol

from textual import events
from textual.binding import Binding

from engine import Maze
from engine.mazes.cells import OFFSETS, Cell
from tui.drawing.canvas import Canvas
from tui.drawing.maze_board import Viewport
from tui.keys import bind_arrows, bind_key
from tui.services import AppServices
from tui.widgets.frame import user_action
from tui.widgets.panel import Panel

# A tool places one of these cells, or is "move goal" or "move start".
_TOOL_CELLS = {"wall": Cell.WALL, "pit": Cell.PIT, "add goal": Cell.GOAL, "floor": Cell.FLOOR}
_TOOL_KEYS = {
    "wall": "w",
    "pit": "-",
    "floor": ".",
    "move goal": "g",
    "add goal": "+",
    "move start": "p",
}


def _bind_tool(tool: str, keys: str, tooltip: str) -> Binding:
    """Bind `keys` to `tool`. The editor's panel shows the tools, so the key bar does not."""
    return replace(
        bind_key(keys, f"use_tool({tool!r})", tool, tooltip, _TOOL_KEYS[tool]), show=False
    )


class EditableMaze(Protocol):
    """The owner of the maze in an editor. Its methods reject an edit by raising `InputError`."""

    @property
    def maze(self) -> Maze: ...

    def edit_maze(self, maze: Maze) -> None: ...

    def undo_edit(self) -> None: ...


class MazeEditor(Panel, can_focus=True):
    app: AppServices
    FOCUS_ON_CLICK = False
    BINDINGS = [
        *bind_arrows("move_cursor", "cursor", "Move the cursor"),
        _bind_tool("wall", "w,number_sign,enter", "Add a wall at the cursor, or remove it"),
        _bind_tool("pit", "minus,h", "Add a pit at the cursor, or remove it"),
        _bind_tool("floor", "full_stop,decimal,f,backspace,delete", "Clear the cursor's cell"),
        _bind_tool("move goal", "g", "Move the nearest goal to the cursor"),
        _bind_tool("add goal", "plus,equals_sign", "Add another goal at the cursor, or remove it"),
        _bind_tool("move start", "p", "Move the start to the cursor"),
        bind_key("u,ctrl+z", "undo_edit", "undo", "Undo the last edit"),
        bind_key("escape,e", "stop_editing", "done", "Stop editing", "esc"),
    ]

    def __init__(self, target: EditableMaze) -> None:
        super().__init__(self._update_viewport, "board")
        self._target = target
        self._position = 0, 0
        self._tool = "wall"  # the last one used, which the mouse applies
        self._drag_tool: str | None = None
        self._viewport: Viewport | None = None

    @property
    def is_editing(self) -> bool:
        return self.screen.focused is self

    @property
    def _cursor(self) -> int:
        (row, column), maze = self._position, self._target.maze
        return min(row, maze.rows - 1) * maze.columns + min(column, maze.columns - 1)

    def start_editing(self, cell: int) -> None:
        """Take the focus, with the cursor on `cell`."""
        self._position = divmod(cell, self._target.maze.columns)
        self.screen.set_focus(self)

    def draw_board(
        self, canvas: Canvas, cursor: int | None, previous: Viewport | None
    ) -> Viewport | None:
        """Draw the maze, scrolled from `previous`. Return its viewport, if it has one."""
        raise NotImplementedError

    def action_stop_editing(self) -> None:
        raise NotImplementedError

    def _update_viewport(self, canvas: Canvas) -> None:
        cursor = self._cursor if self.is_editing else None
        self._viewport = self.draw_board(canvas, cursor, self._viewport)

    def draw_keys(self, canvas: Canvas) -> None:
        """Draw the tools as buttons on `canvas`, and name the cell under the cursor."""
        palette, maze = canvas.palette, self._target.maze
        kind = "start" if self._cursor == maze.player else maze.cells[self._cursor].name.lower()
        row, column = divmod(self._cursor, maze.columns)
        canvas.title, canvas.subtitle = "Editor", f"cursor: {kind} at {row},{column}"
        is_tall = canvas.height >= 9
        for index, (tool, key) in enumerate(_TOOL_KEYS.items()):
            x, y = index // 3 * (canvas.width // 2 - 2), index % 3
            button = canvas.create_window(x, 1 + 2 * y if is_tall else y, 12, 1)
            button.write_text(0, 0, key, palette.warning, bold=True)
            button.write_text(2, 0, tool, bold=tool == self._tool)
            button.add_button(partial(self.action_use_tool, tool))
        hint = f"click or drag: {self._tool}"
        canvas.write_text(0, 7 if is_tall else 3, hint, palette.muted)

    @user_action
    def action_move_cursor(self, direction: int) -> None:
        row, column = divmod(self._cursor, self._target.maze.columns)
        row_offset, column_offset = OFFSETS[direction]
        self._position = max(0, row + row_offset), max(0, column + column_offset)

    @user_action
    def action_use_tool(self, tool: str) -> None:
        self._tool = tool
        self._apply_tool(self._resolve_toggle(tool))

    def _resolve_toggle(self, tool: str) -> str:
        """Return "floor" if the cursor is on a cell of the kind that `tool` adds, else `tool`."""
        is_present = self._target.maze.cells[self._cursor] == _TOOL_CELLS.get(tool)
        return "floor" if is_present else tool

    def _apply_tool(self, tool: str) -> None:
        maze, cursor = self._target.maze, self._cursor
        if tool == "move start":
            self._target.edit_maze(maze.with_player(cursor))
        elif tool == "move goal":
            self._target.edit_maze(_move_nearest_goal(maze, cursor))
        else:
            self._target.edit_maze(maze.with_cell(cursor, _TOOL_CELLS[tool]))

    @user_action
    def action_undo_edit(self) -> None:
        self._target.undo_edit()

    @user_action
    def on_mouse_down(self, event: events.MouseDown) -> None:
        """Apply the last tool, except on a first click, which may only be meant to focus."""
        if position := self._find_position(event):
            was_editing, (row, column) = self.is_editing, position
            self.start_editing(row * self._target.maze.columns + column)
            self._drag_tool = None
            if was_editing:
                self._drag_tool = self._resolve_toggle(self._tool)
                self._apply_tool(self._drag_tool)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if not event.button:
            self._drag_tool = None
        elif self._drag_tool and self.is_editing:
            position = self._find_position(event)
            if position and position != self._position:
                self._drag_to(position, self._drag_tool)

    @user_action
    def _drag_to(self, position: tuple[int, int], tool: str) -> None:
        self._position = position
        self._apply_tool(tool)

    def _find_position(self, event: events.MouseEvent) -> tuple[int, int] | None:
        offset = event.get_content_offset(self)
        return self._viewport.find_cell(*offset) if self._viewport and offset is not None else None


def _move_nearest_goal(maze: Maze, index: int) -> Maze:
    position = divmod(index, maze.columns)
    nearest = min(maze.goals, key=lambda goal: math.dist(divmod(goal, maze.columns), position))
    if nearest == index:
        return maze
    return maze.with_cell(index, Cell.GOAL).with_cell(nearest, Cell.FLOOR)
