"""StableHLO's elementwise arithmetic, logic and comparisons.

Where the specification leaves a result open, such as a division by zero, it is XLA's.
"""

from functools import partial

import numpy as np

from ....dialect.external import chlo
from ....dialect.external.stablehlo.attributes import Ordering
from ....dialect.external.stablehlo.elementwise import (
    ClampOp,
    CompareOp,
    ConstantOp,
    SelectOp,
)
from ....evaluator.primitives.common.numbers import is_integral
from ....evaluator.values import BOOL
from ..building import numbers
from ..building.constants import array_in
from ..building.converter import Converter
from ..building.values import INDEX, Unsupported, Value
from . import comparisons
from .elementwise import (
    ElementwiseLowerings,
    imaginary_part,
    in_one_shape,
    is_complex,
    real_part,
    require_one_dtype,
    unstretched,
)

LOWERINGS = ElementwiseLowerings()

LOWERINGS.same_as(
    "stablehlo",
    cbrt="Cbrt",
    ceil="Ceil",
    cosine="Cos",
    exponential="Exp",
    exponential_minus_one="Expm1",
    floor="Floor",
    is_finite="IsFinite",
    log="Log",
    log_plus_one="Log1p",
    negate="Neg",
    power="Pow",
    round_nearest_even="Rint",
    rsqrt="Rsqrt",
    sine="Sin",
    sqrt="Sqrt",
    tan="Tan",
    tanh="Tanh",
)
LOWERINGS.elementwise("stablehlo.complex")(partial(in_one_shape, "Complex"))
LOWERINGS.elementwise("stablehlo.real")(real_part)
LOWERINGS.elementwise("stablehlo.imag")(imaginary_part)
LOWERINGS.elementwise("stablehlo.maximum")(comparisons.maximum)
LOWERINGS.elementwise("stablehlo.minimum")(comparisons.minimum)
LOWERINGS.elementwise("stablehlo.round_nearest_afz")(numbers.round_half_away)
LOWERINGS.elementwise("stablehlo.popcnt")(numbers.count_ones)


@LOWERINGS.of(ConstantOp, chlo.ConstantOp, elementwise=True)
def _constant(b: Converter, op: ConstantOp | chlo.ConstantOp) -> Value:
    return b.constant(array_in(op, op.value))


def _logical_or_else(mnemonic: str, on_booleans: str, on_numbers: str) -> None:
    @LOWERINGS.elementwise(f"stablehlo.{mnemonic}")
    def _(b: Converter, *operands: Value) -> Value:
        is_logic = operands[0].dtype == BOOL
        return b.apply(on_booleans if is_logic else on_numbers, *operands)


_logical_or_else("add", "LogicalOr", "Add")
_logical_or_else("multiply", "LogicalAnd", "Mul")
_logical_or_else("and", "LogicalAnd", "BitwiseAnd")
_logical_or_else("or", "LogicalOr", "BitwiseOr")
_logical_or_else("xor", "NotEqual", "BitwiseXor")
_logical_or_else("not", "LogicalNot", "Invert")


def _signed(b: Converter, x: Value) -> Value:
    """The same bits. Some primitives take no wide unsigned integers in MindSpore."""
    return b.cast(x, np.dtype(f"i{x.dtype.itemsize}")) if x.dtype.kind == "u" else x


@LOWERINGS.elementwise("stablehlo.subtract")
def _subtract(b: Converter, x: Value, y: Value) -> Value:
    return b.cast(b.apply("Sub", _signed(b, x), _signed(b, y)), x.dtype)


@LOWERINGS.elementwise("stablehlo.count_leading_zeros")
def _count_leading_zeros(b: Converter, x: Value) -> Value:
    return b.cast(numbers.count_leading_zeros(b, _signed(b, x)), x.dtype)


def _divide_integers(b: Converter, primitive: str, x: Value, y: Value) -> Value:
    """`x / 0` is -1 and `x % 0` is `x`. The least `x`, divided by -1, wraps around."""
    dtype = x.dtype
    if dtype.kind == "u" and dtype.itemsize < INDEX.itemsize:
        x, y = b.cast(x, INDEX), b.cast(y, INDEX)
    if (known := y.splat) is not None and known.item() not in (0, -1):
        return b.cast(b.apply(primitive, x, y), dtype)
    by_zero = unsafe = b.apply("Equal", y, 0)
    if dtype.kind == "i":
        is_least = b.apply("Equal", x, np.iinfo(dtype).min)
        overflows = b.apply("LogicalAnd", is_least, b.apply("Equal", y, -1))
        unsafe = b.apply("LogicalOr", by_zero, overflows)
    result = b.apply(primitive, x, b.select(unsafe, 1, y))
    all_ones = b.constant(np.array(-1).astype(x.dtype))
    return b.cast(
        b.select(by_zero, x if primitive == "Mod" else all_ones, result), dtype
    )


@LOWERINGS.elementwise("stablehlo.divide")
def _divide(b: Converter, x: Value, y: Value) -> Value:
    if is_integral(x.dtype):
        return _divide_integers(b, "TruncateDiv", x, y)
    return b.apply("RealDiv", x, y)


@LOWERINGS.elementwise("stablehlo.remainder")
def _remainder(b: Converter, x: Value, y: Value) -> Value:
    if is_complex(x):
        raise Unsupported("the specification gives complex numbers no remainder")
    if is_integral(x.dtype):
        return _divide_integers(b, "Mod", x, y)
    return b.apply("Mod", x, y)


def _is_short(b: Converter, amount: Value) -> Value | None:
    """Where a shift moves fewer bits than there are. None if it does everywhere."""
    width = 8 * amount.dtype.itemsize
    if (known := amount.splat) is not None and 0 <= known < width:
        return None
    return b.apply("Less", numbers.unsigned(b, amount), width)


def _shift_in_zeros(b: Converter, primitive: str, x: Value, amount: Value) -> Value:
    shifted, is_short = b.apply(primitive, x, amount), _is_short(b, amount)
    return shifted if is_short is None else b.select(is_short, shifted, 0)


@LOWERINGS.elementwise("stablehlo.shift_left")
def _shift_left(b: Converter, x: Value, amount: Value) -> Value:
    return _shift_in_zeros(b, "LeftShift", x, amount)


@LOWERINGS.elementwise("stablehlo.shift_right_logical")
def _shift_right_logical(b: Converter, x: Value, amount: Value) -> Value:
    operands = numbers.unsigned(b, x), numbers.unsigned(b, amount)
    return b.cast(_shift_in_zeros(b, "RightShift", *operands), x.dtype)


@LOWERINGS.elementwise("stablehlo.shift_right_arithmetic")
def _shift_right_arithmetic(b: Converter, x: Value, amount: Value) -> Value:
    if (is_short := _is_short(b, amount)) is not None:
        amount = b.select(is_short, amount, 8 * x.dtype.itemsize - 1)
    shifted = b.apply("RightShift", _signed(b, x), _signed(b, amount))
    return b.cast(shifted, x.dtype)


@LOWERINGS.elementwise("stablehlo.abs")
def _magnitude(b: Converter, x: Value) -> Value:
    return b.apply("ComplexAbs" if is_complex(x) else "Abs", x)


@LOWERINGS.elementwise("stablehlo.sign")
def _sign(b: Converter, x: Value) -> Value:
    """Each zero, and NaN, is its own sign."""
    if is_integral(x.dtype):
        return b.apply("Sign", x)
    size = _magnitude(b, x)
    if not is_complex(x):
        return b.select(b.apply("Greater", size, 0), b.apply("Sign", x), x)
    parts = (b.apply("RealDiv", p(b, x), size) for p in (real_part, imaginary_part))
    return b.select(b.apply("Equal", size, 0), x, b.apply("Complex", *parts))


@LOWERINGS.elementwise("stablehlo.logistic")
def _logistic(b: Converter, x: Value) -> Value:
    if not is_complex(x):
        return b.apply("Sigmoid", x)
    return b.apply("Reciprocal", b.apply("Add", b.apply("Exp", b.apply("Neg", x)), 1))


@LOWERINGS.elementwise("stablehlo.atan2")
def _atan2(b: Converter, y: Value, x: Value) -> Value:
    """Of complex numbers it is `-i log((x + iy) / sqrt(x² + y²))`."""
    if not is_complex(x):
        return b.apply("Atan2", y, x)
    i = b.constant(np.array(1j, x.dtype))
    radius = b.apply("Sqrt", b.apply("Add", b.apply("Mul", x, x), b.apply("Mul", y, y)))
    unit = b.apply("RealDiv", b.apply("Add", x, b.apply("Mul", i, y)), radius)
    return b.apply("RealDiv", b.apply("Log", unit), i)


@LOWERINGS.of(ClampOp, elementwise=True)
def _clamp(b: Converter, _: ClampOp, *operands: Value) -> Value:
    require_one_dtype(operands)
    low, x, high = unstretched(b, operands)
    return comparisons.minimum(b, comparisons.maximum(b, x, low), high)


@LOWERINGS.of(SelectOp, chlo.BroadcastSelectOp, elementwise=True)
def _select(b: Converter, _: SelectOp, *operands: Value) -> Value:
    require_one_dtype(operands[1:])
    return b.select(*unstretched(b, operands))


@LOWERINGS.of(CompareOp, elementwise=True)
def compare(
    b: Converter, op: CompareOp | chlo.BroadcastCompareOp, *operands: Value
) -> Value:
    require_one_dtype(operands)
    x, y = unstretched(b, operands)
    if op.compare_type is not None and op.compare_type.data == Ordering.TOTALORDER:
        x, y = comparisons.total_order_key(b, x), comparisons.total_order_key(b, y)
    return comparisons.compare(b, op.comparison_direction.data, x, y)
