"""Roots, exponentials, and the trigonometric and error functions."""

import math
from functools import cache

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from .....evaluator.primitives import binary, lowered, unary
from .....evaluator.values import FLOAT32
from ..application import Application, Rules
from ..builder import OnnxBuilder
from ..graph import NoOnnxFormError, Value
from .arithmetic import widened

RULES = Rules()

_FLOAT64 = np.dtype(np.float64)

_OPERATORS = {
    unary.reciprocal: "Reciprocal",
    unary.sqrt: "Sqrt",
    unary.exp: "Exp",
    unary.log: "Log",
    unary.sin: "Sin",
    unary.cos: "Cos",
    unary.asin: "Asin",
    unary.acos: "Acos",
    unary.sinh: "Sinh",
    unary.cosh: "Cosh",
    unary.tanh: "Tanh",
    unary.asinh: "Asinh",
    unary.acosh: "Acosh",
    unary.atanh: "Atanh",
    unary.erf: "Erf",
}


@RULES.rule(*_OPERATORS)
def _operator(g: OnnxBuilder, n: Application) -> Value:
    return g.op(_OPERATORS[n.definition], *n.promoted(g))


def _operands(g: OnnxBuilder, n: Application) -> list[Value]:
    return [widened(g, x) for x in n.promoted(g)]


@RULES.rule(unary.expm1)
def _expm1(g: OnnxBuilder, n: Application) -> Value:
    """As tanh(x/2) (exp(x) + 1), which keeps its digits near 0."""
    (x,) = _operands(g, n)
    return g.op(
        "Mul", g.op("Tanh", g.op("Mul", x, 0.5)), g.op("Add", g.op("Exp", x), 1)
    )


@RULES.rule(unary.log1p)
def _log1p(g: OnnxBuilder, n: Application) -> Value:
    """As log(u) x / (u - 1) for u = 1 + x, where the rounding of u cancels."""
    (x,) = _operands(g, n)
    u = g.op("Add", x, 1)
    result = g.op("Mul", g.op("Log", u), g.op("Div", x, g.op("Sub", u, 1)))
    is_itself = g.op("Or", g.op("Equal", u, 1), g.op("Equal", u, np.inf))
    return g.op("Where", is_itself, x, result)


@RULES.rule(lowered.cbrt)
def _cube_root(g: OnnxBuilder, n: Application) -> Value:
    x = g.cast(n.x, _FLOAT64)
    return g.op("Mul", g.op("Pow", g.op("Abs", x), 1 / 3), g.op("Sign", x))


@RULES.rule(lowered.fma)
def _fused_multiply_add(g: OnnxBuilder, n: Application) -> Value:
    """A Float64 holds the product of two narrower floats exactly."""
    if n.result.dtype == _FLOAT64:
        raise NoOnnxFormError("ONNX would round the product of two Float64s")
    x, y, z = (g.cast(value, _FLOAT64) for value in n.promoted(g))
    return g.op("Add", g.op("Mul", x, y), z)


@RULES.rule(unary.tan)
def _tan(g: OnnxBuilder, n: Application) -> Value:
    (x,) = n.promoted(g)
    if x.dtype != _FLOAT64:
        return g.op("Tan", x)
    return g.op("Div", g.op("Sin", x), g.op("Cos", x))


@RULES.rule(unary.atan)
def _atan(g: OnnxBuilder, n: Application) -> Value:
    (x,) = n.promoted(g)
    return g.op("Atan", x) if x.dtype != _FLOAT64 else _angle(g, x, g.constant(1.0))


@RULES.rule(binary.atan2)
def _atan2(g: OnnxBuilder, n: Application) -> Value:
    return _angle(g, *_operands(g, n))


def _angle(g: OnnxBuilder, y: Value, x: Value) -> Value:
    """That of the point (x, y), from the one in the first octant."""
    up, across = g.op("Abs", y), g.op("Abs", x)
    low, high = g.op("Min", up, across), g.op("Max", up, across)
    on_diagonal = g.cast(g.op("Greater", high, 0), x.dtype)
    slope = g.op(
        "Where", g.op("Equal", up, across), on_diagonal, g.op("Div", low, high)
    )
    angle = g.cast(g.op("Atan", g.cast(slope, FLOAT32)), x.dtype)
    if x.dtype == _FLOAT64:  # What the Float32 angle lacks is its own tangent.
        sine, cosine = g.op("Sin", angle), g.op("Cos", angle)
        rise = g.op("Sub", g.op("Mul", slope, cosine), sine)
        run = g.op("Add", g.op("Mul", slope, sine), cosine)
        angle = g.op("Add", angle, g.op("Div", rise, run))
    is_steep = g.op("Greater", up, across)
    angle = g.op("Where", is_steep, g.op("Sub", math.pi / 2, angle), angle)
    angle = g.op("Where", _has_sign(g, x), g.op("Sub", math.pi, angle), angle)
    return g.op(
        "Mul", angle, g.op("Where", _has_sign(g, y), g.constant(-1, x.dtype), 1)
    )


def _has_sign(g: OnnxBuilder, x: Value) -> Value:
    """Whether it is negative, or -0."""
    return g.op("Less", g.op("Add", x, g.op("Reciprocal", x)), 0)


_ERFC_LIMIT = 26.0
"""Where erfc is about the least Float64."""


@cache
def _erfc_polynomial(degree: int) -> Polynomial:
    """P such that erfc(z) = t exp(P(t) - z^2), for t = 2 / (2 + z) and z >= 0."""

    def exponent(t: float) -> float:
        z = 2 / t - 2
        return math.log(math.erfc(z) / t) + z * z

    domain = [2 / (2 + _ERFC_LIMIT), 1]
    series = Chebyshev.interpolate(np.vectorize(exponent), degree, domain)
    return Polynomial(np.polynomial.chebyshev.cheb2poly(series.coef), domain)


@RULES.rule(unary.erfc)
def _erfc(g: OnnxBuilder, n: Application) -> Value:
    """To the precision of its dtype. 1 - erf(x) would lose every digit in the tail."""
    (x,) = _operands(g, n)
    polynomial = _erfc_polynomial(24 if x.dtype == _FLOAT64 else 10)
    offset, scale = polynomial.mapparms()
    z = g.op("Abs", x)
    t = g.op("Div", 2, g.op("Add", z, 2))
    mapped = g.op("Add", g.op("Mul", t, scale), offset)
    highest, *others = polynomial.coef[::-1].tolist()
    total = g.constant(highest, x.dtype)
    for coefficient in others:
        total = g.op("Add", g.op("Mul", total, mapped), coefficient)
    tail = g.op("Mul", t, g.op("Exp", g.op("Sub", total, g.op("Mul", z, z))))
    return g.op("Where", g.op("Less", x, 0), g.op("Sub", 2, tail), tail)
