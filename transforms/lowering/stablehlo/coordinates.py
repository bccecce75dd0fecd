"""Where the windows of a `gather` or a `scatter` lie, which is known only at run time.

There is a tensor of coordinates for just the axes that need one. Along the others,
whole rows move.
"""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

from ....dialect.external.stablehlo.indexing import (
    Indexing,
)
from ..building import shapes
from ..building.converter import Converter
from ..building.shapes import Size
from ..building.values import Unsupported, Value
from .axes import crop, iota_along


class Pick(NamedTuple):
    """Labels an axis along which windows differ. An operand's axis labels itself."""

    position: int


class Starts:
    """Where the windows start: for an axis of the operand, a tensor over the picks."""

    def __init__(self, b: Converter, indexing: Indexing, indices: Value) -> None:
        column, sizes = indexing.component_axis, shapes.sizes_of(b, indices)
        if (sizes[column : column + 1] or [1]) != [len(indexing.indexed_axes)]:
            raise Unsupported("its indices need a component for each indexed axis")
        self.sizes = sizes[:column] + sizes[column + 1 :]
        self.labels = [Pick(position) for position in range(len(self.sizes))]
        self.indexed: dict[int, Value] = {}
        for component, axis in enumerate(indexing.indexed_axes):
            spans = {column: (component, 1)} if len(indexing.indexed_axes) > 1 else {}
            self.indexed[axis] = shapes.reshape(b, crop(b, indices, spans), self.sizes)
        self.batched: dict[int, Value] = {}
        pairs = zip(indexing.operand_batch_axes, indexing.index_batch_axes, strict=True)
        for axis, source in pairs:
            pick = source - 1 if source > column else source
            self.batched[axis] = iota_along(b, sizes[source], pick, len(self.sizes))


def window_labels(indexing: Indexing, operand: Value, picks: int) -> list[Hashable]:
    """The label of each axis of a `gather`'s result, or of a `scatter`'s updates."""
    dropped = (*indexing.collapsed_axes, *indexing.operand_batch_axes)
    inside = (axis for axis in range(len(operand.shape)) if axis not in dropped)
    outside = map(Pick, range(picks))
    return [
        next(inside) if axis in indexing.window_axes else next(outside)
        for axis in range(picks + len(indexing.window_axes))
    ]


def coordinates_of(
    b: Converter, starts: Mapping[int, Size], window: Sequence[Size], picks: int
) -> tuple[list[Value], list[int]]:
    """The coordinate of every element along each axis of `starts`, in order.

    They broadcast together, to the picks and then the axes along which a window has
    more than one element. It gives those axes too.
    """
    long = [axis for axis in sorted(starts) if window[axis] != 1]
    coordinates: list[Value] = []
    for axis, start in sorted(starts.items()):
        if isinstance(start, Value) and start.shape and long:
            start = shapes.reshape(
                b, start, [*shapes.sizes_of(b, start), *[1] * len(long)]
            )
        if axis in long:
            steps = iota_along(
                b, window[axis], picks + long.index(axis), picks + len(long)
            )
            start = shapes.add(b, start, steps)
        coordinates.append(shapes.as_value(b, start))
    return coordinates, long


def points_of(
    b: Converter, coordinates: Sequence[Value], sizes: Sequence[Size]
) -> Value:
    columns = [shapes.broadcast(b, x, sizes) for x in coordinates]
    if len(columns) == 1:
        return shapes.reshape(b, columns[0], [*sizes, 1])
    return shapes.stack(b, columns)
