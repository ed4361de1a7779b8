"""A run: a policy with the record of its training. One run is one file."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from typing import Annotated, Any, cast

import numpy as np
from msgspec import Meta, Struct, field

from engine import InputError, Maze
from engine.arrays import Floats
from engine.environments.interfaces import Task
from engine.mazes.cells import Cell
from engine.mazes.gallery import BOOK_MAZE
from engine.mazes.rules import MazeRules
from engine.settings import Value
from policies.curve import Column
from policies.gym.description import PREFIX, GymDescription
from policies.maze_policy import MazePolicy
from policies.metrics import Metrics
from policies.models import AnyModel
from policies.models.agent_snapshots import CurvesOnly
from policies.policy import Policy
from policies.registry import create_gym_spec, find_environment
from policies.specs import EnvironmentSpec
from policies.tictactoe_policy import TicTacToePolicy

Score = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=0, le=2**53)]


class StopReason(StrEnum):
    COMPLETED = "completed"
    REACHED_SCORE = "reached its score"
    CONVERGED = "converged"
    STOPPED = "stopped"
    DIVERGED = "diverged"


def is_book_board(maze: Maze) -> bool:
    """Whether it is 4x4 with one goal, one pit and one wall, like the boards of mode `random`."""
    counts = [maze.cells.count(cell) for cell in (Cell.GOAL, Cell.PIT, Cell.WALL)]
    return maze.shape == BOOK_MAZE.shape and counts == [1, 1, 1]


def create_from_settings(config_class: Any, settings: Mapping[str, object]) -> Any:
    """An instance of a dataclass, from those of `settings` that are its fields."""
    names = {each.name for each in fields(config_class)}
    return config_class(**{name: settings[name] for name in names & settings.keys()})


def create_task(
    environment: EnvironmentSpec, settings: Mapping[str, Value], maze: Maze | None
) -> Task:
    values = {**settings, "maze": maze, "gym": environment.gym, "module": environment.gym_module}
    task: Task = create_from_settings(environment.load_task_class(), values)
    return task


class CheckpointInfo(Struct, frozen=True):
    """How far training had come at a checkpoint."""

    episodes: Count
    updates: Count
    score: Score | None
    evaluation: dict[str, float] = {}  # the greedy policy's other metrics, such as `mean_return`

    @property
    def metrics(self) -> dict[str, float]:
        """The metrics of `evaluation`, with the score; NaN if there is none."""
        return {**self.evaluation, "score": np.nan if self.score is None else self.score}

    @property
    def rank(self) -> tuple[float, float]:
        """A sort key by which the better policy is greater."""
        return self.score or 0.0, self.evaluation.get("mean_return", -np.inf)


class Change(Struct, frozen=True):
    """A setting that was changed during a run; or "maze", with the number of cells edited."""

    episodes: Count
    seconds: float
    setting: str
    value: float


class RunInfo(Struct, frozen=True, kw_only=True):
    """A policy file's metadata: all that a list of runs needs, without any weights."""

    name: str = ""  # empty means the file's own name
    environment: str = field(name="game")
    gym: GymDescription | None = None  # for an environment that Gymnasium supplies
    recipe: str
    # For a user's agent: a hash that tells versions of its code apart. `recipe` is then its name.
    agent_digest: str = ""
    settings: dict[str, Value]
    seed: Count
    maze: str = ""  # the user's maze that it was trained on, if any
    model: AnyModel
    score: Score | None
    evaluation: dict[str, float] = {}  # as in `CheckpointInfo`
    episodes: Count = 0
    updates: Count = 0
    seconds: float = 0.0
    created: Annotated[datetime, Meta(tz=True)]
    origin: str = ""  # such as "imported from homework.pt"
    stop_reason: StopReason = field(name="ending", default=StopReason.COMPLETED)
    checkpoints: list[CheckpointInfo] = field(name="stages", default=[])
    changes: list[Change] = []
    # `maze` and `settings` are as the run ended. These are the edited ones as it began.
    initial_values: dict[str, Value] = {}

    @property
    def final_checkpoint(self) -> CheckpointInfo:
        return CheckpointInfo(self.episodes, self.updates, self.score, self.evaluation)

    @property
    def has_policy(self) -> bool:
        return not isinstance(self.model, CurvesOnly)

    @property
    def environment_spec(self) -> EnvironmentSpec:
        """Unlike `find_environment`, it never imports a module or constructs an environment."""
        if not self.environment.startswith(PREFIX):
            return find_environment(self.environment)
        if self.gym is None or PREFIX + self.gym.id != self.environment:
            raise InputError(f"it has no description of {self.environment!r}")
        return create_gym_spec(self.gym)

    @property
    def env_kwargs(self) -> dict[str, Any]:
        return self.gym.env_kwargs if self.gym else {}

    def has_environment(self, environment: EnvironmentSpec) -> bool:
        """Return whether this is a run on `environment`, with the same keyword arguments."""
        return self.environment == environment.id and self.env_kwargs == environment.env_kwargs

    def create_task(self) -> Task:
        maze = self.training_maze if self.maze else None
        return create_task(self.environment_spec, self.settings, maze)

    @property
    def mode(self) -> str:
        return str(self.settings.get("mode", ""))

    @property
    def discount(self) -> float:
        """An imported network records none, and is taken to have the book's."""
        return float(self.settings.get("discount", 0.9) or 0)

    @property
    def training_maze(self) -> Maze:
        if self.maze:
            return Maze.parse(self.maze)
        task_class = self.environment_spec.load_task_class()
        return getattr(task_class, "default_maze", BOOK_MAZE)

    @property
    def rules(self) -> MazeRules:
        """Those of a run on a maze."""
        return cast(MazeRules, create_from_settings(MazeRules, self.settings))

    def was_trained_for(self, maze: Maze) -> bool:
        """Whether `maze` is of the kind that the score speaks of."""
        if self.mode == "random":
            return is_book_board(maze)
        if self.mode in ("static", "player"):
            own = self.training_maze
            same_layout = (own.shape, own.cells) == (maze.shape, maze.cells)
            return same_layout and (self.mode == "player" or own.player == maze.player)
        return self.mode == "generated"


@dataclass(frozen=True, eq=False)
class Checkpoint:
    info: CheckpointInfo
    policy: Policy


@dataclass(frozen=True, eq=False)
class Run:
    info: RunInfo
    policy: Policy
    metrics: Metrics
    checkpoints: tuple[Checkpoint, ...] = ()  # earlier policies, oldest first
    agent: object = None  # a user's trained instance, if `train` returned this run; never saved

    @cached_property
    def curve(self) -> Floats:
        """[row, Column]"""
        return np.column_stack([self.metrics[column.name.lower()] for column in Column])

    @property
    def maze_policy(self) -> MazePolicy:
        """The policy of a run that is known to be for the maze."""
        assert isinstance(self.policy, MazePolicy)
        return self.policy

    @property
    def table(self) -> TicTacToePolicy:
        """The policy of a run that is known to be for tic-tac-toe."""
        assert isinstance(self.policy, TicTacToePolicy)
        return self.policy

    @property
    def history(self) -> list[Checkpoint]:
        """The checkpoints, then the final policy."""
        return [*self.checkpoints, Checkpoint(self.info.final_checkpoint, self.policy)]

    @property
    def levels(self) -> list[Checkpoint]:
        """Opponents from weakest to strongest: the checkpoints whose scores are clearly apart."""
        *earlier, final = self.history
        levels = [final]
        for checkpoint in reversed(earlier):
            if (checkpoint.info.score or 0) <= (levels[-1].info.score or 0) - 0.03:
                levels.append(checkpoint)
        return levels[::-1]
