"""A marker for functions that compiled loops call. The marker does not import numba.

Environments and agents are `NamedTuple`s of arrays and numbers with ordinary methods, so the same
source runs in the interpreter and under numba. `policies.compilation.compiler` does the compiling.
"""

from collections.abc import Callable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

COMPILABLE_FUNCTIONS: list[Callable[..., Any]] = []


def compilable(function: Function) -> Function:
    COMPILABLE_FUNCTIONS.append(function)
    return function
