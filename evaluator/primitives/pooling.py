"""Pooling by the maximum and by the mean, and its gradients."""

from typing import Annotated, Any, TypeAlias

from ..abstract import Abstract, AbstractTensor, Shape
from ..values import Array
from .common.layout import (
    FORMAT,
    channels_first,
    channels_last,
    from_first,
    restore_channels,
    to_first,
)
from .common.pools import route, share, window_maximum, window_mean, window_winners
from .common.shapes import (
    known_shape,
    like_first,
    ranked,
    tensor,
)
from .common.windows import Window
from .definition import Facts, PrimitiveDef
from .options import (
    Codec,
    DataFormat,
    PadMode,
    ints,
    per_axis,
    spatial,
)


def _height_and_width(value: Any, data_format: Any) -> Shape:
    """Four entries follow the data format."""
    last = len(sizes := ints(value)) == 4 and channels_last(data_format or "NCHW")
    return per_axis(channels_first(sizes, last), 2)


_Plane: TypeAlias = Annotated[
    Shape,
    Codec(
        _height_and_width, encode_plain=spatial(2).encode_plain, reads=("data_format",)
    ),
]
_Mode: TypeAlias = Annotated[PadMode, PadMode.codec(str.upper)]


def pool_window(
    shape: Shape,
    kernel_size: Shape,
    strides: Shape,
    pad_mode: PadMode,
    data_format: DataFormat,
) -> Window:
    """The window of MaxPool or AvgPool, from the operand's shape and the options."""
    lengths = channels_first(shape, channels_last(data_format))[2:]
    return Window.over(lengths, kernel_size, strides, pad_mode)


def _pool_rule(x: Abstract, **options: Any) -> Abstract:
    shape, last = known_shape(ranked(x, 4)), channels_last(options["data_format"])
    steps = pool_window(shape, **options).steps
    result = restore_channels((*channels_first(shape, last)[:2], *steps), last)
    return AbstractTensor(tensor(x).dtype, result)


def _in_format(
    *_: Abstract, data_format: DataFormat, **options: Any
) -> dict[str, Shape]:
    keys = ("kernel_size", "strides") if channels_last(data_format) else ()
    return {key: (1, *options[key], 1) for key in keys}


_FACTS: Facts = {
    "attributes": {
        **FORMAT,
        "kernel_size": ("kernel_size", "ksize"),
        "pad_mode": ("pad_mode", "padding"),
    },
    "derived": _in_format,
}


def _pooling(name: str, *, by_maximum: bool) -> PrimitiveDef:
    """A mean leaves out the padding."""

    def kernel(
        x: Array,
        /,
        kernel_size: _Plane = (1, 1),
        strides: _Plane = (1, 1),
        pad_mode: _Mode = PadMode.VALID,
        data_format: DataFormat = DataFormat.NCHW,
    ) -> Array:
        window = pool_window(x.shape, kernel_size, strides, pad_mode, data_format)
        x = to_first(x, last := channels_last(data_format))
        if by_maximum:
            return from_first(window_maximum(window, x), last)
        return from_first(window_mean(window, x, window.coverage()), last)

    own: Facts = {"infer": _pool_rule, "prim_func": not by_maximum}
    return PrimitiveDef(name, kernel, **(own | _FACTS))


def _pooling_grad(name: str, *, by_maximum: bool) -> PrimitiveDef:
    def kernel(
        x: Array,
        y: Array,
        dy: Array,
        /,
        kernel_size: _Plane = (1, 1),
        strides: _Plane = (1, 1),
        pad_mode: _Mode = PadMode.VALID,
        data_format: DataFormat = DataFormat.NCHW,
    ) -> Array:
        window = pool_window(x.shape, kernel_size, strides, pad_mode, data_format)
        last = channels_last(data_format)
        x, dy = to_first(x, last), to_first(dy, last)
        if by_maximum:
            return from_first(route(dy, window_winners(window, x), x.shape, 2), last)
        return from_first(share(window, dy, window.coverage()), last)

    own: Facts = {"infer": like_first, "prim_func": not by_maximum}
    return PrimitiveDef(name, kernel, **(own | _FACTS))


max_pool = _pooling("MaxPool", by_maximum=True)
avg_pool = _pooling("AvgPool", by_maximum=False)
max_pool_grad = _pooling_grad("MaxPoolGrad", by_maximum=True)
avg_pool_grad = _pooling_grad("AvgPoolGrad", by_maximum=False)
