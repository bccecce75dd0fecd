"""Finds two writes to one Ref that the data flow does not order.

    %a = Assign(%w, %one, %u)
    %b = Assign(%w, %two, %u)

Neither needs the other, so MindSpore may run either last. A call counts as a write of
the arguments that its callee may write.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import BlockArgument, Operation, SSAValue

from ...dialect import CallOp, DependOp, GraphOp, PrimitiveOp, RefType, graphs_of
from ..analysis.control_flow import Bound, as_branch, as_direct_call
from ..analysis.effects import has_effect, unwrapped_definition


class Race(NamedTuple):
    """Two nodes of one graph, in the order of its block, that both write `ref`."""

    ref: SSAValue
    first: Operation
    second: Operation


_Writers = dict[SSAValue, set[Operation]]
"""For each Ref, the nodes of its graph that write it."""


def unordered_writes(module: ModuleOp, graphs: Sequence[GraphOp]) -> Iterator[Race]:
    """Each write in `graphs` that does not follow the last one above it of its Ref."""
    writers = _writers(graphs, graphs_of(module))
    contested = [(ref, ops) for ref, ops in writers.items() if len(ops) > 1]
    ops = (op for graph in graphs for op in graph.block.ops) if contested else ()
    position = {op: index for index, op in enumerate(ops)}
    for ref, writes in contested:
        for first, second in pairwise(sorted(writes, key=position.__getitem__)):
            if not _follows(second, first, position):
                yield Race(ref, first, second)


def _writers(graphs: Sequence[GraphOp], by_symbol: Mapping[str, GraphOp]) -> _Writers:
    nodes = [op for graph in graphs for op in graph.block.ops]
    work = [(op.operands[i], op) for op in nodes for i in _written(op)]
    if not work:
        return {}
    aliases: dict[SSAValue, SSAValue] = {}
    passed = defaultdict[SSAValue, list[tuple[SSAValue, Operation]]](list)
    for op in nodes:
        if isinstance(op, DependOp) or _written(op)[:1] == [0]:
            aliases[op.results[0]] = aliases.get(op.operands[0], op.operands[0])
        for callee in _callees(op, by_symbol):
            pairs = zip(callee.graph.arguments, callee.arguments, strict=True)
            for parameter, argument in pairs:
                passed[parameter].append((argument, op))
    writers: _Writers = defaultdict(set)
    for value, op in work:
        ref = aliases.get(value, value)
        if isinstance(ref, BlockArgument) and ref not in writers:
            work += passed[ref]
        writers[ref].add(op)
    return writers


def _written(op: Operation) -> list[int]:
    definition = unwrapped_definition(op.prim) if isinstance(op, PrimitiveOp) else None
    if definition is None:
        return []
    indexes = list(definition.writes)
    if definition.may_write and has_effect(op):
        typed = (i for i in definition.may_write if i < len(op.operands))
        indexes += (i for i in typed if isinstance(op.operands[i].type, RefType))
    return [index for index in indexes if index < len(op.operands)]


def _callees(op: Operation, graphs: Mapping[str, GraphOp]) -> Sequence[Bound]:
    if not isinstance(op, CallOp):
        return ()
    if (callee := as_direct_call(op, graphs)) is not None:
        return (callee,)
    return () if (branch := as_branch(op, graphs)) is None else branch.arms


def _follows(
    later: Operation, earlier: Operation, position: Mapping[Operation, int]
) -> bool:
    """Whether `later` needs `earlier`. Only the nodes between the two can tell."""
    stack, seen = [later], {later}
    while stack:
        for operand in stack.pop().operands:
            if (op := operand.owner) is earlier:
                return True
            if not isinstance(op, Operation) or op in seen:
                continue
            if position[op] > position[earlier]:
                seen.add(op)
                stack.append(op)
    return False
