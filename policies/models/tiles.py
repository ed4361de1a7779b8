"""Action values that are linear in the tile-coded features of a `Box` observation."""

from functools import lru_cache
from typing import Annotated, Self

import numpy as np
from msgspec import Meta

from engine import InputError
from engine.arrays import Floats
from engine.environments.interfaces import Box, Observation, Task
from policies.core.model import Model, Shapes, Weights
from policies.models.tile_coding import TileCoder, count_grid_tiles

MAX_TILINGS = 64
MAX_TILES = 64
MAX_DIMENSIONS = 16
MAX_WEIGHTS = 2**17  # 1 MiB, so that a policy file has room for all of a run's checkpoints
_MAX_BOUND = 1e30  # some spaces give the largest float32 in place of infinity
_MIN_RANGE = 1e-30

Bounds = Annotated[tuple[float, ...], Meta(min_length=1, max_length=MAX_DIMENSIONS)]


class Tiles(Model, frozen=True, tag="tiles"):
    low: Bounds  # an observation is clipped to `low` and `high`
    high: Bounds
    tilings: Annotated[int, Meta(ge=1, le=MAX_TILINGS)]
    tiles: Annotated[int, Meta(ge=1, le=MAX_TILES)]
    tiling_size: Annotated[int, Meta(ge=1, le=MAX_WEIGHTS)]  # as in `TileCoder`
    actions: Annotated[int, Meta(ge=1)]

    def __post_init__(self) -> None:
        if len(self.low) != len(self.high):
            raise InputError("the bounds low and high differ in length")
        for index, (low, high) in enumerate(zip(self.low, self.high, strict=True)):
            if not _MIN_RANGE < high - low < _MAX_BOUND:
                raise InputError(
                    f"tile coding needs a finite range for each dimension of the observation, "
                    f"and dimension {index} is from {low:g} to {high:g}"
                )

    @classmethod
    def from_space(cls, space: Box, tilings: int, tiles: int, actions: int) -> Self:
        if len(space.low) > MAX_DIMENSIONS:
            raise InputError(
                f"tile coding takes observations of up to {MAX_DIMENSIONS} dimensions, "
                f"not {len(space.low):,}"
            )
        max_size = max(1, MAX_WEIGHTS // (tilings * actions))
        size = min(count_grid_tiles(tiles, len(space.low)), max_size)
        low, high = (tuple(map(float, bounds)) for bounds in space)
        return cls(low, high, tilings, tiles, size, actions)

    def get_weight_shapes(self) -> Shapes:
        return {"w": (self.tilings * self.tiling_size, self.actions)}

    def fits_task(self, task: Task) -> bool:
        space = task.observation_space
        is_same_shape = isinstance(space, Box) and len(space.low) == len(self.low)
        return is_same_shape and task.action_count == self.actions

    def get_coder(self) -> TileCoder:
        return _create_coder(self)

    def compute_action_values(self, weights: Weights, observation: Observation) -> Floats:
        if (shape := np.shape(observation)) != (len(self.low),):
            raise InputError(f"observation must have the shape ({len(self.low)},), not {shape}")
        features = np.empty(self.tilings, np.int64)
        self.get_coder().write_features(np.asarray(observation, float), features)
        values: Floats = weights["w"][features].sum(axis=0)
        return values

    def compute_batch_values(self, weights: Weights, observations: Floats) -> Floats:
        features = self.get_coder().compute_batch_features(observations)
        values: Floats = weights["w"].take(features.T, axis=0).sum(axis=0)
        return values


@lru_cache(maxsize=16)
def _create_coder(model: Tiles) -> TileCoder:
    space = Box(np.array(model.low), np.array(model.high))
    return TileCoder.create(space, model.tilings, model.tiles, model.tiling_size)
