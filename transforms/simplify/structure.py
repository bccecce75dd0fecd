"""Folds tuples and `Depend`s. `canonicalization.py` has the rest of the structure."""

from xdsl.dialects.builtin import FloatAttr, IntegerAttr
from xdsl.pattern_rewriter import (
    PatternRewriter,
    RewritePattern,
    op_type_rewrite_pattern,
)

from ...dialect import (
    ConstantOp,
    DependOp,
    MakeTupleOp,
    TupleAttr,
    TupleGetItemOp,
    marker_of,
)
from ...dialect.nodes import constant_of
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
        elif all(_is_number(element.owner) for element in op.operands):
            value = TupleAttr(constant_of(element) for element in op.operands)
            replace_by_constant(op, value, rewriter)


def _is_number(op: object) -> bool:
    return (
        isinstance(op, ConstantOp)
        and op.unused is None
        and isinstance(op.value, IntegerAttr | FloatAttr)
    )


class ReadThroughDepend(RewritePattern):
    """`depend(make_tuple(a, b), u)[1]` becomes `depend(make_tuple(a, b)[1], u)`.

    A graph with effects returns its tuple so, and only this lets the read fold.
    """

    @op_type_rewrite_pattern
    def match_and_rewrite(
        self, op: TupleGetItemOp, rewriter: PatternRewriter, /
    ) -> None:
        depend = source = op.input.owner
        while isinstance(source, DependOp):
            source = source.value.owner
        if not isinstance(depend, DependOp) or not isinstance(source, MakeTupleOp):
            return
        if source.is_list or constant_of(op.index) is None or op.attributes:
            return
        b = Builder.before(op, rewriter)
        operands = depend.value, op.index
        element = b.add(TupleGetItemOp(operands, op.result.type, location=op.location))
        rewriter.replace(op, [], [b.depend(element.result, depend.attached)])


class DropEmptyDepend(RewritePattern):
    """`depend(x, y)` becomes `x` if `y` is a constant or `x`: it waits for nothing."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: DependOp, rewriter: PatternRewriter, /) -> None:
        is_empty = op.attached is op.value or constant_of(op.attached) is not None
        if is_empty and marker_of(op) is None:
            rewriter.replace(op, [], [op.value])
