"""Erases what tracing made in case it was needed."""

from xdsl.dialects import func, tensor
from xdsl.rewriter import Rewriter

from ....dialect import NodeOp
from ...analysis.effects import has_effect


def erase_unused(function: func.FuncOp) -> None:
    """Such as the read of a result that nothing uses, or a flag that nothing tests."""
    for op in list(function.body.walk(reverse=True)):
        is_pure = isinstance(op, tensor.CastOp) or (
            isinstance(op, NodeOp) and not has_effect(op)
        )
        if is_pure and op.results[0].first_use is None:
            Rewriter.erase_op(op)
