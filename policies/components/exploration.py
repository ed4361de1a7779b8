"""Action selection. Ties between equal values are always broken at random."""

import numpy as np
from numpy.random import Generator

from engine.arrays import Floats, Ints
from engine.compilable import compilable
from engine.sampling import sample_index

NO_ACTION = -1


@compilable
def select_greedy(values: Floats, rng: Generator) -> int:
    best, tie_count = 0, 1
    for action in range(1, len(values)):
        if values[action] > values[best]:
            best, tie_count = action, 1
        elif values[action] == values[best]:
            tie_count += 1
            if rng.random() * tie_count < 1:  # gives each tied action the same probability
                best = action
    return best


@compilable
def select_epsilon_greedy(values: Floats, epsilon: float, rng: Generator) -> int:
    if rng.random() < epsilon:
        return sample_index(len(values), rng)
    return select_greedy(values, rng)


def select_greedy_batch(values: Floats, rng: Generator) -> Ints:
    """Return the index of the maximum in each row of `values`."""
    is_best = values == values.max(axis=1, keepdims=True)
    actions: Ints = (is_best * (1 - rng.random(values.shape, np.float32))).argmax(axis=1)
    return actions


def decay_epsilon(epsilon: float, floor: float | None, episode_fraction: float) -> float:
    """Return `epsilon` less `episode_fraction`, but at least `floor`, as Zai and Brown do."""
    if floor is None or epsilon <= floor:
        return epsilon
    return max(floor, epsilon - episode_fraction)
