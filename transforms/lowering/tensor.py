"""`tensor`: whole-tensor primitives, with sizes known or not until run time."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias, cast

from xdsl.dialects import tensor
from xdsl.dialects.builtin import DYNAMIC_INDEX
from xdsl.ir import Operation, SSAValue
from xdsl.ir.affine import AffineConstantExpr

from ...dialect.external.tensor import ParallelInsertSliceOp
from ...evaluator.primitives.common.numbers import is_integral
from .building import numbers, shapes
from .building.constants import integers, integers_of
from .building.converter import Converter
from .building.patterns import Lowerings
from .building.shapes import Size
from .building.spaces import Space, along
from .building.values import INDEX, Type, Unsupported, Value

LOWERINGS = Lowerings()

_SliceOp: TypeAlias = (
    tensor.ExtractSliceOp | tensor.InsertSliceOp | ParallelInsertSliceOp
)

LOWERINGS.terminators(tensor.YieldOp, ParallelInsertSliceOp)


def mixed(
    b: Converter, static: Iterable[int], dynamic: Sequence[SSAValue]
) -> list[Size]:
    """`static`, with each of its gaps filled by the next of `dynamic`."""
    static, values = list(static), iter(dynamic)
    if static.count(DYNAMIC_INDEX) != len(dynamic):
        raise Unsupported("it has not one operand for each dynamic size")
    return [
        shapes.as_size(b[next(values)]) if n == DYNAMIC_INDEX else n for n in static
    ]


def _result_sizes(
    b: Converter, op: Operation, dynamic: Sequence[SSAValue]
) -> list[Size]:
    static = (DYNAMIC_INDEX if n < 0 else n for n in b.result_of(op).shape)
    return mixed(b, static, dynamic)


@LOWERINGS.of(tensor.EmptyOp)
def _empty(b: Converter, op: tensor.EmptyOp, *_: Value) -> Value:
    zero = b.scalar(0, b.result_of(op).dtype)
    return shapes.broadcast(b, zero, _result_sizes(b, op, op.operands))


@LOWERINGS.of(tensor.SplatOp)
def _splat(b: Converter, op: tensor.SplatOp, element: Value, *_: Value) -> Value:
    return shapes.broadcast(b, element, _result_sizes(b, op, op.operands[1:]))


@LOWERINGS.of(tensor.FromElementsOp)
def _from_elements(b: Converter, op: Operation, *elements: Value) -> Value:
    if len(elements) < 2:
        only = elements[0] if elements else b.scalar(0, b.result_of(op).dtype)
        return shapes.broadcast(b, only, b.result_of(op).shape)
    return shapes.reshape(b, shapes.stack(b, elements), b.result_of(op).shape)


@LOWERINGS.of("tensor.generate")
def _generate(b: Converter, op: Operation, *_: Value) -> Value:
    sizes = _result_sizes(b, op, op.operands)
    return shapes.broadcast(b, _tabulate(b, op, sizes), sizes)


def _tabulate(b: Converter, op: Operation, sizes: Sequence[Size]) -> Value:
    """What the body of `op` gives at each index, with rank 0 if all are the same."""
    space, loops = Space(b, sizes), range(len(sizes))
    with b.within(space):
        [lane] = b.inline(op.regions[0].block, [space.index(i) for i in along(loops)])
    return space.fill(lane, loops) if lane.shape else lane


@LOWERINGS.of("tensor.bitcast")
def _bitcast(b: Converter, op: Operation, x: Value) -> Value:
    dtype = b.result_of(op).dtype
    if is_integral(x.dtype) and is_integral(dtype):
        return b.cast(x, dtype)
    return numbers.bitcast(b, x, dtype)


@LOWERINGS.formula("tensor.rank")
def _rank(b: Converter, x: Value) -> Value:
    if x.type.shape is not None:
        return b.scalar(len(x.shape), INDEX)
    sizes = b.primitive("TensorShape", [x], Type.tensor(INDEX, [-1]))
    return shapes.as_value(b, shapes.size_of(b, sizes, 0))


@LOWERINGS.of(tensor.DimOp, elementwise=True)
def _dim(b: Converter, _: Operation, source: Value, axis: Value) -> Value:
    if isinstance(known := shapes.as_size(axis), int) and source.type.shape is not None:
        return shapes.as_value(b, shapes.size_of(b, source, known))
    rank = -1 if source.type.shape is None else len(source.shape)
    sizes = b.primitive("TensorShape", [source], Type.tensor(INDEX, [rank]))
    return shapes.take(b, sizes, b.guard(axis, 0), 0)


@LOWERINGS.of(tensor.CastOp)
def _cast(b: Converter, op: tensor.CastOp, source: Value) -> Value:
    wanted, known = b.type_of(op.results[0]).shape, source.type.shape
    if wanted is None:
        return source
    if known is None:
        sizes = [
            n if n >= 0 else _dim(b, op, source, b.scalar(axis, INDEX))
            for axis, n in enumerate(wanted)
        ]
    else:
        sizes = [
            n if n >= 0 else shapes.size_of(b, source, axis)
            for axis, n in enumerate(wanted)
        ]
    if shapes.static_shape(sizes) == known:
        return source
    return shapes.reshape(b, source, sizes)


@LOWERINGS.of(tensor.CollapseShapeOp)
def _collapse(b: Converter, op: tensor.CollapseShapeOp, source: Value) -> Value:
    sizes = [
        shapes.multiply(b, *(shapes.size_of(b, source, a.value.data) for a in group))
        for group in cast(Iterable[Iterable[Any]], op.reassociation)
    ]
    return shapes.reshape(b, source, sizes)


@LOWERINGS.of(tensor.ExpandShapeOp)
def _expand(b: Converter, op: tensor.ExpandShapeOp, source: Value, *_: Value) -> Value:
    sizes = mixed(b, integers(op.static_output_shape), op.dynamic_output_shape)
    return shapes.reshape(b, source, sizes)


@LOWERINGS.of(tensor.ReshapeOp)
def _reshape(b: Converter, op: Operation, source: Value, shape: Value) -> Value:
    sizes = [
        n if n >= 0 else b.cast(shapes.take(b, shape, b.scalar(axis, INDEX), 0), INDEX)
        for axis, n in enumerate(b.result_of(op).shape)
    ]
    return shapes.reshape(b, source, sizes)


@LOWERINGS.of(tensor.ConcatOp)
def _concat(b: Converter, op: tensor.ConcatOp, *inputs: Value) -> Value:
    return shapes.concatenate(b, inputs, op.dim.value.data)


@LOWERINGS.formula(tensor.ExtractOp)
def _extract(b: Converter, source: Value, *indices: Value) -> Value:
    return shapes.gather(b, source, [b.guard(index, 0) for index in indices])


def _slices_at(
    b: Converter, x: Value, indices: Value, axes: Sequence[int]
) -> tuple[Space, list[Value]]:
    """A loop for each axis of `indices` but the last, and for each other axis of `x`.

    With them comes the index along each axis of `x`, which along `axes` is looked up.
    """
    *batch, _ = shapes.sizes_of(b, indices)
    sizes = [1 if axis in axes else n for axis, n in enumerate(shapes.sizes_of(b, x))]
    space = Space(b, [*batch, *sizes])
    loops, indices = along(range(len(space.sizes))), b.cast(indices, INDEX)
    return space, [
        space.read(
            indices, [*loops[: len(batch)], AffineConstantExpr(axes.index(axis))]
        )
        if axis in axes
        else space.index(loop)
        for axis, loop in enumerate(loops[len(batch) :])
    ]


@LOWERINGS.of("tensor.gather")
def _gather(b: Converter, op: Operation, x: Value, indices: Value) -> Value:
    axes = integers_of(op, "gather_dims")
    space, places = _slices_at(b, x, indices, axes)
    loops, first = range(len(space.sizes)), len(indices.shape) - 1
    if len(b.result_of(op).shape) < len(loops):
        loops = [loop for loop in loops if loop - first not in axes]
    return space.fill(shapes.gather(b, x, places), loops)


@LOWERINGS.of("tensor.scatter")
def _scatter(b: Converter, op: Operation, part: Value, x: Value, at: Value) -> Value:
    space, places = _slices_at(b, x, at, integers_of(op, "scatter_dims"))
    return shapes.scatter(b, x, places, shapes.reshape(b, part, space.sizes))


@LOWERINGS.of(tensor.InsertOp)
def _insert(
    b: Converter, _: Operation, element: Value, into: Value, *at: Value
) -> Value:
    return shapes.scatter(b, into, at, element)


def _section(
    b: Converter, op: _SliceOp, whole: Value
) -> tuple[list[Size], list[Size], list[Size]]:
    """The offsets, sizes and strides of a slice of `whole`."""
    parts = (
        mixed(b, integers(op.static_offsets), op.offsets),
        mixed(b, integers(op.static_sizes), op.sizes),
        mixed(b, integers(op.static_strides), op.strides),
    )
    if any(len(part) != len(whole.shape) for part in parts):
        raise Unsupported(f"its slice has not the rank of {whole.type.attribute}")
    return parts


@LOWERINGS.of(tensor.ExtractSliceOp)
def _extract_slice(
    b: Converter, op: tensor.ExtractSliceOp, source: Value, *_: Value
) -> Value:
    offsets, sizes, strides = _section(b, op, source)
    part = shapes.section(b, source, offsets, sizes, strides)
    shape = b.result_of(op).shape
    if len(shape) == len(sizes):
        return part
    # The result leaves out some axes whose written size is 1.
    kept: list[Size] = []
    for size, written in zip(sizes, integers(op.static_sizes), strict=True):
        if written != 1 or shape[len(kept) : len(kept) + 1] == (1,):
            kept.append(size)
    return shapes.reshape(b, part, kept)


@LOWERINGS.of(tensor.InsertSliceOp)
def insert_slice(
    b: Converter, op: _SliceOp, part: Value, into: Value, *_: Value
) -> Value:
    offsets, sizes, strides = _section(b, op, into)
    if len(part.shape) != len(sizes) or part.shape != shapes.static_shape(sizes):
        part = shapes.reshape(b, part, sizes)
    return _overwrite(b, into, part, offsets, strides)


def _overwrite(
    b: Converter, into: Value, part: Value, offsets: list[Size], strides: list[Size]
) -> Value:
    if 0 in part.shape:
        return into
    if part.shape == into.shape and -1 not in part.shape and set(strides) <= {1}:
        return part
    space = Space(b, shapes.sizes_of(b, part))
    steps = [space.index(loop) for loop in along(range(len(offsets)))]
    indices = [
        shapes.as_value(b, shapes.add(b, shapes.multiply(b, step, stride), offset))
        for step, stride, offset in zip(steps, strides, offsets, strict=True)
    ]
    return shapes.scatter(b, into, indices, part)


@LOWERINGS.of(tensor.PadOp)
def _pad(b: Converter, op: tensor.PadOp, source: Value, *_: Value) -> Value:
    low = mixed(b, integers(op.static_low), op.low)
    high = mixed(b, integers(op.static_high), op.high)
    if not len(low) == len(high) == len(source.shape):
        raise Unsupported(f"its padding has not the rank of {source.type.attribute}")
    sizes = [
        shapes.add(b, shapes.add(b, before, size), after)
        for before, size, after in zip(
            low, shapes.sizes_of(b, source), high, strict=True
        )
    ]
    if not (fill := _tabulate(b, op, sizes)).shape:
        return shapes.pad(b, source, low, high, fill)
    return _overwrite(b, fill, source, low, [1] * len(low))
