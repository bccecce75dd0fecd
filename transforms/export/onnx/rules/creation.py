"""Casts, copies, new tensors, and questions about shapes."""

from typing import Any

import numpy as np

from .....evaluator.primitives import conversions, creation, identities, queries
from .....evaluator.primitives.dynamic_shapes import shape_mul, tuple_equal
from .....evaluator.primitives.reshaping import view_dtype
from .....evaluator.primitives.structure import real_make_tuple
from .....evaluator.values import BOOL, INT64, DType
from ..application import Application, Rules, Values
from ..builder import OnnxBuilder
from ..graph import NoOnnxFormError, Value
from ..shapes import (
    as_size,
    as_tensor,
    combined,
    entries,
    filled,
    reshape,
    shape_vector,
    size_of,
    sizes_of,
    vector,
)
from .reductions import reduced

RULES = Rules()

_FLOAT64 = np.dtype(np.float64)


@RULES.rule(
    creation.identity,
    creation.clone,
    creation.copy,
    creation.contiguous,
    identities.identity,
    identities.stop_gradient,
    identities.get_ref_value,
)
def _same(g: OnnxBuilder, n: Application) -> Values:
    return n.x


@RULES.rule(creation.cast, creation.to)
def _cast(g: OnnxBuilder, n: Application) -> Value:
    """A float that does not fit an integer dtype wraps around, as an Int64 would."""
    x, dtype = n.x, n.result.dtype
    wraps = (
        x.is_float and dtype.kind in "iu" and dtype.itemsize < 8 and dtype != np.int32
    )
    return g.cast(g.cast(x, INT64) if wraps else x, dtype)


@RULES.rule(view_dtype)
def _reinterpret(g: OnnxBuilder, n: Application) -> Value:
    """Between a float and an integer, `ExpandBitcast` has made it arithmetic."""
    old, new = n.x.dtype, n.dtype
    if old != new and (
        {old.kind, new.kind} != {"i", "u"} or old.itemsize != new.itemsize
    ):
        raise NoOnnxFormError("ONNX cannot reinterpret these bits")
    return n.x


def _stacked(g: OnnxBuilder, numbers: Any, dtype: DType) -> Value:
    if isinstance(numbers, Value):
        return g.cast(numbers, dtype)
    rows = [g.op("Unsqueeze", _stacked(g, x, dtype), [0]) for x in numbers]
    return g.op("Concat", *rows, axis=0) if rows else g.constant([], dtype)


@RULES.rule(conversions.scalar_to_tensor, creation.tuple_to_array)
def _to_tensor(g: OnnxBuilder, n: Application) -> Value:
    return _stacked(g, n.data[0], n.result.dtype)


@RULES.rule(conversions.tensor_to_scalar, conversions.cond)
def _to_scalar(g: OnnxBuilder, n: Application) -> Value:
    return reshape(g, n.x, ())


@RULES.rule(conversions.tensor_to_tuple, conversions.tensor_to_list)
def _to_tuple(g: OnnxBuilder, n: Application) -> Values:
    return tuple(g.op("Gather", n.x, index) for index in range(len(n.results)))


@RULES.rule(real_make_tuple)
def _tuple(g: OnnxBuilder, n: Application) -> Values:
    return tuple(map(n.translated, n.operands))


@RULES.rule(queries.shape_)
def _shape(g: OnnxBuilder, n: Application) -> Values:
    return tuple(as_tensor(g, size) for size in sizes_of(g, n.x))


@RULES.rule(queries.tensor_shape)
def _tensor_shape(g: OnnxBuilder, n: Application) -> Value:
    return shape_vector(g, n.x)


@RULES.rule(queries.size)
def _size(g: OnnxBuilder, n: Application) -> Value:
    return as_tensor(g, combined(g, "Mul", *sizes_of(g, n.x)))


@RULES.rule(shape_mul)
def _shape_mul(g: OnnxBuilder, n: Application) -> Value:
    return as_tensor(g, combined(g, "Mul", *entries(g, n.shape)))


@RULES.rule(conversions.array_len)
def _length(g: OnnxBuilder, n: Application) -> Value:
    return as_tensor(g, size_of(g, n.x, 0))


@RULES.rule(tuple_equal)
def _same_shapes(g: OnnxBuilder, n: Application) -> Value:
    for x in (*n.x, *n.y):
        if not isinstance(x, Value) or x.is_float or x.shape != ():
            raise NoOnnxFormError("only tuples of integers can be compared")
    if len(n.x) != len(n.y) or not n.x:
        return g.constant(len(n.x) == len(n.y), BOOL)
    same = g.op("Equal", vector(g, n.x), vector(g, n.y))
    return reduced(g, "ReduceMin", same, [0], keep=False)


@RULES.rule(creation.range_, creation.arange)
def _range(g: OnnxBuilder, n: Application) -> Value:
    """For floats, `Range` would add up its step, and the roundings with it."""
    if not any(limit.is_float for limit in n.data):
        return g.op("Range", *(as_tensor(g, as_size(g, limit)) for limit in n.data))
    start, end, step = (reshape(g, g.cast(limit, _FLOAT64), ()) for limit in n.data)
    count = g.op("Ceil", g.op("Div", g.op("Sub", end, start), step))
    return g.op("Add", start, g.op("Mul", g.op("Range", 0, count, 1), step))


@RULES.rule(creation.zeros, creation.ones)
def _new(g: OnnxBuilder, n: Application) -> Value:
    return filled(g, n.shape, int(n.definition is creation.ones), n.result.dtype)
