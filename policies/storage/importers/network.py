"""Reading a multilayer perceptron as the policy of a maze, or of any task that it fits."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from engine.environments.interfaces import Box, Discrete, Task
from policies.core.model import Parameters
from policies.mazes.q_functions import BOOK_HIDDEN_SIZES
from policies.models.layers import AnyLayer, Linear, OneHot, ReLU, Tanh
from policies.models.network import Network, Output
from policies.storage.importers.dueling import merge_dueling_streams
from policies.storage.importers.state_dicts import (
    LinearLayer,
    check_chain,
    read_layers,
    read_state_dict,
)

MAZE_INPUT_SIZE, MAZE_ACTION_COUNT = 64, 4
ACTIVATIONS: dict[str, AnyLayer] = {"ReLU": ReLU(), "Tanh": Tanh()}
_BOX_OUTPUTS: dict[Output, str] = {
    "tanh-actions": ", and tanh after the last",
    "clipped-actions": ", and actions that are clipped to their bounds",
}
_ACTOR_NAME = re.compile(r"actor|policy_?head|action_?head|(?<![a-z])pi(?![a-z])")
_CRITIC_NAME = re.compile(r"critic|value|(?<![a-z])vf?(?![a-z])")
_EXPLORATION_NAME = re.compile(r"log_?std|action_(scale|bias)")  # which a greedy action lacks


class Reading(NamedTuple):
    """One way to run the layers of a file, and the sentences on what it assumes."""

    parameters: Parameters
    notes: list[str]


def read_maze_network(data: bytes) -> Reading:
    """Return the network in `data` as one for the boards of Zai and Brown's chapter 3."""
    notes: list[str] = []
    layers = _read_chain(read_state_dict(data, notes), MAZE_INPUT_SIZE, MAZE_ACTION_COUNT, notes)
    if tuple(len(layer.bias) for layer in layers[:-1]) != BOOK_HIDDEN_SIZES:
        notes.append("Assumed ReLU between its layers, since a state_dict does not say")
    model = Network(_list_model_layers(layers, "ReLU"), plane_shape=(4, 4, 4))
    return Reading(_attach_weights(model, layers), notes)


def list_readings(data: bytes, task: Task) -> list[Reading]:
    """Return the network in `data` with each usual activation, since a state_dict names none."""
    notes: list[str] = []
    tensors = read_state_dict(data, notes)
    is_actor = any(_ACTOR_NAME.search(name.lower()) for name in tensors)
    if is_actor:
        kept = {
            name: each for name, each in tensors.items() if not _CRITIC_NAME.search(name.lower())
        }
        notes += ["Took its actor, and left its critic"] * (len(kept) < len(tensors))
        tensors = kept
    tensors = {name: each for name, each in tensors.items() if not _EXPLORATION_NAME.search(name)}
    layers = _read_chain(tensors, *get_network_sizes(task), notes)
    outputs: dict[Output, str] = {"logits" if is_actor else "action-values": ""}
    return [
        Reading(
            create_network(layers, activation, output, task),
            [*notes, f"Assumed {activation} between its layers{ending}"],
        )
        for activation in ACTIVATIONS
        for output, ending in (
            _BOX_OUTPUTS if isinstance(task.action_space, Box) else outputs
        ).items()
    ]


def get_network_sizes(task: Task) -> tuple[int, int]:
    """Return the numbers of inputs and outputs for `task`. A numbered state is one-hot."""
    input_size, output_size = (
        space.n if isinstance(space, Discrete) else len(space.low)
        for space in (task.observation_space, task.action_space)
    )
    return input_size, output_size


def create_network(
    layers: Sequence[LinearLayer], activation: str, output: Output, task: Task
) -> Parameters:
    """Return `layers` as a policy of `task`, with `activation` between each two."""
    model_layers, states = _list_model_layers(layers, activation), task.observation_space
    if isinstance(states, Discrete):
        model_layers = (OneHot(states.n), *model_layers)
    actions = task.action_space
    low, high = (tuple(each.tolist()) for each in actions) if isinstance(actions, Box) else ((), ())
    return _attach_weights(Network(model_layers, output, low, high), layers)


def _read_chain(
    tensors: dict[str, Any], input_size: int, output_size: int, notes: list[str]
) -> list[LinearLayer]:
    layers = read_layers(tensors)
    if output_size > 1 and len(layers) > 1 and any(len(layer.bias) == 1 for layer in layers):
        layers = merge_dueling_streams(layers, input_size, output_size)
        notes.append("Read its two heads as Q = V + A - mean(A)")
    check_chain(layers, input_size, output_size)
    return layers


def _list_model_layers(layers: Sequence[LinearLayer], activation: str) -> tuple[AnyLayer, ...]:
    pairs = ((Linear(*layer.weight.shape), ACTIVATIONS[activation]) for layer in layers)
    return tuple(each for pair in pairs for each in pair)[:-1]


def _attach_weights(model: Network, layers: Sequence[LinearLayer]) -> Parameters:
    arrays = (np.ascontiguousarray(array.T, np.float32) for layer in layers for array in layer[1:])
    return Parameters(model, dict(zip(model.get_weight_shapes(), arrays, strict=True)))
