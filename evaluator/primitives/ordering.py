"""Sorting, and finding where the extreme or distinct elements are."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from ...dialect.primitive import PrimitiveAttr
from ..abstract import Abstract, AbstractTuple, Shape
from ..errors import PrimitiveError
from ..values import INT64, Array, DType
from .common.numbers import dtype_or, widen
from .common.shapes import (
    along_axis,
    axis_of,
    derive,
    integer,
    put,
    retyped,
    size_in,
    tensor,
)
from .definition import PrimitiveDef, primitive
from .gathering import at_most, least_found
from .reductions import reduced

_INT32: DType = np.dtype(np.int32)
_Finder: TypeAlias = Callable[..., Any]


def _place_dtype(primitive: PrimitiveAttr) -> DType:
    return INT64 if primitive.is_operator else _INT32


def _extremes(word: str, find: _Finder) -> list[PrimitiveDef]:
    """The first of several equal extremes is the one found."""

    def place(x: Array, /, axis: Any = -1, output_type: Any = None) -> Array:
        return np.asarray(find(x, integer(axis)), dtype_or(output_type, _INT32))

    def place_rule(x: Abstract, *, axis: Any, output_type: Any) -> Abstract:
        return reduced(x, axis, False, dtype_or(output_type, _INT32))

    def kept_place(x: Array, /, axis: Any = None, keep_dims: bool = False) -> Array:
        return np.asarray(find(x, axis, keepdims=keep_dims and axis is not None), INT64)

    def kept_place_rule(x: Abstract, *, axis: Any, keep_dims: bool) -> Abstract:
        return reduced(x, axis, keep_dims and axis is not None, INT64)

    def pair(name: str, step: int) -> PrimitiveDef:
        def kernel(
            x: Array,
            /,
            axis: Any = 0,
            keep_dims: bool = False,
            *,
            primitive: PrimitiveAttr,
        ) -> tuple[Array, ...]:
            places = np.asarray(find(x, integer(axis), keepdims=keep_dims))
            values = (np.max if find is np.argmax else np.min)(x, integer(axis))
            both = places.astype(_place_dtype(primitive)), values.reshape(places.shape)
            return both[::step]

        def rule(
            x: Abstract, *, axis: Any, keep_dims: bool, primitive: PrimitiveAttr
        ) -> Abstract:
            values = reduced(x, axis, keep_dims)
            return AbstractTuple(
                (retyped(values, _place_dtype(primitive)), values)[::step]
            )

        return PrimitiveDef(name, kernel, infer=rule)

    return [
        PrimitiveDef(f"Arg{word.lower()}", place, infer=place_rule),
        PrimitiveDef(f"Arg{word}Ext", kept_place, infer=kept_place_rule),
        pair(f"Arg{word}WithValue", 1),
        pair(f"{word}Dim", -1),
    ]


EXTREMES = [*_extremes("Max", np.argmax), *_extremes("Min", np.argmin)]


def _order(x: Array, axis: int, descending: bool) -> Array:
    """Equal elements keep their order in either direction."""
    if not descending:
        return np.argsort(widen(x), axis, "stable")
    backwards = np.argsort(np.flip(widen(x), axis), axis, "stable")
    return x.shape[axis] - 1 - np.flip(backwards, axis)


def _pair_rule(dtype: DType) -> Callable[..., Abstract]:
    def rule(x: Abstract, *, axis: Any) -> Abstract:
        return AbstractTuple((along_axis(x, axis=axis), retyped(x, dtype)))

    return rule


def _sort(name: str, dtype: DType) -> PrimitiveDef:
    def kernel(
        x: Array, /, axis: Any = -1, descending: bool = False, stable: bool = False
    ) -> tuple[Array, Array]:
        order = _order(x, integer(axis), descending)
        return np.take_along_axis(x, order, integer(axis)), order.astype(dtype)

    return PrimitiveDef(name, kernel, infer=_pair_rule(dtype))


def _argsort_rule(x: Abstract, *, axis: Any) -> Abstract:
    return retyped(along_axis(x, axis=axis), INT64)


@primitive("ArgSort", infer=_argsort_rule)
def argsort(
    x: Array, /, axis: Any = -1, descending: bool = False, stable: bool = False
) -> Array:
    return _order(x, integer(axis), descending)


def _top_shape(shape: Shape, k: int, axis: Any) -> Shape:
    length = shape[axis_of(axis, len(shape))] if shape else 1
    if 0 <= length < k:
        raise PrimitiveError(f"{k} elements cannot be taken from {length}")
    return put(shape, axis, k)


def _top(name: str, dtype: DType) -> PrimitiveDef:
    def kernel(
        x: Array, k: Any, /, axis: Any = -1, largest: bool = True, sorted: bool = True
    ) -> tuple[Array, Array]:
        firsts = tuple(map(slice, _top_shape(x.shape, integer(k), axis)))
        order = _order(x, integer(axis), largest)[firsts]
        return np.take_along_axis(x, order, integer(axis)), order.astype(dtype)

    def rule(x: Abstract, k: Abstract, *, axis: Any) -> Abstract:
        values = derive(lambda shape: _top_shape(shape, size_in(k), axis), x)
        return AbstractTuple((values, retyped(values, dtype)))

    return PrimitiveDef(name, kernel, infer=rule)


def _running(name: str, operation: np.ufunc, dtype: DType) -> PrimitiveDef:
    def kernel(x: Array, /, axis: Any) -> tuple[Array, Array]:
        """The last of several equal extremes is the one found."""
        axis = axis_of(axis, x.ndim)
        values = operation.accumulate(x, axis)
        places = np.where((x == values) | (x != x), np.indices(x.shape)[axis], 0)
        return values, np.maximum.accumulate(places, axis).astype(dtype)

    return PrimitiveDef(name, kernel, infer=_pair_rule(dtype))


WITH_PLACES = [
    _sort("Sort", _INT32),
    _sort("SortExt", INT64),
    _top("TopK", _INT32),
    _top("TopkExt", INT64),
    _running("Cummax", np.maximum, INT64),
    _running("Cummin", np.minimum, _INT32),
    _running("CumminExt", np.minimum, INT64),
]


def _inverse_dtype(dtype: DType) -> DType:
    return INT64 if dtype == INT64 else _INT32


def _unique_rule(x: Abstract, *, primitive: PrimitiveAttr) -> Abstract:
    x = tensor(x)
    distinct = at_most(x, least_found(primitive))
    return AbstractTuple((distinct, retyped(x, _inverse_dtype(x.dtype))))


@primitive("Unique", infer=_unique_rule)
def unique(x: Array, /, *, primitive: PrimitiveAttr) -> tuple[Array, Array]:
    """The distinct elements as they first appear, and which of them each one is."""
    values, firsts, inverse = np.unique(x, return_index=True, return_inverse=True)
    order = np.argsort(firsts)
    places = np.argsort(order)[inverse].reshape(x.shape)
    return values[order], places.astype(_inverse_dtype(x.dtype))
