"""Resizing an image, and pooling it to a given size."""

from functools import partial
from typing import Annotated, Any, TypeAlias, Unpack

import numpy as np

from ..abstract import Abstract, AbstractTuple, Shape
from ..values import INT64, Array
from .common.pools import maxima, route
from .common.resampling import Grid, Method, resized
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
    Choice,
    Codec,
    Ints,
    per_axis,
)


def _bins(old: int, new: int) -> Array:
    steps, places = np.arange(new)[:, None], np.arange(old)
    return (places >= steps * old // new) & (places < -(-(steps + 1) * old // new))


def bin_means(old: int, new: int) -> Array:
    return _bins(old, new) / _bins(old, new).sum(1, keepdims=True)


def _resize_rule(x: Abstract, size: Abstract) -> Abstract:
    x, lengths = ranked(x, 4), shape_in(size) or (-1, -1)
    return ranked(derive(lambda shape: shape[:2] + lengths, x), 4, "the result")


def _interpolation(name: str, method: Method, **facts: Unpack[Facts]) -> PrimitiveDef:
    def kernel(
        x: Array,
        size: Ints,
        /,
        align_corners: bool = False,
        half_pixel_centers: bool = False,
    ) -> Array:
        return resized(
            x, size, partial(method, Grid(align_corners, half_pixel_centers))
        )

    own: Facts = {"infer": _resize_rule}
    return PrimitiveDef(name, kernel, **(own | facts))


resize_bilinear_v2 = _interpolation(
    "ResizeBilinearV2", Grid.linear, aliases=["ResizeBilinear"]
)
resize_bicubic = _interpolation("ResizeBicubic", Grid.tabulated_cubic)
resize_nearest_neighbor = _interpolation(
    "ResizeNearestNeighbor", Grid.nearest, inputs=1, white_listed=True
)
resize_nearest_neighbor_v2 = _interpolation("ResizeNearestNeighborV2", Grid.nearest)


def _image_grad(name: str, method: Method) -> PrimitiveDef:
    def kernel(
        dy: Array,
        x: Array,
        /,
        align_corners: bool = False,
        half_pixel_centers: bool = False,
    ) -> Array:
        weights = partial(method, Grid(align_corners, half_pixel_centers))
        return resized(dy, x.shape[2:], weights, back=True)

    return PrimitiveDef(name, kernel, infer=like(1))


resize_bilinear_grad = _image_grad("ResizeBilinearGrad", Grid.linear)
resize_bicubic_grad = _image_grad("ResizeBicubicGrad", Grid.tabulated_cubic)


def _nearest_grad(
    dy: Array,
    size: Ints,
    /,
    align_corners: bool = False,
    half_pixel_centers: bool = False,
) -> Array:
    weights = Grid(align_corners, half_pixel_centers).nearest
    return resized(dy, size, weights, back=True)


resize_nearest_neighbor_grad = PrimitiveDef(
    "ResizeNearestNeighborGrad", _nearest_grad, infer=_resize_rule, white_listed=True
)
resize_nearest_neighbor_v2_grad = PrimitiveDef(
    "ResizeNearestNeighborV2Grad", _nearest_grad, infer=_resize_rule
)


class Coordinates(Choice):
    ASYMMETRIC = 0
    ALIGN_CORNERS = 1
    HALF_PIXEL = 2

    @property
    def grid(self) -> Grid:
        return Grid(self is self.ALIGN_CORNERS, self is self.HALF_PIXEL)


def _linear1d_rule(x: Abstract, size: Abstract) -> Abstract:
    return derive(lambda shape: shape[:2] + (shape_in(size) or (-1,)), ranked(x, 3))


@primitive("ResizeLinear1D", infer=_linear1d_rule)
def resize_linear1d(
    x: Array,
    size: Ints,
    /,
    coordinate_transformation_mode: Coordinates = Coordinates.ALIGN_CORNERS,
) -> Array:
    return resized(x, size, coordinate_transformation_mode.grid.linear)


@primitive("ResizeLinear1DGrad", infer=like(1))
def resize_linear1d_grad(
    dy: Array,
    x: Array,
    /,
    coordinate_transformation_mode: Coordinates = Coordinates.ALIGN_CORNERS,
) -> Array:
    weights = coordinate_transformation_mode.grid.linear
    return resized(dy, x.shape[2:], weights, back=True)


def _output_size(axes: int, size: Any) -> Shape:
    sizes = np.ravel(np.asarray(size, object))
    return per_axis([-1 if length is None else length for length in sizes], axes)


OutputSize: TypeAlias = Annotated[Shape, Codec(partial(_output_size, 2))]
"""A height and a width. -1 keeps the operand's own."""
OutputSize3D: TypeAlias = Annotated[Shape, Codec(partial(_output_size, 3))]


def _adapted(shape: Shape, output_size: Shape) -> Shape:
    pairs = zip(shape[-len(output_size) :], output_size, strict=True)
    return tuple(old if new == -1 else new for old, new in pairs)


def _adaptive_rule(x: Abstract, *, output_size: Shape) -> Abstract:
    kept = slice(-len(output_size))
    return derive(lambda shape: shape[kept] + _adapted(shape, output_size), x)


@primitive(
    "AdaptiveAvgPool2D",
    infer=_adaptive_rule,
    aliases=["AdaptiveAvgPool2DExt"],
    prim_func=False,
)
def adaptive_avg_pool2d(x: Array, /, output_size: OutputSize) -> Array:
    return resized(x, _adapted(x.shape, output_size), bin_means)


@primitive("AdaptiveAvgPool2DGrad", infer=with_given_shape, prim_func=False)
def adaptive_avg_pool2d_grad(dy: Array, shape: Ints, /) -> Array:
    return resized(dy, shape[-2:], bin_means, back=True)


@primitive(
    "AdaptiveAvgPool3D",
    infer=_adaptive_rule,
    aliases=["AdaptiveAvgPool3DExt"],
    prim_func=False,
)
def adaptive_avg_pool3d(x: Array, /, output_size: OutputSize3D) -> Array:
    return resized(x, _adapted(x.shape, output_size), bin_means)


@primitive("AdaptiveAvgPool3DGrad", infer=with_given_shape, prim_func=False)
def adaptive_avg_pool3d_grad(dy: Array, shape: Ints, /) -> Array:
    return resized(dy, shape[-3:], bin_means, back=True)


def _adaptive_max_rule(x: Abstract, *, output_size: OutputSize) -> Abstract:
    y = _adaptive_rule(x, output_size=output_size)
    return AbstractTuple((y, retyped(y, INT64)))


def bin_members(old: int, new: int) -> Array:
    """A row of places for each bin. A short bin repeats its last."""
    bins = _bins(old, new)
    sizes: Array = bins.sum(1, keepdims=True)
    return bins.argmax(1)[:, None] + np.minimum(np.arange(int(sizes.max())), sizes - 1)


def _adaptive_max(x: Array, size: Shape) -> tuple[Array, Array]:
    lengths = x.shape[-len(size) :]
    return maxima(x, list(map(bin_members, lengths, size)))


@primitive("AdaptiveMaxPool2D", infer=_adaptive_max_rule)
def adaptive_max_pool2d(x: Array, /, output_size: OutputSize) -> tuple[Array, Array]:
    return _adaptive_max(x, _adapted(x.shape, output_size))


@primitive("AdaptiveMaxPool2DGrad", infer=like(1))
def adaptive_max_pool2d_grad(dy: Array, x: Array, winners: Array, /) -> Array:
    return route(dy, winners, x.shape, 2)


def _adaptive_max3d_rule(x: Abstract, size: Abstract) -> Abstract:
    y = derive(lambda shape: shape[:-3] + (shape_in(size) or (-1,) * 3), x)
    return AbstractTuple((y, retyped(y, np.dtype(np.int32))))


@primitive("AdaptiveMaxPool3D", infer=_adaptive_max3d_rule, prim_func=False)
def adaptive_max_pool3d(x: Array, size: Ints, /) -> tuple[Array, Array]:
    y, winners = _adaptive_max(x, size)
    return y, winners.astype(np.int32)


@primitive("AdaptiveMaxPool3DGrad", infer=like(1), prim_func=False)
def adaptive_max_pool3d_grad(dy: Array, x: Array, winners: Array, /) -> Array:
    return route(dy, winners, x.shape, 3)
