"""The two kinds of network in formats 1 and 2, and their conversion to `Network`."""

from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta, Struct

from policies.core.model import Shapes, Weights
from policies.models.layers import Flatten, Linear, Mirror, Multiply, OneHot, Rescale, Size
from policies.models.network import Network, list_relu_layers

Divisor = Annotated[float, Meta(ge=1e-30)]


class LegacyNetwork(Struct, tag_field="kind"):
    """Weights are `weight1`, `weight2`… as (inputs, outputs), and `bias1`, `bias2`…"""

    def to_network(self) -> Network:
        raise NotImplementedError

    def get_weight_shapes(self) -> Shapes:
        shapes = self.to_network().get_weight_shapes()
        return {old: shapes[new][::-1] for old, new in self._map_names().items()}

    def convert_weights(self, weights: Weights) -> Weights:
        return {new: weights[old].T.copy() for old, new in self._map_names().items()}

    def _map_names(self) -> dict[str, str]:
        layers = self.to_network().layers
        indices = [index for index, layer in enumerate(layers) if isinstance(layer, Linear)]
        return {
            f"{name}{number}": f"{index}.{name}"
            for number, index in enumerate(indices, 1)
            for name in ("weight", "bias")
        }


class _Dense(LegacyNetwork, tag="dense"):
    rows: Size
    columns: Size
    symmetry: bool = False
    hidden: tuple[Size, ...] = (150, 100)

    def to_network(self) -> Network:
        layers = list_relu_layers(4 * self.rows * self.columns, *self.hidden, 4)
        return Network(layers, plane_shape=(4, self.rows, self.columns), is_canonical=self.symmetry)


class _MLP(LegacyNetwork, tag="mlp"):
    inputs: Size
    hidden_size: Size
    actions: Size
    reward_scale: Divisor
    center: tuple[float, ...] = ()  # this and `radius` are empty for a `Discrete` space
    radius: tuple[Divisor, ...] = ()
    symmetry: bool = False

    def __post_init__(self) -> None:
        if (len(self.center), len(self.radius)) not in ((0, 0), (self.inputs, self.inputs)):
            raise ValueError("center and radius must each have a value for every input")

    def to_network(self) -> Network:
        first = Rescale(self.inputs) if self.center else OneHot(self.inputs)
        widths = self.inputs, *[self.hidden_size] * 2, 1 if self.symmetry else self.actions
        rest = *list_relu_layers(*widths), Multiply(1 / self.reward_scale)
        return Network((first, Mirror(), *rest, Flatten()) if self.symmetry else (first, *rest))

    def convert_weights(self, weights: Weights) -> Weights:
        scaling = {"0.center": np.array(self.center), "0.scale": 1 / np.array(self.radius)}
        scaling = {name: each.astype(np.float32) for name, each in scaling.items() if len(each)}
        return scaling | super().convert_weights(weights)


def find_legacy_network(model: object) -> LegacyNetwork | None:
    """Return `model`, a file's decoded JSON, as a legacy network; None if it is of another kind."""
    if isinstance(model, dict) and model.get("kind") in ("dense", "mlp"):
        legacy: LegacyNetwork = msgspec.convert(model, _Dense | _MLP)
        return legacy
    return None
