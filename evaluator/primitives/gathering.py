"""Reading the elements that another tensor points at."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...dialect.primitive import PrimitiveAttr, Version
from ..abstract import Abstract, AbstractTensor, AbstractTuple, Shape
from ..errors import NotConstantError, PrimitiveError
from ..values import INT64, Array, Ref, read
from .common.numbers import array, widen
from .common.shapes import (
    agree,
    axis_of,
    boolean,
    broadcast,
    combine,
    count,
    indices,
    known_shape,
    retyped,
    same_shape,
    show,
    tensor,
)
from .definition import primitive
from .options import (
    Integer,
)


def _gathered(shape: Shape, picks: Shape, axis: int, batch_dims: int) -> Shape:
    axis = axis_of(axis, len(shape))
    batch = batch_dims + len(picks) if batch_dims < 0 else batch_dims
    if not shape or not 0 <= batch <= min(axis, len(picks)):
        raise PrimitiveError(
            f"{show(shape)} has no axis {axis} after {batch_dims} batch axes"
        )
    outer = (*same_shape(shape[:batch], picks[:batch]), *shape[batch:axis])
    return (*outer, *picks[batch:], *shape[axis + 1 :])


def _gather_rule(
    x: Abstract, picks: Abstract, *, axis: int, batch_dims: int
) -> Abstract:
    def shape_of(shape: Shape, picks: Shape) -> Shape:
        return _gathered(shape, picks, axis, batch_dims)

    return combine(shape_of, x, indices(picks))


@primitive(
    "Gather",
    infer=_gather_rule,
    aliases=["GatherV2", "SparseGatherV2"],
    inputs=3,
    white_listed=["Gather", "SparseGatherV2"],
)
def gather(x: Array, picks: Any, /, axis: int = 0, batch_dims: int = 0) -> Array:
    picks, axis = array(picks).astype(INT64), axis_of(axis, x.ndim)
    shape = _gathered(x.shape, picks.shape, axis, batch_dims)
    if (wrong := picks[(picks < -x.shape[axis]) | (picks >= x.shape[axis])]).size:
        raise PrimitiveError(f"index {wrong[0]} is outside a size of {x.shape[axis]}")
    if not batch_dims:
        return x.take(picks, axis)
    batch = batch_dims + picks.ndim if batch_dims < 0 else batch_dims
    sizes = [1] * x.ndim
    sizes[:batch], sizes[axis] = x.shape[:batch], count(picks.shape[batch:])
    return np.take_along_axis(x, picks.reshape(sizes), axis).reshape(shape)


def _index_select_rule(x: Abstract, axis: Abstract, picks: Abstract) -> Abstract:
    return _gather_rule(x, picks, axis=axis.constant, batch_dims=0)


@primitive("IndexSelect", infer=_index_select_rule)
def index_select(x: Array, axis: Integer, picks: Array, /) -> Array:
    return x.take(picks, axis)


def _embedding_rule(picks: Abstract, table: Abstract) -> Abstract:
    return _gather_rule(table, picks, axis=0, batch_dims=0)


@primitive("Embedding", infer=_embedding_rule, may_write=(1,), writes_if="max_norm")
def embedding(
    picks: Array,
    table: Array | Ref,
    /,
    padding_idx: int | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    scale_grad_by_freq: bool = False,
) -> Array:
    """With `max_norm`, the rows that it reads are first scaled down to that norm."""
    rows: Array = read(table)
    if max_norm is not None:
        rows, used = rows.copy(), np.unique(picks % len(rows))
        norms = np.linalg.norm(widen(rows[used]), norm_type, axis=1, keepdims=True)
        rows[used] = rows[used] * np.where(
            norms > max_norm, max_norm / (norms + 1e-7), 1
        )
        if isinstance(table, Ref):
            table.write(rows)
    return rows.take(picks, 0)


def _lookup_rule(table: Abstract, picks: Abstract) -> Abstract:
    return _embedding_rule(picks, table)


@primitive(
    "EmbeddingLookup", infer=_lookup_rule, prim_func=False, inputs=3, white_listed=True
)
def embedding_lookup(table: Array, picks: Array, /, offset: int = 0) -> Array:
    """A row that this part of the table does not hold is zero."""
    rows = picks - offset
    held = (rows >= 0) & (rows < len(table))
    found = table.take(rows, 0, mode="clip")
    held = np.expand_dims(held, tuple(range(rows.ndim, found.ndim)))
    return np.where(held, found, np.zeros_like(found))


def points_shape(shape: Shape, points: Shape) -> Shape:
    """The shape of what the coordinates along the last axis of `points` select."""
    if points[-1:] == (-1,):
        raise NotConstantError
    if not points or points[-1] > len(shape):
        raise PrimitiveError(f"indices {show(points)} cannot point into {show(shape)}")
    return (*points[:-1], *shape[points[-1] :])


def points_index(points: Array) -> tuple[Array, ...]:
    return tuple(np.moveaxis(points, -1, 0))


def _gather_nd_rule(x: Abstract, points: Abstract) -> Abstract:
    return combine(points_shape, x, indices(points))


@primitive(
    "GatherNd",
    infer=_gather_nd_rule,
    aliases=["GatherNdExt"],
    white_listed=["GatherNd"],
)
def gather_nd(x: Array, points: Array, /) -> Array:
    return np.broadcast_to(x[points_index(points)], points_shape(x.shape, points.shape))


def elements_index(picks: Array, axis: int) -> tuple[Array, ...]:
    """Each pick keeps its own place on every axis but one."""
    index: list[Array] = [*np.indices(picks.shape, sparse=True)]
    index[axis_of(axis, picks.ndim)] = picks
    return tuple(index)


def _gather_elements_rule(x: Abstract, axis: Abstract, picks: Abstract) -> Abstract:
    x, picks = tensor(x), indices(picks)
    if x.shape is not None and picks.shape is not None:
        agree(len(x.shape), len(picks.shape), "the ranks of the operand and indices")
    return retyped(picks, x.dtype)


@primitive("GatherD", infer=_gather_elements_rule, white_listed=True)
def gather_d(x: Array, axis: Integer, picks: Array, /) -> Array:
    return x[elements_index(picks, axis)]


def _take_rule(x: Abstract, picks: Abstract) -> Abstract:
    return retyped(indices(picks), tensor(x).dtype)


@primitive("Take", infer=_take_rule)
def take(x: Array, picks: Array, /) -> Array:
    return x.take(picks)


def at_most(x: AbstractTensor, least: int, *trailing: int) -> AbstractTensor:
    """A result with a row for some of the elements of `x`."""
    largest = x.shape if x.bounds is None else x.bounds[1]
    most = -1 if largest is None else count(largest)
    bounds = ((min(least, most), *trailing), (most, *trailing)) if most >= 0 else None
    return AbstractTensor(x.dtype, (-1, *trailing), bounds)


def least_found(primitive: PrimitiveAttr) -> int:
    """1.x gives 1 as the least size, although nothing may be found."""
    return 0 if primitive.version is Version.V2 else 1


def _masked_select_rule(
    x: Abstract, mask: Abstract, *, primitive: PrimitiveAttr
) -> Abstract:
    both = combine(broadcast, x, boolean(mask, "the mask"))
    return at_most(both, least_found(primitive))


@primitive("MaskedSelect", infer=_masked_select_rule, white_listed=True)
def masked_select(x: Array, mask: Array, /, *, primitive: PrimitiveAttr) -> Array:
    x, mask = np.broadcast_arrays(x, mask)
    return x[mask]


def _non_zero_rule(x: Abstract) -> Abstract:
    return at_most(retyped(x, INT64), 0, len(known_shape(x)))


@primitive("NonZero", infer=_non_zero_rule, white_listed=True)
def non_zero(x: Array, /) -> Array:
    return np.argwhere(x)


def _non_zero_axes_rule(x: Abstract) -> Abstract:
    return AbstractTuple((at_most(retyped(x, INT64), 0),) * (len(known_shape(x)) or 1))


@primitive("NonZeroExt", infer=_non_zero_axes_rule)
def non_zero_ext(x: Array, /) -> Sequence[Array]:
    return np.atleast_1d(x).nonzero()
