"""What the returns reach, kept up to date while local rewrites are made.

The text formats print only that, so a rewrite must not leave an effect out of reach.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from weakref import finalize

from xdsl.ir import Block, BlockArgument, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter

from ...dialect import (
    CallOp,
    ClosureOp,
    GraphOp,
    MakeTupleOp,
    NodeOp,
    PartialOp,
    SwitchLayerOp,
    SwitchOp,
    TupleGetItemOp,
)
from ...dialect.nodes import MARKER
from .effects import has_effect

_BY_WALK: dict[int, Reach] = {}
"""By the identity of a rewriter. xDSL makes one for each walk over the module."""


class Reach:
    def __init__(self, top: Operation) -> None:
        self._top = top
        self._uses: dict[Block, Counter[SSAValue]] = {}
        """For each value, how often the ops that are reached use it."""
        self._needed: set[SSAValue] = set()
        """Values found to be on the only path to an effect."""
        self._only_read: dict[SSAValue, bool] = {}

    @staticmethod
    def of(rewriter: PatternRewriter, op: Operation) -> Reach:
        if (reach := _BY_WALK.get(id(rewriter))) is None:
            while (parent := op.parent_op()) is not None:
                op = parent
            reach = _BY_WALK[id(rewriter)] = Reach(op)
            finalize(rewriter, _BY_WALK.pop, id(rewriter))
        return reach

    def is_only_read(self, sequence: SSAValue) -> bool:
        """Whether nothing can change a list: all that uses it reads one element."""
        if sequence not in self._only_read:
            self._only_read[sequence] = all(
                isinstance(use.operation, TupleGetItemOp | SwitchLayerOp)
                for use in sequence.uses
            )
        return self._only_read[sequence]

    def replace(
        self,
        rewriter: PatternRewriter,
        op: Operation,
        new: SSAValue | NodeOp,
        through: Sequence[Operation | Block] = (),
    ) -> None:
        """Replaces `op` if that is safe. `through` is what the pattern looked into."""
        seen = (op, *(other for other in through if isinstance(other, Operation)))
        if op.parent is None or any(MARKER in other.attributes for other in seen):
            return
        uses = self._uses_in(op.parent)
        old, value = op.results[0], SSAValue.get(new)
        if count := uses[old]:
            change = Counter(new.operands if isinstance(new, NodeOp) else ())
            change[value] += count
            if not self._release(op, uses, change):
                self._needed.add(old)
                return
            uses.update(change)
            del uses[old]
        rewriter.replace(op, [new] if isinstance(new, NodeOp) else [], [value])

    def _uses_in(self, block: Block) -> Counter[SSAValue]:
        if (uses := self._uses.get(block)) is None:
            uses = self._uses[block] = Counter[SSAValue]()
            for op in reversed(block.ops):
                if not isinstance(op, NodeOp) or uses[op.results[0]]:
                    uses.update(op.operands)
        return uses

    def _release(
        self, op: Operation, uses: Counter[SSAValue], change: Counter[SSAValue]
    ) -> bool:
        """Adds to `change` the uses that go with `op`. False if an effect would too."""
        dropped = list(op.operands)
        while dropped:
            value = dropped.pop()
            change[value] -= 1
            if uses[value] + change[value] == 0:
                if self._must_stay(value):
                    return False
                if isinstance(value.owner, NodeOp):
                    dropped += value.owner.operands
        return True

    def _must_stay(self, value: SSAValue) -> bool:
        owner = value.owner
        if isinstance(owner, Block):
            # In text, a captured node is printed only where it is used.
            graph = owner.parent_op()
            captures = graph.capture_count if isinstance(graph, GraphOp) else 0
            is_capture = isinstance(value, BlockArgument) and value.index < captures
            return is_capture and self._has_effects
        if value in self._needed or MARKER in owner.attributes:
            return True
        return (
            self._has_effects
            if isinstance(owner, CallOp)
            else (isinstance(owner, NodeOp) and has_effect(owner))
        )

    @cached_property
    def _has_effects(self) -> bool:
        """Whether anything in the module is marked, or may have an effect."""
        known: set[SSAValue] = set()
        """Functions, and tuples of them, that are surely graphs of the module."""
        for op in self._top.walk():
            if isinstance(op, GraphOp) and op.is_declaration:
                return True
            if not isinstance(op, NodeOp):
                continue
            if MARKER in op.attributes:
                return True
            if isinstance(op, CallOp):
                if op.operands[0] not in known:
                    return True
            elif has_effect(op):
                return True
            elif (parts := _FUNCTIONS.get(type(op))) is not None and known.issuperset(
                op.operands[parts]
            ):
                known.add(op.results[0])
        return False


_FUNCTIONS: dict[type[Operation], slice] = {
    # The operands that decide which function an op gives.
    ClosureOp: slice(0),
    PartialOp: slice(1),
    SwitchOp: slice(1, None),
    SwitchLayerOp: slice(1, None),
    MakeTupleOp: slice(None),
}
