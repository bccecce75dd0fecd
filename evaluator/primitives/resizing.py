"""Resizing an image, and pooling it to a given size.

All but the adaptive maximum are linear on each axis, so a matrix for each axis gives
the result, and its transpose the gradient.
"""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, TypeAlias, Unpack

import numpy as np

from ..abstract import Abstract, AbstractTuple, Shape
from ..errors import UnsupportedOptionError
from ..values import INT64, Array
from .common.numbers import widen
from .common.pools import route
from .common.shapes import (
    derive,
    like,
    ranked,
    retyped,
    shape_in,
    with_given_shape,
)
from .definition import Facts, PrimitiveDef, primitive
from .options import (
    Codec,
    Ints,
    per_axis,
)

_Weights: TypeAlias = Callable[[int, int], Array]
"""From an axis's old and new length to a matrix with a row for each new element."""


def _resized(x: Array, size: Shape, weights: _Weights, back: bool = False) -> Array:
    """Only the elements that have a weight are read, so that a NaN stays near by."""
    result = widen(x)
    for axis, length in enumerate(size, -len(size)):
        own = x.shape[axis]
        matrix = weights(length, own).T if back else weights(own, length)
        rows, columns = matrix.nonzero()
        terms = np.moveaxis(result, axis, -1)[..., columns]
        sums = np.zeros((*terms.shape[:-1], length), result.dtype)
        index: Any = (..., rows)
        np.add.at(sums, index, terms * matrix[rows, columns].astype(sums.dtype))
        result = np.moveaxis(sums, -1, axis)
    return result.astype(x.dtype)


def _sources(old: int, new: int, corners: bool, centres: bool) -> Array:
    """Where each new element lies among the old ones."""
    scale = np.float32((old - 1) / (new - 1) if corners and new > 1 else old / new)
    return (np.arange(new, dtype=np.float32) + np.float32(centres / 2)) * scale


def _nearest(corners: bool, centres: bool, old: int, new: int) -> Array:
    sources = np.floor(_sources(old, new, corners, centres) + corners / 2)
    return sources.clip(0, old - 1)[:, None] == np.arange(old)


def _linear(corners: bool, centres: bool, old: int, new: int) -> Array:
    sources = (_sources(old, new, corners, centres) - centres / 2).clip(0, old - 1)
    return (1 - np.abs(sources[:, None] - np.arange(old))).clip(0)


def _bins(old: int, new: int) -> Array:
    steps, places = np.arange(new)[:, None], np.arange(old)
    return (places >= steps * old // new) & (places < -(-(steps + 1) * old // new))


def _bin_means(old: int, new: int) -> Array:
    return _bins(old, new) / _bins(old, new).sum(1, keepdims=True)


def _resize_rule(x: Abstract, size: Abstract) -> Abstract:
    x, lengths = ranked(x, 4), shape_in(size) or (-1, -1)
    return ranked(derive(lambda shape: shape[:2] + lengths, x), 4, "the result")


def _interpolation(
    name: str, weights: Callable[..., Array], **facts: Unpack[Facts]
) -> PrimitiveDef:
    def kernel(
        x: Array,
        size: Ints,
        /,
        align_corners: bool = False,
        half_pixel_centers: bool = False,
    ) -> Array:
        return _resized(x, size, partial(weights, align_corners, half_pixel_centers))

    own: Facts = {"infer": _resize_rule}
    return PrimitiveDef(name, kernel, **(own | facts))


resize_bilinear_v2 = _interpolation(
    "ResizeBilinearV2", _linear, aliases=["ResizeBilinear"]
)
resize_nearest_neighbor = _interpolation("ResizeNearestNeighbor", _nearest, inputs=1)
resize_nearest_neighbor_v2 = _interpolation("ResizeNearestNeighborV2", _nearest)


@primitive("ResizeBilinearGrad", infer=like(1))
def resize_bilinear_grad(
    dy: Array,
    x: Array,
    /,
    align_corners: bool = False,
    half_pixel_centers: bool = False,
) -> Array:
    weights = partial(_linear, align_corners, half_pixel_centers)
    return _resized(dy, x.shape[2:], weights, back=True)


def _nearest_grad(
    dy: Array,
    size: Ints,
    /,
    align_corners: bool = False,
    half_pixel_centers: bool = False,
) -> Array:
    weights = partial(_nearest, align_corners, half_pixel_centers)
    return _resized(dy, size, weights, back=True)


resize_nearest_neighbor_grad = PrimitiveDef(
    "ResizeNearestNeighborGrad", _nearest_grad, infer=_resize_rule
)
resize_nearest_neighbor_v2_grad = PrimitiveDef(
    "ResizeNearestNeighborV2Grad", _nearest_grad, infer=_resize_rule
)


def _floats(values: Any) -> tuple[float, ...]:
    return tuple(map(float, np.ravel(values)))


Scales: TypeAlias = Annotated[tuple[float, ...], Codec(_floats)]


def _upsampled(shape: Shape, size: Ints | None, scales: Scales | None) -> Shape:
    if size is not None:
        return size
    pairs = zip(shape[2:], scales or (), strict=True)
    return tuple(-1 if length < 0 else int(length * scale) for length, scale in pairs)


def _upsample_rule(
    x: Abstract, *, size: Ints | None, scales: Scales | None
) -> Abstract:
    return derive(lambda shape: shape[:2] + _upsampled(shape, size, scales), x)


def _whole_scales(scales: Scales | None) -> _Weights:
    if any(scale % 1 for scale in scales or ()):
        raise UnsupportedOptionError(
            "scales: there is no kernel for a scale that is not whole"
        )
    return partial(_nearest, False, False)


@primitive("UpsampleNearest2D", infer=_upsample_rule)
def upsample_nearest2d(
    x: Array, /, size: Ints | None = None, scales: Scales | None = None
) -> Array:
    return _resized(x, _upsampled(x.shape, size, scales), _whole_scales(scales))


@primitive("UpsampleNearest2DGrad", infer=with_given_shape)
def upsample_nearest2d_grad(
    dy: Array, shape: Ints, /, size: Ints | None = None, scales: Scales | None = None
) -> Array:
    return _resized(dy, shape[2:], _whole_scales(scales), back=True)


def _output_size(size: Any) -> Shape:
    sizes = np.ravel(np.asarray(size, object))
    return per_axis([-1 if length is None else length for length in sizes], 2)


OutputSize: TypeAlias = Annotated[Shape, Codec(_output_size)]
"""A height and a width. -1 keeps the operand's own."""


def _adapted(shape: Shape, output_size: Shape) -> Shape:
    pairs = zip(shape[-2:], output_size, strict=True)
    return tuple(old if new == -1 else new for old, new in pairs)


def _adaptive_rule(x: Abstract, *, output_size: OutputSize) -> Abstract:
    return derive(lambda shape: shape[:-2] + _adapted(shape, output_size), x)


@primitive(
    "AdaptiveAvgPool2D",
    infer=_adaptive_rule,
    aliases=["AdaptiveAvgPool2DExt"],
    prim_func=False,
)
def adaptive_avg_pool2d(x: Array, /, output_size: OutputSize) -> Array:
    return _resized(x, _adapted(x.shape, output_size), _bin_means)


@primitive("AdaptiveAvgPool2DGrad", infer=with_given_shape, prim_func=False)
def adaptive_avg_pool2d_grad(dy: Array, shape: Ints, /) -> Array:
    return _resized(dy, shape[-2:], _bin_means, back=True)


def _adaptive_max_rule(x: Abstract, *, output_size: OutputSize) -> Abstract:
    y = _adaptive_rule(x, output_size=output_size)
    return AbstractTuple((y, retyped(y, INT64)))


def _members(old: int, new: int) -> Array:
    """A row of places for each bin. A short bin repeats its last."""
    bins = _bins(old, new)
    sizes: Array = bins.sum(1, keepdims=True)
    return bins.argmax(1)[:, None] + np.minimum(np.arange(int(sizes.max())), sizes - 1)


@primitive("AdaptiveMaxPool2D", infer=_adaptive_max_rule)
def adaptive_max_pool2d(x: Array, /, output_size: OutputSize) -> tuple[Array, Array]:
    size = _adapted(x.shape, output_size)
    rows, columns = map(_members, x.shape[-2:], size)
    places = rows[:, None, :, None] * x.shape[-1] + columns[None, :, None, :]
    places = places.reshape(*size, -1)
    patches = x.reshape(*x.shape[:-2], -1)[..., places]
    return patches.max(-1), places[*np.indices(size), patches.argmax(-1)]


@primitive("AdaptiveMaxPool2DGrad", infer=like(1))
def adaptive_max_pool2d_grad(dy: Array, x: Array, winners: Array, /) -> Array:
    return route(dy, winners, x.shape, 2)
