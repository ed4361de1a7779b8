"""Random draws that give the same result in compiled and in interpreted code."""

from numpy.random import Generator

from engine.arrays import Floats
from engine.compilable import compilable


@compilable
def sample_index(count: int, rng: Generator) -> int:
    """Draw uniformly from `range(count)`, several times faster than `rng.integers`."""
    return int(rng.random() * count)


@compilable
def sample_categorical(probabilities: Floats, rng: Generator) -> int:
    remainder, index = rng.random(), 0
    for candidate in range(len(probabilities)):
        if probabilities[candidate] > 0:  # rounding must never select an impossible index
            index = candidate
            remainder -= probabilities[candidate]
            if remainder < 0:
                break
    return index
