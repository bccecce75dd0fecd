"""Arithmetic on scalars, as arithmetic on tensors of rank 0. The meanings are 2.x's."""

import sys
from functools import reduce
from typing import Any

import numpy as np
from xdsl.ir import SSAValue

from ....evaluator.errors import PrimitiveError
from ....evaluator.primitives import binary, conversions, dynamic_shapes, scalars, unary
from ....evaluator.primitives.common.numbers import is_integral
from ....evaluator.primitives.matching import Match
from ....evaluator.values import BOOL, FLOAT32, INT64
from ...builder import Builder, dtype_of
from .arrays import split
from .formulas import Formulas, sizes_in
from .terms import Term, combined, product

RULES = Formulas()

_FLOAT64 = np.dtype(np.float64)
_ARITHMETIC = {
    scalars.scalar_add: binary.add,
    scalars.scalar_sub: binary.sub,
    scalars.scalar_mul: binary.mul,
    scalars.scalar_mod: binary.floor_mod,
    scalars.scalar_max: binary.maximum,
    scalars.scalar_min: binary.minimum,
    scalars.bit_and: binary.bitwise_and,
    scalars.bit_or: binary.bitwise_or,
}
_COMPARISONS = {
    scalars.scalar_lt: binary.less,
    scalars.scalar_le: binary.less_equal,
    scalars.scalar_gt: binary.greater,
    scalars.scalar_ge: binary.greater_equal,
}
_LOGIC = {
    scalars.bool_and: binary.logical_and,
    scalars.bool_or: binary.logical_or,
    scalars.bool_eq: binary.equal,
}


@RULES.rewrite(*_ARITHMETIC)
def _arithmetic(x: Term, y: Term, /, *, node: Match) -> Term:
    dtype = dtype_of(node.op.results[0]) or x.dtype
    x, y = (each.cast(dtype).reshape() for each in (x, y))
    return x.apply(_ARITHMETIC[node.definition], y)


@RULES.rewrite(scalars.scalar_div)
def _div(x: Term, y: Term, /) -> Term:
    return x.cast(FLOAT32).reshape() / y.cast(FLOAT32).reshape()


@RULES.rewrite(scalars.scalar_floor_div)
def _floor_div(x: Term, y: Term, /) -> Term:
    return _div(x, y).apply(unary.floor)


@RULES.rewrite(scalars.scalar_pow)
def _pow(x: Term, y: Term, /) -> Term:
    return x.cast(_FLOAT64).reshape() ** y.cast(_FLOAT64).reshape()


def _comparable(x: Term, y: Term) -> tuple[Term, Term]:
    """In a dtype that holds both."""
    if x.dtype != y.dtype:
        dtype = INT64 if is_integral(x.dtype) and is_integral(y.dtype) else _FLOAT64
        x, y = x.cast(dtype), y.cast(dtype)
    return x.reshape(), y.reshape()


@RULES.rewrite(*_COMPARISONS)
def _comparison(x: Term, y: Term, /, *, node: Match) -> Term:
    return combined(_COMPARISONS[node.definition], *_comparable(x, y))


@RULES.rewrite(scalars.scalar_eq)
def _equal(x: Term, y: Term, /) -> Term:
    x, y = _comparable(x, y)
    if is_integral(x.dtype):
        return x.equals(y)
    return x.equals(y) | (abs(x - y) < sys.float_info.epsilon)


@RULES.rewrite(scalars.scalar_ne)
def _not_equal(x: Term, y: Term, /) -> Term:
    return ~_equal(x, y)


@RULES.rewrite(scalars.scalar_bool, conversions.cond)
def _truth(x: Term | list[Term], /) -> Term:
    if not isinstance(x, Term):
        raise PrimitiveError("it tests a sequence")
    return x.cast(BOOL).reshape()


@RULES.rewrite(*_LOGIC)
def _logic(x: Term, y: Term, /, *, node: Match) -> Term:
    return _truth(x).apply(_LOGIC[node.definition], _truth(y))


@RULES.rewrite(scalars.bool_not)
def _not(x: Term, /) -> Term:
    return ~_truth(x)


@RULES.rewrite(scalars.scalar_uadd, scalars.scalar_cast)
def _converted(x: Term, /) -> Term:
    return x.reshape()


@RULES.rewrite(scalars.scalar_usub)
def _negative(x: Term, /) -> Term:
    return -(x.cast(INT64) if x.dtype == BOOL else x).reshape()


@RULES.rewrite(scalars.scalar_log)
def _log(x: Term, /) -> Term:
    return x.reshape().log()


@RULES.rewrite(conversions.tensor_to_tuple, conversions.tensor_to_list)
def _to_sequence(x: Term, /) -> list[Term]:
    return [item.reshape() for item in split(x, x.length(0), 0)] if x.length(0) else []


@RULES.rewrite(dynamic_shapes.tuple_equal)
def _tuples_equal(xs: list[Any], ys: list[Any], /, *, b: Builder) -> Term:
    if not all(isinstance(item, Term) and not item.rank for item in (*xs, *ys)):
        raise PrimitiveError("it compares more than numbers")
    tests = (Term.equals(*_comparable(*pair)) for pair in zip(xs, ys, strict=False))
    return reduce(Term.__and__, tests, Term(b, b.scalar(len(xs) == len(ys), BOOL)))


@RULES.rewrite(dynamic_shapes.shape_mul, computed=["shape"])
def _shape_mul(shape: tuple[int, ...] | SSAValue, /, *, b: Builder) -> Term:
    return Term(b, b.scalar(0, INT64)).number(product(b, sizes_in(b, shape)))
