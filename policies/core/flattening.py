"""Turns an observation of any of Gymnasium's spaces into one row of numbers."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_BOX_SIZE = 4096


def flatten_observation(observation: Any) -> NDArray[Any]:
    """Return the numbers of `observation`: a dict's by its sorted keys, and an image's shrunk."""
    if isinstance(observation, np.ndarray):
        is_large = observation.size > MAX_BOX_SIZE and observation.ndim in (2, 3)
        return (_shrink_image(observation) if is_large else observation).ravel()
    if isinstance(observation, Mapping):
        observation = [observation[key] for key in sorted(observation, key=str)]
    if isinstance(observation, tuple | list) and not all(map(np.isscalar, observation)):
        return np.concatenate([flatten_observation(part) for part in observation])
    return np.ravel(observation)


def _shrink_image(image: NDArray[Any]) -> NDArray[Any]:
    """Average the smallest squares of pixels that leave at most `MAX_BOX_SIZE` numbers."""
    if image.ndim == 3 and image.shape[0] < image.shape[2]:  # its channels come first
        image = np.moveaxis(image, 0, 2)
    height, width, *channels = image.shape
    for side in range(2, min(height, width) + 1):
        rows, columns = height // side, width // side
        if rows * columns * math.prod(channels) <= MAX_BOX_SIZE:
            squares = image[: rows * side, : columns * side].reshape(rows, side, columns, side, -1)
            shrunk: NDArray[Any] = squares.sum(axis=1, dtype=float).sum(axis=2) / side**2
            return shrunk
    return image
