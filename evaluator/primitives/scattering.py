"""Writing to the elements that another tensor points at."""

from typing import Any

import numpy as np

from ..abstract import Abstract, AbstractTensor, Shape
from ..errors import PrimitiveError
from ..values import Array
from .common.numbers import is_integral, sum_to
from .common.shapes import (
    axis_of,
    combine,
    indices,
    like_first,
    same_dtype,
    same_shape,
    shape_in,
    size_in,
    tensor,
    tensor_or_scalar,
)
from .common.writes import in_place
from .definition import PrimitiveDef, WhiteListed, primitive
from .gathering import elements_index, points_index, points_shape
from .options import (
    Choice,
    Integer,
    Ints,
    Number,
)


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


_SAME = [("x", "updates")]


def _at_points(
    name: str, operation: np.ufunc | None, prim_func: bool = False
) -> PrimitiveDef:
    def kernel(x: Array, points: Array, updates: Array, /) -> Array:
        return _scattered(x, points_index(points), updates, operation)

    return PrimitiveDef(
        name, kernel, infer=_points_rule, same_dtype=_SAME, prim_func=prim_func
    )


def _at_rows(
    name: str, operation: np.ufunc | None, white_listed: WhiteListed = False
) -> PrimitiveDef:
    def kernel(x: Array, rows: Array, updates: Array, /) -> Array:
        return _scattered(x, rows, updates, operation)

    copying = PrimitiveDef(name, kernel, infer=_rows_rule, same_dtype=_SAME)
    return in_place(copying, name, white_listed=white_listed)


tensor_scatter_update = _at_points("TensorScatterUpdate", None)
tensor_scatter_add = _at_points("TensorScatterAdd", np.add, prim_func=True)
tensor_scatter_sub = _at_points("TensorScatterSub", np.subtract)
tensor_scatter_mul = _at_points("TensorScatterMul", np.multiply)
tensor_scatter_div = _at_points("TensorScatterDiv", np.divide)
tensor_scatter_max = _at_points("TensorScatterMax", np.maximum)
tensor_scatter_min = _at_points("TensorScatterMin", np.minimum)

scatter_nd_update = in_place(
    tensor_scatter_update, "ScatterNdUpdate", white_listed=True
)
scatter_nd_add = in_place(tensor_scatter_add, "ScatterNdAdd", white_listed=True)
scatter_nd_sub = in_place(tensor_scatter_sub, "ScatterNdSub")
scatter_nd_mul = in_place(tensor_scatter_mul, "ScatterNdMul")
scatter_nd_div = in_place(tensor_scatter_div, "ScatterNdDiv")
scatter_nd_max = in_place(tensor_scatter_max, "ScatterNdMax")
scatter_nd_min = in_place(tensor_scatter_min, "ScatterNdMin")

scatter_update = _at_rows("ScatterUpdate", None, white_listed=True)
scatter_add = _at_rows("ScatterAdd", np.add, white_listed=True)
scatter_sub = _at_rows("ScatterSub", np.subtract, white_listed=True)
scatter_mul = _at_rows("ScatterMul", np.multiply)
scatter_div = _at_rows("ScatterDiv", np.divide)
scatter_max = _at_rows("ScatterMax", np.maximum)
scatter_min = _at_rows("ScatterMin", np.minimum)


def _scatter_nd_rule(points: Abstract, updates: Abstract, shape: Abstract) -> Abstract:
    result = AbstractTensor(tensor(updates).dtype, shape_in(shape))
    return _points_rule(result, points, updates)


@primitive("ScatterNd", infer=_scatter_nd_rule)
def scatter_nd(points: Array, updates: Array, shape: Ints, /) -> Array:
    zeros = np.zeros(shape, updates.dtype)
    return _scattered(zeros, points_index(points), updates, np.add)


@primitive("SparseToDense", infer=_scatter_nd_rule, prim_func=False)
def sparse_to_dense(points: Array, values: Array, shape: Ints, /) -> Array:
    zeros = np.zeros(shape, values.dtype)
    return _scattered(zeros, points_index(points), values, None)


class Reduce(Choice):
    """How an update meets the element that is there."""

    NONE = 0
    ADD = 1
    MULTIPLY = 2
    UPDATE = 3
    MUL = 2


def _at_elements(
    x: Array, axis: int, picks: Array, source: Any, reduce: Reduce
) -> Array:
    """`source` is a number, or a tensor at least as large as `picks`."""
    operation = {Reduce.ADD: np.add, Reduce.MULTIPLY: np.multiply}.get(reduce)
    if np.ndim(source):
        source = source[tuple(map(slice, picks.shape))]
    return _scattered(x, elements_index(picks, axis), source, operation)


@primitive("Scatter", infer=like_first, aliases=["ScatterValue"])
def scatter(
    x: Array, axis: Integer, picks: Array, source: Any, /, reduce: Reduce = Reduce.NONE
) -> Array:
    return _at_elements(x, axis, picks, source, reduce)


@primitive("ScatterAddExt", infer=like_first)
def scatter_add_ext(x: Array, axis: Integer, picks: Array, source: Array, /) -> Array:
    return _at_elements(x, axis, picks, source, Reduce.ADD)


@primitive(
    "TensorScatterElements",
    infer=like_first,
    aliases=["ScatterElements"],
    attributes={"reduce": "reduction"},
    white_listed=["ScatterElements"],
)
def tensor_scatter_elements(
    x: Array,
    picks: Array,
    source: Array,
    /,
    axis: int = 0,
    reduce: Reduce = Reduce.NONE,
) -> Array:
    return _at_elements(x, axis, picks, source, reduce)


@primitive("GatherDGradV2", infer=like_first)
def gather_d_grad_v2(x: Array, axis: Integer, picks: Array, dy: Array, /) -> Array:
    return _at_elements(np.zeros_like(x), axis, picks, dy, Reduce.ADD)


def _on_axis(x: Array, axis: int, picks: Array) -> tuple[Any, ...]:
    return (*(slice(None),) * axis_of(axis, x.ndim), picks)


@primitive("IndexAddExt", infer=like_first)
def index_add_ext(
    x: Array, axis: Integer, picks: Array, source: Array, /, alpha: Number = 1
) -> Array:
    return _scattered(x, _on_axis(x, axis, picks), alpha * source, np.add)


@primitive(
    "IndexFillScalar", infer=like_first, aliases=["IndexFillTensor", "IndexFill"]
)
def index_fill_scalar(x: Array, axis: Integer, picks: Array, value: Any, /) -> Array:
    return _scattered(x, _on_axis(x, axis, picks), value, None)


@primitive("MaskedScatter", infer=like_first)
def masked_scatter(x: Array, mask: Array, source: Array, /) -> Array:
    mask = np.broadcast_to(mask, x.shape)
    return _scattered(x, mask, source.ravel()[: mask.sum()], None)


@primitive("MaskedSelectGrad", infer=like_first)
def masked_select_grad(x: Array, mask: Array, dy: Array, /) -> Array:
    zeros, mask = np.broadcast_arrays(np.zeros_like(x), mask)
    return sum_to(_scattered(zeros, mask, dy, None), x.shape)


inplace_scatter_src_reduce = in_place(
    scatter,
    "InplaceScatterSrcReduce",
    "InplaceScatterValueReduce",
    "InplaceScatterSrc",
    "InplaceScatterValue",
)
inplace_scatter_add = in_place(scatter_add_ext, "InplaceScatterAdd")
inplace_index_add_ext = in_place(index_add_ext, "InplaceIndexAddExt")
inplace_index_fill_scalar = in_place(
    index_fill_scalar, "InplaceIndexFillScalar", "InplaceIndexFillTensor"
)
inplace_masked_scatter = in_place(masked_scatter, "InplaceMaskedScatter")


def _segments_rule(x: Abstract, ids: Abstract, segments: Abstract) -> Abstract:
    def shape_of(shape: Shape, ids: Shape) -> Shape:
        same_shape(shape[: len(ids)], ids)
        return (size_in(segments), *shape[len(ids) :])

    return combine(shape_of, x, indices(ids))


def _segments(
    name: str,
    operation: np.ufunc,
    prim_func: bool = False,
    white_listed: WhiteListed = False,
) -> PrimitiveDef:
    """A negative id drops its row. An empty segment holds the neutral element."""

    def kernel(x: Array, ids: Array, segments: Integer, /) -> Array:
        if (neutral := operation.identity) is None:
            limits = (np.iinfo if is_integral(x.dtype) else np.finfo)(x.dtype)
            neutral = limits.min if operation is np.maximum else limits.max
        if segments <= ids.max(initial=-1):
            raise PrimitiveError(f"id {ids.max()} is outside {segments} segments")
        start = np.full((segments, *x.shape[ids.ndim :]), neutral, x.dtype)
        return _scattered(start, ids[ids >= 0], x[ids >= 0], operation)

    return PrimitiveDef(
        name,
        kernel,
        infer=_segments_rule,
        prim_func=prim_func,
        white_listed=white_listed,
    )


unsorted_segment_sum = _segments("UnsortedSegmentSum", np.add, prim_func=True)
unsorted_segment_prod = _segments("UnsortedSegmentProd", np.multiply)
unsorted_segment_max = _segments("UnsortedSegmentMax", np.maximum, white_listed=True)
unsorted_segment_min = _segments("UnsortedSegmentMin", np.minimum, white_listed=True)
