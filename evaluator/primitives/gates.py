"""Activations that are not elementwise: PReLU has a slope for each channel, and in
GLU one half of a tensor gates the other."""

import numpy as np

from ..abstract import Abstract, Shape
from ..errors import PrimitiveError
from ..values import Array
from .common import numbers
from .common.numbers import (
    along,
    rounded_once,
    sum_to,
)
from .common.shapes import (
    agree,
    axis_of,
    derive,
    known_shape,
    like,
    put,
    ranked,
)
from .definition import primitive


def _prelu_rule(x: Abstract, weight: Abstract) -> Abstract:
    (size,), shape = known_shape(ranked(weight, 1, "the weight")), known_shape(x)
    if size != 1:
        channels = shape[1] if len(shape) > 1 else 1
        agree(channels, size, "the numbers of channels and of weights")
    return x


def _slopes(x: Array, weight: Array) -> Array:
    return along(weight, 1, x.ndim) if x.ndim > 1 else weight.reshape(())


@primitive("PReLU", infer=_prelu_rule)
def prelu(x: Array, weight: Array, /) -> Array:
    return np.where(x > 0, x, _slopes(x, weight) * x)


@primitive("PReLUGrad", infer=like(1, 2))
@rounded_once
def prelu_grad(dy: Array, x: Array, weight: Array, /) -> tuple[Array, Array]:
    slopes = _slopes(x, weight)
    dweight = sum_to(np.where(x > 0, 0, x * dy), slopes.shape)
    return np.where(x > 0, dy, slopes * dy), dweight.reshape(weight.shape)


def _glu_rule(x: Abstract, *, axis: int) -> Abstract:
    def shape_of(shape: Shape) -> Shape:
        size = shape[axis_of(axis, len(shape))] if shape else 1
        if size > 0 and size % 2:
            raise PrimitiveError(f"a size of {size} has no two halves")
        return put(shape, axis, size // 2)

    return derive(shape_of, x)


@primitive("GLU", infer=_glu_rule)
@rounded_once
def glu(x: Array, /, axis: int = -1) -> Array:
    value, gate = np.split(x, 2, axis)
    return value * numbers.sigmoid(gate)


@primitive("GluGrad", infer=like(1))
@rounded_once
def glu_grad(dy: Array, x: Array, /, axis: int = -1) -> Array:
    value, gate = np.split(x, 2, axis)
    through = dy * numbers.sigmoid(gate)
    return np.concatenate([through, through * value * numbers.sigmoid(-gate)], axis)
