"""Copies the body of a graph to where a builder is."""

from collections.abc import Sequence

from xdsl.ir import Attribute, SSAValue

from ...dialect import ConstantOp, GraphOp, NodeOp
from ...dialect.types import is_monad
from ..state.splicing import Splice
from .nodes import NodeBuilder


def inline_graph(
    b: NodeBuilder, graph: GraphOp, arguments: Sequence[SSAValue]
) -> SSAValue:
    """The result of `graph`, computed from `arguments` by copies of its nodes.

    A graph that takes no monad starts from the monad constant, which stands for the
    state at its call. So its copy starts from the state that the builder is at.
    """
    values: dict[SSAValue, SSAValue] = dict(
        zip(graph.arguments, map(b.operand, arguments), strict=True)
    )
    splices: dict[Attribute, Splice] = {}
    nodes = [op for op in graph.block.ops if isinstance(op, NodeOp)]
    for op in nodes:
        if isinstance(op, ConstantOp) and is_monad(monad := op.result.type):
            if monad not in splices:
                splices[monad] = Splice(b.insertion_point, monad, b.rewriter)
            values[op.result] = splices[monad].state
    copies: list[NodeOp] = []
    for op in nodes:
        if op.result not in values:
            copy = op.clone_without_regions(values)
            copy.location = op.location
            copies.append(b.add(copy))
    for splice in splices.values():
        splice.resume_after(copies)
    return values[graph.return_op.value]
