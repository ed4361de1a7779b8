"""The base of the book's gridworlds: four moves on a rectangle whose edges stop the agent."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from engine.environments.tabular import MAX_EPISODE_STEPS, TabularModel
from engine.environments.tabular_task import Branch, TabularTask, create_model, define_max_moves
from engine.mazes.cells import ACTIONS, OFFSETS

Position = tuple[int, int]  # row and column


class GridLayout(NamedTuple):
    """The cells of a grid, as a view draws them. States number the cells in row-major order."""

    shape: tuple[int, int]
    start: Position | None  # None if an episode starts in any cell that is not terminal
    terminals: tuple[Position, ...] = ()
    labels: Mapping[Position, str] = {}
    hazards: tuple[Position, ...] = ()  # the agent can enter these, but never stays in one
    wind: tuple[int, ...] = ()  # [column] -> how many cells it pushes the agent up

    def get_state(self, position: Position) -> int:
        return position[0] * self.shape[1] + position[1]

    def get_position(self, state: int) -> Position:
        return divmod(int(state), self.shape[1])

    def add_offset(self, position: Position, offset: Position) -> Position:
        """Return the cell at `offset` from `position`, or the nearest one on the grid."""
        row = min(max(position[0] + offset[0], 0), self.shape[0] - 1)
        column = min(max(position[1] + offset[1], 0), self.shape[1] - 1)
        return row, column


@dataclass(frozen=True, kw_only=True)
class GridTask(TabularTask):
    """A gridworld. A subclass sets `layout`, and overrides `apply_move` unless moves cost 1."""

    layout: ClassVar[GridLayout]
    default_settings = {"discount": 1.0}
    outcome_names = {0: "goal", 2: "out of moves"}
    action_names = ACTIONS

    max_moves: int | None = define_max_moves(10_000)

    def apply_move(self, position: Position, offset: Position) -> tuple[Position, float]:
        """Return the next position and the reward for a move by `offset` from `position`."""
        return self.layout.add_offset(position, offset), -1

    def create_model(self) -> TabularModel:
        layout = self.layout
        branches: list[list[list[Branch]]] = []
        starts = []
        for position in map(layout.get_position, range(np.prod(layout.shape))):
            if position in layout.terminals + layout.hazards:
                branches.append([[] for _ in OFFSETS])
                continue
            moves = [self.apply_move(position, offset) for offset in OFFSETS]
            branches.append(
                [
                    [Branch(1, layout.get_state(cell), reward, cell in layout.terminals)]
                    for cell, reward in moves
                ]
            )
            if layout.start in (position, None):
                starts.append(layout.get_state(position))
        return create_model(branches, starts)

    @property
    def training_max_steps(self) -> int:
        return self.max_moves or MAX_EPISODE_STEPS

    @property
    def columns(self) -> int:
        return self.layout.shape[1]

    def format_observation(self, observation: int) -> str:
        return str(self.layout.get_position(observation))
