"""Undoing a max pooling, and pooling by strides that are not whole."""

from typing import Any

import numpy as np

from ..abstract import Abstract, AbstractTuple, Shape
from ..errors import PrimitiveError
from ..values import INT64, Array
from .common.layout import (
    FORMAT,
    channels_first,
    from_first,
    restore_channels,
    to_first,
)
from .common.pools import maxima, route
from .common.shapes import count, derive, like, like_first, ranked, retyped
from .definition import PrimitiveDef
from .options import Ints, per_axis


def _planes(x: Array) -> Array:
    return x.reshape(*x.shape[:2], count(x.shape[2:]))


def _max_unpool(axes: int) -> tuple[PrimitiveDef, PrimitiveDef]:
    def shape_of(
        shape: Shape,
        *,
        ksize: Ints,
        strides: Ints,
        pads: Ints,
        output_shape: Ints,
        data_format: str,
    ) -> Shape:
        """The window's options have the batch's and the channels' entries too."""
        last = data_format.endswith("C")
        shape = channels_first(shape, last)
        if output_shape:
            sizes = channels_first(output_shape, last)[2:]
        else:
            window = (channels_first(x, last)[2:] for x in (ksize, strides, pads))
            sizes = (
                -1 if length < 0 else (length - 1) * stride - 2 * pad + size
                for length, size, stride, pad in zip(shape[2:], *window, strict=True)
            )
        return restore_channels((*shape[:2], *sizes), last)

    def rule(x: Abstract, places: Abstract, **options: Any) -> Abstract:
        return derive(lambda shape: shape_of(shape, **options), ranked(x, axes + 2))

    def forward(
        x: Array,
        places: Array,
        /,
        *,
        ksize: Ints,
        strides: Ints,
        pads: Ints,
        output_shape: Ints = (),
        data_format: str = "NCHW",
    ) -> Array:
        shape = shape_of(
            x.shape,
            ksize=ksize,
            strides=strides,
            pads=pads,
            output_shape=output_shape,
            data_format=data_format,
        )
        last = data_format.endswith("C")
        shape = channels_first(shape, last)
        result = _planes(np.zeros(shape, x.dtype))
        if (wrong := places[(places < 0) | (places >= result.shape[2])]).size:
            raise PrimitiveError(
                f"place {wrong[0]} is outside {result.shape[2]} places"
            )
        x, places = to_first(x, last), to_first(places, last)
        np.put_along_axis(result, _planes(places), _planes(x), 2)
        return from_first(result.reshape(shape), last)

    def backward(x: Array, dy: Array, places: Array, /, **options: Any) -> Array:
        last = options["data_format"].endswith("C")
        dy, places = to_first(dy, last), to_first(places, last)
        dx = np.take_along_axis(_planes(dy), _planes(places), 2)
        return from_first(dx.reshape(places.shape), last)

    name = f"MaxUnpool{axes}D"
    unpool = PrimitiveDef(name, forward, infer=rule, attributes=FORMAT, prim_func=False)
    return unpool, PrimitiveDef(
        f"{name}Grad", backward, infer=like_first, options_of=unpool, prim_func=False
    )


max_unpool2d, max_unpool2d_grad = _max_unpool(2)
max_unpool3d, max_unpool3d_grad = _max_unpool(3)


def _fractional_places(length: int, size: int, steps: int, samples: Array) -> Array:
    """For each plane's random sample, and each step, the places in that window."""
    stride = np.float32(length - size) / np.float32(max(steps - 1, 1))
    samples = samples.astype(np.float32)[..., None]
    starts = np.floor((np.arange(steps, dtype=np.float32) + samples) * stride)
    starts = (starts - np.floor(samples * stride)).astype(INT64)
    starts[..., -1] = length - size
    return starts[..., None] + np.arange(size)


def _fractional_pool(name: str, gradient: str, axes: int) -> tuple[PrimitiveDef, ...]:
    def rule(x: Abstract, samples: Abstract, *, output_shape: Ints) -> Abstract:
        y = derive(lambda shape: shape[:-axes] + per_axis(output_shape, axes), x)
        return AbstractTuple((y, retyped(y, INT64)))

    def forward(
        x: Array, samples: Array, /, *, ksize: Ints, output_shape: Ints
    ) -> tuple[Array, Array]:
        """Each plane has a sample in [0, 1) for each axis, the last axis first."""
        sizes, steps = per_axis(ksize, axes), per_axis(output_shape, axes)
        samples = np.moveaxis(samples.reshape(*x.shape[:-axes], axes), -1, 0)[::-1]
        windows = map(_fractional_places, x.shape[-axes:], sizes, steps, samples)
        return maxima(x, list(windows))

    def backward(x: Array, dy: Array, winners: Array, /) -> Array:
        return route(dy, winners, x.shape, axes)

    fixed = {"format": "NCHW" if axes == 2 else "NCDHW"}
    return (
        PrimitiveDef(name, forward, infer=rule, fixed=fixed, prim_func=False),
        PrimitiveDef(gradient, backward, infer=like(0), fixed=fixed, prim_func=False),
    )


fractional_max_pool, fractional_max_pool_grad = _fractional_pool(
    "FractionalMaxPoolWithFixedKsize", "FractionalMaxPoolGradWithFixedKsize", 2
)
fractional_max_pool3d, fractional_max_pool3d_grad = _fractional_pool(
    "FractionalMaxPool3DWithFixedKsize", "FractionalMaxPool3DGradWithFixedKsize", 3
)
