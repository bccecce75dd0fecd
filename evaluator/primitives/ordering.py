"""Sorting, and finding where the extreme or distinct elements are."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from ...dialect.primitive import PrimitiveAttr
from ..abstract import Abstract, AbstractTuple, Shape
from ..errors import PrimitiveError
from ..values import INT64, Array, DType
from .common.numbers import widen
from .common.shapes import (
    along_axis,
    axis_of,
    derive,
    put,
    retyped,
    size_in,
    tensor,
)
from .definition import PrimitiveDef, WhiteListed, primitive
from .gathering import at_most, least_found
from .options import (
    ElementType,
    Integer,
)
from .reductions import reduced

_INT32: DType = np.dtype(np.int32)
_Finder: TypeAlias = Callable[..., Any]


def _place_dtype(primitive: PrimitiveAttr) -> DType:
    return INT64 if primitive.is_operator else _INT32


def _place(name: str, find: _Finder) -> PrimitiveDef:
    """The first of several equal extremes is the one found."""

    def kernel(x: Array, /, axis: int = -1, output_type: ElementType = _INT32) -> Array:
        return np.asarray(find(x, axis), output_type)

    def rule(x: Abstract, *, axis: int, output_type: DType) -> Abstract:
        return reduced(x, axis, False, output_type)

    return PrimitiveDef(name, kernel, infer=rule)


def _place_ext(name: str, find: _Finder) -> PrimitiveDef:
    def kernel(x: Array, /, axis: int | None = None, keep_dims: bool = False) -> Array:
        return np.asarray(find(x, axis, keepdims=keep_dims and axis is not None), INT64)

    def rule(x: Abstract, *, axis: int | None, keep_dims: bool) -> Abstract:
        return reduced(x, axis, keep_dims and axis is not None, INT64)

    return PrimitiveDef(name, kernel, infer=rule)


def _place_and_value(name: str, find: _Finder, *, value_first: bool) -> PrimitiveDef:
    step = -1 if value_first else 1

    def kernel(
        x: Array, /, axis: int = 0, keep_dims: bool = False, *, primitive: PrimitiveAttr
    ) -> tuple[Array, ...]:
        places = np.asarray(find(x, axis, keepdims=keep_dims))
        values = (np.max if find is np.argmax else np.min)(x, axis)
        both = places.astype(_place_dtype(primitive)), values.reshape(places.shape)
        return both[::step]

    def rule(
        x: Abstract, *, axis: int, keep_dims: bool, primitive: PrimitiveAttr
    ) -> Abstract:
        values = reduced(x, axis, keep_dims)
        return AbstractTuple((retyped(values, _place_dtype(primitive)), values)[::step])

    return PrimitiveDef(name, kernel, infer=rule)


argmax = _place("Argmax", np.argmax)
argmin = _place("Argmin", np.argmin)
arg_max_ext = _place_ext("ArgMaxExt", np.argmax)
arg_min_ext = _place_ext("ArgMinExt", np.argmin)
arg_max_with_value = _place_and_value("ArgMaxWithValue", np.argmax, value_first=False)
arg_min_with_value = _place_and_value("ArgMinWithValue", np.argmin, value_first=False)
max_dim = _place_and_value("MaxDim", np.argmax, value_first=True)
min_dim = _place_and_value("MinDim", np.argmin, value_first=True)


def _order(x: Array, axis: int, descending: bool) -> Array:
    """Equal elements keep their order in either direction."""
    if not descending:
        return np.argsort(widen(x), axis, "stable")
    backwards = np.argsort(np.flip(widen(x), axis), axis, "stable")
    return x.shape[axis] - 1 - np.flip(backwards, axis)


def _pair_rule(dtype: DType) -> Callable[..., Abstract]:
    def rule(x: Abstract, *, axis: int) -> Abstract:
        return AbstractTuple((along_axis(x, axis=axis), retyped(x, dtype)))

    return rule


def _picked(x: Array, order: Array, axis: int, dtype: DType) -> tuple[Array, Array]:
    return np.take_along_axis(x, order, axis), order.astype(dtype)


@primitive("Sort", infer=_pair_rule(_INT32), prim_func=False, white_listed=True)
def sort(x: Array, /, axis: int = -1, descending: bool = False) -> tuple[Array, Array]:
    return _picked(x, _order(x, axis, descending), axis, _INT32)


@primitive("SortExt", infer=_pair_rule(INT64))
def sort_ext(
    x: Array, /, axis: int = -1, descending: bool = False, stable: bool = False
) -> tuple[Array, Array]:
    return _picked(x, _order(x, axis, descending), axis, INT64)


def _argsort_rule(x: Abstract, *, axis: int) -> Abstract:
    return retyped(along_axis(x, axis=axis), INT64)


@primitive("ArgSort", infer=_argsort_rule)
def arg_sort(
    x: Array, /, axis: int = -1, descending: bool = False, stable: bool = False
) -> Array:
    return _order(x, axis, descending)


def _top_shape(shape: Shape, k: int, axis: int) -> Shape:
    length = shape[axis_of(axis, len(shape))] if shape else 1
    if 0 <= length < k:
        raise PrimitiveError(f"{k} elements cannot be taken from {length}")
    return put(shape, axis, k)


def _top_order(x: Array, k: int, axis: int, largest: bool) -> Array:
    return _order(x, axis, largest)[tuple(map(slice, _top_shape(x.shape, k, axis)))]


def _top_rule(dtype: DType) -> Callable[..., Abstract]:
    def rule(x: Abstract, k: Abstract, *, axis: int = -1) -> Abstract:
        values = derive(lambda shape: _top_shape(shape, size_in(k), axis), x)
        return AbstractTuple((values, retyped(values, dtype)))

    return rule


@primitive("TopK", infer=_top_rule(_INT32), prim_func=False)
def top_k(x: Array, k: Integer, /, sorted: bool = True) -> tuple[Array, Array]:
    return _picked(x, _top_order(x, k, -1, True), -1, _INT32)


@primitive("TopkExt", infer=_top_rule(INT64))
def topk_ext(
    x: Array, k: Integer, /, axis: int = -1, largest: bool = True, sorted: bool = True
) -> tuple[Array, Array]:
    return _picked(x, _top_order(x, k, axis, largest), axis, INT64)


def _running(
    name: str, operation: np.ufunc, dtype: DType, white_listed: WhiteListed = False
) -> PrimitiveDef:
    def kernel(x: Array, /, axis: int) -> tuple[Array, Array]:
        """The last of several equal extremes is the one found."""
        axis = axis_of(axis, x.ndim)
        values = operation.accumulate(x, axis)
        places = np.where((x == values) | (x != x), np.indices(x.shape)[axis], 0)
        return values, np.maximum.accumulate(places, axis).astype(dtype)

    return PrimitiveDef(
        name, kernel, infer=_pair_rule(dtype), white_listed=white_listed
    )


cummax = _running("Cummax", np.maximum, INT64)
cummin = _running("Cummin", np.minimum, _INT32, white_listed=True)
cummin_ext = _running("CumminExt", np.minimum, INT64)


def _inverse_dtype(dtype: DType) -> DType:
    return INT64 if dtype == INT64 else _INT32


def _unique_rule(x: Abstract, *, primitive: PrimitiveAttr) -> Abstract:
    x = tensor(x)
    distinct = at_most(x, least_found(primitive))
    return AbstractTuple((distinct, retyped(x, _inverse_dtype(x.dtype))))


@primitive("Unique", infer=_unique_rule, prim_func=False, white_listed=True)
def unique(x: Array, /, *, primitive: PrimitiveAttr) -> tuple[Array, Array]:
    """The distinct elements as they first appear, and which of them each one is."""
    values, firsts, inverse = np.unique(x, return_index=True, return_inverse=True)
    order = np.argsort(firsts)
    places = np.argsort(order)[inverse].reshape(x.shape)
    return values[order], places.astype(_inverse_dtype(x.dtype))
