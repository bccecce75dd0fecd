"""How StableHLO orders floats, complex numbers and booleans."""

import numpy as np

from ....dialect.external.stablehlo.attributes import Direction
from ....evaluator.primitives.common.numbers import is_floating
from ....evaluator.values import BOOL
from ..building import numbers
from ..building.converter import Converter
from ..building.values import Value
from .elementwise import imaginary_part, is_complex, real_part

_PRIMITIVES = {
    Direction.EQ: "Equal",
    Direction.NE: "NotEqual",
    Direction.GE: "GreaterEqual",
    Direction.GT: "Greater",
    Direction.LE: "LessEqual",
    Direction.LT: "Less",
}


def total_order_key(b: Converter, x: Value) -> Value:
    """Integers in the order of -NaN < -inf < -0 < +0 < +inf < +NaN."""
    if not is_floating(x.dtype):
        return x
    bits = numbers.bitcast(b, x, np.dtype(f"i{x.dtype.itemsize}"))
    mirrored = b.apply("BitwiseXor", bits, np.iinfo(bits.dtype).max)
    return b.select(b.apply("Less", bits, 0), mirrored, bits)


def compare(b: Converter, direction: Direction, x: Value, y: Value) -> Value:
    """Complex numbers are ordered by their real parts, and then by the others."""
    primitive = _PRIMITIVES[direction]
    if direction in (Direction.EQ, Direction.NE):
        return b.apply(primitive, x, y)
    if is_complex(x):
        reals = real_part(b, x), real_part(b, y)
        on_a_tie = b.apply(primitive, imaginary_part(b, x), imaginary_part(b, y))
        return b.select(b.apply("Equal", *reals), on_a_tie, b.apply(primitive, *reals))
    if x.dtype == BOOL:
        x, y = (b.cast(flags, np.dtype(np.int32)) for flags in (x, y))
    return b.apply(primitive, x, y)


def maximum(b: Converter, x: Value, y: Value) -> Value:
    if is_complex(x):
        return b.select(compare(b, Direction.GT, x, y), x, y)
    if x.dtype == BOOL:
        return b.apply("LogicalOr", x, y)
    return numbers.extreme(b, "Maximum", x, y)


def minimum(b: Converter, x: Value, y: Value) -> Value:
    if is_complex(x):
        return b.select(compare(b, Direction.LT, x, y), x, y)
    if x.dtype == BOOL:
        return b.apply("LogicalAnd", x, y)
    return numbers.extreme(b, "Minimum", x, y)
