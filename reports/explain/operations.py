"""What a node of parsed Python does, in whichever way a release spells it.

`a + b` is `S-Prim-add(a, b)`, `MultitypeFuncGraph::add(a, b)`, or a call of
`resolve(Ast, add)`. Each is the operation `add`.
"""

import re
from typing import NamedTuple

from ...dialect import (
    ApplyOp,
    CallOp,
    ClosureOp,
    MetaGraphAttr,
    NamespaceAttr,
    PrimitiveAttr,
)
from ...dialect.names import looked_up
from ...dialect.nodes import constant_of
from ...dialect.primitive import wrapped_name
from ...dialect.text import decode
from .stack import Value, receiver_of

_SYNTAX = ("Ast", "CommonOPS")
"""The namespaces in which the parser looks up Python's operators."""

_BUILT_INS = ("len", "range")
_LIBRARY_GRAPH = re.compile(r"(ms_len|ms_iter|shape)[._]\d+")
_GENERATED = re.compile(r"mindspore\.ops\.auto_generate\.\w+ (\w+)_(?:op|impl)")
"""A namespace and a name in it: there `bias_add_op` is the primitive `BiasAdd`."""
_DENSE = re.compile(r"mindspore\.nn\.layer\.basic\.\.<Dense::\d+> (matmul|bias_add)")


class Operation(NamedTuple):
    name: str
    """A primitive's or an operator's name, `.shape`, or `.reshape()`."""
    operands: list[Value]
    """A receiver comes first."""
    primitive: PrimitiveAttr | None = None


def operation_of(value: Value) -> Operation | None:
    """None for a call of a variable, which may be anything, whatever it is named."""
    op, operands = value.op, value.operands
    if isinstance(op, ApplyOp):
        if (attribute := looked_up(op)) and operands[0].is_data:
            return Operation(f".{attribute}", operands[:1])
        return _applying(op.primitive, operands)
    if not isinstance(op, CallOp):
        return None
    callee, arguments = operands[0].passed, operands[1:]
    if callee.op is None:
        return None
    if (receiver := receiver_of(value)) is not None:
        return Operation(f".{looked_up(callee.op)}()", [receiver, *arguments])
    match _function(callee):
        case PrimitiveAttr() as primitive:
            return _applying(primitive, arguments)
        case str(name):
            return Operation(name, arguments)
        case None:
            return None


def namespace_of(lookup: Value) -> NamespaceAttr | None:
    """Where a `resolve` looks."""
    namespace = constant_of(lookup.operands[0].ssa) if lookup.operands else None
    return namespace if isinstance(namespace, NamespaceAttr) else None


def _applying(primitive: PrimitiveAttr, operands: list[Value]) -> Operation:
    return Operation(wrapped_name(primitive.prim_name), operands, primitive)


def _function(callee: Value) -> PrimitiveAttr | str | None:
    constant = constant_of(callee.ssa)
    if isinstance(constant, PrimitiveAttr):
        return constant
    if isinstance(constant, MetaGraphAttr):
        return constant.label.data
    if isinstance(callee.op, ClosureOp):
        known = _LIBRARY_GRAPH.fullmatch(decode(callee.op.symbol))
        return known and known[1]
    if callee.op is None or (namespace := namespace_of(callee)) is None:
        return None
    name, kind = looked_up(callee.op), namespace.kind.data
    if kind in _SYNTAX or (kind == "SymbolStr" and name in _BUILT_INS):
        return name
    return _library_primitive(f"{namespace.detail.data} {name}")


def _library_primitive(variable: str) -> PrimitiveAttr | None:
    """What one of MindSpore's own variables holds, where no setting can change that."""
    variable = variable.removeprefix("Namespace:")
    if generated := _GENERATED.fullmatch(variable):
        name = generated[1].title().replace("_", "").replace("Matmul", "MatMul")
        inner = PrimitiveAttr(name, kind="PrimFunc")
        return PrimitiveAttr(name, kind="DoSignaturePrimitive", inner=inner)
    if dense := _DENSE.fullmatch(variable):
        product = PrimitiveAttr("MatMul", {"transpose_b": True})
        return product if dense[1] == "matmul" else PrimitiveAttr("BiasAdd")
    return None
