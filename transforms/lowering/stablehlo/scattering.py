"""`scatter` and `dynamic_update_slice`."""

from collections.abc import Hashable, Mapping, Sequence
from functools import reduce

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ....dialect.external.stablehlo.indexing import (
    Indexing,
    ScatterOp,
)
from ....dialect.external.stablehlo.movement import DynamicUpdateSliceOp
from ..building import scattering, shapes
from ..building.converter import Converter
from ..building.patterns import Lowerings
from ..building.shapes import Size
from ..building.values import INDEX, Unsupported, Value
from .axes import arrange, as_index, clamped, crop, room
from .coordinates import Pick, Starts, coordinates_of, points_of, window_labels
from .elementwise import require_one_dtype
from .regions import ScalarFunction

LOWERINGS = Lowerings()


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
    found = Starts(b, indexing, operands[count])
    labels = window_labels(indexing, targets[0], len(found.labels))
    window = dict(zip(labels, shapes.sizes_of(b, updates[0]), strict=True))
    picks = shapes.static_shape(window[pick] for pick in found.labels)
    if picks != shapes.static_shape(found.sizes):
        raise Unsupported("its updates must have a window for each index")

    starts = dict[int, Size](found.batched)
    for axis, index in found.indexed.items():
        starts[axis] = index = as_index(b, index)
        if window.get(axis, 1) != 1 and _is_for_xla(op):
            limit = shapes.add(b, room(b, targets[0], axis, window[axis]), 1)
            beyond = shapes.size_of(b, targets[0], axis)
            starts[axis] = b.select(_is_inside(b, index, limit), index, beyond)
    for axis, size in enumerate(targets[0].shape):
        if window.get(axis, 1) != size:
            starts.setdefault(axis, 0)
    is_unique = bool(op.unique_indices)
    return _write_windows(
        b, body, targets, starts, updates, labels, may_miss=True, is_unique=is_unique
    )


def _is_for_xla(op: Operation) -> bool:
    """XLA drops all of a window that is partly outside, and JAX relies on that.

    The specification drops only that part. JAX marks its modules with XLA's attributes.
    """
    module = op.get_toplevel_object()
    return isinstance(module, ModuleOp) and "mhlo.num_replicas" in module.attributes


def _write_windows(
    b: Converter,
    body: ScalarFunction | None,
    targets: Sequence[Value],
    starts: Mapping[int, Size],
    updates: Sequence[Value],
    labels: Sequence[Hashable],
    *,
    may_miss: bool,
    is_unique: bool = False,
) -> list[Value]:
    """The windows are whole along the axes that have no start."""
    every_axis = range(len(targets[0].shape))
    sizes = dict(zip(labels, shapes.sizes_of(b, updates[0]), strict=True))
    picks = [label for label in labels if isinstance(label, Pick)]
    window = [sizes.get(axis, 1) for axis in every_axis]
    coordinates, long = coordinates_of(b, starts, window, len(picks))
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
    points = shapes.reshape(b, points_of(b, coordinates, spread), [count, depth])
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
