"""What the patterns share: the inferred values, and inserting nodes."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from ...dialect.applications import apply_primitive
from ...dialect.dtypes import DTYPE_BY_NUMPY
from ...dialect.nodes import ConstantOp, NodeOp
from ...dialect.primitive import PrimitiveAttr
from ...evaluator.abstract import UNKNOWN, Abstract
from ...evaluator.primitives.registry import is_white_listed
from ...evaluator.values import DType


@dataclass
class InformedPattern(RewritePattern):
    values: dict[SSAValue, Abstract]

    def known(self, operands: Sequence[SSAValue]) -> list[Abstract]:
        return [self.values.get(operand, UNKNOWN) for operand in operands]

    def replace(self, op: NodeOp, new: SSAValue, rewriter: PatternRewriter) -> None:
        """Replaces `op`, and keeps what is known of it for the nodes that follow."""
        self.values.setdefault(new, self.values.get(op.result, UNKNOWN))
        rewriter.replace(op, [], [new])


@dataclass(frozen=True)
class Builder:
    """Inserts nodes before `op`, with its source line."""

    rewriter: PatternRewriter
    op: Operation
    typed_primitives: bool
    """Whether the module's primitives have a `prim_type`, as in 1.x."""

    def constant(self, value: object) -> SSAValue:
        return self.rewriter.insert(ConstantOp(value)).result

    def apply(self, name: str, *operands: SSAValue) -> SSAValue:
        if not self.typed_primitives:
            primitive = PrimitiveAttr(name, prim_type=None)
        elif is_white_listed(name):
            primitive = PrimitiveAttr(name)
        else:
            primitive = PrimitiveAttr(name, kind="PrimitivePy", prim_type=2)
        node = apply_primitive(primitive, operands, location=self.op.location)
        return self.rewriter.insert(node).result

    def cast(self, value: SSAValue, dtype: DType) -> SSAValue:
        return self.apply("Cast", value, self.constant(DTYPE_BY_NUMPY[dtype].type))
