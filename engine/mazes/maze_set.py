"""The moves of the maze, as lookup tables over a batch of mazes of one shape.

A *layout* is a maze without its player. A *state* is a layout and the player's cell, as the one
number `layout * size + cell`. A step is then `maze_set.next_state[state, action]`, which
vectorizes over arrays of states and actions.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.mazes.cells import OFFSETS, Cell
from engine.mazes.maze import Maze
from engine.mazes.rules import DEFAULT_RULES


@dataclass(frozen=True, eq=False)
class MazeSet:
    shape: tuple[int, int]
    layouts: Ints  # [layout, cell] -> Cell
    starts: Ints  # the states in which an episode may begin

    @classmethod
    def from_mazes(cls, *mazes: Maze) -> Self:
        """Batch `mazes`, which share one shape. Each player's cell is a start state."""
        layouts = np.array([list(bytes(maze.cells)) for maze in mazes], np.uint8)
        starts = [index * len(maze.cells) + maze.player for index, maze in enumerate(mazes)]
        return cls(mazes[0].shape, layouts, np.array(starts))

    @cached_property
    def size(self) -> int:
        return self.shape[0] * self.shape[1]

    @cached_property
    def cell_at(self) -> Ints:
        """The type of the player's cell in each state."""
        return self.layouts.ravel()

    @cached_property
    def neighbors(self) -> Ints:
        """The cell that each [cell, action] leads to, which is the same cell at the grid's edge."""
        rows, columns = self.shape
        row, column = np.divmod(np.arange(self.size)[:, None], columns)
        down, right = np.transpose(OFFSETS)
        row, column = (row + down).clip(0, rows - 1), (column + right).clip(0, columns - 1)
        cells: Ints = row * columns + column
        return cells

    @cached_property
    def facing(self) -> Ints:
        """The type of the cell that each [layout, cell, action] faces. The edge is a wall."""
        at_edge = self.neighbors == np.arange(self.size)[:, None]
        return np.where(at_edge, np.uint8(Cell.WALL), self.layouts[:, self.neighbors])

    @cached_property
    def next_state(self) -> Ints:
        """The state that each [state, action] leads to. A step into a wall changes nothing."""
        cell = np.where(self.facing == Cell.WALL, np.arange(self.size)[:, None], self.neighbors)
        first_state = np.arange(len(self.layouts)) * self.size
        return (first_state[:, None, None] + cell).reshape(-1, 4)

    @cached_property
    def reward(self) -> Floats:
        """The reward for a step into each state, under the default rules."""
        return DEFAULT_RULES.cell_rewards.astype(np.float32)[self.cell_at]

    @cached_property
    def terminal(self) -> Bools:
        """The mask of the states that terminate an episode, under the default rules."""
        return DEFAULT_RULES.cell_terminates[self.cell_at]

    @cached_property
    def _planes(self) -> Floats:
        """The four flattened observation planes of each layout, with the player's left empty."""
        masks = [self.layouts == cell for cell in (Cell.GOAL, Cell.PIT, Cell.WALL)]
        return np.hstack([np.zeros_like(self.layouts), *masks]).astype(np.float32)

    def observe(self, states: Ints) -> Floats:
        """Return four flattened binary planes (player, goal, pit, wall) for each of `states`."""
        layout, cell = np.divmod(states, self.size)
        planes = self._planes.take(layout, axis=0)
        planes[np.arange(len(states)), cell] = 1
        return planes

    def get_maze(self, state: int) -> Maze:
        layout, player = divmod(int(state), self.size)
        return Maze(*self.shape, tuple(map(Cell, self.layouts[layout].tolist())), player)
