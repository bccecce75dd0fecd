"""Questions about a tensor's shape and type."""

from typing import Any

import numpy as np

from ...dialect.dtypes import DTYPE_BY_NUMPY
from ..abstract import (
    ANY,
    Abstract,
    AbstractScalar,
    AbstractTensor,
    AbstractTuple,
    AbstractType,
    Shape,
)
from ..values import INT64, Array
from .common.shapes import (
    count,
    known_shape,
    tensor,
)
from .definition import primitive


def _size(size: int) -> Abstract:
    return AbstractScalar(INT64, ANY if size < 0 else size)


def _shape_rule(x: Abstract) -> Abstract:
    return AbstractTuple(tuple(map(_size, known_shape(x))))


@primitive("Shape", infer=_shape_rule)
def shape_(x: Array, /) -> Shape:
    return x.shape


def _tensor_shape_rule(x: Abstract) -> Abstract:
    x = tensor(x)
    rank = -1 if x.shape is None else len(x.shape)
    return AbstractTensor(INT64, (rank,), value_bounds=x.bounds)


@primitive(
    "TensorShape",
    infer=_tensor_shape_rule,
    aliases=["DynamicShape"],
    white_listed=["DynamicShape"],
)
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


@primitive("Size", infer=_size_rule, prim_func=False)
def size(x: Array, /) -> int:
    return x.size


def _dtype_rule(x: Abstract) -> Abstract:
    return AbstractType(DTYPE_BY_NUMPY[tensor(x).dtype].type)


@primitive("DType", infer=_dtype_rule, prim_func=False)
def dtype_(x: Array, /) -> Any:
    return DTYPE_BY_NUMPY[x.dtype].type
