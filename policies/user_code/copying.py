"""A temporary copy of a user's agent, and of the state that its code reaches outside the instance.

`copy.deepcopy` cannot serve: it shares global variables, class attributes and closures, and one
open file or one tensor with a `grad_fn` makes it refuse the whole agent. An in-memory pickle has a
hook for each object.
"""

import inspect
import io
import pickle
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from copy import deepcopy
from enum import Enum
from functools import cache, lru_cache, partial
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NoReturn

import numpy as np

from policies.core.code_errors import UserCodeError
from policies.user_code.importer import PROJECT_PACKAGES, get_user_modules

_PROTOCOL = pickle.HIGHEST_PROTOCOL
_LIBRARY_DIRECTORIES = ("site-packages", "dist-packages")
# The attributes in which a decorator or a descriptor keeps the function that it wraps.
_WRAPPER_ATTRIBUTES = ("__wrapped__", "fget", "fset", "func")


@contextmanager
def copy_agent(instance: object) -> Iterator[Any]:
    """Yield a copy of `instance`. Until the block ends, the global variables, class attributes,
    closures and default arguments of the user's code hold copies too."""
    modules = get_user_modules()
    copier = _Copier(type(instance))
    try:
        instance_copy, variables = copier.copy_state(instance, list(modules.values()))
    except Exception as error:
        raise UserCodeError(
            f"the agent cannot be copied for evaluation: {type(error).__name__}: {error}"
        ) from error
    with ExitStack() as stack:
        stack.callback(_unload_modules_except, set(modules))
        for owner, values in variables:
            stack.callback(_restore_variables, owner, _read_variables(owner))
            _write_variables(owner, values)
        yield instance_copy


class _Copier(pickle.Pickler):
    """Copies objects by pickling them, except for those that `reducer_override` replaces."""

    def __init__(self, agent_class: type) -> None:
        self._stream = io.BytesIO()
        super().__init__(self._stream, _PROTOCOL)
        self._is_users_module = cache(partial(_is_users_module, agent_class))
        self._references: list[object] = []  # what the copy holds without unpickling it
        # Still to be copied: an owner of variables with their values, and whether it is an instance
        # whose copy receives them. The other owners are shared, so they receive them for a time.
        self._pending: list[tuple[object, dict[str, Any], bool]] = []

    def copy_state(
        self, instance: object, modules: list[ModuleType]
    ) -> tuple[Any, list[tuple[Any, dict[str, Any]]]]:
        """Return the copy of `instance`, and each shared owner with copies of its variables."""
        self.dump((instance, modules))  # a method may import any of `modules`
        batches = []
        while batch := self._pending:
            self._pending = []
            # Successive dumps share one memo, so an object with several references is copied once.
            self.dump([(owner if is_copied else None, it) for owner, it, is_copied in batch])
            batches.append(batch)
        self._stream.seek(0)
        unpickler = _Unpickler(self._stream, self._references)
        instance_copy, variables = unpickler.load()[0], []
        for batch in batches:
            for (owner, _, is_copied), (copy, values) in zip(batch, unpickler.load(), strict=True):
                if is_copied:
                    vars(copy).update(values)
                else:
                    variables.append((owner, values))
        return instance_copy, variables

    def reducer_override(self, value: Any) -> Any:
        """Say how to rebuild `value`, which is neither a plain number, text nor a container."""
        if value is _get_reference:
            return NotImplemented
        kind, torch = type(value), sys.modules.get("torch")
        if kind is np.ndarray and not value.dtype.hasobject:
            return self._add_reference(value.copy("K"))
        if kind is object or isinstance(value, (np.number, np.bool_, Enum)):
            return self._add_reference(value)
        if torch and kind is torch.Tensor:  # `detach` leaves the original's graph out
            return self._add_reference(value.detach().clone().requires_grad_(value.requires_grad))
        if torch and kind is torch.nn.Parameter:
            return self._add_reference(deepcopy(value))
        if kind is MethodType:
            return MethodType, (value.__func__, value.__self__)
        if isinstance(value, (type, ModuleType)) or _is_function_or_descriptor(value):
            self._queue_variables(value)
            return self._add_reference(value)
        return self._reduce_instance(value)

    def _reduce_instance(self, value: Any) -> Any:
        kind: Any = type(value)
        is_users = self._is_users_module(kind.__module__)
        if hasattr(kind, "__del__") and not (is_users or kind in (io.StringIO, io.BytesIO)):
            # A copy's finalizer could release a resource that the original still uses.
            return self._add_reference(_create_substitute(value))
        try:
            reduced = value.__reduce_ex__(_PROTOCOL)
        except Exception:
            return self._add_reference(_create_substitute(value))
        if isinstance(reduced, str):  # the name of a global object
            return self._add_reference(value)
        state = reduced[2] if len(reduced) > 2 else None
        is_hashed_by_state = kind.__hash__ not in (None, object.__hash__)
        if (
            is_users
            and isinstance(state, dict)
            and not (is_hashed_by_state or hasattr(kind, "__setstate__"))
        ):
            # Copying its attributes later keeps a long chain of objects within the recursion limit.
            self._pending.append((value, state, True))
            return (*reduced[:2], None, *reduced[3:])
        return reduced

    def _add_reference(self, value: object) -> tuple[Any, tuple[int]]:
        self._references.append(value)
        return _get_reference, (len(self._references) - 1,)

    def _queue_variables(self, code: Any) -> None:
        """Queue the variables of `code`: a module, a class, a function or a function's wrapper."""
        if isinstance(code, ModuleType):
            if self._is_users_module(code.__name__):
                self._queue_owner(vars(code))
        elif isinstance(code, type):
            if self._is_users_module(code.__module__):
                self._queue_owner(code)
                # Copying these only finds the variables that they use.
                methods = [each for each in vars(code).values() if inspect.isfunction(each)]
                self._pending.append(({}, {"code": (code.__bases__, methods)}, False))
        elif inspect.isfunction(code) and self._is_users_module(code.__globals__.get("__name__")):
            self._queue_owner(code.__globals__, _list_names(code.__code__))
            for owner in (code, vars(code), code.__kwdefaults__ or {}, *(code.__closure__ or ())):
                self._queue_owner(owner)
        else:
            wrapped = {name: getattr(code, name, None) for name in _WRAPPER_ATTRIBUTES}
            self._pending.append(({}, wrapped, False))

    def _queue_owner(self, owner: object, names: frozenset[str] | None = None) -> None:
        """Queue the variables of `owner` that are in `names`; by default, all but Python's own."""
        variables = _read_variables(owner)
        if names is not None:  # a notebook's other global variables may be huge
            variables = {name: variables[name] for name in names if name in variables}
        if not isinstance(owner, FunctionType):
            variables = {name: it for name, it in variables.items() if not name.startswith("__")}
        self._pending.append((owner, variables, False))


def _is_users_module(agent_class: type, name: str | None) -> bool:
    """Return whether the module `name` is the user's, like that of `agent_class`, or a library."""
    package = str(name).partition(".")[0]
    if package in sys.stdlib_module_names or package in PROJECT_PACKAGES:
        return False
    if package == agent_class.__module__.partition(".")[0]:
        return True
    module = sys.modules.get(package)
    spec = getattr(module, "__spec__", None)
    location = str(spec and (spec.origin or spec.submodule_search_locations))
    return module is not None and not any(each in location for each in _LIBRARY_DIRECTORIES)


def _get_reference(index: int) -> NoReturn:
    """Stand in a pickle for the look-up of `index`, which `_Unpickler` supplies."""
    raise NotImplementedError


class _Unpickler(pickle.Unpickler):
    def __init__(self, stream: io.BytesIO, references: list[object]) -> None:
        super().__init__(stream)
        self._references = references

    def find_class(self, module_name: str, name: str) -> Any:
        """Return what replaces `_get_reference`, the only object that is pickled by name."""
        return self._references.__getitem__


def _create_substitute(value: Any) -> object:
    """Return what the copy holds in place of `value`, which cannot be pickled."""
    if isinstance(value, io.IOBase):
        if value.closed or value.readable():
            return value
        return _NullFile()  # so that a log holds only the lines of training
    if isinstance(value, Iterator):
        return _refuse_iteration(type(value).__name__)
    return deepcopy(value) if hasattr(type(value), "__deepcopy__") else value


class _NullFile(io.TextIOBase):
    def write(self, data: Any) -> int:
        return len(data)


def _refuse_iteration(type_name: str) -> Iterator[NoReturn]:
    raise RuntimeError(
        f"evaluation cannot copy a {type_name}, and advancing it would change the training; "
        "advance it only in update, or when greedy is False"
    )
    yield


def _is_function_or_descriptor(value: object) -> bool:
    return hasattr(type(value), "__get__")


@lru_cache(maxsize=1024)
def _list_names(code: CodeType) -> frozenset[str]:
    """Return the names that `code` and its nested functions use, global variables among them."""
    nested = (_list_names(each) for each in code.co_consts if isinstance(each, CodeType))
    return frozenset(code.co_names).union(*nested)


def _read_variables(owner: Any) -> dict[str, Any]:
    """Return the variables of `owner`: a dict, a class, a function or a closure's cell."""
    if isinstance(owner, FunctionType):
        return {"__defaults__": owner.__defaults__}
    if isinstance(owner, CellType):
        with suppress(ValueError):  # the cell is empty
            return {"cell_contents": owner.cell_contents}
        return {}
    return dict(owner if isinstance(owner, dict) else vars(owner))


def _write_variables(owner: Any, values: dict[str, Any]) -> None:
    if isinstance(owner, dict):
        owner.update(values)
        return
    current = _read_variables(owner)
    for name, value in values.items():
        if name not in current or current[name] is not value:
            setattr(owner, name, value)


def _restore_variables(owner: Any, values: dict[str, Any]) -> None:
    for name in _read_variables(owner).keys() - values.keys():
        if isinstance(owner, dict):
            del owner[name]
        else:
            delattr(owner, name)
    _write_variables(owner, values)


def _unload_modules_except(names: set[str]) -> None:
    """Unload the helper modules that the copy was first to import, since it may have used them."""
    for name in get_user_modules().keys() - names:
        del sys.modules[name]
