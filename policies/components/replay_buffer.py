"""Replay buffers: a ring of past transitions, sampled uniformly or by TD error."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from engine.arrays import Bools, Floats, Ints
from engine.environments.interfaces import Actions, Observations

MIN_PRIORITY = 0.02  # so that a transition that is predicted well is still replayed sometimes
REFRESH_INTERVAL = 8  # in samples; summing every priority costs a fifth of an update


class Batch(NamedTuple):
    states: Observations
    actions: Actions
    rewards: Floats
    next_states: Observations
    terminated: Bools
    explored: Bools

    def select_rows(self, mask: Bools) -> "Batch":
        return self if mask.all() else Batch._make(column[mask] for column in self)


class ReplayBuffer:
    def __init__(self, capacity: int, rng: Generator) -> None:
        self._capacity = capacity
        self._rng = rng
        self._columns: list[NDArray[np.generic]] = []
        self._added_count = 0

    def __len__(self) -> int:
        return min(self._added_count, self._capacity)

    def add_batch(self, batch: Batch) -> Ints:
        """Overwrite the oldest transitions with `batch`, and return the indices that it took."""
        self._columns = self._columns or [
            np.zeros((self._capacity, *values.shape[1:]), values.dtype) for values in batch
        ]
        indices = (self._added_count + np.arange(len(batch.actions))) % self._capacity
        for column, values in zip(self._columns, batch, strict=True):
            column[indices] = values
        self._added_count += len(indices)
        return indices

    def sample_batch(self, size: int) -> Batch:
        indices = self._sample_indices(size)
        return Batch._make(column[indices] for column in self._columns)

    def update_priorities(self, td_errors: Floats) -> None:
        """Set the last sampled batch's priorities from `td_errors`. Uniform sampling has none."""

    def get_importance_weights(self) -> Floats | None:
        """Return loss weights with mean 1 that undo the last batch's sampling bias, if any."""
        return None

    def _sample_indices(self, count: int) -> Ints:
        return self._rng.choice(len(self), count, replace=False)


class PrioritizedReplayBuffer(ReplayBuffer):
    """Samples in proportion to the absolute TD error (Schaul and others, 2016)."""

    def __init__(self, capacity: int, rng: Generator) -> None:
        super().__init__(capacity, rng)
        self._priorities = np.zeros(capacity)
        self._max_priority = 1.0
        self._sample_count = 0
        self._cumulative: Floats = np.zeros(1)  # the running total of the priorities
        self._sampled_indices: Ints = np.zeros(0, int)

    def add_batch(self, batch: Batch) -> Ints:
        indices = super().add_batch(batch)
        self._priorities[indices] = self._max_priority  # so that each is likely to be replayed soon
        return indices

    def update_priorities(self, td_errors: Floats) -> None:
        self._priorities[self._sampled_indices] = np.abs(td_errors) + MIN_PRIORITY

    def get_importance_weights(self) -> Floats:
        # Without these, a random transition's surprising results would count too often.
        indices = self._sampled_indices
        weights: Floats = 1 / (self._cumulative[indices + 1] - self._cumulative[indices])
        weights /= weights.mean()
        return weights

    def _sample_indices(self, count: int) -> Ints:
        if self._sample_count % REFRESH_INTERVAL == 0:
            self._cumulative = np.zeros(len(self) + 1)
            self._priorities[: len(self)].cumsum(out=self._cumulative[1:])
            self._max_priority = self._priorities.max()
        self._sample_count += 1
        # One draw from each of `count` equal slices of the total priority.
        draws = (np.arange(count) + self._rng.random(count)) / count * self._cumulative[-1]
        indices: Ints = self._cumulative[1:-1].searchsorted(draws)
        self._sampled_indices = indices
        return indices
