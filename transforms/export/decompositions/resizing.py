"""Resizing, which is linear on each axis: a gather of a few taps, and their sum."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ....evaluator.abstract import AbstractTensor
from ....evaluator.errors import PrimitiveError
from ....evaluator.primitives import resizing, upsampling
from ....evaluator.primitives.common.resampling import Grid, Weights
from ....evaluator.primitives.matching import Match
from ....evaluator.values import BOOL, Array
from .formulas import Formulas
from .terms import Term, where

RULES = Formulas()


def resampled(x: Term, axis: int, matrix: Array) -> Term:
    """Multiplies one axis by `matrix`, whose zeros read nothing: no NaN spreads."""
    is_read = matrix != 0
    taps = max(int(is_read.sum(1).max(initial=0)), 1)
    picks = np.argsort(~is_read, 1, kind="stable")[:, :taps]
    weights, axis = np.take_along_axis(matrix, picks, 1), axis % x.rank
    if taps == 1 and (weights == 1).all():
        is_same = np.array_equal(picks[:, 0], np.arange(x.shape[axis]))
        return x if is_same else x.take(picks[:, 0], axis)
    weights = weights.reshape(*weights.shape, *[1] * (x.rank - axis - 1))
    terms = x.widened().take(picks, axis)
    if not weights.all():
        terms = where(x.constant(weights, BOOL), terms, 0)
    if not np.isin(weights, (0, 1)).all():
        terms = terms * terms.constant(weights, np.promote_types(terms.dtype, "f4"))
    return terms.sum(axis + 1)


def _resized(
    x: Term, result: AbstractTensor, weights: Sequence[Weights], back: bool
) -> Term:
    """To the result's shape on the last axes, or with `back` the gradient of that."""
    for axis, matrix_of in enumerate(weights, -len(weights)):
        if result.shape is None or (new := result.shape[axis]) < 0:
            raise PrimitiveError("the size of its result is not known")
        old = x.length(axis)
        x = resampled(x, axis, matrix_of(new, old).T if back else matrix_of(old, new))
    return x


def _is_gradient(node: Match) -> bool:
    return node.definition.name.endswith("Grad")


_IMAGE_METHODS = {
    resizing.resize_bilinear_v2: Grid.linear,
    resizing.resize_bilinear_grad: Grid.linear,
    resizing.resize_bicubic: Grid.tabulated_cubic,
    resizing.resize_bicubic_grad: Grid.tabulated_cubic,
    resizing.resize_nearest_neighbor: Grid.nearest,
    resizing.resize_nearest_neighbor_grad: Grid.nearest,
    resizing.resize_nearest_neighbor_v2: Grid.nearest,
    resizing.resize_nearest_neighbor_v2_grad: Grid.nearest,
}


@RULES.rewrite(*_IMAGE_METHODS, computed=["size"])
def _image(
    x: Term,
    /,
    *,
    align_corners: bool,
    half_pixel_centers: bool,
    node: Match,
    result: AbstractTensor,
) -> Term:
    grid = Grid(align_corners, half_pixel_centers)
    weights = partial(_IMAGE_METHODS[node.definition], grid)
    return _resized(x, result, [weights] * 2, _is_gradient(node))


@RULES.rewrite(resizing.resize_linear1d, resizing.resize_linear1d_grad)
def _line(
    x: Term,
    /,
    *,
    coordinate_transformation_mode: resizing.Coordinates,
    node: Match,
    result: AbstractTensor,
) -> Term:
    weights = coordinate_transformation_mode.grid.linear
    return _resized(x, result, [weights], _is_gradient(node))


@RULES.rewrite(
    resizing.adaptive_avg_pool2d,
    resizing.adaptive_avg_pool2d_grad,
    resizing.adaptive_avg_pool3d,
    resizing.adaptive_avg_pool3d_grad,
    computed=["shape"],
)
def _adaptive_mean(x: Term, /, *, node: Match, result: AbstractTensor) -> Term:
    axes = 3 if "3D" in node.definition.name else 2
    if not _is_gradient(node) and (result.shape or ())[-axes:] == (1,) * axes:
        return x.mean(range(-axes, 0), keep=True)
    return _resized(x, result, [resizing.bin_means] * axes, _is_gradient(node))


_UPSAMPLING_METHODS = {
    upsampling.upsample_nearest1d: Grid.nearest,
    upsampling.upsample_nearest1d_grad: Grid.nearest,
    upsampling.upsample_nearest2d: Grid.nearest,
    upsampling.upsample_nearest2d_grad: Grid.nearest,
    upsampling.upsample_nearest3d: Grid.nearest,
    upsampling.upsample_nearest3d_grad: Grid.nearest,
    upsampling.upsample_linear1d: Grid.linear,
    upsampling.upsample_linear1d_grad: Grid.linear,
    upsampling.upsample_bilinear2d: Grid.linear,
    upsampling.upsample_bilinear2d_grad: Grid.linear,
    upsampling.upsample_trilinear3d: Grid.linear,
    upsampling.upsample_trilinear3d_grad: Grid.linear,
    upsampling.upsample_bicubic2d: Grid.cubic,
    upsampling.upsample_bicubic2d_grad: Grid.cubic,
}


@RULES.rewrite(*_UPSAMPLING_METHODS, computed=["input_size"])
def _upsample(
    x: Term, /, *, scales: tuple[float, ...] | None, node: Match, result: AbstractTensor
) -> Term:
    corners = node.options.get("align_corners", False)
    method = _UPSAMPLING_METHODS[node.definition]
    weights = upsampling.axis_weights(method, x.rank - 2, scales, corners)
    return _resized(x, result, weights, _is_gradient(node))
