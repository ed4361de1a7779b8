"""A trained maze agent."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from engine import InputError, Maze
from engine.arrays import Bools, Floats
from engine.environments.interfaces import Action, BaseTask, Observation
from engine.environments.maze import MazeTask
from engine.mazes.cells import ACTIONS, Cell
from engine.mazes.maze_set import MazeSet
from engine.mazes.rollout import Step, format_actions, roll_out
from engine.mazes.rules import DEFAULT_RULES, MazeRules
from policies.core.policy import Policy
from policies.models.dense import Dense
from policies.models.planner import Planner
from policies.models.q_table import QTable
from policies.models.softmax import Softmax, compute_softmax


class MazePreview(NamedTuple):
    maze: Maze
    preferences: Floats  # [cell, action]
    baseline: float
    rules: MazeRules = DEFAULT_RULES
    planned_values: Floats | None = None  # [cell], under dynamic programming
    has_values: bool = True  # as in `Model`


@dataclass(frozen=True, eq=False)
class MazePolicy(Policy):
    model: Dense | Planner | QTable | Softmax
    training_shape: tuple[int, int] | None = None  # the rows and columns of its training mazes

    def attach_task(self, task: BaseTask) -> Self:
        assert isinstance(task, MazeTask)
        return replace(self, training_shape=task.board.shape)

    def get_action_values(self, observation: Observation) -> Floats:
        """`observation` is as `MazeEnv` gives it, or, for a table, the index of a cell."""
        if np.ndim(observation) == 0 and isinstance(table := self._value_model, QTable):
            if observation not in range(count := table.rows * table.columns):
                raise InputError(f"a cell index must be from 0 to {count - 1}, not {observation!r}")
            return super().get_action_values(int(observation))
        values: Floats = self.q_values([self._decode_planes(np.asarray(observation))])[0]
        return values

    def get_action_probabilities(self, observation: Observation) -> Floats:
        if isinstance(self.model, Softmax):
            return compute_softmax(self.get_action_values(observation))
        return np.eye(1, len(ACTIONS), self.select_task_action(observation)).ravel()

    @property
    def _value_model(self) -> Dense | Planner | QTable:
        return self.model.table if isinstance(self.model, Softmax) else self.model

    def select_task_action(self, observation: Observation, mask: Bools | None = None) -> Action:
        if not isinstance(self.model, Planner):
            return super().select_task_action(observation, mask)
        # Adding `baseline` would round away the differences far from a goal.
        maze = self._decode_planes(np.asarray(observation))
        return int(self.compute_preferences(maze)[maze.player].argmax())

    def _decode_planes(self, planes: Floats) -> Maze:
        """Flattened planes do not give their shape, so they must have that of training."""
        model = self._value_model
        shape = self.training_shape if isinstance(model, Planner) else (model.rows, model.columns)
        if planes.ndim == 3 and len(planes) == 4:
            shape = planes.shape[1:]
        elif shape is None or planes.shape != (4 * shape[0] * shape[1],):
            flattened = f"{4 * shape[0] * shape[1]} values or " if shape else ""
            raise InputError(
                f"an observation must be four planes, as {flattened}an array of the shape "
                f"(4, rows, columns), not of the shape {planes.shape}"
            )
        player, *masks = planes.reshape(4, -1) > 0.5
        if np.count_nonzero(player) != 1:
            raise InputError("the first plane of an observation must mark one cell, the player's")
        cells = np.select(masks, (Cell.GOAL, Cell.PIT, Cell.WALL), Cell.FLOOR)
        return Maze(*shape, tuple(map(Cell, cells.tolist())), int(player.argmax()))

    def create_preview(self, task: BaseTask) -> MazePreview:
        assert isinstance(task, MazeTask)
        preferences = self.compute_preferences(task.board)
        return MazePreview(
            task.board,
            preferences,
            self.baseline,
            task.rules,
            self.weights.get("v"),
            self.model.has_values,
        )

    def compute_preferences(self, maze: Maze) -> Floats:
        """[cell, action] -> the Q-value less `baseline`. The agent takes the highest."""
        if reason := self.model.find_incompatibility(maze):
            raise InputError(f"this policy cannot read the maze: {reason}")
        return self.model.compute_preferences(self.weights, MazeSet.from_mazes(maze))

    @property
    def baseline(self) -> float:
        return float(np.sum(self.model.get_baseline(self.weights)))

    def q_values(self, mazes: Iterable[Maze]) -> Floats:
        """[maze, action] -> Q at the player's cell, for up, down, left and right."""
        layouts: dict[tuple[int, bytes], Floats] = {}  # one look at a layout serves every start
        rows = []
        for maze in mazes:
            if (layout := (maze.columns, bytes(maze.cells))) not in layouts:
                layouts[layout] = self.compute_preferences(maze)
            rows.append(layouts[layout][maze.player])
        return np.reshape(rows, (-1, 4)) + self.baseline

    def roll_out_episode(
        self, maze: Maze, rules: MazeRules = DEFAULT_RULES, seed: int = 0
    ) -> list[Step]:
        """The greedy episode. `seed` decides when it slips."""
        return roll_out(maze, self.compute_preferences(maze).argmax(axis=1), rules=rules, seed=seed)

    def route(self, maze: Maze) -> str:
        """The greedy moves, such as "ddllluu", until the goal, a pit or the move cap."""
        return format_actions(self.roll_out_episode(maze))
