"""Optimisers whose step depends on the norm of a whole weight."""

import numpy as np

from ..abstract import Abstract
from ..values import Array, Ref
from .common.numbers import rounded_once, widen
from .common.optimising import State, average, optimiser
from .common.shapes import like, retyped, tensor
from .definition import primitive


@optimiser("Lamb", (0, 1, 2), 1)
def lamb(
    var: Array,
    m: Array,
    v: Array,
    lr: Array,
    beta1: Array,
    beta2: Array,
    epsilon: Array,
    decay: Array,
    step: Array,
    gradient: Array,
    /,
) -> State:
    """`step` counts from 1."""
    m, v = average(m, gradient, beta1), average(v, gradient * gradient, beta2)
    spread = np.sqrt(v / (1 - beta2**step)) + epsilon
    update = m / (1 - beta1**step) / spread + decay * var
    size, length = np.sqrt(np.sum(var * var)), np.sqrt(np.sum(update * update))
    trust = np.where((size > 0) & (length > 0), size / length, 1)
    return var - lr * trust * update, m, v


@primitive("LARSUpdate", infer=like(1), prim_func=False, white_listed=True)
@rounded_once
def lars_update(
    var: Array,
    gradient: Array,
    var_squares: Array,
    gradient_squares: Array,
    decay: Array,
    lr: Array,
    /,
    *,
    epsilon: float = 1e-5,
    hyperpara: float = 0.001,
    use_clip: bool = False,
) -> Array:
    """The gradient with its decay, scaled by the weight's own learning rate."""
    size = np.sqrt(var_squares)
    rate = hyperpara * size / (np.sqrt(gradient_squares) + decay * size + epsilon)
    rate = np.minimum(rate / lr, 1) if use_clip else rate
    return rate * (gradient + decay * var)


def _root_mean_square(x: Array) -> Array:
    return np.sqrt(np.mean(x * x))


def _ada_factor_rule(*operands: Abstract) -> Abstract:
    return retyped(operands[7], tensor(operands[7]).dtype)


@primitive(
    "FusedAdaFactor", infer=_ada_factor_rule, writes=(7, 8, 9, 10, 11), prim_func=False
)
def fused_ada_factor(
    epsilons: Array,
    clip_threshold: Array,
    beta1: Array,
    beta2: Array,
    decay: Array,
    lr: Array,
    gradient: Array,
    var: Ref,
    m: Ref,
    row_means: Ref,
    column_means: Ref,
    v: Ref,
    /,
    *,
    enable_scale_parameter: bool = False,
    enable_first_moment: bool = False,
    enable_weight_decay: bool = False,
) -> Array:
    """A matrix keeps the means of its squared gradient's rows and columns, not `v`."""
    gradient, weight = widen(gradient), widen(var.value)
    squares = gradient * gradient + epsilons[0]
    if gradient.ndim < 2:
        spread = v.write(average(v.value, squares, beta2)).value
    else:
        rows = row_means.write(average(row_means.value, squares.mean(-1), beta2)).value
        columns = average(column_means.value, squares.mean(-2), beta2)
        column_means.write(columns)
        shares = rows / rows.mean(-1, keepdims=True)
        spread = shares[..., None] * columns[..., None, :]
    if enable_scale_parameter:
        lr = lr * np.maximum(epsilons[1], _root_mean_square(weight))
    update = gradient / np.sqrt(spread)
    update = lr * update / np.maximum(_root_mean_square(update) / clip_threshold, 1)
    if enable_first_moment:
        update = m.write(average(m.value, update, beta1)).value
    if enable_weight_decay:
        update = update + lr * decay * weight
    return var.write(weight - update).value
