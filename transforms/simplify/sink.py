"""Moves work into the one arm of a branch that needs it.

It goes to the start of the arm, and so runs at most as often as before: nothing moves
into a loop. What a loop's header computes for the exit alone leaves the loop this way.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import (
    PatternRewriter,
    RewritePattern,
    op_type_rewrite_pattern,
)
from xdsl.rewriter import InsertPoint

from ...dialect import (
    FUNC,
    CallOp,
    MakeTupleOp,
    NodeOp,
    PartialOp,
    ReturnOp,
    SwitchLayerOp,
    SwitchOp,
)
from ...dialect.internals import set_arguments
from ...dialect.nodes import MARKER, TARGETS
from ..analysis.control_flow import Bound, as_branch, as_function
from .motion import Mover

_MAX_MOVES = 50_000
"""Work sinks down a nest of branches level by level, and may gather more at each.

That would take quadratic time. So it stays if its size times the depth is above this.
"""


class _Arms(NamedTuple):
    """Where the functions are that a branch chooses from."""

    choice: SwitchOp | SwitchLayerOp
    holder: SwitchOp | MakeTupleOp
    places: range
    """The operands of `holder` that are arms."""

    def replace(
        self,
        new_arm: Callable[[SSAValue], SSAValue],
        call: CallOp,
        rewriter: PatternRewriter,
    ) -> None:
        """The choice first moves down to `call`, so new arms may use its arguments."""
        for op in dict.fromkeys((self.holder, self.choice)):
            op.detach()
            rewriter.insert(op, InsertPoint.before(call))
        self.holder.operands = [
            new_arm(value) if place in self.places else value
            for place, value in enumerate(self.holder.operands)
        ]


def _arms_of(call: CallOp) -> _Arms | None:
    """None unless `call` is a branch, and alone uses its choice."""
    choice = call.callee.owner
    if (
        not isinstance(choice, SwitchOp | SwitchLayerOp)
        or not call.callee.has_one_use()
    ):
        return None
    if MARKER in call.attributes or MARKER in choice.attributes:
        return None
    if isinstance(choice, SwitchOp):
        return _Arms(choice, choice, range(1, 3))
    layers = choice.branches.owner
    if isinstance(layers, MakeTupleOp) and layers.result.has_one_use():
        return _Arms(choice, layers, range(len(layers.operands)))
    return None


@dataclass
class SinkIntoArms(RewritePattern):
    """Moves the work that is bound to one arm into its graph.

        %y = Exp(%x)                          @f(%x) {
        switch(%c, partial(@f, %y), @g)()       %y = Exp(%x)
                                        ->      ...
        @f(%y) { ... }                        switch(%c, partial(@f, %x), @g)()

    A graph that has other uses stays as it is: a new arm does the work and calls it.
    """

    mover: Mover

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: CallOp, rewriter: PatternRewriter, /) -> None:
        if (arms := _arms_of(op)) is None:
            return
        _, holder, places = arms
        facts, operands = self.mover.facts, list(holder.operands)
        left_over: list[Operation] = []
        for place in places:
            function = operands[place]
            if not (work := self.mover.work_for(function, op)):
                continue
            arm = as_function(function, facts.graphs)
            if arm and len(work) * (facts.depths.get(arm.graph, 1) - 1) > _MAX_MOVES:
                continue
            if arm and facts.is_only_use(function) and _fits(arm, op):
                left_over += (binders := _binders(function))
                work = [node for node in work if node not in binders]
                operands[place] = self._extend(arm, work, holder, rewriter)
            else:
                operands[place] = self._wrap(work, op, holder, rewriter)
        if operands != list(holder.operands):
            holder.operands = operands
            op.attributes.pop(TARGETS, None)
            rewriter.notify_op_modified(holder)
            for binder in left_over:
                rewriter.erase(binder)

    def _extend(
        self, arm: Bound, work: list[NodeOp], user: Operation, rewriter: PatternRewriter
    ) -> SSAValue:
        graph, had_captures = arm.graph, bool(arm.graph.capture_count)
        bound: dict[SSAValue, SSAValue] = dict(
            zip(graph.arguments, arm.arguments, strict=False)
        )
        for op in graph.block.ops:
            if not bound.keys().isdisjoint(op.operands):
                op.operands = [bound.get(value, value) for value in op.operands]
        set_arguments(graph.block, graph.arguments[len(bound) :])
        graph.capture_count = 0
        self.mover.move(work, graph)
        return self.mover.close(graph, user, rewriter, lift=not had_captures)

    def _wrap(
        self,
        work: list[NodeOp],
        call: CallOp,
        user: Operation,
        rewriter: PatternRewriter,
    ) -> SSAValue:
        types = [argument.type for argument in call.arguments]
        graph = self.mover.new_graph("arm", types, call, rewriter)
        self.mover.move(work, graph)
        inner = CallOp(
            work[-1], graph.arguments, call.result.type, location=call.location
        )
        graph.block.add_ops([inner, ReturnOp(inner, location=call.location)])
        return self.mover.close(graph, user, rewriter, lift=True)


def _fits(arm: Bound, call: CallOp) -> bool:
    return len(arm.arguments) + len(call.arguments) == len(arm.graph.arguments)


def _binders(function: SSAValue) -> list[Operation]:
    """The partials that make `function`, outermost first, and then its closure."""
    binders: list[Operation] = []
    while isinstance(op := function.owner, Operation):
        binders.append(op)
        if not isinstance(op, PartialOp):
            break
        function = op.function
    return binders


@dataclass
class BindArgumentsToArms(RewritePattern):
    """Gives each arm its own arguments, if one is work that some arm ignores.

        switch(%c, @f, @g)(%y)    ->    switch(%c, partial(@f, %y), partial(@g, %y))()

    The eliminator then drops it from that arm, which lets it sink into the other.
    """

    mover: Mover

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: CallOp, rewriter: PatternRewriter, /) -> None:
        if not (arguments := op.arguments) or (arms := _arms_of(op)) is None:
            return
        branch = as_branch(op, self.mover.facts.graphs)
        if branch is None or not any(
            any(arm.graph.arguments[index].first_use is None for arm in branch.arms)
            and self.mover.work_for(argument, op)
            for index, argument in enumerate(arguments, -len(arguments))
        ):
            return

        def bind(function: SSAValue) -> SSAValue:
            partial = PartialOp([function, *arguments], FUNC, location=op.location)
            return rewriter.insert(partial, InsertPoint.before(arms.holder)).result

        arms.replace(bind, op, rewriter)
        op.operands = [op.callee]
        op.attributes.pop(TARGETS, None)
        rewriter.notify_op_modified(op)


@dataclass
class SwitchToBranch(RewritePattern):
    """Computes only the value that a switch picks.

    %a = Exp(%x)                    @then(%x) { return Exp(%x) }
    %b = Log(%x)              ->    @else(%x) { return Log(%x) }
    %y = switch(%c, %a, %b)         %y = switch(%c, partial(@then, %x), ...)()
    """

    mover: Mover

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: SwitchOp, rewriter: PatternRewriter, /) -> None:
        if MARKER in op.attributes or any(
            isinstance(use.operation, CallOp | PartialOp) and use.index == 0
            for use in op.result.uses
        ):
            return
        mover, values = self.mover, op.operands[1:]
        works = [mover.work_for(value, op) for value in values]
        if not any(works):
            return
        arms: list[SSAValue] = []
        for role, value, work in zip(("then", "else"), values, works, strict=True):
            graph = mover.new_graph(role, (), op, rewriter)
            graph.block.add_op(ReturnOp(value, location=op.location))
            mover.move(work, graph)
            arms.append(mover.close(graph, op, rewriter, lift=True))
        choice = SwitchOp([op.condition, *arms], FUNC, location=op.location)
        call = CallOp(choice, (), op.result.type, location=op.location)
        rewriter.replace(op, [choice, call])


@dataclass
class CallInArms(RewritePattern):
    """Calls the function that a branch gives inside each arm, where it is known.

    %f = switch(%c, @a, @b)()          @a2(%x) { return @a()(%x) }
    %y = %f(%x)                  ->    %y = switch(%c, partial(@a2, %x), ...)()
    """

    mover: Mover

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: CallOp, rewriter: PatternRewriter, /) -> None:
        mover, first = self.mover, op.callee.owner
        if not isinstance(first, CallOp) or not op.callee.has_one_use():
            return
        if MARKER in op.attributes or not mover.can_wait(first, op):
            return
        arms = _arms_of(first)
        if arms is None or as_branch(first, mover.facts.graphs) is None:
            return

        def arm(function: SSAValue) -> SSAValue:
            graph, location = mover.new_graph("arm", (), op, rewriter), op.location
            chosen = CallOp(
                function, first.arguments, first.result.type, location=location
            )
            called = CallOp(chosen, op.arguments, op.result.type, location=location)
            graph.block.add_ops([chosen, called, ReturnOp(called, location=location)])
            return mover.close(graph, arms.holder, rewriter, lift=True)

        arms.replace(arm, op, rewriter)
        rewriter.replace(
            op, CallOp(arms.choice, (), op.result.type, location=op.location)
        )
        rewriter.erase(first)
