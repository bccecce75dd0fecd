"""MindSpore's implicit casts, which are not NumPy's promotion.

Dtypes come in four kinds: Bool, integers, floats and complex numbers. The highest kind
wins however narrow it is, so Int64 with Float16 is Float16.
"""

from collections.abc import Iterable, Sequence
from enum import Enum, auto
from functools import reduce
from typing import NamedTuple

import numpy as np

from ..dialect.dtypes import DTYPE_BY_NUMPY
from .errors import PrimitiveError
from .values import BOOL, FLOAT32, INT64, DType

_BOOL, _INTEGER, _FLOAT, _COMPLEX = range(4)
_USUAL = {_INTEGER: INT64, _FLOAT: FLOAT32, _COMPLEX: np.dtype(np.complex64)}
"""What a scalar of a higher kind makes of a tensor."""


def dtype_name(dtype: DType) -> str:
    """MindSpore's name for it, such as `Float32`."""
    known = DTYPE_BY_NUMPY.get(dtype)
    return dtype.name if known is None else known.name


def _kind(dtype: DType) -> int:
    return {"b": _BOOL, "i": _INTEGER, "u": _INTEGER, "c": _COMPLEX}.get(
        dtype.kind, _FLOAT
    )


def _pair(first: DType, second: DType) -> DType:
    low, high = sorted(
        (first, second), key=lambda dtype: (_kind(dtype), dtype.itemsize)
    )
    if low in (high, BOOL):
        return high
    if any(dtype.kind == "u" and dtype.itemsize > 1 for dtype in (low, high)):
        names = " and ".join(sorted(map(dtype_name, (low, high))))
        raise PrimitiveError(f"there is no implicit cast between {names}")
    if _kind(low) == _kind(high) == _FLOAT:
        return FLOAT32 if low.itemsize == high.itemsize else high
    if _kind(high) == _INTEGER or low == np.float64:
        return np.promote_types(low, high)
    return high


def common_dtype(tensors: Iterable[DType], scalars: Iterable[DType] = ()) -> DType:
    """What operands that share a type variable are cast to. One must be a tensor."""
    dtype = reduce(_pair, tensors)
    highest = max(map(_kind, scalars), default=_BOOL)
    return _USUAL[highest] if highest > _kind(dtype) else dtype


class Operand(NamedTuple):
    """What promotion looks at."""

    dtype: DType
    is_tensor: bool
    has_rank_zero: bool


class Promotion(Enum):
    """Which operands of an elementwise primitive decide its dtype."""

    ALL = auto()
    BY_RANK = auto()
    """A tensor of rank 0 counts only if it is of a higher kind than the others."""
    ALL_BUT_LAST = auto()
    """The last operand is a factor, which is cast to the dtype of the others."""

    def dtype(self, operands: Sequence[Operand]) -> DType:
        if self is Promotion.ALL_BUT_LAST:
            operands = operands[:-1]
        tensors = [x for x in operands if x.is_tensor]
        if not tensors:
            return common_dtype(x.dtype for x in operands)
        if self is Promotion.BY_RANK:
            kinds = [_kind(x.dtype) for x in tensors if not x.has_rank_zero]
            highest = max(kinds, default=-1)
            tensors = [
                x for x in tensors if not x.has_rank_zero or _kind(x.dtype) > highest
            ]
        scalars = (x.dtype for x in operands if not x.is_tensor)
        return common_dtype((x.dtype for x in tensors), scalars)
