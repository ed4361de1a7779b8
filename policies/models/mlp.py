"""A multilayer perceptron for any task: an observation in, two hidden layers, action values out."""

from itertools import pairwise
from typing import Annotated, Self

import numpy as np
from msgspec import Meta

from engine import InputError
from engine.arrays import Floats
from engine.environments.interfaces import Discrete, Observation, Observations, Task
from policies.core.model import NUMPY, Array, Backend, Model, Shapes, Weights

MAX_HIDDEN_SIZE = 512

Size = Annotated[int, Meta(ge=1)]


def get_layer_shapes(*widths: int) -> Shapes:
    shapes: Shapes = {}
    for layer, (inputs, outputs) in enumerate(pairwise(widths), 1):
        shapes |= {f"weight{layer}": (inputs, outputs), f"bias{layer}": (outputs,)}
    return shapes


def sample_layer_weights(shapes: Shapes, rng: np.random.Generator, gain: float) -> Weights:
    """Uniform within 1/sqrt(inputs), as in torch.nn.Linear. `gain` scales the matrices."""
    weights: Weights = {}
    for name, shape in shapes.items():
        inputs = shapes[name.replace("bias", "weight")][0]
        bound = (gain if name.startswith("weight") else 1) / np.sqrt(inputs)
        weights[name] = rng.uniform(-bound, bound, shape).astype(np.float32)
    return weights


def apply_layers(on: Backend, weights: dict[str, Array], inputs: Floats) -> Array:
    outputs = on.affine(weights["bias1"], on.array(inputs), weights["weight1"])
    for layer in range(2, len(weights) // 2 + 1):
        outputs = on.affine(weights[f"bias{layer}"], on.relu(outputs), weights[f"weight{layer}"])
    return outputs


class MLP(Model, frozen=True, tag="mlp"):
    """A `Box` observation enters as (observation − center) / radius, and a state as one-hot."""

    inputs: Size
    hidden_size: Annotated[int, Meta(ge=1, le=MAX_HIDDEN_SIZE)]
    actions: Size
    reward_scale: Annotated[float, Meta(gt=0)]  # the last layer gives Q times this
    center: tuple[float, ...] = ()  # this and `radius` are empty for a `Discrete` space
    radius: tuple[Annotated[float, Meta(gt=0)], ...] = ()
    # For two actions that mirror each other: one output f, with Q(s, 1) = f(s) and Q(s, 0) = f(−s).
    symmetry: bool = False

    def __post_init__(self) -> None:
        if self.symmetry and (self.actions != 2 or not self.center):
            raise InputError("symmetry needs two actions and a Box observation")

    @classmethod
    def from_task(cls, task: Task, hidden_size: int, reward_scale: float, symmetry: bool) -> Self:
        space, action_count = task.observation_space, task.action_count
        if isinstance(space, Discrete):
            return cls(space.n, hidden_size, action_count, reward_scale)
        center, radius = (space.high + space.low) / 2, (space.high - space.low) / 2
        scaling = tuple(center.tolist()), tuple(radius.tolist())
        return cls(len(center), hidden_size, action_count, reward_scale, *scaling, symmetry)

    def get_weight_shapes(self) -> Shapes:
        outputs = 1 if self.symmetry else self.actions
        return get_layer_shapes(self.inputs, self.hidden_size, self.hidden_size, outputs)

    def fits_task(self, task: Task) -> bool:
        expected = self.from_task(task, self.hidden_size, self.reward_scale, symmetry=False)
        sizes_match = (self.inputs, self.actions) == (expected.inputs, expected.actions)
        return sizes_match and len(self.center) == len(self.radius) == len(expected.center)

    def encode_observations(self, observations: Observations) -> Floats:
        if self.center:
            scaled: Floats = ((observations - self.center) / self.radius).astype(np.float32)
            return scaled
        one_hot = np.zeros((len(observations), self.inputs), np.float32)
        one_hot[np.arange(len(observations)), observations] = 1
        return one_hot

    def forward(self, on: Backend, weights: dict[str, Array], inputs: Floats) -> Array:
        if self.symmetry:
            inputs = np.concatenate([-inputs, inputs], axis=1).reshape(-1, self.inputs)
        return apply_layers(on, weights, inputs).reshape(-1, self.actions) / self.reward_scale

    def compute_action_values(self, weights: Weights, observation: Observation) -> Floats:
        values: Floats = self.compute_batch_values(weights, np.array([observation]))[0]
        return values

    def compute_batch_values(self, weights: Weights, observations: Observations) -> Floats:
        values: Floats = self.forward(NUMPY, weights, self.encode_observations(observations))
        return values
