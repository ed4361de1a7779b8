"""A stochastic policy: a softmax over action preferences (Sutton and Barto, section 13.1)."""

import math
from typing import ClassVar

import numpy as np

from engine.arrays import Floats
from engine.compilable import compilable
from engine.environments.interfaces import Observation, Observations, Task
from policies.core.model import Model, Shapes, Weights
from policies.models.q_table import QTable
from policies.models.tiles import Tiles


@compilable
def write_softmax(preferences: Floats, probabilities: Floats) -> None:
    """Set `probabilities` in proportion to the exponentials of `preferences`."""
    highest, total = max(preferences), 0.0  # subtracting it prevents overflow
    for action in range(len(preferences)):
        probabilities[action] = math.exp(preferences[action] - highest)
        total += probabilities[action]
    for action in range(len(preferences)):
        probabilities[action] /= total


def compute_softmax(preferences: Floats) -> Floats:
    probabilities = np.empty(len(preferences))
    write_softmax(preferences, probabilities)
    return probabilities


class Softmax(Model, frozen=True, tag="softmax"):
    """The "action values" are the preferences, so the greedy action is the most probable one.

    The weights are those of `features`, and `v`, which has an entry for each of their rows. The
    value of a state is the sum of the entries of its active features.
    """

    is_stochastic: ClassVar[bool] = True

    features: QTable | Tiles

    def get_weight_shapes(self) -> Shapes:
        shapes = self.features.get_weight_shapes()
        ((feature_count, _),) = shapes.values()
        return shapes | {"v": (feature_count,)}

    def fits_task(self, task: Task) -> bool:
        return self.features.fits_task(task)

    def compute_action_values(self, weights: Weights, observation: Observation) -> Floats:
        return self.features.compute_action_values(weights, observation)

    def compute_batch_values(self, weights: Weights, observations: Observations) -> Floats:
        return self.features.compute_batch_values(weights, observations)

    def compute_action_probabilities(self, weights: Weights, observation: Observation) -> Floats:
        return compute_softmax(self.compute_action_values(weights, observation))

    def compute_state_values(self, weights: Weights, observations: Observations) -> Floats:
        """Return the critic's or the baseline's estimate for each of `observations`."""
        if isinstance(self.features, QTable):
            return weights["v"][observations]
        features = self.features.get_coder().compute_batch_features(observations)
        values: Floats = weights["v"][features].sum(axis=1)
        return values
