"""The keyword arguments of a Gymnasium environment: as users type them, and as runs store them.

A value is None, a boolean, a number, text, or a list or tuple of these. The stored form is JSON, in
which a tuple is {"tuple": [...]}: an environment may test `position == goal`, which a list fails.
"""

import ast
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from engine import InputError

EnvKwargs = Mapping[str, Any]

_CONSTANTS = {"true": True, "false": False, "none": None, "null": None}
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
# Quoted text is matched first, so that a separator inside it is skipped.
_QUOTED_OR_SEPARATOR = re.compile(
    r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|(?P<separator>[,\s]+(?=[\w-]+\s*=))"""
)


def parse_env_kwargs(arguments: Iterable[str]) -> dict[str, Any]:
    """Parse `arguments`, each of which is NAME=VALUE. Nothing in them is evaluated."""
    env_kwargs = {}
    for argument in arguments:
        name, _, text = map(str.strip, argument.partition("="))
        if not (name and text):
            raise InputError(
                "an environment's argument must be NAME=VALUE, such as is_slippery=False, "
                f"not {argument!r}"
            )
        name = name.replace("-", "_")
        if name in env_kwargs:
            raise InputError(f"the argument {name} is given twice")
        try:
            env_kwargs[name] = _parse_value(text)
        except (SyntaxError, ValueError):
            raise _create_value_error(name, text) from None
    return env_kwargs


def parse_env_kwargs_line(line: str) -> dict[str, Any]:
    """Parse `line`, which holds any number of NAME=VALUE with commas or spaces between them."""
    split_line = _QUOTED_OR_SEPARATOR.sub(lambda it: "\n" if it["separator"] else it[0], line)
    return parse_env_kwargs(filter(None, split_line.strip(" ,").split("\n")))


def _parse_value(text: str) -> Any:
    if text[0] in "[({'\"":
        return _read_literal(ast.parse(text, mode="eval").body)
    if "," in text:
        return tuple(_parse_word(word.strip()) for word in text.split(","))
    return _parse_word(text)


def _parse_word(word: str) -> Any:
    if _NUMBER.fullmatch(word):
        return int(word) if word.lstrip("+-").isdigit() else float(word)
    return _CONSTANTS.get(word.lower(), word)


def _read_literal(node: ast.expr) -> Any:
    """Return the value of `node`. A bare name is text, since a shell strips quotes from ["SF"]."""
    if isinstance(node, ast.List | ast.Tuple):
        items = list(map(_read_literal, node.elts))
        return items if isinstance(node, ast.List) else tuple(items)
    if isinstance(node, ast.Name):
        return _parse_word(node.id)
    if isinstance(node, ast.Constant | ast.UnaryOp):
        return ast.literal_eval(node)
    raise ValueError("not a literal")


def format_env_kwargs(env_kwargs: EnvKwargs) -> str:
    """Return `env_kwargs` as a line that `parse_env_kwargs_line` reads."""
    return " ".join(f"{name}={format_env_value(value)}" for name, value in env_kwargs.items())


def format_env_value(value: Any) -> str:
    """Return `value` as a Python literal, or as a bare word where that parses to the same."""
    is_word = isinstance(value, str) and re.fullmatch(r"[\w.-]+", value)
    return value if is_word and _parse_word(value) == value else repr(value)


def encode_env_kwargs(env_kwargs: EnvKwargs) -> dict[str, Any]:
    """Return the stored form of `env_kwargs`, sorted by name, or raise `InputError`."""
    if not isinstance(env_kwargs, Mapping):
        raise InputError(f"env_kwargs must be a dict of keyword arguments, not {env_kwargs!r}")
    for name, value in env_kwargs.items():
        if not (isinstance(name, str) and name.isidentifier()):
            raise InputError(f"{name!r} cannot be the name of a keyword argument")
        if name in ("id", "render_mode", "disable_env_checker"):
            raise InputError(f"leave out the argument {name}, which rlbook-tui sets itself")
        if name == "max_episode_steps" and not (type(value) is int and 1 <= value <= 100_000):
            raise InputError(f"{name} must be a whole number from 1 to 100,000, not {value!r}")
    return {name: _encode_value(name, env_kwargs[name]) for name in sorted(env_kwargs)}


def _encode_value(name: str, value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if type(value) in (list, tuple):
        items = [_encode_value(name, item) for item in value]
        return items if type(value) is list else {"tuple": items}
    if value is None or (type(value) in (bool, int, float) and abs(value) < 2**63):
        return value
    if type(value) is str:
        with suppress(UnicodeEncodeError):  # bytes of the command line that are not UTF-8
            return value.encode().decode()
    raise _create_value_error(name, value)


def decode_env_kwargs(stored: EnvKwargs) -> dict[str, Any]:
    """Return the keyword arguments in `stored` as new objects, which an environment may modify."""
    return {name: _decode_value(value) for name, value in stored.items()}


def _decode_value(value: Any) -> Any:
    match value:
        case list():
            return list(map(_decode_value, value))
        case {"tuple": list(items)}:
            return tuple(map(_decode_value, items))
    return value


def _create_value_error(name: str, value: object) -> InputError:
    return InputError(
        f"{name} must be a finite number, True, False, None, text, or a list or tuple of these, "
        f"not {' '.join(repr(value).split())}"
    )
