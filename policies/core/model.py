"""What every model offers, and the few array operations that networks are written in."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
from msgspec import Struct

from engine import InputError, Maze
from engine.arrays import Floats
from engine.environments.interfaces import Actions, Observation, Observations, Task
from engine.mazes.maze_set import MazeSet

Weights = dict[str, Floats]
Shapes = dict[str, tuple[int, ...]]
Array = Any  # a numpy array or a torch tensor


class Backend(NamedTuple):
    """A network is written once. torch runs it to get gradients; numpy runs it everywhere else,
    so that using a policy never waits for torch to load."""

    array: Callable[[Any], Array]
    affine: Callable[[Array, Array, Array], Array]  # (bias, inputs, matrix)
    relu: Callable[[Array], Array]
    max: Callable[[Array, int], Array]


NUMPY = Backend(
    array=np.asarray,
    affine=lambda bias, inputs, matrix: inputs.dot(matrix) + bias,
    relu=lambda values: np.maximum(values, 0),
    max=np.max,
)


def compute_greedy_probabilities(values: Floats) -> Floats:
    """1 for the highest of `values`, the first among equals, and 0 for the others."""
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
        """The name and shape of each weight array."""
        raise NotImplementedError

    def match_weights(self, weights: Weights) -> Self:
        """This model with the sizes of `weights`, which an imported network sets for itself."""
        return self

    def fits_task(self, task: Task) -> bool:
        """Return whether a stored model of this form can have been trained on `task`."""
        return False

    def fits_game(self, game: object) -> bool:
        """Return whether a stored model of this form can have been trained on `game`."""
        return False

    def compute_action_values(self, weights: Weights, observation: Observation) -> Floats:
        """[action] -> its value. The greedy policy takes the highest."""
        raise NotImplementedError

    def compute_batch_values(self, weights: Weights, observations: Observations) -> Floats:
        """[observation, action] -> the result of `compute_action_values`."""
        return np.array([self.compute_action_values(weights, each) for each in observations])

    def select_actions(self, weights: Weights, observations: Observations) -> Actions:
        """Return the greedy action for each of `observations`: by default, the highest valued."""
        actions: Actions = self.compute_batch_values(weights, observations).argmax(axis=1)
        return actions

    def compute_action_probabilities(self, weights: Weights, observation: Observation) -> Floats:
        """[action] -> its probability under the policy. By default, the greedy action has 1."""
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


class MazeModel(Model, frozen=True):
    """A model that can read whole mazes."""

    def fits_task(self, task: Task) -> bool:
        board = getattr(task, "board", None)
        return isinstance(board, Maze) and not self.find_incompatibility(board)

    def find_incompatibility(self, maze: Maze) -> str | None:
        """Why this model cannot read `maze`, if it cannot."""
        return None

    def compute_preferences(self, weights: Weights, maze_set: MazeSet) -> Floats:
        """[state, action] -> the Q-value less `baseline`, for every state of `maze_set`."""
        raise NotImplementedError

    def get_baseline(self, weights: dict[str, Array]) -> Array:
        """A constant that is part of every Q-value, and so plays no part in selecting actions."""
        return 0.0
