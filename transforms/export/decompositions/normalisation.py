"""Batch, layer, group and length normalisation, and their gradients."""

from collections.abc import Sequence

from ....dialect import RefType
from ....evaluator.primitives import distances, normalisation
from ....evaluator.primitives.assignments import assign
from ....evaluator.primitives.common.layout import channel_axis
from ....evaluator.primitives.common.shapes import axis_of
from ....evaluator.primitives.identities import tensor_move
from ....evaluator.primitives.matching import Match
from ....evaluator.primitives.options import DataFormat
from .arrays import narrowed, padded, sum_to
from .formulas import Formulas
from .terms import Axes, Term, where

RULES = Formulas()


def _centred(x: Term, axes: Axes) -> tuple[Term, Term, Term]:
    """`x` less its mean, the mean, and the biased variance."""
    mean = x.mean(axes, keep=True)
    centred = x - mean
    return centred, mean, (centred * centred).mean(axes, keep=True)


def _through_moments(d_unit: Term, unit: Term, axes: Axes) -> Term:
    along_unit = (d_unit * unit).mean(axes, keep=True)
    return d_unit - d_unit.mean(axes, keep=True) - unit * along_unit


def other_axes(x: Term, axis: int) -> list[int]:
    return [other for other in range(x.rank) if other != axis_of(axis, x.rank)]


def _from_axis(x: Term, axis: int) -> range:
    return range(axis_of(axis, x.rank), x.rank)


@RULES.formula(normalisation.batch_norm)
def _batch_norm(
    x: Term,
    scale: Term,
    bias: Term,
    mean: Term,
    variance: Term,
    /,
    *,
    is_training: bool,
    epsilon: float,
    momentum: float,
    data_format: DataFormat,
    node: Match,
) -> list[Term]:
    axis = channel_axis(data_format)
    if is_training:
        old, axes = (mean, variance), other_axes(x, axis)
        centred, *moments = _centred(x, axes)
        mean, variance = (moment.reshape(-1) for moment in moments)
        samples = x.count(axes)
        new = mean, variance * (samples / (samples - 1).at_least(1))
        refs = node.moving_mean, node.moving_variance
        for ref, moving, batch in zip(refs, old, new, strict=True):
            if isinstance(ref.type, RefType):
                target = Term(x.b, ref)
                moved = (1 - momentum) * moving + momentum * batch
                target.apply(assign, moved.cast(target.dtype))
    else:
        centred = x - mean.along(axis, x.rank)
        mean, variance = mean.apply(tensor_move), variance.apply(tensor_move)
    gain = scale / (variance + epsilon).sqrt()
    y = centred * gain.along(axis, x.rank) + bias.along(axis, x.rank)
    return [y, mean, variance, mean, variance]


@RULES.rewrite(normalisation.batch_norm_grad)
def _batch_norm_grad(
    dy: Term,
    x: Term,
    scale: Term,
    mean: Term,
    variance: Term,
    /,
    *,
    is_training: bool,
    epsilon: float,
    data_format: DataFormat,
) -> list[Term]:
    axis, dy = channel_axis(data_format), dy.widened()
    centre, spread, gain = (
        vector.widened().along(axis, x.rank) for vector in (mean, variance, scale)
    )
    deviation, axes = (spread + epsilon).sqrt(), other_axes(x, axis)
    unit = (x.widened() - centre) / deviation
    dx = (_through_moments(dy, unit, axes) if is_training else dy) * (gain / deviation)
    return [dx, (dy * unit).sum(axes), dy.sum(axes)]


@RULES.formula(normalisation.layer_norm)
def _layer_norm(
    x: Term, gamma: Term, beta: Term, /, *, begin_norm_axis: int, epsilon: float
) -> list[Term]:
    centred, mean, variance = _centred(x, _from_axis(x, begin_norm_axis))
    return [centred / (variance + epsilon).sqrt() * gamma + beta, mean, variance]


@RULES.formula(normalisation.layer_norm_grad)
def _layer_norm_grad(
    x: Term,
    dy: Term,
    variance: Term,
    mean: Term,
    gamma: Term,
    /,
    *,
    begin_norm_axis: int,
    epsilon: float,
) -> list[Term]:
    deviation = (variance + epsilon).sqrt()
    unit = (x - mean) / deviation
    dx = _through_moments(dy * gamma, unit, _from_axis(x, begin_norm_axis))
    return [dx / deviation, sum_to(dy * unit, gamma), sum_to(dy, gamma)]


def _affine(y: Term, gamma: Term | None, beta: Term | None) -> Term:
    y = y if gamma is None else y * gamma
    return y if beta is None else y + beta


@RULES.formula(normalisation.layer_norm_ext)
def _layer_norm_ext(
    x: Term,
    shape: Sequence[int],
    gamma: Term | None,
    beta: Term | None,
    /,
    *,
    epsilon: float,
) -> list[Term]:
    centred, mean, variance = _centred(x, _from_axis(x, -len(shape)))
    reciprocal = 1 / (variance + epsilon).sqrt()
    return [_affine(centred * reciprocal, gamma, beta), mean, reciprocal]


@RULES.formula(normalisation.rms_norm)
def _rms_norm(x: Term, gamma: Term, /, *, epsilon: float) -> list[Term]:
    squares = (x * x).mean(_from_axis(x, -gamma.rank), keep=True)
    reciprocal = 1 / (squares + epsilon).sqrt()
    return [x * reciprocal * gamma, reciprocal]


def _grouped(x: Term, groups: int) -> Term:
    batch, _, *others = x.sizes
    return x.reshape(batch, groups, x.length(1) // groups, *others)


@RULES.formula(normalisation.group_norm)
def _group_norm(
    x: Term, groups: int, gamma: Term | None, beta: Term | None, /, *, epsilon: float
) -> list[Term]:
    centred, mean, variance = _centred(_grouped(x, groups), range(2, x.rank + 1))
    reciprocal = 1 / (variance + epsilon).sqrt()
    gamma, beta = (v and v.along(1, x.rank) for v in (gamma, beta))
    y = _affine((centred * reciprocal).reshape(*x.sizes), gamma, beta)
    return [y, mean.reshape(-1, groups), reciprocal.reshape(-1, groups)]


@RULES.formula(normalisation.group_norm_grad)
def _group_norm_grad(
    dy: Term, x: Term, mean: Term, reciprocal: Term, gamma: Term, /, *, groups: int
) -> list[Term]:
    shape = (-1, groups, *[1] * (x.rank - 1))
    mean, reciprocal = mean.reshape(*shape), reciprocal.reshape(*shape)
    unit = (_grouped(x, groups) - mean) * reciprocal
    d_unit = _grouped(dy * gamma.along(1, x.rank), groups)
    dx = _through_moments(d_unit, unit, range(2, x.rank + 1)) * reciprocal
    axes = other_axes(x, 1)
    return [dx.reshape(*x.sizes), (dy * unit.reshape(*x.sizes)).sum(axes), dy.sum(axes)]


@RULES.formula(normalisation.l2_normalize)
def _l2_normalize(x: Term, /, *, axis: Sequence[int], epsilon: float) -> Term:
    return x / (x * x).sum(axis or None, keep=True).at_least(epsilon).sqrt()


@RULES.formula(normalisation.l2_normalize_grad)
def _l2_normalize_grad(
    x: Term, y: Term, dy: Term, /, *, axis: Sequence[int], epsilon: float
) -> Term:
    length = (x * x).sum(axis or None, keep=True).sqrt()
    return (dy - y * (y * dy).sum(axis or None, keep=True)) / length.at_least(epsilon)


@RULES.formula(distances.renorm)
def _renorm(x: Term, /, *, p: float, dim: int, maxnorm: float) -> Term:
    norms = (abs(x) ** p).sum(other_axes(x, dim), keep=True) ** (1 / p)
    return where(norms > maxnorm, x * maxnorm / (norms + 1e-7), x)


def _neighbour_sums(x: Term, radius: int) -> Term:
    wide, channels = padded(x, [(radius, radius), (0, 0), (0, 0)]), x.length(1)
    first, *others = (narrowed(wide, 1, i, channels) for i in range(2 * radius + 1))
    return sum(others, first)


@RULES.formula(distances.lrn)
def _lrn(
    x: Term, /, *, depth_radius: int, bias: float, alpha: float, beta: float
) -> Term:
    return x / (bias + alpha * _neighbour_sums(x * x, depth_radius)) ** beta


@RULES.formula(distances.lrn_grad)
def _lrn_grad(
    dy: Term,
    x: Term,
    y: Term,
    /,
    *,
    depth_radius: int,
    bias: float,
    alpha: float,
    beta: float,
) -> Term:
    scales = bias + alpha * _neighbour_sums(x * x, depth_radius)
    shared = _neighbour_sums(dy * y / scales, depth_radius)
    return dy / scales**beta - 2 * alpha * beta * x * shared
