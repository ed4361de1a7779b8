"""Turning a dueling network into a plain one."""

import re

import numpy as np

from engine import InputError
from policies.storage.importers.state_dicts import LinearLayer, check_chain


def _find_stream(layer: LinearLayer, action_count: int) -> str:
    """Return the stream of `layer`: a head's by its size, and a hidden layer's by its name."""
    words = re.findall(r"[a-z]+", layer.name.lower())
    for stream, size in (("value", 1), ("advantage", action_count)):
        is_named = any(word == stream[0] or stream[:3] in word for word in words if word != "eval")
        if len(layer.bias) == size or (is_named and len(layer.bias) not in (1, action_count)):
            return stream
    return "shared"


def merge_dueling_streams(
    layers: list[LinearLayer], input_size: int, action_count: int
) -> list[LinearLayer]:
    """Return a plain network with the Q-values of `layers`, whose streams lie side by side."""
    shared, value, advantage = (
        [layer for layer in layers if _find_stream(layer, action_count) == stream]
        for stream in ("shared", "value", "advantage")
    )
    if not advantage or [each.name for each in layers[: len(shared)]] != [
        each.name for each in shared
    ]:
        raise InputError(
            "it has a head with one output, but its layers' names do not say which are in the "
            "value stream and which in the advantage stream"
        )
    check_chain([*shared, *value], input_size, 1)
    check_chain([*shared, *advantage], input_size, action_count)
    width, depth = len(value[0].weight), max(len(value), len(advantage))
    # A stream's inputs are never negative, so an identity layer with ReLU changes nothing.
    identity = LinearLayer("", np.eye(width), np.zeros(width))
    value, advantage = ([identity] * (depth - len(each)) + each for each in (value, advantage))

    merged = []
    for left, right in zip(value, advantage, strict=True):
        weight = np.block(
            [
                [left.weight, np.zeros((len(left.weight), len(right.bias)))],
                [np.zeros((len(right.weight), len(left.bias))), right.weight],
            ]
        )
        merged.append(LinearLayer(right.name, weight, np.concatenate([left.bias, right.bias])))
    # Both streams read the same inputs.
    merged[0] = merged[0]._replace(weight=merged[0].weight[:width] + merged[0].weight[width:])
    # Q = V + A - mean(A) is linear in (V, A), so it folds into the last layer.
    to_q = np.vstack([np.ones(action_count), np.eye(action_count) - 1 / action_count])
    name, weight, bias = merged.pop()
    return [*shared, *merged, LinearLayer(name, weight @ to_q, bias @ to_q)]
