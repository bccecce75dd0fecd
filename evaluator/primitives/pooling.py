"""Pooling by the maximum and by the mean, and its gradients."""

from typing import Any

import numpy as np

from ...dialect.primitive import PrimitiveAttr
from ..abstract import Abstract, AbstractTensor, AbstractTuple, Shape
from ..values import INT64, Array, DType
from .common.layout import (
    FORMAT,
    channels_first,
    channels_last,
    from_first,
    restore_channels,
    to_first,
)
from .common.numbers import is_integral, widen
from .common.shapes import (
    count,
    ints,
    known_shape,
    like_first,
    ranked,
    tensor,
    with_given_shape,
)
from .common.windows import Window
from .definition import PrimitiveDef, primitive
from .options import per_axis


def _lowest(dtype: DType) -> Any:
    return np.iinfo(dtype).min if is_integral(dtype) else -np.inf


def _maximum(window: Window, x: Array) -> Array:
    return window.patches(x, _lowest(x.dtype)).max(window.inner)


def _winners(window: Window, x: Array) -> Array:
    """Where each window's first maximum is, counted through the spatial axes."""
    lengths = x.shape[-len(window.axes) :]
    places = window.patches(np.arange(count(lengths)).reshape(lengths), -1)
    patches = window.patches(x, _lowest(x.dtype))
    best = (patches == patches.max(window.inner, keepdims=True)) | (patches != patches)
    return np.where(best & (places >= 0), places, count(lengths)).min(window.inner)


def route(dy: Array, winners: Array, shape: Shape, spatial: int) -> Array:
    """Sends each gradient to the place that won."""
    planes = count(shape[:-spatial])
    result = np.zeros((planes, count(shape[-spatial:])), widen(dy).dtype)
    index = np.arange(planes)[:, None], winners.reshape(planes, -1)
    np.add.at(result, index, widen(dy).reshape(planes, -1))
    return result.reshape(shape).astype(dy.dtype)


def _mean(window: Window, x: Array, counts: Array) -> Array:
    return (window.patches(widen(x)).sum(window.inner) / counts).astype(x.dtype)


def _share(window: Window, dy: Array, counts: Array) -> Array:
    shares = np.expand_dims(widen(dy) / counts, window.inner)
    patches = np.broadcast_to(shares, dy.shape + window.size)
    return window.overlay(patches).astype(dy.dtype)


def _plane(shape: Shape, size: Any, strides: Any, pad_mode: Any, last: bool) -> Window:
    """Options with four entries follow the data format."""
    size, strides = (
        channels_first(ints(x), last and len(ints(x)) == 4) for x in (size, strides)
    )
    return Window.over(channels_first(shape, last)[2:], size, strides, pad_mode)


def _pool_rule(
    x: Abstract, *, kernel_size: Any, strides: Any, pad_mode: Any, data_format: Any
) -> Abstract:
    shape, last = known_shape(ranked(x, 4)), channels_last(data_format)
    steps = _plane(shape, kernel_size, strides, pad_mode, last).steps
    result = restore_channels((*channels_first(shape, last)[:2], *steps), last)
    return AbstractTensor(tensor(x).dtype, result)


def _pooling(name: str, by_maximum: bool) -> list[PrimitiveDef]:
    """A mean leaves out the padding."""

    def forward(
        x: Array,
        /,
        kernel_size: Any = 1,
        strides: Any = 1,
        pad_mode: Any = "valid",
        data_format: Any = "NCHW",
    ) -> Array:
        last = channels_last(data_format)
        window = _plane(x.shape, kernel_size, strides, pad_mode, last)
        x = to_first(x, last)
        y = _maximum(window, x) if by_maximum else _mean(window, x, window.coverage())
        return from_first(y, last)

    def backward(
        x: Array,
        y: Array,
        dy: Array,
        /,
        kernel_size: Any = 1,
        strides: Any = 1,
        pad_mode: Any = "valid",
        data_format: Any = "NCHW",
    ) -> Array:
        last = channels_last(data_format)
        window = _plane(x.shape, kernel_size, strides, pad_mode, last)
        x, dy = to_first(x, last), to_first(dy, last)
        if by_maximum:
            return from_first(route(dy, _winners(window, x), x.shape, 2), last)
        return from_first(_share(window, dy, window.coverage()), last)

    attributes = FORMAT | {"kernel_size": "ksize"}
    return [
        PrimitiveDef(name, forward, infer=_pool_rule, attributes=attributes),
        PrimitiveDef(f"{name}Grad", backward, infer=like_first, attributes=attributes),
    ]


PLANES = [*_pooling("MaxPool", True), *_pooling("AvgPool", False)]


def _window(primitive: PrimitiveAttr, shape: Shape) -> Window:
    """The window of the primitives that can pad by number. `pads` is for both sides."""
    option = primitive.get_attr
    if primitive.has_attr("pads"):
        pad = np.repeat(per_axis(option("pads"), len(shape) - 2), 2)
    else:
        pad = option("pad_list", 0)
    return Window.over(
        shape[2:],
        option("ksize", option("kernel_size", 1)),
        option("strides", 1),
        option("pad_mode", "pad"),
        pad,
        option("dilation", 1),
        bool(option("ceil_mode")),
    )


def _padded_rule(x: Abstract, rank: int, primitive: PrimitiveAttr) -> AbstractTensor:
    shape = known_shape(ranked(x, rank))
    return AbstractTensor(tensor(x).dtype, shape[:2] + _window(primitive, shape).steps)


def _volume_rule(x: Abstract, *, primitive: PrimitiveAttr) -> Abstract:
    return _padded_rule(x, 5, primitive)


@primitive("MaxPool3D", infer=_volume_rule)
def max_pool_3d(x: Array, /, *, primitive: PrimitiveAttr) -> Array:
    return _maximum(_window(primitive, x.shape), x)


@primitive("MaxPool3DGrad", infer=like_first)
def max_pool_3d_grad(
    x: Array, y: Array, dy: Array, /, *, primitive: PrimitiveAttr
) -> Array:
    return route(dy, _winners(_window(primitive, x.shape), x), x.shape, 3)


def _divisors(window: Window, primitive: PrimitiveAttr) -> Array:
    if divisor := primitive.get_attr("divisor_override"):
        return np.asarray(divisor)
    return window.coverage(primitive.get_attr("count_include_pad", True))


@primitive("AvgPool3D", infer=_volume_rule)
def avg_pool_3d(x: Array, /, *, primitive: PrimitiveAttr) -> Array:
    window = _window(primitive, x.shape)
    return _mean(window, x, _divisors(window, primitive))


def _avg_pool_3d_grad_rule(shape: Abstract, dy: Abstract) -> Abstract:
    return with_given_shape(dy, shape)


@primitive("AvgPool3DGrad", infer=_avg_pool_3d_grad_rule)
def avg_pool_3d_grad(shape: Any, dy: Array, /, *, primitive: PrimitiveAttr) -> Array:
    window = _window(primitive, ints(shape))
    return _share(window, dy, _divisors(window, primitive))


def _index_dtype(argmax_type: Any) -> DType:
    """The option is a name, or Ascend's number for the type."""
    return np.dtype(np.int32) if argmax_type in (3, "int32") else INT64


def _with_winners(name: str, gradient: str, rank: int) -> list[PrimitiveDef]:
    def forward(
        x: Array, /, *, argmax_type: Any = "int64", primitive: PrimitiveAttr
    ) -> tuple[Array, Array]:
        window = _window(primitive, x.shape)
        return _maximum(window, x), _winners(window, x).astype(
            _index_dtype(argmax_type)
        )

    def rule(x: Abstract, *, argmax_type: Any, primitive: PrimitiveAttr) -> Abstract:
        y = _padded_rule(x, rank, primitive)
        return AbstractTuple((y, AbstractTensor(_index_dtype(argmax_type), y.shape)))

    def backward(x: Array, dy: Array, winners: Array, /) -> Array:
        return route(dy, winners, x.shape, rank - 2)

    return [
        PrimitiveDef(name, forward, infer=rule),
        PrimitiveDef(gradient, backward, infer=like_first),
    ]


WITH_WINNERS = [
    *_with_winners("MaxPoolWithArgmaxV2", "MaxPoolGradWithArgmaxV2", 4),
    *_with_winners("MaxPool3DWithArgmax", "MaxPool3DGradWithArgmax", 5),
]
