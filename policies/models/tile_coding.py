"""Tile coding (Sutton and Barto, section 9.5.4).

A tiling is a grid over the observations. Several are laid over each other with different offsets,
so an observation lies in one tile of each, and nearby observations share most of their tiles.
"""

from typing import NamedTuple, Self

import numpy as np

from engine.arrays import Floats, Ints
from engine.environments.interfaces import Box, Observation

# The stride of dimension d in a hashed grid is the multiplier to the power d + 1, modulo the prime.
_HASH_MULTIPLIER, _HASH_PRIME = 1_583_458_089, 2**31 - 1


def count_grid_tiles(tiles: int, dimension_count: int) -> int:
    """Return the size of one tiling, whose offset needs one more than `tiles` per dimension."""
    return int((tiles + 1) ** dimension_count)


class TileCoder(NamedTuple):
    low: Floats  # [dimension]
    high: Floats
    scales: Floats  # [dimension]: tiles for each unit of the observation
    offsets: Floats  # [dimension, tiling], in tile widths
    strides: Ints  # [dimension]
    tiles: float  # along each dimension's range
    tiling_size: int  # features for each tiling; if a grid has more tiles, they are hashed

    @classmethod
    def create(cls, space: Box, tilings: int, tiles: int, tiling_size: int) -> Self:
        low, high = np.array(space.low, float), np.array(space.high, float)
        dimensions = range(len(low))
        # The book's asymmetric displacement (1, 3, 5, ...) avoids artifacts along the diagonals.
        offsets = np.outer(2 * np.array(dimensions) + 1, range(tilings)) % tilings / tilings
        if count_grid_tiles(tiles, len(low)) <= tiling_size:
            strides = [count_grid_tiles(tiles, dimension) for dimension in dimensions]
        else:
            strides = [pow(_HASH_MULTIPLIER, each + 1, _HASH_PRIME) for each in dimensions]
        scales = tiles / (high - low)
        return cls(low, high, scales, offsets, np.array(strides), float(tiles), tiling_size)

    def compute_batch_features(self, observations: Floats) -> Ints:
        """Return the features that `write_features` gives each of `observations`, by numpy."""
        positions = ((observations - self.low) * self.scales).clip(0, self.tiles)
        coordinates = (positions[:, :, None] + self.offsets).astype(np.int64)
        first_features = np.arange(self.offsets.shape[1]) * self.tiling_size
        features: Ints = self.strides @ coordinates % self.tiling_size + first_features
        return features

    def write_features(self, observation: Observation, features: Ints) -> None:
        """Set `features[tiling]` to the index of the tile that holds `observation`."""
        for tiling in range(len(features)):
            tile = 0
            for dimension in range(len(observation)):
                position = (observation[dimension] - self.low[dimension]) * self.scales[dimension]
                position = min(position, self.tiles) if position > 0 else 0.0  # NaN also gives 0
                tile += int(position + self.offsets[dimension, tiling]) * self.strides[dimension]
            if tile >= self.tiling_size:  # only in a hashed grid
                tile %= self.tiling_size
            features[tiling] = tiling * self.tiling_size + tile
