"""Elementwise mathematics of one tensor, and its gradients."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..values import Array, DType
from .common.numbers import erf, erfc, erfinv, is_integral
from .common.pointwise import binary, bits, magnitude, pointwise, real, truth, unary
from .common.shapes import integer
from .definition import PrimitiveDef


def _population_count(x: Array) -> Array:
    return np.unpackbits(x[..., None].copy().view(np.uint8), axis=-1).sum(-1)


def _rounding(name: str, rounded: Callable[[Array], Array]) -> PrimitiveDef:
    return unary(name, lambda x: x if is_integral(x.dtype) else rounded(x))


def _bit_count(dtype: DType) -> tuple[DType, DType]:
    return bits(dtype)[0], np.dtype(np.uint8)


FUNCTIONS = [
    unary("Neg", np.negative),
    unary("Abs", np.abs),
    unary("Sign", lambda x: x if x.dtype == bool else np.sign(x)),
    unary("Square", np.square),
    _rounding("Floor", np.floor),
    _rounding("Ceil", np.ceil),
    _rounding("Trunc", np.trunc),
    _rounding("Rint", np.rint),
    unary("Frac", lambda x: x - np.trunc(x)),
    unary("Inv", np.reciprocal),
    unary("Reciprocal", np.reciprocal, real),
    unary("Sqrt", np.sqrt, real),
    unary("Rsqrt", lambda x: 1 / np.sqrt(x), real),
    unary("Exp", np.exp, real),
    unary("Exp2", np.exp2, real),
    unary("Expm1", np.expm1, real),
    unary("Log", np.log, real),
    unary("Log2", np.log2, real),
    unary("Log10", np.log10, real),
    unary("Log1p", np.log1p, real),
    unary("Sin", np.sin, real),
    unary("Cos", np.cos, real),
    unary("Tan", np.tan, real),
    unary("Sinc", np.sinc, real),
    unary("Asin AsinExt", np.arcsin, real),
    unary("ACos AcosExt", np.arccos, real),
    unary("Atan AtanExt", np.arctan, real),
    unary("Sinh", np.sinh, real),
    unary("Cosh", np.cosh, real),
    unary("Tanh", np.tanh, real),
    unary("Asinh AsinhExt", np.arcsinh, real),
    unary("Acosh AcoshExt", np.arccosh, real),
    unary("Atanh", np.arctanh, real),
    unary("Erf", erf, real),
    unary("Erfc", erfc, real),
    unary("Erfinv", erfinv, real),
    unary("Conj", np.conj),
    unary("Real RealInner", np.real, magnitude),
    unary("Imag", np.imag, magnitude),
    unary("Angle", np.angle, magnitude),
    unary("IsNan", np.isnan, truth),
    unary("IsInf", np.isinf, truth),
    unary("IsNegInf", lambda x: np.isinf(x) & (x < 0), truth),
    unary("IsFinite", np.isfinite, truth),
    unary("LogicalNot", np.logical_not, truth),
    unary("Invert BitwiseNot", np.invert, bits),
    unary("PopulationCount", _population_count, _bit_count),
]

# Each takes the operand `x` or the result `y`, and the result's gradient `dy`.
GRADIENTS = [
    binary("AbsGrad", lambda x, dy: np.sign(x) * dy),
    binary("ReciprocalGrad InvGrad", lambda y, dy: -y * y * dy),
    binary("SqrtGrad", lambda y, dy: dy / (2 * y)),
    binary("RsqrtGrad", lambda y, dy: -0.5 * y**3 * dy),
    binary("AsinGrad", lambda x, dy: dy / np.sqrt(1 - x * x)),
    binary("ACosGrad", lambda x, dy: -dy / np.sqrt(1 - x * x)),
    binary("AtanGrad", lambda x, dy: dy / (1 + x * x)),
    binary("TanhGrad", lambda y, dy: (1 - y * y) * dy),
    binary("AsinhGrad", lambda y, dy: dy / np.cosh(y)),
    binary("AcoshGrad", lambda y, dy: dy / np.sinh(y)),
]


@pointwise("Round")
def round_(x: Array, /, decimals: Any = 0) -> Array:
    """Halves go to the even neighbour."""
    return np.round(x, integer(decimals))


@pointwise("NanToNum")
def nan_to_num(
    x: Array, /, nan: Any = None, posinf: Any = None, neginf: Any = None
) -> Array:
    return np.nan_to_num(x, nan=nan or 0.0, posinf=posinf, neginf=neginf)


@pointwise("Logit", real)
def logit(x: Array, /, eps: float = -1.0) -> Array:
    x = x if eps < 0 else np.clip(x, eps, 1 - eps)
    return np.log(x / (1 - x))


@pointwise("LogitGrad")
def logit_grad(dy: Array, x: Array, /, eps: float = -1.0) -> Array:
    edge, outside = (0, math.nan) if eps < 0 else (eps, 0)
    return np.where((x < edge) | (x > 1 - edge), outside, dy / (x * (1 - x)))
