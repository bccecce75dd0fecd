"""Sampling an image on a grid, making such a grid, and deformable convolution.

A grid holds x before y and z, which is the reverse of the order of the axes. Its
coordinates run from -1 to 1.
"""

import numpy as np

from ..abstract import Abstract, AbstractTensor, Shape
from ..values import Array
from .common.layout import from_first, to_first
from .common.numbers import along, rounded_once
from .common.samples import Samples
from .common.shapes import (
    agree,
    combine,
    count,
    known_shape,
    like,
    ranked,
    shape_in,
    tensor,
)
from .common.windows import Window
from .definition import PrimitiveDef, primitive
from .options import BarePair, Choice, Ints, Pair


class Interpolation(Choice):
    BILINEAR = 0
    NEAREST = 1


class Outside(Choice):
    """What lies beyond an image's edges."""

    ZEROS = 0
    BORDER = 1
    REFLECTION = 2


def _grid_samples(
    x: Array, grid: Array, mode: Interpolation, outside: Outside, align_corners: bool
) -> tuple[Samples, Array]:
    """The samples, and the slope of each of their coordinates in the grid's."""
    sizes = np.array(x.shape[2:], grid.dtype)
    span, start = (sizes - 1, 0.0) if align_corners else (sizes, -0.5)
    points = (grid[..., ::-1] + 1) / 2 * span + start
    slopes = np.broadcast_to(span / 2, points.shape)
    if outside is Outside.REFLECTION:
        phase = np.where(span > 0, (points - start) % (2 * span), 0)
        points = start + np.minimum(phase, 2 * span - phase)
        slopes = np.where(phase > span, -slopes, slopes)
    if outside is not Outside.ZEROS:
        slopes = np.where((points > 0) & (points < sizes - 1), slopes, 0)
        points = points.clip(0, sizes - 1)
    if mode is Interpolation.NEAREST:
        points, slopes = np.rint(points), np.zeros_like(points)
    images = along(np.arange(len(x)), 0, grid.ndim - 1)
    return Samples(from_first(x, True).shape, images, points), slopes


def _grid_sampler(axes: int) -> tuple[PrimitiveDef, PrimitiveDef]:
    def shape_of(x: Shape, grid: Shape) -> Shape:
        agree(grid[-1], axes, "the grid's coordinates and the spatial axes")
        return (agree(x[0], grid[0], "the batches"), x[1], *grid[1:-1])

    def rule(x: Abstract, grid: Abstract) -> Abstract:
        grid = ranked(grid, axes + 2, "the grid")
        return combine(shape_of, ranked(x, axes + 2), grid)

    @rounded_once
    def forward(
        x: Array,
        grid: Array,
        /,
        interpolation_mode: Interpolation = Interpolation.BILINEAR,
        padding_mode: Outside = Outside.ZEROS,
        align_corners: bool = False,
    ) -> Array:
        options = interpolation_mode, padding_mode, align_corners
        samples, _ = _grid_samples(x, grid, *options)
        return to_first(samples.read(from_first(x, True)), True)

    @rounded_once
    def backward(
        dy: Array,
        x: Array,
        grid: Array,
        /,
        interpolation_mode: Interpolation = Interpolation.BILINEAR,
        padding_mode: Outside = Outside.ZEROS,
        align_corners: bool = False,
        output_mask: Ints = (1, 1),
    ) -> tuple[Array, Array]:
        """`output_mask` only says which results will be used."""
        options = interpolation_mode, padding_mode, align_corners
        samples, slopes = _grid_samples(x, grid, *options)
        dy, x = from_first(dy, True), from_first(x, True)
        dgrid = samples.point_grad(dy, x) * slopes
        return to_first(samples.image_grad(dy), True), dgrid[..., ::-1]

    return (
        PrimitiveDef(f"GridSampler{axes}D", forward, infer=rule),
        PrimitiveDef(f"GridSampler{axes}DGrad", backward, infer=like(1, 2)),
    )


grid_sampler2d, grid_sampler2d_grad = _grid_sampler(2)
grid_sampler3d, grid_sampler3d_grad = _grid_sampler(3)


def identity_grid(sizes: Shape, align_corners: bool) -> Array:
    """Each pixel's own coordinates, and then a 1."""
    ticks = (
        np.linspace(-1, 1, size) * (size > 1 if align_corners else (size - 1) / size)
        for size in sizes
    )
    coordinates = np.meshgrid(*ticks, indexing="ij")
    return np.stack([*reversed(coordinates), np.ones(sizes)], -1)


def _affine_grid_rule(theta: Abstract, size: Abstract) -> Abstract:
    theta = ranked(theta, 3, "theta")
    if (shape := shape_in(size)) is None:
        return AbstractTensor(theta.dtype, None)
    batch, axes, _ = known_shape(theta)
    axes = agree(axes, len(shape) - 2, "theta's rows and the spatial axes")
    batch = agree(batch, shape[0], "the batches")
    return AbstractTensor(theta.dtype, (batch, *shape[2:], axes))


@primitive("AffineGrid", infer=_affine_grid_rule, prim_func=False)
@rounded_once
def affine_grid(theta: Array, size: Ints, /, *, align_corners: bool = False) -> Array:
    return np.einsum("...j,nij->n...i", identity_grid(size[2:], align_corners), theta)


def _affine_grid_grad_rule(dy: Abstract, size: Abstract) -> Abstract:
    batch, *sizes, _ = known_shape(dy)
    return AbstractTensor(tensor(dy).dtype, (batch, len(sizes), len(sizes) + 1))


@primitive("AffineGridGrad", infer=_affine_grid_grad_rule, prim_func=False)
@rounded_once
def affine_grid_grad(dy: Array, size: Ints, /, *, align_corners: bool = False) -> Array:
    axes = len(size) - 2
    grid = identity_grid(size[2:], align_corners).reshape(-1, axes + 1)
    return dy.reshape(len(dy), -1, axes).swapaxes(1, 2) @ grid


def _deformed(
    x: Array, offsets: Array, window: Window, groups: int
) -> tuple[Samples, Array, Array]:
    """The samples, each one's weight, and the images with one for each group.

    The points have the shape (batch and group, row, window row, column, window column).
    """
    images = from_first(x.reshape(len(x) * groups, -1, *x.shape[2:]), True)
    parts = offsets.reshape(len(x), 3, groups, *window.size, *window.steps)
    dx, dy, weights = parts.transpose(1, 0, 2, 5, 3, 6, 4).reshape(
        3, len(images), window.steps[0], window.size[0], window.steps[1], -1
    )
    rows, columns = (
        np.arange(a.steps)[:, None] * a.stride
        + np.arange(a.size) * a.dilation
        - a.before
        for a in window.axes
    )
    points = np.stack([rows[..., None, None] + dy, columns + dx], -1)
    samples = Samples(images.shape, along(np.arange(len(images)), 0, 5), points)
    return samples, weights[..., None], images


def _deformable_rule(x: Abstract, offsets: Abstract, *, ksize: BarePair) -> Abstract:
    def shape_of(x: Shape, offsets: Shape) -> Shape:
        return (*x[:2], *map(count, zip(offsets[2:], ksize, strict=True)))

    return combine(shape_of, ranked(x, 4), ranked(offsets, 4, "the offsets"))


_DEFORMABLE = {"format": "NCHW", "modulated": True}


@primitive(
    "DeformableOffsets", infer=_deformable_rule, fixed=_DEFORMABLE, prim_func=False
)
@rounded_once
def deformable_offsets(
    x: Array,
    offsets: Array,
    /,
    *,
    strides: Pair,
    pads: Ints,
    ksize: BarePair,
    dilations: Pair = (1, 1),
    deformable_groups: int = 1,
) -> Array:
    """The moved windows side by side, for a convolution whose stride is their size."""
    window = Window.over(x.shape[2:], ksize, strides, "pad", pads, dilations)
    samples, weights, images = _deformed(x, offsets, window, deformable_groups)
    y = to_first(samples.read(images) * weights, True)
    return y.reshape(*x.shape[:2], window.steps[0] * ksize[0], -1)


@primitive(
    "DeformableOffsetsGrad",
    infer=like(1, 2),
    attributes={"ksize": ("ksize", "kernel_size")},
    fixed=_DEFORMABLE,
    prim_func=False,
)
@rounded_once
def deformable_offsets_grad(
    dy: Array,
    x: Array,
    offsets: Array,
    /,
    *,
    strides: Pair,
    pads: Ints,
    ksize: BarePair,
    dilations: Pair = (1, 1),
    deformable_groups: int = 1,
) -> tuple[Array, Array]:
    window = Window.over(x.shape[2:], ksize, strides, "pad", pads, dilations)
    samples, weights, images = _deformed(x, offsets, window, deformable_groups)
    dy = from_first(dy.reshape(len(images), -1, *weights.shape[1:-1]), True)
    dx = to_first(samples.image_grad(dy * weights), True)
    moves = samples.point_grad(dy * weights, images)
    parts = np.stack(
        [moves[..., 1], moves[..., 0], (dy * samples.read(images)).sum(-1)]
    )
    parts = parts.reshape(3, len(x), deformable_groups, *parts.shape[2:])
    doffsets = parts.transpose(1, 0, 2, 4, 6, 3, 5)
    return dx.reshape(x.shape), doffsets.reshape(offsets.shape)
