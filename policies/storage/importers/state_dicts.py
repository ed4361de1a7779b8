"""Reading the linear layers of a file that torch saved."""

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


class LinearLayer(NamedTuple):
    name: str
    weight: Floats  # (inputs, outputs), the transpose of torch's
    bias: Floats


def is_torch_file(data: bytes) -> bool:
    return (data.startswith(b"PK") and b"data.pkl" in data) or _TORCH_LEGACY_MAGIC in data[:32]


def read_state_dict(data: bytes, notes: list[str]) -> dict[str, Any]:
    """Return the tensors of the network that acts, from the contents `data` of a checkpoint."""
    state_dicts = dict(_find_state_dicts(_load_checkpoint(data)))
    if not state_dicts:
        raise InputError("it holds no state_dict; save model.state_dict(), alone or in a dict")
    key, *other_keys = sorted(state_dicts, key=lambda it: (_is_target_name(it), "critic" in it))
    if other_keys:
        notes.append(
            f"Took the state_dict under {key!r}, and not {', '.join(map(repr, other_keys))}"
        )
    elif key:
        notes.append(f"Took the state_dict under {key!r}")
    tensors = {str(name): each for name, each in state_dicts[key].items()}
    return {name: each for name, each in tensors.items() if not _is_target_name(name)} or tensors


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


def read_layers(tensors: dict[str, Any]) -> list[LinearLayer]:
    """Return the layers that `tensors` make up, in their declared order."""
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
            layers.append(LinearLayer(prefix, weight, _to_array(bias)))
    return layers


def _to_array(tensor: Any) -> Floats:
    array: Floats = tensor.detach().to_dense().float().numpy()
    if not np.isfinite(array).all():
        raise InputError("its weights hold NaN or infinity")
    return array


def check_chain(layers: list[LinearLayer], input_size: int, output_size: int) -> None:
    """Raise `InputError` unless `layers` lead from `input_size` to `output_size` numbers."""
    if not 0 < len(layers) <= MAX_HIDDEN_LAYERS + 1:
        raise InputError(
            f"it has {len(layers)} layers that act; a network has an output layer, and at most "
            f"{MAX_HIDDEN_LAYERS} hidden layers"
        )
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
