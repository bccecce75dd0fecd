"""Regular parts of a tensor: slices, rows and diagonals."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from ..abstract import ANY, Abstract, AbstractTensor, Shape
from ..errors import PrimitiveError
from ..values import Array
from .common.shapes import (
    agree,
    axis_of,
    derive,
    known_shape,
    like,
    like_first,
    put,
    shape_in,
    show,
    tensor,
    with_given_shape,
)
from .common.views import view
from .definition import primitive
from .options import (
    Integer,
    Ints,
    integer,
    ints,
)

_Index: TypeAlias = tuple[Any, ...]
"""What NumPy takes between brackets: integers, slices, None and Ellipsis."""

_UNKNOWN_SLICE = slice(ANY)


def _indexed_shape(shape: Shape, index: _Index) -> Shape:
    spare = len(shape) - sum(item is not None and item is not ... for item in index)
    if spare < 0:
        raise PrimitiveError(f"it slices {len(shape) - spare} axes of {show(shape)}")
    sizes, result = iter(shape), list[int]()
    for item in index:
        if item is None:
            result.append(1)
        elif item is ...:
            result.extend(next(sizes) for _ in range(spare))
        elif isinstance(item, slice):
            size = next(sizes)
            known = size >= 0 and item is not _UNKNOWN_SLICE
            result.append(len(range(size)[item]) if known else -1)
        elif (
            (size := next(sizes)) >= 0 and item is not ANY and not -size <= item < size
        ):
            raise PrimitiveError(f"index {item} is outside a size of {size}")
    return (*result, *sizes)


def _indexed(x: Abstract, index: _Index) -> Abstract:
    """Bounds are dropped, as a slice of a longer axis may be shorter."""
    x = tensor(x)
    return derive(
        lambda old: _indexed_shape(old, index), AbstractTensor(x.dtype, x.shape)
    )


def _placed(base: Array, index: _Index, part: Array) -> Array:
    result = base.copy()
    shape = _indexed_shape(base.shape, index)
    result[index] = part.reshape(shape) if part.size == np.prod(shape) else part
    return result


def strided_index(
    limits: Sequence[Sequence[Any]],
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
) -> _Index:
    """Bit `i` of a mask is about entry `i` of the begins, ends and strides."""
    if len({len(entries) for entries in limits}) > 1:
        lengths = ", ".join(str(len(entries)) for entries in limits)
        raise PrimitiveError(f"begin, end and strides have the lengths {lengths}")
    index: list[Any] = []
    for i, (begin, end, stride) in enumerate(zip(*limits, strict=True)):
        if stride == 0:
            raise PrimitiveError("a stride is 0")
        if ellipsis_mask >> i & 1:
            index.append(...)
        elif new_axis_mask >> i & 1:
            index.append(None)
        elif shrink_axis_mask >> i & 1:
            index.append(0 if begin_mask >> i & 1 else begin)
        else:
            begin = None if begin_mask >> i & 1 else begin
            end = None if end_mask >> i & 1 else end
            known = ANY not in (begin, end, stride)
            index.append(slice(begin, end, stride) if known else _UNKNOWN_SLICE)
    if index.count(...) > 1:
        raise PrimitiveError("the ellipsis mask has more than one bit")
    return tuple(index)


def spelled_out(index: Sequence[Any], rank: int) -> list[Any]:
    """With a whole slice for each axis that an ellipsis, or the end, stands for."""
    items = list(index)
    spare = rank - sum(item is not None and item is not ... for item in items)
    at = items.index(...) if ... in items else len(items)
    items[at : at + 1] = [slice(None)] * spare
    return items


def _entries(limit: Abstract) -> Sequence[Any] | None:
    """The integers in an operand, with `ANY` for those that are unknown."""
    if limit.value is not ANY:
        return ints(limit.value)
    if elements := getattr(limit, "elements", ()):
        return [ANY if x.value is ANY else integer(x.value) for x in elements]
    return None if (sizes := shape_in(limit)) is None else [ANY] * len(sizes)


def _strided_rule(x: Abstract, *limits: Abstract, **masks: int) -> Abstract:
    entries = [found for limit in limits if (found := _entries(limit)) is not None]
    if len(entries) < len(limits):
        return AbstractTensor(tensor(x).dtype, None)
    return _indexed(x, strided_index(entries, **masks))


@primitive("StridedSlice", infer=_strided_rule)
def strided_slice(
    x: Array,
    begin: Ints,
    end: Ints,
    strides: Ints,
    /,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
) -> Array:
    masks = begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask
    return x[strided_index((begin, end, strides), *masks)]


@primitive(
    "StridedSliceGrad",
    infer=with_given_shape,
    options_of=strided_slice,
    prim_func=False,
    white_listed=True,
)
def strided_slice_grad(
    dy: Array, shape: Ints, begin: Ints, end: Ints, strides: Ints, /, **masks: int
) -> Array:
    index = strided_index((begin, end, strides), **masks)
    return _placed(np.zeros(shape, dy.dtype), index, dy)


@primitive("TensorCopySlices", infer=like_first, white_listed=True)
def tensor_copy_slices(
    x: Array, value: Array, begin: Ints, end: Ints, strides: Ints, /
) -> Array:
    return _placed(x, strided_index((begin, end, strides)), value)


def block(length: int, start: int, size: int) -> slice:
    """A size of -1 reaches to the end."""
    if length >= 0 and not (0 <= start <= length and -1 <= size <= length - start):
        raise PrimitiveError(
            f"{size} elements from {start} are outside a size of {length}"
        )
    return slice(start, None if size == -1 else start + size)


def _block_index(shape: Shape, begin: Ints, size: Ints) -> _Index:
    for entries in (begin, size):
        agree(len(shape), len(entries), "the rank and the number of entries")
    return tuple(map(block, shape, begin, size))


def _slice_rule(x: Abstract, begin: Abstract, size: Abstract) -> Abstract:
    x, sizes = tensor(x), shape_in(size)
    if x.shape is None or sizes is None or begin.value is ANY or size.value is ANY:
        return AbstractTensor(x.dtype, sizes)
    shape = _indexed_shape(x.shape, _block_index(x.shape, ints(begin.value), sizes))
    return AbstractTensor(x.dtype, tuple(map(max, shape, sizes)))


@primitive("Slice", infer=_slice_rule)
def slice_(x: Array, begin: Ints, size: Ints, /) -> Array:
    return x[_block_index(x.shape, begin, size)]


@primitive("SliceGrad", infer=like(1), prim_func=False)
def slice_grad(dy: Array, x: Array, begin: Ints, size: Ints, /) -> Array:
    return _placed(np.zeros_like(x), _block_index(x.shape, begin, size), dy)


def on_axis(shape: Shape, axis: int, item: Any) -> _Index:
    return (*(slice(None),) * axis_of(axis, len(shape)), item)


def narrow_index(shape: Shape, axis: int, start: int, size: int) -> _Index:
    length = shape[axis_of(axis, len(shape))]
    start += length if start < 0 <= length else 0
    return on_axis(shape, axis, block(length, start, size))


def _narrow_rule(x: Abstract, *, axis: int, start: int, size: int) -> Abstract:
    narrow_index(known_shape(x), axis, start, size)
    return derive(lambda shape: put(shape, axis, size), x)


@primitive("Narrow", infer=_narrow_rule)
def narrow(x: Array, /, axis: int, start: int, size: int) -> Array:
    return x[narrow_index(x.shape, axis, start, size)]


def _range_rule(x: Abstract, *, axis: int, start: int, end: int, step: int) -> Abstract:
    return _indexed(x, on_axis(known_shape(x), axis, slice(start, end, step)))


@primitive("SliceExt", infer=_range_rule)
def slice_ext(x: Array, /, axis: int, start: int, end: int, step: int) -> Array:
    return x[on_axis(x.shape, axis, slice(start, end, step))]


def _row_rule(x: Abstract, axis: Abstract, index: Abstract) -> Abstract:
    return _indexed(x, on_axis(known_shape(x), axis.constant, index.value))


@primitive("SelectExt", infer=_row_rule)
def select_ext(x: Array, axis: Integer, index: Integer, /) -> Array:
    return x[on_axis(x.shape, axis, index)]


def diagonal_length(rows: int, columns: int, offset: int) -> int:
    length = max(0, min(rows + min(offset, 0), columns - max(offset, 0)))
    return -1 if -1 in (rows, columns) else length


def _diagonal_rule(x: Abstract, *, offset: int, dim1: int, dim2: int) -> Abstract:
    def shape_of(shape: Shape) -> Shape:
        axes = axis_of(dim1, len(shape)), axis_of(dim2, len(shape))
        if axes[0] == axes[1]:
            raise PrimitiveError(f"axes {dim1} and {dim2} are the same")
        others = (size for i, size in enumerate(shape) if i not in axes)
        return (*others, diagonal_length(shape[axes[0]], shape[axes[1]], offset))

    return derive(shape_of, x)


@primitive("Diagonal", infer=_diagonal_rule)
def diagonal(x: Array, /, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Array:
    return x.diagonal(offset, dim1, dim2)


@primitive("MatrixSetDiagV3", infer=like_first, prim_func=False)
def matrix_set_diag_v3(x: Array, values: Array, offset: Any, /) -> Array:
    if len(offsets := set(ints(offset))) != 1:
        raise PrimitiveError("there is no kernel for a band of several diagonals")
    result, shift, steps = x.copy(), offsets.pop(), np.arange(int(values.shape[-1]))
    result[..., steps - min(shift, 0), steps + max(shift, 0)] = values
    return result


narrow_view = view(narrow, "NarrowView")
slice_ext_view = view(slice_ext, "SliceExtView")
select_ext_view = view(select_ext, "SelectExtView")
diagonal_view = view(diagonal, "DiagonalView")
