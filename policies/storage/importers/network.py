"""Reading a maze network, plain or dueling, from a file that torch saved."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from io import BytesIO
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from engine import InputError
from engine.arrays import Floats
from policies.core.model import Parameters
from policies.mazes.q_functions import BOOK_HIDDEN_SIZES
from policies.models.network import Network, list_relu_layers

INPUT_SIZE, ACTION_COUNT = 64, 4
MAX_HIDDEN_SIZE, MAX_HIDDEN_LAYERS = 2048, 8
MAX_NESTING = 4  # of dicts around a state_dict
_TORCH_LEGACY_MAGIC = (0x1950A86A20F9469CFC6C).to_bytes(10, "little")  # before torch 1.6
# What a checkpoint often holds beside its weights, such as epsilon or a list of losses.
_IGNORED_GLOBALS = (
    "numpy.dtype",
    "numpy.ndarray",
    *(
        f"numpy.{core}.multiarray.{name}"
        for core in ("core", "_core")
        for name in ("scalar", "_reconstruct")
    ),
)


class _Layer(NamedTuple):
    name: str
    weight: Floats  # (inputs, outputs), the transpose of torch's
    bias: Floats


def is_torch_file(data: bytes) -> bool:
    return (data.startswith(b"PK") and b"data.pkl" in data) or _TORCH_LEGACY_MAGIC in data[:32]


def read_network(data: bytes) -> tuple[Parameters, list[str]]:
    """Return the network in the file contents `data`, and sentences on what was assumed."""
    state_dicts = dict(_find_state_dicts(_load_checkpoint(data)))
    if not state_dicts:
        raise InputError("it holds no state_dict; save model.state_dict(), alone or in a dict")
    key, *other_keys = sorted(state_dicts, key=_is_target_name)
    notes = [f"Took the state_dict under {key!r}"] if key else []
    if other_keys:
        notes = [f"Took the state_dict under {key!r}, and not {', '.join(map(repr, other_keys))}"]

    layers = _read_layers(state_dicts[key])
    if any(len(layer.bias) == 1 for layer in layers):
        layers = _merge_dueling_streams(layers)
        notes.append("Read its two heads as Q = V + A - mean(A)")
    _check_chain(layers, INPUT_SIZE, ACTION_COUNT)
    hidden = tuple(len(layer.bias) for layer in layers[:-1])
    if len(hidden) > MAX_HIDDEN_LAYERS or max(hidden, default=0) > MAX_HIDDEN_SIZE:
        raise InputError(
            f"a network has at most {MAX_HIDDEN_LAYERS} hidden layers of {MAX_HIDDEN_SIZE:,} units"
        )
    if hidden != BOOK_HIDDEN_SIZES:
        notes.append("Assumed ReLU between its layers, since a state_dict does not say")
    model = Network(list_relu_layers(INPUT_SIZE, *hidden, ACTION_COUNT), plane_shape=(4, 4, 4))
    arrays = (np.ascontiguousarray(array.T, np.float32) for layer in layers for array in layer[1:])
    return Parameters(model, dict(zip(model.get_weight_shapes(), arrays, strict=True))), notes


def _load_checkpoint(data: bytes) -> object:
    import torch

    def create_placeholder(name: str) -> tuple[Any, str]:
        methods = dict.fromkeys(("__init__", "__setstate__"), lambda self, *arguments: None)
        return type("Ignored", (), methods), name

    try:
        if data.startswith(b"PK"):
            members = zipfile.ZipFile(BytesIO(data)).infolist()
            if sum(member.file_size for member in members) > 2 * len(data):
                raise zipfile.BadZipFile  # torch does not compress
        with (
            warnings.catch_warnings(action="ignore"),
            torch.serialization.safe_globals(list(map(create_placeholder, _IGNORED_GLOBALS))),
        ):
            return torch.load(BytesIO(data), map_location="cpu", weights_only=True)
    except Exception as error:  # a damaged archive can raise nearly anything
        if match := re.search(r"GLOBAL ([\w.]+)", str(error)):
            raise InputError(
                f"refused: it asks to run {match[1]}; save model.state_dict(), not the model or "
                "other objects"
            ) from None
        raise InputError("this torch file is cut short or damaged") from None


def _find_state_dicts(value: object, keys: tuple[str, ...] = ()) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict) and len(keys) <= MAX_NESTING:
        tensors = {name: each for name, each in value.items() if hasattr(each, "to_dense")}
        if any("weight" in str(name) for name in tensors):
            yield ".".join(keys), tensors
        else:
            for key, each in value.items():
                yield from _find_state_dicts(each, (*keys, str(key)))


def _is_target_name(name: str) -> bool:
    return "target" in name.lower()


def _read_layers(state_dict: dict[Any, Any]) -> list[_Layer]:
    """Return the layers of `state_dict` in their declared order, without any target network's."""
    tensors = {str(name): each for name, each in state_dict.items()}
    tensors = {name: each for name, each in tensors.items() if not _is_target_name(name)} or tensors
    layers = []
    for name, tensor in tensors.items():
        prefix, _, kind = name.rpartition(".")
        if (kind, tensor.ndim) not in (("weight", 2), ("bias", 1)):
            raise InputError(
                f"only Linear layers can be imported, and {name} is part of another kind"
            )
        if max(tensor.shape) > MAX_HIDDEN_SIZE:
            raise InputError(f"{name} is wider than the limit of {MAX_HIDDEN_SIZE:,} units")
        if kind == "weight":
            weight, bias_name = _to_array(tensor).T, name.removesuffix("weight") + "bias"
            bias = tensors.get(bias_name, tensor.new_zeros(len(tensor)))
            if bias.shape != weight.shape[1:]:
                raise InputError(f"the shape of {bias_name} does not fit that of {name}")
            layers.append(_Layer(prefix, weight, _to_array(bias)))
    return layers


def _to_array(tensor: Any) -> Floats:
    array: Floats = tensor.detach().to_dense().float().numpy()
    if not np.isfinite(array).all():
        raise InputError("its weights hold NaN or infinity")
    return array


def _check_chain(layers: list[_Layer], input_size: int, output_size: int) -> None:
    if len(layers[0].weight) != input_size:
        raise InputError(
            f"its layer {layers[0].name!r} takes {len(layers[0].weight)} inputs "
            f"instead of {input_size}"
        )
    for layer, next_layer in pairwise(layers):
        if len(layer.bias) != len(next_layer.weight):
            raise InputError(
                f"its layer {layer.name!r} gives {len(layer.bias)} outputs, but the next, "
                f"{next_layer.name!r}, takes {len(next_layer.weight)} inputs"
            )
    if len(layers[-1].bias) != output_size:
        raise InputError(
            f"its layer {layers[-1].name!r} gives {len(layers[-1].bias)} outputs "
            f"instead of {output_size}"
        )


def _find_stream(layer: _Layer) -> str:
    """Return the stream of `layer`: a head's by its size, and a hidden layer's by its name."""
    words = re.findall(r"[a-z]+", layer.name.lower())
    for stream, size in (("value", 1), ("advantage", ACTION_COUNT)):
        is_named = any(word == stream[0] or stream[:3] in word for word in words if word != "eval")
        if len(layer.bias) == size or (is_named and len(layer.bias) not in (1, ACTION_COUNT)):
            return stream
    return "shared"


def _merge_dueling_streams(layers: list[_Layer]) -> list[_Layer]:
    """Return a plain network with the Q-values of `layers`, whose streams lie side by side."""
    shared, value, advantage = (
        [layer for layer in layers if _find_stream(layer) == stream]
        for stream in ("shared", "value", "advantage")
    )
    if not advantage or [each.name for each in layers[: len(shared)]] != [
        each.name for each in shared
    ]:
        raise InputError(
            "it has a head with one output, but its layers' names do not say which are in the "
            "value stream and which in the advantage stream"
        )
    _check_chain([*shared, *value], INPUT_SIZE, 1)
    _check_chain([*shared, *advantage], INPUT_SIZE, ACTION_COUNT)
    width, depth = len(value[0].weight), max(len(value), len(advantage))
    # A stream's inputs are never negative, so an identity layer with ReLU changes nothing.
    identity = _Layer("", np.eye(width), np.zeros(width))
    value, advantage = ([identity] * (depth - len(each)) + each for each in (value, advantage))

    merged = []
    for left, right in zip(value, advantage, strict=True):
        weight = np.block(
            [
                [left.weight, np.zeros((len(left.weight), len(right.bias)))],
                [np.zeros((len(right.weight), len(left.bias))), right.weight],
            ]
        )
        merged.append(_Layer(right.name, weight, np.concatenate([left.bias, right.bias])))
    # Both streams read the same inputs.
    merged[0] = merged[0]._replace(weight=merged[0].weight[:width] + merged[0].weight[width:])
    # Q = V + A - mean(A) is linear in (V, A), so it folds into the last layer.
    to_q = np.vstack([np.ones(ACTION_COUNT), np.eye(ACTION_COUNT) - 1 / ACTION_COUNT])
    name, weight, bias = merged.pop()
    return [*shared, *merged, _Layer(name, weight @ to_q, bias @ to_q)]
