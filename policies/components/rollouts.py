"""Learning from rollouts: the latest steps of parallel episodes, used once and then dropped."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from engine.arrays import Bools, Floats
from engine.environments.interfaces import Actions, Box, Observations
from policies.components.deferred_imports import torch
from policies.components.episode_tracker import VectorStep
from policies.components.neural_learner import NeuralLearner
from policies.core.interfaces import Progress

Rollout = VectorStep  # with a leading axis of time in each field


class Samples(NamedTuple):
    """The transitions of a rollout along one axis, with what was computed for each."""

    states: Observations
    actions: Actions
    returns: Floats
    advantages: Floats


def compute_lambda_returns(
    rewards: Floats,
    next_values: Floats,
    terminated: Bools,
    ended: Bools,
    discount: float,
    trace_decay: float,
) -> Floats:
    """Return the λ-return of each step of a rollout, whose first axis is time.

        G = R + γ [(1 − λ) V(S') + λ G']

    `next_values` holds V(S'). Nothing follows a step that `terminated`. After any other step that
    `ended` its episode, and after the last step, V(S') stands for all that follows. G − V(S) is the
    generalized advantage estimate (Schulman and others, 2016).
    """
    returns = np.empty(rewards.shape)
    following = next_values[-1]
    for time in reversed(range(len(rewards))):
        decay = trace_decay * ~ended[time]
        future = (1 - decay) * next_values[time] + decay * following
        following = returns[time] = rewards[time] + discount * future * ~terminated[time]
    return returns


def flatten_steps(values: NDArray[Any]) -> NDArray[Any]:
    """Return `values` with its axes of time and of environments merged into one."""
    return values.reshape(-1, *values.shape[2:])


def iterate_minibatches(
    columns: Sequence[NDArray[Any]], size: int, epoch_count: int, rng: Generator
) -> Iterator[tuple[torch.Tensor, ...]]:
    """Yield batches of about `size` rows of `columns`, in a new random order for each epoch."""
    row_count = len(columns[0])
    batch_count = max(1, round(row_count / size))
    for _ in range(epoch_count):
        for indices in np.array_split(rng.permutation(row_count), batch_count):
            yield tuple(torch.from_numpy(column.take(indices, axis=0)) for column in columns)


class RolloutLearner(NeuralLearner):
    """A learner that takes `rollout_length` steps in each environment, and then learns."""

    rollout_length: int

    @cached_property
    def _steps(self) -> list[VectorStep]:
        return []

    @abstractmethod
    def select_actions(self, states: Observations) -> Actions:
        """Return an action for each of `states`. One beyond the bounds of a `Box` is clipped."""

    @abstractmethod
    def learn_from_rollout(self, rollout: Rollout, progress: Progress) -> None: ...

    def is_rollout_complete(self, steps: list[VectorStep]) -> bool:
        return len(steps) >= self.rollout_length

    def take_step(self, progress: Progress) -> None:
        actions, space = self.select_actions(self.episodes.observations), self.task.action_space
        step = self.take_actions(actions.clip(*space) if isinstance(space, Box) else actions)
        # The probability of an action is that of the sample, before it was clipped.
        self._steps.append(step._replace(actions=actions))
        if self.is_rollout_complete(self._steps):
            rollout = Rollout._make(map(np.array, zip(*self._steps, strict=True)))
            self._steps.clear()
            if rollout.is_transition.any():
                self.learn_from_rollout(rollout, progress)
