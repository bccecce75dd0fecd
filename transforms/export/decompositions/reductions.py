"""Means, norms and running totals."""

import math
from collections.abc import Sequence

import numpy as np

from ....evaluator.abstract import AbstractTensor
from ....evaluator.primitives import distances, reductions, unary
from ....evaluator.primitives.common.numbers import is_integral
from ....evaluator.primitives.matching import Match
from ....evaluator.values import BOOL, FLOAT32, INT64
from .arithmetic import is_nan
from .formulas import Formulas
from .terms import Axes, Term, where

RULES = Formulas()

_FLOAT64 = np.dtype(np.float64)


@RULES.formula(reductions.reduce_mean)
def _mean(x: Term, /, *, axis: Sequence[int], keep_dims: bool) -> Term:
    x = x.cast(_FLOAT64) if is_integral(x.dtype) else x
    return x.sum(axis or None, keep_dims) / x.count(axis)


_PLAIN_FORMS = {
    reductions.sum_ext: reductions.reduce_sum,
    reductions.nansum: reductions.reduce_sum,
    reductions.prod_ext: reductions.reduce_prod,
    reductions.mean_ext: reductions.reduce_mean,
}


@RULES.rewrite(*_PLAIN_FORMS)
def _with_dtype(
    x: Term,
    /,
    *,
    axis: Sequence[int],
    keep_dims: bool,
    node: Match,
    result: AbstractTensor,
) -> Term:
    x = x.cast(result.dtype)
    x = where(is_nan(x), 0, x) if node.definition is reductions.nansum else x
    return x.reduce(_PLAIN_FORMS[node.definition], axis or None, keep_dims)


def count_true(mask: Term, axes: Axes | None, keep: bool = False) -> Term:
    return mask.cast(BOOL).cast(INT64).sum(axes, keep)


@RULES.rewrite(reductions.reduce_any)
def _any(x: Term, /, *, axis: Sequence[int], keep_dims: bool) -> Term:
    return count_true(x, axis or None, keep_dims) > 0


@RULES.rewrite(reductions.reduce_all)
def _all(x: Term, /, *, axis: Sequence[int], keep_dims: bool) -> Term:
    return count_true(~x.cast(BOOL), axis or None, keep_dims).equals(0)


@RULES.rewrite(reductions.count_non_zero)
def _count_non_zero(x: Term, /, *, axis: Sequence[int]) -> Term:
    return count_true(x, axis or None)


@RULES.formula(reductions.log_sum_exp)
def _log_sum_exp(x: Term, /, *, axis: Sequence[int], keep_dims: bool) -> Term:
    x, axes = x.cast(FLOAT32) if is_integral(x.dtype) else x, axis or None
    peak = x.max(axes, keep=True)
    peak = where(peak.apply(unary.is_finite), peak, 0)
    return (x - peak).exp().sum(axes, keep_dims).log() + peak.sum(axes, keep_dims)


@RULES.formula(reductions.l2_loss)
def _l2_loss(x: Term, /) -> Term:
    return (x * x).sum() / 2


@RULES.formula(distances.square_sum_all)
def _square_sum_all(x: Term, y: Term, /) -> list[Term]:
    return [(x * x).sum(), (y * y).sum()]


@RULES.formula(reductions.var)
def _var(x: Term, /, *, axis: Sequence[int], correction: int, keep_dims: bool) -> Term:
    centred = x - x.mean(axis or None, keep=True)
    freedom = (x.count(axis) - correction).at_least(0)
    return (centred * centred).sum(axis or None, keep_dims) / freedom


@RULES.formula(reductions.std, reductions.std_mean, reductions.var_mean)
def _spread(
    x: Term, /, *, axis: Sequence[int], correction: int, keep_dims: bool, node: Match
) -> Term | list[Term]:
    spread = _var(x, axis=axis, correction=correction, keep_dims=keep_dims)
    spread = spread if node.definition is reductions.var_mean else spread.sqrt()
    if node.definition is reductions.std:
        return spread
    return [spread, x.mean(axis or None, keep_dims)]


@RULES.formula(reductions.reduce_std)
def _reduce_std(
    x: Term, /, *, axis: Sequence[int], unbiased: bool, keep_dims: bool
) -> list[Term]:
    variance = _var(x, axis=axis, correction=int(unbiased), keep_dims=keep_dims)
    return [variance.sqrt(), x.mean(axis or None, keep_dims)]


def _norm(x: Term, p: float, axes: Axes | None, keep: bool = False) -> Term:
    if math.isinf(p):
        extreme = reductions.reduce_max if p > 0 else reductions.reduce_min
        return abs(x).reduce(extreme, axes, keep)
    if p == 0:
        return count_true(x, axes, keep).cast(x.dtype)
    if p == 1:
        return abs(x).sum(axes, keep)
    if p == 2:
        return (x * x).sum(axes, keep).sqrt()
    return (abs(x) ** p).sum(axes, keep) ** (1 / p)


@RULES.formula(reductions.lp_norm)
def _lp_norm(
    x: Term, /, *, p: float, axis: Sequence[int], keep_dims: bool, epsilon: float
) -> Term:
    return _norm(x, p, axis or None, keep_dims).at_least(epsilon)


@RULES.rewrite(reductions.linalg_vector_norm)
def _vector_norm(
    x: Term,
    /,
    *,
    p: float,
    axis: Sequence[int],
    keep_dims: bool,
    result: AbstractTensor,
) -> Term:
    return _norm(x.cast(result.dtype).widened(), p, axis or None, keep_dims)


@RULES.formula(distances.cdist)
def _cdist(x: Term, y: Term, /, *, p: float) -> Term:
    return _norm(x.unsqueeze(-2) - y.unsqueeze(-3), p, -1)


@RULES.formula(distances.pdist)
def _pdist(x: Term, /, *, p: float) -> Term:
    first, second = np.triu_indices(x.length(-2), 1)
    return _norm(x.take(first, -2) - x.take(second, -2), p, -1)


@RULES.rewrite(reductions.cumsum_ext)
def _cumsum_ext(x: Term, /, *, axis: int, result: AbstractTensor) -> Term:
    return x.cast(result.dtype).apply(reductions.cum_sum, axis)
