"""Replaces scalar primitives by the constants that inference found."""

from xdsl.pattern_rewriter import PatternRewriter, op_type_rewrite_pattern

from ...dialect.applications import PrimitiveOp
from ...dialect.conversion import scalar_attr
from ...evaluator.abstract import ANY, AbstractScalar
from ...evaluator.primitives.matching import definition_of
from ..builder import Builder
from .informed import InformedPattern


class FoldInferredScalars(InformedPattern):
    """Folds a node of known value in every call, unless its primitive has an effect."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: PrimitiveOp, rewriter: PatternRewriter, /) -> None:
        known, definition = self.values.get(op.result), definition_of(op)
        if not isinstance(known, AbstractScalar) or known.value is ANY:
            return
        if definition is not None and not definition.effect:
            b = Builder.before(op, rewriter)
            self.replace(op, b.constant(scalar_attr(known.value, known.type)), rewriter)
