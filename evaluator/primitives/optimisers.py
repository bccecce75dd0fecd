"""Optimiser steps. Each formula returns the new values of its leading operands."""

import numpy as np

from ..values import Array
from .common.optimising import State, average, optimiser


@optimiser("ApplyGradientDescent", (0,), 1, white_listed=True)
def apply_gradient_descent(var: Array, lr: Array, gradient: Array, /) -> State:
    return (var - lr * gradient,)


@optimiser("ApplyMomentum", (0, 1), 1, white_listed=True)
def apply_momentum(
    var: Array,
    accumulation: Array,
    lr: Array,
    gradient: Array,
    momentum: Array,
    /,
    *,
    use_nesterov: bool = False,
) -> State:
    accumulation = accumulation * momentum + gradient
    step = gradient + accumulation * momentum if use_nesterov else accumulation
    return var - lr * step, accumulation


@optimiser("SGD", (0, 3, 5), 1, white_listed=True)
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
) -> State:
    step = gradient + weight_decay * var if weight_decay else gradient
    later = accumulation * momentum + step * (1 - dampening)
    gathered = np.where(first_step > 0, step, later)
    carried = step + gathered * momentum if nesterov else gathered
    has_momentum = momentum > 0
    return (
        var - lr * np.where(has_momentum, carried, step),
        np.where(has_momentum, gathered, accumulation),
        np.where(has_momentum, np.minimum(first_step, 0), first_step),
    )


@optimiser("Adam", (0, 1, 2), 3, white_listed=True)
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
) -> State:
    m, v = average(m, gradient, beta1), average(v, gradient * gradient, beta2)
    rate = lr * np.sqrt(1 - beta2_power) / (1 - beta1_power)
    step = average(m, gradient, beta1) if use_nesterov else m
    return var - rate * step / (np.sqrt(v) + epsilon), m, v


@optimiser("ApplyAdamWithAmsgradV2", (0, 1, 2, 3), 4)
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
) -> State:
    m, v = average(m, gradient, beta1), average(v, gradient * gradient, beta2)
    largest_v = np.maximum(largest_v, v)
    rate = lr * np.sqrt(1 - beta2_power) / (1 - beta1_power)
    return var - rate * m / (np.sqrt(largest_v) + epsilon), m, v, largest_v


@optimiser("AdamWeightDecay", (0, 1, 2), 3, prim_func=True)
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
) -> State:
    m, v = average(m, gradient, beta1), average(v, gradient * gradient, beta2)
    return var - lr * (m / (np.sqrt(v) + epsilon) + decay * var), m, v


@optimiser("ApplyAdaMax", (0, 1, 2), 3, white_listed=True)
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
) -> State:
    m, v = average(m, gradient, beta1), np.maximum(beta2 * v, np.abs(gradient))
    return var - lr / (1 - beta1_power) * m / (v + epsilon), m, v


@optimiser("ApplyAdagrad", (0, 1), 2, white_listed=True)
def apply_adagrad(
    var: Array,
    squares: Array,
    lr: Array,
    gradient: Array,
    /,
    *,
    update_slots: bool = True,
) -> State:
    squares = squares + gradient * gradient if update_slots else squares
    return var - lr * gradient / np.sqrt(squares), squares


@optimiser("ApplyProximalAdagrad", (0, 1), 2, white_listed=True)
def apply_proximal_adagrad(
    var: Array, squares: Array, lr: Array, l1: Array, l2: Array, gradient: Array, /
) -> State:
    squares = squares + gradient * gradient
    rate = lr / np.sqrt(squares)
    moved = var - rate * gradient
    return (moved - np.clip(moved, -rate * l1, rate * l1)) / (1 + rate * l2), squares


@optimiser("ApplyAdadelta", (0, 1, 2), 3, white_listed=True)
def apply_adadelta(
    var: Array,
    squares: Array,
    steps: Array,
    lr: Array,
    rho: Array,
    epsilon: Array,
    gradient: Array,
    /,
) -> State:
    squares = average(squares, gradient * gradient, rho)
    step = np.sqrt((steps + epsilon) / (squares + epsilon)) * gradient
    return var - lr * step, squares, average(steps, step * step, rho)


@optimiser("ApplyRMSProp", (0, 1, 2), 1)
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
) -> State:
    squares = average(squares, gradient * gradient, decay)
    moment = momentum * moment + lr * gradient / np.sqrt(squares + epsilon)
    return var - moment, squares, moment


@optimiser("ApplyCenteredRMSProp", (0, 1, 2, 3), 1, white_listed=True)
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
) -> State:
    mean = average(mean, gradient, decay)
    squares = average(squares, gradient * gradient, decay)
    moment = momentum * moment + lr * gradient / np.sqrt(
        squares - mean * mean + epsilon
    )
    return var - moment, mean, squares, moment


@optimiser("ApplyFtrl", (0, 1, 2), 1, white_listed=True)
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
) -> State:
    before, squares = squares**-lr_power, squares + gradient * gradient
    after = squares**-lr_power
    linear = linear + gradient - (after - before) / lr * var
    return (np.clip(linear, -l1, l1) - linear) / (after / lr + 2 * l2), squares, linear
