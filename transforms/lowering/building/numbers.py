"""MLIR's arithmetic where MindSpore's primitive of the same name is not enough.

An MLIR integer has no sign: each op reads it as it likes. Here it is stored signed, and
`i1` as a bool.
"""

import numpy as np

from ....evaluator.primitives.common.numbers import is_integral
from ....evaluator.values import BOOL, DType
from . import shapes
from .converter import Converter
from .values import Type, Value, dtype_id


def signed(b: Converter, x: Value) -> Value:
    """`x` read as a signed number: `true` is -1."""
    return b.apply("Neg", b.cast(x, np.dtype(np.int8))) if x.dtype == BOOL else x


def unsigned(b: Converter, x: Value) -> Value:
    return b.cast(x, np.dtype(f"u{x.dtype.itemsize}"))


def truncate(b: Converter, x: Value, dtype: DType) -> Value:
    """The low bits of the integer `x`."""
    if dtype == BOOL and x.dtype != BOOL:
        return b.apply("NotEqual", b.apply("BitwiseAnd", x, 1), 0)
    return b.cast(x, dtype)


def convert(b: Converter, x: Value, dtype: DType, *, is_signed: bool = True) -> Value:
    """The number `x` in another dtype. `is_signed` is for integers on either side."""
    if x.dtype == dtype:
        return x
    if is_integral(x.dtype):
        x = signed(b, x) if is_signed else unsigned(b, x)
        return truncate(b, x, dtype) if is_integral(dtype) else b.cast(x, dtype)
    if is_integral(dtype):
        through = np.dtype(f"{'i' if is_signed else 'u'}{dtype.itemsize}")
        return truncate(b, b.cast(x, through), dtype)
    return b.cast(x, dtype)


def bitcast(b: Converter, x: Value, dtype: DType) -> Value:
    if x.dtype == dtype:
        return x
    type = Type.tensor(dtype, x.type.shape)
    return b.primitive("ViewDtype", [x, dtype_id(dtype)], type)


_ON_BOOLS = {
    "Add": "NotEqual",
    "Sub": "NotEqual",
    "Mul": "LogicalAnd",
    "BitwiseAnd": "LogicalAnd",
    "BitwiseOr": "LogicalOr",
    "BitwiseXor": "NotEqual",
}


def wrapping(b: Converter, name: str, x: Value, y: Value) -> Value:
    """An operation that does not care about signs, on numbers of any dtype."""
    return b.apply(_ON_BOOLS[name] if x.dtype == BOOL else name, x, y)


def extreme(b: Converter, name: str, x: Value, y: Value) -> Value:
    """`Maximum` or `Minimum` of signed integers, or of floats as IEEE 754-2019 has it.

    There NaN wins, and -0 is less than +0. MindSpore keeps only a second operand's NaN.
    """
    if is_integral(x.dtype):
        return truncate(b, b.apply(name, signed(b, x), signed(b, y)), x.dtype)
    if y.splat is not None:
        x, y = y, x
    result = b.apply(name, x, y)
    if (known := x.splat) is not None and not np.isnan(known):
        if known != 0:
            return result
        if name == "Maximum" and not np.signbit(known):
            return b.apply("Add", result, 0)
    negative = b.apply("Less", b.apply("Reciprocal", x), 0)
    yields = negative if name == "Maximum" else b.apply("LogicalNot", negative)
    tie = b.select(b.apply("Equal", x, y), b.select(yields, y, x), result)
    return b.select(b.apply("IsNan", x), x, tie)


def extreme_number(b: Converter, name: str, x: Value, y: Value) -> Value:
    """`Maximum` or `Minimum` of floats, where any number beats NaN."""
    wins = b.apply("Greater" if name == "Maximum" else "Less", x, y)
    return b.select(b.apply("LogicalOr", wins, b.apply("IsNan", y)), x, y)


def on_unsigned(b: Converter, name: str, x: Value, y: Value) -> Value:
    """A primitive on integers that are read as unsigned."""
    return truncate(b, b.apply(name, unsigned(b, x), unsigned(b, y)), x.dtype)


def offset(b: Converter, name: str, x: Value, zero_point: Value) -> Value:
    """Adds or subtracts a zero point: a tensor of one element, which is usually 0."""
    if (known := zero_point.splat) is None:
        return b.apply(name, x, b.cast(shapes.reshape(b, zero_point, ()), x.dtype))
    return b.apply(name, x, b.cast(b.constant(known), x.dtype)) if known else x


def round_half_away(b: Converter, x: Value) -> Value:
    whole = b.apply("Trunc", x)
    away = b.apply("GreaterEqual", b.apply("Abs", b.apply("Sub", x, whole)), 0.5)
    return b.select(away, b.apply("Add", whole, b.apply("Sign", x)), whole)


def count_ones(b: Converter, x: Value) -> Value:
    if x.dtype == BOOL:
        return x
    counts = Type.tensor(np.dtype(np.uint8), x.type.shape)
    return b.cast(b.primitive("PopulationCount", [x], counts), x.dtype)


def count_leading_zeros(b: Converter, x: Value) -> Value:
    if x.dtype == BOOL:
        return b.apply("LogicalNot", x)
    width, shift = 8 * x.dtype.itemsize, 1
    while shift < width:
        # Sets every bit below the highest one. A negative number has no zero to count.
        x, shift = b.apply("BitwiseOr", x, b.apply("RightShift", x, shift)), 2 * shift
    return b.apply("Sub", width, count_ones(b, x))
