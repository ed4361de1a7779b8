"""Tasks with a `TabularModel`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol, cast, runtime_checkable

import numpy as np

from engine.arrays import Bools, Floats
from engine.environments.interfaces import Discrete, Space, Task
from engine.environments.tabular import (
    MAX_EPISODE_STEPS,
    TabularEnvironment,
    TabularModel,
    TabularVectorEnvironment,
    find_nonterminal_states,
)
from engine.settings import define_setting


class ModelTask(Protocol):
    """A task with the capability `model`, whose dynamics are known."""

    @property
    def model(self) -> TabularModel: ...

    @property
    def max_steps(self) -> int:
        """The step limit of an evaluation episode."""

    @property
    def observation_space(self) -> Space: ...


@runtime_checkable
class FixedPolicyTask(Protocol):
    @property
    def fixed_policy(self) -> Floats:
        """The probability of each [state, action] under the policy that prediction evaluates."""


def get_available_actions(task: ModelTask) -> Bools:
    """Return the [state, action] mask of the actions that each state of `task` offers."""
    state_count, action_count, _ = task.model.next_states.shape
    counts = np.full(state_count, (isinstance(task, Task) and task.action_counts) or action_count)
    return np.arange(action_count) < counts[:, None]


def create_random_policy(task: ModelTask) -> Floats:
    """Return the [state, action] probabilities of the uniform random policy in `task`."""
    is_available = get_available_actions(task)
    policy: Floats = is_available / is_available.sum(axis=1, keepdims=True)
    return policy


def get_fixed_policy(task: ModelTask) -> Floats:
    """Return the policy that prediction evaluates in `task`: its own, or else the random one."""
    return task.fixed_policy if isinstance(task, FixedPolicyTask) else create_random_policy(task)


def create_exploring_starts_environment(task: Task) -> TabularEnvironment:
    """Create an environment of `task` that starts in any state that is not terminal."""
    model = cast(ModelTask, task).model
    # Greedy episodes can loop, so they get the shorter of the two step limits.
    max_steps = min(task.max_steps, task.training_max_steps)
    space = cast(Discrete, task.observation_space)
    starts = find_nonterminal_states(model)
    return TabularEnvironment.create(TabularModel(*model[:4], starts), max_steps, space.columns)


class Branch(NamedTuple):
    probability: float
    next_state: int
    reward: float
    terminated: bool


def create_model(
    branches: Sequence[Sequence[Sequence[Branch]]], start_states: Sequence[int]
) -> TabularModel:
    """Create a model from `branches[state][action]`, which is empty for a terminal state."""
    branch_count = max(len(each) for actions in branches for each in actions)
    table = np.zeros((len(branches), len(branches[0]), branch_count, len(Branch._fields)))
    for state, actions in enumerate(branches):
        for action, each in enumerate(actions):
            table[state, action, : len(each) or 1] = each or [Branch(1, state, 0, True)]
    probabilities, next_states, rewards, terminated = np.moveaxis(table, -1, 0).copy()
    return TabularModel(
        probabilities, next_states.astype(np.int64), rewards, terminated > 0, np.array(start_states)
    )


def define_max_moves(default: int | None) -> Any:
    help = "Truncate a training episode after this many moves."
    return define_setting(default, help, 1, MAX_EPISODE_STEPS, optional=True)


@dataclass(frozen=True, kw_only=True)
class TabularTask(Task):
    """A task that is defined by its model. A subclass implements `create_model`."""

    def create_model(self) -> TabularModel:
        raise NotImplementedError

    @cached_property
    def model(self) -> TabularModel:
        return self.create_model()

    @property
    def max_steps(self) -> int:
        return 100

    @property
    def columns(self) -> int:
        """The width of the grid that the states form, or 1 if they form none."""
        return 1

    def create_environment(self) -> TabularEnvironment:
        return TabularEnvironment.create(self.model, self.training_max_steps, self.columns)

    def create_evaluation_environment(self) -> TabularEnvironment:
        return TabularEnvironment.create(self.model, self.max_steps, self.columns)

    def create_vector_environment(self, count: int) -> TabularVectorEnvironment:
        return TabularVectorEnvironment(self.model, self.training_max_steps, count)
