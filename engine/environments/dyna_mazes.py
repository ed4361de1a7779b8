"""The mazes of Sutton and Barto's examples 8.1 to 8.3. In two of them the wall moves."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.random import Generator

from engine.arrays import Ints
from engine.environments.interfaces import Discrete
from engine.environments.maze import MazeTask
from engine.environments.tabular import TabularEnvironment
from engine.environments.tabular_task import define_max_moves
from engine.errors import InputError
from engine.mazes.cells import Cell
from engine.mazes.maze import Maze
from engine.mazes.rules import define_goal_reward, define_step_reward
from engine.settings import define_setting

MAX_CHANGE_STEP = 1_000_000_000


@dataclass(frozen=True, kw_only=True)
class DynaMazeTask(MazeTask):
    default_settings = {"discount": 0.95}
    default_maze = Maze.parse("""
        .......W+
        ..W....W.
        P.W....W.
        ..W......
        .....W...
        .........
    """)
    variant = ""

    step_reward: float = define_step_reward(0.0)
    goal_reward: float = define_goal_reward(1.0)
    max_moves: int | None = define_max_moves(None)


class SwitchingEnvironment(NamedTuple):
    """An environment that is `before` for a number of steps across episodes, and then `after`."""

    before: TabularEnvironment
    after: TabularEnvironment  # shares the `episode` of `before`
    remaining_steps: Ints  # one element
    new_wall: int  # the state that `after` blocks, or -1

    @property
    def observation_space(self) -> Discrete:
        return self.before.observation_space

    @property
    def action_space(self) -> Discrete:
        return self.before.action_space

    @property
    def episode(self) -> Ints:
        return self.before.episode

    def reset(self, rng: Generator) -> int:
        return (self.before if self.remaining_steps[0] else self.after).reset(rng)

    def step(self, action: int, rng: Generator) -> tuple[int, float, bool, bool]:
        if self.remaining_steps[0] == 0:
            return self.after.step(action, rng)
        next_state, reward, terminated, truncated = self.before.step(action, rng)
        self.remaining_steps[0] -= 1
        is_inside_wall = bool(self.remaining_steps[0] == 0) and next_state == self.new_wall
        return next_state, reward, terminated, truncated or is_inside_wall


def _define_change_step(default: int) -> Any:
    help = "The wall moves after this many steps, counted across episodes."
    return define_setting(default, help, 1, MAX_CHANGE_STEP, optional=True)


@dataclass(frozen=True, kw_only=True)
class MovingWallTask(DynaMazeTask):
    opened_cell: ClassVar[int]
    closed_cell: ClassVar[int] = -1  # none

    change_step: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.board.shape != self.default_maze.shape:
            rows, columns = self.default_maze.shape
            raise InputError(f"this wall moves only in a maze of {rows}x{columns} cells")

    def check_solvable(self) -> None:
        super().check_solvable()
        if change := self.get_scheduled_change():
            try:
                change[1].check_solvable()
            except InputError as error:
                raise InputError(f"after the wall moves, {error}") from None

    def get_scheduled_change(self) -> tuple[int, Self] | None:
        if self.change_step is None:
            return None
        cells = list(self.board.cells)
        if cells[self.opened_cell] == Cell.WALL:
            cells[self.opened_cell] = Cell.FLOOR
        if self._new_wall >= 0:
            cells[self._new_wall] = Cell.WALL
        maze = replace(self.board, cells=tuple(cells))
        return self.change_step, replace(self, maze=maze, change_step=None)

    @property
    def _new_wall(self) -> int:
        """The index `closed_cell`, or -1 if an edit has put anything but empty floor there."""
        cell, board = self.closed_cell, self.board
        return cell if board.cells[cell] == Cell.FLOOR and cell != board.player else -1

    def create_environment(self) -> SwitchingEnvironment:
        step_count, later_task = self.get_scheduled_change() or (0, self)
        before = self._create_tabular_environment()
        after = later_task._create_tabular_environment()._replace(episode=before.episode)
        return SwitchingEnvironment(before, after, np.array([step_count], np.int64), self._new_wall)


@dataclass(frozen=True, kw_only=True)
class BlockingMazeTask(MovingWallTask):
    """The short way round the wall closes, and a longer one opens."""

    default_maze = Maze.parse("""
        ........+
        .........
        .........
        WWWWWWWW.
        .........
        ...P.....
    """)
    opened_cell = 3 * 9 + 0
    closed_cell = 3 * 9 + 8

    change_step: int | None = _define_change_step(1000)


@dataclass(frozen=True, kw_only=True)
class ShortcutMazeTask(MovingWallTask):
    """The long way round the wall stays open, and a shorter one opens."""

    default_maze = Maze.parse("""
        ........+
        .........
        .........
        .WWWWWWWW
        .........
        ...P.....
    """)
    opened_cell = 3 * 9 + 8

    change_step: int | None = _define_change_step(3000)
