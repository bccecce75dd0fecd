"""Chains of reshapes and transposes."""

from itertools import chain

from xdsl.ir import SSAValue

from ....evaluator.abstract import Shape
from ....evaluator.primitives import reductions
from ....evaluator.primitives.matching import Match
from ....evaluator.primitives.reshaping import reshape
from ...builder import Builder, shape_of, static_shape_of
from ..movement import (
    RESHAPES,
    TRANSPOSES,
    can_be_named,
    inverse,
    permutation_of,
    reshaped,
    transposed,
)
from .rule import Rule, if_same_type, rank_of

_REDUCTIONS = (
    reductions.reduce_sum,
    reductions.reduce_mean,
    reductions.reduce_max,
    reductions.reduce_min,
)


class DropReshape(Rule):
    """A reshape to the shape that `x` has becomes `x`."""

    primitives = RESHAPES

    def rewrite(self, node: Match, b: Builder) -> SSAValue | None:
        return if_same_type(node.x, node) if can_be_named(shape_of(node.x)) else None


class MergeReshapes(Rule):
    """`Reshape(Reshape(x, a), b)` becomes `Reshape(x, b)`, however each is spelled."""

    primitives = RESHAPES

    def rewrite(self, node: Match, b: Builder) -> SSAValue | None:
        inner, result = self.source(node.x, *RESHAPES), node.op.result
        if inner is None or rank_of(inner.x) < 0:
            return None
        if node.definition is reshape and len(node.operands) == 2:
            return b.node(node.op.primitive, [inner.x, node.operands[1]], result.type)
        shape = shape_of(result)
        return b.apply(reshape, inner.x, shape) if can_be_named(shape) else None


class KeepReducedAxes(Rule):
    """A reshape that puts back the axes of a reduction becomes its `keep_dims`."""

    primitives = RESHAPES

    def rewrite(self, node: Match, b: Builder) -> SSAValue | None:
        inner = self.only_source(node.x, *_REDUCTIONS)
        if inner is None or inner.keep_dims or not inner.axis:
            return None
        if not (old := shape_of(inner.x)) or not can_be_named(shape_of(node.op.result)):
            return None
        axes = {axis % len(old) for axis in inner.axis}
        kept = tuple(1 if axis in axes else size for axis, size in enumerate(old))
        if shape_of(node.op.result) != kept:
            return None
        return b.apply(inner.definition, inner.x, inner.axis, keep_dims=True)


class MergeTransposes(Rule):
    """`Transpose(Transpose(x, p), q)` becomes `Transpose(x, p[q])`."""

    primitives = TRANSPOSES

    def rewrite(self, node: Match, b: Builder) -> SSAValue | None:
        if (inner := self.source(node.x, *TRANSPOSES)) is None:
            return None
        first, second = permutation_of(inner), permutation_of(node)
        if first is None or second is None:
            return None
        return transposed(b, inner.x, tuple(first[axis] for axis in second))


class TransposeToReshape(Rule):
    """A transpose that moves only axes of size 1 leaves the elements in their order."""

    primitives = TRANSPOSES

    def rewrite(self, node: Match, b: Builder) -> SSAValue | None:
        order, old, new = (
            permutation_of(node),
            shape_of(node.x),
            shape_of(node.op.result),
        )
        if order is None or old is None or new is None:
            return None
        if list(order) == sorted(order):
            return if_same_type(node.x, node)
        long_axes = [axis for axis in order if old[axis] != 1]
        if long_axes != sorted(long_axes) or not can_be_named(new):
            return None
        return b.apply(reshape, node.x, new)


class MergeTransposesAroundReshape(Rule):
    """`Transpose(Reshape(Transpose(x)))` needs only one transpose.

    That holds if the reshape only splits axes, so that it can come first, or only
    merges them, so that it can come last.
    """

    primitives = TRANSPOSES

    def rewrite(self, node: Match, b: Builder) -> SSAValue | None:
        middle = self.only_source(node.x, *RESHAPES)
        inner = middle and self.only_source(middle.x, *TRANSPOSES)
        if middle is None or inner is None:
            return None
        first, second = permutation_of(inner), permutation_of(node)
        old, new = static_shape_of(middle.x), static_shape_of(node.x)
        if not first or not second or not old or not new or 0 in old:
            return None
        if (parts := _parts_of_axes(old, new)) is not None:
            axes = list(chain(*(parts[first.index(a)] for a in range(len(first)))))
            x = reshaped(b, inner.x, tuple(new[axis] for axis in axes))
            return transposed(b, x, tuple(map(axes.index, second)))
        if (parts := _parts_of_axes(new, old)) is not None:
            order = tuple(first[part] for axis in second for part in parts[axis])
            x = transposed(b, inner.x, order)
            return reshaped(b, x, tuple(new[axis] for axis in second))
        return None


class MergeReshapesAroundTranspose(Rule):
    """`Reshape(Transpose(Reshape(x)))` needs only one reshape.

    That holds if either of them does no more than add or drop axes of size 1.
    """

    primitives = RESHAPES

    def rewrite(self, node: Match, b: Builder) -> SSAValue | None:
        middle = self.only_source(node.x, *TRANSPOSES)
        inner = middle and self.only_source(middle.x, *RESHAPES)
        if middle is None or inner is None or not (order := permutation_of(middle)):
            return None
        first, second = static_shape_of(inner.x), static_shape_of(middle.x)
        third, last = static_shape_of(node.x), static_shape_of(node.op.result)
        if not (first and second and third and last) or 0 in first:
            return None
        if (axes := _same_long_axes(second, first)) is not None:
            units = [axis for axis, size in enumerate(first) if size == 1]
            own = (*units, *(axes[axis] for axis in order if axis in axes))
            return reshaped(b, transposed(b, inner.x, own), last)
        if (axes := _same_long_axes(third, last)) is not None:
            units = [axis for axis, size in enumerate(last) if size == 1]
            back = (*units, *(axes[axis] for axis in inverse(order) if axis in axes))
            x = reshaped(b, inner.x, tuple(last[axis] for axis in back))
            return transposed(b, x, inverse(back))
        return None


def _same_long_axes(shape: Shape, other: Shape) -> dict[int, int] | None:
    """Where `other` has each axis of `shape`, if they differ only in axes of size 1."""
    own, others = ([i for i, n in enumerate(s) if n != 1] for s in (shape, other))
    if [shape[axis] for axis in own] != [other[axis] for axis in others]:
        return None
    return dict(zip(own, others, strict=True))


def _parts_of_axes(coarse: Shape, fine: Shape) -> list[range] | None:
    """For each axis of `coarse`, the axes of `fine` that it is split into."""
    parts: list[range] = []
    end = 0
    for size in coarse:
        start, product = end, 1
        while product < size and end < len(fine):
            product, end = product * fine[end], end + 1
        if product != size:
            return None
        parts.append(range(start, end))
    parts[-1] = range(parts[-1].start, len(fine))  # Any that are left have size 1.
    return parts
