"""Runs the modules and files that the user has named, so that their environments are registered."""

import os
import re
import sys
import warnings
from contextlib import redirect_stdout
from dataclasses import replace
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec

from engine import InputError
from policies.core.code_errors import convert_exception
from policies.core.files import read_limited, wrap_file_errors
from policies.core.user_files import MAX_CODE_BYTES, hide_arguments

MODULES_VARIABLE = "RLBOOK_GYM_MODULES"


def import_modules(module: str) -> int:
    """Import `module`, a name or a file's path, and the modules that the user has listed.

    Return a number that changes when a file among them is edited, and has been run again.
    """
    import_module("policies.envs")
    names, version = [module, *os.environ.get(MODULES_VARIABLE, "").split(",")], 0
    for name in filter(None, map(str.strip, names)):
        if name.endswith(".py"):
            version ^= id(_load_file(Path(name)))
        elif name not in sys.modules:
            _add_import_directory(Path.cwd())
            with redirect_stdout(sys.stderr):  # standard output is for results, such as JSON
                import_module(name)
    return version


def find_file_id(path: Path, class_name: str) -> str:
    """Run the file at `path`, and return the id of its class `class_name`, or of its only one."""
    module = _load_file(path)
    classes = _list_classes(module)
    names = [each.__name__ for each in classes if issubclass(each, gymnasium.Env)]
    if not class_name and len(names) == 1:
        class_name = names[0]
    if class_name in names:
        return _create_id(path, class_name)
    for each in classes:
        if class_name in ("", each.__name__) and each.__name__ not in names:
            raise InputError(f"{path.name}: write `class {each.__name__}(gymnasium.Env)`")
    if not names:
        raise InputError(f"{path.name} defines no subclass of gymnasium.Env")
    problem = f"has no environment {class_name}" if class_name else "has several environments"
    raise InputError(
        f"{path.name} {problem}; choose from {', '.join(f'{path.name}:{each}' for each in names)}"
    )


def _load_file(path: Path) -> ModuleType:
    with wrap_file_errors(path):
        code = read_limited(path, MAX_CODE_BYTES)
    return _run_code(path, code)


@lru_cache(maxsize=16)
def _run_code(path: Path, code: bytes) -> ModuleType:
    """Run `code`, the contents of `path`, and register each of its environments."""
    _add_import_directory(path.parent)
    name = f"user_environment_{_create_id(path, '')[:-1]}"
    module = sys.modules[name] = ModuleType(name)  # for dataclasses and pickle
    module.__file__ = str(path)
    earlier_specs = dict(gymnasium.registry)
    try:
        with (
            hide_arguments(),
            redirect_stdout(sys.stderr),
            warnings.catch_warnings(action="ignore"),
        ):
            exec(compile(code, path, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        raise convert_exception(error, f"while loading {path.name}") from None
    own_specs = [it for it in gymnasium.registry.values() if it is not earlier_specs.get(it.id)]
    for each in _list_classes(module):
        # If the file registers the class itself, its step limit and threshold hold.
        spec = next(
            (
                it
                for it in own_specs
                if it.entry_point is each or str(it.entry_point).endswith(f":{each.__name__}")
            ),
            EnvSpec("unregistered"),
        )
        gym_id = _create_id(path, each.__name__)
        gymnasium.registry[gym_id] = replace(spec, id=gym_id, entry_point=each)
    return module


def _list_classes(module: ModuleType) -> list[Any]:
    """Return the classes that `module` defines with a `reset` and a `step`, without wrappers."""
    return [
        each
        for each in dict.fromkeys(it for it in vars(module).values() if isinstance(it, type))
        if each.__module__ == module.__name__
        and {"reset", "step"} <= set(dir(each))
        and not issubclass(each, gymnasium.Wrapper)
    ]


def _create_id(path: Path, class_name: str) -> str:
    return re.sub(r"\W", "_", path.stem)[:100] + f"/{class_name}"


def _add_import_directory(directory: Path) -> None:
    if str(directory) not in sys.path:
        sys.path.append(str(directory))  # last, so that a file there hides no library
