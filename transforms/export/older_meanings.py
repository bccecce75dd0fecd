"""The primitives whose operator in 2.10 computes something else, and what to do then.

`differs` tells which nodes are affected. Their rule builds the old result from
operators.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from xdsl.ir import SSAValue

from ...dialect import PrimitiveOp, Version, in_version
from ...dialect.dtypes import DTYPE_BY_TYPE
from ...evaluator.errors import PrimitiveError
from ...evaluator.primitives import assignments, binary, scalars
from ...evaluator.primitives.encoding import encode
from ...evaluator.primitives.matching import Match, definition_of
from ...evaluator.primitives.normalisation import layer_norm, layer_norm_grad
from ...evaluator.primitives.ordering import arg_max_with_value, arg_min_with_value
from ...evaluator.primitives.rule_table import RuleTable
from ...evaluator.values import FLOAT32, INT64, DType
from ..analysis.effects import only_waits
from ..builder import Builder, dtype_of

Rule: TypeAlias = Callable[[Builder, Match], SSAValue]

OLDER_MEANINGS = RuleTable[Rule]()

_ASSIGNMENTS = assignments.assign, assignments.assign_add, assignments.assign_sub

_NEEDS_TYPES = "its meaning depends on its operands' types; anf-infer may find them"


def differs(op: PrimitiveOp, version: Version | None) -> bool:
    """Whether `op` in a module of `version` may compute other than its operator."""
    definition = None if op.prim.is_operator else definition_of(op)
    if definition not in OLDER_MEANINGS:
        return False
    dtypes = {dtype_of(operand) for operand in op.operands}
    floats = all(dtype is not None and dtype.kind == "f" for dtype in dtypes)
    if definition in scalars.ARITHMETIC:
        if in_version(op.prim, version).version is Version.V2 or floats:
            return False
        divides = definition in (scalars.scalar_div, scalars.scalar_mod)
        return divides or dtypes == {INT64, FLOAT32}
    if definition is binary.div:
        return not floats
    if definition in (layer_norm, layer_norm_grad):
        return dtypes != {FLOAT32}
    if definition in _ASSIGNMENTS:
        return not all(map(only_waits, op.result.uses))
    return True


def _dtype(value: SSAValue) -> DType:
    if (dtype := dtype_of(value)) is None:
        raise PrimitiveError(_NEEDS_TYPES)
    return dtype


def _as_operator(b: Builder, node: Match, **changed: SSAValue) -> SSAValue:
    arguments: dict[str, Any] = {**node.data, **node.options, **changed}
    return b.apply(node.definition, **arguments)


@OLDER_MEANINGS.rule(binary.div)
def _div(b: Builder, node: Match) -> SSAValue:
    """The operator makes floats of integers."""
    return b.apply(binary.real_div, *node.operands)


@OLDER_MEANINGS.rule(arg_max_with_value, arg_min_with_value)
def _place_and_value(b: Builder, node: Match) -> SSAValue:
    """The operator's indexes are int64."""
    places, values = b.unpack(_as_operator(b, node), 2)
    return b.make_tuple([b.cast(places, np.dtype(np.int32)), values])


@OLDER_MEANINGS.rule(layer_norm)
def _layer_norm(b: Builder, node: Match) -> SSAValue:
    """The operator's mean and variance are always float32."""
    dtype = _dtype(node.x)
    y, *moments = b.unpack(_as_operator(b, node), 3)
    return b.make_tuple([y, *(b.cast(moment, dtype) for moment in moments)])


@OLDER_MEANINGS.rule(layer_norm_grad)
def _layer_norm_grad(b: Builder, node: Match) -> SSAValue:
    moments = {name: b.cast(node.data[name], FLOAT32) for name in ("mean", "variance")}
    return _as_operator(b, node, **moments)


@OLDER_MEANINGS.rule(binary.maximum_grad, binary.minimum_grad)
def _extreme_grad(b: Builder, node: Match) -> SSAValue:
    """The operator halves the gradient at a tie, where 1.x gives one operand all.

    So it is given twice the gradient there for that operand, and none for the other.
    """
    tie = b.cast(b.apply(binary.equal, node.x, node.y), _dtype(node.dy))
    at_ties = b.apply(binary.mul, node.dy, tie)
    shares = [b.apply(op, node.dy, at_ties) for op in (binary.sub, binary.add)]
    if node.definition is binary.minimum_grad:
        shares.reverse()
    grads = (_as_operator(b, node, dy=share) for share in shares)
    return b.make_tuple([b.item(grad, index) for index, grad in enumerate(grads)])


@OLDER_MEANINGS.rule(*_ASSIGNMENTS)
def _assign(b: Builder, node: Match) -> SSAValue:
    """The operator gives the variable itself, which a later write would change."""
    primitive, _operands = encode(node.definition, node.operands, {})
    return b.apply("TensorMove", b.node(primitive, node.op.operands))


@OLDER_MEANINGS.rule(*scalars.ARITHMETIC)
def _arithmetic(b: Builder, node: Match) -> SSAValue:
    """See `evaluator.primitives.scalars` for the three differences."""
    x, y = node.operands
    old, new = (scalars.result_dtype(_dtype(x), _dtype(y), v) for v in Version)
    if node.definition is scalars.scalar_div:
        return _scalar_cast(b, b.apply(scalars.scalar_div, x, y), old)
    if old != new:
        return b.apply(node.definition, *(_scalar_cast(b, v, old) for v in (x, y)))
    if old.kind == "i":
        # A remainder has the sign of x. So has a modulo, once y is given that sign.
        signs = b.apply(scalars.scalar_mul, _sign(b, x), _sign(b, y))
        y = b.apply(scalars.scalar_mul, y, _scalar_cast(b, signs, old))
    return b.apply(scalars.scalar_mod, x, y)


def _scalar_cast(b: Builder, value: SSAValue, dtype: DType) -> SSAValue:
    known = DTYPE_BY_TYPE.get(value.type)
    if known is not None and known.numpy == dtype:
        return value
    if dtype.kind in "iu" and dtype != INT64:  # MindSpore's ScalarCast has no kernel.
        return b.apply("TensorToScalar", b.apply("ScalarToTensor", value, dtype))
    return b.apply(scalars.scalar_cast, value, dtype)


def _sign(b: Builder, value: SSAValue) -> SSAValue:
    """-1 below zero, and else 1."""
    below = _scalar_cast(b, b.apply(scalars.scalar_lt, value, 0), INT64)
    return b.apply(scalars.scalar_sub, 1, b.apply(scalars.scalar_mul, below, 2))
