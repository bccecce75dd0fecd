"""Chains of slices and concatenations."""

from typing import cast

from xdsl.ir import SSAValue

from ....dialect import MakeTupleOp
from ....evaluator.abstract import Shape
from ....evaluator.primitives.joining import concat
from ....evaluator.primitives.matching import Match
from ...builder import Builder, dtype_of, shape_of
from ..movement import (
    SLICES,
    TRANSPOSES,
    Region,
    can_be_named,
    permutation_of,
    region_of,
    reshaped,
    sizes_of,
    sliced,
    span,
    transposed,
)
from .rule import Rule, if_same_type, rank_of


class SliceRule(Rule):
    """A rule for a slice whose region is known."""

    primitives = SLICES

    def rewrite(self, node: Match, b: Builder) -> SSAValue | None:
        region, shape = region_of(node), shape_of(node.op.result)
        if region is None or shape is None:
            return None
        if shape != sizes_of(region, _shape(node.x)) and not can_be_named(shape):
            return None
        if (found := self.origin(node, region)) is None:
            return None
        return reshaped(b, sliced(b, *found), shape)

    def origin(self, node: Match, region: Region) -> tuple[SSAValue, Region] | None:
        """Another tensor, and the region of it that has the same elements."""
        raise NotImplementedError


class DropSlice(SliceRule):
    """`x[:]` becomes `x`."""

    def origin(self, node: Match, region: Region) -> tuple[SSAValue, Region] | None:
        return None if any(region) else (node.x, region)


class MergeSlices(SliceRule):
    """`x[2:8][1:3]` becomes `x[3:5]`."""

    def origin(self, node: Match, region: Region) -> tuple[SSAValue, Region] | None:
        if (inner := _plain_slice(self, node.x)) is None:
            return None
        x, outer = inner
        return x, tuple(
            first or second
            if first is None or second is None
            else span(first[second.start : second.stop : second.step], size)
            for first, second, size in zip(outer, region, _shape(x), strict=True)
        )


class SliceOfConcat(SliceRule):
    """`Concat(a, b)[i:j]` becomes a slice of `a` or `b`, if it lies within that one."""

    def origin(self, node: Match, region: Region) -> tuple[SSAValue, Region] | None:
        joined = self.source(node.x, concat)
        if joined is None or (found := _parts(self, joined)) is None:
            return None
        parts, axis = found
        if (taken := region[axis]) is None:
            return None
        start = 0
        for part in parts:
            size = _shape(part)[axis]
            if size < 0:
                return None
            if start <= taken[0] and taken[-1] < start + size:
                own = range(taken.start - start, taken.stop - start, taken.step)
                return part, (*region[:axis], span(own, size), *region[axis + 1 :])
            start += size
        return None


class FlattenConcat(Rule):
    """`Concat(Concat(a, b), c)` becomes `Concat(a, b, c)`, and `Concat(a)` `a`.

    Empty parts go as well.
    """

    primitives = (concat,)

    def rewrite(self, node: Match, b: Builder) -> SSAValue | None:
        if (found := _parts(self, node)) is None:
            return None
        parts, axis = found
        flat: list[SSAValue] = []
        for part in parts:
            inner = self.only_source(part, concat) if node.xs.has_one_use() else None
            nested = inner and _parts(self, inner)
            if nested and nested[1] == axis and len(nested[0]) <= _WIDEST_NESTED:
                flat += nested[0]
            elif _shape(part)[axis]:
                flat.append(part)
        if len(flat) == 1:
            return if_same_type(flat[0], node)
        return b.apply(concat, flat, axis) if flat and flat != parts else None


_WIDEST_NESTED = 64
"""Without a limit, a chain that appends one part at a time takes quadratic time."""


class JoinSlices(Rule):
    """`Concat(x[0:2], x[2:5], y)` becomes `Concat(x[0:5], y)`."""

    primitives = (concat,)

    def rewrite(self, node: Match, b: Builder) -> SSAValue | None:
        if (found := _parts(self, node)) is None:
            return None
        parts, axis = found
        runs: list[SSAValue | tuple[SSAValue, Region]] = []
        previous = None
        for part in parts:
            piece = _plain_slice(self, part)
            if previous and piece and (both := _adjoined(previous, piece, axis)):
                runs[-1] = previous = both
            else:
                runs.append(part)
                previous = piece
        if len(runs) == len(parts):
            return None
        joined = [sliced(b, *run) if isinstance(run, tuple) else run for run in runs]
        return b.apply(concat, joined, axis)


def _adjoined(
    first: tuple[SSAValue, Region], second: tuple[SSAValue, Region], axis: int
) -> tuple[SSAValue, Region] | None:
    (x, region), (other, following) = first, second
    head, tail = region[axis], following[axis]
    if x is not other or head is None or tail is None:
        return None
    if head.step != 1 or tail.step != 1 or head.stop != tail.start:
        return None
    before, after = region[:axis], region[axis + 1 :]
    if (before, after) != (following[:axis], following[axis + 1 :]):
        return None
    return x, (*before, span(range(head.start, tail.stop), _shape(x)[axis]), *after)


class ConcatOfTransposes(Rule):
    """`Concat(Transpose(a), Transpose(b))` becomes `Transpose(Concat(a, b))`."""

    primitives = (concat,)

    def rewrite(self, node: Match, b: Builder) -> SSAValue | None:
        if (found := _parts(self, node)) is None or not node.xs.has_one_use():
            return None
        parts, axis = found
        moves = [self.only_source(part, *TRANSPOSES) for part in parts]
        orders = {move and permutation_of(move) for move in moves}
        if len(orders) > 1 or not (order := orders.pop()):
            return None
        joined = b.apply(concat, [move.x for move in moves if move], order[axis])
        return transposed(b, joined, order)


def _shape(value: SSAValue) -> Shape:
    return cast(Shape, shape_of(value))


def _plain_slice(rule: Rule, value: SSAValue) -> tuple[SSAValue, Region] | None:
    """The tensor and the region, if `value` is a slice that keeps the axes."""
    node = rule.source(value, *SLICES)
    if node is None or (region := region_of(node)) is None:
        return None
    is_plain = shape_of(value) == sizes_of(region, _shape(node.x))
    return (node.x, region) if is_plain else None


def _parts(rule: Rule, node: Match) -> tuple[list[SSAValue], int] | None:
    """What a Concat joins, and along which axis, if all have its dtype and rank."""
    result, maker = node.op.result, node.xs.owner
    if not isinstance(maker, MakeTupleOp) or (rank := rank_of(result)) < 1:
        return None
    parts = list(maker.operands)
    if rule.facts.calls.has_any_effect and any(map(rule.facts.may_be_changed, parts)):
        return None
    if any(dtype_of(x) != dtype_of(result) or rank_of(x) != rank for x in parts):
        return None
    return parts, node.axis % rank
