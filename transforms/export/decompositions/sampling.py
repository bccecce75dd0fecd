"""Sampling an image on a grid, making such a grid, and undoing a max pooling."""

import math
import operator
from functools import reduce
from itertools import product

from ....evaluator.abstract import AbstractTensor
from ....evaluator.errors import PrimitiveError
from ....evaluator.primitives import sampling, unary, unpooling
from ....evaluator.primitives.binary import floor_mod
from ....evaluator.primitives.common.layout import channels_first
from ....evaluator.primitives.gathering import gather_d
from ....evaluator.primitives.sampling import Interpolation, Outside
from ....evaluator.primitives.scattering import tensor_scatter_update
from ....evaluator.values import INT64
from .convolution import from_first, to_first
from .formulas import Formulas
from .indexing import scattered_elements
from .products import matmul
from .terms import Term, combined, where

RULES = Formulas()


def _planes(x: Term) -> Term:
    """With its spatial axes as one."""
    return x.reshape(*x.sizes[:2], math.prod(map(x.length, range(2, x.rank))))


def _in_pixels(ticks: Term, length: int, outside: Outside, corners: bool) -> Term:
    span, start = (length - 1, 0.0) if corners else (length, -0.5)
    points = (ticks + 1) / 2 * span + start
    if outside is Outside.REFLECTION and span:
        phase = combined(floor_mod, points - start, 2 * span)
        points = start + phase.at_most(2 * span - phase)
    return points if outside is Outside.ZEROS else points.clip(0, length - 1)


def _neighbours(points: Term, length: int, mode: Interpolation) -> list[list[Term]]:
    """The pixels on one axis that a point reads, each with its weight."""
    if mode is Interpolation.NEAREST:
        pixels = [(points.apply(unary.rint), points.constant(1))]
    else:
        low = points.apply(unary.floor)
        pixels = [(low, 1 - (points - low)), (low + 1, points - low)]
    return [
        [where(inside, pixel, 0).cast(INT64), where(inside, weight, 0)]
        for pixel, weight in pixels
        for inside in [(pixel >= 0) & (pixel < length)]
    ]


@RULES.formula(sampling.grid_sampler2d, sampling.grid_sampler3d)
def _grid_sample(
    x: Term,
    grid: Term,
    /,
    *,
    interpolation_mode: Interpolation,
    padding_mode: Outside,
    align_corners: bool,
) -> Term:
    """A grid holds its coordinates in the reverse of the order of the axes."""
    lengths = [x.length(axis) for axis in range(2, x.rank)]
    count = math.prod(map(grid.length, range(1, grid.rank - 1)))
    flat, axes = grid.reshape(-1, 1, count, len(lengths)), list[list[list[Term]]]()
    for axis, length in enumerate(lengths):
        ticks = flat.take(flat.number(len(lengths) - 1 - axis), -1)
        points = _in_pixels(ticks, length, padding_mode, align_corners)
        axes.append(_neighbours(points, length, interpolation_mode))
    shares: list[Term] = []
    for corner in product(*axes):
        place, weight = corner[0]
        for length, (pixel, factor) in zip(lengths[1:], corner[1:], strict=True):
            place, weight = place * length + pixel, weight * factor
        read = _planes(x).apply(gather_d, 2, place.broadcast_to((*x.sizes[:2], count)))
        shares.append(where(weight.equals(0), 0, weight * read))
    return reduce(operator.add, shares).reshape(*x.sizes[:2], *grid.shape[1:-1])


@RULES.formula(sampling.affine_grid)
def _affine_grid(theta: Term, size: tuple[int, ...], /, *, align_corners: bool) -> Term:
    grid = sampling.identity_grid(size[2:], align_corners).reshape(-1, len(size) - 1)
    points = matmul(theta.constant(grid), theta.move_axis(2, 1))
    return points.reshape(-1, *size[2:], len(size) - 2)


@RULES.rewrite(unpooling.max_unpool2d, unpooling.max_unpool3d)
def _max_unpool(
    x: Term, places: Term, /, *, data_format: str, result: AbstractTensor
) -> Term:
    last = data_format.endswith("C")
    if result.shape is None or -1 in (sizes := channels_first(result.shape, last)[2:]):
        raise PrimitiveError("the size of its result is not known")
    x, places = _planes(to_first(x, last)), _planes(to_first(places, last))
    zeros = x.constant(0).broadcast_to((*x.sizes[:2], math.prod(sizes)))
    y = scattered_elements(tensor_scatter_update, zeros, 2, places, x)
    return from_first(y.reshape(*x.sizes[:2], *sizes), last)
