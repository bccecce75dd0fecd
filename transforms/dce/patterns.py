"""The eliminator's rewrite patterns.

Each may be offered any op, and looks up in the `Plan` what the analyses found for it.
`dce_patterns` gives them in a form that shares a walk with other patterns:

    applier = GreedyRewritePatternApplier([*dce_patterns(module), MyPattern()])
    PatternRewriteWalker(applier).rewrite_module(module)

Graphs and their callers agree again only when the walk is over, so those other patterns
must not look into another graph.
"""

from dataclasses import dataclass, field
from typing import cast

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Block, Operation, SSAValue, SSAValues
from xdsl.pattern_rewriter import (
    PatternRewriter,
    RewritePattern,
    op_type_rewrite_pattern,
)
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialect import (
    CallTargetAttr,
    ConstantOp,
    DependOp,
    GraphOp,
    PartialOp,
    TupleAttr,
)
from ...dialect.internals import set_arguments, set_type
from ...dialect.nodes import TARGETS
from ..analysis.program import Program
from ..rewriting import apply_to
from ..state.reachability import out_of_reach
from .liveness import analyse_liveness
from .placeholders import NewConstant, NewOperand
from .plan import Plan, make_plan


def dce_patterns(module: ModuleOp) -> list[RewritePattern]:
    """Analyses `module`, and gives the patterns that remove what is dead in it."""
    plan = make_plan(analyse_liveness(Program(module)))
    return [EraseDead(plan), PruneGraph(plan)]


def prune(module: ModuleOp) -> None:
    """Does what a walk with `dce_patterns` does, and visits only ops that change."""
    plan = make_plan(analyse_liveness(Program(module)))
    apply_to(ShrinkTypes(plan), list(plan.types))
    apply_to(ShrinkConstant(plan), list(plan.constants))
    apply_to(DropDeadOperands(plan), list(plan.operands))
    users = (u.operation for op in plan.empty_partials for u in op.results[0].uses)
    apply_to(BypassEmptyPartials(plan), dict.fromkeys(users))
    apply_to(
        EraseDead(plan), (op for op in reversed(plan.dead) if op.parent is not None)
    )
    apply_to(RemoveDeadArguments(plan), list(plan.dead_arguments))
    apply_to(DropStaleTargets(plan), plan.with_targets)
    for graph, effects in plan.reached_effects.items():
        _wait_for(graph, effects)
    for graph in plan.changed:
        graph.order = None
    for op in plan.dead:
        if op.parent is None:
            op.results = SSAValues()  # Without this cycle, it is freed at once.


def _wait_for(graph: GraphOp, effects: list[Operation]) -> None:
    """Makes the result depend on those of `effects` that it no longer reaches.

    The writers' `attach_to_result` may read the result out of a tuple, and a second run
    would remove that read if the result is unused.
    """
    end = graph.return_op
    for effect in out_of_reach(graph, set(effects).__contains__):
        depend = DependOp((end.value, effect.results[0]), end.value.type)
        Rewriter.insert_op(depend, InsertPoint.before(end))
        end.operands = depend.results


@dataclass
class _PlannedPattern(RewritePattern):
    plan: Plan


class PruneGraph(_PlannedPattern):
    """Applies the patterns below to a graph's nodes, before a walker gets to them.

    A tuple and its reads must change together, with no other rewrite in between.
    """

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: GraphOp, rewriter: PatternRewriter, /) -> None:
        plan, nodes = self.plan, list(op.body.walk())
        for pattern, subjects in (
            (ShrinkTypes(plan), [op, *nodes]),
            (ShrinkConstant(plan), nodes),
            (DropDeadOperands(plan), nodes),
            (BypassEmptyPartials(plan), nodes),
            (EraseDead(plan), nodes[::-1]),
            (RemoveDeadArguments(plan), [op]),
            (DropStaleTargets(plan), nodes),
        ):
            for subject in subjects:
                if subject.parent is not None:
                    pattern.match_and_rewrite(subject, rewriter)
        if effects := plan.reached_effects.pop(op, None):
            _wait_for(op, effects)


class EraseDead(_PlannedPattern):
    """Erases a dead graph, or a dead node once its last user has let go of it.

    A dead constant that still fills a position is never let go of, and so stays.
    """

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if op in self.plan.dead:
            for result in op.results:
                if result.first_use is not None:
                    return
            rewriter.erase(op)


class ShrinkTypes(_PlannedPattern):
    """Removes the dead slots from the type of a node, or of a graph's arguments.

    %t : tuple<f32, i64>    ->    %t : tuple<i64>
    """

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if (types := self.plan.types.pop(op, None)) is not None:
            for value, type in types:
                set_type(value, type)
            rewriter.notify_op_modified(op)


class ShrinkConstant(_PlannedPattern):
    """`anf.constant (1, 2, 3)` becomes `anf.constant (3)` if only that slot is read."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: ConstantOp, rewriter: PatternRewriter, /) -> None:
        if (value := self.plan.constants.pop(op, None)) is not None:
            op.value = value
            rewriter.notify_op_modified(op)


@dataclass
class DropDeadOperands(_PlannedPattern):
    """Drops dead arguments and elements, fills those that stay, and renumbers reads.

    %t = make_tuple(%dead, %x)          %t = make_tuple(%x)
    %y = %t[1]                    ->    %y = %t[0]
    %z = call %f(%dead, %y)             %z = call %f(%y)
    """

    _made: dict[tuple[Block | None, NewConstant], ConstantOp] = field(
        default_factory=dict[tuple[Block | None, NewConstant], ConstantOp]
    )
    """The new constants. A graph's ops come in order, so later ones can share them."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if (changes := self.plan.operands.pop(op, None)) is None:
            return
        old = list(op.operands)
        new = (changes.get(index, value) for index, value in enumerate(old))
        op.operands = [self._value(v, op, rewriter) for v in new if v is not None]
        rewriter.notify_op_modified(op)
        for index in changes:
            source = old[index].owner
            is_unused = type(source) is ConstantOp and source.result.first_use is None
            if is_unused and source.parent is not None:
                rewriter.erase(cast(Operation, source))

    def _value(
        self, operand: NewOperand, user: Operation, rewriter: PatternRewriter
    ) -> SSAValue:
        if not isinstance(operand, NewConstant):
            return operand
        made = self._made.get(key := (user.parent, operand))
        if made is None or made.parent is None:
            constant = ConstantOp(operand.value, operand.type, unused=operand.unused)
            made = self._made[key] = rewriter.insert(constant, InsertPoint.before(user))
        return made.result


class BypassEmptyPartials(_PlannedPattern):
    """`call(partial(%f, %dead), %x)` becomes `call(%f, %x)`. So for any other user."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        operands = list(map(self._function, op.operands))
        if operands != list(op.operands):
            op.operands = operands
            rewriter.notify_op_modified(op)

    def _function(self, value: SSAValue) -> SSAValue:
        while value.owner in self.plan.empty_partials:
            value = cast(PartialOp, value.owner).function
        return value


class RemoveDeadArguments(_PlannedPattern):
    """`@f[%dead](%x, %unread)` becomes `@f(%x)`, once nothing in it uses them."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: GraphOp, rewriter: PatternRewriter, /) -> None:
        dead = self.plan.dead_arguments.get(op, ())
        if dead and all(argument.first_use is None for argument in dead):
            captures, indexes = op.capture_count, {argument.index for argument in dead}
            if captures:
                op.capture_count -= sum(index < captures for index in indexes)
            set_arguments(op.block, (a for a in op.arguments if a.index not in indexes))
            del self.plan.dead_arguments[op]
            rewriter.notify_op_modified(op)


class DropStaleTargets(_PlannedPattern):
    """Drops MindSpore's note of what a call may reach, once it may be untrue."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        targets = op.attributes.get(TARGETS)
        if isinstance(targets, TupleAttr) and any(map(self._is_stale, targets)):
            del op.attributes[TARGETS]
            rewriter.notify_op_modified(op)

    def _is_stale(self, target: Attribute) -> bool:
        plan = self.plan
        if not isinstance(target, CallTargetAttr):
            return bool(plan.dead_graph_names or plan.empty_partials)
        if target.partial and plan.empty_partials:
            return True
        return target.graph_name.data in plan.dead_graph_names
