"""Bands of diagonals of matrices. Diagonal 0 is the main one, and 1 lies above it."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..abstract import Abstract, AbstractTensor, Shape
from ..values import INT64, Array, DType
from .common.matrices import like_matrices, matrices
from .common.numbers import is_integral, widen
from .common.shapes import (
    axis_of,
    derive,
    tensor,
    with_given_shape,
)
from .definition import PrimitiveDef, primitive
from .options import Choice, ElementType, Ints, Number, integer, ints

_INT32: DType = np.dtype(np.int32)


@primitive("MatrixBandPart", infer=like_matrices, prim_func=False)
def matrix_band_part(x: Array, lower: Any, upper: Any, /) -> Array:
    """Keeps so many diagonals below and above the main one, or all if negative."""
    x = x if integer(lower) < 0 else np.triu(x, -integer(lower))
    return x if integer(upper) < 0 else np.tril(x, integer(upper))


class Alignment(Choice):
    """To which end of its row a short diagonal is moved: upper ones, then lower."""

    RIGHT_LEFT = 0
    LEFT_RIGHT = 1
    LEFT_LEFT = 2
    RIGHT_RIGHT = 3

    @classmethod
    def codec(cls, spell: Any = str.upper) -> Any:
        return super().codec(spell)


def _longest(rows: int, columns: int, k: Ints) -> int:
    if -1 in (rows, columns):
        return -1
    return min(rows + min(k[-1], 0), columns - max(k[0], 0))


def _band(
    rows: int, columns: int, k: Ints, align: Alignment
) -> Iterator[tuple[tuple[Any, ...], tuple[Any, ...]]]:
    """For each diagonal from `k[-1]` down to `k[0]`: where it lies in the matrices,
    and where in the packed form, which has a row for each."""
    upper, lower = align.name.split("_")
    for row, offset in enumerate(range(k[-1], k[0] - 1, -1)):
        steps = np.arange(_longest(rows, columns, (offset,)))
        is_right = (upper if offset > 0 else lower) == "RIGHT"
        start = _longest(rows, columns, k) - len(steps) if is_right else 0
        in_matrix = (..., steps - min(offset, 0), steps + max(offset, 0))
        yield in_matrix, (..., row, start + steps)


def _matrices_shape(packed: Shape, k: Ints, rows: int, columns: int) -> Shape:
    """A side of -1 is the least that holds the band. Two of them make a square."""
    least = packed[-1] - min(k[-1], 0), packed[-1] + max(k[0], 0)
    if packed[-1] < 0:
        least = (-1, -1)
    elif rows == columns == -1:
        least = (max(least),) * 2
    sides = (least[0] if rows < 0 else rows, least[1] if columns < 0 else columns)
    return (*packed[: -1 if k[0] == k[-1] else -2], *sides)


def _diag_rule(
    x: Abstract, k: Abstract, rows: Abstract, columns: Abstract, fill: Abstract
) -> Abstract:
    band, sides = ints(k.constant), (integer(rows.constant), integer(columns.constant))
    return derive(lambda shape: _matrices_shape(shape, band, *sides), x)


@primitive("MatrixDiagV3", infer=_diag_rule, prim_func=False)
def matrix_diag_v3(
    x: Array,
    k: Ints,
    rows: Any,
    columns: Any,
    fill: Array,
    /,
    *,
    align: Alignment = Alignment.RIGHT_LEFT,
) -> Array:
    shape = _matrices_shape(x.shape, k, integer(rows), integer(columns))
    result, packed = (
        np.full(shape, fill, x.dtype),
        x.reshape(*shape[:-2], -1, x.shape[-1]),
    )
    for in_matrix, in_packed in _band(shape[-2], shape[-1], k, align):
        result[in_matrix] = packed[in_packed]
    return result


def _packed_shape(shape: Shape, k: Ints) -> Shape:
    *batch, rows, columns = matrices(shape)
    diagonals = () if k[0] == k[-1] else (k[-1] - k[0] + 1,)
    return (*batch, *diagonals, _longest(rows, columns, k))


def _diag_part_rule(x: Abstract, k: Abstract, fill: Abstract) -> Abstract:
    return derive(lambda shape: _packed_shape(shape, ints(k.constant)), x)


@primitive("MatrixDiagPartV3", infer=_diag_part_rule, prim_func=False)
def matrix_diag_part_v3(
    x: Array, k: Ints, fill: Array, /, *, align: Alignment = Alignment.RIGHT_LEFT
) -> Array:
    shape = _packed_shape(x.shape, k)
    packed = np.full((*x.shape[:-2], k[-1] - k[0] + 1, shape[-1]), fill, x.dtype)
    for in_matrix, in_packed in _band(x.shape[-2], x.shape[-1], k, align):
        packed[in_packed] = x[in_matrix]
    return packed.reshape(shape)


@primitive("FillDiagonal", infer=like_matrices, prim_func=False)
def fill_diagonal(x: Array, /, *, fill_value: Number, wrap: bool = False) -> Array:
    result = x.copy()
    np.fill_diagonal(result, fill_value, wrap)
    return result


def _trace_dtype(given: DType, wanted: DType | None) -> DType:
    if wanted is not None:
        return wanted
    if not is_integral(given):
        return given
    return np.dtype(np.uint64) if given.kind == "u" else INT64


def _trace_rule(
    x: Abstract, *, axis1: int, axis2: int, dtype: DType | None
) -> Abstract:
    def shape_of(shape: Shape) -> Shape:
        summed = [axis_of(axis, len(matrices(shape))) for axis in (axis1, axis2)]
        return tuple(size for axis, size in enumerate(shape) if axis not in summed)

    return derive(shape_of, x, _trace_dtype(tensor(x).dtype, dtype))


@primitive("TraceV2", infer=_trace_rule)
def trace_v2(
    x: Array,
    /,
    offset: int = 0,
    axis1: int = 1,
    axis2: int = 0,
    dtype: ElementType | None = None,
) -> Array:
    dtype = _trace_dtype(x.dtype, dtype)
    return np.asarray(np.trace(widen(x.astype(dtype)), offset, axis1, axis2), dtype)


@primitive("TraceV2Grad", infer=with_given_shape)
def trace_v2_grad(
    dy: Array, shape: Ints, /, offset: int = 0, axis1: int = 1, axis2: int = 0
) -> Array:
    diagonal = np.eye(shape[axis1], shape[axis2], offset, bool)
    dx = np.where(diagonal, dy[..., None, None], np.zeros((), dy.dtype))
    return np.moveaxis(dx, (-2, -1), (axis1, axis2))


def _triangle_indices(name: str, lower: bool) -> PrimitiveDef:
    def kernel(
        *, row: int, col: int, offset: int = 0, dtype: ElementType = _INT32
    ) -> Array:
        find = np.tril_indices if lower else np.triu_indices
        return np.array(find(row, offset, col), dtype)

    def rule(*, row: int, col: int, offset: int, dtype: DType) -> Abstract:
        left = np.clip(np.arange(row) + offset + lower, 0, col).sum()
        return AbstractTensor(dtype, (2, int(left if lower else row * col - left)))

    return PrimitiveDef(name, kernel, infer=rule, prim_func=False)


tril_indices = _triangle_indices("TrilIndices", lower=True)
triu_indices = _triangle_indices("TriuIndices", lower=False)
