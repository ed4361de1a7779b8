"""Compiles a function over `NamedTuple`s with numba, and caches the machine code on disk.

numba is imported on first use. Compiled code checks no bounds and does not see Ctrl+C, so callers
validate their arguments first and keep each call to a few milliseconds.
"""

import hashlib
import inspect
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import platformdirs

from engine.compilable import COMPILABLE_FUNCTIONS
from policies.compilation.vectors import register_vectors

Function = TypeVar("Function", bound=Callable[..., Any])
Fields = TypeVar("Fields")

CACHE_LIFETIME_SECONDS = 14 * 24 * 3600  # for the code of sources that have changed since
# Inlined callees that cannot raise ZeroDivisionError let LLVM drop most reference counting.
_JIT_OPTIONS: Any = {"forceinline": True, "error_model": "numpy"}
_SOURCE_ROOT = Path(__file__).parent.parent.parent
_compiled_functions: dict[object, Any] = {}
_method_signatures: dict[str, inspect.Signature] = {}


def _hash_text(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def _hash_sources() -> str:
    """Hash all source files for the cache key, since numba checks only a function's own file."""
    paths = sorted(
        path for name in ("engine", "policies") for path in (_SOURCE_ROOT / name).rglob("*.py")
    )
    return _hash_text(
        repr([(path, path.stat().st_size, path.stat().st_mtime_ns) for path in paths])
    )


# Taken on import: a process that outlives an edit must not store its old code under the new key.
_SOURCE_HASH = _hash_sources()


def is_compilable(value: object) -> bool:
    return isinstance(value, tuple) and hasattr(value, "_fields")


def borrow_arrays(value: Fields) -> Fields:
    """Return `value`, a `NamedTuple`. In compiled code, its arrays become views without an owner.

    numba updates an atomic reference count whenever an owned array is passed or sliced, which
    would take three quarters of a tabular step. The views are valid only while `value` is alive.
    """
    return value


def compile_function(function: Function, *arguments: Any) -> Function:
    """Compile `function` to machine code that gives the same results and releases the GIL.

    Call the result only with the types of `arguments`: it skips numba's dispatch on types, which
    takes as long as a thousand steps.
    """
    import numba

    signature = tuple(map(numba.typeof, arguments))
    if (function, signature) not in _compiled_functions:
        classes = set(_find_tuple_classes(arguments))
        _register_borrow_arrays()
        register_vectors()
        for callee in COMPILABLE_FUNCTIONS:
            _register_function(callee)
        for cls in classes:
            for name, method in inspect.getmembers(cls, inspect.isfunction):
                if not name.startswith("_"):
                    _register_method(name, inspect.signature(method))

        # Code from elsewhere, such as a notebook, can change without changing `_SOURCE_HASH`.
        is_ours = all(each.__module__.startswith(("engine.", "policies.")) for each in classes)
        # After an edit, a module that is imported late can be newer than the cached code.
        is_cacheable = is_ours and _hash_sources() == _SOURCE_HASH
        key = f"{function.__qualname__} {signature} {sys.version} {numba.__version__}"
        directory = _create_cache_directory(_hash_text(key)) if is_cacheable else None
        _compiled_functions[function, signature] = _load_or_compile(function, signature, directory)
    return cast(Function, _compiled_functions[function, signature].get_overload(signature))


def _load_or_compile(function: Any, signature: tuple[Any, ...], directory: Path | None) -> Any:
    """Return numba's dispatcher of `function`, whatever the state of the cache in `directory`."""
    from numba.core.errors import NumbaError

    if directory:
        for _ in range(2):  # the second attempt replaces damaged files
            try:
                return _create_dispatcher(function, signature, directory)
            except NumbaError:  # the fault is in `function`
                raise
            except Exception:  # unpickling a damaged file can raise any type
                shutil.rmtree(directory, ignore_errors=True)
    return _create_dispatcher(function, signature, None)


def _create_dispatcher(function: Any, signature: tuple[Any, ...], directory: Path | None) -> Any:
    """Compile `function` for `signature`, through the cache in `directory` unless that is None."""
    import numba

    config: Any = numba.config
    previous_directory, config.CACHE_DIR = config.CACHE_DIR, str(directory or "")
    try:
        dispatcher = numba.njit(cache=bool(directory), nogil=True, **_JIT_OPTIONS)(function)
    finally:
        config.CACHE_DIR = previous_directory
    try:
        dispatcher.compile(signature)
    except OSError:
        if not dispatcher.signatures:  # otherwise only saving failed, as on a full disk
            raise
    return dispatcher


def _find_tuple_classes(values: tuple[Any, ...]) -> Iterator[type]:
    for value in filter(is_compilable, values):
        yield type(value)
        yield from _find_tuple_classes(value)


@cache
def _register_function(function: Callable[..., Any]) -> None:
    from numba.extending import register_jitable

    register_jitable(**_JIT_OPTIONS)(function)


@cache
def _register_borrow_arrays() -> None:
    from numba import carray, njit, types  # type: ignore[attr-defined]
    from numba.extending import overload

    @njit(locals={"address": types.voidptr}, **_JIT_OPTIONS)  # type: ignore[untyped-decorator]
    def create_view(array: Any) -> Any:
        address = array.ctypes.data
        return carray(address, array.shape, array.dtype)

    def format_copy(source: str, kind: Any, namespace: dict[str, Any]) -> str:
        """Return code that copies `source`, since compiled code cannot map over a tuple."""
        if isinstance(kind, types.NamedTuple | types.NamedUniTuple):
            namespace[constructor := f"create_tuple_{len(namespace)}"] = kind.instance_class
            fields = (
                format_copy(f"{source}[{index}]", field, namespace)
                for index, field in enumerate(kind.types)
            )
            return f"{constructor}({', '.join(fields)})"
        is_plain_array = isinstance(kind, types.Array) and kind.layout == "C" and kind.mutable
        return f"create_view({source})" if is_plain_array else source

    @overload(borrow_arrays, jit_options=_JIT_OPTIONS, strict=False)
    def implement_borrow_arrays(value: Any) -> Any:
        namespace = {"create_view": create_view, "__name__": __name__}
        return eval(f"lambda value: {format_copy('value', value, namespace)}", namespace)


def _register_method(name: str, signature: inspect.Signature) -> None:
    """Let compiled code call the method `name` of any `NamedTuple` that has one."""
    from numba import types
    from numba.extending import overload_method

    def get_method(self: Any, *arguments: Any) -> Any:
        return getattr(self.instance_class, name, None)

    if name not in _method_signatures:
        get_method.__signature__ = _method_signatures[name] = signature  # type: ignore[attr-defined]
        options: Any = {"strict": False, "jit_options": _JIT_OPTIONS}
        overload_method(types.BaseNamedTuple, name, **options)(get_method)
    if len(signature.parameters) != len(_method_signatures[name].parameters):
        raise TypeError(f"every compiled method named {name} must take {_method_signatures[name]}")


def _create_cache_directory(name: str) -> Path | None:
    """Create and return the cache directory `name`, or return None if it cannot be written.

    Each signature has its own: two processes that add to one numba index can swap their code.
    """
    root = platformdirs.user_cache_path("rlbook-tui", appauthor=False) / "compiled"
    directory = root / _SOURCE_HASH / name
    try:
        directory.mkdir(parents=True, exist_ok=True)
        (directory / "writable").touch()
    except OSError:
        return None
    with suppress(OSError):
        for other in root.iterdir():
            is_expired = other.stat().st_mtime < time.time() - CACHE_LIFETIME_SECONDS
            if is_expired and other.name != _SOURCE_HASH:
                shutil.rmtree(other)
    return directory
