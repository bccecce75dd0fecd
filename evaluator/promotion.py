"""MindSpore's implicit casts, which are not NumPy's promotion."""

from collections.abc import Iterable

import numpy as np

from ..dialect.dtypes import DTYPE_BY_NUMPY
from .errors import PrimitiveError
from .values import BOOL, FLOAT32, INT64, DType

_ORDER = "bool int8 uint8 int16 int32 int64 float16 float32 float64"
_RANK = {np.dtype(name): rank for rank, name in enumerate(_ORDER.split())}
_INT8, _UINT8, _INT16 = np.dtype("int8"), np.dtype("uint8"), np.dtype("int16")


def dtype_name(dtype: DType) -> str:
    """MindSpore's name for it, such as `Float32`."""
    known = DTYPE_BY_NUMPY.get(dtype)
    return dtype.name if known is None else known.name


def common_dtype(tensors: Iterable[DType], scalars: Iterable[DType] = ()) -> DType:
    """What operands that share a type variable are cast to. One must be a tensor."""
    distinct, scalars = set(tensors), set(scalars)
    if len(distinct) > 1 and not distinct <= _RANK.keys():
        names = " and ".join(sorted(map(dtype_name, distinct)))
        raise PrimitiveError(f"there is no implicit cast between {names}")
    dtype = max(distinct, key=lambda dtype: _RANK.get(dtype, 0))
    if dtype == _UINT8 and _INT8 in distinct:
        dtype = _INT16
    if dtype == BOOL and INT64 in scalars:
        dtype = INT64
    return FLOAT32 if dtype.kind in "biu" and FLOAT32 in scalars else dtype
