"""The rewrite patterns that carry out a plan."""

from dataclasses import dataclass, field
from typing import cast

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.pattern_rewriter import (
    PatternRewriter,
    RewritePattern,
    op_type_rewrite_pattern,
)
from xdsl.rewriter import InsertPoint

from ...dialect import (
    CallTargetAttr,
    ConstantOp,
    DependOp,
    GraphOp,
    PartialOp,
    TupleAttr,
)
from ...dialect.nodes import TARGETS
from ..analysis.program import Program
from ..in_place import set_arguments, set_type
from ..rewriting import apply_to
from ..state.reachability import out_of_reach
from .liveness import analyse_liveness
from .plan import GraphPlan, NewConstant, NewOperand, make_plan


def prune(module: ModuleOp) -> None:
    plan = make_plan(analyse_liveness(Program(module)))
    apply_to(EraseDead(), plan.dead_graphs)
    forwarded = False
    for changes in plan.graphs:
        if changes.changes_anything():
            forwarded |= _rewrite_graph(changes)
    if plan.dead_graphs or forwarded:
        gone = {graph.graph_name for graph in plan.dead_graphs}
        nodes = (op for changes in plan.graphs for op in changes.graph.block.ops)
        apply_to(
            DropStaleTargets(gone, forwarded), (op for op in nodes if op.attributes)
        )


def _rewrite_graph(plan: GraphPlan) -> bool:
    """Says whether a partial has become a bare function."""
    for value, type in plan.types:
        set_type(value, type)
    apply_to(ShrinkConstant(plan.values), plan.values)
    replace = ReplaceOperands(plan.operands)
    apply_to(replace, plan.operands)
    apply_to(replace, list(replace.users_of_empty_partials))
    apply_to(EraseDead(), reversed(replace.empty_partials))
    apply_to(EraseDead(), reversed(plan.dead))
    apply_to(EraseDead(), replace.replaced_constants - set(plan.dead))
    apply_to(FinishGraph(plan), (plan.graph,))
    return bool(replace.empty_partials)


class EraseDead(RewritePattern):
    """Erases an op that is known to be dead, unless it is a constant still in use."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if type(op) is not ConstantOp or op.result.first_use is None:
            rewriter.erase(op)


@dataclass
class ShrinkConstant(RewritePattern):
    values: dict[Operation, Attribute]

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: ConstantOp, rewriter: PatternRewriter, /) -> None:
        op.value = self.values[op]
        rewriter.notify_op_modified(op)


@dataclass
class ReplaceOperands(RewritePattern):
    """Drops dead operands, and puts in placeholders and new indexes.

    Users of a partial that is left with nothing to bind take its function instead.
    """

    operands: dict[Operation, list[NewOperand]]
    constants: dict[NewConstant, SSAValue] = field(
        default_factory=dict[NewConstant, SSAValue]
    )
    replaced_constants: set[Operation] = field(default_factory=set[Operation])
    empty_partials: dict[Operation, SSAValue] = field(
        default_factory=dict[Operation, SSAValue]
    )
    users_of_empty_partials: set[Operation] = field(default_factory=set[Operation])

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        self.users_of_empty_partials.discard(op)
        old = list(op.operands)
        new = [self._value(v, op, rewriter) for v in self.operands.get(op, old)]
        self.replaced_constants.update(
            v.owner for v in old if isinstance(v.owner, ConstantOp)
        )
        op.operands = new
        rewriter.notify_op_modified(op)
        if isinstance(op, PartialOp) and len(new) == 1 < len(old):
            self.empty_partials[op] = new[0]
            self.users_of_empty_partials.update(use.operation for use in op.result.uses)

    def _value(
        self, operand: NewOperand, user: Operation, rewriter: PatternRewriter
    ) -> SSAValue:
        if not isinstance(operand, NewConstant):
            return self.empty_partials.get(cast(Operation, operand.owner), operand)
        # Only a Depend comes out of order, so it alone cannot use an earlier constant.
        if (made := self.constants.get(operand)) is None or type(user) is DependOp:
            constant = ConstantOp(operand.value, operand.type, unused=operand.unused)
            made = rewriter.insert(constant, InsertPoint.before(user)).result
            self.constants[operand] = made
        return made


@dataclass
class FinishGraph(RewritePattern):
    """Drops dead arguments, and keeps a path from the return to each effect."""

    plan: GraphPlan

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: GraphOp, rewriter: PatternRewriter, /) -> None:
        op.order = None
        if dead := self.plan.dead_arguments:
            op.capture_count -= sum(index < op.capture_count for index in dead)
            set_arguments(op.block, [a for a in op.arguments if a.index not in dead])
            rewriter.notify_op_modified(op)
        if anchored := set(self.plan.anchored):
            end = op.return_op
            for effect in out_of_reach(op, lambda node: node in anchored):
                depend = DependOp((end.value, effect.results[0]), end.value.type)
                end.operands = rewriter.insert(depend, InsertPoint.before(end)).results


@dataclass
class DropStaleTargets(RewritePattern):
    """Drops a call's note of its targets once the note may be untrue."""

    gone: set[str]
    partials_gone: bool

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        targets = op.attributes.get(TARGETS)
        if isinstance(targets, TupleAttr) and any(map(self._is_stale, targets)):
            del op.attributes[TARGETS]
            rewriter.notify_op_modified(op)

    def _is_stale(self, target: Attribute) -> bool:
        if not isinstance(target, CallTargetAttr):
            return True
        return target.graph_name.data in self.gone or (
            self.partials_gone and bool(target.partial)
        )
