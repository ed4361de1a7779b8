"""The stored form of every neural network: lists of layers, which numpy runs without torch."""

import math
from itertools import pairwise
from typing import Annotated, Literal, Protocol, runtime_checkable

import numpy as np
from msgspec import Meta, Struct

from engine import InputError
from engine.arrays import Floats
from engine.environments.interfaces import Actions, Discrete, Observation, Observations, Task
from policies.core.model import Model, Shapes, Weights
from policies.models.layers import MAX_SIZE, AnyLayer, Linear, OneHot, ReLU, Shape
from policies.models.softmax import compute_softmax

CRITIC = "critic"  # the name of the branch that estimates state values, if there is one

Layers = Annotated[tuple[AnyLayer, ...], Meta(min_length=1, max_length=64)]
# How the last layer is read. For a `Box`, its first values are the action and the rest are unused.
Output = Literal["action-values", "logits", "clipped-actions", "tanh-actions"]


@runtime_checkable
class PlanesTask(Protocol):
    """A task whose policy class can turn an observation into planes of features."""

    @property
    def plane_shape(self) -> tuple[int, int, int]:
        """The numbers of planes, rows and columns."""


class Branch(Struct, frozen=True):
    """A further network beside the policy's, such as a critic."""

    name: str
    layers: Layers


class Network(Model, frozen=True, tag="network", omit_defaults=True):
    """Weights are named as in torch: "0.bias" in `layers`, and "critic.0.bias" in a branch."""

    layers: Layers
    output: Output = "action-values"
    low: tuple[float, ...] = ()  # this and `high` bound continuous actions
    high: tuple[float, ...] = ()
    branches: tuple[Branch, ...] = ()
    extra_weights: tuple[tuple[str, Shape], ...] = ()  # in no layer, such as a log deviation
    plane_shape: Shape = ()  # if set, the input is a `PlanesTask`'s planes, flattened
    is_canonical: bool = False  # whether planes are rotated or mirrored to one form beforehand

    def __post_init__(self) -> None:
        for branch in self.branches:
            if _compute_output_size(branch.layers) != 1 and branch.name == CRITIC:
                raise InputError("a critic must have one output")
        output_size = _compute_output_size(self.layers)
        if self.is_continuous and not 0 < len(self.low) == len(self.high) <= output_size:
            raise InputError("continuous actions need a low bound, a high bound and an output each")

    @property
    def is_continuous(self) -> bool:
        return self.output in ("clipped-actions", "tanh-actions")

    @property
    def is_stochastic(self) -> bool:
        return self.output == "logits"

    @property
    def has_values(self) -> bool:
        return not self.is_continuous

    @property
    def has_critic(self) -> bool:
        return any(branch.name == CRITIC for branch in self.branches)

    def get_weight_shapes(self) -> Shapes:
        layer_lists = {"": self.layers} | {f"{each.name}.": each.layers for each in self.branches}
        return {
            f"{prefix}{index}.{name}": shape
            for prefix, layers in layer_lists.items()
            for index, layer in enumerate(layers)
            for name, shape in layer.get_weight_shapes().items()
        } | dict(self.extra_weights)

    def fits_task(self, task: Task) -> bool:
        first, observations, actions = self.layers[0], task.observation_space, task.action_space
        if self.plane_shape:
            fits_input = isinstance(task, PlanesTask) and task.plane_shape == self.plane_shape
            fits_input &= first.input_shape == (math.prod(self.plane_shape),)
        elif isinstance(observations, Discrete):
            fits_input = first == OneHot(observations.n)
        else:
            fits_input = first.input_shape == observations.low.shape
        if isinstance(actions, Discrete):
            fits_output = not self.is_continuous and _compute_output_size(self.layers) == actions.n
        else:
            bounds = actions.low.tolist(), actions.high.tolist()
            fits_output = self.is_continuous and bounds == (list(self.low), list(self.high))
        return fits_input and fits_output

    def compute_outputs(self, weights: Weights, inputs: Observations, branch: str = "") -> Floats:
        """Run a batch of `inputs` through `layers`, or through the branch named `branch`."""
        layers = self.layers
        if branch:
            layers = next(each.layers for each in self.branches if each.name == branch)
        prefix, outputs = branch and f"{branch}.", np.asarray(inputs, np.float32)
        for index, layer in enumerate(layers):
            outputs = layer.apply(outputs, weights, f"{prefix}{index}.")
        return outputs

    def compute_state_values(self, weights: Weights, observations: Observations) -> Floats | None:
        """Return the critic's estimate for each of `observations`, or None without a critic."""
        if not self.has_critic:
            return None
        return self.compute_outputs(weights, observations, CRITIC)[:, 0]

    def compute_action_values(self, weights: Weights, observation: Observation) -> Floats:
        values: Floats = self.compute_batch_values(weights, np.array([observation]))[0]
        return values

    def compute_batch_values(self, weights: Weights, observations: Observations) -> Floats:
        if self.is_continuous:
            raise InputError("this policy's actions are continuous, so it has no action values")
        return self.compute_outputs(weights, observations)

    def compute_action_probabilities(self, weights: Weights, observation: Observation) -> Floats:
        if self.is_stochastic:
            return compute_softmax(self.compute_action_values(weights, observation))
        return super().compute_action_probabilities(weights, observation)

    def select_actions(self, weights: Weights, observations: Observations) -> Actions:
        if not self.is_continuous:
            return super().select_actions(weights, observations)
        low, high = np.array(self.low), np.array(self.high)
        actions = self.compute_outputs(weights, observations)[:, : len(low)]
        if self.output == "tanh-actions":
            actions = (high + low) / 2 + (high - low) / 2 * np.tanh(actions)
        return np.clip(actions, low, high)


def list_relu_layers(*widths: int) -> tuple[AnyLayer, ...]:
    """Return linear layers that lead through `widths`, with a ReLU between each two."""
    return tuple(layer for pair in pairwise(widths) for layer in (Linear(*pair), ReLU()))[:-1]


def _compute_output_size(layers: Layers) -> int:
    """Return the length of the output of `layers`, or raise `InputError` if they do not connect."""
    if (shape := layers[0].input_shape) is None:
        raise InputError(f"a network cannot begin with {layers[0]}, which gives no input size")
    for layer in layers:
        if math.prod(shape := layer.get_output_shape(shape)) > MAX_SIZE:
            raise InputError(f"the layer {layer} has more than {MAX_SIZE:,} outputs")
    if len(shape) != 1:
        raise InputError(f"a network's output must be a vector, not of the shape {shape}")
    return shape[0]
