"""Loss functions and their gradients."""

from typing import Any

import numpy as np

from ..abstract import Abstract, AbstractTensor, AbstractTuple
from ..values import Array
from .common.losses import Reduction, label_marks, loss_rule, reduce_losses, spread
from .common.numbers import log_softmax, rounded_once, sigmoid, softplus
from .common.pointwise import pointwise
from .common.shapes import (
    agree,
    alike,
    derive,
    indices,
    known_shape,
    like,
    like_first,
    ranked,
    tensor,
)
from .definition import primitive

TINY = 1e-12


def _or_one(weight: Array | None) -> Any:
    return 1 if weight is None else weight


def _softmax_loss_rule(logits: Abstract, labels: Abstract) -> Abstract:
    each = alike(ranked(logits, 2, "the logits"), ranked(labels, 2, "the labels"))
    return AbstractTuple((derive(lambda shape: shape[:1], each), each))


@primitive(
    "SoftmaxCrossEntropyWithLogits",
    infer=_softmax_loss_rule,
    prim_func=False,
    white_listed=True,
)
@rounded_once
def softmax_cross_entropy_with_logits(
    logits: Array, labels: Array, /
) -> tuple[Array, Array]:
    """Each row's loss, and its gradient."""
    logs = log_softmax(logits, -1)
    return -np.where(labels == 0, 0, labels * logs).sum(-1), np.exp(logs) - labels


def _batch(logits: Abstract, labels: Abstract) -> int:
    rows = known_shape(ranked(logits, 2, "the logits"))[0]
    (given,) = known_shape(ranked(indices(labels, "the labels"), 1, "the labels"))
    return agree(rows, given, "the numbers of rows and of labels")


def _sparse_loss_rule(logits: Abstract, labels: Abstract, *, is_grad: bool) -> Abstract:
    _batch(logits, labels)
    return logits if is_grad else AbstractTensor(tensor(logits).dtype, ())


@primitive(
    "SparseSoftmaxCrossEntropyWithLogits",
    infer=_sparse_loss_rule,
    fixed={"sens": 1.0},
    prim_func=False,
)
@rounded_once
def sparse_softmax_cross_entropy_with_logits(
    logits: Array, labels: Array, /, *, is_grad: bool = False
) -> Array:
    """The mean loss, or else its gradient."""
    logs, marks = log_softmax(logits, -1), label_marks(logits, labels)
    return (np.exp(logs) - marks if is_grad else -logs[marks].sum()) / len(logits)


def _nll_rule(
    logits: Abstract, labels: Abstract, weight: Abstract, *, reduction: Reduction
) -> Abstract:
    rows, weight = _batch(logits, labels), ranked(weight, 1, "the weight")
    classes = known_shape(ranked(logits, 2))[1]
    agree(classes, known_shape(weight)[0], "the numbers of classes and of weights")
    shape = (rows,) if reduction is Reduction.NONE else ()
    dtype = tensor(logits).dtype
    return AbstractTuple((AbstractTensor(dtype, shape), AbstractTensor(dtype, ())))


@primitive("NLLLoss", infer=_nll_rule)
@rounded_once
def nll_loss(
    logits: Array,
    labels: Array,
    weight: Array,
    /,
    reduction: Reduction = Reduction.MEAN,
    ignore_index: int = -100,
) -> tuple[Array, Array]:
    """The loss, and the total weight of the rows that count."""
    marks = label_marks(logits, labels, labels != ignore_index)
    losses, total = np.where(marks, -logits * weight, 0).sum(-1), (marks * weight).sum()
    if reduction is Reduction.NONE:
        return losses, total
    return losses.sum() / (total if reduction is Reduction.MEAN else 1), total


@primitive("NLLLossGrad", infer=like_first)
@rounded_once
def nll_loss_grad(
    logits: Array,
    dy: Array,
    labels: Array,
    weight: Array,
    total: Array,
    /,
    reduction: Reduction = Reduction.MEAN,
    ignore_index: int = -100,
) -> Array:
    slopes = -weight * dy.reshape(-1, 1) / (total if reduction is Reduction.MEAN else 1)
    return np.where(label_marks(logits, labels, labels != ignore_index), slopes, 0)


@pointwise("SigmoidCrossEntropyWithLogits", prim_func=False, white_listed=True)
def sigmoid_cross_entropy_with_logits(logits: Array, labels: Array, /) -> Array:
    return softplus(logits) - logits * labels


@pointwise("SigmoidCrossEntropyWithLogitsGrad", prim_func=False, white_listed=True)
def sigmoid_cross_entropy_with_logits_grad(
    logits: Array, labels: Array, dy: Array, /
) -> Array:
    return (sigmoid(logits) - labels) * dy


@primitive("BCEWithLogitsLoss", infer=loss_rule)
@rounded_once
def bce_with_logits_loss(
    x: Array,
    target: Array,
    weight: Array | None = None,
    positive_weight: Array | None = None,
    /,
    reduction: Reduction = Reduction.MEAN,
) -> Array:
    losses = _or_one(positive_weight) * target * softplus(-x) + (1 - target) * softplus(
        x
    )
    return reduce_losses(losses * _or_one(weight), reduction)


@primitive("BinaryCrossEntropyWithLogitsBackward", infer=like(1))
@rounded_once
def binary_cross_entropy_with_logits_backward(
    dy: Array,
    x: Array,
    target: Array,
    weight: Array | None = None,
    positive_weight: Array | None = None,
    /,
    reduction: Reduction = Reduction.MEAN,
) -> Array:
    slopes = (1 - target) * sigmoid(x) - _or_one(positive_weight) * target * sigmoid(-x)
    return spread(dy, slopes * _or_one(weight), reduction)


@primitive("BinaryCrossEntropy", infer=loss_rule)
@rounded_once
def binary_cross_entropy(
    x: Array,
    target: Array,
    weight: Array | None = None,
    /,
    reduction: Reduction = Reduction.MEAN,
) -> Array:
    losses = -target * np.log(x + TINY) - (1 - target) * np.log(1 - x + TINY)
    return reduce_losses(losses * _or_one(weight), reduction)


@primitive("BinaryCrossEntropyGrad", infer=like_first)
@rounded_once
def binary_cross_entropy_grad(
    x: Array,
    target: Array,
    dy: Array,
    weight: Array | None = None,
    /,
    reduction: Reduction = Reduction.MEAN,
) -> Array:
    slopes = (x - target) / np.maximum(x * (1 - x), TINY)
    return spread(dy, slopes * _or_one(weight), reduction)


@primitive("SmoothL1Loss", infer=loss_rule, white_listed=True)
@rounded_once
def smooth_l1_loss(
    x: Array, target: Array, /, beta: float = 1.0, reduction: Reduction = Reduction.NONE
) -> Array:
    error = np.abs(x - target)
    losses = np.where(error < beta, error * error / 2 / beta, error - beta / 2)
    return reduce_losses(losses, reduction)


@primitive("SmoothL1LossGrad", infer=like_first, white_listed=True)
@rounded_once
def smooth_l1_loss_grad(
    x: Array,
    target: Array,
    dy: Array,
    /,
    beta: float = 1.0,
    reduction: Reduction = Reduction.NONE,
) -> Array:
    error = x - target
    slopes = np.where(np.abs(error) < beta, error / beta, np.sign(error))
    return spread(dy, slopes, reduction)


@primitive("KLDivLoss", infer=loss_rule, prim_func=False)
@rounded_once
def kl_div_loss(
    logs: Array, target: Array, /, reduction: Reduction = Reduction.MEAN
) -> Array:
    return reduce_losses(
        np.where(target > 0, target * (np.log(target) - logs), 0), reduction
    )


@primitive("KLDivLossGrad", infer=like(1), prim_func=False)
@rounded_once
def kl_div_loss_grad(
    dy: Array, logs: Array, target: Array, /, reduction: Reduction = Reduction.MEAN
) -> Array:
    return spread(dy, -target, reduction)


@primitive("MSELossExt", infer=loss_rule)
@rounded_once
def mse_loss_ext(
    x: Array, target: Array, /, reduction: Reduction = Reduction.MEAN
) -> Array:
    return reduce_losses(np.square(x - target), reduction)


@primitive("MSELossGradExt", infer=like(1))
@rounded_once
def mse_loss_grad_ext(
    dy: Array, x: Array, target: Array, /, reduction: Reduction = Reduction.MEAN
) -> Array:
    return spread(dy, 2 * (x - target), reduction)


@primitive("L1LossExt", infer=loss_rule)
@rounded_once
def l1_loss_ext(
    x: Array, target: Array, /, reduction: Reduction = Reduction.MEAN
) -> Array:
    return reduce_losses(np.abs(x - target), reduction)


@primitive("L1LossBackwardExt", infer=like(1))
@rounded_once
def l1_loss_backward_ext(
    dy: Array, x: Array, target: Array, /, reduction: Reduction = Reduction.MEAN
) -> Array:
    return spread(dy, np.sign(x - target), reduction)
