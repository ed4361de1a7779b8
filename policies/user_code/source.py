"""Where a user's agent comes from: a file, or a class that is already defined."""

import hashlib
import inspect
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from engine import InputError
from policies.core.code_errors import UserCodeError, convert_exception
from policies.core.files import decode_file_name, read_limited, wrap_file_errors
from policies.core.specs import AgentSource
from policies.user_code.importer import MODULE_NAME, get_helper_code, run_file

MAX_BYTES = 1024 * 1024
REQUIRED_METHODS = {
    "select_action": "observation, greedy",
    "update": "observation, action, reward, next_observation, terminated, truncated",
}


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
            return cls(path.absolute(), read_limited(path, MAX_BYTES))

    @property
    def name(self) -> str:
        """The file's name, which ends in .py as no built-in recipe's name does."""
        return decode_file_name(self.path.name).removesuffix(".py") + ".py"

    @property
    def digest(self) -> str:
        """A hash of the file and of the helper modules that its last `load_class` has run."""
        return _compute_digest(b"".join([self.code, *get_helper_code()]))

    def load_class(self) -> type:
        """Run the file and its helper modules anew, so that no state lasts from run to run."""
        try:
            module = run_file(self.path, self.code)
        except (Exception, SystemExit) as error:
            raise convert_exception(error, f"while loading {self.name}") from error
        agent_class = vars(module).get("Agent")
        if not isinstance(agent_class, type):
            names = [
                name
                for name, value in vars(module).items()
                if isinstance(value, type) and value.__module__ == MODULE_NAME
            ]
            hint = f"; rename {' or '.join(names[:5])}" if names else ""
            raise UserCodeError(f"{self.name} defines no class named Agent{hint}")
        return _validate_class(agent_class, self.name)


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
        return _compute_digest(repr(parts).encode())

    def load_class(self) -> type:
        return _validate_class(self.agent_class, self.name)


def create_source(agent: object) -> AgentSource:
    if isinstance(agent, type):
        return AgentClass(agent)
    if isinstance(agent, str | os.PathLike):
        return AgentFile.read_file(agent)
    raise InputError(
        f"an agent must be a class or the path of a file, not an instance of {type(agent).__name__}"
    )


def _validate_class(agent_class: type, source_name: str) -> type:
    for method, parameters in REQUIRED_METHODS.items():
        if not callable(getattr(agent_class, method, None)):
            raise UserCodeError(
                f"{source_name}: the class {agent_class.__name__} has no method "
                f"{method}(self, {parameters})"
            )
    return agent_class


def _compute_digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:8]
