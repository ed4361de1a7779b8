"""Models that record the actions or values of a user's agent, whose code is never saved."""

from typing import Annotated, ClassVar

import numpy as np
from msgspec import Meta

from engine import InputError
from engine.arrays import Floats
from engine.environments.interfaces import Actions, Box, Observation, Observations, Task
from policies.core.model import Model, Shapes, Weights
from policies.models.q_table import QTable

NO_POLICY = (
    "this run holds only curves, as an earlier release saved a user's agent on continuous "
    "observations; train it again"
)


class GreedyTable(QTable, frozen=True, tag="greedy-table"):
    """A snapshot of an agent without values: `q` is 1 for each state's greedy action, else 0."""

    has_values: ClassVar[bool] = False


class CurvesOnly(Model, frozen=True, tag="curves-only"):
    """The model of an agent with continuous observations in formats 2 and 3. It cannot act."""

    def get_weight_shapes(self) -> Shapes:
        return {}

    def fits_task(self, task: Task) -> bool:
        return isinstance(task.observation_space, Box)

    def compute_action_values(self, weights: Weights, observation: Observation) -> Floats:
        raise InputError(NO_POLICY)


class SampledGrid(Model, frozen=True, tag="sampled-grid"):
    """Values `q` at a grid of `observations`, for a view to draw during training. It is not saved.

    The grid spans the last two dimensions, and an observation takes its nearest point's values.
    """

    size: Annotated[int, Meta(ge=1)]  # points along each side

    def compute_action_values(self, weights: Weights, observation: Observation) -> Floats:
        values: Floats = self.compute_batch_values(weights, np.array([observation]))[0]
        return values

    def compute_batch_values(self, weights: Weights, observations: Observations) -> Floats:
        return weights["q"][self.find_points(weights, observations)]

    def find_points(self, weights: Weights, observations: Observations) -> Observations:
        """Return the index of the grid point that is nearest to each of `observations`."""
        low, high = weights["observations"][[0, -1], -2:]
        fractions = ((observations[:, -2:] - low) / (high - low)).clip(0, 1)
        indices = np.rint(fractions * (self.size - 1)).astype(int)
        return np.asarray(np.ravel_multi_index(tuple(indices.T), (self.size,) * len(low)))

    def create_points(self, space: Box) -> Floats:
        """Return the grid's points in `space`. Other dimensions are 0, or the nearest bound."""
        fractions = (np.arange(self.size) + 0.5) / self.size
        axes = [low + fractions * (high - low) for low, high in np.transpose(space)[-2:]]
        plane = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(axes))
        points = np.tile(np.clip(0, space.low, space.high), (len(plane), 1))
        points[:, -2:] = plane
        return points


class GreedyGrid(SampledGrid, frozen=True, tag="greedy-grid"):
    """A snapshot of an agent without values: `q` is 1 for each point's greedy action, else 0."""

    has_values: ClassVar[bool] = False


class ActionGrid(GreedyGrid, frozen=True, tag="action-grid"):
    """A snapshot of an agent with continuous actions: `q` is each point's greedy action."""

    def select_actions(self, weights: Weights, observations: Observations) -> Actions:
        return self.compute_batch_values(weights, observations)
