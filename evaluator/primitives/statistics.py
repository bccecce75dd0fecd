"""Medians, histograms, and searching among sorted values."""

from typing import Any

import numpy as np

from ..abstract import Abstract, AbstractTensor, AbstractTuple, Shape
from ..errors import PrimitiveError
from ..values import BOOL, FLOAT32, INT64, Array, DType
from .common.matrices import batched
from .common.numbers import floating, is_integral, rounded_once, widen
from .common.shapes import (
    alike,
    axis_of,
    derive,
    known_shape,
    like_first,
    put,
    ranked,
    retyped,
    size_in,
    tensor,
)
from .definition import primitive
from .options import ElementType, Floats, Number, integer
from .reductions import reduced

_INT32: DType = np.dtype(np.int32)


def _median_rule(
    x: Abstract, *, global_median: bool, axis: int, keep_dims: bool
) -> Abstract:
    if global_median:
        values = AbstractTensor(tensor(x).dtype, ())
    else:
        values = reduced(x, (axis,), keep_dims)
    return AbstractTuple((values, retyped(values, INT64)))


@primitive("Median", infer=_median_rule, prim_func=False)
def median(
    x: Array,
    /,
    *,
    global_median: bool = False,
    axis: int = 0,
    keep_dims: bool = False,
    ignore_nan: bool = False,
) -> tuple[Array, Array]:
    """The lower of two middle values, and its place. NaNs are sorted last."""
    if global_median or x.ndim == 0:
        x, axis, keep_dims = x.ravel(), 0, False
    numbers: Array = (x == x).sum(axis, keepdims=True)
    middle: Array = np.maximum(numbers - 1, 0) // 2
    if not ignore_nan:
        middle = np.where(numbers < int(x.shape[axis]), numbers, middle)
    places = np.take_along_axis(np.argsort(widen(x), axis, "stable"), middle, axis)
    values, places = np.take_along_axis(x, places, axis), places * (not global_median)
    if keep_dims:
        return values, places
    return values.squeeze(axis), places.squeeze(axis)


def _median_grad_rule(dy: Abstract, x: Abstract, *_: Abstract) -> Abstract:
    return retyped(x, floating(tensor(x).dtype))


@primitive("MedianGrad", infer=_median_grad_rule, prim_func=False)
@rounded_once
def median_grad(
    dy: Array,
    x: Array,
    y: Array,
    places: Array | None = None,
    /,
    *,
    global_median: bool = False,
    axis: int = 0,
    keep_dims: bool = False,
) -> Array:
    """The elements that equal a global median share its gradient."""
    if global_median or places is None or x.ndim == 0:
        return (x == y) * dy / (x == y).sum()
    shape, dx = put(x.shape, axis, 1), np.zeros(x.shape)
    np.put_along_axis(dx, places.reshape(shape), dy.reshape(shape), axis)
    return dx


def _histogram_rule(x: Abstract, *, bins: int) -> Abstract:
    return AbstractTensor(_count_dtype(tensor(x).dtype), (bins,))


def _count_dtype(dtype: DType) -> DType:
    return _INT32 if is_integral(dtype) else FLOAT32


@primitive("Histogram", infer=_histogram_rule, prim_func=False)
def histogram(
    x: Array, /, *, bins: int = 100, min: Number = 0.0, max: Number = 0.0
) -> Array:
    """Where `min` and `max` are equal, the range is that of the elements."""
    low, high = (
        (float(x.min()), float(x.max())) if min == max and x.size else (min, max)
    )
    low, high = (low - 1, high + 1) if low == high else (low, high)
    counts, _ = np.histogram(x.astype(np.float64), bins, (low, high))
    return counts.astype(_count_dtype(x.dtype))


def _bincount_rule(x: Abstract, size: Abstract, weights: Abstract) -> Abstract:
    return AbstractTensor(tensor(weights).dtype, (size_in(size),))


@primitive("Bincount", infer=_bincount_rule, prim_func=False)
def bincount(x: Array, size: Any, weights: Array, /) -> Array:
    """Values of `size` or more are not counted. Without weights, each counts 1."""
    if (x < 0).any():
        raise PrimitiveError("a value is negative")
    counts, counted = np.zeros(integer(size), weights.dtype), x < integer(size)
    np.add.at(counts, x[counted], weights[counted] if weights.size else 1)
    return counts


def _search_rule(
    _: Abstract, values: Abstract, *__: Abstract, dtype: DType
) -> Abstract:
    return retyped(values, dtype)


@primitive("SearchSorted", infer=_search_rule)
def search_sorted(
    sequence: Array,
    values: Array,
    sorter: Array | None = None,
    /,
    dtype: ElementType = INT64,
    right: bool = False,
) -> Array:
    """There is one sequence for all the values, or one for each row of them."""

    def search(row: Array, wanted: Array) -> Array:
        return np.searchsorted(row, wanted, "right" if right else "left")

    if sorter is not None:
        sequence = np.take_along_axis(sequence, sorter, -1)
    each = search if sequence.ndim == 1 else batched(search, "(n),(m)->(m)")
    return np.asarray(each(widen(sequence), widen(values)), dtype)


def _bucketize_rule(x: Abstract) -> Abstract:
    return retyped(x, _INT32)


@primitive("Bucketize", infer=_bucketize_rule, prim_func=False)
def bucketize(x: Array, /, *, boundaries: Floats) -> Array:
    return np.asarray(
        np.searchsorted(np.array(boundaries, FLOAT32), x, "right"), _INT32
    )


def _runs_rule(
    x: Abstract, *, return_inverse: bool, return_counts: bool, dim: int | None
) -> Abstract:
    shape = known_shape(x)
    values, inverse = (-1,), shape
    if dim is not None:
        values, inverse = put(shape, dim, -1), (shape[axis_of(dim, len(shape))],)
    return AbstractTuple(
        (
            AbstractTensor(tensor(x).dtype, values),
            AbstractTensor(INT64, inverse if return_inverse else ()),
            AbstractTensor(INT64, (-1,) if return_counts else ()),
        )
    )


@primitive(
    "UniqueConsecutive",
    infer=_runs_rule,
    attributes={"return_inverse": "return_idx", "dim": "axis"},
)
def unique_consecutive(
    x: Array,
    /,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> tuple[Array, Array, Array]:
    """One of each run of equal elements, each element's run, and the runs' lengths."""
    rows = x.ravel() if dim is None else np.moveaxis(x, dim, 0)
    starts = np.ones(len(rows), BOOL)
    starts[1:] = (rows[1:] != rows[:-1]).any(tuple(range(1, rows.ndim)))
    runs = starts.cumsum(dtype=INT64) - 1
    inverse = runs.reshape(x.shape) if dim is None else runs
    return (
        np.moveaxis(rows[starts], 0, dim or 0),
        np.asarray(inverse if return_inverse else 0, INT64),
        np.asarray(np.bincount(runs) if return_counts else 0, INT64),
    )


def _rows(shape: Shape) -> Shape:
    return shape[:1]


def _in_top_k_rule(scores: Abstract, labels: Abstract) -> Abstract:
    return derive(_rows, ranked(scores, 2, "the scores"), BOOL)


@primitive("InTopK", infer=_in_top_k_rule, prim_func=False)
def in_top_k(scores: Array, labels: Array, /, *, k: int) -> Array:
    """A label that ties with the last of the best is among them."""
    known = (labels >= 0) & (labels < scores.shape[1])
    own = np.take_along_axis(scores, np.where(known, labels, 0)[:, None], 1)
    return known & np.isfinite(own[:, 0]) & ((scores > own).sum(1) < k)


def _equal_count_rule(x: Abstract, y: Abstract) -> Abstract:
    return AbstractTensor(alike(x, y).dtype, (1,))


@primitive("EqualCount", infer=_equal_count_rule, prim_func=False)
def equal_count(x: Array, y: Array, /) -> Array:
    return np.array([np.count_nonzero(x == y)], x.dtype)


@primitive("CumulativeLogsumexp", infer=like_first, prim_func=False)
@rounded_once
def cumulative_logsumexp(
    x: Array, axis: Any, /, *, exclusive: bool = False, reverse: bool = False
) -> Array:
    """The sum of nothing gives the lowest finite number."""
    step = -1 if reverse else 1
    totals = np.logaddexp.accumulate(np.moveaxis(x, integer(axis), 0)[::step])
    if exclusive:
        totals = np.insert(totals, 0, np.finfo(x.dtype).min, 0)[:-1]
    return np.moveaxis(totals[::step], 0, integer(axis))


@primitive("CheckNumerics", infer=like_first, effect=True, prim_func=False)
def check_numerics(x: Array, /) -> Array:
    if not np.isfinite(x).all():
        raise PrimitiveError(
            f"the tensor holds {'NaN' if np.isnan(x).any() else 'inf'}"
        )
    return x
