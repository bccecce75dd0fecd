"""The element types that MindSpore and NumPy share with xDSL."""

from dataclasses import dataclass
from typing import Any, cast

import ml_dtypes
import numpy as np
from xdsl.dialects import builtin
from xdsl.dialects.builtin import ComplexType, IntegerType, Signedness
from xdsl.ir import Attribute, TypeAttribute


@dataclass(frozen=True, eq=False)
class DType:
    """One element type under each of its names."""

    name: str
    """MindSpore's long name, such as `Float32`."""
    short_name: str
    """MindSpore's short name, such as `F32`."""
    type_id: int
    """MindSpore's number for it, as `Cast` takes and tensor constants print."""
    type: TypeAttribute
    numpy: np.dtype[Any]


def _unsigned(width: int) -> IntegerType:
    return IntegerType(width, Signedness.UNSIGNED)


DTYPES = tuple(
    DType(name, short_name, type_id, type, np.dtype(numpy))
    for name, short_name, type_id, type, numpy in (
        ("Bool", "Bool", 30, builtin.i1, "bool"),
        ("Int8", "I8", 32, builtin.i8, "int8"),
        ("Int16", "I16", 33, builtin.i16, "int16"),
        ("Int32", "I32", 34, builtin.i32, "int32"),
        ("Int64", "I64", 35, builtin.i64, "int64"),
        ("UInt8", "U8", 37, _unsigned(8), "uint8"),
        ("UInt16", "U16", 38, _unsigned(16), "uint16"),
        ("UInt32", "U32", 39, _unsigned(32), "uint32"),
        ("UInt64", "U64", 40, _unsigned(64), "uint64"),
        ("Float16", "F16", 42, builtin.f16, "float16"),
        ("Float32", "F32", 43, builtin.f32, "float32"),
        ("Float64", "F64", 44, builtin.f64, "float64"),
        ("BFloat16", "BF16", 45, builtin.bf16, ml_dtypes.bfloat16),
        ("Complex64", "Complex64", 51, ComplexType(builtin.f32), "complex64"),
        ("Complex128", "Complex128", 52, ComplexType(builtin.f64), "complex128"),
    )
)
"""Type ids are those of MindSpore 2.10. In 1.x the complex types are 46 and 47."""

DTYPE_BY_TYPE: dict[Attribute, DType] = {d.type: d for d in DTYPES}
DTYPE_BY_NUMPY: dict[np.dtype[Any], DType] = {d.numpy: d for d in DTYPES}
DTYPE_BY_ID = {d.type_id: d for d in DTYPES}
DTYPE_BY_NAME = {name: d for d in DTYPES for name in (d.name, d.short_name)}


def float_info(dtype: np.dtype[Any]) -> "np.finfo[np.float64]":
    """`np.finfo`, for BFloat16 too."""
    return cast("np.finfo[np.float64]", ml_dtypes.finfo(dtype))
