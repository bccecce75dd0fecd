"""Elementwise arithmetic, comparisons and selection."""

from functools import partial, reduce

import numpy as np

from .....evaluator.primitives import binary, unary
from .....evaluator.primitives.binary import Rounding
from .....evaluator.primitives.common.numbers import working
from .....evaluator.values import BOOL
from ..application import Application, Rules
from ..builder import OnnxBuilder
from ..graph import NoOnnxFormError, Value
from ..shapes import shaped
from . import integers
from .products import with_bias

RULES = Rules()

_OPERATORS = {
    binary.sub: "Sub",
    binary.mul: "Mul",
    binary.maximum: "Max",
    binary.minimum: "Min",
    binary.equal: "Equal",
    binary.less: "Less",
    binary.less_equal: "LessOrEqual",
    binary.greater: "Greater",
    binary.greater_equal: "GreaterOrEqual",
    unary.neg: "Neg",
    unary.abs_: "Abs",
}
_LOGIC = {
    binary.logical_and: "And",
    binary.logical_or: "Or",
    binary.logical_xor: "Xor",
    unary.logical_not: "Not",
}
_ROUNDINGS = {unary.floor: "Floor", unary.ceil: "Ceil", unary.rint: "Round"}


def widened(g: OnnxBuilder, x: Value) -> Value:
    """Kernels round a half-width float once, so a formula is computed in Float32."""
    return g.cast(x, working(x.dtype))


@RULES.rule(*_OPERATORS)
def _operator(g: OnnxBuilder, n: Application) -> Value:
    return g.op(_OPERATORS[n.definition], *n.promoted(g))


@RULES.rule(*_LOGIC)
def _logic(g: OnnxBuilder, n: Application) -> Value:
    return g.op(_LOGIC[n.definition], *(g.cast(x, BOOL) for x in n.data))


@RULES.rule(binary.add)
def _add(g: OnnxBuilder, n: Application) -> Value:
    x, y = n.promoted(g)
    return (
        with_bias(g, n.match.x, x, y)
        or with_bias(g, n.match.y, y, x)
        or g.op("Add", x, y)
    )


@RULES.rule(binary.add_n)
def _add_n(g: OnnxBuilder, n: Application) -> Value:
    return reduce(partial(g.op, "Add"), n.xs)


@RULES.rule(binary.not_equal)
def _not_equal(g: OnnxBuilder, n: Application) -> Value:
    return g.op("Not", g.op("Equal", *n.promoted(g)))


@RULES.rule(binary.select)
def _select(g: OnnxBuilder, n: Application) -> Value:
    x, y = (g.cast(value, n.result.dtype) for value in (n.x, n.y))
    return g.op("Where", g.cast(n.condition, BOOL), x, y)


@RULES.rule(binary.clamp)
def _clamp(g: OnnxBuilder, n: Application) -> Value:
    x, low, high = (value and g.cast(value, n.result.dtype) for value in n.data)
    if _number(low) <= _number(high):
        return g.op("Clip", x, low, high)
    x = x if low is None else g.op("Max", x, low)
    return x if high is None else g.op("Min", x, high)


def _number(x: Value | None) -> float:
    """That of a constant of rank 0, and NaN for anything else."""
    return np.nan if x is None or x.array is None or x.shape else x.array.item()


@RULES.rule(*_ROUNDINGS)
def _rounding(g: OnnxBuilder, n: Application) -> Value:
    return g.op(_ROUNDINGS[n.definition], n.x) if n.x.is_float else n.x


@RULES.rule(unary.round_)
def _round(g: OnnxBuilder, n: Application) -> Value:
    if n.decimals:
        raise NoOnnxFormError("ONNX rounds to whole numbers only")
    return g.op("Round", n.x) if n.x.is_float else n.x


def _truncated(g: OnnxBuilder, x: Value) -> Value:
    return g.op("Where", g.op("Less", x, 0), g.op("Ceil", x), g.op("Floor", x))


@RULES.rule(unary.is_nan, unary.is_inf)
def _is_special(g: OnnxBuilder, n: Application) -> Value:
    if not n.x.is_float:
        return g.op("Less", n.x, n.x)
    return g.op("IsNaN" if n.definition is unary.is_nan else "IsInf", n.x)


@RULES.rule(binary.real_div, binary.div, binary.divs)
def _divide(g: OnnxBuilder, n: Application) -> Value:
    x, y = n.promoted(g)
    return g.op("Div", x, y) if x.is_float else integers.quotient(g, x, y, floor=False)


@RULES.rule(binary.floor_div, binary.truncate_div, binary.div_mod)
def _rounded_quotient(g: OnnxBuilder, n: Application) -> Value:
    own = Rounding.FLOOR if n.definition is binary.floor_div else Rounding.TRUNC
    rounding = n.options.get("rounding_mode", own)
    x, y = n.promoted(g)
    if not x.is_float:
        return integers.quotient(g, x, y, floor=rounding is Rounding.FLOOR)
    exact = g.op("Div", widened(g, x), widened(g, y))
    if rounding is None:
        return exact
    return g.op("Floor", exact) if rounding is Rounding.FLOOR else _truncated(g, exact)


@RULES.rule(binary.mod, binary.floor_mod)
def _modulo(g: OnnxBuilder, n: Application) -> Value:
    """That of `Mod` has the dividend's sign, and that of `FloorMod` the divisor's."""
    x, y = (widened(g, value) for value in n.promoted(g))
    if not x.is_float:
        return integers.remainder(g, x, y, floor=n.definition is binary.floor_mod)
    rest = g.op("Mod", x, y, fmod=1)
    if n.definition is binary.mod:
        return rest
    is_opposite = g.op("Less", g.op("Mul", rest, g.op("Sign", y)), 0)
    return g.op("Where", is_opposite, g.op("Add", rest, y), rest)


@RULES.rule(binary.pow_)
def _power(g: OnnxBuilder, n: Application) -> Value:
    x, y = n.promoted(g)
    return g.op("Pow", x, y) if x.is_float else integers.power(g, x, y)


@RULES.rule(unary.sign)
def _sign(g: OnnxBuilder, n: Application) -> Value:
    sign = g.op("Sign", n.x)
    return nan_where(g, is_nan(g, n.x), sign) if n.x.is_float else sign


def is_nan(g: OnnxBuilder, x: Value) -> Value:
    return shaped(g.op("IsNaN", x), x.shape)


def nan_where(g: OnnxBuilder, condition: Value, x: Value) -> Value:
    return g.op("Where", condition, np.nan, x)
