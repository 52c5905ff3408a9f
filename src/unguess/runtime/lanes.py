"""A vector of floats that compiled loops keep in registers.

A person's or an item's work is a few dozen grid points, too short for the compiler to vectorise
well by itself. Lanes take arithmetic, `min`, `max` and `>` as numbers do, and mix with numbers.
LLVM maps the operations to whatever vector instructions the machine has.
"""

import ctypes
import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, lower_cast, models, register_model, type_callable

from unguess.runtime.arrays import Floats

LANES = 8
"""Tables are padded to a multiple of this many columns."""

_LINE, _PAGE = 64, 4096

VECTOR = ir.VectorType(ir.DoubleType(), LANES)


def widened(count: int) -> int:
    return -(-count // LANES) * LANES


def aligned(rows: int, columns: int) -> Floats:
    """An empty array that starts on a cache line, so that no vector straddles two."""
    return _starting_on(_LINE, (rows, columns), float)


def zeros_apart(*shape: int, dtype: type = float) -> Any:
    """For what a loop writes often, on a page of its own.

    Threads would fight over a neighbour's cache line, and a vector across two pages is many times slower.
    """
    zeros = _starting_on(_PAGE, shape, dtype)
    zeros.fill(0)
    return zeros


def _starting_on(boundary: int, shape: tuple[int, ...], dtype: type) -> Any:
    memory = np.empty(math.prod(shape) + boundary // 4)  # Doubles, with room for a boundary at either end.
    start = -ctypes.addressof(ctypes.c_char.from_buffer(memory.data)) % boundary  # `.ctypes` is slower.
    return np.ndarray(shape, dtype, memory, start)


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name=f"Lanes{LANES}")

    def unify(self, typing: Any, other: Any) -> Any:
        """A sum may start from a plain number."""
        return self if isinstance(other, types.Number) else None


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, VECTOR)


lanes = _Lanes()


@lower_cast(types.Number, _Lanes)
def _in_every_lane(context: Any, builder: Any, source: Any, target: Any, number: Any) -> Any:
    number = context.cast(builder, number, source, types.float64)
    return _picked(builder, builder.insert_element(VECTOR(None), number, ir.IntType(32)(0)), [0] * LANES)


def _picked(builder: Any, values: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(values, values, ir.VectorType(ir.IntType(32), LANES)(order))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind = signature.args[0]
    table = context.make_array(kind)(context, builder, arguments[0])
    place = [context.cast(builder, arguments[i], signature.args[i], types.intp) for i in (1, 2)]
    return builder.bitcast(
        cgutils.get_item_pointer(context, builder, kind, table, place), VECTOR.as_pointer()
    )


@intrinsic
def load(typing: Any, table: Any, row: Any, column: Any) -> Any:
    """`table[row, column : column + LANES]`, with no check of bounds."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return lanes(table, row, column), generate


@intrinsic
def store(typing: Any, table: Any, row: Any, column: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = context.cast(builder, arguments[3], signature.args[3], lanes)
        builder.store(vector, _address(context, builder, signature, arguments), align=8)

    return types.none(table, row, column, values), generate


@intrinsic
def prefetch(typing: Any, table: Any, row: Any, column: Any) -> Any:
    """Bring lanes into the cache before they are used. They may lie past the end of the table."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, arguments), cgutils.voidptr_t)
        given = [address, *map(ir.IntType(32), (0, 3, 1))]  # To read, to keep near, and as data.
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in given])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), given)

    return types.none(table, row, column), generate


def arithmetic(instruction: str, builder: Any, left: Any, right: Any) -> Any:
    """A product may fuse with a sum, but nothing is reordered."""
    return getattr(builder, instruction)(left, right, flags=["contract"])


def _chosen(comparison: str, builder: Any, left: Any, right: Any) -> Any:
    """As in Python, a NaN on the left stays."""
    return builder.select(builder.fcmp_ordered(comparison, right, left), right, left)


def _exceeds(builder: Any, left: Any, right: Any) -> Any:
    """1 or 0."""
    return builder.uitofp(builder.fcmp_ordered(">", left, right), VECTOR)


def _define(function: Callable[..., Any], emit: Callable[..., Any]) -> None:
    def result(left: Any, right: Any) -> Any:
        return lanes if lanes in (left, right) else None

    def generate(context: Any, builder: Any, signature: Any, pair: Any) -> Any:
        typed = zip(pair, signature.args, strict=True)
        return emit(builder, *(context.cast(builder, value, kind, lanes) for value, kind in typed))

    type_callable(function)(lambda typing: result)
    for kinds in ((_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes)):
        lower_builtin(function, *kinds)(generate)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define(getattr(operator, _name), partial(arithmetic, _instruction))
    _define(getattr(operator, f"i{_name}"), partial(arithmetic, _instruction))
_define(min, partial(_chosen, "<"))
_define(max, partial(_chosen, ">"))
_define(operator.gt, _exceeds)


def _across_lanes(emit: Callable[..., Any]) -> Callable[[Any], float]:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values, apart = context.cast(builder, arguments[0], signature.args[0], lanes), LANES
        while apart := apart // 2:
            values = emit(builder, values, _picked(builder, values, [lane ^ apart for lane in range(LANES)]))
        return builder.extract_element(values, ir.IntType(32)(0))

    return intrinsic(lambda typing, values: (types.float64(values), generate))


summed, largest = _across_lanes(partial(arithmetic, "fadd")), _across_lanes(partial(_chosen, ">"))
