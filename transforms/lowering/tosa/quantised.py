"""TOSA's fixed-point arithmetic, computed in 64 bits."""

import numpy as np
from xdsl.ir import Operation

from ....evaluator.primitives.common.numbers import highest, lowest
from ....evaluator.values import DType
from ..building import numbers, shapes
from ..building.constants import number_of, word_of
from ..building.converter import Converter
from ..building.patterns import Lowerings
from ..building.values import Value

LOWERINGS = Lowerings()

WIDE = np.dtype(np.int64)


def rounding_shift(b: Converter, x: Value, shift: Value) -> Value:
    """`x / 2**shift` to the nearest integer, with ties upwards."""
    half = b.apply("RightShift", b.apply("LeftShift", 1, shift), 1)
    return b.apply("RightShift", b.apply("Add", x, half), shift)


def saturate(b: Converter, x: Value, dtype: DType) -> Value:
    x = b.apply("Minimum", highest(dtype), b.apply("Maximum", lowest(dtype), x))
    return b.cast(x, dtype)


def _scale(
    b: Converter, x: Value, multiplier: Value, shift: Value, rounds_twice: bool
) -> Value:
    """`x * multiplier / 2**shift`."""
    x, multiplier, shift = (b.cast(value, WIDE) for value in (x, multiplier, shift))
    product = b.apply("Mul", x, multiplier)
    if rounds_twice:
        early = b.select(b.apply("Less", x, 0), b.scalar(-(1 << 30), WIDE), 1 << 30)
        product = b.apply(
            "Add", product, b.select(b.apply("Greater", shift, 31), early, 0)
        )
    return rounding_shift(b, product, shift)


def _rounds_twice(op: Operation) -> bool:
    return word_of(op, "rounding_mode") == "DOUBLE_ROUND"


@LOWERINGS.of("tosa.apply_scale", elementwise=True)
def _apply_scale(
    b: Converter, op: Operation, x: Value, multiplier: Value, shift: Value
) -> Value:
    scaled = _scale(b, x, multiplier, shift, _rounds_twice(op))
    return b.cast(scaled, b.result_of(op).dtype)


@LOWERINGS.of("tosa.rescale")
def _rescale(b: Converter, op: Operation, *operands: Value) -> Value:
    x, multiplier, shift, zero_in, zero_out = operands
    signed_in = not number_of(op, "input_unsigned")
    signed_out = not number_of(op, "output_unsigned")
    x, zero_in = (
        numbers.convert(b, v, WIDE, is_signed=signed_in) for v in (x, zero_in)
    )
    zero_out = numbers.convert(b, zero_out, WIDE, is_signed=signed_out)
    rounds_twice = bool(number_of(op, "scale32")) and _rounds_twice(op)
    result = numbers.offset(b, "Sub", x, zero_in)
    result = _scale(b, result, multiplier, shift, rounds_twice)
    result = numbers.offset(b, "Add", result, zero_out)
    dtype = b.result_of(op).dtype
    bounded = np.dtype(f"{'i' if signed_out else 'u'}{dtype.itemsize}")
    result = b.cast(saturate(b, result, bounded), dtype)
    return result if x.shape else shapes.reshape(b, result, ())


@LOWERINGS.of("tosa.table")
def _table(b: Converter, op: Operation, x: Value, table: Value) -> Value:
    """An `i8` is looked up. An `i16` lies between two entries, 128 steps apart."""
    place = b.apply("Sub", b.cast(x, WIDE), lowest(x.dtype))
    if x.dtype.itemsize == 1:
        return shapes.take(b, table, place, 0)
    table, entry = b.cast(table, WIDE), b.apply("RightShift", place, 7)
    base = shapes.take(b, table, entry, 0)
    slope = b.apply("Sub", shapes.take(b, table, b.apply("Add", entry, 1), 0), base)
    rise = b.apply("Mul", slope, b.apply("BitwiseAnd", place, 127))
    return b.cast(
        b.apply("Add", b.apply("Mul", base, 128), rise), b.result_of(op).dtype
    )
