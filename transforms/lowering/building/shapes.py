"""Sizes that may be known only at run time, and the primitives that move elements."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np
from xdsl.dialects.builtin import i64

from ....evaluator.abstract import Shape
from ....evaluator.primitives.padding import pad as pad_with_zeros
from ....evaluator.primitives.reshaping import reverse_v2
from ....evaluator.primitives.scattering import tensor_scatter_update
from .converter import Converter
from .values import INDEX, Type, Unsupported, Value, common_shape, dtype_id

Size: TypeAlias = int | Value
"""A size or an index: a number, or a tensor of `INDEX`."""

_INT = Type(i64)

_LONGEST_RANGE = 1_000_000
"""MindSpore reserves this much for a `Range` whose length it cannot tell."""


def as_size(value: Value) -> Size:
    splat = None if value.shape else value.splat
    return value if splat is None else int(splat)


def as_value(b: Converter, size: Size) -> Value:
    return size if isinstance(size, Value) else b.scalar(size, INDEX)


def static_shape(sizes: Iterable[Size]) -> Shape:
    return tuple(size if isinstance(size, int) else -1 for size in sizes)


def add(b: Converter, x: Size, y: Size) -> Size:
    if isinstance(x, int) and isinstance(y, int):
        return x + y
    return y if x == 0 else x if y == 0 else b.apply("Add", x, y)


def multiply(b: Converter, *sizes: Size) -> Size:
    product: Size = 1
    for size in sizes:
        if isinstance(product, int) and isinstance(size, int):
            product *= size
        elif size != 1:
            product = size if product == 1 else b.apply("Mul", product, size)
    return product


def divide(b: Converter, x: Size, y: Size) -> Size:
    """Rounds down."""
    if isinstance(x, int) and isinstance(y, int):
        return x // y
    return x if y == 1 else b.apply("FloorDiv", x, y)


def size_of(b: Converter, x: Value, axis: int) -> Size:
    shape = x.type.shape
    if shape is not None and not 0 <= axis < len(shape):
        raise Unsupported(f"{x.type.attribute} has no axis {axis}")
    if shape is not None and shape[axis] >= 0:
        return shape[axis]
    if x.applies("BroadcastTo") and (sizes := x.operands[1].operands):
        # Such as a `tensor.empty`, which need not be made only to be measured.
        size = sizes[axis]
    else:
        whole = b.primitive("Shape", [x], Type.tuple_of([_INT] * len(x.shape)))
        size = b.item(whole, axis)
    operands = [size, dtype_id(INDEX)]
    return b.primitive("ScalarToTensor", operands, Type.tensor(INDEX))


def sizes_of(b: Converter, x: Value) -> list[Size]:
    return [size_of(b, x, axis) for axis in range(len(x.shape))]


def _scalar(b: Converter, size: Size) -> Value:
    """A size as MindSpore's shape operands take it: a scalar, not a tensor."""
    if isinstance(size, int):
        return b.literal(size)
    if size.applies("ScalarToTensor"):
        return size.operands[0]
    return b.primitive("TensorToScalar", [size], _INT)


def _scalars(b: Converter, sizes: Sequence[Size]) -> Value:
    if all(isinstance(size, int) for size in sizes):
        return b.literal(tuple(sizes))
    return b.make_tuple([_scalar(b, size) for size in sizes])


def iota(b: Converter, size: Size) -> Value:
    """0, 1, and so on up to `size`."""
    longest = max(size, 1) if isinstance(size, int) else _LONGEST_RANGE
    type = Type.tensor(INDEX, static_shape([size]))
    return b.primitive("Range", [0, _scalar(b, size), 1, longest], type)


def reshape(b: Converter, x: Value, sizes: Sequence[Size]) -> Value:
    shape = static_shape(sizes)
    if x.applies("Reshape") and x.type.shape != shape:
        x = x.operands[0]
    if x.type.shape == shape and shape.count(-1) <= 1 and 0 not in shape:
        return x
    inferable = shape.count(-1) == 1 and 0 not in shape
    operand = shape if inferable else _scalars(b, sizes)
    return b.primitive("Reshape", [x, operand], Type.tensor(x.dtype, shape))


def insert_axis(b: Converter, x: Value, axis: int) -> Value:
    sizes = sizes_of(b, x)
    return reshape(b, x, [*sizes[:axis], 1, *sizes[axis:]])


def remove_axis(b: Converter, x: Value, axis: int) -> Value:
    """`x` without an axis of size 1."""
    sizes = sizes_of(b, x)
    return reshape(b, x, sizes[:axis] + sizes[axis + 1 :])


def reverse(b: Converter, x: Value, axes: Iterable[int]) -> Value:
    longer = tuple(axis for axis in axes if size_of(b, x, axis) not in (0, 1))
    return b.apply(reverse_v2, x, axis=longer) if longer else x


def transpose(b: Converter, x: Value, order: Sequence[int]) -> Value:
    if list(order) == list(range(len(x.shape))):
        return x
    if sorted(order) != list(range(len(x.shape))):
        raise Unsupported(f"{list(order)} is no permutation of {len(x.shape)} axes")
    type = Type.tensor(x.dtype, [x.shape[axis] for axis in order])
    return b.primitive("Transpose", [x, tuple(order)], type)


def broadcast(b: Converter, x: Value, sizes: Sequence[Size]) -> Value:
    """`x` with its axes of size 1, and new leading ones, stretched to `sizes`."""
    shape = static_shape(sizes)
    if x.shape == shape:
        return x
    if (splat := x.splat) is not None and -1 not in shape:
        return b.constant(np.broadcast_to(splat, shape))
    type = Type.tensor(x.dtype, shape)
    return b.primitive("BroadcastTo", [x, _scalars(b, sizes)], type)


def uniform(b: Converter, x: Value) -> Value | None:
    """The one value of all the elements of `x`, with rank 0, if it is in sight."""
    if x.applies("BroadcastTo"):
        x = x.operands[0]
    if not x.shape:
        return x
    return None if (splat := x.splat) is None else b.constant(splat)


def common_sizes(b: Converter, values: Sequence[Value]) -> list[Size]:
    """The sizes that `values` broadcast to. An unknown size is never stretched."""
    sizes: list[Size] = list(common_shape(values))
    for value in values:
        for axis, size in enumerate(value.shape, -len(value.shape)):
            if size == -1 and sizes[axis] == -1:
                sizes[axis] = size_of(b, value, len(value.shape) + axis)
    return sizes


def stack(b: Converter, values: Sequence[Value]) -> Value:
    """Joins tensors of one shape along a new last axis."""
    shape = values[0].shape
    type = Type.tensor(values[0].dtype, (*shape, len(values)))
    return b.primitive("Stack", [b.make_tuple(values)], type, {"axis": len(shape)})


def concatenate(b: Converter, values: Sequence[Value], axis: int) -> Value:
    if not values or not all(0 <= axis < len(value.shape) for value in values):
        raise Unsupported(f"its operands have no axis {axis}")
    if len(values) == 1:
        return values[0]
    columns = list(zip(*(value.shape for value in values), strict=False))
    shape = [max(sizes) for sizes in columns]
    shape[axis] = -1 if -1 in columns[axis] else sum(columns[axis])
    type = Type.tensor(values[0].dtype, shape)
    return b.primitive("Concat", [b.make_tuple(values), axis], type)


def take(b: Converter, x: Value, indices: Value, axis: int) -> Value:
    """`x` with one axis replaced by the axes of `indices`."""
    shape = (*x.shape[:axis], *indices.shape, *x.shape[axis + 1 :])
    return b.primitive("Gather", [x, indices, axis, 0], Type.tensor(x.dtype, shape))


def section(
    b: Converter,
    x: Value,
    offsets: Sequence[Size],
    sizes: Sequence[Size],
    strides: Sequence[Size],
) -> Value:
    """`sizes` elements along each axis, `strides` apart, from `offsets` on."""
    starts, steps = list(offsets), list(strides)
    for axis, stride in enumerate(strides):
        if not isinstance(stride, int) or stride < 1:
            along = add(b, multiply(b, iota(b, sizes[axis]), stride), offsets[axis])
            x = take(b, x, as_value(b, along), axis)
            starts[axis], steps[axis] = 0, 1
    shape = static_shape(sizes)
    if shape == x.shape and -1 not in shape:
        return x
    ends = [
        add(b, start, multiply(b, size, step))
        for start, size, step in zip(starts, sizes, steps, strict=True)
    ]
    bounds = [_scalars(b, part) for part in (starts, ends, steps)]
    type = Type.tensor(x.dtype, shape)
    return b.primitive("StridedSlice", [x, *bounds, 0, 0, 0, 0, 0], type)


def narrow(b: Converter, x: Value, axis: int, start: Size, size: Size) -> Value:
    """`size` elements along one axis, from `start` on."""
    rank, sizes = len(x.shape), sizes_of(b, x)
    starts: list[Size] = [0] * rank
    starts[axis], sizes[axis] = start, size
    return section(b, x, starts, sizes, [1] * rank)


def pad(
    b: Converter, x: Value, low: Sequence[Size], high: Sequence[Size], fill: Value
) -> Value:
    """`x` with `fill` before and after it. A negative number cuts elements off."""
    known = [n for n in (*low, *high) if isinstance(n, int) and n >= 0]
    is_zero = fill.splat is not None and not any(fill.splat.tobytes())
    if (
        is_zero
        and x.dtype.kind == "f"
        and len(known) == 2 * len(x.shape)
        and any(known)
    ):
        return b.apply(pad_with_zeros, x, paddings=tuple(zip(low, high, strict=True)))
    for axis, amounts in enumerate(zip(low, high, strict=True)):
        cuts = [-n if isinstance(n, int) and n < 0 else 0 for n in amounts]
        sizes = sizes_of(b, x) if any(amounts) else []
        before, after = (
            [broadcast(b, fill, [*sizes[:axis], n, *sizes[axis + 1 :]])]
            if n and not cut
            else []
            for n, cut in zip(amounts, cuts, strict=True)
        )
        x = concatenate(b, [*before, x, *after], axis)
        if any(cuts):
            x = narrow(b, x, axis, cuts[0], add(b, size_of(b, x, axis), -sum(cuts)))
    return x


def dilate(b: Converter, x: Value, factors: Sequence[int], fill: Value) -> Value:
    """`x` with `factor - 1` times `fill` between its elements, along each axis."""
    for axis, factor in enumerate(factors):
        if factor == 1 or x.shape[axis] in (0, 1):
            continue
        sizes, none = sizes_of(b, x), [0] * (len(x.shape) + 1)
        after = [factor - 1 if n == axis + 1 else 0 for n in range(len(none))]
        spaced = pad(b, insert_axis(b, x, axis + 1), none, after, fill)
        sizes[axis] = multiply(b, sizes[axis], factor)
        x = reshape(b, spaced, sizes)
        x = narrow(b, x, axis, 0, add(b, sizes[axis], 1 - factor))
    return x


def gather(b: Converter, x: Value, indices: Sequence[Value]) -> Value:
    """`x[i, j, ...]` for index tensors that broadcast together."""
    if len(indices) != len(x.shape):
        raise Unsupported(f"{len(indices)} indices do not fit {x.type.attribute}")
    if len(indices) < 2:
        return take(b, x, indices[0], 0) if indices else x
    sizes = common_sizes(b, indices)
    points = stack(b, [broadcast(b, index, sizes) for index in indices])
    type = Type.tensor(x.dtype, static_shape(sizes))
    return b.primitive("GatherNd", [x, points], type)


def scatter(b: Converter, x: Value, indices: Sequence[Value], updates: Value) -> Value:
    """A copy of `x` with `x[i, j, ...] = updates`. No two points may be the same."""
    if len(indices) != len(x.shape):
        raise Unsupported(f"{len(indices)} indices do not fit {x.type.attribute}")
    if not indices:
        return reshape(b, updates, ())
    sizes = common_sizes(b, [*indices, updates])
    count = multiply(b, *sizes)
    points = stack(b, [broadcast(b, index, sizes) for index in indices])
    points = reshape(b, points, [count, len(indices)])
    updates = reshape(b, broadcast(b, updates, sizes), [count])
    return b.apply(tensor_scatter_update, x, points, updates)
