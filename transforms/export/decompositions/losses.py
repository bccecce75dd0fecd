"""Loss functions and their gradients."""

from ....evaluator.primitives import losses, margins
from ....evaluator.primitives.activations import log_softmax
from ....evaluator.primitives.common.losses import Reduction
from ....evaluator.primitives.losses import TINY
from .activations import sigmoid, softplus
from .arithmetic import sign
from .arrays import places
from .formulas import Formulas
from .terms import Term, where

RULES = Formulas()


def _averaged(total: Term, each: Term, reduction: Reduction) -> Term:
    if reduction is Reduction.BATCHMEAN and each.rank:
        return total / each.count(0)
    return total / each.count() if reduction is Reduction.MEAN else total


def _reduced(each: Term, reduction: Reduction) -> Term:
    if reduction is Reduction.NONE:
        return each
    return _averaged(each.sum(), each, reduction)


def _spread(dy: Term, slopes: Term, reduction: Reduction) -> Term:
    """The gradient through `_reduced`."""
    return _averaged(dy * slopes, slopes, reduction)


def _weighted(x: Term, weight: Term | None) -> Term:
    return x if weight is None else x * weight


def _marks(logits: Term, labels: Term) -> Term:
    """True at the label of each row."""
    return labels.unsqueeze(-1).equals(places(logits, -1))


@RULES.formula(losses.softmax_cross_entropy_with_logits)
def _softmax_loss(logits: Term, labels: Term, /) -> list[Term]:
    logs = logits.apply(log_softmax, axis=-1)
    return [-where(labels.equals(0), 0, labels * logs).sum(-1), logs.exp() - labels]


@RULES.formula(losses.sparse_softmax_cross_entropy_with_logits)
def _sparse_softmax_loss(logits: Term, labels: Term, /, *, is_grad: bool) -> Term:
    logs, marks = logits.apply(log_softmax, axis=-1), _marks(logits, labels)
    total = logs.exp() - marks if is_grad else -where(marks, logs, 0).sum()
    return total / logits.count(0)


def _counted_marks(logits: Term, labels: Term, ignored: int) -> Term:
    return _marks(logits, labels) & ~labels.equals(ignored).unsqueeze(-1)


@RULES.formula(losses.nll_loss)
def _nll(
    x: Term, labels: Term, weight: Term, /, *, reduction: Reduction, ignore_index: int
) -> list[Term]:
    marks = _counted_marks(x, labels, ignore_index)
    each, total = where(marks, -x * weight, 0).sum(-1), (marks * weight).sum()
    if reduction is Reduction.NONE:
        return [each, total]
    return [each.sum() / total if reduction is Reduction.MEAN else each.sum(), total]


@RULES.formula(losses.nll_loss_grad)
def _nll_grad(
    logits: Term,
    dy: Term,
    labels: Term,
    weight: Term,
    total: Term,
    /,
    *,
    reduction: Reduction,
    ignore_index: int,
) -> Term:
    slopes = -weight * dy.reshape(-1, 1)
    slopes = slopes / total if reduction is Reduction.MEAN else slopes
    return where(_counted_marks(logits, labels, ignore_index), slopes, 0)


@RULES.formula(losses.sigmoid_cross_entropy_with_logits)
def _sigmoid_loss(logits: Term, labels: Term, /) -> Term:
    return softplus(logits) - logits * labels


@RULES.formula(losses.sigmoid_cross_entropy_with_logits_grad)
def _sigmoid_loss_grad(logits: Term, labels: Term, dy: Term, /) -> Term:
    return (sigmoid(logits) - labels) * dy


@RULES.formula(losses.bce_with_logits_loss)
def _bce_with_logits(
    x: Term,
    target: Term,
    weight: Term | None,
    positive_weight: Term | None,
    /,
    *,
    reduction: Reduction,
) -> Term:
    positive = _weighted(target, positive_weight) * softplus(-x)
    return _reduced(_weighted(positive + (1 - target) * softplus(x), weight), reduction)


@RULES.formula(losses.binary_cross_entropy_with_logits_backward)
def _bce_with_logits_grad(
    dy: Term,
    x: Term,
    target: Term,
    weight: Term | None,
    positive_weight: Term | None,
    /,
    *,
    reduction: Reduction,
) -> Term:
    positive = _weighted(target, positive_weight) * sigmoid(-x)
    slopes = (1 - target) * sigmoid(x) - positive
    return _spread(dy, _weighted(slopes, weight), reduction)


@RULES.formula(losses.binary_cross_entropy)
def _bce(
    x: Term, target: Term, weight: Term | None, /, *, reduction: Reduction
) -> Term:
    each = -target * (x + TINY).log() - (1 - target) * (1 - x + TINY).log()
    return _reduced(_weighted(each, weight), reduction)


@RULES.formula(losses.binary_cross_entropy_grad)
def _bce_grad(
    x: Term, target: Term, dy: Term, weight: Term | None, /, *, reduction: Reduction
) -> Term:
    slopes = (x - target) / (x * (1 - x)).at_least(TINY)
    return _spread(dy, _weighted(slopes, weight), reduction)


@RULES.formula(losses.smooth_l1_loss)
def _smooth_l1(x: Term, target: Term, /, *, beta: float, reduction: Reduction) -> Term:
    error = abs(x - target)
    each = where(error < beta, error * error / 2 / beta, error - beta / 2)
    return _reduced(each, reduction)


@RULES.formula(losses.smooth_l1_loss_grad)
def _smooth_l1_grad(
    x: Term, target: Term, dy: Term, /, *, beta: float, reduction: Reduction
) -> Term:
    error = x - target
    return _spread(dy, where(abs(error) < beta, error / beta, sign(error)), reduction)


@RULES.formula(losses.kl_div_loss)
def _kl_div(logs: Term, target: Term, /, *, reduction: Reduction) -> Term:
    return _reduced(where(target > 0, target * (target.log() - logs), 0), reduction)


@RULES.formula(losses.kl_div_loss_grad)
def _kl_div_grad(dy: Term, _: Term, target: Term, /, *, reduction: Reduction) -> Term:
    return _spread(dy, -target, reduction)


@RULES.formula(losses.mse_loss_ext)
def _mse(x: Term, target: Term, /, *, reduction: Reduction) -> Term:
    error = x - target
    return _reduced(error * error, reduction)


@RULES.formula(losses.mse_loss_grad_ext)
def _mse_grad(dy: Term, x: Term, target: Term, /, *, reduction: Reduction) -> Term:
    return _spread(dy, 2 * (x - target), reduction)


@RULES.formula(losses.l1_loss_ext)
def _l1(x: Term, target: Term, /, *, reduction: Reduction) -> Term:
    return _reduced(abs(x - target), reduction)


@RULES.formula(losses.l1_loss_backward_ext)
def _l1_grad(dy: Term, x: Term, target: Term, /, *, reduction: Reduction) -> Term:
    return _spread(dy, sign(x - target), reduction)


@RULES.formula(margins.soft_margin_loss)
def _soft_margin(x: Term, target: Term, /, *, reduction: Reduction) -> Term:
    return _reduced(softplus(-target * x), reduction)


@RULES.formula(margins.soft_margin_loss_grad)
def _soft_margin_grad(
    x: Term, target: Term, dy: Term, /, *, reduction: Reduction
) -> Term:
    return _spread(dy, -target * sigmoid(-target * x), reduction)


@RULES.formula(margins.multi_margin_loss)
def _multi_margin(
    x: Term,
    labels: Term,
    weight: Term | None,
    /,
    *,
    p: int,
    margin: float,
    reduction: Reduction,
) -> Term:
    right = _marks(x, labels)
    shortfalls = (margin - where(right, x, 0).sum(1, keep=True) + x).at_least(0)
    each = (where(right, 0, shortfalls) ** p).mean(1)
    return _reduced(_weighted(each, weight and weight.take(labels, 0)), reduction)
