"""Leaves broadcasting to the arithmetic, which does it without a copy.

StableHLO and linalg spell out each broadcast, and so hide which constants are biases.
"""

from typing import cast

import numpy as np
from xdsl.ir import Operation, SSAValue

from ....dialect import TensorAttr
from ....dialect.rounding import has_printed_floats, looks_rounded
from ....dialect.weights import weight_of
from ....evaluator.primitives import binary
from ....evaluator.primitives.matching import Match
from ....evaluator.primitives.reshaping import broadcast_to
from ...builder import Builder, dtype_of, static_shape_of
from .rule import Rule, elements_of, rank_of


class MergeBroadcasts(Rule):
    """`BroadcastTo(BroadcastTo(x, a), b)` becomes `BroadcastTo(x, b)`."""

    primitives = (broadcast_to,)

    def rewrite(self, node: Match, b: Builder) -> SSAValue | None:
        inner, shape = (
            self.source(node.x, broadcast_to),
            static_shape_of(node.op.result),
        )
        if inner is None or shape is None or rank_of(inner.x) < 0:
            return None
        return b.apply(broadcast_to, inner.x, shape)


class BroadcastImplicitly(Rule):
    """`x + BroadcastTo(y)` becomes `x + y`, and `x + splat` becomes `x + number`.

    If the other operand does not give the result its shape, a broadcast follows.
    """

    primitives = (
        binary.add,
        binary.sub,
        binary.mul,
        binary.div,
        binary.real_div,
        binary.pow_,
        binary.maximum,
        binary.minimum,
        binary.equal,
        binary.not_equal,
        binary.less,
        binary.less_equal,
        binary.greater,
        binary.greater_equal,
        binary.logical_and,
        binary.logical_or,
    )

    def rewrite(self, node: Match, b: Builder) -> SSAValue | None:
        shape, operands = static_shape_of(node.op.result), [node.x, node.y]
        if not shape or dtype_of(node.x) != dtype_of(node.y):
            return None
        if any(static_shape_of(operand) is None for operand in operands):
            return None
        for index, operand in enumerate(operands):
            is_full = static_shape_of(operands[1 - index]) == shape
            if is_full and (number := _splat_of(operand)) is not None:
                operands[index] = b.constant(number)
            elif small := self._unbroadcast(operand, even_if_shared=is_full):
                operands[index] = small
            else:
                continue
            result = b.node(node.op.primitive, operands)
            is_done = static_shape_of(result) == shape
            return result if is_done else b.apply(broadcast_to, result, shape)
        return None

    def _unbroadcast(self, value: SSAValue, even_if_shared: bool) -> SSAValue | None:
        find = self.source if even_if_shared else self.only_source
        node = find(value, broadcast_to)
        return None if node is None or static_shape_of(node.x) is None else node.x


def _splat_of(value: SSAValue) -> object:
    """The one number of a constant that repeats it, as a tensor of rank 0."""
    array = elements_of(value)
    if array is None or array.size < 2 or any(array.strides) or weight_of(value):
        return None
    number = np.asarray(array.flat[0])
    # A dump has more digits for the elements of a tensor than for a single number.
    is_printed = has_printed_floats(cast(Operation, value.owner))
    if is_printed and looks_rounded(TensorAttr.from_numpy(number)):
        return None
    return number
