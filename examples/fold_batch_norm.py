"""`xdsl-opt` with one more pass, which docs/writing-passes.md explains."""

import numpy as np
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import (
    GreedyRewritePatternApplier,
    PatternRewriteWalker,
    RewritePattern,
    op_type_rewrite_pattern,
)
from xdsl.xdsl_opt_main import xDSLOptMain

from xdsl_anf.dialect import TupleGetItemOp
from xdsl_anf.evaluator.primitives.convolution import bias_add, conv2d
from xdsl_anf.evaluator.primitives.matching import array_of, match
from xdsl_anf.evaluator.primitives.normalisation import batch_norm
from xdsl_anf.evaluator.primitives.options import DataFormat
from xdsl_anf.transforms.builder import Builder


class FoldBatchNorm(RewritePattern):
    """`BatchNorm(Conv2D(x, w))[0]` becomes `BiasAdd(Conv2D(x, w * k), shift)`."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: TupleGetItemOp, rewriter, /):
        norm = match(op.input, batch_norm)
        if not norm or norm.is_training or array_of(op.index) != 0:
            return
        conv = match(norm.x, conv2d)
        if not conv or not norm.x.has_one_use():
            return
        if not conv.data_format == norm.data_format == DataFormat.NCHW:
            return
        weights = norm.scale, norm.bias, norm.moving_mean, norm.moving_variance
        arrays = [array_of(value) for value in (conv.weight, *weights)]
        if any(array is None for array in arrays):
            return
        w, scale, bias, mean, variance = arrays
        k = scale / np.sqrt(variance + norm.epsilon)
        scaled, shift = w * k.reshape(-1, 1, 1, 1), bias - mean * k
        b = Builder.before(conv.op, rewriter)
        y = b.apply(conv2d, conv.x, scaled.astype(w.dtype), **conv.options)
        rewriter.replace(op, [], [b.apply(bias_add, y, shift.astype(w.dtype))])


class FoldBatchNormPass(ModulePass):
    name = "fold-batch-norm"

    def apply(self, ctx, op):
        patterns = GreedyRewritePatternApplier([FoldBatchNorm()])
        PatternRewriteWalker(patterns).rewrite_module(op)


class Opt(xDSLOptMain):
    def register_all_passes(self):
        super().register_all_passes()
        self.register_pass(FoldBatchNormPass.name, lambda: FoldBatchNormPass)


if __name__ == "__main__":
    Opt().run()
