"""The attributes of the constants that the builder makes."""

from functools import lru_cache
from typing import Any, cast

import numpy as np
from xdsl.ir import Attribute

from ...dialect import DictAttr, ListAttr, TensorAttr, to_attribute, type_of
from ...dialect.constants import is_exact
from ...evaluator.values import Array, DType
from .inference import tensor_of

_LARGEST_COPIED = 16
"""A tensor constant of more bytes is shared between graphs, and not copied."""


def constant_attribute(value: Any) -> tuple[Attribute, Attribute]:
    """The attribute and the type of a constant. Equal small ones share their objects.

    An array whose elements are all the same is stored as a splat.
    """
    if isinstance(value, np.ndarray):
        array = cast(Array, value)
        type = tensor_of(array.dtype, array.shape)
        if array.size and _is_splat(array):
            return _splat(array.dtype, array.shape, array.flat[0].tobytes()), type
        return TensorAttr(type, array.tobytes()), type
    if _is_literal(value):
        return _literal(value, repr(value))
    attribute = to_attribute(value)
    return attribute, type_of(attribute)


def is_copyable(value: Attribute) -> bool:
    """Whether two constants that hold `value` are as good, and as cheap, as one."""
    if isinstance(value, TensorAttr):
        return value.data is not None and len(value.data) <= _LARGEST_COPIED
    return is_exact(value) and not isinstance(value, ListAttr | DictAttr)


def _is_splat(array: Array) -> bool:
    if not any(array.strides):
        return True
    if array.flat[0].tobytes() != array.flat[-1].tobytes():
        return False
    bits = np.ascontiguousarray(array).reshape(-1, 1).view(np.uint8)
    return bool((bits == bits[0]).all())


@lru_cache(maxsize=1 << 12)
def _splat(dtype: DType, shape: tuple[int, ...], data: bytes) -> TensorAttr:
    return TensorAttr(tensor_of(dtype, shape), data)


def _is_literal(value: Any) -> bool:
    items = cast(tuple[Any, ...], value) if type(value) is tuple else (value,)
    return all(type(item) in (int, bool, float, str) for item in items)


@lru_cache(maxsize=1 << 12)
def _literal(value: Any, text: str) -> tuple[Attribute, Attribute]:
    """`text` tells apart what Python holds equal: 1 and True, 0.0 and -0.0."""
    attribute = to_attribute(value)
    return attribute, type_of(attribute)
