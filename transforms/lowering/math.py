"""`math`, with MLIR's meaning, on scalars and on tensors."""

import numpy as np

from ...dialect.dtypes import DTYPE_BY_NUMPY
from ...dialect.external.floats import FRACTION_BITS
from ...evaluator.values import BOOL
from .building.converter import Converter
from .building.numbers import (
    bitcast,
    convert,
    count_leading_zeros,
    count_ones,
    extreme,
    round_half_away,
    signed,
    truncate,
)
from .building.patterns import Lowerings
from .building.values import Value

LOWERINGS = Lowerings()

LOWERINGS.primitives(
    {
        "math.absf": "Abs",
        "math.acos": "ACos",
        "math.acosh": "Acosh",
        "math.asin": "Asin",
        "math.asinh": "Asinh",
        "math.atan": "Atan",
        "math.atan2": "Atan2",
        "math.atanh": "Atanh",
        "math.cbrt": "Cbrt",
        "math.ceil": "Ceil",
        "math.cos": "Cos",
        "math.cosh": "Cosh",
        "math.erf": "Erf",
        "math.erfc": "Erfc",
        "math.isfinite": "IsFinite",
        "math.isinf": "IsInf",
        "math.isnan": "IsNan",
        "math.exp": "Exp",
        "math.expm1": "Expm1",
        "math.floor": "Floor",
        "math.fma": "Fma",
        "math.log": "Log",
        "math.log10": "Log10",
        "math.log1p": "Log1p",
        "math.log2": "Log2",
        "math.powf": "Pow",
        "math.roundeven": "Rint",
        "math.rsqrt": "Rsqrt",
        "math.sin": "Sin",
        "math.sinh": "Sinh",
        "math.sqrt": "Sqrt",
        "math.tan": "Tan",
        "math.tanh": "Tanh",
        "math.trunc": "Trunc",
    }
)
LOWERINGS.formula("math.ctlz")(count_leading_zeros)
LOWERINGS.formula("math.ctpop")(count_ones)
LOWERINGS.formula("math.round")(round_half_away)


@LOWERINGS.formula("math.sincos")
def _sine_and_cosine(b: Converter, x: Value) -> list[Value]:
    return [b.apply("Sin", x), b.apply("Cos", x)]


@LOWERINGS.formula("math.clampf")
def _clamp(b: Converter, x: Value, low: Value, high: Value) -> Value:
    return extreme(b, "Maximum", extreme(b, "Minimum", x, high), low)


@LOWERINGS.formula("math.isnormal")
def _is_normal(b: Converter, x: Value) -> Value:
    # The smallest normal number has exponent 1 and no fraction.
    bits = 1 << FRACTION_BITS[DTYPE_BY_NUMPY[x.dtype].type]
    smallest = b.constant(np.array(bits, f"u{x.dtype.itemsize}").view(x.dtype))
    is_large = b.apply("GreaterEqual", b.apply("Abs", x), smallest)
    return b.apply("LogicalAnd", is_large, b.apply("IsFinite", x))


@LOWERINGS.formula("math.exp2")
def _exp2(b: Converter, x: Value) -> Value:
    return b.apply("Pow", 2, x)


@LOWERINGS.formula("math.copysign")
def _copy_sign(b: Converter, x: Value, sign: Value) -> Value:
    bits = bitcast(b, sign, np.dtype(f"i{sign.dtype.itemsize}"))
    size = b.apply("Abs", x)
    return b.select(b.apply("Less", bits, 0), b.apply("Neg", size), size)


@LOWERINGS.formula("math.fpowi")
def _float_power(b: Converter, x: Value, exponent: Value) -> Value:
    if (known := exponent.splat) is not None and abs(int(known)) <= 256:
        return b.apply("Pow", x, convert(b, exponent, x.dtype))
    # A large exponent loses its last bit, which gives the sign, on the way to a float.
    wide = np.dtype(np.float64)
    size = b.apply("Pow", b.apply("Abs", b.cast(x, wide)), convert(b, exponent, wide))
    size = b.cast(size, x.dtype)
    # The sum has the sign of `x`, also where that is -0 or -inf.
    negative = b.apply("Less", b.apply("Add", x, b.apply("Reciprocal", x)), 0)
    flips = b.apply("LogicalAnd", negative, truncate(b, exponent, BOOL))
    return b.select(flips, b.apply("Neg", size), size)


@LOWERINGS.formula("math.ipowi")
def _integer_power(b: Converter, base: Value, exponent: Value) -> Value:
    x, n = signed(b, base), signed(b, exponent)
    # 1 / x**n rounds to 0, but for 1 and -1, where only the parity of n matters.
    inverse = b.apply("Less", n, 0)
    power = b.apply("Pow", x, b.select(inverse, b.apply("BitwiseAnd", n, 1), n))
    vanishes = b.apply("LogicalAnd", inverse, b.apply("NotEqual", b.apply("Abs", x), 1))
    return truncate(b, b.select(vanishes, 0, power), base.dtype)


@LOWERINGS.formula("math.absi")
def _absolute(b: Converter, x: Value) -> Value:
    return x if x.dtype == BOOL else b.apply("Abs", x)


@LOWERINGS.formula("math.cttz")
def _count_trailing_zeros(b: Converter, x: Value) -> Value:
    if x.dtype == BOOL:
        return b.apply("LogicalNot", x)
    lowest_one = b.apply("BitwiseAnd", x, b.apply("Neg", x))
    return count_ones(b, b.apply("Sub", lowest_one, 1))
