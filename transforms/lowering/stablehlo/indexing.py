"""`gather`, `scatter` and the dynamic slices: windows at places known only at run time.

Each works out a tensor of coordinates for just the axes that need one, and moves whole
rows along the others. One such axis makes a `Gather`, and several make a `GatherNd`.
"""

from collections.abc import Hashable, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

from ....dialect.external.stablehlo.indexing import (
    DynamicGatherOp,
    GatherOp,
    Indexing,
    ScatterOp,
)
from ....dialect.external.stablehlo.movement import DynamicSliceOp, DynamicUpdateSliceOp
from ....dialect.external.syntax import integers
from ....evaluator.primitives.gathering import gather_nd
from ..building import scattering, shapes
from ..building.converter import Converter
from ..building.patterns import Lowerings
from ..building.shapes import Size
from ..building.values import INDEX, Unsupported, Value
from .axes import arrange, as_index, clamped, crop, iota_along, room, sizes_in
from .elementwise import require_one_dtype
from .regions import ScalarFunction

LOWERINGS = Lowerings()


class _Pick(NamedTuple):
    """Labels an axis along which windows differ. An operand's axis labels itself."""

    position: int


class _Starts:
    """Where the windows start: for an axis of the operand, a tensor over the picks."""

    def __init__(self, b: Converter, indexing: Indexing, indices: Value) -> None:
        column, sizes = indexing.component_axis, shapes.sizes_of(b, indices)
        if (sizes[column : column + 1] or [1]) != [len(indexing.indexed_axes)]:
            raise Unsupported("its indices need a component for each indexed axis")
        self.sizes = sizes[:column] + sizes[column + 1 :]
        self.labels = [_Pick(position) for position in range(len(self.sizes))]
        self.indexed: dict[int, Value] = {}
        for component, axis in enumerate(indexing.indexed_axes):
            spans = {column: (component, 1)} if len(indexing.indexed_axes) > 1 else {}
            self.indexed[axis] = shapes.reshape(b, crop(b, indices, spans), self.sizes)
        self.batched: dict[int, Value] = {}
        pairs = zip(indexing.operand_batch_axes, indexing.index_batch_axes, strict=True)
        for axis, source in pairs:
            pick = source - (source > column)
            self.batched[axis] = iota_along(b, sizes[source], pick, len(self.sizes))


def _window_labels(indexing: Indexing, operand: Value, picks: int) -> list[Hashable]:
    """The label of each axis of a `gather`'s result, or of a `scatter`'s updates."""
    dropped = (*indexing.collapsed_axes, *indexing.operand_batch_axes)
    inside = (axis for axis in range(len(operand.shape)) if axis not in dropped)
    outside = map(_Pick, range(picks))
    return [
        next(inside) if axis in indexing.window_axes else next(outside)
        for axis in range(picks + len(indexing.window_axes))
    ]


def _coordinates(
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


def _points(b: Converter, coordinates: Sequence[Value], sizes: Sequence[Size]) -> Value:
    columns = [shapes.broadcast(b, x, sizes) for x in coordinates]
    if len(columns) == 1:
        return shapes.reshape(b, columns[0], [*sizes, 1])
    return shapes.stack(b, columns)


@LOWERINGS.of(GatherOp, DynamicGatherOp)
def _gather(
    b: Converter,
    op: GatherOp | DynamicGatherOp,
    x: Value,
    indices: Value,
    *vector: Value,
) -> Value:
    indexing = Indexing.of(op.dimension_numbers)
    found, every_axis = _Starts(b, indexing, indices), range(len(x.shape))
    wanted = _window_labels(indexing, x, len(found.labels))
    if isinstance(op, GatherOp):
        window: Sequence[Size] = integers(op.slice_sizes)
    else:
        declared = dict(zip(wanted, b.result_of(op).shape, strict=True))
        window = sizes_in(b, vector[0], tuple(declared.get(a, 1) for a in every_axis))
    sizes = dict[Hashable, Size](enumerate(window))
    sizes.update(zip(found.labels, found.sizes, strict=True))
    result_sizes = [sizes[label] for label in wanted]

    starts = dict[int, Size](found.batched)
    for axis, index in found.indexed.items():
        if (start := clamped(b, index, room(b, x, axis, window[axis]))) != 0:
            starts[axis] = start
    others = [axis for axis in every_axis if axis not in starts]
    x = crop(b, x, {a: (0, window[a]) for a in others if window[a] != x.shape[a]})
    coordinates, long = _coordinates(b, starts, window, len(found.labels))
    picked = [*found.labels, *long]
    picked_sizes = [sizes[label] for label in picked]
    if not starts:
        labels = others
    elif len(starts) == 1:
        (axis,) = starts
        x = shapes.take(b, x, shapes.broadcast(b, coordinates[0], picked_sizes), axis)
        labels = [*others[:axis], *picked, *others[axis:]]
    else:
        x = shapes.transpose(b, x, [*sorted(starts), *others])
        points = _points(b, coordinates, picked_sizes)
        x, labels = b.apply(gather_nd, x, points), [*picked, *others]
    return shapes.broadcast(b, arrange(b, x, labels, wanted), result_sizes)


@LOWERINGS.of(DynamicSliceOp)
def _dynamic_slice(b: Converter, op: DynamicSliceOp, x: Value, *at: Value) -> Value:
    window = integers(op.slice_sizes)
    starts = [clamped(b, i, room(b, x, a, window[a])) for a, i in enumerate(at)]
    fixed = {a: (i, window[a]) for a, i in enumerate(starts) if isinstance(i, int)}
    x = crop(b, x, fixed)
    for axis, start in enumerate(starts):
        if isinstance(start, Value):
            (places,), _ = _coordinates(b, {axis: start}, window, 0)
            x = shapes.take(b, x, shapes.reshape(b, places, [window[axis]]), axis)
    return x


@LOWERINGS.of(DynamicUpdateSliceOp)
def _dynamic_update_slice(
    b: Converter, _: DynamicUpdateSliceOp, x: Value, update: Value, *at: Value
) -> Value:
    require_one_dtype((x, update))
    window = shapes.sizes_of(b, update)
    limits = [room(b, x, axis, size) for axis, size in enumerate(window)]
    starts = {a: clamped(b, i, limits[a]) for a, i in enumerate(at) if limits[a] != 0}
    if 0 in window or not starts:
        return x if 0 in window else update
    labels = list[Hashable](range(len(window)))
    return _write_windows(b, None, [x], starts, [update], labels, may_miss=False)[0]


@LOWERINGS.of(ScatterOp)
def _scatter(b: Converter, op: ScatterOp, *operands: Value) -> list[Value]:
    count, body = len(op.results), ScalarFunction(b, op.update_computation)
    targets, updates = body.promoted(operands[:count]), body.promoted(operands[-count:])
    if 0 in targets[0].shape or 0 in updates[0].shape:
        return targets
    indexing = Indexing.of(op.scatter_dimension_numbers)
    found = _Starts(b, indexing, operands[count])
    labels = _window_labels(indexing, targets[0], len(found.labels))
    sizes = dict(zip(labels, updates[0].shape, strict=True))
    if tuple(sizes[pick] for pick in found.labels) != shapes.static_shape(found.sizes):
        raise Unsupported("its updates must have a window for each index")

    starts = dict[int, Size](found.batched)
    starts |= {axis: as_index(b, index) for axis, index in found.indexed.items()}
    for axis, size in enumerate(targets[0].shape):
        if size < 0 or sizes.get(axis, 1) != size:
            starts.setdefault(axis, 0)
    is_unique = bool(op.unique_indices)
    return _write_windows(b, body, targets, starts, updates, labels, True, is_unique)


def _write_windows(
    b: Converter,
    body: ScalarFunction | None,
    targets: Sequence[Value],
    starts: Mapping[int, Size],
    updates: Sequence[Value],
    labels: Sequence[Hashable],
    may_miss: bool,
    is_unique: bool = False,
) -> list[Value]:
    """The windows are whole along the axes that have no start."""
    every_axis = range(len(targets[0].shape))
    sizes = dict(zip(labels, shapes.sizes_of(b, updates[0]), strict=True))
    picks = [label for label in labels if isinstance(label, _Pick)]
    window = [sizes.get(axis, 1) for axis in every_axis]
    coordinates, long = _coordinates(b, starts, window, len(picks))
    others = [axis for axis in every_axis if axis not in starts]
    # With no coordinate at all, each target is the one row of a larger tensor.
    order = [*(sorted(starts) or ["row"]), *others]
    results = scatter_at(
        b,
        body,
        [arrange(b, x, every_axis, order) for x in targets],
        coordinates or [b.scalar(0, INDEX)],
        [arrange(b, x, labels, [*picks, *long, *others]) for x in updates],
        may_miss=may_miss,
        is_unique=is_unique,
    )
    return [arrange(b, x, order, every_axis) for x in results]


def scatter_at(
    b: Converter,
    body: ScalarFunction | None,
    targets: Sequence[Value],
    coordinates: Sequence[Value],
    updates: Sequence[Value],
    *,
    may_miss: bool,
    is_unique: bool = False,
) -> list[Value]:
    """Combines `updates` into the rows at `coordinates` along the first axes.

    With no `body` they replace those rows. An update that misses the targets goes to a
    spare row, which is then cut off.
    """
    sizes = shapes.sizes_of(b, targets[0])
    depth, rank = len(coordinates), len(sizes)
    spread = shapes.sizes_of(b, updates[0])[: len(updates[0].shape) - rank + depth]
    if may_miss:
        checks = (
            _is_inside(b, *pair) for pair in zip(coordinates, sizes, strict=False)
        )
        hits = reduce(lambda x, y: b.apply("LogicalAnd", x, y), checks)
        spare = [sizes[0], *[0] * (depth - 1)]
        coordinates = [b.select(hits, *p) for p in zip(coordinates, spare, strict=True)]
        low, high = [0] * rank, [1] + [0] * (rank - 1)
        targets = [shapes.pad(b, x, low, high, b.scalar(0, x.dtype)) for x in targets]
    count = shapes.multiply(b, *spread)
    points = shapes.reshape(b, _points(b, coordinates, spread), [count, depth])
    updates = [shapes.reshape(b, x, [count, *sizes[depth:]]) for x in updates]

    kinds = ["Update"] if body is None else _scatter_kinds(body)
    if body is None or kinds:
        parts = zip(kinds, targets, updates, strict=True)
        results = [scattering.scatter_rows(b, k, x, points, u) for k, x, u in parts]
    elif is_unique or count == 1:
        results = scattering.scatter_distinct(b, targets, points, updates, body.combine)
    else:
        results = scattering.scatter_in_order(b, targets, points, updates, body.combine)
    return [crop(b, x, {0: (0, sizes[0])}) for x in results] if may_miss else results


def _is_inside(b: Converter, coordinate: Value, size: Size) -> Value:
    is_natural = b.apply("GreaterEqual", coordinate, 0)
    return b.apply("LogicalAnd", is_natural, b.apply("Less", coordinate, size))


def _scatter_kinds(body: ScalarFunction) -> list[str]:
    """Empty, unless a primitive does what `body` does to each target."""
    count = len(body.results)
    if body.expressions == [f"b{index}" for index in range(count)]:
        return ["Update"] * count
    if body.expressions == ["subtract(a0, b0)"]:
        return ["Difference"]
    return body.kinds or []
