"""Removes the `Load`s and the monads that no longer order anything."""

from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import (
    PatternRewriter,
    RewritePattern,
    op_type_rewrite_pattern,
)

from ....dialect import (
    ConstantOp,
    DependOp,
    LoadOp,
    RefType,
    UpdateStateOp,
    marker_of,
)
from ....dialect.types import as_tensor
from ....evaluator.primitives.matching import array_of, is_changed, match
from ....evaluator.primitives.text import DONE, assert_
from ...builder import Builder
from ...state.reads import operands_read
from ..facts import Facts


def drop_idle_state(facts: Facts) -> bool:
    if facts.calls.has_any_effect:
        return facts.sweep(DropLoadOfConstant(), DropTrueAssertion())
    return facts.sweep(DropLoad(), DropOrdering())


class DropLoadOfConstant(RewritePattern):
    """`load(c, u)` becomes `c` for a constant that nothing writes."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: LoadOp, rewriter: PatternRewriter, /) -> None:
        is_constant = isinstance(op.ref.owner, ConstantOp) and _is_tensor(op.ref)
        if is_constant and not is_changed(op.ref) and marker_of(op) is None:
            rewriter.replace(op, [], [op.ref])


class DropTrueAssertion(RewritePattern):
    """An `Assert` of a true constant goes. PyTorch has one in each BatchNorm."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if (node := match(op, assert_)) is None or marker_of(op) is not None:
            return
        condition = array_of(node.condition)
        if condition is not None and condition.size == 1 and condition.all():
            done = Builder.before(op, rewriter).constant(DONE)
            rewriter.replace(op, [], [done])


class DropLoad(RewritePattern):
    """Without effects, `load(w, u)` becomes `w` wherever a Ref does as well."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: LoadOp, rewriter: PatternRewriter, /) -> None:
        if _is_tensor(op.ref) or all(
            use.index in operands_read(use.operation) for use in op.result.uses
        ):
            rewriter.replace(op, [], [op.ref])


class DropOrdering(RewritePattern):
    """Without effects, `update_state(u, x)` becomes `u`, and `depend(x, y)` `x`."""

    @op_type_rewrite_pattern
    def match_and_rewrite(
        self, op: UpdateStateOp | DependOp, rewriter: PatternRewriter, /
    ) -> None:
        rewriter.replace(op, [], [op.operands[0]])


def _is_tensor(value: SSAValue) -> bool:
    return not isinstance(value.type, RefType) and as_tensor(value.type) is not None
