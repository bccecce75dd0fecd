"""`math`, with MLIR's meaning, on scalars and on tensors."""

import numpy as np
from xdsl.dialects import math

from .building import numbers
from .building.converter import Converter
from .building.numbers import bitcast, convert, signed, truncate
from .building.patterns import Lowerings
from .building.values import BOOL, Value

LOWERINGS = Lowerings()

LOWERINGS.primitives(
    {
        math.AbsFOp: "Abs",
        math.AcosOp: "ACos",
        math.AcoshOp: "Acosh",
        math.AsinOp: "Asin",
        math.AsinhOp: "Asinh",
        math.AtanOp: "Atan",
        math.Atan2Op: "Atan2",
        math.AtanhOp: "Atanh",
        math.CbrtOp: "Cbrt",
        math.CeilOp: "Ceil",
        math.CosOp: "Cos",
        math.CoshOp: "Cosh",
        math.ErfOp: "Erf",
        math.ExpOp: "Exp",
        math.ExpM1Op: "Expm1",
        math.FloorOp: "Floor",
        math.FmaOp: "Fma",
        math.LogOp: "Log",
        math.Log10Op: "Log10",
        math.Log1pOp: "Log1p",
        math.Log2Op: "Log2",
        math.PowFOp: "Pow",
        math.RoundEvenOp: "Rint",
        math.RsqrtOp: "Rsqrt",
        math.SinOp: "Sin",
        math.SinhOp: "Sinh",
        math.SqrtOp: "Sqrt",
        math.TanOp: "Tan",
        math.TanhOp: "Tanh",
        math.TruncOp: "Trunc",
    }
)
LOWERINGS.formula(math.RoundOp)(numbers.round_half_away)
LOWERINGS.formula(math.CtPopOp)(numbers.count_ones)
LOWERINGS.formula(math.CountLeadingZerosOp)(numbers.count_leading_zeros)


@LOWERINGS.formula(math.Exp2Op)
def _exp2(b: Converter, x: Value) -> Value:
    return b.apply("Pow", 2, x)


@LOWERINGS.formula(math.CopySignOp)
def _copy_sign(b: Converter, x: Value, sign: Value) -> Value:
    bits = bitcast(b, sign, np.dtype(f"i{sign.dtype.itemsize}"))
    size = b.apply("Abs", x)
    return b.select(b.apply("Less", bits, 0), b.apply("Neg", size), size)


@LOWERINGS.formula(math.FPowIOp)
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


@LOWERINGS.formula(math.IPowIOp)
def _integer_power(b: Converter, base: Value, exponent: Value) -> Value:
    x, n = signed(b, base), signed(b, exponent)
    # 1 / x**n rounds to 0, but for 1 and -1, where only the parity of n matters.
    inverse = b.apply("Less", n, 0)
    power = b.apply("Pow", x, b.select(inverse, b.apply("BitwiseAnd", n, 1), n))
    vanishes = b.apply("LogicalAnd", inverse, b.apply("NotEqual", b.apply("Abs", x), 1))
    return truncate(b, b.select(vanishes, 0, power), base.dtype)


@LOWERINGS.formula(math.AbsIOp)
def _absolute(b: Converter, x: Value) -> Value:
    return x if x.dtype == BOOL else b.apply("Abs", x)


@LOWERINGS.formula(math.CountTrailingZerosOp)
def _count_trailing_zeros(b: Converter, x: Value) -> Value:
    if x.dtype == BOOL:
        return b.apply("LogicalNot", x)
    lowest_one = b.apply("BitwiseAnd", x, b.apply("Neg", x))
    return numbers.count_ones(b, b.apply("Sub", lowest_one, 1))
