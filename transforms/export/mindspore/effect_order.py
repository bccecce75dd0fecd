"""Finds where listing a graph's nodes in another order would change what it does."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue

from ....dialect import CallOp, GraphOp, LoadOp, PrimitiveOp, RefType
from ....evaluator.primitives.matching import is_state
from ...analysis.effects import has_effect


class EffectOrder:
    """Nodes that take the same monad, or none, are ordered only by their block."""

    def __init__(self, module: ModuleOp) -> None:
        self._module = module

    def is_changed(self, graph: GraphOp, listed: Sequence[Operation]) -> bool:
        """Whether `listed` moves a write past a node that may see it."""
        block = graph.block
        place = {op: i for i, op in enumerate(listed) if op.parent is block}
        nodes = [op for op in graph.ops() if op in place]
        if nodes == list(place):
            return False
        groups = defaultdict[SSAValue | None, list[Operation]](list)
        for op in nodes:
            if self._writes(op) or _reads(op):
                groups[_monad_of(op)].append(op)
        for group in groups.values():
            moved = sorted(group, key=place.__getitem__)
            if self._writes_before(group) != self._writes_before(moved):
                return True
        return False

    def _writes_before(self, nodes: Sequence[Operation]) -> dict[Operation, int]:
        counts: dict[Operation, int] = {}
        writes = 0
        for op in nodes:
            counts[op] = writes
            writes += self._writes(op)
        return counts

    def _writes(self, op: Operation) -> bool:
        if isinstance(op, CallOp):
            return _monad_of(op) is not None or self._has_effects_without_monad
        return isinstance(op, PrimitiveOp) and has_effect(op)

    @cached_property
    def _has_effects_without_monad(self) -> bool:
        return any(
            isinstance(op, PrimitiveOp) and has_effect(op) and _monad_of(op) is None
            for op in self._module.walk()
        )


def _reads(op: Operation) -> bool:
    return isinstance(op, PrimitiveOp | LoadOp | CallOp) and any(
        isinstance(operand.type, RefType) for operand in op.operands
    )


def _monad_of(op: Operation) -> SSAValue | None:
    return next(filter(is_state, op.operands), None)
