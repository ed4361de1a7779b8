"""A run: a policy with the record of its training. One run is one file."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct, field
from numpy.typing import NDArray

from engine import InputError
from engine.arrays import Floats
from engine.environments.interfaces import LAYOUT_KEY, BaseTask, Layout
from engine.settings import Value
from policies.core.checkpoint import Checkpoint, CheckpointInfo, Count, Score
from policies.core.gym_description import PREFIX, GymDescription
from policies.core.metrics import Metrics
from policies.core.policy import Policy
from policies.core.specs import EnvironmentSpec
from policies.curve import Column
from policies.models.agent_snapshots import CurvesOnly
from policies.models.recorded_episodes import RecordedEpisodes
from policies.registry import create_gym_spec, find_environment
from policies.runs.stored_models import AnyModel

IMPORTED_RECIPE = "imported"  # of a network whose shape is none of our recipes'


class StopReason(StrEnum):
    COMPLETED = "completed"
    REACHED_SCORE = "reached its score"
    CONVERGED = "converged"
    STOPPED_IMPROVING = "stopped improving"
    STOPPED = "stopped"
    DIVERGED = "diverged"


def create_task(
    environment: EnvironmentSpec, settings: Mapping[str, Value], layout: Layout | None
) -> BaseTask:
    values = {**settings, "gym": environment.gym, "module": environment.gym_module}
    return environment.load_task_class().from_settings(values, layout)


def parse_layout(environment: EnvironmentSpec, text: str) -> Layout | None:
    """Return the layout of `environment` that was saved as `text`, or None if `text` is empty."""
    layout_class = environment.load_task_class().layout_class
    return layout_class.parse(text) if text and layout_class else None


class Change(Struct, frozen=True):
    """A setting that was changed during a run; or `LAYOUT_KEY`, with the cells edited."""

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
    layout: str = field(name=LAYOUT_KEY, default="")  # the user's own, if it trained on one
    model: AnyModel
    score: Score | None
    evaluation: dict[str, float] = {}  # as in `CheckpointInfo`
    episodes: Count = 0
    updates: Count = 0
    seconds: float = 0.0
    created: Annotated[datetime, Meta(tz=True)]
    origin: str = ""  # such as "imported from homework.pt"
    is_for_course: bool = field(name="course", default=False)  # if so, lists of runs omit it
    stop_reason: StopReason = field(name="ending", default=StopReason.COMPLETED)
    checkpoints: list[CheckpointInfo] = field(name="stages", default=[])
    changes: list[Change] = []
    # `layout` and `settings` are as the run ended. These are the edited ones as it began.
    initial_values: dict[str, Value] = {}

    @property
    def final_checkpoint(self) -> CheckpointInfo:
        return CheckpointInfo(self.episodes, self.updates, self.score, self.evaluation)

    @property
    def set_values(self) -> dict[str, Value]:
        """The settings that are not None. An older run lacks the optional ones added since."""
        return {name: value for name, value in self.settings.items() if value is not None}

    @property
    def has_policy(self) -> bool:
        return not isinstance(self.model, CurvesOnly | RecordedEpisodes)

    @property
    def can_be_watched(self) -> bool:
        return not isinstance(self.model, CurvesOnly)

    @property
    def environment_spec(self) -> EnvironmentSpec:
        """The run's environment, found without importing a module or constructing one."""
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

    def create_task(self) -> BaseTask:
        environment = self.environment_spec
        return create_task(environment, self.settings, parse_layout(environment, self.layout))


@dataclass(frozen=True, eq=False)
class Run:
    info: RunInfo
    policy: Policy
    metrics: Metrics
    checkpoints: tuple[Checkpoint, ...] = ()  # earlier policies, oldest first
    agent: object = None  # a user's trained instance, if `train` returned this run; never saved
    agent_state: Mapping[str, NDArray[Any]] | None = None  # its arrays, which are

    @cached_property
    def curve(self) -> Floats:
        """The metrics of `Column`, with a row for each logged moment."""
        return np.column_stack([self.metrics[column.name.lower()] for column in Column])

    @property
    def history(self) -> list[Checkpoint]:
        """The checkpoints, then the final policy."""
        return [*self.checkpoints, Checkpoint(self.info.final_checkpoint, self.policy)]
