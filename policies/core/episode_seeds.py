"""The seed of an episode: a whole number, which can also hold the entire state of a generator.

A script's episodes draw from one generator in turn, so only its state tells where one began.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.random import PCG64, Generator

SEED_WORD_COUNT = 10  # of 32 bits, which a float64 holds exactly
_STATE_FLAG = 1 << 289  # above the state, the increment, and a buffered draw with its flag


class RestoredGenerator(Generator):
    """The generator that a Gymnasium environment had, which must become its own again."""


def pack_state(state: Mapping[str, Any]) -> int:
    """Return the seed that holds `state`, the state of a PCG64."""
    buffered = state["has_uint32"] << 32 | state["uinteger"]
    return int(
        _STATE_FLAG | buffered << 256 | state["state"]["inc"] << 128 | state["state"]["state"]
    )


def create_generator(seed: int) -> Generator:
    if seed < _STATE_FLAG:
        return np.random.default_rng(seed)
    bits = PCG64(0)
    bits.state = {
        "bit_generator": "PCG64",
        "state": {"state": seed % 2**128, "inc": (seed >> 128) % 2**128},
        "uinteger": (seed >> 256) % 2**32,
        "has_uint32": (seed >> 288) % 2,
    }
    return RestoredGenerator(bits)
