"""The operators that move elements, and the shapes that they take.

A `!tosa.shape<3>` becomes a tensor of three integers, and is nearly always constant.
"""

import numpy as np
from xdsl.ir import Operation

from ....evaluator.primitives.common.numbers import is_integral
from ....evaluator.primitives.gathering import gather
from ....evaluator.primitives.joining import tile
from ..building import shapes
from ..building.constants import integers_of, number_of, word_of
from ..building.converter import Converter
from ..building.patterns import Lowerings
from ..building.reductions import reduce_axes
from ..building.shapes import Size
from ..building.spaces import Space, along
from ..building.values import INDEX, Unsupported, Value

LOWERINGS = Lowerings()


def _sizes(b: Converter, shape: Value, count: int | None = None) -> list[Size]:
    is_shape = len(shape.shape) == 1 and is_integral(shape.dtype)
    if not is_shape or count not in (None, shape.shape[0]):
        raise Unsupported(f"it takes a shape of {count or 'some'} sizes")
    if (known := shape.array) is not None:
        return known.tolist()
    return [shapes.take(b, shape, b.scalar(i, INDEX), 0) for i in range(shape.shape[0])]


def _constants(b: Converter, shape: Value, count: int | None = None) -> list[int]:
    sizes = _sizes(b, shape, count)
    if any(isinstance(size, Value) for size in sizes):
        raise Unsupported("a shape that it takes is not constant")
    return list(shapes.static_shape(sizes))


def _shape(b: Converter, sizes: list[Size]) -> Value:
    if all(isinstance(size, int) for size in sizes):
        return b.constant(np.array(sizes, INDEX))
    return shapes.stack(b, [shapes.as_value(b, size) for size in sizes])


@LOWERINGS.of("tosa.const_shape")
def _const_shape(b: Converter, op: Operation) -> Value:
    return _shape(b, list(integers_of(op, "values")))


@LOWERINGS.of("tosa.dim")
def _dim(b: Converter, op: Operation, x: Value) -> Value:
    return _shape(b, [shapes.size_of(b, x, number_of(op, "axis"))])


@LOWERINGS.of("tosa.concat_shape")
def _concat_shape(b: Converter, _: Operation, *parts: Value) -> Value:
    return _shape(b, [size for part in parts for size in _sizes(b, part)])


@LOWERINGS.of("tosa.slice_shape")
def _slice_shape(b: Converter, _: Operation, *operands: Value) -> Value:
    shape, start, size = operands
    [first], [count] = _constants(b, start, 1), _constants(b, size, 1)
    return _shape(b, _sizes(b, shape)[first : first + count])


@LOWERINGS.formula("tosa.div_ceil_shape")
def _ceiling(b: Converter, x: Value, y: Value) -> Value:
    return b.apply("Neg", b.apply("FloorDiv", b.apply("Neg", x), y))


def _powers_within(b: Converter, x: Value, relation: str) -> Value:
    """How many powers of two are `Less` than each size, or `LessEqual`."""
    powers = b.constant(2 ** np.arange(63, dtype=INDEX)[:, None])
    within = b.cast(b.apply(relation, powers, x), INDEX)
    return reduce_axes(b, "Sum", within, [0], keep=False)


@LOWERINGS.formula("tosa.log2_ceil_shape")
def _log2_ceiling(b: Converter, x: Value) -> Value:
    return _powers_within(b, x, "Less")


@LOWERINGS.formula("tosa.log2_floor_shape")
def _log2_floor(b: Converter, x: Value) -> Value:
    return b.apply("Sub", _powers_within(b, x, "LessEqual"), 1)


@LOWERINGS.formula("tosa.exp2_shape")
def _exp2(b: Converter, x: Value) -> Value:
    return b.apply("LeftShift", 1, x)


LOWERINGS.primitives(
    {
        "tosa.add_shape": "Add",
        "tosa.div_floor_shape": "FloorDiv",
        "tosa.max_shape": "Maximum",
        "tosa.min_shape": "Minimum",
        "tosa.mod_shape": "FloorMod",
        "tosa.mul_shape": "Mul",
        "tosa.sub_shape": "Sub",
    }
)


@LOWERINGS.of("tosa.reshape")
def _reshape(b: Converter, op: Operation, x: Value, shape: Value) -> Value:
    """One size may be -1, for what the others leave."""
    sizes, written = _sizes(b, shape), b.result_of(op).type.shape
    if written is not None and len(written) == len(sizes):
        sizes = [n if n >= 0 else size for n, size in zip(written, sizes, strict=True)]
    return shapes.reshape(b, x, sizes)


@LOWERINGS.of("tosa.transpose")
def _transpose(b: Converter, op: Operation, x: Value) -> Value:
    return shapes.transpose(b, x, integers_of(op, "perms"))


@LOWERINGS.of("tosa.reverse")
def _reverse(b: Converter, op: Operation, x: Value) -> Value:
    return shapes.reverse(b, x, [number_of(op, "axis")])


@LOWERINGS.of("tosa.concat")
def _concat(b: Converter, op: Operation, *inputs: Value) -> Value:
    return shapes.concatenate(b, inputs, number_of(op, "axis"))


@LOWERINGS.of("tosa.slice")
def _slice(b: Converter, _: Operation, x: Value, start: Value, size: Value) -> Value:
    """A size of -1 takes the rest of its axis."""
    rank = len(x.shape)
    starts, sizes = _sizes(b, start, rank), _sizes(b, size, rank)
    for axis in range(rank):
        if sizes[axis] == -1:
            skipped = shapes.multiply(b, starts[axis], -1)
            sizes[axis] = shapes.add(b, shapes.size_of(b, x, axis), skipped)
    return shapes.section(b, x, starts, sizes, [1] * rank)


@LOWERINGS.of("tosa.pad")
def _pad(b: Converter, _: Operation, x: Value, padding: Value, fill: Value) -> Value:
    amounts = _sizes(b, padding, 2 * len(x.shape))
    fill = shapes.uniform(b, fill) or shapes.reshape(b, fill, ())
    return shapes.pad(b, x, amounts[::2], amounts[1::2], fill)


@LOWERINGS.of("tosa.tile")
def _tile(b: Converter, op: Operation, x: Value, multiples: Value) -> Value:
    counts = _sizes(b, multiples, len(x.shape))
    if -1 in counts:
        raise Unsupported("it does not say how often an axis is repeated")
    pairs = list(zip(shapes.sizes_of(b, x), counts, strict=True))
    sizes = [shapes.multiply(b, *pair) for pair in pairs]
    if all(1 in pair for pair in pairs):
        return shapes.broadcast(b, x, sizes)
    if all(isinstance(count, int) for count in counts):
        return b.apply(tile, x, tuple(counts))
    spaced = shapes.reshape(b, x, [n for size, _ in pairs for n in (1, size)])
    copies = shapes.broadcast(b, spaced, [n for pair in pairs for n in pair[::-1]])
    return shapes.reshape(b, copies, sizes)


@LOWERINGS.of("tosa.gather")
def _gather(b: Converter, _: Operation, values: Value, indices: Value) -> Value:
    """`result[n, w, c] = values[n, indices[n, w], c]`."""
    return b.apply(gather, values, indices, axis=1, batch_dims=1)


@LOWERINGS.of("tosa.scatter")
def _scatter(
    b: Converter, _: Operation, values: Value, indices: Value, updates: Value
) -> Value:
    """`result[n, indices[n, w], c] = updates[n, w, c]`."""
    space = Space(b, shapes.sizes_of(b, updates))
    n, w, c = along(range(3))
    rows = space.read(b.cast(indices, INDEX), [n, w])
    return shapes.scatter(b, values, [space.index(n), rows, space.index(c)], updates)


@LOWERINGS.of("tosa.resize")
def _resize(b: Converter, op: Operation, x: Value, *operands: Value) -> Value:
    """Output `o` lies at `(o * denominator + offset) / numerator`, along each axis."""
    scale, offsets, borders = map(_constants, [b] * 3, operands, (4, 2, 2))
    if min(scale) < 1 or len(x.shape) != 4:
        raise Unsupported("it takes a tensor of rank 4, and a positive scale")
    x = b.cast(x, b.result_of(op).dtype)
    for axis, numerator, denominator, offset, border in zip(
        (1, 2), scale[::2], scale[1::2], offsets, borders, strict=True
    ):
        last = shapes.add(b, shapes.size_of(b, x, axis), -1)
        extent = shapes.add(b, shapes.multiply(b, last, numerator), border - offset)
        count = shapes.add(b, shapes.divide(b, extent, denominator), 1)
        places = b.apply(
            "Add", b.apply("Mul", shapes.iota(b, count), denominator), offset
        )
        sample = _bilinear if word_of(op, "mode") == "BILINEAR" else _nearest
        x = sample(b, x, axis, places, numerator)
    return x


def _clamped_take(b: Converter, x: Value, indices: Value, axis: int) -> Value:
    last = shapes.add(b, shapes.size_of(b, x, axis), -1)
    indices = b.apply("Minimum", b.apply("Maximum", indices, 0), last)
    return shapes.take(b, x, indices, axis)


def _nearest(b: Converter, x: Value, axis: int, places: Value, unit: int) -> Value:
    nearest = b.apply("FloorDiv", b.apply("Add", places, unit // 2), unit)
    return _clamped_take(b, x, nearest, axis)


def _bilinear(b: Converter, x: Value, axis: int, places: Value, unit: int) -> Value:
    """Integers come out scaled by `unit`."""
    below = b.apply("FloorDiv", places, unit)
    rest = b.cast(b.apply("FloorMod", places, unit), x.dtype)
    if not is_integral(x.dtype):
        rest, unit = b.apply("Div", rest, unit), 1
    rest = shapes.reshape(b, rest, [shapes.size_of(b, rest, 0), *[1] * (3 - axis)])
    low = _clamped_take(b, x, below, axis)
    high = _clamped_take(b, x, b.apply("Add", below, 1), axis)
    low = b.apply("Mul", low, b.apply("Sub", unit, rest))
    return b.apply("Add", low, b.apply("Mul", high, rest))
