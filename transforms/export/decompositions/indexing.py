"""Gathers and scatters, in terms of Gather, GatherD and the TensorScatter family."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from xdsl.ir import SSAValue

from ....evaluator.errors import PrimitiveError
from ....evaluator.primitives import gathering, scattering, updating
from ....evaluator.primitives.common.numbers import is_integral
from ....evaluator.primitives.common.shapes import axis_of
from ....evaluator.primitives.definition import PrimitiveDef
from ....evaluator.primitives.matching import Match
from ....evaluator.primitives.reductions import cum_sum
from ....evaluator.primitives.scattering import Reduce
from ....evaluator.primitives.scattering import tensor_scatter_add as adding
from ....evaluator.primitives.scattering import tensor_scatter_update as replacing
from ....evaluator.values import INT64, Array
from .arrays import concatenate, full_like, padded, places, sliced
from .formulas import Formulas, sizes_in
from .terms import Term, product, where

RULES = Formulas()


@RULES.rewrite(gathering.gather)
def _batched_gather(x: Term, picks: Term, /, *, axis: int, batch_dims: int) -> Term:
    batch = batch_dims + picks.rank if batch_dims < 0 else batch_dims
    if not batch_dims:
        raise PrimitiveError("it has no rule for these operands")
    axis, sizes, each = axis_of(axis, x.rank), x.sizes, picks.sizes[batch:]
    count = product(x.b, each)
    ones = [1] * x.rank
    spread = picks.reshape(*sizes[:batch], *ones[batch:axis], count, *ones[axis + 1 :])
    spread = spread.broadcast_to((*sizes[:axis], count, *sizes[axis + 1 :]))
    picked = x.apply(gathering.gather_d, axis, spread)
    return picked.reshape(*sizes[:axis], *each, *sizes[axis + 1 :])


@RULES.rewrite(gathering.index_select)
def _index_select(x: Term, axis: int, picks: Term, /) -> Term:
    return x.take(picks, axis)


@RULES.rewrite(gathering.embedding)
def _embedding(picks: Term, table: Term, /, *, max_norm: float | None) -> Term:
    if max_norm is not None:
        raise PrimitiveError("max_norm: it has no rule for changing its table")
    return table.take(picks, 0)


@RULES.rewrite(gathering.embedding_lookup)
def _embedding_lookup(table: Term, picks: Term, /, *, offset: int) -> Term:
    rows = picks - offset
    held = (rows >= 0) & (rows < table.number(table.sizes[0]))
    found = table.take(where(held, rows, 0), 0)
    return where(held.reshape(*held.sizes, *[1] * (table.rank - 1)), found, 0)


@RULES.rewrite(gathering.take)
def _take(x: Term, picks: Term, /) -> Term:
    return x.reshape(-1).take(picks, 0)


@RULES.rewrite(updating.reverse_sequence)
def _reverse_sequence(
    x: Term, lengths: Term, /, *, seq_dim: int, batch_dim: int
) -> Term:
    steps, lengths = places(x, seq_dim), lengths.along(batch_dim, x.rank)
    sources = where(steps < lengths, lengths - 1 - steps, steps)
    return x.apply(gathering.gather_d, seq_dim, sources.broadcast_to(x.sizes))


def scattered_along(
    how: PrimitiveDef, x: Term, axis: int, picks: Term | Array, updates: Term
) -> Term:
    """`x[..., picks, ...]` meets `updates`, with a vector of `picks` along `axis`."""
    picks = picks if isinstance(picks, Term) else x.constant(picks, INT64)
    sizes = list(x.sizes)
    sizes[axis] = (points := picks.reshape(-1, 1)).sizes[0]
    rows = updates.cast(x.dtype).broadcast_to(sizes).move_axis(axis, 0)
    return x.move_axis(axis, 0).apply(how, points, rows).move_axis(0, axis)


def scattered_elements(
    how: PrimitiveDef, x: Term, axis: int, picks: Term, source: Term
) -> Term:
    """Each pick keeps its own place on every axis but one."""
    if source.rank and source.shape != picks.shape:
        cuts = {i: slice(picks.length(i)) for i in range(picks.rank)}
        source = sliced(source, cuts)
    coordinates = [places(picks, i) for i in range(picks.rank)]
    coordinates[axis] = picks.cast(INT64)
    columns = [each.broadcast_to(picks.sizes).unsqueeze(-1) for each in coordinates]
    updates = source.cast(x.dtype).broadcast_to(picks.sizes)
    return x.apply(how, concatenate(columns, -1), updates)


_BY_REDUCE = {Reduce.ADD: adding, Reduce.MULTIPLY: scattering.tensor_scatter_mul}


@RULES.rewrite(scattering.scatter)
def _scatter(
    x: Term, axis: int, picks: Term, source: Term, /, *, reduce: Reduce
) -> Term:
    return scattered_elements(_BY_REDUCE.get(reduce, replacing), x, axis, picks, source)


@RULES.rewrite(scattering.tensor_scatter_elements)
def _scatter_elements(
    x: Term, picks: Term, source: Term, /, *, axis: int, reduce: Reduce
) -> Term:
    return _scatter(x, axis, picks, source, reduce=reduce)


@RULES.rewrite(scattering.scatter_add_ext)
def _scatter_add(x: Term, axis: int, picks: Term, source: Term, /) -> Term:
    return scattered_elements(adding, x, axis, picks, source)


@RULES.rewrite(scattering.gather_d_grad_v2)
def _gather_d_grad(x: Term, axis: int, picks: Term, dy: Term, /) -> Term:
    return scattered_elements(adding, full_like(x, 0), axis, picks, dy)


@RULES.rewrite(scattering.tensor_scatter_sub)
def _scatter_sub(x: Term, points: Term, updates: Term, /) -> Term:
    return x.apply(adding, points, -updates)


@RULES.formula(scattering.tensor_scatter_div)
def _scatter_div(x: Term, points: Term, updates: Term, /) -> Term:
    if is_integral(x.dtype):
        raise PrimitiveError("it has no rule for integers")
    return x / full_like(x, 1).apply(scattering.tensor_scatter_mul, points, updates)


@RULES.rewrite(scattering.scatter_nd, scattering.sparse_to_dense, computed=["shape"])
def _scatter_nd(
    points: Term, updates: Term, shape: Sequence[int] | SSAValue, /, *, node: Match
) -> Term:
    zeros = updates.constant(0).broadcast_to(sizes_in(updates.b, shape))
    how = adding if node.definition is scattering.scatter_nd else replacing
    return zeros.apply(how, points, updates)


@RULES.rewrite(scattering.index_add_ext)
def _index_add(
    x: Term, axis: int, picks: Term, source: Term, /, *, alpha: float
) -> Term:
    return scattered_along(adding, x, axis, picks, alpha * source)


@RULES.rewrite(scattering.index_fill_scalar)
def _index_fill(x: Term, axis: int, picks: Term, value: Term, /) -> Term:
    return scattered_along(replacing, x, axis, picks, value)


@RULES.rewrite(updating.inplace_add, updating.inplace_sub)
def _rows_added(x: Term, rows: Term, /, *, indices: Array, node: Match) -> Term:
    rows = rows if node.definition is updating.inplace_add else -rows
    return scattered_along(adding, x, 0, indices, rows)


@RULES.rewrite(updating.inplace_update_v2)
def _rows_replaced(x: Term, indices: Array, rows: Term, /) -> Term:
    return scattered_along(replacing, x, 0, indices, rows)


@RULES.rewrite(scattering.masked_scatter)
def _masked_scatter(x: Term, mask: Term, source: Term, /) -> Term:
    mask = mask.broadcast_to(x.sizes)
    counts = mask.reshape(-1).cast(INT64).apply(cum_sum, 0)
    values = padded(source.reshape(-1), [(1, 0)]).take(counts, 0)
    return where(mask, values.reshape(*x.sizes), x)


_SEGMENTS = {
    scattering.unsorted_segment_sum: adding,
    scattering.unsorted_segment_prod: scattering.tensor_scatter_mul,
    scattering.unsorted_segment_max: scattering.tensor_scatter_max,
    scattering.unsorted_segment_min: scattering.tensor_scatter_min,
}


@RULES.rewrite(*_SEGMENTS)
def _segments(x: Term, ids: Term, segments: int, /, *, node: Match) -> Term:
    """The rows with a negative id go to one more segment, which is dropped."""
    how, neutral = _SEGMENTS[node.definition], 0
    if how is scattering.tensor_scatter_mul:
        neutral = 1
    elif how is not adding:
        limits: Any = np.iinfo(x.dtype) if is_integral(x.dtype) else np.finfo(x.dtype)
        neutral = limits.min if how is scattering.tensor_scatter_max else limits.max
    each = x.sizes[ids.rank :]
    start = x.constant(neutral).broadcast_to((segments + 1, *each))
    points = where(ids < 0, segments, ids).reshape(-1, 1)
    totals = start.apply(how, points, x.reshape(points.sizes[0], *each))
    return sliced(totals, {0: slice(segments)})


@RULES.rewrite(gathering.non_zero_ext)
def _non_zero_axes(x: Term, /) -> list[Term]:
    points = (x if x.rank else x.reshape(1)).apply(gathering.non_zero)
    return [points.take(x.number(axis), 1) for axis in range(x.rank or 1)]


@RULES.rewrite(gathering.masked_select)
def _masked_select(x: Term, mask: Term, /) -> Term:
    both = where(mask, x, x)
    places = mask.broadcast_to(both.sizes).reshape(-1).apply(gathering.non_zero)
    return both.reshape(-1).take(places.reshape(-1), 0)


@RULES.rewrite(updating.index_put)
def _index_put(
    x: Term, values: Term, indices: list[Term], /, *, accumulate: bool
) -> Term:
    if any(each.dtype.kind == "b" for each in indices):
        raise PrimitiveError("indices: it has no rule for masks")
    sizes = sum(indices[1:], indices[0]).sizes
    columns = [each.cast(INT64).broadcast_to(sizes).unsqueeze(-1) for each in indices]
    updates = values.cast(x.dtype).broadcast_to((*sizes, *x.sizes[len(indices) :]))
    how = adding if accumulate else replacing
    return x.apply(how, concatenate(columns, -1), updates)
