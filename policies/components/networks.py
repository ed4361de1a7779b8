"""The torch side of networks: extra layers, conversion to the stored model, and configuration."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from engine import InputError
from engine.arrays import Floats
from engine.environments.interfaces import Box, Discrete, Space
from policies.core.model import Parameters, Weights
from policies.models import layers
from policies.models.network import Branch, Network, Output

MAX_WEIGHT_COUNT = 750_000  # a run's checkpoints must fit in a policy file


class Rescale(nn.Module):
    """(input − center) × scale, within ±`clip`. Running statistics can update both in place."""

    def __init__(self, center: Floats, scale: Floats, clip: float | None = None) -> None:
        super().__init__()
        self.center = nn.Buffer(torch.tensor(center, dtype=torch.float32))
        self.scale = nn.Buffer(torch.tensor(scale, dtype=torch.float32))
        self.clip = clip

    def forward(self, inputs: Tensor) -> Tensor:
        outputs = (inputs - self.center) * self.scale
        return outputs.clamp(-self.clip, self.clip) if self.clip else outputs


class Multiply(nn.Module):
    def __init__(self, factor: float) -> None:
        super().__init__()
        self.factor = factor

    def forward(self, inputs: Tensor) -> Tensor:
        return inputs * self.factor


class OneHot(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.size = size

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.zeros(len(inputs), self.size).scatter_(1, inputs.long()[:, None], 1.0)


class Mirror(nn.Sequential):
    """Layers that are applied to −input and to input, with the two outputs side by side."""

    def forward(self, inputs: Tensor) -> Tensor:
        pairs = torch.cat([-inputs, inputs], dim=1).view(-1, inputs.shape[1])
        outputs: Tensor = super().forward(pairs)  # type: ignore[no-untyped-call]
        return outputs.view(len(inputs), -1)


def create_input_layer(space: Space) -> tuple[nn.Module, int]:
    """Return a layer that makes observations of `space` one-hot or within ±1, and its width."""
    if isinstance(space, Discrete):
        return OneHot(space.n), space.n
    center, radius = (space.high + space.low) / 2, (space.high - space.low) / 2
    return Rescale(center, 1 / np.where(radius > 0, radius, 1)), len(center)


def check_weight_count(*widths: int) -> None:
    """Raise `InputError` if linear layers through `widths` would be too large to be saved."""
    count = sum((inputs + 1) * outputs for inputs, outputs in pairwise(widths))
    if count > MAX_WEIGHT_COUNT:
        raise InputError(
            f"this network would have {count:,} weights, and the limit is "
            f"{MAX_WEIGHT_COUNT:,}; lower the hidden size"
        )


def create_mlp(
    input_size: int, hidden_size: int, output_size: int, activation: type[nn.Module]
) -> nn.Sequential:
    """Return a multilayer perceptron with two hidden layers, each followed by `activation`."""
    check_weight_count(input_size, hidden_size, hidden_size, output_size)
    return nn.Sequential(
        nn.Linear(input_size, hidden_size),
        activation(),
        nn.Linear(hidden_size, hidden_size),
        activation(),
        nn.Linear(hidden_size, output_size),
    )


def initialize_weights(network: nn.Sequential, rng: np.random.Generator, gain: float = 1) -> None:
    """Draw each linear layer within ±1/√inputs, as torch does, with its matrix times `gain`."""
    for previous, layer in pairwise([None, *network]):
        if isinstance(layer, nn.Linear):
            bound = 1 / np.sqrt(layer.in_features)
            # After `OneHot` one input is active at a time, so the effective fan-in is 1.
            limit = gain * (1 if isinstance(previous, OneHot) else bound)
            for array, high in ((layer.weight.data.T, limit), (layer.bias.data, bound)):
                array.copy_(torch.from_numpy(rng.uniform(-high, high, array.shape)))


def view_network(
    policy: nn.Sequential,
    output: Output = "action-values",
    bounds: Box | None = None,
    **others: nn.Sequential | Tensor,
) -> Parameters:
    """Return `policy` as a `Network`, with numpy arrays that share the memory of its weights.

    The arrays follow the optimizer's steps, so a learner can act through them, which is faster
    than torch on small batches. `Parameters.copy` saves them, and `load_weights` restores them.
    `bounds` is the space of continuous actions. `others` are kept by name, such as `critic`.
    """
    weights: Weights = {}

    def convert_sequence(sequence: nn.Sequential, prefix: str) -> tuple[layers.AnyLayer, ...]:
        modules = _list_modules(sequence)
        for name, tensor in nn.Sequential(*modules).state_dict(prefix=prefix).items():
            weights[name] = tensor.numpy()
        return tuple(map(_convert_module, modules))

    policy_layers, branches, extra_weights = convert_sequence(policy, ""), [], []
    for name, other in others.items():
        if isinstance(other, Tensor):
            weights[name] = np.atleast_1d(other.detach().numpy())
            extra_weights.append((name, weights[name].shape))
        else:
            branches.append(Branch(name, convert_sequence(other, f"{name}.")))
    low, high = (tuple(each.tolist()) for each in bounds) if bounds else ((), ())
    model = Network(policy_layers, output, low, high, tuple(branches), tuple(extra_weights))
    return Parameters(model, weights)


def _list_modules(module: nn.Module) -> list[nn.Module]:
    """Return the layers of `module`, with those of nested sequences in line."""
    if not isinstance(module, nn.Sequential):
        return [module]
    modules = [each for child in module for each in _list_modules(child)]
    return [Mirror(), *modules, nn.Flatten()] if isinstance(module, Mirror) else modules


def _convert_module(module: nn.Module) -> layers.AnyLayer:
    match module:
        case nn.Linear(bias=Tensor()):
            return layers.Linear(module.in_features, module.out_features)
        case nn.Conv2d(bias=Tensor(), dilation=(1, 1), groups=1, padding_mode="zeros"):
            pairs = module.kernel_size, module.stride, module.padding
            if all(isinstance(pair, tuple) and pair[0] == pair[1] for pair in pairs):
                sizes = (int(pair[0]) for pair in pairs)
                return layers.Conv2d(module.in_channels, module.out_channels, *sizes)
        case nn.LayerNorm(bias=Tensor()):
            return layers.LayerNorm(tuple(module.normalized_shape), module.eps)
        case nn.ReLU():
            return layers.ReLU()
        case nn.Tanh():
            return layers.Tanh()
        case nn.Flatten(start_dim=1, end_dim=-1):
            return layers.Flatten()
        case nn.Unflatten(dim=1 | -1):
            return layers.Unflatten(tuple(map(int, module.unflattened_size)))
        case Rescale():
            return layers.Rescale(len(module.center), module.clip)
        case Multiply():
            return layers.Multiply(module.factor)
        case OneHot():
            return layers.OneHot(module.size)
        case Mirror():
            return layers.Mirror()
    raise TypeError(f"a stored network cannot hold the layer {module}")


@cache
def warm_up_torch() -> None:
    """Take a first gradient, which imports further modules."""
    with configure_torch(torch.Generator()):
        parameter = torch.zeros(1, requires_grad=True)
        parameter.sum().backward()  # type: ignore[no-untyped-call]


@contextmanager
def configure_torch(rng: torch.Generator) -> Iterator[None]:
    """Set torch up for small networks and to draw from `rng`; then restore the caller's state."""
    thread_count, rng_state = torch.get_num_threads(), torch.get_rng_state()
    flushed_denormals = sys.float_info.min / 2 == 0  # torch has no getter for this mode
    torch.set_num_threads(1)  # on matrices this small, a second thread costs more than it saves
    torch.set_flush_denormal(True)  # Adam's idle averages decay into denormals, which are slow
    torch.set_rng_state(rng.get_state())
    try:
        with torch.inference_mode(False), torch.enable_grad():
            yield
    finally:
        rng.set_state(torch.get_rng_state())
        torch.set_rng_state(rng_state)
        torch.set_num_threads(thread_count)
        torch.set_flush_denormal(flushed_denormals)
