"""Declares that a class implements a protocol, so that mypy checks it."""

from collections.abc import Callable
from typing import Any, TypeVar

Interface = TypeVar("Interface")


def implements(protocol: Callable[..., Interface]) -> Callable[[type[Interface]], Any]:
    """Return a class decorator that changes nothing, but fails to type-check without `protocol`.

    The registry names classes by text, and optional protocols are found with `isinstance`. So
    without a declaration a misspelt method would be ignored, and a `NamedTuple` cannot inherit one.
    """
    return lambda implementation: implementation
