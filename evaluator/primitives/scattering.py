"""Writing to the elements that another tensor points at."""

from typing import Any

import numpy as np

from ..abstract import Abstract, AbstractTensor, Shape
from ..errors import PrimitiveError
from ..values import Array
from .common.numbers import choice, is_integral, sum_to
from .common.shapes import (
    axis_of,
    combine,
    indices,
    integer,
    ints,
    like_first,
    same_dtype,
    same_shape,
    shape_in,
    size_in,
    tensor,
    tensor_or_scalar,
)
from .common.writes import in_place
from .definition import PrimitiveDef, primitive
from .gathering import elements_index, points_index, points_shape

_OPERATIONS: dict[str, np.ufunc | None] = {
    "Update": None,
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Div": np.divide,
    "Max": np.maximum,
    "Min": np.minimum,
}


def _scattered(x: Array, index: Any, updates: Any, operation: np.ufunc | None) -> Array:
    """With no operation the last update to a place wins; else all of them count."""
    result, updates = x.copy(), np.asarray(updates).astype(x.dtype, copy=False)
    if operation is None:
        result[index] = updates
    else:
        operation.at(result, index, updates)
    return result


def _require_updates(
    x: Abstract, wanted: AbstractTensor, updates: Abstract
) -> Abstract:
    same_dtype(tensor(x), tensor_or_scalar(updates))
    combine(same_shape, wanted, tensor_or_scalar(updates))
    return x


def _points_rule(x: Abstract, points: Abstract, updates: Abstract) -> Abstract:
    return _require_updates(x, combine(points_shape, x, indices(points)), updates)


def _rows_shape(shape: Shape, rows: Shape) -> Shape:
    return rows + shape[1:]


def _rows_rule(x: Abstract, rows: Abstract, updates: Abstract) -> Abstract:
    return _require_updates(x, combine(_rows_shape, x, indices(rows)), updates)


def _scatters(word: str, operation: np.ufunc | None) -> list[PrimitiveDef]:
    def at_points(x: Array, points: Array, updates: Array, /) -> Array:
        return _scattered(x, points_index(points), updates, operation)

    def at_rows(x: Array, rows: Array, updates: Array, /) -> Array:
        return _scattered(x, rows, updates, operation)

    same = [("x", "updates")]
    points = PrimitiveDef(
        f"TensorScatter{word}", at_points, infer=_points_rule, same_dtype=same
    )
    rows = PrimitiveDef(f"Scatter{word}", at_rows, infer=_rows_rule, same_dtype=same)
    return [points, in_place(points, f"ScatterNd{word}"), in_place(rows, rows.name)]


SCATTERS = [made for pair in _OPERATIONS.items() for made in _scatters(*pair)]


def _scatter_nd_rule(points: Abstract, updates: Abstract, shape: Abstract) -> Abstract:
    result = AbstractTensor(tensor(updates).dtype, shape_in(shape))
    return _points_rule(result, points, updates)


@primitive("ScatterNd", infer=_scatter_nd_rule)
def scatter_nd(points: Array, updates: Array, shape: Any, /) -> Array:
    zeros = np.zeros(ints(shape), updates.dtype)
    return _scattered(zeros, points_index(points), updates, np.add)


@primitive("SparseToDense", infer=_scatter_nd_rule)
def sparse_to_dense(points: Array, values: Array, shape: Any, /) -> Array:
    zeros = np.zeros(ints(shape), values.dtype)
    return _scattered(zeros, points_index(points), values, None)


def _at_elements(x: Array, axis: Any, picks: Array, source: Any, reduce: Any) -> Array:
    """`source` is a number, or a tensor at least as large as `picks`."""
    name = choice("multiply" if reduce == "mul" else reduce, _REDUCTIONS)
    operation = {"add": np.add, "multiply": np.multiply}.get(name)
    if np.ndim(source):
        source = source[tuple(map(slice, picks.shape))]
    return _scattered(x, elements_index(picks, axis), source, operation)


_REDUCTIONS = ("none", "add", "multiply", "update")


@primitive("Scatter", infer=like_first, aliases=["ScatterValue"])
def scatter(
    x: Array, axis: Any, picks: Array, source: Any, /, reduce: Any = "none"
) -> Array:
    return _at_elements(x, axis, picks, source, reduce)


@primitive("ScatterAddExt", infer=like_first)
def scatter_add(x: Array, axis: Any, picks: Array, source: Array, /) -> Array:
    return _at_elements(x, axis, picks, source, "add")


@primitive(
    "TensorScatterElements",
    infer=like_first,
    aliases=["ScatterElements"],
    attributes={"reduce": "reduction"},
)
def scatter_elements(
    x: Array, picks: Array, source: Array, /, axis: Any = 0, reduce: Any = "none"
) -> Array:
    return _at_elements(x, axis, picks, source, reduce)


@primitive("GatherDGradV2", infer=like_first)
def gather_elements_grad(x: Array, axis: Any, picks: Array, dy: Array, /) -> Array:
    return _at_elements(np.zeros_like(x), axis, picks, dy, "add")


def _on_axis(x: Array, axis: Any, picks: Array) -> tuple[Any, ...]:
    return (*(slice(None),) * axis_of(axis, x.ndim), picks)


@primitive("IndexAddExt", infer=like_first)
def index_add(
    x: Array, axis: Any, picks: Array, source: Array, /, alpha: Any = 1
) -> Array:
    return _scattered(x, _on_axis(x, axis, picks), alpha * source, np.add)


@primitive(
    "IndexFillScalar", infer=like_first, aliases=["IndexFillTensor", "IndexFill"]
)
def index_fill(x: Array, axis: Any, picks: Array, value: Any, /) -> Array:
    return _scattered(x, _on_axis(x, axis, picks), value, None)


@primitive("MaskedScatter", infer=like_first)
def masked_scatter(x: Array, mask: Array, source: Array, /) -> Array:
    mask = np.broadcast_to(mask, x.shape)
    return _scattered(x, mask, source.ravel()[: mask.sum()], None)


@primitive("MaskedSelectGrad", infer=like_first)
def masked_select_grad(x: Array, mask: Array, dy: Array, /) -> Array:
    zeros, mask = np.broadcast_arrays(np.zeros_like(x), mask)
    return sum_to(_scattered(zeros, mask, dy, None), x.shape)


IN_PLACE = [
    in_place(scatter, "InplaceScatterSrc", "InplaceScatterValue"),
    in_place(scatter, "InplaceScatterSrcReduce", "InplaceScatterValueReduce"),
    in_place(scatter_add, "InplaceScatterAdd"),
    in_place(index_add, "InplaceIndexAddExt"),
    in_place(index_fill, "InplaceIndexFillScalar", "InplaceIndexFillTensor"),
    in_place(masked_scatter, "InplaceMaskedScatter"),
]


def _segments_rule(x: Abstract, ids: Abstract, segments: Abstract) -> Abstract:
    def shape_of(shape: Shape, ids: Shape) -> Shape:
        same_shape(shape[: len(ids)], ids)
        return (size_in(segments), *shape[len(ids) :])

    return combine(shape_of, x, indices(ids))


def _segments(word: str, operation: np.ufunc) -> PrimitiveDef:
    """A negative id drops its row. An empty segment holds the neutral element."""

    def kernel(x: Array, ids: Array, segments: Any, /) -> Array:
        if (neutral := operation.identity) is None:
            limits = (np.iinfo if is_integral(x.dtype) else np.finfo)(x.dtype)
            neutral = limits.min if operation is np.maximum else limits.max
        if (segments := integer(segments)) <= ids.max(initial=-1):
            raise PrimitiveError(f"id {ids.max()} is outside {segments} segments")
        start = np.full((segments, *x.shape[ids.ndim :]), neutral, x.dtype)
        return _scattered(start, ids[ids >= 0], x[ids >= 0], operation)

    return PrimitiveDef(f"UnsortedSegment{word}", kernel, infer=_segments_rule)


SEGMENTS = [
    _segments("Sum", np.add),
    _segments("Prod", np.multiply),
    _segments("Max", np.maximum),
    _segments("Min", np.minimum),
]
