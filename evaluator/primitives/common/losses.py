"""What loss functions share: the reduction over a batch, and labels."""

from typing import Any

import numpy as np

from ...abstract import Abstract, AbstractTensor
from ...errors import PrimitiveError
from ...values import Array
from ..options import Choice
from .shapes import broadcast, combine


class Reduction(Choice):
    SUM = 0
    MEAN = 1
    NONE = 2
    BATCHMEAN = 3


def _divisor(losses: Array, reduction: Reduction) -> int:
    if reduction is Reduction.BATCHMEAN:
        return len(losses) if losses.ndim else 1
    return losses.size if reduction is Reduction.MEAN else 1


def reduce_losses(losses: Array, reduction: Reduction) -> Array:
    if reduction is Reduction.NONE:
        return losses
    return losses.sum() / _divisor(losses, reduction)


def spread(dy: Array, slopes: Array, reduction: Reduction) -> Array:
    """The gradient through `reduce_losses`."""
    return dy * slopes / _divisor(slopes, reduction)


def loss_rule(
    x: Abstract, target: Abstract, *_: Abstract, reduction: Reduction
) -> Abstract:
    each = combine(broadcast, x, target)
    return each if reduction is Reduction.NONE else AbstractTensor(each.dtype, ())


def label_marks(logits: Array, labels: Array, counted: Any = True) -> Array:
    """True at the label of each row that counts."""
    classes = logits.shape[-1]
    if (wrong := labels[((labels < 0) | (labels >= classes)) & counted]).size:
        raise PrimitiveError(f"label {wrong[0]} is outside {classes} classes")
    return np.where(counted, labels, -1)[..., None] == np.arange(int(classes))
