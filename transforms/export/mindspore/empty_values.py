"""Keeps empty values, which are None and empty tuples, from passing between graphs.

MindSpore's backend flattens what it passes into leaves, and waits for a call only
through them. Given a value with none, it fails or, worse, reads a weight before the
call has written it. Elimination leaves such values, as do functions with no result.

    @f() { return (%x, None) }            @f() { return (%x, 0) }
    %r = call @f()                  ->    %r = call @f()
    return %r                             return (%r[0], depend(None, %r[1]))
"""

from collections.abc import Sequence

from xdsl.dialects.builtin import ModuleOp, NoneType, i64
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.pattern_rewriter import (
    PatternRewriter,
    RewritePattern,
    op_type_rewrite_pattern,
)

from ....dialect import (
    IO,
    NONE,
    CallOp,
    ConstantOp,
    DynamicSequenceType,
    ListAttr,
    ListType,
    MakeTupleOp,
    NoneValueAttr,
    PrimitiveAttr,
    PrimitiveOp,
    ReturnOp,
    TupleAttr,
    U,
    UnknownType,
    UpdateStateOp,
    entry_of,
    to_attribute,
    type_of,
)
from ....dialect.internals import set_type
from ....dialect.module import defined_graphs
from ....dialect.types import element_types, is_monad, sequence_type
from ...builder import Builder
from ...rewriting import apply_to


def fill_empty_values(module: ModuleOp) -> None:
    """Writes 0 for None and `(0,)` for `()`, and undoes that where it would be seen.

    That is at a primitive's operands and the entry's result, which are judged by their
    types. So a module is left alone if the type of one of those is not known.
    """
    entry = entry_of(module)
    graphs = defined_graphs(module).values()
    ops = [op for graph in graphs for op in graph.block.ops]
    parameters = [value for g in graphs if g is not entry for value in g.arguments]
    passed = [*parameters, *(op.result for op in ops if isinstance(op, CallOp))]
    if entry is None or not any(_has_empty(value.type) for value in passed):
        return
    observers: list[Operation] = [op for op in ops if isinstance(op, PrimitiveOp)]
    observers.append(entry.return_op)
    if any(_may_hide_empty(value) for op in observers for value in op.operands):
        return
    apply_to(RestoreEmptyOperands(), observers)
    apply_to(FillEmpty(), ops)
    results = (r for op in ops if not isinstance(op, PrimitiveOp) for r in op.results)
    for value in (*parameters, *results):
        if _has_empty(value.type):
            set_type(value, _filled_type(value.type))


def wrap_monad_results(module: ModuleOp) -> None:
    """A monad has no leaves either. All calls and returns must be typed to agree."""
    entry = entry_of(module)
    graphs = defined_graphs(module).values()
    returns = [graph.return_op for graph in graphs if graph is not entry]
    calls = [op for g in graphs for op in g.block.ops if isinstance(op, CallOp)]
    results = [*(end.value for end in returns), *(call.result for call in calls)]
    if not any(isinstance(value.type, UnknownType) for value in results):
        apply_to(ReturnNumberForMonad(), [*calls, *returns])


class ReturnNumberForMonad(RewritePattern):
    """Gives a call whose result is a monad something to be waited for by.

    @f(%u) { return %u2 }               @f(%u) { return depend(0, %u2) }
    %after = call @f(%u)          ->    %after = update_state(%u, call @f(%u))
    """

    @op_type_rewrite_pattern
    def match_and_rewrite(
        self, op: CallOp | ReturnOp, rewriter: PatternRewriter, /
    ) -> None:
        if isinstance(op, ReturnOp):
            if is_monad(op.value.type):
                b = Builder.before(op, rewriter)
                op.operands = [b.depend(b.constant(0), op.value)]
        elif is_monad(monad := op.result.type):
            b = Builder.before(op, rewriter)
            call = b.add(CallOp(op.callee, op.arguments, i64, location=op.location))
            before = next((v for v in op.arguments if v.type == monad), None)
            before = before or b.constant(U if monad == type_of(U) else IO)
            rewriter.replace(op, UpdateStateOp([before, call], monad))


class FillEmpty(RewritePattern):
    """`None` becomes `0`, and `()` or `make_tuple()` becomes `(0,)`."""

    @op_type_rewrite_pattern
    def match_and_rewrite(
        self, op: ConstantOp | MakeTupleOp, rewriter: PatternRewriter, /
    ) -> None:
        if isinstance(op, ConstantOp):
            op.value = _filled_value(op.value)
        elif not op.operands:
            op.operands = [Builder.before(op, rewriter).constant(0)]


class RestoreEmptyOperands(RewritePattern):
    """Rebuilds each operand as its type says it was before `FillEmpty`."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if any(_has_empty(value.type) for value in op.operands):
            b = Builder.before(op, rewriter)
            op.operands = [_restored(b, value, value.type) for value in op.operands]
            rewriter.notify_op_modified(op)


def _restored(b: Builder, value: SSAValue, type: Attribute) -> SSAValue:
    if not _has_empty(type) or isinstance(value.owner, PrimitiveOp):
        return value
    if isinstance(value.owner, ConstantOp):
        return b.add(ConstantOp(value.owner.value, type)).result
    if not (elements := element_types(type)):
        sequence = ListAttr() if isinstance(type, ListType) else TupleAttr()
        return b.depend(b.constant(NONE if elements is None else sequence), value)
    parts: list[SSAValue] = []
    for index, element in enumerate(elements):
        part = b.item(value, index)
        set_type(part, _filled_type(element))
        parts.append(_restored(b, part, element))
    return make_sequence(b, parts, type)


def make_sequence(
    b: Builder, elements: Sequence[SSAValue], type: Attribute
) -> SSAValue:
    """A node that makes a tuple or a list, as `type` says."""
    name = "make_list" if isinstance(type, ListType) else "MakeTuple"
    return b.node(PrimitiveAttr(name), elements, type)


def _has_empty(type: Attribute) -> bool:
    if (elements := element_types(type)) is None:
        return isinstance(type, NoneType)
    return not elements or any(map(_has_empty, elements))


def _is_vague(type: Attribute) -> bool:
    return isinstance(type, UnknownType | DynamicSequenceType) or any(
        map(_is_vague, element_types(type) or ())
    )


def _may_hide_empty(value: SSAValue) -> bool:
    return _is_vague(value.type) and not isinstance(value.owner, PrimitiveOp)


def _filled_type(type: Attribute) -> Attribute:
    if (elements := element_types(type)) is None:
        return i64 if isinstance(type, NoneType) else type
    filled = [_filled_type(element) for element in elements]
    return sequence_type(filled or [i64], isinstance(type, ListType))


def _filled_value(value: Attribute) -> Attribute:
    if isinstance(value, NoneValueAttr):
        return to_attribute(0)
    if not isinstance(value, TupleAttr | ListAttr) or not _has_empty(type_of(value)):
        return value
    filled = [_filled_value(element) for element in value]
    return type(value)(filled or [to_attribute(0)])
