"""The maze as a task. An observation is a state of its `MazeSet`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from engine.arrays import Bools, Ints
from engine.environments.interfaces import (
    LAYOUT_KEY,
    RETURN_SCORE_MEANING,
    EditableTask,
    Environment,
    Layout,
    Task,
)
from engine.environments.tabular import (
    MAX_EPISODE_STEPS,
    TabularEnvironment,
    TabularModel,
    TabularVectorEnvironment,
)
from engine.environments.tabular_task import define_max_moves
from engine.errors import InputError
from engine.mazes.cells import ACTIONS, Cell, Outcome
from engine.mazes.dynamics import create_maze_model
from engine.mazes.gallery import BOOK_MAZE, GALLERY
from engine.mazes.maze import Maze
from engine.mazes.maze_set import MazeSet
from engine.mazes.modes import get_training_mazes
from engine.mazes.rules import DEFAULT_RULES, MazeRules
from engine.mazes.symmetry import canonicalize_layouts
from engine.settings import Value, define_setting
from engine.solvers.shortest_path import find_shortest_route

SINGLE_MAZE_MODES = ("static", "player")


@dataclass(frozen=True, kw_only=True)
class MazeTask(MazeRules, Task, EditableTask):
    outcome_names = {Outcome.GOAL: "goal", Outcome.PIT: "pit", Outcome.OUT_OF_MOVES: "out of moves"}
    default_maze: ClassVar[Maze] = BOOK_MAZE
    layout_class = Maze
    variant_settings = ("mode",)
    action_names = ACTIONS

    mode: str = define_setting(
        "static",
        "The boards: one fixed start, any start, or new boards every time.",
        choices=SINGLE_MAZE_MODES,
        primary=True,
    )
    max_moves: int | None = define_max_moves(500)
    maze: Maze | None = None  # replaces `default_maze`
    canonical: bool = False  # whether symmetric boards are merged

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.mode in SINGLE_MAZE_MODES:
            return
        if self.maze:
            raise InputError(f"mode {self.mode} deals its own boards; choose static or player")
        if self.pit_returns:
            raise InputError(
                f"pit returns needs one start, and mode {self.mode} has many; "
                "choose static or player"
            )

    @classmethod
    def from_settings(cls, settings: Mapping[str, object], layout: Layout | None = None) -> Self:
        return super().from_settings({**settings, "maze": layout})

    @classmethod
    def adapt_defaults_to_layout(cls, defaults: dict[str, Value]) -> dict[str, Value]:
        return defaults if defaults["mode"] in SINGLE_MAZE_MODES else defaults | {"mode": "player"}

    @property
    def editable_values(self) -> dict[str, Value]:
        return create_maze_edit(self.board, self)

    def apply_edit(self, values: Mapping[str, Value]) -> Self:
        settings: dict[str, Any] = dict(values)
        if text := settings.pop(LAYOUT_KEY, None):
            settings["maze"] = Maze.parse(text)
        if (edited := replace(self, **settings)).board.shape != self.board.shape:
            rows, columns = self.board.shape
            raise InputError(f"the maze must stay {rows}x{columns} during a run")
        return edited

    def covers_maze(self, maze: Maze) -> bool:
        """Return whether `maze` is of the kind that this task trains on and scores."""
        if self.mode not in SINGLE_MAZE_MODES:
            return self.mode == "generated" or is_book_board(maze)
        has_same_cells = (self.board.shape, self.board.cells) == (maze.shape, maze.cells)
        return has_same_cells and (self.mode == "player" or self.board.player == maze.player)

    def check_solvable(self) -> None:
        if self.maze and find_shortest_route(self.maze) is None:
            raise InputError("this maze cannot be won, so there is nothing to learn on it")

    @property
    def board(self) -> Maze:
        return self.maze or self.default_maze

    @property
    def rules(self) -> MazeRules:
        return MazeRules(**self.get_rule_settings())

    @property
    def score_meaning(self) -> str:
        return "shortest routes" if self.rules == DEFAULT_RULES else RETURN_SCORE_MEANING

    @cached_property
    def maze_set(self) -> MazeSet:
        maze_set = get_training_mazes(self.mode, self.board)
        return canonicalize_layouts(maze_set)[0] if self.canonical else maze_set

    @property
    def plane_shape(self) -> tuple[int, int, int]:
        """The shape of an observation of `MazeSet.observe`, before it is flattened."""
        return 4, *self.maze_set.shape

    def merge_symmetries(self) -> Self:
        """Return this task with each board rotated or mirrored to its canonical form."""
        return replace(self, canonical=True)

    @cached_property
    def model(self) -> TabularModel:
        start = self.board.player
        if self.canonical and self.pit_returns:
            start = int(canonicalize_layouts(MazeSet.from_mazes(self.board))[0].starts[0])
        return create_maze_model(self.maze_set, self.rules, start)

    @property
    def max_steps(self) -> int:
        """The step limit of an evaluation episode."""
        return self.get_step_limit(self.maze_set.size)

    @property
    def training_max_steps(self) -> int:
        return self.max_moves or MAX_EPISODE_STEPS

    def create_environment(self) -> Environment:
        return self._create_tabular_environment()

    def _create_tabular_environment(self) -> TabularEnvironment:
        return TabularEnvironment.create(
            self.model, self.training_max_steps, self.maze_set.shape[1]
        )

    def create_vector_environment(self, count: int) -> TabularVectorEnvironment:
        return TabularVectorEnvironment(self.model, self.training_max_steps, count)

    @property
    def variant(self) -> str:
        if self.mode not in SINGLE_MAZE_MODES:
            return f"{self.mode}-mazes"
        name = name_maze(self.board)
        return name if name in GALLERY and name != "book" else f"{name}-maze"

    def format_observation(self, observation: int) -> str:
        return str(divmod(int(observation) % self.maze_set.size, self.maze_set.shape[1]))

    def get_scene(self, observation: int) -> Maze:
        return self.maze_set.get_maze(observation)

    def classify_outcomes(self, final_observations: Ints, terminated: Bools) -> Ints:
        in_pit = self.maze_set.cell_at[final_observations] == Cell.PIT
        return np.where(
            terminated, np.where(in_pit, Outcome.PIT, Outcome.GOAL), Outcome.OUT_OF_MOVES
        )


def create_maze_edit(maze: Maze | None = None, rules: MazeRules | None = None) -> dict[str, Value]:
    """Return the values for `MazeTask.apply_edit` that replace `maze`, `rules` or both."""
    return {
        **(rules.get_rule_settings() if rules else {}),
        **({LAYOUT_KEY: str(maze)} if maze else {}),
    }


def is_book_board(maze: Maze) -> bool:
    """Return whether `maze` is 4x4 with one goal, one pit and one wall, as in mode `random`."""
    counts = [maze.cells.count(cell) for cell in (Cell.GOAL, Cell.PIT, Cell.WALL)]
    return maze.shape == BOOK_MAZE.shape and counts == [1, 1, 1]


def name_maze(maze: Maze) -> str:
    """Return the name of `maze` in the gallery, or else its size, such as "5x7"."""
    names = (name for name, each in GALLERY.items() if each == maze)
    return next(names, f"{maze.rows}x{maze.columns}")
