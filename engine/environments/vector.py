"""A vector environment for any task."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from numpy.random import Generator

from engine.arrays import Bools, Floats
from engine.environments.interfaces import (
    Actions,
    Environment,
    MaskedEnvironment,
    Observations,
    Task,
    VectorEnvironment,
)
from engine.environments.tabular import TabularEnvironment, TabularVectorEnvironment


class SerialVectorEnvironment:
    """Steps each of `environments` in turn. One whose episode has ended waits for its `reset`."""

    def __init__(self, environments: Sequence[Environment]) -> None:
        self._environments = environments
        self._observations = environments[0].observation_space.allocate_batch(len(environments))
        self._is_running = np.zeros(len(environments), bool)

    def get_action_masks(self) -> Bools:
        """Return the mask of each episode's legal actions, for `MaskedEnvironment`s."""
        environments = cast(Sequence[MaskedEnvironment], self._environments)
        return np.array([environment.get_action_mask() for environment in environments])

    @property
    def is_masked(self) -> bool:
        return isinstance(self._environments[0], MaskedEnvironment)

    def reset(self, mask: Bools, rng: Generator) -> Observations:
        self._observations = self._observations.copy()  # the caller may still hold the last ones
        for index in np.flatnonzero(mask).tolist():
            self._observations[index] = self._environments[index].reset(rng)
        self._is_running |= mask
        return self._observations

    def step(self, actions: Actions, rng: Generator) -> tuple[Observations, Floats, Bools, Bools]:
        observations, rewards = self._observations.copy(), np.zeros(len(actions))
        terminated, truncated = np.zeros((2, len(actions)), bool)
        each_action = actions.tolist() if actions.ndim == 1 else actions
        for index in np.flatnonzero(self._is_running).tolist():
            result = self._environments[index].step(each_action[index], rng)
            observations[index], rewards[index], terminated[index], truncated[index] = result
        self._observations = observations
        self._is_running &= ~(terminated | truncated)
        return observations, rewards, terminated, truncated


def create_serial_environment(task: Task, count: int) -> VectorEnvironment:
    """Create `count` episodes of a `task` that has no array implementation of its own."""
    first = task.create_environment()
    if isinstance(first, TabularEnvironment):
        return TabularVectorEnvironment(first.model, first.max_steps, count)
    return SerialVectorEnvironment([first, *(task.create_environment() for _ in range(count - 1))])
