"""Activation functions."""

import math

from ....evaluator.abstract import AbstractTensor
from ....evaluator.primitives import activations, gates, unary
from ....evaluator.primitives.activations import (
    FAST_GELU,
    GELU_CUBIC,
    GELU_SCALE,
    SELU_ALPHA,
    SELU_SCALE,
    Approximation,
)
from .arrays import split
from .formulas import Formulas
from .terms import Axes, Term, where

RULES = Formulas()


def sigmoid(x: Term) -> Term:
    return x.apply(activations.sigmoid)


def softplus(x: Term) -> Term:
    return x.apply(activations.softplus)


def gelu_gate(x: Term, approximate: Approximation) -> Term:
    if approximate is Approximation.NONE:
        return 0.5 * (1 + (x * math.sqrt(0.5)).apply(unary.erf))
    return 0.5 * (1 + (GELU_SCALE * (x + GELU_CUBIC * x * x * x)).apply(unary.tanh))


def channel_slopes(x: Term, weight: Term) -> Term:
    return weight.along(1, x.rank) if x.rank > 1 else weight.reshape()


@RULES.rewrite(activations.relu)
def _relu(x: Term, /) -> Term:
    return x.at_least(0)


@RULES.rewrite(activations.relu6)
def _relu6(x: Term, /) -> Term:
    return x.clip(0, 6)


@RULES.rewrite(activations.hard_tanh)
def _hard_tanh(x: Term, /, *, min_val: float, max_val: float) -> Term:
    return x.clip(min_val, max_val)


@RULES.formula(activations.sigmoid)
def _sigmoid(x: Term, /) -> Term:
    return 1 / (1 + (-x).exp())


@RULES.formula(activations.hard_sigmoid)
def _hard_sigmoid(x: Term, /) -> Term:
    return (x + 3).clip(0, 6) / 6.0


@RULES.formula(activations.hard_swish)
def _hard_swish(x: Term, /) -> Term:
    return x * ((x + 3).clip(0, 6) / 6.0)


@RULES.formula(activations.silu)
def _silu(x: Term, /) -> Term:
    return x * sigmoid(x)


@RULES.formula(activations.fast_gelu)
def _fast_gelu(x: Term, /) -> Term:
    return x * sigmoid(FAST_GELU * x)


@RULES.formula(activations.softplus)
def _softplus(x: Term, /) -> Term:
    return x.at_least(0) + (-abs(x)).exp().apply(unary.log1p)


@RULES.formula(activations.softplus_ext)
def _softplus_ext(x: Term, /, *, beta: float, threshold: float) -> Term:
    return where(beta * x > threshold, x, softplus(beta * x) / beta)


@RULES.formula(activations.softsign)
def _softsign(x: Term, /) -> Term:
    return x / (1 + abs(x))


@RULES.formula(activations.mish)
def _mish(x: Term, /) -> Term:
    return x * softplus(x).apply(unary.tanh)


@RULES.formula(activations.elu)
def _elu(x: Term, /, *, alpha: float) -> Term:
    return where(x > 0, x, alpha * x.apply(unary.expm1))


@RULES.formula(activations.selu)
def _selu(x: Term, /) -> Term:
    return SELU_SCALE * _elu(x, alpha=SELU_ALPHA)


@RULES.formula(activations.celu)
def _celu(x: Term, /, *, alpha: float) -> Term:
    return where(x > 0, x, alpha * (x / alpha).apply(unary.expm1))


@RULES.formula(activations.gelu)
def _gelu(x: Term, /) -> Term:
    return x * gelu_gate(x, Approximation.TANH)


@RULES.formula(activations.gelu_ext)
def _gelu_ext(x: Term, /, *, approximate: Approximation) -> Term:
    return x * gelu_gate(x, approximate)


@RULES.formula(activations.leaky_relu)
def _leaky_relu(x: Term, /, *, negative_slope: float) -> Term:
    return where(x > 0, x, negative_slope * x)


@RULES.formula(activations.threshold)
def _threshold(x: Term, /, *, threshold: float, value: float) -> Term:
    return where(x <= threshold, x.constant(value), x)


@RULES.formula(activations.hard_shrink)
def _hard_shrink(x: Term, /, *, lambd: float) -> Term:
    return where(abs(x) <= lambd, 0, x)


@RULES.formula(activations.soft_shrink)
def _soft_shrink(x: Term, /, *, lambd: float) -> Term:
    return x - x.clip(-lambd, lambd)


@RULES.formula(activations.softmax)
def _softmax(x: Term, /, *, axis: tuple[int, ...]) -> Term:
    powers = (x - x.max(axis or None, keep=True)).exp()
    return powers / powers.sum(axis or None, keep=True)


@RULES.formula(activations.log_softmax)
def _log_softmax(x: Term, /, *, axis: Axes) -> Term:
    shifted = x - x.max(axis, keep=True)
    return shifted - shifted.exp().sum(axis, keep=True).log()


@RULES.rewrite(activations.log_softmax_ext)
def _log_softmax_ext(x: Term, /, *, axis: int | None, result: AbstractTensor) -> Term:
    axis = int(x.rank not in (0, 1, 3)) if axis is None else axis
    return x.cast(result.dtype).apply(activations.log_softmax, axis=axis)


@RULES.rewrite(gates.prelu)
def _prelu(x: Term, weight: Term, /) -> Term:
    return where(x > 0, x, channel_slopes(x, weight) * x)


@RULES.formula(gates.glu)
def _glu(x: Term, /, *, axis: int) -> Term:
    value, gate = split(x, 2, axis)
    return value * sigmoid(gate)
