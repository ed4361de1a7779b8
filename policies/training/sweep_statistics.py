"""Means and confidence intervals over runs, in memory that does not grow with their number."""

from typing import NamedTuple, Self

import numpy as np

from engine.arrays import Floats

# The 97.5th percentile of Student's t, by degrees of freedom, where the series below is too coarse.
_T_QUANTILES = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776}


class Moments(NamedTuple):
    sample_count: int
    mean: Floats
    squared_deviation: Floats  # summed over the samples

    @classmethod
    def from_samples(cls, samples: Floats) -> Self:
        """Compute the moments of `samples` over its first axis."""
        mean = samples.sum(axis=0) / len(samples)
        deviations = samples - mean
        return cls(len(samples), mean, np.einsum("i...,i...->...", deviations, deviations))

    def merge_with(self, other: Self) -> Self:
        """Pool these moments with `other`, by Chan, Golub and LeVeque's pairwise update."""
        count, difference = self.sample_count + other.sample_count, other.mean - self.mean
        between_sets = difference**2 * self.sample_count * other.sample_count / count
        return type(self)(
            count,
            self.mean + difference * other.sample_count / count,
            self.squared_deviation + other.squared_deviation + between_sets,
        )

    @property
    def margin(self) -> Floats:
        """Half the width of the 95% confidence interval of `mean`. NaN for a single sample."""
        degrees = self.sample_count - 1
        if not degrees:
            return np.full_like(self.mean, np.nan)
        expansion = 1.96 + 2.372 / degrees + 2.823 / degrees**2 + 2.556 / degrees**3
        standard_error: Floats = np.sqrt(self.squared_deviation / degrees / self.sample_count)
        return _T_QUANTILES.get(degrees, expansion) * standard_error
