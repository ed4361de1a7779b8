"""Reading a pickle of numbers, text, containers and numpy arrays without running anything in it."""

import pickle
import re
from io import BytesIO
from typing import Any

import numpy as np

from engine import InputError
from engine.arrays import Floats


class _DType:
    """A replacement for `numpy.dtype`, so that a file never reaches numpy's own constructors."""

    def __init__(self, code: str, *flags: object) -> None:
        if not re.fullmatch(r"f[248]|[iu][1248]|b1", code):
            raise InputError(f"it holds numpy values of type {code!r} instead of numbers")
        self._code, self._byte_order = code, "<"

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._byte_order = ">" if state[1] == ">" else "<"

    def decode_values(self, data: bytes) -> Floats:
        return np.frombuffer(data, self._byte_order + self._code).astype(float)


class PickledArray:
    """A replacement for `numpy.ndarray`, which pickles as an empty array and then its state."""

    values: Floats = np.zeros(0)

    def __init__(self, *arguments: object) -> None:
        pass

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        _, shape, dtype, is_fortran_order, data = state
        self.values = dtype.decode_values(data).reshape(
            shape, order="F" if is_fortran_order else "C"
        )


class _Ignored:
    """A replacement for an object that is no part of a table."""

    def __init__(self, *arguments: object) -> None:
        pass

    def __setstate__(self, state: object) -> None:
        pass


def _create_refusal(name: str) -> type:
    """Return a stand-in for the global `name`, which a pickle may hold but not call."""

    def refuse_call(*arguments: object, **keywords: object) -> None:
        raise InputError(f"refused: it asks to run {name}; save only a dict or an array of numbers")

    return type("Refused", (), {"__new__": refuse_call})


def _read_buffer(data: bytes, dtype: _DType, shape: tuple[int, ...], order: str) -> PickledArray:
    array = PickledArray()
    array.__setstate__((1, shape, dtype, order == "F", data))
    return array


_NUMPY_REPLACEMENTS = {
    "dtype": _DType,
    "ndarray": PickledArray,
    "_reconstruct": PickledArray,
    "_frombuffer": _read_buffer,
    "scalar": lambda dtype, data: float(dtype.decode_values(data)[0]),
}
_OTHER_REPLACEMENTS: dict[tuple[str, str], Any] = {
    ("_codecs", "encode"): lambda text, encoding: text.encode("latin-1"),  # bytes, in protocol 2
    ("collections", "OrderedDict"): lambda: {},
    ("collections", "defaultdict"): lambda *factory: {},
    ("functools", "partial"): _Ignored,  # as the factory of a defaultdict
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module.partition(".")[0] == "numpy" and name in _NUMPY_REPLACEMENTS:
            replacement: Any = _NUMPY_REPLACEMENTS[name]
        elif (module, name) in _OTHER_REPLACEMENTS:
            replacement = _OTHER_REPLACEMENTS[module, name]
        else:
            return _create_refusal(f"{module}.{name}")
        # A new function each time, since a pickle can set attributes on whatever it is given.
        return lambda *arguments: replacement(*arguments)


def is_pickle(data: bytes) -> bool:
    """Return whether `data` starts as a pickle of protocol 2 or later does."""
    return data.startswith(pickle.PROTO)


def load_pickle(data: bytes) -> object:
    """Unpickle `data`, with arrays as `PickledArray`s and numpy scalars as floats."""
    try:
        return _Unpickler(BytesIO(data)).load()
    except InputError:
        raise
    except Exception:  # a damaged pickle can raise nearly anything
        raise InputError("this is neither a saved state_dict nor a whole pickled table") from None
