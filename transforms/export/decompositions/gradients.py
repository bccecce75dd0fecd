"""The gradients of elementwise functions and of activations.

Each takes the operand `x` or the result `y`, and the result's gradient `dy`.
"""

import math

from ....evaluator.primitives import activations, gates, unary
from ....evaluator.primitives.activations import (
    FAST_GELU,
    GELU_CUBIC,
    GELU_SCALE,
    SELU_ALPHA,
    SELU_SCALE,
    Approximation,
)
from ....evaluator.primitives.dropout import dropout_grad
from .activations import channel_slopes, gelu_gate, sigmoid, softplus
from .arithmetic import sign
from .arrays import concatenate, split, sum_to
from .formulas import Formulas
from .terms import Term, where

RULES = Formulas()


@RULES.formula(unary.abs_grad)
def _abs(x: Term, dy: Term, /) -> Term:
    return sign(x) * dy


@RULES.formula(unary.reciprocal_grad)
def _reciprocal(y: Term, dy: Term, /) -> Term:
    return -y * y * dy


@RULES.formula(unary.sqrt_grad)
def _sqrt(y: Term, dy: Term, /) -> Term:
    return dy / (2 * y)


@RULES.formula(unary.rsqrt_grad)
def _rsqrt(y: Term, dy: Term, /) -> Term:
    return -0.5 * y * y * y * dy


@RULES.formula(unary.asin_grad)
def _asin(x: Term, dy: Term, /) -> Term:
    return dy / (1 - x * x).sqrt()


@RULES.formula(unary.acos_grad)
def _acos(x: Term, dy: Term, /) -> Term:
    return -_asin(x, dy)


@RULES.formula(unary.atan_grad)
def _atan(x: Term, dy: Term, /) -> Term:
    return dy / (1 + x * x)


@RULES.formula(unary.tanh_grad)
def _tanh(y: Term, dy: Term, /) -> Term:
    return (1 - y * y) * dy


@RULES.formula(unary.asinh_grad)
def _asinh(y: Term, dy: Term, /) -> Term:
    return dy / y.apply(unary.cosh)


@RULES.formula(unary.acosh_grad)
def _acosh(y: Term, dy: Term, /) -> Term:
    return dy / y.apply(unary.sinh)


@RULES.formula(unary.logit_grad)
def _logit(dy: Term, x: Term, /, *, eps: float) -> Term:
    edge, outside = (0, math.nan) if eps < 0 else (eps, 0)
    return where((x < edge) | (x > 1 - edge), outside, dy / (x * (1 - x)))


@RULES.formula(dropout_grad)
def _dropout(dy: Term, mask: Term, /, *, keep_prob: float) -> Term:
    return dy * mask / keep_prob


@RULES.rewrite(activations.relu_grad)
def _relu(dy: Term, x: Term, /) -> Term:
    return where(x > 0, dy, 0)


@RULES.rewrite(activations.relu6_grad)
def _relu6(dy: Term, x: Term, /) -> Term:
    return where((x > 0) & (x <= 6), dy, 0)


@RULES.formula(activations.sigmoid_grad)
def _sigmoid(y: Term, dy: Term, /) -> Term:
    return y * (1 - y) * dy


@RULES.formula(activations.hard_sigmoid_grad)
def _hard_sigmoid(dy: Term, x: Term, /) -> Term:
    return where(abs(x) < 3, dy / 6, 0)


@RULES.formula(activations.hard_swish_grad)
def _hard_swish(dy: Term, x: Term, /) -> Term:
    return dy * where(abs(x) <= 3, x / 3 + 0.5, x > 0)


@RULES.formula(activations.silu_grad)
def _silu(dy: Term, x: Term, /) -> Term:
    return dy * (sigmoid(x) * (1 + x * sigmoid(-x)))


@RULES.formula(activations.fast_gelu_grad)
def _fast_gelu(dy: Term, x: Term, /) -> Term:
    return _silu(dy, FAST_GELU * x)


@RULES.formula(activations.softplus_grad)
def _softplus(dy: Term, x: Term, /) -> Term:
    return dy * sigmoid(x)


@RULES.formula(activations.softplus_ext_grad)
def _softplus_ext(dy: Term, x: Term, /, *, beta: float, threshold: float) -> Term:
    return where(beta * x > threshold, dy, dy * sigmoid(beta * x))


@RULES.formula(activations.mish_grad_ext)
def _mish(dy: Term, x: Term, /) -> Term:
    gate = softplus(x).apply(unary.tanh)
    return dy * (gate + x * (1 - gate * gate) * sigmoid(x))


@RULES.formula(activations.selu_grad)
def _selu(dy: Term, y: Term, /) -> Term:
    return dy * where(y > 0, SELU_SCALE, y + SELU_SCALE * SELU_ALPHA)


@RULES.formula(activations.elu_grad)
def _elu(dy: Term, y: Term, /) -> Term:
    return where(y > 0, dy, dy * (y + 1))


@RULES.formula(activations.elu_grad_ext)
def _elu_ext(dy: Term, x: Term, /, *, alpha: float, is_result: bool) -> Term:
    return dy * where(x > 0, 1, x + alpha if is_result else alpha * x.exp())


@RULES.formula(activations.gelu_ext_grad)
def _gelu_ext(dy: Term, x: Term, /, *, approximate: Approximation) -> Term:
    gate = gelu_gate(x, approximate)
    if approximate is Approximation.NONE:
        return dy * (gate + x * (-0.5 * x * x).exp() / math.sqrt(2 * math.pi))
    inner_slope = 2 * GELU_SCALE * (1 + 3 * GELU_CUBIC * x * x)
    return dy * (gate + x * gate * (1 - gate) * inner_slope)


@RULES.formula(activations.gelu_grad)
def _gelu(dy: Term, x: Term, /) -> Term:
    return _gelu_ext(dy, x, approximate=Approximation.TANH)


@RULES.formula(activations.leaky_relu_grad)
def _leaky_relu(dy: Term, x: Term, /, *, negative_slope: float) -> Term:
    return where(x > 0, dy, negative_slope * dy)


@RULES.formula(activations.hard_tanh_grad)
def _hard_tanh(dy: Term, x: Term, /, *, min_val: float, max_val: float) -> Term:
    return where((x > min_val) & (x < max_val), dy, 0)


@RULES.formula(activations.threshold_grad)
def _threshold(dy: Term, x: Term, /, *, threshold: float) -> Term:
    return where(x <= threshold, 0, dy)


@RULES.formula(activations.shrink_grad)
def _shrink(dy: Term, x: Term, /, *, lambd: float) -> Term:
    return where(abs(x) <= lambd, 0, dy)


@RULES.formula(activations.softmax_grad)
def _softmax(dy: Term, y: Term, /, *, axis: int) -> Term:
    return y * (dy - (dy * y).sum(axis, keep=True))


@RULES.formula(activations.log_softmax_grad)
def _log_softmax(y: Term, dy: Term, /, *, axis: int) -> Term:
    return dy - y.exp() * dy.sum(axis, keep=True)


@RULES.formula(gates.prelu_grad)
def _prelu(dy: Term, x: Term, weight: Term, /) -> list[Term]:
    slopes = channel_slopes(x, weight)
    dweight = sum_to(where(x > 0, 0, x * dy), slopes)
    return [where(x > 0, dy, slopes * dy), dweight.reshape(-1)]


@RULES.formula(gates.glu_grad)
def _glu(dy: Term, x: Term, /, *, axis: int) -> Term:
    value, gate = split(x, 2, axis)
    through = dy * sigmoid(gate)
    return concatenate([through, through * value * sigmoid(-gate)], axis)
