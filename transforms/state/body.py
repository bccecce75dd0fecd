"""Threads the monads through the nodes of one graph."""

from collections.abc import Mapping, Sequence
from typing import cast

from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint

from ...dialect import (
    DependOp,
    GraphOp,
    LoadOp,
    MakeTupleOp,
    NodeOp,
    ReturnOp,
    SwitchOp,
)
from ...dialect.types import UMONAD, sequence_type, without_ref
from .chains import (
    first_state,
    insert,
    monad_name,
    monads_needed,
    monads_taken,
    update_state,
    wait_for,
)
from .reads import RefReads


class BodyThreader:
    """Walks down one graph with the latest state of each of its monads."""

    def __init__(
        self,
        graph: GraphOp,
        monads: Sequence[Attribute],
        takes_monads: bool,
        reads: RefReads,
        rewriter: PatternRewriter | None,
    ) -> None:
        self._block, self._reads, self._rewriter = graph.block, reads, rewriter
        self._states: dict[Attribute, SSAValue] = {}
        self._pending: dict[Attribute, list[NodeOp]] = {monad: [] for monad in monads}
        """The effects and reads that the latest state does not follow yet."""
        self._only_reads_pending = False
        for monad in monads if takes_monads else ():
            state = self._block.insert_arg(monad, len(self._block.args))
            state.name_hint = monad_name(monad)
            self._states[monad] = state

    def thread(
        self, calls: Mapping[NodeOp, Sequence[Attribute]], opaque: set[Operation]
    ) -> None:
        """An `opaque` call cannot be given monads, so its callee waits for them."""
        for op in list(self._block.ops):
            if isinstance(op, ReturnOp):
                self._finish(op)
                continue
            op = cast(NodeOp, op)
            needed = calls.get(op) or monads_needed(op)
            takes_them = op not in opaque and (op in calls or bool(monads_taken(op)))
            if UMONAD in self._pending and (indexes := self._reads.of(op)):
                self._read(op, indexes, is_write=UMONAD in needed)
            states = [self._state_before(op, monad) for monad in needed]
            if takes_them:
                op.operands = [*op.operands, *states]
            else:
                wait_for(op, states, self._rewriter)
            for monad in needed:
                self._pending[monad].append(op)

    def _read(self, op: NodeOp, indexes: Sequence[int], is_write: bool) -> None:
        """MindSpore's `Load` shares the Ref's memory, so writes follow its user."""
        # Reads between two writes share a state, as their order does not matter.
        if not self._only_reads_pending:
            self._state_before(op, UMONAD)
        self._only_reads_pending = True
        for index in indexes:
            op.operands[index] = self._load(op.operands[index], op)
        if not is_write:
            reader = op.condition.owner if isinstance(op, SwitchOp) else op
            self._pending[UMONAD].append(cast(NodeOp, reader))

    def _insert(self, node: NodeOp, before: Operation) -> SSAValue:
        return insert(node, InsertPoint.before(before), self._rewriter)

    def _state_before(self, op: Operation, monad: Attribute) -> SSAValue:
        state = self._states.get(monad) or self._insert(first_state(monad), op)
        if pending := self._pending[monad]:
            if len(pending) > 1:
                type = sequence_type(node.result.type for node in pending)
                self._insert(reads := MakeTupleOp(pending, type), op)
                pending = [reads]
            state = self._insert(update_state(state, pending), op)
        self._states[monad], self._pending[monad] = state, []
        if monad == UMONAD:
            self._only_reads_pending = False
        return state

    def _load(self, value: SSAValue, user: Operation) -> SSAValue:
        if isinstance(source := value.owner, MakeTupleOp):
            loaded = [
                self._load(x, user) if self._reads.may_be_ref(x) else x
                for x in source.operands
            ]
            type = sequence_type((x.type for x in loaded), source.is_list)
            rebuilt = MakeTupleOp(loaded, type, primitive=source.primitive)
            return self._insert(rebuilt, user)
        tensor = without_ref(value.type)
        load = LoadOp([value, self._states[UMONAD]], tensor, location=user.location)
        return self._insert(load, user)

    def _finish(self, end: ReturnOp) -> None:
        result = end.value
        for monad, pending in list(self._pending.items()):
            # The last effect need not wait for itself, so a tail call stays one.
            if pending and pending != [result.owner]:
                state = self._state_before(end, monad)
                depend = DependOp(
                    [end.value, state], result.type, location=end.location
                )
                end.operands = [self._insert(depend, end)]
