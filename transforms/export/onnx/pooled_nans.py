"""The maximum of a window with a NaN, for a program that was lowered from MLIR."""

import numpy as np
from xdsl.pattern_rewriter import (
    PatternRewriter,
    RewritePattern,
    op_type_rewrite_pattern,
)

from ....dialect import PrimitiveOp
from ....evaluator.primitives import binary, unary
from ....evaluator.primitives.common.numbers import is_floating
from ....evaluator.primitives.matching import match
from ....evaluator.primitives.pooling import max_pool
from ....evaluator.values import BOOL
from ...builder import Builder, dtype_of


class KeepPooledNaN(RewritePattern):
    """ONNX's `MaxPool` may pass over a NaN, where JAX and PyTorch give it.

    MaxPool(x)    ->    Select(MaxPool(IsNan(x)), NaN, MaxPool(x))
    """

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: PrimitiveOp, rewriter: PatternRewriter, /) -> None:
        pool = match(op, max_pool)
        if pool is None or (dtype := dtype_of(pool.x)) is None:
            return
        if not is_floating(dtype):
            return
        b = Builder.before(op, rewriter)
        marks = b.cast(b.apply(unary.is_nan, pool.x), dtype)
        has_nan = b.cast(b.apply(max_pool, marks, **pool.options), BOOL)
        largest = b.apply(max_pool, pool.x, **pool.options)
        result = b.apply(binary.select, has_nan, b.scalar(np.nan, dtype), largest)
        rewriter.replace(op, [], [result])
