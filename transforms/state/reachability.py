"""Keeps effects within reach of the return.

A rewrite may drop the last use of an effect: the node stays in its block, in its place,
and still runs. But MindSpore and its formats know only what the return reaches, so
whatever writes them first attaches such nodes to the result.

    %p = Print(%x)              %p = Print(%x)
    return %y             ->    return depend(%y, %p)
"""

from collections.abc import Callable, Collection, Sequence

from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter
from xdsl.traits import is_side_effect_free

from ...dialect import (
    UNKNOWN,
    ConstantOp,
    DependOp,
    GraphOp,
    MakeTupleOp,
    RefType,
    StructuralOp,
    TupleGetItemOp,
)
from ...dialect.types import sequence_type


def keep_effects(graph: GraphOp, must_run: Callable[[Operation], bool]) -> None:
    """Makes the return of `graph` reach every node that `must_run`."""
    if lost := out_of_reach(graph, must_run):
        attach_to_result(graph, lost)


def out_of_reach(
    graph: GraphOp, must_run: Callable[[Operation], bool]
) -> list[Operation]:
    """The fewest nodes, in order, that would bring all that `must_run` in reach."""
    reached: set[object] = {graph.return_op}
    lost: list[Operation] = []
    for op in reversed(graph.block.ops):
        if op not in reached and must_run(op):
            lost.append(op)
            reached.add(op)
        if op in reached:
            reached.update(operand.owner for operand in op.operands)
    return lost[::-1]


def attach_to_result(graph: GraphOp, lost: Collection[Operation]) -> None:
    """Makes the result of `graph` depend on its nodes `lost`.

    A dump lists nodes as the return reaches them. If a lost node comes before another
    that touches state, all such nodes go into one tuple, which keeps their order.
    """
    end, lost = graph.return_op, set(lost)
    result = end.value
    ordered = [op for op in graph.nodes() if op in lost or touches_state(op)]
    added: list[Operation] = []
    if lost.issuperset(ordered[-len(lost) :]):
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


def touches_state(op: Operation) -> bool:
    return not is_side_effect_free(op) or (
        not isinstance(op, StructuralOp)
        and any(isinstance(operand.type, RefType) for operand in op.operands)
    )


def _tuple(values: Sequence[SSAValue]) -> MakeTupleOp:
    types = [value.type for value in values]
    return MakeTupleOp(values, UNKNOWN if UNKNOWN in types else sequence_type(types))
