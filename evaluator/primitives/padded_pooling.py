"""Pooling that pads by given amounts: over volumes, and with the winners' places."""

from functools import partial
from typing import Annotated, Any, TypeAlias

import numpy as np

from ..abstract import Abstract, AbstractTensor, AbstractTuple, Shape
from ..values import INT64, Array, DType
from .common.pools import route, share, window_maximum, window_mean, window_winners
from .common.shapes import (
    known_shape,
    like_first,
    ranked,
    tensor,
    with_given_shape,
)
from .common.windows import Window, both_sides
from .definition import primitive
from .options import (
    Codec,
    Ints,
    PadMode,
    Pair,
    Triple,
    per_axis,
)


def _spelled(name: str) -> str:
    return "CALCULATED" if name == "PAD" else name


_Mode: TypeAlias = Annotated[PadMode, PadMode.codec(_spelled)]
_Faces: TypeAlias = Annotated[Shape, Codec(partial(per_axis, rank=6))]
"""The padding before and after each of three axes."""
_Flag: TypeAlias = Annotated[bool, Codec(bool, encode_plain=int)]
_FORMAT = {"format": "NCDHW"}


def volume_window(
    shape: Shape,
    kernel_size: Shape,
    strides: Shape,
    pad_mode: PadMode,
    pad_list: Shape,
    ceil_mode: bool,
    **_: object,
) -> Window:
    """The window of MaxPool3D or AvgPool3D, from the operand's shape and options."""
    return Window.over(
        shape[2:], kernel_size, strides, pad_mode, pad_list, ceil=ceil_mode
    )


def _volume_rule(x: Abstract, **options: Any) -> Abstract:
    shape = known_shape(ranked(x, 5))
    return AbstractTensor(
        tensor(x).dtype, shape[:2] + volume_window(shape, **options).steps
    )


@primitive("MaxPool3D", infer=_volume_rule, fixed=_FORMAT, prim_func=False)
def max_pool3d(
    x: Array,
    /,
    *,
    kernel_size: Triple = (1, 1, 1),
    strides: Triple = (1, 1, 1),
    pad_mode: _Mode = PadMode.PAD,
    pad_list: _Faces = (0, 0, 0, 0, 0, 0),
    ceil_mode: _Flag = False,
) -> Array:
    window = volume_window(x.shape, kernel_size, strides, pad_mode, pad_list, ceil_mode)
    return window_maximum(window, x)


@primitive("MaxPool3DGrad", infer=like_first, options_of=max_pool3d, prim_func=False)
def max_pool3d_grad(x: Array, y: Array, dy: Array, /, **options: Any) -> Array:
    return route(dy, window_winners(volume_window(x.shape, **options), x), x.shape, 3)


def divisors(
    window: Window, count_include_pad: bool, divisor_override: int, **_: object
) -> Array:
    if divisor_override:
        return np.asarray(divisor_override)
    return window.coverage(count_include_pad)


@primitive(
    "AvgPool3D", infer=_volume_rule, fixed=_FORMAT, prim_func=False, white_listed=True
)
def avg_pool3d(
    x: Array,
    /,
    *,
    kernel_size: Triple = (1, 1, 1),
    strides: Triple = (1, 1, 1),
    pad_mode: _Mode = PadMode.PAD,
    pad_list: _Faces = (0, 0, 0, 0, 0, 0),
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int = 0,
) -> Array:
    window = volume_window(x.shape, kernel_size, strides, pad_mode, pad_list, ceil_mode)
    return window_mean(window, x, divisors(window, count_include_pad, divisor_override))


def _shape_first_rule(shape: Abstract, dy: Abstract) -> Abstract:
    return with_given_shape(dy, shape)


@primitive(
    "AvgPool3DGrad",
    infer=_shape_first_rule,
    options_of=avg_pool3d,
    prim_func=False,
    white_listed=True,
)
def avg_pool3d_grad(shape: Ints, dy: Array, /, **options: Any) -> Array:
    window = volume_window(shape, **options)
    return share(window, dy, divisors(window, **options))


_INT32: DType = np.dtype(np.int32)


def _index_dtype(argmax_type: Any) -> DType:
    """The option is a type, its name, or Ascend's number for it."""
    return _INT32 if str(argmax_type) in ("3", "int32", "i32") else INT64


_Numbered: TypeAlias = Annotated[
    DType, Codec(_index_dtype, encode_plain=lambda dtype: 3 if dtype == _INT32 else 4)
]
_Named: TypeAlias = Annotated[DType, Codec(_index_dtype, encode_plain=str)]
_Three: TypeAlias = Annotated[Shape, Codec(partial(per_axis, rank=3))]


def argmax_window(
    shape: Shape,
    kernel_size: Shape,
    strides: Shape,
    pads: Shape,
    dilation: Shape,
    ceil_mode: bool,
) -> Window:
    padding = both_sides(pads)
    return Window.over(
        shape[2:], kernel_size, strides, PadMode.PAD, padding, dilation, ceil_mode
    )


def _winners_rule(x: Abstract, *, argmax_type: DType, **options: Any) -> Abstract:
    shape = known_shape(ranked(x, len(options["strides"]) + 2))
    y = AbstractTensor(
        tensor(x).dtype, shape[:2] + argmax_window(shape, **options).steps
    )
    return AbstractTuple((y, AbstractTensor(argmax_type, y.shape)))


def _with_winners(window: Window, x: Array, dtype: DType) -> tuple[Array, Array]:
    return window_maximum(window, x), window_winners(window, x).astype(dtype)


@primitive(
    "MaxPoolWithArgmaxV2",
    infer=_winners_rule,
    attributes={"kernel_size": ("kernel_size", "ksize")},
    prim_func=False,
)
def max_pool_with_argmax_v2(
    x: Array,
    /,
    *,
    kernel_size: Pair = (1, 1),
    strides: Pair = (1, 1),
    pads: Pair = (0, 0),
    dilation: Pair = (1, 1),
    ceil_mode: bool = False,
    argmax_type: _Numbered = INT64,
) -> tuple[Array, Array]:
    window = argmax_window(x.shape, kernel_size, strides, pads, dilation, ceil_mode)
    return _with_winners(window, x, argmax_type)


@primitive(
    "MaxPool3DWithArgmax",
    infer=_winners_rule,
    attributes={"kernel_size": "ksize"},
    fixed=_FORMAT,
    prim_func=False,
)
def max_pool3d_with_argmax(
    x: Array,
    /,
    *,
    kernel_size: _Three = (1, 1, 1),
    strides: _Three = (1, 1, 1),
    pads: _Three = (0, 0, 0),
    dilation: _Three = (1, 1, 1),
    ceil_mode: bool = False,
    argmax_type: _Named = INT64,
) -> tuple[Array, Array]:
    window = argmax_window(x.shape, kernel_size, strides, pads, dilation, ceil_mode)
    return _with_winners(window, x, argmax_type)


@primitive(
    "MaxPoolGradWithArgmaxV2",
    infer=like_first,
    options_of=max_pool_with_argmax_v2,
    prim_func=False,
)
def max_pool_grad_with_argmax_v2(
    x: Array, dy: Array, winners: Array, /, **_: object
) -> Array:
    return route(dy, winners, x.shape, 2)


@primitive(
    "MaxPool3DGradWithArgmax",
    infer=like_first,
    options_of=max_pool3d_with_argmax,
    prim_func=False,
)
def max_pool3d_grad_with_argmax(
    x: Array, dy: Array, winners: Array, /, **_: object
) -> Array:
    return route(dy, winners, x.shape, 3)
