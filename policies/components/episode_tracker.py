"""Keeps a vector environment's episodes going, and records each one that ends."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from engine.arrays import Bools, Floats, Ints
from engine.environments.interfaces import Actions, AutoResetVectorEnvironment, Observations, Task
from engine.environments.vector import SerialVectorEnvironment, create_serial_environment
from policies.components.split_environment import SplitVectorEnvironment
from policies.components.vector_environments import create_fast_vector_environment
from policies.core.interfaces import Progress

# A second process takes half a second to start, and a message to it as long as a few steps.
MIN_SPLIT_STEPS, MIN_SPLIT_COUNT = 50_000, 8


class VectorStep(NamedTuple):
    """One step of every environment."""

    states: Observations
    actions: Actions
    rewards: Floats
    next_states: Observations
    terminated: Bools
    ended: Bools  # whether the environment's next step does not follow from this one
    is_transition: Bools  # false where the step only restarted an episode


class EpisodeTracker:
    """Runs `count` episodes of `task` side by side, for about `step_count` steps in all."""

    def __init__(self, task: Task, count: int, rng: Generator, step_count: int = 0) -> None:
        self._task = task
        self._rng = rng
        environment = create_fast_vector_environment(task, count)
        is_large = count >= MIN_SPLIT_COUNT and step_count >= MIN_SPLIT_STEPS
        if not environment and is_large and (create := task.get_remote_factory()):
            environment = SplitVectorEnvironment(create, count, rng)
        self._environment = environment = environment or create_serial_environment(task, count)
        self._all_true = np.ones(count, bool)
        self._auto_reset = (
            environment if isinstance(environment, AutoResetVectorEnvironment) else None
        )
        self.observations = self._environment.reset(np.ones(count, bool), rng)
        self.ended_count = 0  # since the last `flush_into`
        self._returns = np.zeros(count)
        self._lengths = np.zeros(count, np.int64)
        self._ended: list[tuple[Floats, Ints, Observations, Bools]] = []

    def get_action_masks(self) -> Bools | None:
        """Return the mask of each episode's legal actions, or None if all are always legal."""
        environment = self._environment
        if isinstance(environment, SerialVectorEnvironment) and environment.is_masked:
            return environment.get_action_masks()
        return None

    def step(self, actions: Actions) -> VectorStep:
        states, is_transition = self.observations, self._all_true
        if self._auto_reset and self._auto_reset.pending_resets.any():
            is_transition = ~self._auto_reset.pending_resets
        next_observations, rewards, terminated, truncated = self._environment.step(
            actions, self._rng
        )
        self.observations = next_observations
        self._returns += rewards * is_transition
        self._lengths += is_transition
        if ended_count := np.count_nonzero(ended := terminated | truncated):
            self.ended_count += int(ended_count)
            self._ended.append(
                (
                    self._returns[ended],
                    self._lengths[ended],
                    next_observations[ended],
                    terminated[ended],
                )
            )
            self._returns[ended] = self._lengths[ended] = 0
            self.observations = self._environment.reset(ended, self._rng)
        ended |= ~is_transition
        return VectorStep(
            states, actions, rewards, next_observations, terminated, ended, is_transition
        )

    def flush_into(self, progress: Progress) -> None:
        if self._ended:
            columns = map(np.concatenate, zip(*self._ended, strict=True))
            progress.returns, progress.lengths, final_observations, terminated = columns
            progress.outcomes = self._task.classify_outcomes(final_observations, terminated)
        self._ended, self.ended_count = [], 0
