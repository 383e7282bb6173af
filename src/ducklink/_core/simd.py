"""Eight float32 values that a kernel holds in SIMD registers, with `+`, `-`, `*` and `/` on them.

numba vectorises simple loops by itself, but cannot keep a block of a matrix product in registers. These
are LLVM's portable vector operations, so they compile for any processor. They work only inside kernels,
address a C-contiguous float32 array by its flat index, and check no bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 8

_INT = ir.IntType(32)
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
# numba supplies each definition's first argument, so callers do not match the signatures written here.
_instruction: Callable[[Any], Callable[..., Any]] = intrinsic


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="ducklink.Float32x8")


_vector = _VectorType()


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _define_operator(operation: Callable[..., Any], instruction: str) -> None:
    @type_callable(operation)
    def result_type(_context: Any) -> Any:
        return lambda left, right: _vector if left == right == _vector else None

    @lower_builtin(operation, _VectorType, _VectorType)
    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments, flags=["contract"])


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Where the first two arguments, an array and a flat index, point."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), _VECTOR.as_pointer())


def _shuffle(builder: Any, left: Any, right: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(left, right, ir.Constant(ir.VectorType(_INT, WIDTH), picks))


@_instruction
def load(_typing: Any, array: Any, _index: Any) -> Any:
    """The `WIDTH` values of `array` from the flat `index` on."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4, typ=_VECTOR)

    return _vector(array, types.intp), emit


@_instruction
def store(_typing: Any, array: Any, _index: Any, _values: Any) -> Any:
    """Write a vector to `array` from the flat `index` on."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(array, types.intp, _vector), emit


@_instruction
def prefetch(_typing: Any, array: Any, _index: Any) -> Any:
    """Start to bring an element of any array into the cache, without waiting for it."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, arguments), cgutils.voidptr_t)
        function_type = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
        for_reading, into_every_level, as_data = _INT(0), _INT(3), _INT(1)
        builder.call(function, [address, for_reading, into_every_level, as_data])

    return types.void(array, types.intp), emit


@_instruction
def broadcast(_typing: Any, _value: Any) -> Any:
    """A vector with `value` in every lane."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(ir.Undefined), arguments[0], _INT(0))
        return _shuffle(builder, first, first, [0] * WIDTH)

    return _vector(types.float32), emit


@_instruction
def clip(_typing: Any, _values: Any, _low: Any, _high: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        values, low, high = arguments
        values = builder.select(builder.fcmp_ordered(">", values, low), values, low)
        return builder.select(builder.fcmp_ordered("<", values, high), values, high)

    return _vector(_vector, _vector, _vector), emit


@_instruction
def sums(_typing: Any, vectors: Any) -> Any:
    """From a tuple of up to eight vectors, the one whose lane `i` is the sum of vector `i`, or else 0."""
    adjacent = ([0, 2, 8, 10, 4, 6, 12, 14], [1, 3, 9, 11, 5, 7, 13, 15])
    halves = ([0, 1, 2, 3, 8, 9, 10, 11], [4, 5, 6, 7, 12, 13, 14, 15])

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        level = cgutils.unpack_tuple(builder, arguments[0])
        level += [_VECTOR([0.0] * WIDTH)] * (WIDTH - len(level))
        for picks in (adjacent, adjacent, halves):
            level = [
                builder.fadd(*(_shuffle(builder, left, right, lanes) for lanes in picks))
                for left, right in zip(level[::2], level[1::2], strict=True)
            ]
        return level[0]

    return _vector(vectors), emit
