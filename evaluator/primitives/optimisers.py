"""Optimiser steps. Each formula returns the new values of its leading operands."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeAlias, Unpack

import numpy as np

from ..abstract import Abstract, AbstractRef, AbstractTuple
from ..abstract.operands import expect
from ..values import Array
from .common.numbers import working
from .common.shapes import combine, same_shape, tensor_or_scalar
from .definition import Facts, PrimitiveDef
from .signature import Signature

_State: TypeAlias = tuple[Array, ...]


def _optimiser(
    name: str, writes: tuple[int, ...], results: int, /, **facts: Unpack[Facts]
) -> Callable[[Callable[..., _State]], PrimitiveDef]:
    """The result is the first `results` written operands, as a tuple if several."""

    def define(formula: Callable[..., _State]) -> PrimitiveDef:
        parameters = Signature.of(formula, {}).positional
        data = [parameter.name for parameter in parameters if not parameter.is_option]
        full_size = (*writes, data.index("gradient"))

        @wraps(formula)
        def kernel(*operands: Any, **options: Any) -> Any:
            dtype = working(operands[0].value.dtype)
            values = [
                np.asarray(x.value if i in writes else x).astype(dtype, copy=False)
                for i, x in enumerate(operands[: len(data)])
            ]
            state = formula(*values, *operands[len(data) :], **options)
            new = [
                operands[i].write(x).value for i, x in zip(writes, state, strict=True)
            ]
            return new[0] if results == 1 else tuple(new[:results])

        def rule(*operands: Abstract) -> Abstract:
            given = [tensor_or_scalar(x, data[i]) for i, x in enumerate(operands)]
            combine(same_shape, *(given[i] for i in full_size))
            new = [expect(operands[i], AbstractRef, data[i]).tensor for i in writes]
            return new[0] if results == 1 else AbstractTuple(tuple(new[:results]))

        same = [[data[i] for i in full_size]]
        own: Facts = {
            "infer": rule,
            "writes": writes,
            "same_dtype": same,
            "prim_func": False,
        }
        return PrimitiveDef(name, kernel, **(own | facts))

    return define


def _average(old: Array, new: Array, decay: Any) -> Array:
    return old + (new - old) * (1 - decay)


@_optimiser("ApplyGradientDescent", (0,), 1, white_listed=True)
def apply_gradient_descent(var: Array, lr: Array, gradient: Array, /) -> _State:
    return (var - lr * gradient,)


@_optimiser("ApplyMomentum", (0, 1), 1, white_listed=True)
def apply_momentum(
    var: Array,
    accumulation: Array,
    lr: Array,
    gradient: Array,
    momentum: Array,
    /,
    *,
    use_nesterov: bool = False,
) -> _State:
    accumulation = accumulation * momentum + gradient
    step = gradient + accumulation * momentum if use_nesterov else accumulation
    return var - lr * step, accumulation


@_optimiser("SGD", (0, 3, 5), 1, white_listed=True)
def sgd(
    var: Array,
    gradient: Array,
    lr: Array,
    accumulation: Array,
    momentum: Array,
    first_step: Array,
    /,
    *,
    dampening: float = 0.0,
    weight_decay: float = 0.0,
    nesterov: bool = False,
) -> _State:
    step = gradient + weight_decay * var if weight_decay else gradient
    if momentum > 0:
        later = accumulation * momentum + step * (1 - dampening)
        accumulation = np.where(first_step > 0, step, later)
        first_step = np.minimum(first_step, 0)
        step = step + accumulation * momentum if nesterov else accumulation
    return var - lr * step, accumulation, first_step


@_optimiser("Adam", (0, 1, 2), 3, white_listed=True)
def adam(
    var: Array,
    m: Array,
    v: Array,
    beta1_power: Array,
    beta2_power: Array,
    lr: Array,
    beta1: Array,
    beta2: Array,
    epsilon: Array,
    gradient: Array,
    /,
    *,
    use_nesterov: bool = False,
) -> _State:
    m, v = _average(m, gradient, beta1), _average(v, gradient * gradient, beta2)
    rate = lr * np.sqrt(1 - beta2_power) / (1 - beta1_power)
    step = _average(m, gradient, beta1) if use_nesterov else m
    return var - rate * step / (np.sqrt(v) + epsilon), m, v


@_optimiser("ApplyAdamWithAmsgradV2", (0, 1, 2, 3), 4)
def apply_adam_with_amsgrad_v2(
    var: Array,
    m: Array,
    v: Array,
    largest_v: Array,
    beta1_power: Array,
    beta2_power: Array,
    lr: Array,
    beta1: Array,
    beta2: Array,
    epsilon: Array,
    gradient: Array,
    /,
) -> _State:
    m, v = _average(m, gradient, beta1), _average(v, gradient * gradient, beta2)
    largest_v = np.maximum(largest_v, v)
    rate = lr * np.sqrt(1 - beta2_power) / (1 - beta1_power)
    return var - rate * m / (np.sqrt(largest_v) + epsilon), m, v, largest_v


@_optimiser("AdamWeightDecay", (0, 1, 2), 3, prim_func=True)
def adam_weight_decay(
    var: Array,
    m: Array,
    v: Array,
    lr: Array,
    beta1: Array,
    beta2: Array,
    epsilon: Array,
    decay: Array,
    gradient: Array,
    /,
    use_locking: bool = False,
) -> _State:
    m, v = _average(m, gradient, beta1), _average(v, gradient * gradient, beta2)
    return var - lr * (m / (np.sqrt(v) + epsilon) + decay * var), m, v


@_optimiser("ApplyAdaMax", (0, 1, 2), 3, white_listed=True)
def apply_ada_max(
    var: Array,
    m: Array,
    v: Array,
    beta1_power: Array,
    lr: Array,
    beta1: Array,
    beta2: Array,
    epsilon: Array,
    gradient: Array,
    /,
) -> _State:
    m, v = _average(m, gradient, beta1), np.maximum(beta2 * v, np.abs(gradient))
    return var - lr / (1 - beta1_power) * m / (v + epsilon), m, v


@_optimiser("ApplyAdagrad", (0, 1), 2, white_listed=True)
def apply_adagrad(
    var: Array,
    squares: Array,
    lr: Array,
    gradient: Array,
    /,
    *,
    update_slots: bool = True,
) -> _State:
    squares = squares + gradient * gradient if update_slots else squares
    return var - lr * gradient / np.sqrt(squares), squares


@_optimiser("ApplyProximalAdagrad", (0, 1), 2, white_listed=True)
def apply_proximal_adagrad(
    var: Array, squares: Array, lr: Array, l1: Array, l2: Array, gradient: Array, /
) -> _State:
    squares = squares + gradient * gradient
    rate = lr / np.sqrt(squares)
    moved = var - rate * gradient
    return (moved - np.clip(moved, -rate * l1, rate * l1)) / (1 + rate * l2), squares


@_optimiser("ApplyAdadelta", (0, 1, 2), 3, white_listed=True)
def apply_adadelta(
    var: Array,
    squares: Array,
    steps: Array,
    lr: Array,
    rho: Array,
    epsilon: Array,
    gradient: Array,
    /,
) -> _State:
    squares = _average(squares, gradient * gradient, rho)
    step = np.sqrt((steps + epsilon) / (squares + epsilon)) * gradient
    return var - lr * step, squares, _average(steps, step * step, rho)


@_optimiser("ApplyRMSProp", (0, 1, 2), 1)
def apply_rms_prop(
    var: Array,
    squares: Array,
    moment: Array,
    lr: Array,
    gradient: Array,
    decay: Array,
    momentum: Array,
    epsilon: Array,
    /,
) -> _State:
    squares = _average(squares, gradient * gradient, decay)
    moment = momentum * moment + lr * gradient / np.sqrt(squares + epsilon)
    return var - moment, squares, moment


@_optimiser("ApplyCenteredRMSProp", (0, 1, 2, 3), 1, white_listed=True)
def apply_centered_rms_prop(
    var: Array,
    mean: Array,
    squares: Array,
    moment: Array,
    gradient: Array,
    lr: Array,
    decay: Array,
    momentum: Array,
    epsilon: Array,
    /,
) -> _State:
    mean = _average(mean, gradient, decay)
    squares = _average(squares, gradient * gradient, decay)
    moment = momentum * moment + lr * gradient / np.sqrt(
        squares - mean * mean + epsilon
    )
    return var - moment, mean, squares, moment


@_optimiser("ApplyFtrl", (0, 1, 2), 1, white_listed=True)
def apply_ftrl(
    var: Array,
    squares: Array,
    linear: Array,
    gradient: Array,
    lr: Array,
    l1: Array,
    l2: Array,
    lr_power: Array,
    /,
) -> _State:
    before, squares = squares**-lr_power, squares + gradient * gradient
    after = squares**-lr_power
    linear = linear + gradient - (after - before) / lr * var
    return (np.clip(linear, -l1, l1) - linear) / (after / lr + 2 * l2), squares, linear
