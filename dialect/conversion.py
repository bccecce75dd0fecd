"""Between Python values and attributes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from xdsl.dialects.builtin import (
    AnyFloat,
    BoolAttr,
    FloatAttr,
    IntegerAttr,
    IntegerType,
    f32,
    i1,
    i64,
)
from xdsl.ir import Attribute

from .dtypes import DTYPE_BY_NUMPY
from .literals import ListAttr, StrAttr, TupleAttr
from .tensors import TensorAttr
from .values import ELLIPSIS, NONE, DictAttr, NoneValueAttr, SliceAttr


def scalar_attr(value: float, type: Attribute) -> Attribute:
    """A scalar of a builtin integer or float type."""
    if type == i1:
        return BoolAttr.from_bool(bool(value))
    if isinstance(type, IntegerType):
        return IntegerAttr(int(value), cast(IntegerType, type))
    if isinstance(type, AnyFloat):
        return FloatAttr(float(value), type)
    raise TypeError(f"{type} has no scalar constants")


def to_attribute(value: object) -> Attribute:
    """A Python value as MindSpore takes it: an int is an i64, and a float an f32.

    NumPy scalars and arrays keep their dtype, and an attribute stays as it is.
    """
    match value:
        case Attribute():
            return value
        case np.ndarray():
            return TensorAttr.from_numpy(cast(NDArray[Any], value))
        case str():
            return StrAttr(str(value))
        case np.generic():
            scalar = cast(Any, value)
            return scalar_attr(scalar.item(), DTYPE_BY_NUMPY[scalar.dtype].type)
        case bool():
            return scalar_attr(value, i1)
        case int():
            return scalar_attr(value, i64)
        case float():
            return scalar_attr(value, f32)
        case tuple():
            return TupleAttr(map(to_attribute, cast(Iterable[object], value)))
        case list():
            return ListAttr(map(to_attribute, cast(Iterable[object], value)))
        case dict():
            items = cast(dict[object, object], value)
            keys, values = map(to_attribute, items), map(to_attribute, items.values())
            return DictAttr(TupleAttr(keys), TupleAttr(values))
        case slice():
            bounds = cast(Any, value)
            return SliceAttr(
                *map(to_attribute, (bounds.start, bounds.stop, bounds.step))
            )
        case None:
            return NONE
        case _ if value is ...:
            return ELLIPSIS
        case _:
            raise TypeError(f"a {type(value).__name__} cannot be an ANF value")


def to_python(value: Attribute) -> Any:
    """The Python value of an attribute. One that has none is returned as it is."""
    match value:
        case IntegerAttr():
            number = value.value.data
            return bool(number) if value.get_type() == i1 else number
        case FloatAttr():
            return value.value.data
        case StrAttr():
            return value.data
        case TupleAttr():
            return tuple(map(to_python, value))
        case ListAttr():
            return list(map(to_python, value))
        case DictAttr():
            return dict(
                zip(to_python(value.keys), to_python(value.values), strict=False)
            )
        case SliceAttr():
            return slice(*map(to_python, value.parameters))
        case TensorAttr() if (array := value.to_numpy()) is not None:
            return array
        case NoneValueAttr():
            return None
        case _:
            return ... if value == ELLIPSIS else value
