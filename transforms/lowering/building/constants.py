"""The data of builtin attributes, as arrays."""

import math
import re
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from xdsl.dialects.builtin import (
    DenseArrayBase,
    DenseIntOrFPElementsAttr,
    DenseResourceAttr,
    FloatAttr,
    IntegerAttr,
)
from xdsl.ir import Attribute, Operation

from ....dialect.external.floats import bytes_of
from ....evaluator.abstract import Shape
from ....evaluator.values import BOOL, DType
from ....formats.mlir import EXACT, may_be_misread, resource_text
from .values import Type, Unsupported

_ALIGNMENT_BYTES = 4
"""A resource starts with its alignment."""


def array_in(
    op: Operation, attribute: Attribute, type: Type | None = None
) -> NDArray[Any]:
    """The constant in `attribute`. It has the type of the result of `op`, or `type`."""
    type = type or Type.of(op.results[0].type)
    dtype, shape = cast(DType, type.dtype), type.shape
    if shape is None or -1 in shape:
        raise Unsupported("the shape of a constant must be known")
    match attribute:
        case IntegerAttr():
            return np.array(attribute.value.data % 2**64, np.uint64).astype(dtype)
        case FloatAttr():
            return _unpack(bytes_of(attribute.value.data, attribute.type), dtype, ())
        case DenseResourceAttr():
            return _unpack(_resource(attribute.resource_handle.data), dtype, shape)
        case DenseIntOrFPElementsAttr():
            dense = cast(DenseIntOrFPElementsAttr[Any], attribute)
            if EXACT not in op.attributes and may_be_misread(dense):
                raise Unsupported(
                    "xDSL misreads hexadecimal floats and packed i1 in dense<...>, and"
                    " this may be one; use `anf opt`, which reads them rightly, or give"
                    f" the op the attribute {EXACT} if it is written in decimal"
                )
            return _unpack(dense.data.data, dtype, shape)
        case _:
            raise Unsupported(f"its value is a {attribute.name} attribute")


def _resource(key: str) -> bytes:
    if (text := resource_text(key)) is None:
        raise Unsupported(f"the file has no data for dense_resource<{key}>")
    try:
        return bytes.fromhex(text.removeprefix("0x"))[_ALIGNMENT_BYTES:]
    except ValueError:
        raise Unsupported(f"dense_resource<{key}> is not hexadecimal") from None


def _unpack(data: bytes, dtype: DType, shape: Shape) -> NDArray[Any]:
    count = math.prod(shape)
    if len(data) not in (count * dtype.itemsize, dtype.itemsize):
        size = count * dtype.itemsize
        raise Unsupported(f"its data has {len(data)} bytes, and its type needs {size}")
    flat = (
        np.frombuffer(data, np.uint8) != 0
        if dtype == BOOL
        else np.frombuffer(data, dtype)
    )
    return (
        flat.reshape(shape) if flat.size == count else np.broadcast_to(flat[0], shape)
    )


def integers(attribute: Any) -> tuple[int, ...]:
    """The numbers of an `array<...>` or a `dense<...>`."""
    return tuple(attribute.get_values())


def attribute_of(op: Operation, name: str) -> Any:
    """A property or attribute that `op` must have, however the op was defined."""
    if (attribute := op.get_attr_or_prop(name)) is None:
        raise Unsupported(f"it has no {name}")
    return attribute


def number_of(op: Operation, name: str) -> Any:
    """An integer, a float or a bool."""
    if not isinstance(attribute := attribute_of(op, name), IntegerAttr | FloatAttr):
        raise Unsupported(f"its {name} is not a number")
    return attribute.value.data


def integers_of(op: Operation, name: str) -> tuple[int, ...]:
    attribute = attribute_of(op, name)
    if not isinstance(attribute, DenseArrayBase | DenseIntOrFPElementsAttr):
        raise Unsupported(f"its {name} is not a list of numbers")
    return integers(attribute)


def word_of(op: Operation, name: str, default: str = "") -> str:
    """An enumerator: `IGNORE` for `#tosa.nan_mode<IGNORE>`."""
    attribute = op.get_attr_or_prop(name)
    words = re.findall(r"\w+", "" if attribute is None else str(attribute))
    return words[-1] if words else default
