"""Which values may be a tensor that some node writes.

The search starts at each operand that is written, or is otherwise needed as a Ref, and
goes back through all that hands a tensor on without copying it: tuples, closures,
calls, views. A `Load`, like any node that computes, ends it.
"""

from collections.abc import Iterable, Iterator

from xdsl.ir import BlockArgument, Operation, SSAValue

from ...dialect import (
    CallOp,
    DependOp,
    LoadOp,
    PrimitiveOp,
    RefType,
    SwitchLayerOp,
    SwitchOp,
    TupleGetItemOp,
    UnknownType,
    UpdateStateOp,
)
from ...dialect.module import defined_graphs
from ...evaluator.primitives.environments import ref_to_embed
from ...evaluator.primitives.matching import definition_of
from ...evaluator.running.mutation import written_through_loads
from .calls import Calls
from .effects import written_operands


class Writes:
    def __init__(self, calls: Calls) -> None:
        self._calls = calls
        targets: list[SSAValue] = []
        handed_out: list[SSAValue] = []
        for graph in defined_graphs(calls.program.module).values():
            for op in graph.block.ops:
                if self._is_unknown(op):
                    handed_out += op.operands
                elif isinstance(op, PrimitiveOp) and calls.has_effect(op):
                    targets += written_operands(op)
                targets += written_through_loads(op).values()
        self.written = self._origins([*targets, *handed_out])
        for value in self.written:
            if isinstance(value, BlockArgument) or isinstance(value.owner, CallOp):
                handed_out += self._sources(value)
        self.written_elsewhere = self._origins(handed_out)
        """Those that another graph than their own, or an unknown node, may write."""

    def _is_unknown(self, op: Operation) -> bool:
        """Whether it may do anything with a Ref: write it, or ask for its key."""
        if isinstance(op, CallOp):
            targets = self._calls.targets(op)
            return targets is None or any(t.graph.is_declaration for t in targets)
        if not isinstance(op, PrimitiveOp):
            return False
        definition = definition_of(op)
        if definition is None or definition.kernel is None:
            return definition is not None or self._calls.has_effect(op)
        is_key = definition is ref_to_embed
        return is_key or (definition.raw and self._calls.has_effect(op))

    def changed_by(self, op: Operation) -> set[SSAValue]:
        """The values that hold a tensor which `op` may write."""
        if not self._calls.has_effect(op):
            return set()
        if isinstance(op, PrimitiveOp) and not self._is_unknown(op):
            return self._origins(written_operands(op))
        values = self._origins(op.operands) & self.written
        return {x for x in values if isinstance(x.type, RefType | UnknownType)}

    def add_origins(self, value: SSAValue, found: set[SSAValue]) -> None:
        """Adds `value` to `found`, and all that it may share a tensor with."""
        pending = [value]
        while pending:
            if (value := pending.pop()) not in found:
                found.add(value)
                pending += self._sources(value)

    def _origins(self, values: Iterable[SSAValue]) -> set[SSAValue]:
        found: set[SSAValue] = set()
        for value in values:
            self.add_origins(value, found)
        return found

    def _sources(self, value: SSAValue) -> Iterator[SSAValue]:
        """The values that `value` may be, hold, or share memory with."""
        op = value.owner
        if isinstance(value, BlockArgument):
            yield from self._calls.values_of(value) or ()
        elif isinstance(op, CallOp):
            for target in self._calls.targets(op) or ():
                if not target.graph.is_declaration:
                    yield target.graph.return_op.value
        elif isinstance(op, DependOp):
            yield op.value
        elif isinstance(op, TupleGetItemOp):
            yield op.input
        elif isinstance(op, SwitchOp | SwitchLayerOp):
            yield from op.operands[1:]
        elif isinstance(op, PrimitiveOp):
            definition = definition_of(op)
            if definition is None or definition.kernel is None or definition.raw:
                yield from op.operands
            elif definition.view or definition.writes:
                yield from op.operands[:1]
        elif isinstance(op, Operation) and not isinstance(op, LoadOp | UpdateStateOp):
            yield from op.operands
