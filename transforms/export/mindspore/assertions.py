"""Assertions in a model with a dynamic input, where MindSpore cannot type `Assert`."""

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.pattern_rewriter import (
    PatternRewriter,
    RewritePattern,
    op_type_rewrite_pattern,
)

from ....dialect import PrimitiveOp, UpdateStateOp, entry_of
from ....evaluator.primitives.binary import select
from ....evaluator.primitives.statistics import check_numerics
from ...builder import Builder, dtype_of, static_shape_of


def has_dynamic_input(module: ModuleOp) -> bool:
    entry = entry_of(module)
    return entry is not None and any(
        dtype_of(parameter) is not None and static_shape_of(parameter) is None
        for parameter in entry.arguments
    )


class AssertByCheckingNumerics(RewritePattern):
    """Assert(holds, data, io)    ->    CheckNumerics(Select(holds, 0, NaN))"""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: PrimitiveOp, rewriter: PatternRewriter, /) -> None:
        if op.prim.prim_name != "Assert" or not op.operands:
            return
        holds, users = op.operands[0], (use.operation for use in op.result.uses)
        if dtype_of(holds) != np.dtype(bool) or not all(
            isinstance(u, UpdateStateOp) for u in users
        ):
            return
        b = Builder.before(op, rewriter)
        fine, wrong = (b.scalar(number, np.dtype(np.float32)) for number in (0, np.nan))
        checked = b.apply(check_numerics, b.apply(select, holds, fine, wrong))
        rewriter.replace(op, [], [checked])
