"""Elementwise mathematics of one tensor, and its gradients."""

import math
from collections.abc import Callable
from typing import Unpack

import numpy as np

from ..values import Array, DType
from .common.numbers import is_integral, special
from .common.pointwise import (
    Elementwise,
    binary,
    bits,
    inexact,
    magnitude,
    own,
    pointwise,
    truth,
    unary,
)
from .definition import Facts


def _population_count(x: Array) -> Array:
    return np.unpackbits(x[..., None].copy().view(np.uint8), axis=-1).sum(-1)


def _epsilon(x: Array) -> Array:
    return np.full_like(x, np.finfo(x.dtype).eps)


def _sign(x: Array) -> Array:
    """NumPy 1 would give a complex number the sign of its real part."""
    if x.dtype.kind == "c":
        return np.where(x == 0, 0, x / np.abs(x))
    return x if x.dtype == bool else np.sign(x)


def _rounding(
    name: str, rounded: Callable[[Array], Array], **facts: Unpack[Facts]
) -> Elementwise:
    return unary(name, lambda x: x if is_integral(x.dtype) else rounded(x), **facts)


def _bit_count(dtype: DType) -> tuple[DType, DType]:
    return bits(dtype)[0], np.dtype(np.uint8)


neg = unary("Neg", np.negative)
abs_ = unary("Abs", np.abs, white_listed=True)
complex_abs = unary("ComplexAbs", np.abs, magnitude, prim_func=False)
sign = unary("Sign", _sign, white_listed=True)
square = unary("Square", np.square, white_listed=True)
floor = _rounding("Floor", np.floor, white_listed=True)
ceil = _rounding("Ceil", np.ceil, white_listed=True)
trunc = _rounding("Trunc", np.trunc, white_listed=True)
rint = _rounding("Rint", np.rint, prim_func=False, white_listed=True)
frac = unary("Frac", lambda x: x - np.trunc(x))
inv = unary("Inv", np.reciprocal, prim_func=False, white_listed=True)
reciprocal = unary("Reciprocal", np.reciprocal, inexact)
sqrt = unary("Sqrt", np.sqrt, inexact, white_listed=True)
rsqrt = unary("Rsqrt", lambda x: 1 / np.sqrt(x), inexact, white_listed=True)
exp = unary("Exp", np.exp, inexact)
exp2 = unary("Exp2", np.exp2, inexact)
expm1 = unary("Expm1", np.expm1, inexact, white_listed=True)
log = unary("Log", np.log, inexact)
log2 = unary("Log2", np.log2, inexact)
log10 = unary("Log10", np.log10, inexact)
log1p = unary("Log1p", np.log1p, inexact, white_listed=True)
sin = unary("Sin", np.sin, inexact, white_listed=True)
cos = unary("Cos", np.cos, inexact, white_listed=True)
tan = unary("Tan", np.tan, inexact, white_listed=True)
sinc = unary("Sinc", np.sinc, inexact)
asin = unary("Asin AsinExt", np.arcsin, inexact, white_listed=["Asin"])
acos = unary("ACos AcosExt", np.arccos, inexact, white_listed=["ACos"])
atan = unary("Atan AtanExt", np.arctan, inexact, white_listed=["Atan"])
sinh = unary("Sinh", np.sinh, inexact, white_listed=True)
cosh = unary("Cosh", np.cosh, inexact, white_listed=True)
tanh = unary("Tanh", np.tanh, inexact, white_listed=True)
asinh = unary("Asinh AsinhExt", np.arcsinh, inexact, white_listed=["Asinh"])
acosh = unary("Acosh AcoshExt", np.arccosh, inexact, white_listed=["Acosh"])
atanh = unary("Atanh", np.arctanh, inexact, white_listed=True)
erf = unary("Erf", special("erf"), inexact, white_listed=True)
erfc = unary("Erfc", special("erfc"), inexact, white_listed=True)
erfinv = unary("Erfinv", special("erfinv"), inexact, white_listed=True)
eps = unary("Eps", _epsilon, own, prim_func=False)
conj = unary("Conj", np.conj, white_listed=True)
real = unary("Real RealInner", np.real, magnitude, white_listed=True)
imag = unary("Imag", np.imag, magnitude, prim_func=False, white_listed=True)
angle = unary("Angle", np.angle, magnitude)
is_nan = unary("IsNan", np.isnan, truth, prim_func=False, white_listed=True)
is_inf = unary("IsInf", np.isinf, truth, white_listed=True)
is_neg_inf = unary("IsNegInf", lambda x: np.isinf(x) & (x < 0), truth)
is_finite = unary("IsFinite", np.isfinite, truth)
logical_not = unary("LogicalNot", np.logical_not, truth, white_listed=True)
invert = unary(
    "Invert BitwiseNot", np.invert, bits, prim_func=False, white_listed=["Invert"]
)
population_count = unary(
    "PopulationCount", _population_count, _bit_count, prim_func=False
)

# Each takes the operand `x` or the result `y`, and the result's gradient `dy`.
abs_grad = binary("AbsGrad", lambda x, dy: np.sign(x) * dy, white_listed=True)
reciprocal_grad = binary(
    "ReciprocalGrad InvGrad", lambda y, dy: -y * y * dy, white_listed=True
)
sqrt_grad = binary("SqrtGrad", lambda y, dy: dy / (2 * y))
rsqrt_grad = binary("RsqrtGrad", lambda y, dy: -0.5 * y**3 * dy)
asin_grad = binary("AsinGrad", lambda x, dy: dy / np.sqrt(1 - x * x), white_listed=True)
acos_grad = binary(
    "ACosGrad", lambda x, dy: -dy / np.sqrt(1 - x * x), white_listed=True
)
atan_grad = binary("AtanGrad", lambda x, dy: dy / (1 + x * x), white_listed=True)
tanh_grad = binary("TanhGrad", lambda y, dy: (1 - y * y) * dy, white_listed=True)
asinh_grad = binary("AsinhGrad", lambda y, dy: dy / np.cosh(y), white_listed=True)
acosh_grad = binary("AcoshGrad", lambda y, dy: dy / np.sinh(y), white_listed=True)


@pointwise("Round", white_listed=True)
def round_(x: Array, /, decimals: int = 0) -> Array:
    """Halves go to the even neighbour."""
    return np.round(x, decimals)


@pointwise("NanToNum")
def nan_to_num(
    x: Array,
    /,
    nan: float | None = None,
    posinf: float | None = None,
    neginf: float | None = None,
) -> Array:
    return np.nan_to_num(x, nan=nan or 0.0, posinf=posinf, neginf=neginf)


@pointwise("Logit", inexact)
def logit(x: Array, /, eps: float = -1.0) -> Array:
    x = x if eps < 0 else np.clip(x, eps, 1 - eps)
    return np.log(x / (1 - x))


@pointwise("LogitGrad")
def logit_grad(dy: Array, x: Array, /, eps: float = -1.0) -> Array:
    edge, outside = (0, math.nan) if eps < 0 else (eps, 0)
    return np.where((x < edge) | (x > 1 - edge), outside, dy / (x * (1 - x)))
