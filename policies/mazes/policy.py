"""A trained maze agent."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from engine import InputError, Maze
from engine.arrays import Bools, Floats
from engine.environments.interfaces import Action, BaseTask, Observation
from engine.environments.maze import MazeTask, is_book_board
from engine.mazes.cells import ACTIONS, Cell
from engine.mazes.maze_set import MazeSet
from engine.mazes.rollout import Step, format_actions, roll_out
from engine.mazes.rules import DEFAULT_RULES, MazeRules
from engine.mazes.symmetry import canonicalize_layouts
from policies.core.model import Weights
from policies.core.policy import Policy
from policies.mazes.board_table import BoardTable
from policies.mazes.planner import Planner
from policies.models.network import Network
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
    model: Network | Planner | QTable | Softmax | BoardTable
    training_shape: tuple[int, int] | None = None  # the rows and columns of its training mazes

    def attach_task(self, task: BaseTask) -> Self:
        assert isinstance(task, MazeTask)
        return replace(self, training_shape=task.board.shape)

    def get_action_values(self, observation: Observation) -> Floats:
        """Return Q for `observation`: planes as `MazeEnv` gives them, or a table's cell index."""
        if np.ndim(observation) == 0 and self._reads_cell_indices and self._fixed_shape:
            if observation not in range(count := math.prod(self._fixed_shape)):
                raise InputError(f"a cell index must be from 0 to {count - 1}, not {observation!r}")
            return super().get_action_values(int(observation))
        values: Floats = self.q_values([self._decode_planes(np.asarray(observation))])[0]
        return values

    def get_action_probabilities(self, observation: Observation) -> Floats:
        if self.model.is_stochastic:
            return compute_softmax(self.get_action_values(observation))
        return np.eye(1, len(ACTIONS), self.select_task_action(observation)).ravel()

    @property
    def _reads_cell_indices(self) -> bool:
        """Whether the model knows only the index of the player's cell, and sees no layout."""
        if isinstance(self.model, Network):
            return not self.model.plane_shape
        return not isinstance(self.model, Planner | BoardTable)

    @property
    def _fixed_shape(self) -> tuple[int, int] | None:
        """The rows and columns of the only mazes that the model can read; None for any size."""
        match self.model:
            case QTable(rows, columns) | Softmax(QTable(rows, columns)):
                return rows, columns
            case Network(plane_shape=(_, rows, columns)):
                return rows, columns
        return None if isinstance(self.model, Planner) else self.training_shape

    def find_incompatibility(self, maze: Maze) -> str | None:
        """Return the reason why this policy cannot read `maze`, or None if it can."""
        if isinstance(self.model, BoardTable) and not is_book_board(maze):
            return "it was saved only for 4x4 boards with one goal, one pit and one wall"
        if self._fixed_shape is None or self._fixed_shape == maze.shape:
            return None
        own_size, size = ("{}x{}".format(*shape) for shape in (self._fixed_shape, maze.shape))
        if isinstance(self.model, Network):
            return f"its network reads only {own_size} boards, and this maze is {size}"
        return f"its table holds the cells of one {own_size} maze, and this is {size}"

    def select_task_action(self, observation: Observation, mask: Bools | None = None) -> Action:
        if not isinstance(self.model, Planner):
            return super().select_task_action(observation, mask)
        # Adding `baseline` would round away the differences far from a goal.
        maze = self._decode_planes(np.asarray(observation))
        return int(self.compute_preferences(maze)[maze.player].argmax())

    def _decode_planes(self, planes: Floats) -> Maze:
        """Return the maze that `planes` show. Flattened ones must have the shape of training."""
        shape = self._fixed_shape or self.training_shape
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
        """Return Q minus `baseline` for each cell of `maze` and each action."""
        if reason := self.find_incompatibility(maze):
            raise InputError(f"this policy cannot read the maze: {reason}")
        return self.compute_set_preferences(MazeSet.from_mazes(maze))

    def compute_set_preferences(self, maze_set: MazeSet) -> Floats:
        """Return Q minus `baseline` for each state of `maze_set` and each action."""
        model, weights = self.model, self.weights
        if isinstance(model, Planner | BoardTable):
            return model.compute_preferences(weights, maze_set)
        if not isinstance(model, Network):  # a table ignores any wall that has moved since training
            return np.tile(weights["q"], (len(maze_set.layouts), 1))
        if not model.is_canonical:
            return _run_network(model, weights, maze_set)
        canonical_set, states, actions = canonicalize_layouts(maze_set)
        return _run_network(model, weights, canonical_set)[states[:, None], actions]

    @property
    def baseline(self) -> float:
        """A constant that is part of every Q-value, and so plays no part in selecting actions."""
        model = self.model
        return float(model.get_baseline(self.weights)[0]) if isinstance(model, Planner) else 0.0

    def q_values(self, mazes: Iterable[Maze]) -> Floats:
        """Return Q at the player's cell of each of `mazes`, for up, down, left and right."""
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
        """Return the greedy episode on `maze` under `rules`. `seed` decides which steps slip."""
        return roll_out(maze, self.compute_preferences(maze).argmax(axis=1), rules=rules, seed=seed)

    def route(self, maze: Maze) -> str:
        """Return the greedy moves on `maze`, such as "ddllluu", to a goal, a pit or the limit."""
        return format_actions(self.roll_out_episode(maze))


def _run_network(model: Network, weights: Weights, maze_set: MazeSet) -> Floats:
    """Return the outputs of `model` for every state of `maze_set`."""
    states = np.arange(len(maze_set.cell_at))
    outputs = []
    # Blocks that fit the processor's cache are twice as fast as one batch.
    for block in np.array_split(states, 1 + len(states) // 1000):
        inputs = maze_set.observe(block) if model.plane_shape else block % maze_set.size
        outputs.append(model.compute_outputs(weights, inputs))
    return np.concatenate(outputs)
