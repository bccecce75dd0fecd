"""Elementwise arithmetic and tests."""

import math
import operator
from functools import reduce

import numpy as np

from ....evaluator.errors import PrimitiveError
from ....evaluator.primitives import binary, unary
from ....evaluator.primitives.common.numbers import is_integral
from ....evaluator.primitives.matching import Match
from ....evaluator.values import BOOL
from .arrays import full_like, sum_to
from .formulas import Formulas
from .terms import Term, where

RULES = Formulas()


def is_nan(x: Term) -> Term:
    return x.apply(unary.is_nan)


def sign(x: Term) -> Term:
    return x.apply(unary.sign)


@RULES.rewrite(binary.div, binary.divs)
def _div(x: Term, y: Term, /) -> Term:
    return x / y


@RULES.rewrite(binary.div_mod)
def _div_mod(x: Term, y: Term, /, *, rounding_mode: binary.Rounding | None) -> Term:
    if rounding_mode is None:
        return x / y
    floors = rounding_mode is binary.Rounding.FLOOR
    return x.apply(binary.floor_div if floors else binary.truncate_div, y)


@RULES.formula(binary.add_ext)
def _add_ext(x: Term, y: Term, /, *, alpha: float) -> Term:
    return x + (y if alpha == 1 else y * y.constant(alpha))


@RULES.formula(binary.sub_ext)
def _sub_ext(x: Term, y: Term, /, *, alpha: float) -> Term:
    return x - (y if alpha == 1 else y * y.constant(alpha))


@RULES.rewrite(binary.add_n)
def _add_n(xs: list[Term], /) -> Term:
    return reduce(operator.add, xs)


@RULES.formula(binary.addcmul)
def _addcmul(x: Term, y: Term, z: Term, value: Term, /) -> Term:
    return x + value * y * z


@RULES.formula(binary.addcdiv)
def _addcdiv(x: Term, y: Term, z: Term, value: Term, /) -> Term:
    return x + value * y / z


@RULES.formula(binary.lerp)
def _lerp(start: Term, end: Term, weight: Term, /) -> Term:
    return start + weight * (end - start)


@RULES.formula(binary.squared_difference)
def _squared_difference(x: Term, y: Term, /) -> Term:
    difference = x - y
    return difference * difference


@RULES.formula(binary.div_no_nan)
def _div_no_nan(x: Term, y: Term, /) -> Term:
    is_zero = y.equals(0)
    return where(is_zero, 0, x / where(is_zero, 1, y))


@RULES.formula(binary.mul_no_nan)
def _mul_no_nan(x: Term, y: Term, /) -> Term:
    return where(y.equals(0), 0, x * y)


@RULES.formula(binary.xdivy)
def _xdivy(x: Term, y: Term, /) -> Term:
    return where(x.equals(0), 0, x / y)


@RULES.formula(binary.xlogy)
def _xlogy(x: Term, y: Term, /) -> Term:
    return where(x.equals(0) & ~is_nan(y), 0, x * y.log())


@RULES.formula(binary.hypot)
def _hypot(x: Term, y: Term, /) -> Term:
    """Scaled by the larger side, so that no square overflows."""
    long, short = abs(x).at_least(abs(y)), abs(x).at_most(abs(y))
    ratio = where(long.equals(0), 0, short / long)
    is_infinite = x.apply(unary.is_inf) | y.apply(unary.is_inf)
    return where(is_infinite, math.inf, long * (1 + ratio * ratio).sqrt())


@RULES.formula(binary.log_add_exp, binary.log_add_exp2)
def _log_add_exp(x: Term, y: Term, /, *, node: Match) -> Term:
    unit = 1 if node.definition is binary.log_add_exp else math.log(2)
    gap = where(x.equals(y), 0, abs(x - y))
    return x.at_least(y) + (-gap * unit).exp().apply(unary.log1p) * (1 / unit)


@RULES.formula(binary.heaviside)
def _heaviside(x: Term, at_zero: Term, /) -> Term:
    return where(x.equals(0), at_zero, sign(x).at_least(0))


@RULES.rewrite(binary.fmax)
def _fmax(x: Term, y: Term, /) -> Term:
    return where(is_nan(y) | (x >= y), x, y)


@RULES.rewrite(binary.fmin)
def _fmin(x: Term, y: Term, /) -> Term:
    return where(is_nan(y) | (x <= y), x, y)


@RULES.rewrite(binary.not_equal)
def _not_equal(x: Term, y: Term, /) -> Term:
    return ~x.equals(y)


@RULES.rewrite(binary.logical_xor)
def _logical_xor(x: Term, y: Term, /) -> Term:
    return ~x.cast(BOOL).equals(y.cast(BOOL))


@RULES.formula(binary.is_close)
def _is_close(
    x: Term, y: Term, /, *, rtol: float, atol: float, equal_nan: bool
) -> Term:
    if is_integral(x.dtype):
        x, y = (each.cast(np.dtype(np.float64)) for each in (x, y))
    is_near = (abs(x - y) <= atol + rtol * abs(y)) & y.apply(unary.is_finite)
    is_close = is_near | x.equals(y)
    return is_close | (is_nan(x) & is_nan(y)) if equal_nan else is_close


@RULES.rewrite(binary.approximate_equal)
def _approximate_equal(x: Term, y: Term, /, *, tolerance: float) -> Term:
    return abs(x - y) < tolerance


@RULES.rewrite(binary.clamp)
def _clamp(x: Term, low: Term | None, high: Term | None, /) -> Term:
    x = x if low is None else x.at_least(low)
    return x if high is None else x.at_most(high)


@RULES.rewrite(binary.masked_fill)
def _masked_fill(x: Term, mask: Term, value: Term, /) -> Term:
    return where(mask, value.cast(x.dtype), x)


@RULES.rewrite(binary.maximum_grad, binary.minimum_grad)
def _extreme_grad(x: Term, y: Term, dy: Term, /, *, node: Match) -> list[Term]:
    sizes = zip(reversed(x.shape), reversed(y.shape), strict=False)
    if any(-1 in pair and 1 not in pair for pair in sizes):
        raise PrimitiveError("it is not known which of its operands' axes broadcast")
    first_wins = x > y if node.definition is binary.maximum_grad else x <= y
    dx = where(first_wins, dy, 0)
    if node.primitive.is_operator:
        dx = where(x.equals(y), dy / 2, dx)
    return [sum_to(dx, x), sum_to(dy - dx, y)]


@RULES.rewrite(unary.square)
def _square(x: Term, /) -> Term:
    return x * x


@RULES.rewrite(unary.reciprocal, unary.inv)
def _reciprocal(x: Term, /) -> Term:
    if is_integral(x.dtype):
        raise PrimitiveError("it has no rule for integers")
    return 1 / x


@RULES.formula(unary.rsqrt)
def _rsqrt(x: Term, /) -> Term:
    return 1 / x.sqrt()


@RULES.formula(unary.sign)
def _sign(x: Term, /) -> Term:
    if x.dtype.kind in "bu":
        return x > 0
    return where(x > 0, 1, where(x < 0, -1, abs(x)))


@RULES.formula(unary.trunc)
def _trunc(x: Term, /) -> Term:
    if is_integral(x.dtype):
        return x
    return where(x < 0, x.apply(unary.ceil), x.apply(unary.floor))


@RULES.formula(unary.frac)
def _frac(x: Term, /) -> Term:
    return x - x.apply(unary.trunc)


@RULES.formula(unary.round_)
def _round(x: Term, /, *, decimals: int) -> Term:
    if is_integral(x.dtype):
        if decimals < 0:
            raise PrimitiveError("decimals: it cannot round integers")
        return x
    scale = 10.0 ** abs(decimals)
    if decimals < 0:
        return (x / scale).apply(unary.rint) * scale
    return (x * scale).apply(unary.rint) / scale if decimals else x.apply(unary.rint)


@RULES.formula(unary.exp2)
def _exp2(x: Term, /) -> Term:
    return x.constant(2) ** x


@RULES.formula(unary.log2, unary.log10)
def _log_to_base(x: Term, /, *, node: Match) -> Term:
    return x.log() / math.log(2 if node.definition is unary.log2 else 10)


@RULES.formula(unary.sinc)
def _sinc(x: Term, /) -> Term:
    angle = math.pi * x
    return where(x.equals(0), 1, angle.apply(unary.sin) / angle)


@RULES.formula(unary.logit)
def _logit(x: Term, /, *, eps: float) -> Term:
    x = x if eps < 0 else x.clip(eps, 1 - eps)
    return (x / (1 - x)).log()


@RULES.formula(unary.conj, unary.real)
def _of_real_number(x: Term, /) -> Term:
    return x


@RULES.formula(unary.is_nan)
def _is_nan(x: Term, /) -> Term:
    return ~x.equals(x)


@RULES.formula(unary.is_inf, unary.is_neg_inf)
def _is_inf(x: Term, /, *, node: Match) -> Term:
    if is_integral(x.dtype):
        return full_like(x, 0)
    return (abs(x) if node.definition is unary.is_inf else -x).equals(math.inf)


@RULES.formula(unary.is_finite)
def _is_finite(x: Term, /) -> Term:
    return full_like(x, 1) if is_integral(x.dtype) else abs(x) < math.inf


@RULES.formula(unary.nan_to_num)
def _nan_to_num(
    x: Term, /, *, nan: float | None, posinf: float | None, neginf: float | None
) -> Term:
    if is_integral(x.dtype):
        return x
    largest = float(np.finfo(x.dtype).max)
    y = where(x.equals(math.inf), largest if posinf is None else posinf, x)
    y = where(x.equals(-math.inf), -largest if neginf is None else neginf, y)
    return where(is_nan(x), nan or 0.0, y)
