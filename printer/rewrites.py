"""Rewrites that bring a module into the shape that MindSpore's formats can hold.

They change the module that they are given, so printers call them on a `copy_of` it.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, BlockArgument, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter
from xdsl.traits import is_side_effect_free

from ..dialect import (
    UNKNOWN,
    ClosureOp,
    ConstantOp,
    DependOp,
    GraphOp,
    MakeTupleOp,
    PartialOp,
    RefType,
    StructuralOp,
    TupleGetItemOp,
    graphs_of,
)
from ..dialect.collector import paused_gc
from ..dialect.types import sequence_type


@paused_gc()
@paused_gc()
def captures_to_partials(
    module: ModuleOp, chosen: Collection[SSAValue] | None = None
) -> None:
    """Makes the `chosen` captures, by default all, leading parameters of their graphs.

    Each closure of such a graph is followed by a `Partial` that binds them.
    """
    graphs = graphs_of(module).values()
    moved: dict[str, set[int]] = {}
    for graph in graphs:
        captures = graph.arguments[: graph.capture_count]
        if indexes := {c.index for c in captures if chosen is None or c in chosen}:
            moved[graph.symbol] = indexes
            if len(indexes) < len(captures):
                staying = [c for c in captures if c.index not in indexes]
                moving = [c for c in captures if c.index in indexes]
                _reorder_arguments(graph, [*staying, *moving, *graph.parameters])
            graph.capture_count -= len(indexes)
    for graph in graphs:
        for op in list(graph.body.walk()):
            if isinstance(op, ClosureOp) and (indexes := moved.get(op.symbol)):
                kept = [v for i, v in enumerate(op.operands) if i not in indexes]
                bound = [v for i, v in enumerate(op.operands) if i in indexes]
                closure = ClosureOp(op.graph, kept, op.result.type)
                partial = PartialOp([closure, *bound], op.result.type)
                Rewriter.replace_op(op, [closure, partial])


def _reorder_arguments(graph: GraphOp, arguments: list[BlockArgument]) -> None:
    old, new = graph.block, Block(arg_types=[argument.type for argument in arguments])
    for source, target in zip(arguments, new.args, strict=True):
        target.location, target.name_hint = source.location, source.name_hint
        source.replace_all_uses_with(target)
    new.add_ops([old.detach_op(op) for op in list(old.ops)])
    graph.body.detach_block(old)
    graph.body.add_block(new)


def attach_to_result(graph: GraphOp, lost: Collection[Operation]) -> None:
    """Makes the result of `graph` depend on its nodes `lost`.

    A dump lists nodes as the return reaches them. If a lost node comes before another
    that touches state, all such nodes go into one tuple, which keeps their order.
    """
    end = graph.return_op
    result = end.value
    ordered = [op for op in graph.nodes() if op in lost or _touches_state(op)]
    added: list[Operation] = []
    if all(op in lost for op in ordered[-len(lost) :]):
        attached = [op.results[0] for op in ordered[-len(lost) :]]
        if len(attached) > 1:
            added.append(_tuple(attached))
        added.append(DependOp([result, *(added or attached)], result.type))
    else:
        everything = _tuple([*(op.results[0] for op in ordered), result])
        index = ConstantOp(len(ordered))
        element = TupleGetItemOp([everything, index], result.type)
        added = [everything, index, element]
        added.append(DependOp([element, everything], result.type))
    Rewriter.insert_op(added, InsertPoint.before(end))
    end.operands = added[-1].results


def _touches_state(op: Operation) -> bool:
    return not is_side_effect_free(op) or (
        not isinstance(op, StructuralOp)
        and any(isinstance(operand.type, RefType) for operand in op.operands)
    )


def _tuple(elements: Iterable[SSAValue]) -> MakeTupleOp:
    values = list(elements)
    types = [value.type for value in values]
    return MakeTupleOp(values, UNKNOWN if UNKNOWN in types else sequence_type(types))
