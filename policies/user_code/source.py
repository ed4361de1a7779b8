"""Where a user's agent comes from: a file, or a class that is already defined."""

import inspect
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from engine import InputError
from policies.core.code_errors import UserCodeError, convert_exception
from policies.core.files import decode_file_name, read_limited, wrap_file_errors
from policies.core.specs import AgentSource
from policies.core.user_files import MAX_CODE_BYTES, compute_digest
from policies.user_code.importer import MODULE_NAME, get_helper_code, run_file
from policies.user_code.interface import check_interface, select_class


@dataclass(frozen=True)
class AgentFile:
    """A file as it was read, so that every seed runs the same code even if it is then edited."""

    path: Path
    code: bytes = field(repr=False)

    @classmethod
    def read_file(cls, path: str | os.PathLike[str]) -> Self:
        """Read the agent's source code from `path`, without running it."""
        path = Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib's raises on ~typo)
        with wrap_file_errors(path):
            if path.suffix == ".ipynb":
                raise InputError("this is a notebook; save the class Agent in a .py file")
            return cls(path.absolute(), read_limited(path, MAX_CODE_BYTES))

    @property
    def name(self) -> str:
        """The file's name, which ends in .py as no built-in recipe's name does."""
        return decode_file_name(self.path.name).removesuffix(".py") + ".py"

    @property
    def digest(self) -> str:
        """A hash of the file and of the helper modules that its last `load_class` has run."""
        return compute_digest(b"".join([self.code, *get_helper_code()]))

    def load_class(self, *, for_exercise: bool = False) -> type:
        names = self._run_module()
        own_classes = (
            each
            for each in names.values()
            if isinstance(each, type) and each.__module__ == MODULE_NAME
        )
        has_name = isinstance(names.get("Agent"), type)
        agent_class: type | None = names["Agent"] if has_name else select_class(own_classes)
        if not agent_class:
            raise UserCodeError(
                f"{self.name} defines no class named Agent; for a whole script, use `track`"
            )
        check_interface(agent_class, self.name, needs_name=not has_name, for_exercise=for_exercise)
        return agent_class

    def load_function(self, signature: str) -> Callable[..., Any]:
        """Return the function that `signature`, such as "gae(rewards, values)", begins with."""
        function: object = self._run_module().get(signature.partition("(")[0])
        if not callable(function):
            raise UserCodeError(f"{self.name} defines no function {signature}")
        return function

    def _run_module(self) -> dict[str, Any]:
        """Run the file and its helper modules anew, so that no state lasts from run to run."""
        try:
            return vars(run_file(self.path, self.code))
        except (Exception, SystemExit) as error:
            raise convert_exception(error, f"while loading {self.name}") from error


@dataclass(frozen=True)
class AgentClass:
    """An agent's class, which trains in this process, since a notebook's cannot be pickled."""

    agent_class: type

    @property
    def name(self) -> str:
        return f"class-{self.agent_class.__name__}"

    @property
    def digest(self) -> str:
        """From bytecode, since the source of a class in a notebook may be unavailable."""
        methods = inspect.getmembers(self.agent_class, inspect.isfunction)
        parts = [
            (code.co_code, code.co_names, [it for it in code.co_consts if not inspect.iscode(it)])
            for code in (method.__code__ for _, method in methods)
        ]
        return compute_digest(repr(parts).encode())

    def load_class(self, *, for_exercise: bool = False) -> type:
        check_interface(self.agent_class, self.name, needs_name=False, for_exercise=for_exercise)
        return self.agent_class


def create_source(agent: object) -> AgentSource:
    if isinstance(agent, type):
        return AgentClass(agent)
    if isinstance(agent, str | os.PathLike):
        return AgentFile.read_file(agent)
    raise InputError(
        f"an agent must be a class or the path of a file, not an instance of {type(agent).__name__}"
    )


def call_function(function: Callable[..., Any], *arguments: object) -> Any:
    """Call a user's `function`, and raise its exception as a `UserCodeError`."""
    try:
        return function(*arguments)
    except (Exception, SystemExit) as error:
        raise convert_exception(error, f"in {getattr(function, '__name__', 'it')}") from error
