"""Keeps hollow values, which are None and empty tuples, from passing between graphs.

MindSpore's backend flattens what it passes into leaves, and waits for a call only
through them. Given a value with none, it fails or, worse, reads a weight before the
call has written it. Elimination leaves such values, as do functions with no result.
"""

from xdsl.dialects.builtin import ModuleOp, NoneType, i64
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialect import (
    NONE,
    CallOp,
    ConstantOp,
    DependOp,
    DynamicSequenceType,
    ListAttr,
    ListType,
    MakeTupleOp,
    NodeOp,
    NoneValueAttr,
    PrimitiveAttr,
    PrimitiveOp,
    TupleAttr,
    TupleGetItemOp,
    UnknownType,
    entry_of,
    to_attribute,
    type_of,
)
from ...dialect.module import defined_graphs
from ...dialect.types import element_types, sequence_type


def fill_hollow_values(module: ModuleOp) -> None:
    """Writes 0 for None and `(0,)` for `()`, and undoes that where it would be seen.

    That is at a primitive's operands and the entry's result, which are judged by their
    types. So a module is left alone if the type of one of those is not known.
    """
    entry = entry_of(module)
    graphs = defined_graphs(module).values()
    ops = [op for graph in graphs for op in graph.block.ops]
    parameters = [value for g in graphs if g is not entry for value in g.arguments]
    passed = [*parameters, *(op.result for op in ops if isinstance(op, CallOp))]
    if entry is None or not any(_has_hollow(value.type) for value in passed):
        return
    observers: list[Operation] = [op for op in ops if isinstance(op, PrimitiveOp)]
    observers.append(entry.return_op)
    if any(_may_hide_hollow(value) for op in observers for value in op.operands):
        return
    for op in observers:
        added: list[NodeOp] = []
        op.operands = [_emptied(value, value.type, added) for value in op.operands]
        Rewriter.insert_op(added, InsertPoint.before(op))
    for op in ops:
        if isinstance(op, ConstantOp):
            op.value = _filled_value(op.value)
        elif isinstance(op, MakeTupleOp) and not op.operands:
            Rewriter.insert_op(zero := ConstantOp(0), InsertPoint.before(op))
            op.operands = zero.results
    results = (r for op in ops if not isinstance(op, PrimitiveOp) for r in op.results)
    for value in (*parameters, *results):
        if _has_hollow(value.type):
            Rewriter.replace_value_with_new_type(value, _filled_type(value.type))


def _has_hollow(type: Attribute) -> bool:
    if (elements := element_types(type)) is None:
        return isinstance(type, NoneType)
    return not elements or any(map(_has_hollow, elements))


def _is_vague(type: Attribute) -> bool:
    return isinstance(type, UnknownType | DynamicSequenceType) or any(
        map(_is_vague, element_types(type) or ())
    )


def _may_hide_hollow(value: SSAValue) -> bool:
    return _is_vague(value.type) and not isinstance(value.owner, PrimitiveOp)


def _filled_type(type: Attribute) -> Attribute:
    if (elements := element_types(type)) is None:
        return i64 if isinstance(type, NoneType) else type
    filled = [_filled_type(element) for element in elements]
    return sequence_type(filled or [i64], isinstance(type, ListType))


def _filled_value(value: Attribute) -> Attribute:
    if isinstance(value, NoneValueAttr):
        return to_attribute(0)
    if not isinstance(value, TupleAttr | ListAttr) or not _has_hollow(type_of(value)):
        return value
    filled = [_filled_value(element) for element in value]
    return type(value)(filled or [to_attribute(0)])


def _emptied(value: SSAValue, type: Attribute, added: list[NodeOp]) -> SSAValue:
    """What `value` was, with its `type`, before it was filled."""
    if not _has_hollow(type) or isinstance(value.owner, PrimitiveOp):
        return value
    is_list = isinstance(type, ListType)
    if isinstance(value.owner, ConstantOp):
        added.append(ConstantOp(value.owner.value, type))
    elif elements := element_types(type):
        parts: list[SSAValue] = []
        for position, element in enumerate(elements):
            index = ConstantOp(position)
            added += (index, TupleGetItemOp([value, index], _filled_type(element)))
            parts.append(_emptied(added[-1].result, element, added))
        name = "make_list" if is_list else "MakeTuple"
        added.append(MakeTupleOp(parts, type, primitive=PrimitiveAttr(name)))
    else:
        hollow = ConstantOp(NONE if elements is None else [] if is_list else ())
        added += (hollow, DependOp([hollow, value], type))
    return added[-1].result
