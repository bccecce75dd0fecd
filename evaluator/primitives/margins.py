"""Losses that ask for a margin between the right answer and the others."""

import numpy as np

from ..abstract import Abstract, AbstractTensor
from ..values import Array
from .common.losses import Reduction, label_marks, loss_rule, reduce_losses, spread
from .common.numbers import rounded_once, sigmoid, softplus
from .common.shapes import derive, like, ranked
from .definition import primitive


def _shortfalls(x: Array, labels: Array, margin: float) -> Array:
    """By how much each wrong class comes within the margin of the right one."""
    right = label_marks(x, labels)
    return np.where(right, 0, np.maximum(margin - x[right][:, None] + x, 0))


def _scales(x: Array, labels: Array, weight: Array | None) -> Array:
    return (np.ones(len(x)) if weight is None else weight[labels]) / x.shape[1]


def _multi_margin_rule(x: Abstract, *_: Abstract, reduction: Reduction) -> Abstract:
    each = derive(lambda shape: shape[:1], ranked(x, 2))
    return each if reduction is Reduction.NONE else AbstractTensor(each.dtype, ())


@primitive("MultiMarginLoss", infer=_multi_margin_rule, prim_func=False)
@rounded_once
def multi_margin_loss(
    x: Array,
    labels: Array,
    weight: Array | None = None,
    /,
    *,
    p: int = 1,
    margin: float = 1.0,
    reduction: Reduction = Reduction.MEAN,
) -> Array:
    losses = (_shortfalls(x, labels, margin) ** p).sum(1) * _scales(x, labels, weight)
    return reduce_losses(losses, reduction)


@primitive("MultiMarginLossGrad", infer=like(1), prim_func=False)
@rounded_once
def multi_margin_loss_grad(
    dy: Array,
    x: Array,
    labels: Array,
    weight: Array | None = None,
    /,
    *,
    p: int = 1,
    margin: float = 1.0,
    reduction: Reduction = Reduction.MEAN,
) -> Array:
    shortfalls = _shortfalls(x, labels, margin)
    slopes = np.where(shortfalls > 0, p * shortfalls ** (p - 1), 0)
    slopes = slopes - label_marks(x, labels) * slopes.sum(1, keepdims=True)
    return spread(dy, _scales(x, labels, weight), reduction)[:, None] * slopes


@primitive("SoftMarginLoss", infer=loss_rule, white_listed=True)
@rounded_once
def soft_margin_loss(
    x: Array, target: Array, /, reduction: Reduction = Reduction.MEAN
) -> Array:
    return reduce_losses(softplus(-target * x), reduction)


@primitive("SoftMarginLossGrad", infer=like(0), white_listed=True)
@rounded_once
def soft_margin_loss_grad(
    x: Array, target: Array, dy: Array, /, reduction: Reduction = Reduction.MEAN
) -> Array:
    return spread(dy, -target * sigmoid(-target * x), reduction)
