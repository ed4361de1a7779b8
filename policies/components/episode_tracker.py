"""Keeps a vector environment's episodes going, and records each one that ends."""

import numpy as np
from numpy.random import Generator

from engine.arrays import Bools, Floats, Ints
from engine.environments.interfaces import Actions, AutoResetVectorEnvironment, Observations, Task
from engine.environments.vector import SerialVectorEnvironment, create_vector_environment
from policies.components.replay_buffer import Batch
from policies.core.interfaces import Progress


class EpisodeTracker:
    def __init__(self, task: Task, count: int, rng: Generator) -> None:
        self._task = task
        self._rng = rng
        self._environment = environment = create_vector_environment(task, count)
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

    def step(self, actions: Actions, explored: Bools) -> Batch:
        """Take `actions`, and return the transitions, of which there is at least one."""
        pending_resets = self._auto_reset.pending_resets if self._auto_reset else None
        next_observations, rewards, terminated, truncated = self._environment.step(
            actions, self._rng
        )
        batch = Batch(self.observations, actions, rewards, next_observations, terminated, explored)
        self.observations = next_observations
        self._returns += rewards
        self._lengths += 1
        if pending_resets is not None and pending_resets.any():
            batch = Batch._make(column[~pending_resets] for column in batch)
            self._returns[pending_resets] = self._lengths[pending_resets] = 0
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
        return batch

    def flush_into(self, progress: Progress) -> None:
        if self._ended:
            columns = map(np.concatenate, zip(*self._ended, strict=True))
            progress.returns, progress.lengths, final_observations, terminated = columns
            progress.outcomes = self._task.classify_outcomes(final_observations, terminated)
        self._ended, self.ended_count = [], 0
