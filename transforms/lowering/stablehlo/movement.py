"""The ops that move elements without changing them."""

import math
from collections.abc import Sequence

import numpy as np
from xdsl.ir import Operation

from ....dialect.external.stablehlo import movement as ops
from ....dialect.external.syntax import integers
from ..building import shapes
from ..building.converter import Converter
from ..building.patterns import Lowerings
from ..building.shapes import Size
from ..building.values import Unsupported, Value
from .axes import arrange, iota_along, required_shape, sizes_in
from .elementwise import require_one_dtype

LOWERINGS = Lowerings()


def _result_sizes(b: Converter, op: Operation, vector: Value | None) -> list[Size]:
    """From the result's type and, in an op's `dynamic_` form, from its last operand."""
    result = b.result_of(op)
    if vector is None:
        return list(required_shape(result))
    return sizes_in(b, vector, result.shape)


@LOWERINGS.of("stablehlo.reshape", ops.DynamicReshapeOp, elementwise=True)
def _reshape(
    b: Converter, op: Operation, x: Value, shape: Value | None = None
) -> Value:
    if b.space is not None:
        return x
    sizes = _result_sizes(b, op, shape)
    wanted = shapes.static_shape(sizes)
    if -1 not in (*wanted, *x.shape) and math.prod(wanted) != math.prod(x.shape):
        raise Unsupported("its operand and its result differ in size")
    return shapes.reshape(b, x, sizes)


@LOWERINGS.of(ops.BroadcastInDimOp, ops.DynamicBroadcastInDimOp, elementwise=True)
def _broadcast_in_dim(
    b: Converter, op: ops.BroadcastBase, x: Value, shape: Value | None = None
) -> Value:
    if b.space is not None:
        return x
    sizes, axes = _result_sizes(b, op, shape), integers(op.broadcast_dimensions)
    wanted = shapes.static_shape(sizes)
    for size, axis in zip(x.shape, axes, strict=True):
        if size not in (1, -1, wanted[axis]) and wanted[axis] != -1:
            raise Unsupported(f"a size of {size} does not broadcast to {wanted[axis]}")
    if x.splat is not None:
        return shapes.broadcast(b, shapes.uniform(b, x) or x, sizes)
    first = min(axes, default=len(sizes))
    if all(size == 1 for size in wanted[:first]):
        first = 0
    return shapes.broadcast(b, arrange(b, x, axes, range(first, len(sizes))), sizes)


@LOWERINGS.of(ops.BroadcastOp)
def _broadcast(b: Converter, op: ops.BroadcastOp, x: Value) -> Value:
    sizes = [*integers(op.broadcast_sizes), *shapes.sizes_of(b, x)]
    return shapes.broadcast(b, x, sizes)


@LOWERINGS.of(ops.IotaOp, ops.DynamicIotaOp)
def _iota(b: Converter, op: ops.IotaBase, shape: Value | None = None) -> Value:
    sizes, axis = _result_sizes(b, op, shape), op.iota_dimension.value.data
    counts = iota_along(b, sizes[axis], 0, len(sizes) - axis)
    return shapes.broadcast(b, b.cast(counts, b.result_of(op).dtype), sizes)


@LOWERINGS.of(ops.TransposeOp)
def _transpose(b: Converter, op: ops.TransposeOp, x: Value) -> Value:
    return shapes.transpose(b, x, integers(op.permutation))


@LOWERINGS.of(ops.ReverseOp)
def _reverse(b: Converter, op: ops.ReverseOp, x: Value) -> Value:
    return shapes.reverse(b, x, integers(op.dimensions))


@LOWERINGS.of(ops.ConcatenateOp)
def _concatenate(b: Converter, op: ops.ConcatenateOp, *parts: Value) -> Value:
    require_one_dtype(parts)
    axis = op.dimension.value.data
    filled = [part for part in parts if part.shape[axis : axis + 1] != (0,)]
    return shapes.concatenate(b, filled or parts[:1], axis)


@LOWERINGS.of(ops.GetDimensionSizeOp)
def _dimension_size(b: Converter, op: ops.GetDimensionSizeOp, x: Value) -> Value:
    size = shapes.size_of(b, x, op.dimension.value.data)
    return b.cast(shapes.as_value(b, size), np.dtype(np.int32))


def pad(
    b: Converter,
    x: Value,
    fill: Value,
    low: Sequence[Size],
    high: Sequence[Size],
    spacings: Sequence[int],
) -> Value:
    """Spreads the elements `spacings` apart, and then pads or crops the edges."""
    require_one_dtype((x, fill))
    return shapes.pad(b, shapes.dilate(b, x, spacings, fill), low, high, fill)


@LOWERINGS.of(ops.PadOp)
def _pad(b: Converter, op: ops.PadOp, x: Value, fill: Value) -> Value:
    low, high = integers(op.edge_padding_low), integers(op.edge_padding_high)
    spacings = [gap + 1 for gap in integers(op.interior_padding)]
    return pad(b, x, fill, low, high, spacings)


@LOWERINGS.of(ops.SliceOp)
def _slice(b: Converter, op: ops.SliceOp, x: Value) -> Value:
    ranges = op.ranges
    for axis, size in zip(ranges, x.shape, strict=True):
        if not 0 <= axis.start <= axis.stop <= (axis.stop if size < 0 else size):
            raise Unsupported(f"{axis.start}:{axis.stop} is outside a size of {size}")
    starts, steps = [r.start for r in ranges], [r.step for r in ranges]
    return shapes.section(b, x, starts, [len(r) for r in ranges], steps)


@LOWERINGS.of(ops.RealDynamicSliceOp)
def _real_dynamic_slice(
    b: Converter, op: ops.RealDynamicSliceOp, x: Value, *vectors: Value
) -> Value:
    starts, limits, steps = (sizes_in(b, v, (-1,) * len(x.shape)) for v in vectors)

    def count(start: Size, limit: Size, step: Size) -> Size:
        span = shapes.add(b, limit, shapes.multiply(b, start, -1))
        if step == 1:
            return span
        last = shapes.as_value(b, shapes.add(b, span, -1))
        return shapes.add(b, b.apply("FloorDiv", last, step), 1)

    sizes = [
        known if known >= 0 else count(*bounds)
        for known, *bounds in zip(
            b.result_of(op).shape, starts, limits, steps, strict=True
        )
    ]
    return shapes.section(b, x, starts, sizes, steps)


@LOWERINGS.of(ops.TupleOp)
def _tuple(b: Converter, _: ops.TupleOp, *elements: Value) -> Value:
    return b.make_tuple(elements)


@LOWERINGS.of(ops.GetTupleElementOp)
def _tuple_element(b: Converter, op: ops.GetTupleElementOp, whole: Value) -> Value:
    return b.item(whole, op.index.value.data)
