"""Vectors of 64 floats, which compiled code keeps in the processor's vector registers.

numba would allocate an array for each of numpy's operations, and a loop over the elements is about
half as fast as this and takes seconds more to compile. Vectors support `+`, `-` and `*`, and
`number * vector`. The functions below define what the machine code does, up to rounding.
"""

import inspect
import operator
from collections.abc import Callable
from functools import cache
from math import prod
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.compilable import compilable

VECTOR_LENGTH = 64
_CACHE_LINE_BYTES = 64

Index = int | tuple[int, ...]


def allocate_vectors(*shape: int) -> Floats:
    """Return zero vectors in `shape`, aligned so that no instruction reads two cache lines."""
    size = prod(shape) * VECTOR_LENGTH
    buffer = np.zeros(size + _CACHE_LINE_BYTES, np.float32)
    start = -buffer.ctypes.data % _CACHE_LINE_BYTES // buffer.itemsize
    return buffer[start : start + size].reshape(*shape, VECTOR_LENGTH)


def copy_vectors(source: Floats) -> Floats:
    vectors = allocate_vectors(*source.shape[:-1])
    vectors[:] = source
    return vectors


def is_aligned(vectors: Floats) -> bool:
    """Return whether `vectors` has the type and the layout that `allocate_vectors` gives."""
    is_plain = vectors.dtype == np.float32 and vectors.flags.c_contiguous
    return is_plain and vectors.ctypes.data % _CACHE_LINE_BYTES == 0


def load_vector(vectors: Floats, index: Index) -> Floats:
    return np.array(vectors[index])


def store_vector(vectors: Floats, index: Index, vector: Floats) -> None:
    vectors[index] = vector


def keep_where_positive(vector: Floats, condition: Floats) -> Floats:
    """Return the elements of `vector` where `condition` is positive, and 0 elsewhere."""
    return np.where(condition > 0, vector, 0)


@compilable
def relu(vector: Floats) -> Floats:
    return keep_where_positive(vector, vector)


def sum_vector(vector: Floats) -> float:
    return float(vector.sum())


@cache
def register_vectors() -> None:
    """Give numba the type and the machine code of each operation, through its extension API."""
    from llvmlite import ir
    from numba import types
    from numba.core import cgutils
    from numba.extending import lower_builtin, models, register_model, type_callable

    class Vector(types.Type):
        pass

    vector_type, llvm_type = Vector("vector"), ir.VectorType(ir.FloatType(), VECTOR_LENGTH)
    register_model(Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, llvm_type))

    def register_operation(
        function: Any, result: Any, kinds: tuple[Any, ...], emit: Callable[..., Any]
    ) -> None:
        def get_result_type(*arguments: Any) -> Any:
            is_match = len(arguments) == len(kinds) and all(map(isinstance, arguments, kinds))
            return result if is_match else None

        get_result_type.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
        type_callable(function)(lambda context: get_result_type)
        lower_builtin(function, *kinds)(emit)

    def get_pointer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array_type, index_type = signature.args[:2]
        pairs = [(values[1], index_type)]
        if isinstance(index_type, types.UniTuple | types.Tuple):
            pairs = list(
                zip(cgutils.unpack_tuple(builder, values[1]), index_type.types, strict=True)
            )
        indices = [context.cast(builder, *pair, types.intp) for pair in pairs]
        array = context.make_array(array_type)(context, builder, values[0])
        first = [*indices, context.get_constant(types.intp, 0)]
        pointer = cgutils.get_item_pointer(context, builder, array_type, array, first)
        return builder.bitcast(pointer, llvm_type.as_pointer())

    def select_elements(builder: Any, vector: Any, indices: list[int]) -> Any:
        mask = ir.Constant(ir.VectorType(ir.IntType(32), len(indices)), indices)
        return builder.shuffle_vector(vector, vector, mask)

    def emit_load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(get_pointer(context, builder, signature, values), align=4)

    def emit_store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], get_pointer(context, builder, signature, values), align=4)
        return context.get_dummy_value()

    def emit_keep(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        zeros = llvm_type(None)
        return builder.select(builder.fcmp_ordered(">", values[1], zeros), values[0], zeros)

    def emit_scale(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        factor = context.cast(builder, values[0], signature.args[0], types.float32)
        first = builder.insert_element(llvm_type(None), factor, ir.IntType(32)(0))
        return builder.fmul(select_elements(builder, first, [0] * VECTOR_LENGTH), values[1])

    def emit_sum(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = values[0]
        while half := vector.type.count // 2:
            low, high = list(range(half)), list(range(half, 2 * half))
            vector = builder.fadd(*(select_elements(builder, vector, each) for each in (low, high)))
        return builder.extract_element(vector, ir.IntType(32)(0))

    def create_emitter(instruction: str) -> Callable[..., Any]:
        return lambda context, builder, signature, values: getattr(builder, instruction)(*values)

    register_operation(load_vector, vector_type, (types.Array, types.Type), emit_load)
    register_operation(store_vector, types.none, (types.Array, types.Type, Vector), emit_store)
    register_operation(keep_where_positive, vector_type, (Vector, Vector), emit_keep)
    register_operation(sum_vector, types.float32, (Vector,), emit_sum)
    register_operation(operator.mul, vector_type, (types.Float, Vector), emit_scale)
    for function, instruction in {
        operator.add: "fadd",
        operator.iadd: "fadd",
        operator.sub: "fsub",
        operator.mul: "fmul",
    }.items():
        register_operation(function, vector_type, (Vector, Vector), create_emitter(instruction))
