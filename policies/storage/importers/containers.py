"""Reading the lists and dicts of a pickle or of JSON, and finding the Q-table among them."""

import ast
import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

from engine import InputError
from policies.storage.importers.safe_pickle import PickledArray, is_pickle, load_pickle

_TABLE_KEY = re.compile(r"q|(q[_ -]?)?table|q[_ -]?(values?|matrix)", re.IGNORECASE)
_TUPLE_TEXT = re.compile(r"\([\w(),.\'\" -]{,100}\)")
# The keys under which Hugging Face's course saves arguments of `gymnasium.make`.
_ARGUMENT_KEYS = {"slippery": "is_slippery", "is_slippery": "is_slippery", "map_name": "map_name"}


class Container(NamedTuple):
    table: object
    table_key: str = ""  # if the table was one entry of a dict
    gym_id: str = ""  # if that dict names its environment
    env_kwargs: dict[str, Any] = {}


def read_container(data: bytes) -> Container | None:
    """Return what `data` holds, or None if it is neither a pickle nor JSON."""
    if is_pickle(data):
        return _find_table(load_pickle(data))
    try:
        return _find_table(json.loads(data, object_pairs_hook=_create_dict))
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        if re.match(rb"\W{,3}\s*{", data):  # a list may still be numpy's printed form
            raise InputError(f"this is not valid JSON: {error}") from None
        return None


def _create_dict(pairs: list[tuple[str, Any]]) -> dict[Any, Any]:
    """Restore the tuples among the keys of `pairs`, which JSON can hold only as text."""
    entries = {}
    for key, value in pairs:
        with suppress(ValueError, SyntaxError):
            if _TUPLE_TEXT.fullmatch(text := re.sub(r"np\.\w+\(([^()]*)\)", r"\1", key)):
                key = ast.literal_eval(text)
        if key in entries:
            raise InputError(f"it has the key {key!r} twice")
        entries[key] = value
    return entries


def _find_table(content: object) -> Container:
    if not isinstance(content, dict):
        return Container(content)
    keys = [
        key
        for key, value in content.items()
        if _TABLE_KEY.fullmatch(str(key)) and isinstance(value, PickledArray | list | dict)
    ]
    if len(keys) > 1:
        raise InputError(f"it has several tables, {' and '.join(map(repr, keys))}; save only one")
    if not keys:
        return Container(content)
    gym_id = content.get("env_id", "")
    # Gymnasium would import whatever precedes a colon.
    if not (isinstance(gym_id, str) and re.fullmatch(r"[\w./-]{,200}", gym_id)):
        raise InputError("its env_id is not the id of a Gymnasium environment")
    env_kwargs = {
        name: content[key] for key, name in _ARGUMENT_KEYS.items() if content.get(key) is not None
    }
    return Container(content[keys[0]], keys[0], gym_id, env_kwargs)
