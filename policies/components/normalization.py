"""Running means and deviations, so that a network sees numbers near 1 in any environment."""

from __future__ import annotations

import numpy as np

from engine.arrays import Floats
from policies.components.deferred_imports import networks

_MIN_VARIANCE = 1e-16
_MAX_SHRINKAGE = 10  # of a deviation from its first value, which a constant input would exceed


class RunningMoments:
    """The mean and deviation of the batches so far; after `memory` batches, of the recent ones."""

    def __init__(self, mean: Floats, deviation: Floats, memory: int, *, is_continued: bool) -> None:
        self.mean, self.deviation = mean.astype(float), deviation.astype(float)
        self._memory = memory
        self._count = memory if is_continued else 0

    def add_batch(self, values: Floats) -> None:
        self._count += 1
        weight = 1 / min(self._count, self._memory)
        shift = values.mean(axis=0) - self.mean
        variance = (1 - weight) * (self.deviation**2 + weight * shift**2)
        variance += weight * values.var(axis=0)
        self.mean += weight * shift
        self.deviation = np.sqrt(variance.clip(min=_MIN_VARIANCE))


class InputNormalizer:
    """Keeps `layer` subtracting the mean of the observations, and dividing by their deviation."""

    def __init__(self, layer: networks.Rescale, *, is_continued: bool) -> None:
        self._center, self._scale = layer.center.numpy(), layer.scale.numpy()
        self._moments = RunningMoments(
            self._center, 1 / self._scale, 100, is_continued=is_continued
        )
        self._max_scale = self._scale * (1 if is_continued else _MAX_SHRINKAGE)

    def add_batch(self, observations: Floats) -> None:
        self._moments.add_batch(observations)
        self._center[:] = self._moments.mean
        self._scale[:] = np.minimum(1 / self._moments.deviation, self._max_scale)


class OutputNormalizer:
    """Keeps `layer` turning outputs near 0 ± 1 into the mean and the deviation of the returns."""

    def __init__(self, layer: networks.Rescale, *, is_continued: bool) -> None:
        self._center, self._scale = layer.center.numpy(), layer.scale.numpy()
        mean = -self._center * self._scale
        self._moments = RunningMoments(mean, self._scale, 10, is_continued=is_continued)

    @property
    def deviation(self) -> float:
        return float(self._scale[0])

    def add_batch(self, returns: Floats) -> None:
        moments = self._moments
        moments.add_batch(returns[:, None])
        # With equal returns the deviation is 0, and float32 could not hold the mean beside it.
        self._scale[:] = np.maximum(moments.deviation, 1e-3 * np.abs(moments.mean))
        self._center[:] = -moments.mean / self._scale
