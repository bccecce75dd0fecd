"""The memory that a graph's nodes allocate, and the most of it that is live at once."""

from collections.abc import Mapping, Sequence

from xdsl.ir import Operation, SSAValue

from ...dialect import (
    CallOp,
    DependOp,
    GraphOp,
    LoadOp,
    PrimitiveOp,
    ReturnOp,
    UpdateStateOp,
)
from ...evaluator.primitives import reshaping
from ...evaluator.primitives.matching import definition_of

_SAME_ELEMENTS = (
    reshaping.reshape,
    reshaping.flatten,
    reshaping.squeeze,
    reshaping.expand_dims,
)


def allocates(op: Operation) -> bool:
    """Whether its result is new memory, and no other name for that of its operands."""
    if not isinstance(op, PrimitiveOp):
        return False
    definition = definition_of(op)
    return definition is None or not (
        definition.view or definition.writes or definition in _SAME_ELEMENTS
    )


def peak_of(
    graph: GraphOp,
    allocated: Mapping[Operation, int],
    during_call: Mapping[Operation, int],
) -> int:
    """If nodes run in their order, and a result is freed after its last use.

    `allocated` has the bytes of each result, and `during_call` the peak of each callee.
    """
    ops = list(graph.block.ops)
    last_use: dict[SSAValue, int] = {}
    for index, op in reversed(list(enumerate(ops))):
        if allocates(op) or isinstance(op, CallOp | ReturnOp):
            end = index
        else:
            own = index if isinstance(op, PrimitiveOp) else 0
            end = max(own, last_use.get(op.results[0], 0))
        for operand in _held(op):
            last_use[operand] = max(end, last_use.get(operand, 0))
    freed_after = [0] * len(ops)
    live = peak = 0
    for index, op in enumerate(ops):
        size = allocated.get(op, 0)
        peak = max(peak, live + max(size, during_call.get(op, 0)))
        if size:
            freed_after[max(index, last_use.get(op.results[0], 0))] += size
        live += size - freed_after[index]
    return peak


def _held(op: Operation) -> Sequence[SSAValue]:
    """The operands whose data `op` needs, and not only waits for."""
    if isinstance(op, UpdateStateOp):
        return ()
    return op.operands[:1] if isinstance(op, DependOp | LoadOp) else op.operands
