"""The layers of a stored network, as plain data that numpy runs.

Each computes what its namesake in `torch.nn` or `policies.components.networks` does, from weights
of the same names and shapes. A shape here leaves out the leading batch axis.
"""

import math
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct
from numpy.lib.stride_tricks import sliding_window_view

from engine import InputError
from engine.arrays import Floats
from policies.core.model import Shapes, Weights

MAX_SIZE = 2**20  # of a layer's output for one observation

Size = Annotated[int, Meta(ge=1, le=MAX_SIZE)]
Shape = Annotated[tuple[Size, ...], Meta(max_length=4)]
Positive = Annotated[float, Meta(gt=0)]


class Layer(Struct, frozen=True, tag_field="kind"):
    @property
    def input_shape(self) -> Shape | None:
        """The shape that a network takes if this is its first layer; None if it cannot be."""
        return None

    def get_weight_shapes(self) -> Shapes:
        return {}

    def get_output_shape(self, shape: Shape) -> Shape:
        """Return the output's shape for an input of `shape`, or raise `InputError`."""
        self._check_input(shape, self.input_shape in (None, shape))
        return shape

    def apply(self, inputs: Floats, weights: Weights, prefix: str) -> Floats:
        """Return the outputs for `inputs`. The layer's names in `weights` begin with `prefix`."""
        raise NotImplementedError

    def _check_input(self, shape: Shape, is_valid: bool) -> None:
        if not is_valid:
            raise InputError(f"the layer {self} cannot take an input of the shape {shape}")


class Linear(Layer, frozen=True, tag="linear"):
    inputs: Size
    outputs: Size

    @property
    def input_shape(self) -> Shape:
        return (self.inputs,)

    def get_weight_shapes(self) -> Shapes:
        return {"weight": (self.outputs, self.inputs), "bias": (self.outputs,)}

    def get_output_shape(self, shape: Shape) -> Shape:
        self._check_input(shape, shape[-1:] == self.input_shape)
        return (*shape[:-1], self.outputs)

    def apply(self, inputs: Floats, weights: Weights, prefix: str) -> Floats:
        outputs: Floats = inputs.reshape(-1, self.inputs).dot(weights[prefix + "weight"].T)
        outputs += weights[prefix + "bias"]
        return outputs.reshape(*inputs.shape[:-1], self.outputs)


class Conv2d(Layer, frozen=True, tag="conv2d"):
    """A square kernel over inputs of the shape (channels, rows, columns), padded with zeros."""

    inputs: Size  # this and `outputs` count channels
    outputs: Size
    kernel_size: Annotated[int, Meta(ge=1, le=16)]
    stride: Size = 1
    padding: Annotated[int, Meta(ge=0, le=16)] = 0

    def get_weight_shapes(self) -> Shapes:
        kernel = (self.inputs, self.kernel_size, self.kernel_size)
        return {"weight": (self.outputs, *kernel), "bias": (self.outputs,)}

    def get_output_shape(self, shape: Shape) -> Shape:
        spans = [size + 2 * self.padding - self.kernel_size for size in shape[1:]]
        self._check_input(shape, len(shape) == 3 and shape[0] == self.inputs and min(spans) >= 0)
        return (self.outputs, *(span // self.stride + 1 for span in spans))

    def apply(self, inputs: Floats, weights: Weights, prefix: str) -> Floats:
        padded = np.pad(inputs, [(0, 0)] * 2 + [(self.padding, self.padding)] * 2)
        windows = sliding_window_view(padded, (self.kernel_size,) * 2, axis=(2, 3))
        windows = windows[:, :, :: self.stride, :: self.stride]
        outputs = np.tensordot(windows, weights[prefix + "weight"], axes=((1, 4, 5), (1, 2, 3)))
        return np.moveaxis(outputs + weights[prefix + "bias"], -1, 1)


class LayerNorm(Layer, frozen=True, tag="layer-norm"):
    shape: Annotated[tuple[Size, ...], Meta(min_length=1, max_length=4)]  # of the last axes
    epsilon: Positive = 1e-5

    @property
    def input_shape(self) -> Shape:
        return self.shape

    def get_weight_shapes(self) -> Shapes:
        return {"weight": self.shape, "bias": self.shape}

    def get_output_shape(self, shape: Shape) -> Shape:
        self._check_input(shape, shape[-len(self.shape) :] == self.shape)
        return shape

    def apply(self, inputs: Floats, weights: Weights, prefix: str) -> Floats:
        axes = tuple(range(-len(self.shape), 0))
        centered = inputs - inputs.mean(axes, keepdims=True)
        deviation = np.sqrt(np.square(centered).mean(axes, keepdims=True) + self.epsilon)
        return np.asarray(
            centered / deviation * weights[prefix + "weight"] + weights[prefix + "bias"]
        )


class ReLU(Layer, frozen=True, tag="relu"):
    def apply(self, inputs: Floats, weights: Weights, prefix: str) -> Floats:
        return np.maximum(inputs, 0)


class Tanh(Layer, frozen=True, tag="tanh"):
    def apply(self, inputs: Floats, weights: Weights, prefix: str) -> Floats:
        return np.tanh(inputs)


class Flatten(Layer, frozen=True, tag="flatten"):
    def get_output_shape(self, shape: Shape) -> Shape:
        return (math.prod(shape),)

    def apply(self, inputs: Floats, weights: Weights, prefix: str) -> Floats:
        return inputs.reshape(len(inputs), math.prod(inputs.shape[1:]))


class Unflatten(Layer, frozen=True, tag="unflatten"):
    shape: Shape

    @property
    def input_shape(self) -> Shape:
        return (math.prod(self.shape),)

    def get_output_shape(self, shape: Shape) -> Shape:
        super().get_output_shape(shape)
        return self.shape

    def apply(self, inputs: Floats, weights: Weights, prefix: str) -> Floats:
        return inputs.reshape(len(inputs), *self.shape)


class Rescale(Layer, frozen=True, tag="rescale"):
    """(input − center) × scale, within ±`clip`. Both are weights, so checkpoints can differ."""

    size: Size
    clip: Positive | None = None

    @property
    def input_shape(self) -> Shape:
        return (self.size,)

    def get_weight_shapes(self) -> Shapes:
        return {"center": (self.size,), "scale": (self.size,)}

    def apply(self, inputs: Floats, weights: Weights, prefix: str) -> Floats:
        outputs: Floats = (inputs - weights[prefix + "center"]) * weights[prefix + "scale"]
        return outputs.clip(-self.clip, self.clip) if self.clip else outputs


class Multiply(Layer, frozen=True, tag="multiply"):
    factor: float

    def apply(self, inputs: Floats, weights: Weights, prefix: str) -> Floats:
        return inputs * self.factor


class OneHot(Layer, frozen=True, tag="one-hot"):
    size: Size

    @property
    def input_shape(self) -> Shape:
        return ()

    def get_output_shape(self, shape: Shape) -> Shape:
        super().get_output_shape(shape)
        return (self.size,)

    def apply(self, inputs: Floats, weights: Weights, prefix: str) -> Floats:
        outputs = np.zeros((len(inputs), self.size), np.float32)
        outputs[np.arange(len(inputs)), inputs.astype(np.intp)] = 1
        return outputs


class Mirror(Layer, frozen=True, tag="mirror"):
    """The pair (−input, input) along a new first axis, which a later `Flatten` merges."""

    def get_output_shape(self, shape: Shape) -> Shape:
        return (2, *shape)

    def apply(self, inputs: Floats, weights: Weights, prefix: str) -> Floats:
        return np.concatenate([-inputs[:, None], inputs[:, None]], axis=1)


AnyLayer = (
    Linear
    | Conv2d
    | LayerNorm
    | ReLU
    | Tanh
    | Flatten
    | Unflatten
    | Rescale
    | Multiply
    | OneHot
    | Mirror
)
