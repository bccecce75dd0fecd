"""Casts, copies and new tensors."""

import math
from typing import Any

import numpy as np

from ..abstract import (
    ANY,
    Abstract,
    AbstractScalar,
    AbstractSequence,
    AbstractTensor,
    Shape,
)
from ..abstract.operands import expect
from ..errors import PrimitiveError
from ..values import FLOAT32, INT64, Array, DType, dtype_of, to_dtype
from .common.numbers import array, floating, is_integral
from .common.shapes import (
    derive,
    indices,
    inserted,
    like_first,
    retyped,
    shape_in,
    size_in,
    tensor,
    tensor_or_scalar,
)
from .common.views import View
from .definition import PrimitiveDef, primitive
from .options import (
    ElementType,
    Integer,
    Ints,
)


def _retyping_rule(x: Abstract, *, dtype: DType) -> Abstract:
    return retyped(x, dtype)


def _cast_rule(x: Abstract, *_: Abstract, dtype: DType | None) -> Abstract:
    return retyped(x, dtype or tensor_or_scalar(x).dtype)


@primitive(
    "Cast", infer=_retyping_rule, fold=True, attributes={"dtype": "dst_type"}, inputs=2
)
def cast(x: Any, /, dtype: ElementType) -> Array:
    """Floats are truncated. What does not fit a narrow integer wraps around."""
    source = array(x)
    if source.dtype.kind == "c" and dtype.kind not in "cb":
        source = array(np.real(source))
    if not is_integral(source.dtype) and dtype.kind in "iu" and dtype != np.int32:
        source = source.astype(dtype if dtype.itemsize == 8 else INT64)
    return source.astype(dtype, copy=False)


@primitive("ToDtype", infer=_cast_rule)
def to(
    x: Array,
    /,
    dtype: ElementType | None = None,
    non_blocking: bool = False,
    copy: bool = False,
) -> Array:
    return x.astype(dtype or x.dtype, copy=False)


def _copy(x: Array, /) -> Array:
    return x


identity = PrimitiveDef("Identity", _copy, infer=like_first)
clone = PrimitiveDef("Clone", _copy, infer=like_first)
copy = PrimitiveDef("Copy", _copy, infer=like_first)


@primitive("Contiguous", infer=like_first, may_write=(0,), view=True)
def contiguous(x: Any, /) -> Any:
    """It is its operand itself, unless that is a view whose elements lie apart."""
    if isinstance(x, View) and (np.diff(x.positions.ravel()) != 1).any():
        return x.value
    return x


def _filled(shape: Shape, value: Any, dtype: DType) -> Array:
    """One element, seen through the whole shape."""
    return np.broadcast_to(np.asarray(value).astype(dtype).reshape(()), shape)


def _like_rule(x: Abstract) -> Abstract:
    return tensor_or_scalar(x)


def _new_rule(shape: Abstract, *, dtype: DType | None) -> Abstract:
    return AbstractTensor(dtype or FLOAT32, shape_in(shape))


@primitive("Zeros", infer=_new_rule, inputs=2)
def zeros(shape: Ints, /, dtype: ElementType | None = None) -> Array:
    return _filled(shape, 0, dtype or FLOAT32)


@primitive("Ones", infer=_new_rule, inputs=2)
def ones(shape: Ints, /, dtype: ElementType | None = None) -> Array:
    return _filled(shape, 1, dtype or FLOAT32)


@primitive("ZerosLike", infer=_like_rule, white_listed=True)
def zeros_like(x: Any, /) -> Array:
    return _filled(np.shape(x), 0, dtype_of(x))


@primitive("OnesLike", infer=_like_rule, white_listed=True)
def ones_like(x: Any, /) -> Array:
    return _filled(np.shape(x), 1, dtype_of(x))


@primitive("ZerosLikeExt", infer=_cast_rule)
def zeros_like_ext(x: Any, /, dtype: ElementType | None = None) -> Array:
    return _filled(np.shape(x), 0, dtype or dtype_of(x))


@primitive("OnesLikeExt", infer=_cast_rule)
def ones_like_ext(x: Any, /, dtype: ElementType | None = None) -> Array:
    return _filled(np.shape(x), 1, dtype or dtype_of(x))


def _beside_rule(
    x: Abstract, shape: Abstract, *_: Abstract, dtype: DType | None
) -> Abstract:
    return AbstractTensor(dtype or tensor(x).dtype, shape_in(shape))


@primitive("NewZeros", infer=_beside_rule)
def new_zeros(x: Array, shape: Ints, /, dtype: ElementType | None = None) -> Array:
    return _filled(shape, 0, dtype or x.dtype)


@primitive("NewOnes", infer=_beside_rule)
def new_ones(x: Array, shape: Ints, /, dtype: ElementType | None = None) -> Array:
    return _filled(shape, 1, dtype or x.dtype)


@primitive("NewFull", infer=_beside_rule)
def new_full(
    x: Array, shape: Ints, value: Any, /, dtype: ElementType | None = None
) -> Array:
    return _filled(shape, value, dtype or x.dtype)


@primitive("FullLike", infer=_cast_rule)
def full_like(x: Array, value: Any, /, dtype: ElementType | None = None) -> Array:
    return _filled(x.shape, value, dtype or x.dtype)


def _full_rule(
    shape: Abstract, value: Abstract, *, dtype: DType | None = None
) -> Abstract:
    own = tensor_or_scalar(value, "the value").dtype
    return AbstractTensor(dtype or own, shape_in(shape))


@primitive("FillV2", infer=_full_rule, prim_func=False)
def fill_v2(shape: Ints, value: Any, /) -> Array:
    return _filled(shape, value, dtype_of(value))


@primitive("FillScalar", infer=_full_rule, aliases=["FillTensor"])
def fill_scalar(shape: Ints, value: Any, /, dtype: ElementType | None = None) -> Array:
    return _filled(shape, value, dtype or dtype_of(value))


def _fill_rule(dtype: Abstract, shape: Abstract, value: Abstract) -> Abstract:
    return _full_rule(shape, value, dtype=to_dtype(dtype.constant))


@primitive("Fill", infer=_fill_rule, prim_func=False)
def fill(dtype: ElementType, shape: Ints, value: Any, /) -> Array:
    return _filled(shape, value, dtype)


def _tuple_dtype(dtypes: list[DType]) -> DType:
    return np.dtype(np.int32) if all(map(is_integral, dtypes)) else FLOAT32


def _tuple_to_array_rule(numbers: Abstract) -> Abstract:
    elements = expect(numbers, AbstractSequence).elements
    dtypes = [expect(x, AbstractScalar, "each element").dtype for x in elements]
    return AbstractTensor(_tuple_dtype(dtypes), (len(elements),))


@primitive("TupleToArray", infer=_tuple_to_array_rule, fold=True, prim_func=False)
def tuple_to_array(numbers: tuple[Any, ...], /) -> Array:
    return np.array(numbers, _tuple_dtype(list(map(dtype_of, numbers))))


def _eye_rule(rows: Abstract, columns: Abstract, *, dtype: DType) -> Abstract:
    return AbstractTensor(dtype, (size_in(rows), size_in(columns)))


@primitive("Eye", infer=_eye_rule, inputs=3)
def eye(rows: Integer, columns: Integer, /, dtype: ElementType) -> Array:
    return np.eye(rows, columns, dtype=dtype)


def _range_length(*limits: Any) -> int:
    start, end, step = (np.asarray(x).item() for x in limits)
    if step == 0 or (end - start) * step < 0:
        raise PrimitiveError(f"a step of {step} does not lead from {start} to {end}")
    exact = all(isinstance(x, int) for x in (start, end, step))
    return -((start - end) // step) if exact else math.ceil((end - start) / step)


def _range_dtype(dtypes: list[DType]) -> DType:
    return next((dtype for dtype in dtypes if not is_integral(dtype)), dtypes[0])


def _range_rule(*limits: Abstract, dtype: DType | None = None) -> Abstract:
    values = [x.value for x in limits]
    length = -1 if any(x is ANY for x in values) else _range_length(*values)
    own = _range_dtype([tensor_or_scalar(x).dtype for x in limits])
    return AbstractTensor(dtype or own, (length,))


def _range(start: Any, end: Any, step: Any, dtype: DType | None) -> Array:
    own = _range_dtype([dtype_of(x) for x in (start, end, step)])
    values = start + step * np.arange(_range_length(start, end, step))
    return values.astype(dtype or own)


@primitive("Arange", infer=_range_rule)
def arange(
    start: Any, end: Any, step: Any, /, dtype: ElementType | None = None
) -> Array:
    return _range(start, end, step, dtype)


@primitive("Range", infer=_range_rule, white_listed=True)
def range_(
    start: Any,
    end: Any,
    step: Any,
    /,
    maxlen: int = 1_000_000,
    *,
    dtype: ElementType | None = None,
) -> Array:
    if (length := _range_length(start, end, step)) > maxlen:
        raise PrimitiveError(f"{length} elements are more than its maxlen of {maxlen}")
    return _range(start, end, step, dtype)


def _lin_space_rule(
    start: Abstract, end: Abstract, steps: Abstract, *, dtype: DType | None = None
) -> Abstract:
    own = floating(tensor_or_scalar(start).dtype)
    return AbstractTensor(dtype or own, (size_in(steps),))


def _spaced(start: Any, end: Any, steps: int, dtype: DType | None) -> Array:
    values = np.linspace(float(start), float(end), steps)
    return values.astype(dtype or floating(dtype_of(start)))


@primitive("LinSpace", infer=_lin_space_rule)
def lin_space(start: Any, end: Any, steps: Integer, /) -> Array:
    return _spaced(start, end, steps, None)


@primitive("LinSpaceExt", infer=_lin_space_rule)
def lin_space_ext(
    start: Any, end: Any, steps: Integer, /, dtype: ElementType | None = None
) -> Array:
    return _spaced(start, end, steps, dtype)


def _one_hot_rule(
    labels: Abstract, depth: Abstract, on: Abstract, off: Abstract, *, axis: int
) -> Abstract:
    dtype, size = tensor_or_scalar(on).dtype, size_in(depth)
    return derive(
        lambda shape: inserted(shape, axis, size), indices(labels), dtype=dtype
    )


@primitive(
    "OneHot", infer=_one_hot_rule, aliases=["OneHotExt"], white_listed=["OneHot"]
)
def one_hot(
    labels: Array, depth: Integer, on: Any, off: Any, /, axis: int = -1
) -> Array:
    """A label out of range marks nothing. A depth of -1 is just enough for all."""
    classes = int(labels.max()) + 1 if depth == -1 else depth
    marks = labels[..., None] == np.arange(classes)
    return np.moveaxis(np.where(marks, array(on), array(off)), -1, axis)
