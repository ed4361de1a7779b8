"""Eligibility traces (Sutton and Barto, chapter 12), one for each weight of `ActionValues`.

Nearly all are negligible at any moment, so only the others are stored (section 12.12). A step then
costs in proportion to their number, whatever the size of the table.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from engine.arrays import Floats, Ints

MIN_TRACE = 1e-4  # a trace that decays below this is dropped
_ABSENT = -1


class EligibilityTraces(NamedTuple):
    entries: Ints  # [slot]: an index into the flattened table
    traces: Floats  # [slot]
    slots: Ints  # [entry]: the inverse of `entries`, or `_ABSENT`
    length: Ints  # one element: how many slots are in use
    action_count: int

    @classmethod
    def create(cls, table: Floats) -> Self:
        entries, slots = np.zeros(table.size, np.uint32), np.full(table.size, _ABSENT)
        return cls(entries, np.zeros(table.size), slots, np.zeros(1, np.int64), table.shape[1])

    def decay_traces(self, factor: float) -> None:
        """Do z ← `factor` × z, and drop the traces that fall below `MIN_TRACE`."""
        length = self.length[0]
        for slot in range(length):
            self.traces[slot] *= factor
        for slot in range(length - 1, -1, -1):
            if self.traces[slot] < MIN_TRACE:  # the last slot in use moves into this one
                length -= 1
                dropped, moved = self.entries[slot], self.entries[length]
                self.entries[slot], self.traces[slot] = moved, self.traces[length]
                self.slots[moved], self.slots[dropped] = slot, _ABSENT
        self.length[0] = length

    def mark_features(self, features: Ints, action: int, accumulate: bool) -> None:
        """Do z ← z + 1 for `features` and `action` if `accumulate`, and otherwise z ← 1."""
        for feature in features:
            entry = feature * self.action_count + action
            slot = self.slots[entry]
            if slot == _ABSENT:
                slot = self.slots[entry] = self.length[0]
                self.entries[slot], self.traces[slot] = entry, 0.0
                self.length[0] += 1
            self.traces[slot] = self.traces[slot] + 1.0 if accumulate else 1.0

    def add_to_weights(self, table: Floats, factor: float) -> None:
        """Do w ← w + `factor` × z, where w is `table`."""
        weights = table.flat
        for slot in range(self.length[0]):
            weights[self.entries[slot]] += factor * self.traces[slot]

    def to_dense(self) -> Floats:
        """Return the traces as an array of the table's shape, [feature, action]."""
        dense, used = np.zeros(len(self.slots)), slice(self.length[0])
        dense[self.entries[used]] = self.traces[used]
        return dense.reshape(-1, self.action_count)


def count_trace_steps(decay: float) -> float:
    """Return for how many steps a trace of 1 is stored, if each step multiplies it by `decay`."""
    return 1 + math.log(MIN_TRACE, max(decay, MIN_TRACE)) if decay < 1 else math.inf
