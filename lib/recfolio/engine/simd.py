"""A row of a matrix as one LLVM vector, for compiled code.

The whole row then lives in registers, on whatever vector instructions the processor has. Its
width is part of its type, so it is given as a tuple with one entry for each `LANES` numbers.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.extending import models, overload, register_model

intrinsic: Any = extending.intrinsic

LANES = 16
FUSED = ("contract",)  # a product and a sum may be one instruction; nothing is reordered


class Row(types.Type):
    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Row({dtype}, {width})")


@register_model(Row)
class _RowModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Row) -> None:
        number = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(number, kind.width))


def _pick(builder: Any, vector: Any, lanes: Any, second: Any = None) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), list(lanes))
    return builder.shuffle_vector(vector, second or vector, mask)


def _address(context: Any, builder: Any, matrix: Any, value: Any, at: Any, kind: Row) -> Any:
    vector = context.get_value_type(kind)
    data = context.make_array(matrix)(context, builder, value)
    first = builder.gep(data.data, [builder.mul(at, at.type(kind.width))])
    return builder.bitcast(first, vector.as_pointer())


@intrinsic
def load(_typing: Any, matrix: Any, at: Any, width: Any) -> Any:
    """Row ``at`` of a C-ordered matrix of exactly that width."""
    kind = Row(matrix.dtype, LANES * len(width))

    def build(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, matrix, values[0], values[1], kind), align=4)

    return kind(matrix, types.uint64, width), build


@intrinsic
def store(_typing: Any, matrix: Any, at: Any, row: Any) -> Any:
    def build(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        builder.store(
            values[2], _address(context, builder, matrix, values[0], values[1], row), align=4
        )

    return types.void(matrix, types.uint64, row), build


def _products(builder: Any, left: Any, right: Any) -> Any:
    """`LANES` partial sums of the dot product."""
    total = None
    for start in range(0, left.type.count, LANES):
        a, b = (_pick(builder, row, range(start, start + LANES)) for row in (left, right))
        product = builder.fmul(a, b, flags=FUSED)
        total = product if total is None else builder.fadd(total, product, flags=FUSED)
    return total


def _fold(builder: Any, sums: Any, size: int) -> Any:
    """Add one half to the other, until ``size`` lanes are left."""
    while (half := sums.type.count // 2) >= size:
        sums = builder.fadd(*(_pick(builder, sums, range(at, at + half)) for at in (0, half)))
    return sums


@intrinsic
def dot(_typing: Any, left: Any, right: Any) -> Any:
    def build(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        total = _fold(builder, _products(builder, *values), 1)
        return builder.extract_element(total, ir.IntType(32)(0))

    return left.dtype(left, right), build


@intrinsic
def four_dots(_typing: Any, x: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """A row of x · a, x · b, x · c and x · d. Adding them up together halves the work."""

    def build(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        def merge(first: Any, second: Any, pattern: tuple[int, ...]) -> Any:
            lanes = [group + lane for group in range(0, LANES, 4) for lane in pattern]
            low, high = (_pick(builder, first, np.add(lanes, up).tolist(), second) for up in (0, 2))
            return builder.fadd(low, high)

        sums = [_products(builder, values[0], row) for row in values[1:]]
        pairs = (merge(sums[at], sums[at + 1], (0, LANES, 1, LANES + 1)) for at in (0, 2))
        return _fold(builder, merge(next(pairs), next(pairs), (0, 1, LANES, LANES + 1)), 4)

    return Row(x.dtype, 4)(x, a, b, c, d), build


def _define(operation: Callable[..., Any], instruction: str) -> None:
    """``row op row`` and ``number op row``, lane by lane."""

    @intrinsic
    def apply(_typing: Any, left: Any, right: Any) -> Any:
        def build(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            a, b = values
            if not isinstance(left, Row):
                a = builder.insert_element(b.type(None), a, ir.IntType(32)(0))
                a = _pick(builder, a, [0] * right.width)
            return getattr(builder, instruction)(a, b, flags=FUSED)

        return right(left if isinstance(left, Row) else right.dtype, right), build

    @overload(operation, jit_options={"forceinline": True})
    def _(left: Any, right: Any) -> Any:
        def on_rows(left: Any, right: Any) -> Any:
            return apply(left, right)

        return on_rows if isinstance(right, Row) else None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
