"""A vector environment for any task."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from numpy.random import Generator

from engine.arrays import Bools, Floats
from engine.environments.interfaces import (
    Action,
    Actions,
    Environment,
    MaskedEnvironment,
    Observations,
    Task,
    VectorEnvironment,
)
from engine.environments.tabular import TabularEnvironment, TabularVectorEnvironment


class SerialVectorEnvironment:
    """Steps each of `environments` in turn."""

    def __init__(self, environments: Sequence[Environment]) -> None:
        self._environments = environments
        self._observations = environments[0].observation_space.allocate_batch(len(environments))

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
        return self._observations

    def step(self, actions: Actions, rng: Generator) -> tuple[Observations, Floats, Bools, Bools]:
        steps = [
            environment.step(action, rng)
            for environment, action in zip(
                self._environments, _unpack_actions(actions), strict=True
            )
        ]
        self._observations, rewards, terminated, truncated = map(np.array, zip(*steps, strict=True))
        return self._observations, rewards, terminated, truncated


def _unpack_actions(actions: Actions) -> list[Action]:
    return list(actions.tolist() if actions.ndim == 1 else actions)


def create_serial_environment(task: Task, count: int) -> VectorEnvironment:
    """Create `count` episodes of a `task` that has no array implementation of its own."""
    first = task.create_environment()
    if isinstance(first, TabularEnvironment):
        return TabularVectorEnvironment(first.model, first.max_steps, count)
    return SerialVectorEnvironment([first, *(task.create_environment() for _ in range(count - 1))])
