"""Folds tuples, switches, calls and `Depend`s, beyond what `canonicalize` does."""

from xdsl.dialects.builtin import FloatAttr, IntegerAttr
from xdsl.ir import Attribute, SSAValue
from xdsl.pattern_rewriter import (
    PatternRewriter,
    RewritePattern,
    op_type_rewrite_pattern,
)

from ...dialect import (
    CallOp,
    ConstantOp,
    DependOp,
    MakeTupleOp,
    PrimitiveAttr,
    PrimitiveOp,
    SwitchOp,
    TupleAttr,
    TupleGetItemOp,
    apply_primitive,
    marker_of,
)
from ...dialect.applications import without_depends
from ...dialect.nodes import constant_of
from ...evaluator.primitives.identities import stop_gradient
from ...evaluator.primitives.matching import array_of, match
from ..builder import Builder
from ..builder.nodes import tuple_taken_apart
from .fold import replace_by_constant


class FoldTuple(RewritePattern):
    """`make_tuple(1, 2)` becomes a constant; `make_tuple(t[0], t[1])` becomes `t`."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: MakeTupleOp, rewriter: PatternRewriter, /) -> None:
        if op.is_list or marker_of(op) is not None or not op.operands:
            return
        if (whole := tuple_taken_apart(op.operands)) is not None:
            rewriter.replace(op, [], [whole])
            return
        numbers: list[Attribute] = []
        for element in op.operands:
            source = element.owner
            if not isinstance(source, ConstantOp) or source.unused is not None:
                return
            if not isinstance(source.value, IntegerAttr | FloatAttr):
                return
            numbers.append(source.properties["value"])
        replace_by_constant(op, TupleAttr(numbers), rewriter)


class ReadThroughDepend(RewritePattern):
    """`depend(make_tuple(a, b), u)[1]` becomes `depend(make_tuple(a, b)[1], u)`.

    A graph with effects returns its tuple so, and only this lets the read fold.
    """

    @op_type_rewrite_pattern
    def match_and_rewrite(
        self, op: TupleGetItemOp, rewriter: PatternRewriter, /
    ) -> None:
        depend, source = op.input.owner, without_depends(op.input).owner
        if not isinstance(depend, DependOp) or not isinstance(source, MakeTupleOp):
            return
        if source.is_list or constant_of(op.index) is None or op.attributes:
            return
        b = Builder.before(op, rewriter)
        operands = depend.value, op.index
        element = b.add(TupleGetItemOp(operands, op.result.type, location=op.location))
        rewriter.replace(op, [], [b.depend(element.result, depend.attached)])


class DecideSwitch(RewritePattern):
    """Takes the arm that any constant of one element picks, or that both arms are."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: SwitchOp, rewriter: PatternRewriter, /) -> None:
        condition = array_of(op.condition)
        if marker_of(op) is not None:
            return
        if condition is not None and condition.size == 1:
            rewriter.replace(op, [], [op.if_true if condition.item() else op.if_false])
        elif op.if_true is op.if_false:
            rewriter.replace(op, [], [op.if_true])


class ApplyCalledPrimitive(RewritePattern):
    """`call(constant ReLU, x)` becomes `ReLU(x)`."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: CallOp, rewriter: PatternRewriter, /) -> None:
        callee = op.callee.owner
        if (
            not isinstance(callee, ConstantOp)
            or callee.unused
            or marker_of(op) is not None
        ):
            return
        if isinstance(primitive := callee.value, PrimitiveAttr):
            type, location = op.result.type, op.location
            node = apply_primitive(primitive, op.arguments, type, location=location)
            rewriter.replace(op, node)


class DropEmptyDepend(RewritePattern):
    """`depend(x, y)` becomes `x` if `x` waits for all that `y` holds anyway.

    MindSpore leaves such a node behind each operator whose further results go unused:

        %all = LayerNorm(...)
        %y = depend(%all[0], StopGradient(make_tuple(%all[1], %all[2])))
    """

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: DependOp, rewriter: PatternRewriter, /) -> None:
        computed = _whole_of(op.value)
        attached = op.attached
        if stopped := match(attached, stop_gradient):
            attached = stopped.x
        maker = attached.owner
        parts = maker.operands if isinstance(maker, MakeTupleOp) else (attached,)
        if marker_of(op) is None and all(
            constant_of(part) is not None or _whole_of(part) is computed
            for part in parts
        ):
            rewriter.replace(op, [], [op.value])


def _whole_of(value: SSAValue) -> SSAValue:
    """The results of a primitive, if `value` is one of them. Else `value` itself."""
    read = value.owner
    if isinstance(read, TupleGetItemOp) and isinstance(read.input.owner, PrimitiveOp):
        return read.input
    return value
