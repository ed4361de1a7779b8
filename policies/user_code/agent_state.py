"""What a user's agent has learned, as named arrays: its tensors, arrays, tables and numbers.

A name is the path of attributes and keys that leads to the value, such as "actor.0.weight". Nothing
else is kept, so reading a state runs no code.
"""

import ast
import operator
import re
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine import InputError
from policies.user_code.importer import get_user_modules

MAX_ARRAY_BYTES = 4 * 2**20  # anything larger is most likely a replay buffer
MAX_BYTES = 24 * 2**20
_MAX_DEPTH = 6
_MAX_LIST_LENGTH = 64  # of a list of networks or tables
_KEYS = ".keys()"  # ends the name of the text of a table's keys
_HAS_LISTS = ".tolist()"  # ends the name of a flag: the table's rows are lists, and not arrays

AgentState = dict[str, NDArray[Any]]


class _Slot(NamedTuple):
    name: str
    value: Any
    assign: Callable[[Any], object]


def collect_state(agent: object) -> AgentState:
    """Return copies of the values of `agent`, up to the limits on their size."""
    state: AgentState = {}
    for name, value, _ in _iterate_slots(agent, type(agent), "", set()):
        with suppress(TypeError, ValueError, RuntimeError, SyntaxError):  # it holds no numbers
            arrays = {name: _to_array(list(value.values()) if isinstance(value, dict) else value)}
            if isinstance(value, dict):
                text = re.sub(r"np\.\w+\(([^()]*)\)", r"\1", repr(list(value)))
                text = re.sub(r"np\.(True|False)_", r"\1", text)
                ast.literal_eval(text)
                arrays[name + _KEYS] = np.frombuffer(text.encode(), np.uint8)
                if isinstance(next(iter(value.values())), list):
                    arrays[name + _HAS_LISTS] = np.array(True)
            if sum(each.nbytes for each in (*state.values(), *arrays.values())) <= MAX_BYTES:
                state |= arrays
    return state


def restore_state(agent: object, state: AgentState) -> None:
    """Give the new `agent` the values of `state`, or raise `InputError` if they do not fit."""
    restored = set()
    for name, value, assign in _iterate_slots(agent, type(agent), "", set()):
        if (array := state.get(name)) is None:
            continue
        restored |= {name, name + _KEYS}
        if isinstance(value, dict):
            array = np.atleast_1d(array)
            are_lists = name + _HAS_LISTS in state or array.ndim < 2
            rows = array.tolist() if are_lists else list(array.copy())
            value.update(zip(_read_keys(state, name), rows, strict=False))
        elif isinstance(value, list) or np.isscalar(value):
            assign(array.tolist())
        elif array.shape != tuple(value.shape):
            raise InputError(
                f"the run's {name} has the shape {array.shape}, "
                f"and the agent's {tuple(value.shape)}"
            )
        elif isinstance(value, np.ndarray):
            assign(array.astype(value.dtype))
        else:
            value.detach().copy_(sys.modules["torch"].tensor(array))
    # An attribute that a step creates is of no consequence, unless it is all that was learned.
    missing = [name for name in state if name not in restored and state[name].ndim]
    if sum(state[name].size for name in missing) > sum(each.size for each in state.values()) / 2:
        raise InputError(f"the agent has no {missing[0]} after __init__, but the run holds one")


def _iterate_slots(owner: Any, agent_class: type, prefix: str, seen: set[int]) -> Iterator[_Slot]:
    """Yield each value within `owner` that an array can hold."""
    if id(owner) in seen or prefix.count(".") > _MAX_DEPTH:
        return
    seen.add(id(owner))
    torch = sys.modules.get("torch")
    entries: list[_Slot] = []
    if isinstance(owner, dict | list | tuple):
        items = owner.items() if isinstance(owner, dict) else enumerate(owner)
        entries = [_Slot(str(key), it, partial(_set_item, owner, key)) for key, it in items]
    elif _is_users_object(owner, agent_class):
        entries = [_Slot(key, it, partial(setattr, owner, key)) for key, it in vars(owner).items()]
    if torch and isinstance(owner, torch.nn.Module):
        entries = [each for each in entries if not each.name.startswith("_")]
        tensors = owner.state_dict()  # which share the module's memory, and are set in place
        entries += [_Slot(key, it, partial(_set_item, tensors, key)) for key, it in tensors.items()]
    # The index into a buffer that is not kept must start anew too.
    has_buffer = any(_is_buffer(each.value) for each in entries)
    for key, value, assign in entries:
        if _is_buffer(value) or (has_buffer and isinstance(value, int | np.integer)):
            continue
        if np.isscalar(value) or hasattr(value, "shape") or _is_table(value):
            yield _Slot(prefix + key, value, assign)
        elif not isinstance(value, dict | list | tuple) or len(value) <= _MAX_LIST_LENGTH:
            yield from _iterate_slots(value, agent_class, f"{prefix}{key}.", seen)


def _is_users_object(value: object, agent_class: type) -> bool:
    is_own = type(value).__module__ in (agent_class.__module__, *get_user_modules())
    return (is_own or type(value).__name__ == "SimpleNamespace") and hasattr(value, "__dict__")


def _is_buffer(value: Any) -> bool:
    """Return whether `value` is too large to keep, or has the form of a replay buffer."""
    if isinstance(value, list):
        return len(value) > _MAX_LIST_LENGTH and isinstance(value[0], tuple)
    byte_count = getattr(value, "nbytes", 0)
    return isinstance(value, deque) or (
        isinstance(byte_count, int) and byte_count > MAX_ARRAY_BYTES
    )


def _is_table(value: object) -> bool:
    """Return whether `value` is a dict of rows or of numbers, or a list of lists of numbers."""
    if isinstance(value, dict):
        first = next(iter(value.values()), 0.0)  # a new agent's table may still be empty
        return isinstance(first, float | int | np.number | np.ndarray | list)
    return isinstance(value, list) and bool(value) and isinstance(value[0], list)


def _set_item(container: Any, key: object, value: object) -> None:
    if not isinstance(container, tuple):
        operator.setitem(container, key, value)


def _to_array(value: Any) -> NDArray[Any]:
    array = np.array(value.detach().cpu().numpy() if hasattr(value, "detach") else value)
    if array.dtype.kind not in "biuf" or not array.size:
        raise TypeError("it holds no numbers")
    return array


def _read_keys(state: AgentState, name: str) -> list[Any]:
    try:
        return list(dict.fromkeys(ast.literal_eval(state[name + _KEYS].tobytes().decode())))
    except (KeyError, ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        raise InputError(f"the run's {name} is not the table that the agent has there") from None
