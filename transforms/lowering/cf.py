"""`cf`: a block is a graph, and a branch is a tail call."""

from collections.abc import Sequence

from xdsl.dialects import cf
from xdsl.ir import Block

from ...dialect import GraphOp
from .building import control
from .building.constants import integers
from .building.converter import Converter
from .building.patterns import Lowerings
from .building.values import Value

LOWERINGS = Lowerings()


def _graph(b: Converter, block: Block) -> GraphOp:
    """A block's graph is made at its first mention, after all that dominates it."""
    if (graph := b.block_graphs.get(block)) is None:
        graph = b.block_graphs[block] = b.new_graph(
            block.name_hint or "block",
            b.types_of(block.args),
            b.result_type,
            lambda *given: b.run(block, given),
        )
    return graph


def _edge(b: Converter, block: Block, arguments: Sequence[Value]) -> Value:
    return b.bind(_graph(b, block), arguments)


@LOWERINGS.of(cf.BranchOp)
def _branch(b: Converter, op: cf.BranchOp, *arguments: Value) -> None:
    if op.successor.has_one_use():
        b.later(lambda: b.run(op.successor, arguments))
    else:
        b.finish(b.call(_graph(b, op.successor), arguments))


@LOWERINGS.of(cf.ConditionalBranchOp)
def _conditional(
    b: Converter, op: cf.ConditionalBranchOp, condition: Value, *arguments: Value
) -> None:
    count = len(op.then_arguments)
    if_true = _edge(b, op.then_block, arguments[:count])
    if_false = _edge(b, op.else_block, arguments[count:])
    b.finish(control.branch(b, condition, if_true, if_false))


@LOWERINGS.of(cf.SwitchOp)
def _switch(b: Converter, op: cf.SwitchOp, flag: Value, *arguments: Value) -> None:
    start = len(op.default_operands)
    default = _edge(b, op.default_block, arguments[:start])
    numbers = () if op.case_values is None else integers(op.case_values)
    counts = integers(op.case_operand_segments)
    cases: list[tuple[int, Value]] = []
    for number, block, count in zip(numbers, op.case_blocks, counts, strict=False):
        cases.append((number, _edge(b, block, arguments[start : start + count])))
        start += count
    b.finish(control.dispatch(b, flag, cases, default))


@LOWERINGS.of(cf.AssertOp, elementwise=True)
def _assert(b: Converter, op: cf.AssertOp, condition: Value) -> None:
    control.require_everywhere(b, b.guard(condition, True), op.msg.data)
