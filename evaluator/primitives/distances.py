"""Distances between rows, and other operations on vectors' lengths and directions."""

import math

import numpy as np

from ..abstract import Abstract, AbstractTensor, AbstractTuple, Shape
from ..errors import PrimitiveError
from ..values import Array
from .common.matrices import matrices
from .common.numbers import rounded_once, sum_to, widen
from .common.shapes import (
    agree,
    alike,
    along_axis,
    axis_of,
    broadcast,
    combine,
    derive,
    like,
    like_first,
    ranked,
)
from .definition import primitive


def _length(vectors: Array, p: float) -> Array:
    return np.linalg.norm(vectors, p, -1)


def _length_slopes(vectors: Array, lengths: Array, p: float) -> Array:
    lengths = lengths[..., None]
    if p == 0:
        return np.zeros_like(vectors)
    if p == math.inf:
        return np.sign(vectors) * (np.abs(vectors) == lengths)
    slopes = np.sign(vectors) * (np.abs(vectors) / lengths) ** (p - 1)
    return np.where(vectors == 0, 0, slopes)


def _cdist_shape(x: Shape, y: Shape) -> Shape:
    agree(matrices(x)[-1], matrices(y)[-1], "the lengths of the rows")
    return (*broadcast(x[:-2], y[:-2]), x[-2], y[-2])


def _cdist_rule(x: Abstract, y: Abstract) -> Abstract:
    return combine(_cdist_shape, x, y)


def _differences(x: Array, y: Array) -> Array:
    return x[..., :, None, :] - y[..., None, :, :]


@primitive("Cdist", infer=_cdist_rule, white_listed=True)
@rounded_once
def cdist(x: Array, y: Array, /, p: float = 2.0) -> Array:
    return _length(_differences(x, y), p)


@primitive("CdistGrad", infer=like(1), white_listed=True)
@rounded_once
def cdist_grad(
    dy: Array, x: Array, y: Array, distances: Array, /, p: float = 2.0
) -> Array:
    slopes = _length_slopes(_differences(x, y), distances, p)
    return sum_to((dy[..., None] * slopes).sum(-2), x.shape)


def _pdist_shape(shape: Shape) -> Shape:
    rows = matrices(shape)[-2]
    return (*shape[:-2], -1 if rows < 0 else math.comb(rows, 2))


def _pdist_rule(x: Abstract) -> Abstract:
    return derive(_pdist_shape, x)


@primitive("Pdist", infer=_pdist_rule, prim_func=False)
@rounded_once
def pdist(x: Array, /, *, p: float = 2.0) -> Array:
    """From each row to each later one."""
    first, second = np.triu_indices(x.shape[-2], 1)
    return _length(x[..., first, :] - x[..., second, :], p)


@primitive("PdistGrad", infer=like(1), prim_func=False)
@rounded_once
def pdist_grad(dy: Array, x: Array, distances: Array, /, *, p: float = 2.0) -> Array:
    first, second = np.triu_indices(x.shape[-2], 1)
    differences = x[..., first, :] - x[..., second, :]
    pairs = np.zeros((*x.shape[:-1], *x.shape[-2:]), x.dtype)
    pairs[..., first, second, :] = dy[..., None] * _length_slopes(
        differences, distances, p
    )
    return pairs.sum(-2) - pairs.sum(-3)


def _renorm_rule(x: Abstract, *, dim: int) -> Abstract:
    return along_axis(x, axis=dim)


@primitive("Renorm", infer=_renorm_rule, prim_func=False)
@rounded_once
def renorm(x: Array, /, *, p: float, dim: int, maxnorm: float) -> Array:
    """Shrinks each slice along `dim` whose norm is over `maxnorm`."""
    others = tuple(axis for axis in range(x.ndim) if axis != axis_of(dim, x.ndim))
    norms = (np.abs(x) ** p).sum(others, keepdims=True) ** (1 / p)
    return np.where(norms > maxnorm, x * maxnorm / (norms + 1e-7), x)


_FIRST_OF_THREE = -65530
"""As the axis of a cross product, it stands for the first whose size is 3."""


@primitive("Cross", infer=alike)
def cross(x: Array, y: Array, /, dim: int = _FIRST_OF_THREE) -> Array:
    if dim == _FIRST_OF_THREE and 3 in x.shape:
        dim = x.shape.index(3)
    if dim == _FIRST_OF_THREE or x.shape[dim] != 3:
        raise PrimitiveError("the vectors must have 3 elements")
    return np.cross(widen(x), widen(y), axis=dim).astype(x.dtype)


def _neighbour_sums(x: Array, radius: int) -> Array:
    """Over the channels that are at most `radius` away."""
    padded = np.pad(x, [(0, 0), (radius, radius), (0, 0), (0, 0)])
    return np.lib.stride_tricks.sliding_window_view(padded, 2 * radius + 1, 1).sum(-1)


def _lrn_rule(x: Abstract) -> Abstract:
    return ranked(x, 4)


@primitive(
    "LRN", infer=_lrn_rule, fixed={"norm_region": "ACROSS_CHANNELS"}, prim_func=False
)
@rounded_once
def lrn(
    x: Array,
    /,
    *,
    depth_radius: int = 5,
    bias: float = 1.0,
    alpha: float = 1.0,
    beta: float = 0.5,
) -> Array:
    """Local response normalisation."""
    return x / (bias + alpha * _neighbour_sums(x * x, depth_radius)) ** beta


@primitive("LRNGrad", infer=like_first, prim_func=False)
@rounded_once
def lrn_grad(
    dy: Array,
    x: Array,
    y: Array,
    /,
    *,
    depth_radius: int = 5,
    bias: float = 1.0,
    alpha: float = 1.0,
    beta: float = 0.5,
) -> Array:
    scales = bias + alpha * _neighbour_sums(x * x, depth_radius)
    shared = _neighbour_sums(dy * y / scales, depth_radius)
    return dy / scales**beta - 2 * alpha * beta * x * shared


def _square_sums_rule(x: Abstract, y: Abstract) -> Abstract:
    return AbstractTuple((AbstractTensor(alike(x, y).dtype, ()),) * 2)


@primitive("SquareSumAll", infer=_square_sums_rule, prim_func=False)
@rounded_once
def square_sum_all(x: Array, y: Array, /) -> tuple[Array, Array]:
    return np.square(x).sum(), np.square(y).sum()
