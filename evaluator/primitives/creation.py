"""Casts, new tensors, and questions about a tensor's type."""

import math
from typing import Any

import numpy as np

from ...dialect.dtypes import DTYPE_BY_NUMPY
from ..abstract import (
    ANY,
    Abstract,
    AbstractScalar,
    AbstractSequence,
    AbstractTensor,
    AbstractTuple,
    AbstractType,
    Shape,
)
from ..abstract.operands import expect
from ..errors import PrimitiveError
from ..values import FLOAT32, INT64, Array, DType, dtype_of, to_dtype
from .common.numbers import array, dtype_or, floating, is_integral
from .common.shapes import (
    count,
    derive,
    indices,
    inserted,
    integer,
    ints,
    known_shape,
    like_first,
    retyped,
    shape_in,
    size_in,
    tensor,
    tensor_or_scalar,
)
from .definition import PrimitiveDef, primitive
from .options import ElementType


def _retyping_rule(x: Abstract, *, dtype: DType) -> Abstract:
    return retyped(x, dtype)


def _cast_rule(x: Abstract, *_: Abstract, dtype: Any) -> Abstract:
    return retyped(x, dtype_or(dtype, tensor_or_scalar(x).dtype))


@primitive(
    "Cast", infer=_retyping_rule, fold=True, attributes={"dtype": "dst_type"}, inputs=2
)
def cast(x: Any, /, dtype: ElementType) -> Array:
    """Floats are truncated. What does not fit a narrow integer wraps around."""
    source = array(x)
    target = dtype
    if source.dtype.kind == "c" and target.kind not in "cb":
        source = array(np.real(source))
    if not is_integral(source.dtype) and target.kind in "iu" and target != np.int32:
        source = source.astype(target if target.itemsize == 8 else INT64)
    return source.astype(target, copy=False)


@primitive("ToDtype", infer=_cast_rule)
def to(x: Array, /, dtype: Any = None, non_blocking: Any = 0, copy: Any = 0) -> Array:
    return x.astype(dtype_or(dtype, x.dtype), copy=False)


def _copy(x: Array, /) -> Array:
    return x


COPIES = [
    PrimitiveDef(name, _copy, infer=like_first)
    for name in ("Identity", "Clone", "Copy", "Contiguous")
]


def _size(size: int) -> Abstract:
    return AbstractScalar(INT64, ANY if size < 0 else size)


def _shape_rule(x: Abstract) -> Abstract:
    return AbstractTuple(tuple(map(_size, known_shape(x))))


@primitive("Shape", infer=_shape_rule)
def shape_of(x: Array, /) -> Shape:
    return x.shape


def _tensor_shape_rule(x: Abstract) -> Abstract:
    x = tensor(x)
    rank = -1 if x.shape is None else len(x.shape)
    return AbstractTensor(INT64, (rank,), value_bounds=x.bounds)


@primitive("TensorShape", infer=_tensor_shape_rule, aliases=["DynamicShape"])
def tensor_shape(x: Array, /) -> Array:
    return np.array(x.shape, INT64)


def _rank_rule(x: Abstract) -> Abstract:
    shape = tensor(x).shape
    return _size(-1 if shape is None else len(shape))


@primitive("Rank", infer=_rank_rule)
def rank(x: Array, /) -> int:
    return x.ndim


def _size_rule(x: Abstract) -> Abstract:
    shape = tensor(x).shape
    return _size(-1 if shape is None else count(shape))


@primitive("Size", infer=_size_rule)
def size(x: Array, /) -> int:
    return x.size


def _dtype_rule(x: Abstract) -> Abstract:
    return AbstractType(DTYPE_BY_NUMPY[tensor(x).dtype].type)


@primitive("DType", infer=_dtype_rule)
def element_type(x: Array, /) -> Any:
    return DTYPE_BY_NUMPY[x.dtype].type


def _filled(shape: Any, value: Any, dtype: DType) -> Array:
    """One element, seen through the whole shape."""
    return np.broadcast_to(np.asarray(value).astype(dtype).reshape(()), ints(shape))


def _constants(word: str, value: int) -> list[PrimitiveDef]:
    def new(shape: Any, /, dtype: Any = None) -> Array:
        return _filled(shape, value, dtype_or(dtype, FLOAT32))

    def new_rule(shape: Abstract, *, dtype: Any) -> Abstract:
        return AbstractTensor(dtype_or(dtype, FLOAT32), shape_in(shape))

    def like(x: Any, /, dtype: Any = None) -> Array:
        return _filled(np.shape(x), value, dtype_or(dtype, dtype_of(x)))

    def beside(x: Array, shape: Any, /, dtype: Any = None) -> Array:
        return _filled(shape, value, dtype_or(dtype, x.dtype))

    return [
        PrimitiveDef(word, new, infer=new_rule),
        PrimitiveDef(f"{word}Like", like, infer=_cast_rule, aliases=[f"{word}LikeExt"]),
        PrimitiveDef(f"New{word}", beside, infer=_beside_rule),
    ]


def _beside_rule(x: Abstract, shape: Abstract, *_: Abstract, dtype: Any) -> Abstract:
    return AbstractTensor(dtype_or(dtype, tensor(x).dtype), shape_in(shape))


CONSTANTS = [*_constants("Zeros", 0), *_constants("Ones", 1)]


@primitive("NewFull", infer=_beside_rule)
def new_full(x: Array, shape: Any, value: Any, /, dtype: Any = None) -> Array:
    return _filled(shape, value, dtype_or(dtype, x.dtype))


@primitive("FullLike", infer=_cast_rule)
def full_like(x: Array, value: Any, /, dtype: Any = None) -> Array:
    return _filled(x.shape, value, dtype_or(dtype, x.dtype))


def _full_rule(shape: Abstract, value: Abstract, *, dtype: Any) -> Abstract:
    own = tensor_or_scalar(value, "the value").dtype
    return AbstractTensor(dtype_or(dtype, own), shape_in(shape))


@primitive("FillV2", infer=_full_rule, aliases=["FillScalar", "FillTensor"])
def full(shape: Any, value: Any, /, dtype: Any = None) -> Array:
    return _filled(shape, value, dtype_or(dtype, dtype_of(value)))


def _fill_rule(dtype: Abstract, shape: Abstract, value: Abstract) -> Abstract:
    return _full_rule(shape, value, dtype=dtype.constant)


@primitive("Fill", infer=_fill_rule)
def fill(dtype: Any, shape: Any, value: Any, /) -> Array:
    return _filled(shape, value, to_dtype(dtype))


def _tuple_dtype(dtypes: list[DType]) -> DType:
    return np.dtype(np.int32) if all(map(is_integral, dtypes)) else FLOAT32


def _tuple_to_array_rule(numbers: Abstract) -> Abstract:
    elements = expect(numbers, AbstractSequence).elements
    dtypes = [expect(x, AbstractScalar, "each element").dtype for x in elements]
    return AbstractTensor(_tuple_dtype(dtypes), (len(elements),))


@primitive("TupleToArray", infer=_tuple_to_array_rule, fold=True)
def tuple_to_array(numbers: tuple[Any, ...], /) -> Array:
    return np.array(numbers, _tuple_dtype(list(map(dtype_of, numbers))))


def _eye_rule(rows: Abstract, columns: Abstract, *, dtype: Any) -> Abstract:
    return AbstractTensor(to_dtype(dtype), (size_in(rows), size_in(columns)))


@primitive("Eye", infer=_eye_rule)
def eye(rows: Any, columns: Any, /, dtype: Any) -> Array:
    return np.eye(integer(rows), integer(columns), dtype=to_dtype(dtype))


def _range_length(*limits: Any) -> int:
    start, end, step = (np.asarray(x).item() for x in limits)
    if step == 0 or (end - start) * step < 0:
        raise PrimitiveError(f"a step of {step} does not lead from {start} to {end}")
    exact = all(isinstance(x, int) for x in (start, end, step))
    return -((start - end) // step) if exact else math.ceil((end - start) / step)


def _range_dtype(dtypes: list[DType]) -> DType:
    return next((dtype for dtype in dtypes if not is_integral(dtype)), dtypes[0])


def _range_rule(*limits: Abstract, dtype: Any = None) -> Abstract:
    values = [x.value for x in limits]
    length = -1 if any(x is ANY for x in values) else _range_length(*values)
    own = _range_dtype([tensor_or_scalar(x).dtype for x in limits])
    return AbstractTensor(dtype_or(dtype, own), (length,))


def _range(start: Any, end: Any, step: Any, dtype: Any) -> Array:
    own = _range_dtype([dtype_of(x) for x in (start, end, step)])
    values = start + step * np.arange(_range_length(start, end, step))
    return values.astype(dtype_or(dtype, own))


@primitive("Arange", infer=_range_rule)
def arange(start: Any, end: Any, step: Any, /, dtype: Any = None) -> Array:
    return _range(start, end, step, dtype)


@primitive("Range", infer=_range_rule)
def range_(
    start: Any, end: Any, step: Any, /, maxlen: int = 1_000_000, *, dtype: Any = None
) -> Array:
    if (length := _range_length(start, end, step)) > maxlen:
        raise PrimitiveError(f"{length} elements are more than its maxlen of {maxlen}")
    return _range(start, end, step, dtype)


def _lin_space_rule(
    start: Abstract, end: Abstract, steps: Abstract, *, dtype: Any
) -> Abstract:
    own = floating(tensor_or_scalar(start).dtype)
    return AbstractTensor(dtype_or(dtype, own), (size_in(steps),))


@primitive("LinSpace", infer=_lin_space_rule, aliases=["LinSpaceExt"])
def lin_space(start: Any, end: Any, steps: Any, /, dtype: Any = None) -> Array:
    values = np.linspace(float(start), float(end), integer(steps))
    return values.astype(dtype_or(dtype, floating(dtype_of(start))))


def _one_hot_rule(
    labels: Abstract, depth: Abstract, on: Abstract, off: Abstract, *, axis: Any
) -> Abstract:
    dtype, size = tensor_or_scalar(on).dtype, size_in(depth)
    return derive(
        lambda shape: inserted(shape, axis, size), indices(labels), dtype=dtype
    )


@primitive("OneHot", infer=_one_hot_rule, aliases=["OneHotExt"])
def one_hot(labels: Array, depth: Any, on: Any, off: Any, /, axis: Any = -1) -> Array:
    """A label out of range marks nothing. A depth of -1 is just enough for all."""
    classes = int(labels.max()) + 1 if integer(depth) == -1 else integer(depth)
    marks = labels[..., None] == np.arange(classes)
    return np.moveaxis(np.where(marks, array(on), array(off)), -1, integer(axis))
