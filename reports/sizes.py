"""How large a value is, by its type."""

import math
from collections.abc import Iterable
from contextlib import suppress

from xdsl.ir import Attribute

from ..dialect import UnknownType
from ..dialect.dtypes import DTYPE_BY_TYPE
from ..dialect.types import (
    AnyType,
    as_tensor,
    flattened_types,
    shape_of_type,
    without_ref,
)


class Uncountable(Exception):
    """Raised with the reason why something cannot be counted."""


def static_shape(type: Attribute) -> tuple[int, ...]:
    if (tensor := as_tensor(without_ref(type))) is None:
        raise Uncountable("it is not typed")
    if (shape := shape_of_type(tensor)) is None:
        raise Uncountable("the file gives no shape")
    if -1 in shape:
        raise Uncountable("a size is known only at run time")
    return shape


def element_count(type: Attribute) -> int:
    return math.prod(static_shape(type))


def byte_count(type: Attribute) -> int:
    """The bytes of all the tensors in a value."""
    total = 0
    for part in flattened_types(type):
        if isinstance(part, UnknownType | AnyType):
            raise Uncountable("it is not typed")
        tensor = as_tensor(without_ref(part))
        if tensor is not None and (dtype := DTYPE_BY_TYPE.get(tensor.element_type)):
            total += element_count(tensor) * dtype.numpy.itemsize
    return total


def known_bytes(types: Iterable[Attribute]) -> int:
    """The bytes of those that can be counted."""
    total = 0
    for type in types:
        with suppress(Uncountable):
            total += byte_count(type)
    return total
