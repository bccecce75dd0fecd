"""Activation functions and their gradients.

A gradient takes the operand `x` or the result `y`, and the result's gradient `dy`,
in an order that differs from one to the next.
"""

import math

import numpy as np

from ..abstract import Abstract
from ..values import Array, DType
from .common import numbers
from .common.numbers import (
    rounded_once,
    special,
    widen,
)
from .common.pointwise import binary, inexact, pointwise, unary
from .common.shapes import (
    alike,
    along_axis,
    axes_of,
    retyped,
)
from .definition import primitive
from .options import Choice, ElementType, Ints, Number

SELU_ALPHA, SELU_SCALE = 1.6732632423543772, 1.0507009873554805
GELU_SCALE, GELU_CUBIC = math.sqrt(2 / math.pi), 0.044715
FAST_GELU = 1.702


class Approximation(Choice):
    NONE = 0
    TANH = 1


def _elu(x: Array, alpha: float) -> Array:
    return np.where(x > 0, x, alpha * np.expm1(x))


def _hard_sigmoid(x: Array) -> Array:
    return np.clip(x + 3, 0, 6) / 6


def _silu_slope(x: Array) -> Array:
    return numbers.sigmoid(x) * (1 + x * numbers.sigmoid(-x))


def _mish_slope(x: Array) -> Array:
    gate = np.tanh(numbers.softplus(x))
    return gate + x * (1 - gate * gate) * numbers.sigmoid(x)


def _gelu_gate(x: Array, approximate: Approximation = Approximation.TANH) -> Array:
    if approximate is Approximation.NONE:
        return special("ndtr")(x)
    return (1 + np.tanh(GELU_SCALE * (x + GELU_CUBIC * x * x * x))) / 2


def _gelu_slope(x: Array, approximate: Approximation = Approximation.TANH) -> Array:
    gate = _gelu_gate(x, approximate)
    if approximate is Approximation.NONE:
        return gate + x * np.exp(-x * x / 2) / math.sqrt(2 * math.pi)
    return gate + 2 * x * gate * (1 - gate) * GELU_SCALE * (1 + 3 * GELU_CUBIC * x * x)


relu = unary("ReLU", lambda x: np.maximum(x, np.zeros((), x.dtype)), white_listed=True)
relu_grad = binary("ReluGrad", lambda dy, x: np.where(x > 0, dy, 0), white_listed=True)
relu6 = unary("ReLU6", lambda x: np.clip(x, 0, 6), white_listed=True)
relu6_grad = binary("ReLU6Grad", lambda dy, x: np.where((x > 0) & (x <= 6), dy, 0))
sigmoid = unary("Sigmoid", numbers.sigmoid, inexact, white_listed=True)
sigmoid_grad = binary("SigmoidGrad", lambda y, dy: y * (1 - y) * dy)
hard_sigmoid = unary("HSigmoid", _hard_sigmoid, white_listed=True)
hard_sigmoid_grad = binary(
    "HSigmoidGrad", lambda dy, x: np.where(np.abs(x) < 3, dy / 6, 0), white_listed=True
)
hard_swish = unary("HSwish", lambda x: x * _hard_sigmoid(x))
hard_swish_grad = binary(
    "HSwishGrad", lambda dy, x: dy * np.where(np.abs(x) <= 3, x / 3 + 0.5, x > 0)
)
silu = unary("SiLU", lambda x: x * numbers.sigmoid(x), inexact)
silu_grad = binary("SiLUGrad", lambda dy, x: dy * _silu_slope(x))
softplus = unary(
    "Softplus", numbers.softplus, inexact, prim_func=False, white_listed=True
)
softplus_grad = binary(
    "SoftplusGrad", lambda dy, x: dy * numbers.sigmoid(x), prim_func=False
)
softsign = unary("Softsign", lambda x: x / (1 + np.abs(x)), inexact, prim_func=False)
mish = unary(
    "Mish MishExt", lambda x: x * np.tanh(numbers.softplus(x)), inexact, prim_func=False
)
mish_grad_ext = binary("MishGradExt", lambda dy, x: dy * _mish_slope(x))
selu = unary(
    "SeLU SeLUExt", lambda x: SELU_SCALE * _elu(x, SELU_ALPHA), prim_func=False
)
selu_grad = binary(
    "SeluGrad",
    lambda dy, y: dy * np.where(y > 0, SELU_SCALE, y + SELU_SCALE * SELU_ALPHA),
)
elu_grad = binary("EluGrad", lambda dy, y: np.where(y > 0, dy, dy * (y + 1)))
gelu = unary("GeLU Gelu", lambda x: x * _gelu_gate(x), inexact, white_listed=["GeLU"])
fast_gelu = unary(
    "FastGeLU",
    lambda x: x * numbers.sigmoid(FAST_GELU * x),
    inexact,
    white_listed=True,
)
fast_gelu_grad = binary(
    "FastGeLUGrad", lambda dy, x: dy * _silu_slope(FAST_GELU * x), white_listed=True
)


@pointwise("GeLUGrad GeluGrad", white_listed=["GeLUGrad"])
def gelu_grad(dy: Array, x: Array, y: Array, /) -> Array:
    return dy * _gelu_slope(x)


@pointwise("GeluExt", inexact)
def gelu_ext(x: Array, /, approximate: Approximation = Approximation.NONE) -> Array:
    return x * _gelu_gate(x, approximate)


@pointwise("GeluGradExt")
def gelu_ext_grad(
    dy: Array, x: Array, /, approximate: Approximation = Approximation.NONE
) -> Array:
    return dy * _gelu_slope(x, approximate)


@pointwise("Elu EluExt", inexact)
def elu(x: Array, /, alpha: float = 1.0) -> Array:
    return _elu(x, alpha)


@pointwise("EluGradExt")
def elu_grad_ext(
    dy: Array, x: Array, /, alpha: float = 1.0, is_result: bool = False
) -> Array:
    return dy * np.where(x > 0, 1, x + alpha if is_result else alpha * np.exp(x))


@pointwise("CeLU", inexact, white_listed=True)
def celu(x: Array, /, alpha: float = 1.0) -> Array:
    return np.where(x > 0, x, alpha * np.expm1(x / alpha))


@pointwise("LeakyReLUExt LeakyRelu", attributes={"negative_slope": "alpha"})
def leaky_relu(x: Array, /, negative_slope: float = 0.01) -> Array:
    return np.where(x > 0, x, negative_slope * x)


@pointwise("LeakyReLUGradExt")
def leaky_relu_grad(
    dy: Array, x: Array, /, negative_slope: float = 0.01, is_result: bool = False
) -> Array:
    return np.where(x > 0, dy, negative_slope * dy)


@pointwise("SoftplusExt", inexact)
def softplus_ext(x: Array, /, beta: float = 1, threshold: float = 20) -> Array:
    return np.where(beta * x > threshold, x, numbers.softplus(beta * x) / beta)


@pointwise("SoftplusGradExt")
def softplus_ext_grad(
    dy: Array, x: Array, /, beta: float = 1, threshold: float = 20
) -> Array:
    return np.where(beta * x > threshold, dy, dy * numbers.sigmoid(beta * x))


@pointwise("Hardtanh")
def hard_tanh(x: Array, /, min_val: Number = -1, max_val: Number = 1) -> Array:
    return np.clip(x, min_val, max_val)


@pointwise("HardtanhGrad")
def hard_tanh_grad(
    dy: Array, x: Array, /, min_val: float = -1, max_val: float = 1
) -> Array:
    return np.where((x > min_val) & (x < max_val), dy, 0)


@pointwise("Threshold")
def threshold(x: Array, /, threshold: Number, value: Number) -> Array:
    return np.where(x <= threshold, value, x)


@pointwise("ThresholdGrad")
def threshold_grad(dy: Array, x: Array, /, threshold: float) -> Array:
    return np.where(x <= threshold, 0, dy)


@pointwise("HShrink", white_listed=True)
def hard_shrink(x: Array, /, lambd: float = 0.5) -> Array:
    return np.where(np.abs(x) <= lambd, 0, x)


@pointwise("SoftShrink", white_listed=True)
def soft_shrink(x: Array, /, lambd: float = 0.5) -> Array:
    return x - np.clip(x, -lambd, lambd)


@pointwise("HShrinkGrad SoftShrinkGrad", white_listed=True)
def shrink_grad(dy: Array, x: Array, /, lambd: float = 0.5) -> Array:
    return np.where(np.abs(x) <= lambd, 0, dy)


@primitive("Softmax", infer=along_axis, white_listed=True)
@rounded_once
def softmax(x: Array, /, axis: Ints = (-1,)) -> Array:
    axes = axes_of(axis, x.ndim)
    powers = np.exp(x - x.max(axes, keepdims=True, initial=-np.inf))
    return powers / powers.sum(axes, keepdims=True)


@primitive("SoftmaxBackward", infer=alike)
@rounded_once
def softmax_grad(dy: Array, y: Array, /, axis: int = -1) -> Array:
    return y * (dy - (dy * y).sum(axes_of(axis, y.ndim), keepdims=True))


def _log_softmax_rule(
    x: Abstract, *, axis: int | None, dtype: DType | None
) -> Abstract:
    x = along_axis(x, axis=axis)
    return retyped(x, x.dtype if dtype is None else dtype)


@primitive("LogSoftmax", infer=along_axis, white_listed=True)
@rounded_once
def log_softmax(x: Array, /, axis: int = -1) -> Array:
    return numbers.log_softmax(x, axes_of(axis, x.ndim))


@primitive("LogSoftmaxExt", infer=_log_softmax_rule)
def log_softmax_ext(
    x: Array, /, axis: int | None = None, dtype: ElementType | None = None
) -> Array:
    """With None for an axis, it is the first for ranks 0, 1 and 3, else the second."""
    x = x.astype(x.dtype if dtype is None else dtype, copy=False)
    axis = int(x.ndim not in (0, 1, 3)) if axis is None else axis
    return np.asarray(numbers.log_softmax(widen(x), axes_of(axis, x.ndim)), x.dtype)


@primitive("LogSoftmaxGrad", infer=alike, white_listed=True)
@rounded_once
def log_softmax_grad(y: Array, dy: Array, /, axis: int = -1) -> Array:
    return dy - np.exp(y) * dy.sum(axes_of(axis, y.ndim), keepdims=True)
