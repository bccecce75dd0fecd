"""Offers rewrite patterns each op once, from the roots down, in linear time.

xDSL's walker takes the same patterns. But it also visits the graphs that inlining has
left dead, and takes quadratic time when the operands of a wide tuple are replaced one
by one.
"""

from collections.abc import Callable, Iterator, Sequence

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialect import DependOp, GraphOp, NodeOp, UpdateStateOp, graphs_of, roots_of
from ..analysis.reachability import graphs_mentioned

_WIDE = 128
"""With more operands than this, replacing one costs more than making an op."""


def sweep(
    module: ModuleOp,
    patterns: Sequence[RewritePattern],
    has_effect: Callable[[Operation], bool],
) -> bool:
    """Applies the first of `patterns` that fits to each op; says whether any did.

    A graph comes after one that mentions it, and is followed by its nodes in order.
    What a pattern puts in the place of a node is offered next. Nodes that a rewrite
    leaves unused are erased at once unless they have an effect, so that patterns can
    trust `has_one_use`.
    """
    pending = roots_of(module)[::-1]
    if not pending:
        return False
    walk = _Sweep(pending[0], patterns, has_effect)
    graphs, seen = graphs_of(module), {root.symbol for root in pending}
    changed = False
    while pending:
        if walk.rewrite(graph := pending.pop()):
            graph.order, changed = None, True
        graphs.update((new.symbol, new) for new in walk.new_graphs)
        walk.new_graphs.clear()
        for symbol in graphs_mentioned(graph):
            if symbol not in seen and symbol in graphs:
                seen.add(symbol)
                if not graphs[symbol].is_declaration:
                    pending.append(graphs[symbol])
    return changed


class _WideRewriter(PatternRewriter):
    """Replaces the operands of a wide op all at once.

    xDSL copies all operands to change one. So, for a while, each operand of a wide op
    comes through a stand-in, `depend(x, x)`, and replacements change only that.
    """

    def __init__(self, op: Operation) -> None:
        super().__init__(op)
        self.stand_ins: dict[Operation, list[DependOp]] = {}

    def replace_all_uses_with(
        self, from_value: SSAValue, to_value: SSAValue | None, safe_erase: bool = True
    ) -> None:
        for user in [use.operation for use in from_value.uses]:
            if len(user.operands) > _WIDE and user not in self.stand_ins:
                ops = [DependOp([value, value], value.type) for value in user.operands]
                Rewriter.insert_op(ops, InsertPoint.before(user))
                user.operands = [op.result for op in ops]
                self.stand_ins[user] = ops
        super().replace_all_uses_with(from_value, to_value, safe_erase)

    def remove_stand_ins(self, user: Operation) -> None:
        ops = self.stand_ins.pop(user)
        direct: dict[SSAValue, SSAValue] = {op.result: op.value for op in ops}
        if user.parent is not None:
            user.operands = [direct.get(value, value) for value in user.operands]
        for op in ops:
            if op.result.first_use is None:
                Rewriter.erase_op(op)


class _Sweep:
    def __init__(
        self,
        first: Operation,
        patterns: Sequence[RewritePattern],
        has_effect: Callable[[Operation], bool],
    ) -> None:
        self.new_graphs: list[GraphOp] = []
        self._patterns, self._has_effect = patterns, has_effect
        self._inserted: set[Operation] = set()
        self._released: list[SSAValue] = []
        """The operands of the ops that the latest rewrite erased."""
        self._rewriter = _WideRewriter(first)
        self._rewriter.operation_insertion_handler.append(self._note_insertion)
        self._rewriter.operation_removal_handler.append(
            lambda op: self._released.extend(op.operands)
        )

    def rewrite(self, graph: GraphOp) -> bool:
        changed = self._offer(graph)
        self._inserted.clear()
        stack = list(reversed(graph.block.ops))
        while stack:
            if (op := stack.pop()).parent is not graph.block:
                continue
            if op in self._rewriter.stand_ins:
                self._rewriter.remove_stand_ins(op)
            above = op.prev_op
            if self._offer(op):
                changed = True
                stack += reversed(list(self._in_place_of(op, above, graph)))
                self._inserted.clear()
                self._erase_unused()
        for user in list(self._rewriter.stand_ins):
            self._rewriter.remove_stand_ins(user)
        return changed

    def _offer(self, op: Operation) -> bool:
        rewriter = self._rewriter
        rewriter.has_done_action, rewriter.name_hint = False, None
        rewriter.insertion_point = InsertPoint.before(op)
        for pattern in self._patterns:
            pattern.match_and_rewrite(op, rewriter)
            if rewriter.has_done_action:
                return True
        return False

    def _note_insertion(self, op: Operation) -> None:
        self._inserted.add(op)
        if isinstance(op, GraphOp):
            self.new_graphs.append(op)

    def _in_place_of(
        self, matched: Operation, above: Operation | None, graph: GraphOp
    ) -> Iterator[Operation]:
        """The new ops where `matched` was, and itself. Others wait a sweep."""
        op = graph.block.first_op if above is None else above.next_op
        while op is not None and op.parent is graph.block:
            if op is not matched and op not in self._inserted:
                return
            yield op
            op = op.next_op

    def _erase_unused(self) -> None:
        while self._released:
            op = (value := self._released.pop()).owner
            if (
                value.first_use is None
                and isinstance(op, NodeOp)
                and op.parent is not None
                and not isinstance(op, DependOp | UpdateStateOp)
                and not self._has_effect(op)
            ):
                self._rewriter.erase(op)
