"""Resizing an image, and pooling it to a given size.

All but the adaptive maximum are linear on each axis, so a matrix for each axis gives
the result, and its transpose the gradient.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from ..abstract import Abstract, AbstractTuple, Shape
from ..errors import PrimitiveError
from ..values import INT64, Array
from .common.numbers import widen
from .common.shapes import (
    derive,
    ints,
    like,
    ranked,
    retyped,
    shape_in,
    with_given_shape,
)
from .definition import PrimitiveDef, primitive
from .pooling import route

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
    names: str, gradient: str, weights: Callable[..., Array], takes_image: bool
) -> list[PrimitiveDef]:
    """The gradient is told the size to go back to, or takes an image of that size."""

    def forward(
        x: Array, size: Any, /, align_corners: Any = 0, half_pixel_centers: Any = 0
    ) -> Array:
        return _resized(
            x, ints(size), partial(weights, align_corners, half_pixel_centers)
        )

    def backward(
        dy: Array, size: Any, /, align_corners: Any = 0, half_pixel_centers: Any = 0
    ) -> Array:
        lengths = size.shape[2:] if takes_image else ints(size)
        matrix = partial(weights, align_corners, half_pixel_centers)
        return _resized(dy, lengths, matrix, back=True)

    name, *aliases = names.split()
    rule = like(1) if takes_image else _resize_rule
    return [
        PrimitiveDef(name, forward, infer=_resize_rule, aliases=aliases),
        PrimitiveDef(gradient, backward, infer=rule),
    ]


INTERPOLATIONS = [
    *_interpolation(
        "ResizeBilinearV2 ResizeBilinear", "ResizeBilinearGrad", _linear, True
    ),
    *(
        definition
        for name in ("ResizeNearestNeighbor", "ResizeNearestNeighborV2")
        for definition in _interpolation(name, f"{name}Grad", _nearest, False)
    ),
]


def _upsampled(shape: Shape, size: Any, scales: Any) -> Shape:
    if size is not None:
        return ints(size)
    pairs = zip(shape[2:], scales, strict=True)
    return tuple(-1 if length < 0 else int(length * scale) for length, scale in pairs)


def _upsample_rule(x: Abstract, *, size: Any, scales: Any) -> Abstract:
    return derive(lambda shape: shape[:2] + _upsampled(shape, size, scales), x)


def _whole_scales(scales: Any) -> _Weights:
    if any(scale % 1 for scale in scales or ()):
        raise PrimitiveError("there is no kernel for a scale that is not whole")
    return partial(_nearest, False, False)


@primitive("UpsampleNearest2D", infer=_upsample_rule)
def upsample(x: Array, /, size: Any = None, scales: Any = None) -> Array:
    return _resized(x, _upsampled(x.shape, size, scales), _whole_scales(scales))


@primitive("UpsampleNearest2DGrad", infer=with_given_shape)
def upsample_grad(
    dy: Array, shape: Any, /, size: Any = None, scales: Any = None
) -> Array:
    return _resized(dy, ints(shape)[2:], _whole_scales(scales), back=True)


def _adapted(shape: Shape, output_size: Any) -> Shape:
    """A size of -1 or None keeps the operand's own."""
    wanted = (output_size,) * 2 if isinstance(output_size, int) else output_size
    pairs = zip(shape[-2:], wanted, strict=True)
    return tuple(old if new in (-1, None) else int(new) for old, new in pairs)


def _adaptive_rule(x: Abstract, *, output_size: Any) -> Abstract:
    return derive(lambda shape: shape[:-2] + _adapted(shape, output_size), x)


@primitive("AdaptiveAvgPool2D", infer=_adaptive_rule, aliases=["AdaptiveAvgPool2DExt"])
def adaptive_mean(x: Array, /, output_size: Any) -> Array:
    return _resized(x, _adapted(x.shape, output_size), _bin_means)


@primitive("AdaptiveAvgPool2DGrad", infer=with_given_shape)
def adaptive_mean_grad(dy: Array, shape: Any, /) -> Array:
    return _resized(dy, ints(shape)[-2:], _bin_means, back=True)


def _adaptive_max_rule(x: Abstract, *, output_size: Any) -> Abstract:
    y = _adaptive_rule(x, output_size=output_size)
    return AbstractTuple((y, retyped(y, INT64)))


def _members(old: int, new: int) -> Array:
    """A row of places for each bin. A short bin repeats its last."""
    bins = _bins(old, new)
    sizes: Array = bins.sum(1, keepdims=True)
    return bins.argmax(1)[:, None] + np.minimum(np.arange(int(sizes.max())), sizes - 1)


@primitive("AdaptiveMaxPool2D", infer=_adaptive_max_rule)
def adaptive_max(x: Array, /, output_size: Any) -> tuple[Array, Array]:
    size = _adapted(x.shape, output_size)
    rows, columns = map(_members, x.shape[-2:], size)
    places = rows[:, None, :, None] * x.shape[-1] + columns[None, :, None, :]
    places = places.reshape(*size, -1)
    patches = x.reshape(*x.shape[:-2], -1)[..., places]
    return patches.max(-1), places[*np.indices(size), patches.argmax(-1)]


@primitive("AdaptiveMaxPool2DGrad", infer=like(1))
def adaptive_max_grad(dy: Array, x: Array, winners: Array, /) -> Array:
    return route(dy, winners, x.shape, 2)
