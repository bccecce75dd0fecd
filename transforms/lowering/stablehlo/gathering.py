"""`gather` and `dynamic_slice`. One axis with coordinates makes a `Gather`."""

from collections.abc import Hashable, Sequence

from ....dialect.external.stablehlo.indexing import (
    DynamicGatherOp,
    GatherOp,
    Indexing,
)
from ....dialect.external.stablehlo.movement import DynamicSliceOp
from ....dialect.external.syntax import integers
from ....evaluator.primitives.gathering import gather_nd
from ..building import shapes
from ..building.converter import Converter
from ..building.patterns import Lowerings
from ..building.shapes import Size
from ..building.values import Value
from .axes import arrange, clamped, crop, room, sizes_in
from .coordinates import Starts, coordinates_of, points_of, window_labels

LOWERINGS = Lowerings()


@LOWERINGS.of(GatherOp, DynamicGatherOp)
def _gather(
    b: Converter,
    op: GatherOp | DynamicGatherOp,
    x: Value,
    indices: Value,
    *vector: Value,
) -> Value:
    indexing = Indexing.of(op.dimension_numbers)
    found, every_axis = Starts(b, indexing, indices), range(len(x.shape))
    wanted = window_labels(indexing, x, len(found.labels))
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
    coordinates, long = coordinates_of(b, starts, window, len(found.labels))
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
        points = points_of(b, coordinates, picked_sizes)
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
            (places,), _ = coordinates_of(b, {axis: start}, window, 0)
            x = shapes.take(b, x, shapes.reshape(b, places, [window[axis]]), axis)
    return x
