"""Copies, new tensors, and questions about a shape."""

import numpy as np
from xdsl.ir import SSAValue

from ....evaluator.abstract import AbstractTensor
from ....evaluator.errors import PrimitiveError
from ....evaluator.primitives import creation, dropout, queries
from ....evaluator.primitives.conversions import array_len
from ....evaluator.primitives.identities import get_ref_value
from ....evaluator.primitives.matching import Match
from ....evaluator.primitives.reshaping import broadcast_to
from ....evaluator.values import INT64
from ...builder import Builder
from .arrays import concatenate, full_like, iota
from .formulas import Formulas
from .terms import Size, Term, product, where

RULES = Formulas()

_Shape = tuple[int, ...] | SSAValue
_ONES = creation.ones, creation.ones_like, creation.ones_like_ext, creation.new_ones


@RULES.rewrite(
    creation.identity, creation.clone, creation.copy, creation.to, get_ref_value
)
def _copy(x: Term, /) -> Term:
    return x


@RULES.rewrite(dropout.dropout, dropout.dropout2d, dropout.dropout3d)
def _dropout(x: Term, /, *, keep_prob: float) -> list[Term]:
    if keep_prob != 1:
        raise PrimitiveError("it draws random numbers")
    return [x, full_like(x, 1)]


@RULES.rewrite(
    creation.zeros_like,
    creation.zeros_like_ext,
    creation.ones_like,
    creation.ones_like_ext,
)
def _like(x: Term, /, *, node: Match, result: AbstractTensor) -> Term:
    return x.constant(node.definition in _ONES, result.dtype).broadcast_to(x.sizes)


@RULES.rewrite(creation.full_like)
def _full_like(x: Term, value: Term, /, *, result: AbstractTensor) -> Term:
    return value.cast(result.dtype).reshape().broadcast_to(x.sizes)


@RULES.rewrite(creation.fill_v2, creation.fill_scalar, computed=["shape"])
def _full(shape: _Shape, value: Term, /, *, result: AbstractTensor) -> Term:
    type = AbstractTensor(result.dtype, result.shape).type
    return (
        value.cast(result.dtype).reshape().apply(broadcast_to, shape, result_type=type)
    )


@RULES.rewrite(creation.fill, creation.new_full, computed=["shape"])
def _full_of(
    _: object, shape: _Shape, value: Term, /, *, result: AbstractTensor
) -> Term:
    return _full(shape, value, result=result)


@RULES.rewrite(
    creation.zeros,
    creation.ones,
    creation.new_zeros,
    creation.new_ones,
    computed=["shape"],
)
def _new(*, b: Builder, node: Match, result: AbstractTensor) -> Term:
    value = Term(b, b.scalar(node.definition in _ONES, result.dtype))
    return _full(node.shape, value, result=result)


@RULES.rewrite(creation.eye, computed=["rows", "columns"])
def _eye(rows: Size, columns: Size, /, *, b: Builder) -> Term:
    zero = Term(b, b.scalar(0, INT64))
    return iota(zero, rows).unsqueeze(1).equals(iota(zero, columns))


@RULES.rewrite(creation.lin_space, creation.lin_space_ext)
def _lin_space(start: Term, end: Term, steps: int, /) -> Term:
    start, end = (limit.cast(np.dtype(np.float64)).reshape() for limit in (start, end))
    places = iota(start, steps)
    spaced = start + places * ((end - start) / max(steps - 1, 1))
    return where(places.equals(max(steps - 1, 1)), end, spaced)


@RULES.rewrite(creation.one_hot, computed=["depth"])
def _one_hot(labels: Term, depth: Size, on: Term, off: Term, /, *, axis: int) -> Term:
    if depth == -1:
        raise PrimitiveError("depth: it depends on the labels")
    classes = iota(labels, depth).along(axis, labels.rank + 1)
    return where(labels.unsqueeze(axis).equals(classes), on, off)


@RULES.rewrite(creation.tuple_to_array)
def _tuple_to_array(numbers: list[Term], /, *, result: AbstractTensor) -> Term:
    return concatenate([x.cast(result.dtype).reshape(1) for x in numbers], 0)


@RULES.rewrite(queries.tensor_shape)
def _tensor_shape(x: Term, /) -> Term:
    if -1 not in x.shape:
        return x.constant(np.array(x.shape), INT64)
    return concatenate([x.number(size).reshape(1) for size in x.sizes], 0)


@RULES.rewrite(queries.size)
def _size(x: Term, /) -> Term:
    return x.number(product(x.b, x.sizes))


@RULES.rewrite(array_len)
def _length(x: Term, /) -> Term:
    return x.number(x.sizes[0])
