"""Orders an optimiser's updates in the dumps of MindSpore 1.0 and 1.1.

Those releases have no monads. Their backends run the updates after all other kernels,
while a dump may print the update of a weight above a gradient that reads that weight.
"""

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue

from ..dialect import GraphOp, PrimitiveOp, RefType
from ..dialect.module import defined_graphs

_OPTIMISERS = ("Apply", "Adam", "SGD")
"""How the names of those primitives start."""


def order_updates(module: ModuleOp) -> None:
    """Where the order matters, moves the updates last, and adds monads that say so."""
    if [graph for graph in defined_graphs(module).values() if _delay_updates(graph)]:
        from ..transforms.monads import thread_state

        thread_state(module)


def _delay_updates(graph: GraphOp) -> bool:
    delayed: dict[Operation, None] = {}
    updated: set[SSAValue] = set()
    is_read_later = False
    for op in graph.nodes():
        if _is_update(op):
            delayed[op] = None
            updated.update(x for x in op.operands if isinstance(x.type, RefType))
        elif any(operand.owner in delayed for operand in op.operands):
            delayed[op] = None
        elif not updated.isdisjoint(op.operands):
            is_read_later = True
    for op in delayed if is_read_later else ():
        op.detach()
        graph.block.insert_op_before(op, graph.return_op)
    return is_read_later


def _is_update(op: Operation) -> bool:
    return isinstance(op, PrimitiveOp) and op.primitive.prim_name.startswith(
        _OPTIMISERS
    )
