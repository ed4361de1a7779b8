"""The policy file: one safetensors file for one run. docs/files.md describes the format."""

import dataclasses
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from engine import InputError
from engine.arrays import Floats
from engine.environments.interfaces import Task
from engine.games.interfaces import GameTask
from engine.settings import Value
from policies.core.checkpoint import Checkpoint
from policies.core.files import check_size, decode_file_name, wrap_file_errors, write_atomically
from policies.core.gym_description import PREFIX
from policies.core.metrics import METRIC_NAMES, OUTCOME_METRICS
from policies.core.model import Parameters, Weights
from policies.core.policy import Policy
from policies.core.specs import EnvironmentSpec
from policies.curve import Column
from policies.recipes import list_recipes
from policies.registry import find_environment
from policies.runs.migration import find_legacy_network
from policies.runs.run import Run, RunInfo, create_task, parse_layout
from policies.runs.stored_models import AnyModel

FORMAT = 4
# Whatever an older file lacks reads as unknown, and `policies.runs.migration` converts its network.
READABLE_FORMATS = ("1", "2", "3", "4")
APPLICATION = "rlbook-tui"
MAX_BYTES = 64 * 1024 * 1024  # the largest run that training can make takes under 56 MiB

_PLAIN_TEXT = {"name", "game", "recipe", "maze", "created", "origin", "ending"}  # the rest is JSON
_CURVE_METRICS = [column.name.lower() for column in Column]
_COUNTERS = ("episodes", "updates", "seconds", *OUTCOME_METRICS)  # these are never unknown


def write_run(run: Run, path: str | os.PathLike[str]) -> None:
    metadata = {"application": APPLICATION, "format": str(FORMAT)}
    for key, value in msgspec.to_builtins(run.info).items():
        metadata[key] = value if key in _PLAIN_TEXT else msgspec.json.encode(value).decode()
    tensors = {"curve": run.curve}
    for name in run.metrics.keys() - set(_CURVE_METRICS):
        tensors[f"metrics.{name}"] = run.metrics[name]
    for name, weights in run.policy.weights.items():
        earlier = [checkpoint.policy.weights[name] for checkpoint in run.checkpoints]
        tensors[f"policy.{name}"] = weights
        tensors[f"checkpoints.{name}"] = np.array(earlier, weights.dtype).reshape(
            -1, *weights.shape
        )
    for name, array in (run.agent_state or {}).items():
        tensors[f"agent.{name}"] = array
    tensors = {name: np.asarray(tensor, order="C") for name, tensor in tensors.items()}
    write_atomically(Path(path), save(tensors, metadata))


def is_policy_file(path: Path) -> bool:
    """Return whether `path` is a policy file of any format, including a later release's."""
    path.open("rb").close()  # an unreadable file raises OSError; it may well be a policy
    try:
        with _open_file(path) as file:
            return bool((file.metadata() or {}).get("application") == APPLICATION)
    except InputError:
        return False


def read_info(path: Path) -> RunInfo:
    """Return the metadata of the policy file at `path`, without loading its model."""
    with _open_file(path) as file:
        return _decode_info(file, path)


def read_run(path: str | os.PathLike[str]) -> Run:
    with _open_file(Path(path)) as file:
        info = _decode_info(file, Path(path))
        legacy = find_legacy_network(msgspec.json.decode(file.metadata()["model"]))
        shapes, count = (legacy or info.model).get_weight_shapes(), len(info.checkpoints)
        final = {name: _read_tensor(file, f"policy.{name}", shapes[name]) for name in shapes}
        earlier = {
            name: _read_tensor(file, f"checkpoints.{name}", (count, *shapes[name]))
            for name in shapes
        }
        metrics, agent_state = _read_metrics(file), _read_agent_state(file)
        if info.environment == "cartpole" and file.metadata()["format"] == "2":
            # Format 2 counted its falls as goals.
            goals, failures, _ = OUTCOME_METRICS
            metrics[goals], metrics[failures] = metrics[failures], metrics[goals]
    environment, task = info.environment_spec, info.create_task()

    def create_policy(weights: Weights) -> Policy:
        weights = legacy.convert_weights(weights) if legacy else weights
        return environment.create_policy(Parameters(info.model, weights), task)

    checkpoints = tuple(
        Checkpoint(each, create_policy({name: earlier[name][index] for name in shapes}))
        for index, each in enumerate(info.checkpoints)
    )
    return Run(info, create_policy(final), metrics, checkpoints, agent_state=agent_state)


@contextmanager
def _open_file(path: Path) -> Iterator[Any]:
    with wrap_file_errors(path):
        check_size(path, MAX_BYTES)
        if path.stat().st_size == 0:
            raise InputError("the file is empty")
        path.open("rb").close()  # safe_open reports every failure to open as a missing file
        try:
            with safe_open(path, framework="numpy") as file:
                yield file
        except SafetensorError:
            raise InputError("the file is cut short or damaged, or is not a policy file") from None


def _decode_info(file: Any, path: Path) -> RunInfo:
    metadata = file.metadata() or {}
    if metadata.get("application") != APPLICATION:
        raise InputError(f"this safetensors file is not a policy of {APPLICATION}")
    if (version := metadata.get("format")) not in READABLE_FORMATS:
        raise InputError(
            f"its format is {version!r} and this release reads up to {FORMAT}; upgrade it"
        )
    if not (environment_id := metadata.get("game", "")).startswith(PREFIX):
        find_environment(environment_id)
    try:
        fields = {
            key: metadata[key] if key in _PLAIN_TEXT else msgspec.json.decode(metadata[key])
            for key in metadata.keys() & RunInfo.__struct_encode_fields__
        }
        if legacy := find_legacy_network(fields.get("model")):
            fields["model"] = msgspec.to_builtins(legacy.to_network())
        name = fields.get("name") or decode_file_name(path.stem)
        info = msgspec.convert(fields | {"name": name}, RunInfo)
        _check_consistency(info)
    except (msgspec.DecodeError, InputError) as error:
        raise InputError(f"its metadata is damaged: {error}") from None
    return info


def _check_consistency(info: RunInfo) -> None:
    """Check that the fields of `info` agree. An unregistered algorithm is not an error."""
    environment = info.environment_spec
    recipes = list_recipes(environment)
    recipe = recipes.get(info.recipe) or recipes[environment.default_recipe]
    specs = recipe.specs if info.recipe in recipes else recipe.task_specs
    for name in info.settings.keys() & recipe.specs.keys() & specs.keys():
        recipe.specs[name].validate_value(info.settings[name])
    task_settings = tuple(
        (each.name, info.settings[each.name])
        for each in dataclasses.fields(environment.load_task_class())
        if each.name in info.settings
    )
    if not _fits_task(info.model, environment, task_settings, info.layout):
        raise InputError(f"the model does not fit its environment, {info.environment}")


@lru_cache(maxsize=1024)
def _fits_task(
    model: AnyModel,
    environment: EnvironmentSpec,
    settings: tuple[tuple[str, Value], ...],
    layout: str,
) -> bool:
    """Cached, since most runs share a task, and creating it takes longer than reading a file."""
    task = create_task(environment, dict(settings), parse_layout(environment, layout))
    if isinstance(task, GameTask):
        return model.fits_game(task)
    return isinstance(task, Task) and model.fits_task(task)


def _read_metrics(file: Any) -> dict[str, Floats]:
    curve = _read_tensor(file, "curve", (None, len(Column)), allow_nan=True).astype(float)
    metrics = {name: np.full(len(curve), np.nan) for name in METRIC_NAMES}
    for key in sorted(file.keys()):
        if key.startswith("metrics."):
            values = _read_tensor(file, key, (len(curve),), allow_nan=True)
            metrics[key.removeprefix("metrics.")] = values.astype(float)
    metrics |= dict(zip(_CURVE_METRICS, curve.T, strict=True))
    if any(np.isnan(metrics[name]).any() for name in _COUNTERS):
        raise InputError("the tensor curve holds NaN in a counter")
    return metrics


def _read_agent_state(file: Any) -> dict[str, NDArray[Any]] | None:
    keys = [key for key in file.keys() if key.startswith("agent.")]  # noqa: SIM118 (no mapping)
    try:
        return {key.removeprefix("agent."): file.get_tensor(key) for key in keys} or None
    except (TypeError, AttributeError):  # numpy lacks some of the format's types
        raise InputError("a tensor of its agent is of an unknown type") from None


def _read_tensor(
    file: Any, name: str, shape: tuple[int | None, ...], *, allow_nan: bool = False
) -> Floats:
    if name not in file.keys():  # noqa: SIM118 (the file is not a mapping)
        raise InputError(f"the tensor {name} is missing")
    header = file.get_slice(name)
    actual_shape = tuple(header.get_shape())
    if len(actual_shape) != len(shape) or any(
        expected not in (None, actual) for expected, actual in zip(shape, actual_shape, strict=True)
    ):
        raise InputError(f"the tensor {name} has the shape {actual_shape} instead of {shape}")
    if header.get_dtype() not in ("F32", "F64"):
        raise InputError(f"the tensor {name} holds {header.get_dtype()} instead of floats")
    tensor: Floats = file.get_tensor(name)
    if (np.isinf(tensor) if allow_nan else ~np.isfinite(tensor)).any():
        raise InputError(f"the tensor {name} holds NaN or infinity")
    return tensor
