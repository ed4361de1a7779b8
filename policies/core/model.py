"""What every model offers. A model is the form of a policy's weights, and computes with them."""

from typing import NamedTuple

import numpy as np
from msgspec import Struct

from engine import InputError
from engine.arrays import Floats
from engine.environments.interfaces import Actions, Observation, Observations, Task
from engine.games.interfaces import GameTask

Weights = dict[str, Floats]
Shapes = dict[str, tuple[int, ...]]


def compute_greedy_probabilities(values: Floats) -> Floats:
    """Return 1 for the highest of `values`, the first among equals, and 0 for the others."""
    return np.eye(1, len(values), int(values.argmax())).ravel()


class Model(Struct, frozen=True, tag_field="kind"):
    @property
    def is_stochastic(self) -> bool:
        """Whether the policy samples by `compute_action_probabilities` instead of being greedy."""
        return False

    @property
    def has_values(self) -> bool:
        """Whether the "action values" do more than mark the greedy action."""
        return True

    def get_weight_shapes(self) -> Shapes:
        """Return the name and shape of each weight array."""
        raise NotImplementedError

    def fits_task(self, task: Task) -> bool:
        """Return whether a stored model of this form can have been trained on `task`."""
        return False

    def fits_game(self, task: GameTask) -> bool:
        """Return whether a stored model of this form can have been trained on the game `task`."""
        return False

    def compute_action_values(self, weights: Weights, observation: Observation) -> Floats:
        """Return each action's value for `observation`. The greedy policy takes the highest."""
        raise NotImplementedError

    def compute_batch_values(self, weights: Weights, observations: Observations) -> Floats:
        """Return a row of action values for each of `observations`."""
        return np.array([self.compute_action_values(weights, each) for each in observations])

    def select_actions(self, weights: Weights, observations: Observations) -> Actions:
        """Return the greedy action for each of `observations`: by default, the highest valued."""
        actions: Actions = self.compute_batch_values(weights, observations).argmax(axis=1)
        return actions

    def compute_action_probabilities(self, weights: Weights, observation: Observation) -> Floats:
        """Return each action's probability for `observation`: by default, 1 for the greedy one."""
        return compute_greedy_probabilities(self.compute_action_values(weights, observation))


class Parameters(NamedTuple):
    model: Model
    weights: Weights

    def copy(self) -> "Parameters":
        return Parameters(self.model, {name: each.copy() for name, each in self.weights.items()})

    def load_weights(self, weights: Weights | None) -> None:
        """Overwrite the arrays in place with `weights`, those of a run to continue, if given."""
        if weights is None:
            return
        if {name: each.shape for name, each in weights.items()} != self.model.get_weight_shapes():
            raise InputError("this run cannot be continued with settings that change its layers")
        for name, array in self.weights.items():
            array[...] = weights[name]
