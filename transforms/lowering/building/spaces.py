"""A nest of loops, evaluated for all of its points at once.

A scalar of the loop body is then a *lane*: a tensor that broadcasts to the sizes of the
loops, with size 1 along each loop that it does not depend on.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineBinaryOpKind,
    AffineConstantExpr,
    AffineDimExpr,
    AffineExpr,
)

from . import shapes
from .converter import Converter
from .shapes import Size
from .values import Unsupported, Value

Access = Sequence[AffineExpr]
"""For each axis of a tensor, the index that a point of the loops reads or writes."""


@dataclass(frozen=True)
class Labelled:
    """A tensor, and the loop that each axis follows: None for an axis of size 1."""

    value: Value
    labels: tuple[int | None, ...]

    @property
    def loops(self) -> list[int]:
        return [label for label in self.labels if label is not None]


def loops_in(expression: AffineExpr) -> set[int]:
    return {e.position for e in expression.dfs() if isinstance(e, AffineDimExpr)}


def along(loops: Iterable[int]) -> Access:
    return [AffineDimExpr(loop) for loop in loops]


def evaluate(
    b: Converter, expression: AffineExpr, variable: Callable[[AffineExpr], Size]
) -> Size:
    """An affine expression, given the value of each of its dimensions and symbols."""
    if isinstance(expression, AffineConstantExpr):
        return expression.value
    if not isinstance(expression, AffineBinaryOpExpr):
        return variable(expression)
    x, y = (evaluate(b, side, variable) for side in (expression.lhs, expression.rhs))
    if expression.kind is AffineBinaryOpKind.Add:
        return shapes.add(b, x, y)
    if expression.kind is AffineBinaryOpKind.Mul:
        return shapes.multiply(b, x, y)
    if expression.kind is AffineBinaryOpKind.CeilDiv:
        x = shapes.add(b, x, shapes.add(b, y, -1))
    quotient = b.apply("FloorDiv", shapes.as_value(b, x), y)
    if expression.kind is AffineBinaryOpKind.Mod:
        return b.apply("Sub", x, b.apply("Mul", quotient, y))
    return quotient


class Space:
    def __init__(
        self, b: Converter, sizes: Sequence[Size], fixed: Mapping[int, Value] = {}
    ) -> None:
        """`fixed` gives the index of each loop that is visited one step at a time."""
        self.b = b
        self.sizes = [1 if n in fixed else size for n, size in enumerate(sizes)]
        self.fixed = fixed
        self._origins: dict[Value, Labelled] = {}

    @classmethod
    def over(
        cls, b: Converter, count: int, operands: Iterable[tuple[Value, Access]]
    ) -> Self:
        """`count` loops, each as long as an axis that follows it."""
        sizes: list[Size | None] = [None] * count
        for value, access in operands:
            if len(access) != len(value.shape):
                raise Unsupported(f"{value.type.attribute} has not {len(access)} axes")
            for axis, index in enumerate(access):
                if not isinstance(index, AffineDimExpr):
                    continue
                known, size = sizes[index.position], value.shape[axis]
                if isinstance(known, int) and size not in (-1, known):
                    raise Unsupported(f"one of its loops has sizes {known} and {size}")
                if known is None or size >= 0:
                    sizes[index.position] = shapes.size_of(b, value, axis)
        if None in sizes:
            raise Unsupported("no operand gives the size of one of its loops")
        return cls(b, [size for size in sizes if size is not None])

    def varying(self, loops: Iterable[int]) -> list[int]:
        return [loop for loop in sorted(loops) if self.sizes[loop] != 1]

    def absent_from(self, access: Access) -> list[int]:
        """The loops over which an output with this access is reduced."""
        present = {loop for index in access for loop in loops_in(index)}
        return self.varying(set(range(len(self.sizes))) - present)

    def labelled(self, lane: Value) -> Labelled:
        """A lane in the layout that it came in, which may save a transposition."""
        if (origin := self._origins.get(lane)) is not None:
            return origin
        loops = range(len(self.sizes) - len(lane.shape), len(self.sizes))
        labels = zip(loops, lane.shape, strict=True)
        return Labelled(
            lane, tuple(None if 1 in (n, self.sizes[i]) else i for i, n in labels)
        )

    def is_computed(self, lane: Value) -> bool:
        return lane not in self._origins

    def lane(self, tensor: Labelled) -> Value:
        # Leading axes of size 1 stay, as the output is likely to have them too.
        first = min([max(len(self.sizes) - len(tensor.labels), 0), *tensor.loops])
        loops = range(first, len(self.sizes))
        lane = self.arrange(tensor, [[loop] for loop in loops])
        self._origins[lane] = tensor
        return lane

    def arrange(self, tensor: Labelled, groups: Sequence[Sequence[int]]) -> Value:
        """One axis for each group of loops, without those that `tensor` lacks."""
        b, labels = self.b, tensor.labels
        groups = [[loop for loop in group if loop in labels] for group in groups]
        wanted = (labels.index(loop) for group in groups for loop in group)
        order = [i if loop is None else next(wanted) for i, loop in enumerate(labels)]
        value = shapes.transpose(b, tensor.value, order)
        sizes = [shapes.multiply(b, *(self.sizes[n] for n in g)) for g in groups]
        in_place = groups == [[] if labels[i] is None else [labels[i]] for i in order]
        # An axis of size 1 must be known to be so, or it would pass for a loop's.
        if in_place and value.shape == shapes.static_shape(sizes):
            return value
        return shapes.reshape(b, value, sizes)

    def stretch(self, lane: Value, loops: Iterable[int]) -> Value:
        """`lane` at its full size along `loops`."""
        present = set(self.labelled(lane).loops)
        wanted = present.union(self.varying(loops))
        if wanted == present:
            return lane
        sizes = [size if n in wanted else 1 for n, size in enumerate(self.sizes)]
        return shapes.broadcast(self.b, lane, sizes)

    def index(self, index: AffineExpr) -> Value:
        """The lane of an affine function of the loop indices."""
        return shapes.as_value(self.b, evaluate(self.b, index, self._counter))

    def _counter(self, index: AffineExpr) -> Size:
        if not isinstance(index, AffineDimExpr) or index.position >= len(self.sizes):
            raise Unsupported(f"{index} is not one of its loops")
        loop = index.position
        if self.sizes[loop] == 1:
            return self.fixed.get(loop, 0)
        return self.lane(Labelled(shapes.iota(self.b, self.sizes[loop]), (loop,)))

    def read(self, value: Value, access: Access) -> Value:
        """The lane of the elements of `value` that the points read."""
        b = self.b
        if (scalar := shapes.uniform(b, value)) is not None:
            return scalar
        loops = [self.varying(loops_in(index)) for index in access]
        if sum(map(len, loops)) != len({loop for some in loops for loop in some}):
            return shapes.gather(b, value, [self.index(index) for index in access])
        labels: list[int | None] = []
        for index, some in zip(access, loops, strict=True):
            whole = (
                isinstance(index, AffineDimExpr) and index.position not in self.fixed
            )
            if whole or (not some and value.shape[len(labels)] == 1):
                labels.append(some[0] if some else None)
                continue
            positions = self.labelled(self.index(index))
            indices = self.arrange(positions, [[loop] for loop in positions.loops])
            value = shapes.take(b, value, indices, len(labels))
            labels += positions.loops
        return self.lane(Labelled(value, tuple(labels)))

    def write(self, lane: Value, output: Value, access: Access) -> Value:
        """`output` with the elements that the points write replaced by `lane`."""
        b = self.b
        groups = [self.varying(loops_in(index)) for index in access]
        loops = [loop for group in groups for loop in group]
        covered = len(loops) == len(set(loops)) and all(
            isinstance(index, AffineDimExpr) or (not group and size == 1)
            for index, group, size in zip(access, groups, output.shape, strict=True)
        )
        if covered:
            tensor = self.labelled(lane)
            value = shapes.uniform(b, lane) or self.arrange(tensor, groups)
            if value.shape and len(tensor.loops) == len(loops):
                return value
            sizes = [self.sizes[group[0]] if group else 1 for group in groups]
            return shapes.broadcast(b, value, sizes)
        if not all(map(_never_repeats, access)):
            raise Unsupported("several of its points may write one element")
        return shapes.scatter(b, output, [self.index(index) for index in access], lane)

    def fill(self, lane: Value, loops: Iterable[int]) -> Value:
        """`lane` as a tensor with one axis for each of `loops`."""
        loops = list(loops)
        return self.arrange(
            self.labelled(self.stretch(lane, loops)), [[n] for n in loops]
        )


def _never_repeats(index: AffineExpr) -> bool:
    """Whether it is `a * loop + b` with `a` not 0, or a constant."""
    parts = list(index.dfs())
    linear = (AffineBinaryOpKind.Add, AffineBinaryOpKind.Mul)
    return sum(isinstance(part, AffineDimExpr) for part in parts) <= 1 and all(
        part.kind in linear and part.rhs != AffineConstantExpr(0)
        for part in parts
        if isinstance(part, AffineBinaryOpExpr)
    )


def rearrange(b: Converter, x: Value, layout: str, groups: Sequence[str]) -> Value:
    """`x`, whose axes are the letters of `layout`, with an axis for each of `groups`.

    `rearrange(b, x, "hwcm", ["cm", "", "h", "w"])` merges two axes and adds one.
    """
    if len(layout) != len(x.shape):
        raise Unsupported(f"{x.type.attribute} has not {len(layout)} axes")
    axes = [[layout.index(a) for a in group if a in layout] for group in groups]
    moved = shapes.transpose(b, x, [axis for group in axes for axis in group])
    if all(len(group) == 1 for group in axes):
        return moved
    sizes = shapes.sizes_of(b, x)
    merged = [shapes.multiply(b, *(sizes[axis] for axis in group)) for group in axes]
    return shapes.reshape(b, moved, merged)
