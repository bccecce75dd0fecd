"""Resizing and sampling images."""

from collections.abc import Sequence

import numpy as np

from .....evaluator.primitives import regions, resizing, sampling, upsampling
from .....evaluator.primitives.common.resampling import Grid
from .....evaluator.primitives.sampling import Interpolation
from .....evaluator.values import FLOAT32, INT64
from ..application import Application, Rules
from ..builder import OnnxBuilder
from ..graph import NoOnnxFormError, Value
from ..shapes import Size, as_tensor, entries, size_of, sizes_of, sliced, vector

RULES = Rules()


def _target(g: OnnxBuilder, n: Application) -> tuple[list[Size], list[Grid]]:
    """The new length of each spatial axis, and how its elements lie among the old."""
    options, axes = n.options, range(2, n.x.rank)
    corners = options.get("align_corners", False)
    if "scales" not in options:
        mode = options.get("coordinate_transformation_mode")
        grid = Grid(corners, n.half_pixel_centers) if mode is None else mode.grid
        return entries(g, n.size), [grid for _ in axes]
    centres = n.definition not in _NEAREST and not corners
    grids = [Grid(corners, centres, scale) for scale in n.scales or [None] * len(axes)]
    if n.output_size:
        return list(n.output_size), grids
    pairs = zip(sizes_of(g, n.x)[2:], n.scales, strict=True)
    return [_scaled(g, length, scale) for length, scale in pairs], grids


def _scaled(g: OnnxBuilder, length: Size, scale: float) -> Size:
    if isinstance(length, int):
        return int(length * scale)
    return g.cast(g.op("Mul", g.cast(length, np.dtype(np.float64)), scale), INT64)


def _whole_factors(x: Value, sizes: Sequence[Size], grids: Sequence[Grid]) -> list[int]:
    """By how much each axis grows, or nothing unless all grow by whole factors."""
    factors: list[int] = []
    for old, new, grid in zip(x.sizes[2:], sizes, grids, strict=True):
        if isinstance(new, int) and old > 0:
            factor = new / old if grid.scale in (None, new / old) else 0.0
        else:
            factor = (grid.scale or 0.0) if isinstance(new, Value) else 0.0
        if not factor or not float(factor).is_integer():
            return []
        factors.append(int(factor))
    return factors


_NEAREST = (
    resizing.resize_nearest_neighbor,
    resizing.resize_nearest_neighbor_v2,
    upsampling.upsample_nearest1d,
    upsampling.upsample_nearest2d,
    upsampling.upsample_nearest3d,
)


@RULES.rule(*_NEAREST)
def _nearest(g: OnnxBuilder, n: Application) -> Value:
    """`Resize` rounds its coordinates in its own way, so it only repeats elements."""
    x, (sizes, grids) = n.x, _target(g, n)
    factors = _whole_factors(x, sizes, grids)
    repeats = factors and all(map(_repeats, grids, x.sizes[2:], factors))
    if repeats and x.is_float and x.dtype.itemsize <= 4:
        scales = np.array([1, 1, *factors], FLOAT32)
        how = {
            "coordinate_transformation_mode": "asymmetric",
            "nearest_mode": "floor",
        }
        return g.op("Resize", x, None, scales, mode="nearest", **how)
    for axis, (new, grid) in enumerate(zip(sizes, grids, strict=True), 2):
        x = g.op("Gather", x, _sources(g, grid, size_of(g, n.x, axis), new), axis=axis)
    return x


def _repeats(grid: Grid, length: int, factor: int) -> bool:
    if length < 0:  # Only for a power of two is the step exact at every length.
        return not grid.corners and factor.bit_count() == 1
    sources = grid.nearest(length, length * factor).argmax(1)
    return np.array_equal(sources, np.arange(length).repeat(factor))


def _sources(g: OnnxBuilder, grid: Grid, old: Size, new: Size) -> Value:
    """The index of each new element's nearest old one, by the steps of the kernel."""
    if isinstance(old, int) and isinstance(new, int):
        return g.constant(grid.nearest(old, new).argmax(1), INT64)
    before, after = (g.cast(as_tensor(g, size), FLOAT32) for size in (old, new))
    last = g.op("Sub", before, 1)
    if grid.corners:
        step = g.op("Div", last, g.op("Max", g.op("Sub", after, 1), 1))
    elif grid.scale:
        step = g.constant(1 / grid.scale, FLOAT32)
    else:
        step = g.op("Div", before, after)
    places = g.op("Add", g.op("Range", 0, after, 1), grid.centres / 2)
    sources = g.op("Add", g.op("Mul", places, step), grid.corners / 2)
    return g.cast(g.op("Min", sources, last), INT64)


@RULES.rule(
    resizing.resize_bilinear_v2,
    resizing.resize_linear1d,
    upsampling.upsample_linear1d,
    upsampling.upsample_bilinear2d,
    upsampling.upsample_trilinear3d,
    upsampling.upsample_bicubic2d,
)
def _interpolate(g: OnnxBuilder, n: Application) -> Value:
    x, (sizes, grids) = n.x, _target(g, n)
    grid = grids[0]
    if grid.corners and grid.centres:
        raise NoOnnxFormError("ONNX aligns either the corners or the centres")
    if grid.scale and not grid.corners and not _whole_factors(x, sizes, grids):
        pairs = zip(x.sizes[2:], sizes, grids, strict=True)
        if any(old < 0 or old * (own.scale or 0) != new for old, new, own in pairs):
            raise NoOnnxFormError("its scale is not the ratio of the sizes")
    centred = "half_pixel" if grid.centres else "asymmetric"
    return g.op(
        "Resize",
        *(x, None, None, vector(g, [*sizes_of(g, x)[:2], *sizes])),
        mode="cubic" if n.definition is upsampling.upsample_bicubic2d else "linear",
        coordinate_transformation_mode="align_corners" if grid.corners else centred,
    )


@RULES.rule(sampling.grid_sampler2d, sampling.grid_sampler3d)
def _grid_sample(g: OnnxBuilder, n: Application) -> Value:
    if n.definition is sampling.grid_sampler3d:
        g.require(20, "GridSample of a volume")
    linear = "linear" if g.opset >= 20 else "bilinear"
    return g.op(
        "GridSample",
        *n.data,
        mode="nearest" if n.interpolation_mode is Interpolation.NEAREST else linear,
        padding_mode=n.padding_mode.name.lower(),
        align_corners=n.align_corners,
    )


@RULES.rule(sampling.affine_grid)
def _affine_grid(g: OnnxBuilder, n: Application) -> Value:
    if min(n.result.sizes[1:-1]) < 2:
        raise NoOnnxFormError("ONNX's grid is undefined where a side may be 1")
    size = vector(g, n.size)
    return g.op("AffineGrid", n.theta, size, align_corners=n.align_corners)


@RULES.rule(regions.roi_align)
def _roi_align(g: OnnxBuilder, n: Application) -> Value:
    """A region that includes its end has no least size, as with ONNX's `half_pixel`."""
    if n.sample_num <= 0 or n.rois.sizes[1] != 5:
        raise NoOnnxFormError("it needs a number of samples, and each region's image")
    images = g.cast(g.op("Gather", n.rois, 0, axis=1), INT64)
    corners = sliced(g, g.cast(n.rois, n.x.dtype), {1: slice(1, None)})
    if end := n.roi_end_mode:
        shift = np.array([0, 0, end, end]) + 0.5 / n.spatial_scale
        corners = g.op("Add", corners, shift)
    return g.op(
        "RoiAlign",
        *(n.x, corners, images),
        output_height=n.pooled_height,
        output_width=n.pooled_width,
        sampling_ratio=n.sample_num,
        spatial_scale=n.spatial_scale,
        coordinate_transformation_mode="half_pixel" if end else "output_half_pixel",
    )
