"""TOSA's elementwise operators, whose operands have one rank and broadcast."""

import numpy as np
from xdsl.ir import Operation

from ....evaluator.primitives.common.numbers import highest, is_integral, lowest
from ....evaluator.values import BOOL, DType
from ..building import numbers, shapes
from ..building.constants import array_in, attribute_of, number_of, word_of
from ..building.converter import Converter, name_of
from ..building.patterns import Lowerings
from ..building.reductions import is_neutral
from ..building.values import Value
from .quantised import WIDE, rounding_shift, saturate

LOWERINGS = Lowerings()

LOWERINGS.primitives(
    {
        "tosa.abs": "Abs",
        "tosa.ceil": "Ceil",
        "tosa.cos": "Cos",
        "tosa.equal": "Equal",
        "tosa.erf": "Erf",
        "tosa.exp": "Exp",
        "tosa.floor": "Floor",
        "tosa.greater": "Greater",
        "tosa.greater_equal": "GreaterEqual",
        "tosa.intdiv": "TruncateDiv",
        "tosa.log": "Log",
        "tosa.logical_and": "LogicalAnd",
        "tosa.logical_left_shift": "LeftShift",
        "tosa.logical_not": "LogicalNot",
        "tosa.logical_or": "LogicalOr",
        "tosa.logical_xor": "NotEqual",
        "tosa.pow": "Pow",
        "tosa.reciprocal": "Reciprocal",
        "tosa.rsqrt": "Rsqrt",
        "tosa.sigmoid": "Sigmoid",
        "tosa.sin": "Sin",
        "tosa.tanh": "Tanh",
    }
)
LOWERINGS.formula("tosa.clz")(numbers.count_leading_zeros)
LOWERINGS.formula("tosa.select")(Converter.select)

_WRAPPING = {
    "tosa.add": "Add",
    "tosa.sub": "Sub",
    "tosa.bitwise_and": "BitwiseAnd",
    "tosa.bitwise_or": "BitwiseOr",
    "tosa.bitwise_xor": "BitwiseXor",
}


@LOWERINGS.of(*_WRAPPING)
def _wrapping(b: Converter, op: Operation, x: Value, y: Value) -> Value:
    return numbers.wrapping(b, _WRAPPING[name_of(op)], x, y)


def ignores_nan(op: Operation, x: Value) -> bool:
    return word_of(op, "nan_mode") == "IGNORE" and not is_integral(x.dtype)


@LOWERINGS.of("tosa.const", elementwise=True)
def _const(b: Converter, op: Operation) -> Value:
    return b.constant(array_in(op, attribute_of(op, "values")))


@LOWERINGS.formula("tosa.identity")
def _identity(b: Converter, x: Value) -> Value:
    return x


@LOWERINGS.formula("tosa.bitwise_not")
def _bitwise_not(b: Converter, x: Value) -> Value:
    return b.apply("LogicalNot" if x.dtype == BOOL else "Invert", x)


@LOWERINGS.formula("tosa.logical_right_shift")
def _logical_right_shift(b: Converter, x: Value, shift: Value) -> Value:
    return numbers.on_unsigned(b, "RightShift", x, shift)


@LOWERINGS.of("tosa.arithmetic_right_shift")
def _right_shift(b: Converter, op: Operation, x: Value, shift: Value) -> Value:
    shifted = b.apply("RightShift", x, shift)
    if not number_of(op, "round"):
        return shifted
    # Adds the last bit that was shifted out.
    last_bit = b.apply("LeftShift", 1, b.apply("Maximum", b.apply("Sub", shift, 1), 0))
    is_set = b.apply("NotEqual", b.apply("BitwiseAnd", x, last_bit), 0)
    rounds_up = b.apply("LogicalAnd", is_set, b.apply("Greater", shift, 0))
    return b.apply("Add", shifted, b.cast(rounds_up, x.dtype))


@LOWERINGS.of("tosa.mul")
def _mul(b: Converter, op: Operation, x: Value, y: Value, shift: Value) -> Value:
    dtype = b.result_of(op).dtype
    if not is_integral(dtype) or is_neutral("Sum", shift):
        return numbers.wrapping(b, "Mul", b.cast(x, dtype), b.cast(y, dtype))
    product = b.apply("Mul", b.cast(x, WIDE), b.cast(y, WIDE))
    shift = shapes.reshape(b, b.cast(shift, WIDE), ())
    return b.cast(rounding_shift(b, product, shift), dtype)


@LOWERINGS.formula("tosa.negate")
def _negate(b: Converter, x: Value, zero_in: Value, zero_out: Value) -> Value:
    if not is_integral(x.dtype) or x.dtype == WIDE:
        return b.apply("Neg", x)
    negated = b.apply("Neg", numbers.offset(b, "Sub", b.cast(x, WIDE), zero_in))
    return saturate(b, numbers.offset(b, "Add", negated, zero_out), x.dtype)


@LOWERINGS.of("tosa.maximum", "tosa.minimum")
def _extreme(b: Converter, op: Operation, x: Value, y: Value) -> Value:
    name = name_of(op).removeprefix("tosa.").title()
    if ignores_nan(op, x):
        return numbers.extreme_number(b, name, x, y)
    if is_integral(x.dtype):
        return b.apply(name, x, y)
    return numbers.extreme(b, name, x, y)


@LOWERINGS.of("tosa.clamp")
def _clamp(b: Converter, op: Operation, x: Value) -> Value:
    low, high = number_of(op, "min_val"), number_of(op, "max_val")
    if x.dtype.kind == "u":
        low, high = (bound % 2 ** (8 * x.dtype.itemsize) for bound in (low, high))
    if ignores_nan(op, x):
        x = b.select(b.apply("IsNan", x), low, x)
    x = x if low == lowest(x.dtype) else b.apply("Maximum", low, x)
    return x if high == highest(x.dtype) else b.apply("Minimum", high, x)


@LOWERINGS.of("tosa.cast")
def _cast(b: Converter, op: Operation, x: Value) -> Value:
    dtype = b.result_of(op).dtype
    if dtype == BOOL and x.dtype != BOOL:
        return b.apply("NotEqual", x, 0)
    if is_integral(dtype) and not is_integral(x.dtype):
        return _nearest_integer(b, x, dtype)
    return b.cast(x, dtype)


def _nearest_integer(b: Converter, x: Value, dtype: DType) -> Value:
    """Rounds ties to even, and saturates."""
    x = b.apply("Rint", b.cast(x, np.dtype(np.float32)) if x.dtype.itemsize < 4 else x)
    # The highest integer may be no float, but the one after it is.
    too_high = b.apply("GreaterEqual", x, float(highest(dtype) + 1))
    within = b.select(too_high, 0, b.apply("Maximum", float(lowest(dtype)), x))
    return b.select(too_high, highest(dtype), b.cast(within, dtype))
