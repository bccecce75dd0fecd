"""What the patterns share: the values that inference has found."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.ir import SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from ...dialect.nodes import NodeOp
from ...dialect.types import UNKNOWN as UNKNOWN_TYPE
from ...evaluator.abstract import UNKNOWN, Abstract
from ...evaluator.primitives.creation import cast
from ...evaluator.values import DType
from ..builder import Builder


@dataclass
class InformedPattern(RewritePattern):
    values: dict[SSAValue, Abstract]

    def known(self, operands: Sequence[SSAValue]) -> list[Abstract]:
        return [self.values.get(operand, UNKNOWN) for operand in operands]

    def replace(self, op: NodeOp, new: SSAValue, rewriter: PatternRewriter) -> None:
        """Replaces `op`, and keeps what is known of it for the nodes that follow."""
        self.values.setdefault(new, self.values.get(op.result, UNKNOWN))
        rewriter.replace(op, [], [new])


def untyped_cast(b: Builder, value: SSAValue, dtype: DType) -> SSAValue:
    """The declared type of `value` may be out of date, so the next round types this."""
    return b.apply(cast, value, dtype, result_type=UNKNOWN_TYPE)
