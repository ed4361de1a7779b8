"""Gymnasium's nested spaces, and the way back from a task's state to their observations."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from policies.core.flattening import MAX_BOX_SIZE


class ShrunkState(np.ndarray[Any, Any]):
    """A state whose image was shrunk, with the `original` observation for a user's agent."""

    original: Any


def encode_with_original(encode: Callable[[Any], Any], observation: Any) -> ShrunkState:
    state: ShrunkState = encode(observation).view(ShrunkState)
    state.original = observation
    return state


def list_simple_spaces(space: spaces.Space[Any]) -> list[spaces.Space[Any]]:
    """Return the spaces that `space` nests, in the order of `flatten_observation`."""
    if isinstance(space, spaces.Dict):
        space = spaces.Tuple([space[key] for key in sorted(space.keys(), key=str)])
    if isinstance(space, spaces.Tuple):
        return [each for part in space.spaces for each in list_simple_spaces(part)]
    return [space]


def has_large_image(space: spaces.Space[Any]) -> bool:
    """Return whether a task's states hold a part of `space` only in a shrunk form."""
    return any(math.prod(part.shape or ()) > MAX_BOX_SIZE for part in list_simple_spaces(space))


def restore_observation(space: spaces.Space[Any], values: NDArray[Any]) -> Any:
    """Return the observation of `space` that `flatten_observation` turns into `values`."""
    if isinstance(space, spaces.Dict):
        keys = sorted(space.keys(), key=str)
        parts = restore_observation(spaces.Tuple([space[key] for key in keys]), values)
        return {key: parts[keys.index(key)] for key in space.keys()}  # noqa: SIM118 (its own order)
    if isinstance(space, spaces.Tuple):
        sizes = [
            sum(math.prod(it.shape or ()) for it in list_simple_spaces(part))
            for part in space.spaces
        ]
        pieces = np.split(values, np.cumsum(sizes)[:-1])
        return tuple(map(restore_observation, space.spaces, pieces))
    if isinstance(space, spaces.Discrete):
        return round(float(values[0]))
    return np.array(values, space.dtype).reshape(space.shape or ())
