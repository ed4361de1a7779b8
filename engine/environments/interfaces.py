"""What an environment offers to agents and to evaluators."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from engine.arrays import Bools, Floats, Ints
from engine.compilable import compilable
from engine.settings import Value, create_from_settings

Observation = Any  # an int from a `Discrete` space, or a tuple or an array of floats from a `Box`
Observations = NDArray[Any]  # the same with a leading batch axis
Action = Any  # an int for a `Discrete` action space, or an array of floats for a `Box`
Actions = NDArray[Any]  # the same with a leading batch axis

LAYOUT_KEY = "maze"  # what saved runs call the layout, among settings and changes
RETURN_SCORE_MEANING = "from random or stalling to best"


class Discrete(NamedTuple):
    """The integers below `n`. The cells of a grid of `columns` are numbered in reading order."""

    n: int
    columns: int = 1

    def allocate_batch(self, count: int) -> Observations:
        return np.zeros(count, np.int64)

    def sample_batch(self, count: int, rng: Generator) -> Ints:
        return rng.integers(self.n, size=count)


class Box(NamedTuple):
    """Vectors between `low` and `high`."""

    low: Floats
    high: Floats

    def allocate_batch(self, count: int) -> Observations:
        return np.zeros((count, len(self.low)))

    def sample_batch(self, count: int, rng: Generator) -> Floats:
        return rng.uniform(self.low, self.high, (count, len(self.low)))


Space = Discrete | Box


@compilable
def store_observation(batch: Observations, index: int, observation: Observation) -> None:
    """Do `batch[index] = observation`, without a shape check that takes numba 2 s to compile."""
    if batch.ndim == 1:
        batch[index] = observation
    else:
        for dimension in range(len(observation)):
            batch[index, dimension] = observation[dimension]


class Environment(Protocol):
    """One episode at a time. A `NamedTuple` of arrays and numbers can be compiled."""

    @property
    def observation_space(self) -> Space: ...

    @property
    def action_space(self) -> Space: ...

    def reset(self, rng: Generator) -> Observation: ...

    def step(self, action: Action, rng: Generator) -> tuple[Observation, float, bool, bool]:
        """Return the next observation, the reward, `terminated` and `truncated`.

        An action from a `Box` is within its bounds.
        """


@runtime_checkable
class MaskedEnvironment(Environment, Protocol):
    """An environment with `Discrete` actions, of which only some are legal at a time.

    Evaluation takes only legal ones. As in Gymnasium, a learner may ignore the mask, so `step`
    must still give an illegal action a result.
    """

    def get_action_mask(self) -> Bools:
        """Return, for each action, whether it is legal in the present state."""


class VectorEnvironment(Protocol):
    """A fixed number of episodes side by side."""

    def reset(self, mask: Bools, rng: Generator) -> Observations:
        """Restart the episodes where `mask` is true, and return the observations of all."""

    def step(
        self, actions: Actions, rng: Generator
    ) -> tuple[Observations, Floats, Bools, Bools]: ...


@runtime_checkable
class AutoResetVectorEnvironment(VectorEnvironment, Protocol):
    """A vector environment that restarts an ended episode by itself, during the next step."""

    pending_resets: Bools  # the episodes whose next step only restarts them, and is no transition


class Layout(Protocol):
    """A world of the user's own, such as a maze. It is saved as the text that `str` gives."""

    @classmethod
    def parse(cls, text: str) -> Self: ...


@dataclass(frozen=True, kw_only=True)
class BaseTask:
    """A problem to learn, with its settings as `define_setting` fields: a `Task` or a game."""

    # Values that suit this task, for whichever of these settings an algorithm has.
    default_settings: ClassVar[dict[str, Value]] = {}
    # The ways in which an episode ends, by their index from 0 to 2.
    outcome_names: ClassVar[dict[int, str]] = {0: "terminated", 2: "truncated"}
    layout_class: ClassVar[type[Layout] | None] = None  # if the user can supply its world
    variant_settings: ClassVar[tuple[str, ...]] = ()  # the settings that `variant` names

    @classmethod
    def from_settings(cls, settings: Mapping[str, object], layout: Layout | None = None) -> Self:
        """Create a task from those of `settings` that are its fields, on `layout` if given."""
        return create_from_settings(cls, settings)

    @classmethod
    def adapt_defaults_to_layout(cls, defaults: dict[str, Value]) -> dict[str, Value]:
        """Return a recipe's `defaults`, changed where they do not suit a layout of the user's."""
        return defaults

    @property
    def variant(self) -> str:
        """What distinguishes this task from others of its environment, for the names of runs."""
        return ""

    @property
    def score_meaning(self) -> str:
        """What the score measures, if that depends on the settings."""
        return ""

    def check_solvable(self) -> None:
        """Raise `InputError` if there is nothing to learn."""

    def check_discount(self, discount: float) -> None:
        """Raise `InputError` if returns are not well defined with this `discount`."""

    def get_scheduled_change(self) -> tuple[int, Self] | None:
        """Return the step at which the dynamics change and the task after it, or None."""
        return None


@dataclass(frozen=True, kw_only=True)
class Task(BaseTask):
    """The factory of a single agent's environments.

    A subclass must implement `create_environment`. Everything else has a default.
    """

    # [state] -> how many of the first actions it offers; empty if every state offers all.
    action_counts: ClassVar[tuple[int, ...]] = ()

    def create_environment(self) -> Environment:
        raise NotImplementedError

    def create_evaluation_environment(self) -> Environment:
        """Create the instance on which greedy episodes are sampled for `mean_return`."""
        return self.create_environment()

    def create_vector_environment(self, count: int) -> VectorEnvironment | None:
        """Create `count` episodes side by side, if the task has an array implementation."""
        return None

    def get_remote_factory(self) -> Callable[[], Environment] | None:
        """Return a `create_environment` for another process, if stepping is slow enough to gain."""
        return None

    @property
    def max_steps(self) -> int:
        """The step limit of an evaluation episode, in which a greedy policy can loop for ever."""
        return 1000

    @property
    def training_max_steps(self) -> int:
        return self.max_steps

    @property
    def optimal_return(self) -> float | None:
        """A return that no episode exceeds and that a policy can reach in all, if one is known."""
        return None

    @property
    def solved_return(self) -> float | None:
        """The mean return that scores 1, for a task whose optimum cannot be computed."""
        return None

    @cached_property
    def observation_space(self) -> Space:
        return self.create_environment().observation_space

    @cached_property
    def action_space(self) -> Space:
        return self.create_environment().action_space

    @property
    def action_count(self) -> int:
        """The number of actions, for a task whose `action_space` is known to be `Discrete`."""
        assert isinstance(self.action_space, Discrete)
        return self.action_space.n

    @property
    def action_names(self) -> tuple[str, ...]:
        """The name of each `Discrete` action, or of each component of an action from a `Box`."""
        space = self.action_space
        count = space.n if isinstance(space, Discrete) else len(space.low)
        return tuple(f"action {index}" for index in range(count))

    def format_action(self, action: Action) -> str:
        if isinstance(self.action_space, Discrete):
            return self.action_names[action]
        return ", ".join(f"{component:+.2f}" for component in action)

    def format_observation(self, observation: Observation) -> str:
        return str(np.round(observation, 3))

    def get_scene(self, observation: Observation) -> object:
        """Return what a view needs in order to draw `observation`."""
        return observation

    def classify_outcomes(self, final_observations: Observations, terminated: Bools) -> Ints:
        """Return the key in `outcome_names` of each episode, given how it ended."""
        return np.where(terminated, 0, 2)


class EditableTask(BaseTask, ABC):
    """A task whose dynamics can change during a run, while its spaces stay."""

    @property
    @abstractmethod
    def editable_values(self) -> dict[str, Value]:
        """The settings that can change, and the layout's text under `LAYOUT_KEY`."""

    @abstractmethod
    def apply_edit(self, values: Mapping[str, Value]) -> Self:
        """Return this task with `values` in place of some `editable_values`."""
