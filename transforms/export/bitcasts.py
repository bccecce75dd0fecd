"""Reinterprets floats and integers by arithmetic, for consumers with no bitcast."""

import numpy as np
from xdsl.ir import SSAValue
from xdsl.pattern_rewriter import (
    PatternRewriter,
    RewritePattern,
    op_type_rewrite_pattern,
)

from ...dialect import PrimitiveOp
from ...dialect.dtypes import float_info
from ...dialect.types import as_tensor
from ...evaluator.primitives import binary, unary
from ...evaluator.primitives.matching import match
from ...evaluator.primitives.reshaping import view_dtype
from ...evaluator.values import INT64, DType
from ..builder import Builder, dtype_of

_WIDE = np.dtype(np.float64)
"""It holds the significand of every float exactly, and every power of two."""


class ExpandBitcast(RewritePattern):
    """`ViewDtype` between a float and an integer of its width becomes arithmetic.

        ViewDtype(bits, Float32)    ->    ±significand * 2^exponent, or inf, or NaN

    Arithmetic cannot see a NaN's sign or payload, so each NaN has the usual bits.
    """

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: PrimitiveOp, rewriter: PatternRewriter, /) -> None:
        view = match(op, view_dtype)
        if view is None or len(view.operands) != len(op.operands):
            return
        old, new = dtype_of(view.x), view.dtype
        if (
            as_tensor(view.x.type) is None
            or old is None
            or old.itemsize != new.itemsize
        ):
            return
        b = Builder.before(op, rewriter)
        if old.kind in "iu" and new.kind in "fV":
            rewriter.replace(op, [], [_from_bits(b, b.cast(view.x, INT64), new)])
        elif old.kind in "fV" and new.kind in "iu":
            rewriter.replace(op, [], [b.cast(_to_bits(b, view.x, old), new)])


def _power_of_two(b: Builder, exponent: SSAValue) -> SSAValue:
    return b.apply(binary.pow_, 2, exponent)


def _from_bits(b: Builder, bits: SSAValue, dtype: DType) -> SSAValue:
    layout = float_info(dtype)

    def field(lowest: int, width: int) -> SSAValue:
        shifted = b.apply(binary.right_shift, bits, lowest)
        return b.cast(b.apply(binary.bitwise_and, shifted, (1 << width) - 1), _WIDE)

    fraction = b.apply(binary.mul, field(0, layout.nmant), 2.0**-layout.nmant)
    biased = field(layout.nmant, layout.nexp)
    significand = b.apply(binary.add, fraction, b.apply(binary.minimum, biased, 1))
    exponent = b.apply(
        binary.add, b.apply(binary.maximum, biased, 1), layout.minexp - 1
    )
    finite = b.apply(binary.mul, significand, _power_of_two(b, exponent))
    is_infinite = b.apply(binary.equal, fraction, 0)
    special = b.apply(binary.select, is_infinite, b.scalar(np.inf, _WIDE), np.nan)
    is_special = b.apply(binary.equal, biased, (1 << layout.nexp) - 1)
    size = b.apply(binary.select, is_special, special, finite)
    sign = b.apply(binary.sub, 1, b.apply(binary.mul, field(layout.bits - 1, 1), 2))
    return b.cast(b.apply(binary.mul, size, sign), dtype)


def _to_bits(b: Builder, x: SSAValue, dtype: DType) -> SSAValue:
    """As a signed `INT64`."""
    layout, x = float_info(dtype), b.cast(x, _WIDE)
    size = b.apply(unary.abs_, x)
    is_finite = b.apply(binary.less, size, np.inf)
    finite = b.apply(binary.select, is_finite, size, 0)

    # The nearest power of two is the right one or the next, however `Log` rounds.
    normal = b.apply(binary.maximum, finite, float(layout.smallest_normal))
    logarithm = b.apply(binary.mul, b.apply(unary.log, normal), float(1 / np.log(2)))
    nearest = b.apply(unary.floor, b.apply(binary.add, logarithm, 0.5))
    is_over = b.apply(binary.less, normal, _power_of_two(b, nearest))
    exponent = b.apply(binary.sub, nearest, b.cast(is_over, _WIDE))

    # The leading 1 of a normal significand adds the 1 that its exponent's field lacks.
    significand = b.apply(binary.real_div, finite, _power_of_two(b, exponent))
    low = b.cast(b.apply(binary.mul, significand, 2.0**layout.nmant), INT64)
    high = b.cast(b.apply(binary.sub, exponent, layout.minexp), INT64)
    bits = b.apply(binary.add, b.apply(binary.mul, high, 1 << layout.nmant), low)

    infinity = (1 << layout.nexp) - 1 << layout.nmant
    nan = b.scalar(infinity | 1 << layout.nmant - 1, INT64)
    special = b.apply(binary.select, b.apply(unary.is_nan, x), nan, infinity)
    bits = b.apply(binary.select, is_finite, bits, special)
    # The angle has the sign of `x`, also where that is -0.
    is_negative = b.apply(binary.less, b.apply(binary.atan2, x, -1), 0)
    negative = b.apply(binary.add, bits, -(1 << layout.bits - 1))
    return b.apply(binary.select, is_negative, negative, bits)
