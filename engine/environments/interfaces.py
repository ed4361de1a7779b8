"""What an environment offers to agents and to evaluators."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from engine.arrays import Bools, Floats, Ints
from engine.compilable import compilable
from engine.settings import Value

Observation = Any  # an int from a `Discrete` space, or a tuple or an array of floats from a `Box`
Observations = NDArray[Any]  # the same with a leading batch axis

RETURN_SCORE_MEANING = "from random or stalling to best"


class Discrete(NamedTuple):
    """The integers below `n`. The cells of a grid of `columns` are numbered in reading order."""

    n: int
    columns: int = 1

    def allocate_batch(self, count: int) -> Observations:
        return np.zeros(count, np.int64)


class Box(NamedTuple):
    """Vectors between `low` and `high`."""

    low: Floats
    high: Floats

    def allocate_batch(self, count: int) -> Observations:
        return np.zeros((count, len(self.low)))


Space = Discrete | Box


@compilable
def store_observation(batch: Observations, index: int, observation: Observation) -> None:
    """`batch[index] = observation`, without a shape check that takes numba 2 s to compile."""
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
    def action_space(self) -> Discrete: ...

    def reset(self, rng: Generator) -> Observation: ...

    def step(self, action: int, rng: Generator) -> tuple[Observation, float, bool, bool]:
        """Return the next observation, the reward, `terminated` and `truncated`."""


class VectorEnvironment(Protocol):
    """A fixed number of episodes side by side.

    One that cannot restart single episodes at once has the attribute `pending_resets`, a mask of
    the episodes whose next step only restarts them and so is not a transition.
    """

    def reset(self, mask: Bools, rng: Generator) -> Observations:
        """Restart the episodes where `mask` is true, and return the observations of all."""

    def step(self, actions: Ints, rng: Generator) -> tuple[Observations, Floats, Bools, Bools]: ...


@dataclass(frozen=True, kw_only=True)
class Task:
    """An environment's settings, as `define_setting` fields, and the factory of its instances.

    A subclass must implement `create_environment`. Everything else has a default.
    """

    # Values that suit this task, for whichever of these settings an algorithm has.
    default_settings: ClassVar[dict[str, Value]] = {}
    # The ways in which an episode ends, by their index from 0 to 2.
    outcome_names: ClassVar[dict[int, str]] = {0: "terminated", 2: "truncated"}

    def create_environment(self) -> Environment:
        raise NotImplementedError

    def create_evaluation_environment(self) -> Environment:
        """The instance on which greedy episodes are sampled for `mean_return`."""
        return self.create_environment()

    def create_vector_environment(self, count: int) -> VectorEnvironment | None:
        """Create `count` episodes side by side, if the task has an array implementation."""
        return None

    @property
    def max_steps(self) -> int:
        """The step limit of an evaluation episode, in which a greedy policy can loop for ever."""
        return 1000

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
    def action_space(self) -> Discrete:
        return self.create_environment().action_space

    @property
    def action_names(self) -> tuple[str, ...]:
        return tuple(f"action {action}" for action in range(self.action_space.n))

    @property
    def variant(self) -> str:
        """What distinguishes this task from others of its environment, for the names of runs."""
        return ""

    def format_observation(self, observation: Observation) -> str:
        return str(np.round(observation, 3))

    def get_scene(self, observation: Observation) -> object:
        """What a view needs in order to draw `observation`."""
        return observation

    def check_solvable(self) -> None:
        """Raise `InputError` if there is nothing to learn."""

    def check_discount(self, discount: float) -> None:
        """Raise `InputError` if returns are not well defined with this `discount`."""

    def get_scheduled_change(self) -> tuple[int, Self] | None:
        """If the dynamics change: after how many steps of a run, and the task from then on."""
        return None

    def classify_outcomes(self, final_observations: Observations, terminated: Bools) -> Ints:
        """[episode] -> its key in `outcome_names`."""
        return np.where(terminated, 0, 2)
