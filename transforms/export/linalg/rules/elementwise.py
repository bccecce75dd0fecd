"""Elementwise primitives, each as a formula on scalars."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np

from .....evaluator.errors import PrimitiveError
from .....evaluator.primitives import binary, creation, lowered, reshaping, unary
from .....evaluator.primitives.common.numbers import highest, lowest
from .....evaluator.primitives.definition import PrimitiveDef
from .....evaluator.values import BOOL
from ...decompositions.formulas import operand_dtype
from ..loops import bitcast, cast, mapped, repeated
from ..scalars import Scalar
from ..tensors import Value
from .table import Node, Rules, only_element

RULES = Rules()

_Formula: TypeAlias = Callable[..., Scalar]


def _add(definition: PrimitiveDef, formula: _Formula) -> None:
    def rule(node: Node) -> Value:
        dtype = operand_dtype(node.match)

        def body(*elements: Scalar) -> Scalar:
            return formula(*(x.cast(dtype) for x in elements))

        return mapped(node.e, node.result_dtype, list(node.data.values()), body)

    RULES.add(definition, rule)


def _is_safe_divisor(y: Scalar) -> bool:
    return y.is_float or y.known not in (None, 0, -1)


def _safe_divisor(x: Scalar, y: Scalar) -> Scalar:
    """1 where `arith` leaves a division undefined: by 0, and where it overflows."""
    is_undefined = y.equals(0)
    if y.dtype.kind == "i":
        is_undefined |= x.equals(lowest(x.dtype)) & y.equals(-1)
    return is_undefined.select(y.like(1), y)


def _quotient(x: Scalar, y: Scalar) -> Scalar:
    """An integer divided by zero is the largest of its sign, or 0 if it is 0."""
    if _is_safe_divisor(y):
        return x / y
    limit = (x > 0).select(x.like(highest(x.dtype)), lowest(x.dtype))
    return (y.equals(0) & x.differs(0)).select(limit, x / _safe_divisor(x, y))


def _remainder(x: Scalar, y: Scalar) -> Scalar:
    return x % (y if _is_safe_divisor(y) else _safe_divisor(x, y))


def _has_other_sign(remainder: Scalar, y: Scalar) -> Scalar:
    return remainder.differs(0) & ((remainder < 0) ^ (y < 0))


def _truncated_quotient(x: Scalar, y: Scalar) -> Scalar:
    return _of_wide(x, y, "trunc") if x.is_float else _quotient(x, y)


def _floored_quotient(x: Scalar, y: Scalar) -> Scalar:
    if x.is_float:
        return _of_wide(x, y, "floor")
    quotient = _quotient(x, y)
    return _has_other_sign(_remainder(x, y), y).select(quotient - 1, quotient)


def _of_wide(x: Scalar, y: Scalar, rounding: str) -> Scalar:
    """Rounds the quotient, which for half-width floats has not been narrowed yet."""
    wide = np.promote_types(x.dtype, np.float32)
    return (x.cast(wide) / y.cast(wide)).math(rounding)


def _modulo(x: Scalar, y: Scalar) -> Scalar:
    remainder = _remainder(x, y)
    result = _has_other_sign(remainder, y).select(remainder + y, remainder)
    return result.op("math.copysign", y) if x.is_float else result


def _power(x: Scalar, y: Scalar) -> Scalar:
    if y.known == 2:
        return x * x
    if x.is_float:
        return x.math("powf", y)

    def square_and_multiply(_: object, *carried: Scalar) -> list[Scalar]:
        result, base, bits = carried
        result = (bits & 1).differs(0).select(result * base, result)
        return [result, base * base, bits.op("arith.shrui", 1)]

    last = repeated(8 * x.dtype.itemsize, [x.like(1), x, y], square_and_multiply)
    power = only_element(last[0])
    if x.dtype.kind != "i":
        return power
    # A negative power is rounded towards zero.
    return ((y < 0) & _absolute(x).differs(1)).select(x.like(0), power)


def _absolute(x: Scalar) -> Scalar:
    if x.dtype.kind in "bu":
        return x
    return x.op("math.absf" if x.is_float else "math.absi")


def _shifted(name: str, x: Scalar, y: Scalar) -> Scalar:
    """By the width or more, all the bits are shifted out."""
    last = 8 * x.dtype.itemsize - 1
    if y.known is not None and 0 <= y.known <= last:
        return x.op(name, y)
    amount = y.op("arith.minui", last)
    shifted = x.op(name, amount)
    return shifted if name == "arith.shrsi" else amount.equals(y).select(shifted, 0)


def _right_shift(x: Scalar, y: Scalar) -> Scalar:
    return _shifted("arith.shrsi" if x.dtype.kind == "i" else "arith.shrui", x, y)


def _logic(combine: _Formula) -> _Formula:
    return lambda *operands: combine(*(x.cast(BOOL) for x in operands))


def _comparison(relation: str) -> _Formula:
    def formula(x: Scalar, y: Scalar) -> Scalar:
        return x.compare(relation, y)

    return formula


def _function(name: str) -> _Formula:
    """Of these, only the roundings are ever given integers."""

    def formula(x: Scalar, *others: Scalar) -> Scalar:
        return x.math(name, *others) if x.is_float else x

    return formula


def _fused(x: Scalar, y: Scalar, z: Scalar) -> Scalar:
    return x.op("math.fma", y, z) if x.is_float else x * y + z


def _population_count(x: Scalar) -> Scalar:
    return x.op("math.ctpop")


_NAMED_AS_IN_MATH = (
    *(unary.floor, unary.ceil, unary.trunc, unary.sqrt, unary.rsqrt, lowered.cbrt),
    *(unary.exp, unary.exp2, unary.expm1, unary.erf, unary.erfc),
    *(unary.log, unary.log2, unary.log10, unary.log1p),
    *(unary.sin, unary.cos, unary.tan, unary.asin, unary.acos, unary.atan),
    *(unary.sinh, unary.cosh, unary.tanh, unary.asinh, unary.acosh, unary.atanh),
)
_FORMULAS: dict[PrimitiveDef, _Formula] = {
    binary.add: Scalar.__add__,
    binary.sub: Scalar.__sub__,
    binary.mul: Scalar.__mul__,
    binary.real_div: _quotient,
    binary.truncate_div: _truncated_quotient,
    binary.floor_div: _floored_quotient,
    binary.mod: _remainder,
    binary.floor_mod: _modulo,
    binary.pow_: _power,
    binary.maximum: Scalar.maximum,
    binary.minimum: Scalar.minimum,
    binary.atan2: _function("atan2"),
    binary.bitwise_and: Scalar.__and__,
    binary.bitwise_or: Scalar.__or__,
    binary.bitwise_xor: Scalar.__xor__,
    binary.left_shift: partial(_shifted, "arith.shli"),
    binary.right_shift: _right_shift,
    binary.equal: _comparison("eq"),
    binary.not_equal: _comparison("ne"),
    binary.less: _comparison("lt"),
    binary.less_equal: _comparison("le"),
    binary.greater: _comparison("gt"),
    binary.greater_equal: _comparison("ge"),
    binary.logical_and: _logic(Scalar.__and__),
    binary.logical_or: _logic(Scalar.__or__),
    binary.logical_xor: _logic(Scalar.__xor__),
    unary.logical_not: _logic(Scalar.__invert__),
    unary.invert: Scalar.__invert__,
    unary.neg: Scalar.__neg__,
    unary.abs_: _absolute,
    unary.population_count: _population_count,
    unary.rint: _function("roundeven"),
    lowered.fma: _fused,
    **{each: _function(each.name.lower()) for each in _NAMED_AS_IN_MATH},
}
for _definition, _formula in _FORMULAS.items():
    _add(_definition, _formula)


@RULES.rule(binary.select)
def _select(node: Node) -> Value:
    dtype = node.result_dtype

    def body(condition: Scalar, x: Scalar, y: Scalar) -> Scalar:
        return condition.select(x.cast(dtype), y.cast(dtype))

    return mapped(node.e, dtype, [node.condition, node.x, node.y], body)


@RULES.rule(creation.cast)
def _cast(node: Node) -> Value:
    return cast(node.x, node.dtype)


@RULES.rule(reshaping.view_dtype)
def _bitcast(node: Node) -> Value:
    if node.dtype.itemsize != node.x.dtype.itemsize or BOOL in (
        node.dtype,
        node.x.dtype,
    ):
        raise PrimitiveError("dtype: it has another width")
    return bitcast(node.x, node.dtype)
