"""What many rules do with shapes, whose sizes may only be known at run time."""

from collections.abc import Sequence
from functools import reduce
from itertools import groupby
from typing import Any, TypeAlias, cast

import numpy as np

from ....evaluator.abstract import Shape
from ....evaluator.primitives.common.shapes import axis_of
from ....evaluator.values import INT64, DType
from .builder import OnnxBuilder
from .graph import NoOnnxFormError, Value

Size: TypeAlias = int | Value
"""An integer, which is a Python one if it is known, and else an Int64 of rank 0."""

Sizes: TypeAlias = Sequence[Size] | Value
"""A tuple of integers, or a tensor of them."""

_END = np.iinfo(np.int64).max


def size_of(g: OnnxBuilder, x: Value, axis: int) -> Size:
    size = x.sizes[axis]
    return size if size >= 0 else g.op("Gather", g.op("Shape", x), axis % x.rank)


def sizes_of(g: OnnxBuilder, x: Value) -> list[Size]:
    return [size_of(g, x, axis) for axis in range(x.rank)]


def shape_vector(g: OnnxBuilder, x: Value) -> Value:
    return g.constant(x.shape, INT64) if x.is_static else g.op("Shape", x)


def as_size(g: OnnxBuilder, number: Size) -> Size:
    """From a number, or a tensor of one element of any integer dtype."""
    if not isinstance(number, Value):
        return int(number)
    if number.array is not None:
        return int(number.array.item())
    return g.cast(reshape(g, number, ()) if number.shape else number, INT64)


def as_tensor(g: OnnxBuilder, size: Size) -> Value:
    return size if isinstance(size, Value) else g.constant(size, INT64)


def entries(g: OnnxBuilder, sizes: Sizes) -> list[Size]:
    if not isinstance(sizes, Value):
        return [as_size(g, size) for size in sizes]
    if sizes.array is not None:
        return list(map(int, sizes.array.flat))
    if not sizes.is_static:
        raise NoOnnxFormError("the number of sizes is not known")
    flat = reshape(g, g.cast(sizes, INT64), (count := int(np.prod(sizes.sizes)),))
    return [g.op("Gather", flat, index) for index in range(count)]


def known(sizes: Sizes, what: str) -> Shape:
    """For an operand that must be a constant."""
    if isinstance(sizes, Value) or any(isinstance(size, Value) for size in sizes):
        raise NoOnnxFormError(f"{what} must be known before the model runs")
    return cast(Shape, tuple(sizes))


def vector(g: OnnxBuilder, sizes: Sizes) -> Value:
    """As the tensor that ONNX's operators take."""
    if isinstance(sizes, Value):
        return g.cast(reshape(g, sizes, (1,)) if sizes.shape == () else sizes, INT64)
    parts: list[Value] = []
    for is_known, run in groupby(entries(g, sizes), lambda size: isinstance(size, int)):
        if is_known:
            parts.append(g.constant(list(run), INT64))
        else:
            parts += [g.op("Unsqueeze", size, [0]) for size in run]
    if len(parts) > 1:
        return g.op("Concat", *parts, axis=0)
    return parts[0] if parts else g.constant([], INT64)


def combined(g: OnnxBuilder, operator: str, *sizes: Size) -> Size:
    """`Add`, `Sub` or `Mul` of integers, from left to right."""
    if operator == "Mul":
        sizes = tuple(size for size in sizes if size != 1) or (1,)
    tensors = (as_tensor(g, size) for size in sizes)
    return as_size(g, reduce(lambda x, y: g.op(operator, x, y), tensors))


def reshape(g: OnnxBuilder, x: Value, sizes: Sizes) -> Value:
    """One size may be -1. Reshapes in a row become one, or none."""
    sizes = sizes if isinstance(sizes, Value) else entries(g, sizes)
    shape = None if isinstance(sizes, Value) else _as_shape(sizes)
    is_constant = shape is not None and list(shape) == sizes
    if is_constant and x.array is not None and x.shape != shape:
        return g.derived(x.array.reshape(cast(Shape, shape)), x)
    if (node := x.made_by("Reshape")) and not (is_constant and x.shape == shape):
        x = cast(Value, node.inputs[0])
    if is_constant and x.shape == shape:
        return x
    # Unless it is told otherwise, ONNX takes a size of 0 to mean the operand's own.
    if shape is not None and 0 in shape:
        g.require(14, "Reshape to a size of 0")
    may_be_empty = g.opset >= 14 and (not is_constant or 0 in cast(Shape, shape))
    result = g.op("Reshape", x, vector(g, sizes), allowzero=may_be_empty or None)
    result.shape = result.shape or shape
    return result


def _as_shape(sizes: Sequence[Size]) -> Shape:
    return tuple(-1 if isinstance(size, Value) else size for size in sizes)


def fixes_shape(shape: Shape | None) -> bool:
    """Whether a `reshape` needs to be told no more than this."""
    return shape is not None and (
        -1 not in shape or (shape.count(-1) == 1 and 0 not in shape)
    )


def unsqueeze(g: OnnxBuilder, x: Value, axes: Sequence[int]) -> Value:
    """The axes are counted in the result."""
    if not axes:
        return x
    rank, sizes = x.rank + len(axes), iter(x.sizes)
    axes = [axis_of(axis, rank) for axis in axes]
    shape = tuple(1 if axis in axes else next(sizes) for axis in range(rank))
    if fixes_shape(shape):
        return reshape(g, x, shape)
    return shaped(g.op("Unsqueeze", x, axes), shape)


def squeeze(g: OnnxBuilder, x: Value, axes: Sequence[int]) -> Value:
    if not axes:
        return x
    shape = tuple(size for axis, size in enumerate(x.sizes) if axis not in axes)
    if fixes_shape(shape):
        return reshape(g, x, shape)
    return shaped(g.op("Squeeze", x, axes), shape)


def shaped(x: Value, shape: Shape | None) -> Value:
    """`x`, of which `shape` is now known too."""
    if x.shape is None:
        x.shape = shape
    elif shape is not None and len(shape) == len(x.shape):
        x.shape = tuple(map(max, x.shape, shape))
    return x


def transpose(g: OnnxBuilder, x: Value, order: Sequence[int]) -> Value:
    """Transposes in a row become one, or none."""
    order = [axis_of(axis, len(order)) for axis in order]
    if node := x.made_by("Transpose"):
        earlier = cast(list[int], node.attributes["perm"])
        x, order = cast(Value, node.inputs[0]), [earlier[axis] for axis in order]
    if order == sorted(order):
        return x
    shape = None if x.shape is None else tuple(x.shape[axis] for axis in order)
    return shaped(g.op("Transpose", x, perm=order), shape)


def move_axis(g: OnnxBuilder, x: Value, source: int, target: int) -> Value:
    order = list(range(x.rank))
    order.insert(axis_of(target, x.rank), order.pop(source))
    return transpose(g, x, order)


def along(g: OnnxBuilder, x: Value, axis: int, rank: int) -> Value:
    """A vector, shaped to broadcast along one axis of a tensor of this rank."""
    return unsqueeze(g, x, range(1, rank - axis_of(axis, rank)))


def filled(g: OnnxBuilder, sizes: Sizes, value: Value | float, dtype: DType) -> Value:
    value = value if isinstance(value, Value) else g.constant(value, dtype)
    return g.op("Expand", reshape(g, g.cast(value, dtype), ()), vector(g, sizes))


def sliced(g: OnnxBuilder, x: Value, slices: dict[int, slice]) -> Value:
    """By Python's rules, on some axes. A start or a stop may be a `Size`."""
    rows: list[tuple[Size, Size, int, int]] = []
    shape = list(x.sizes)
    for axis, part in slices.items():
        start, stop = part.start, part.stop
        (step,) = known([1 if part.step is None else part.step], "the step")
        if shape[axis] >= 0 and not any(isinstance(n, Value) for n in (start, stop)):
            picks = range(shape[axis])[part]
            if picks != range(shape[axis]):
                rows.append((*_limits(picks), axis, step))
            shape[axis] = len(picks)
        elif (start, stop, step) != (None, None, 1):
            if step < 0:  # ONNX clamps the limits of a backward slice differently.
                x, step = g.op("Slice", x, [-1], [-_END], [axis], [-1]), -step
                start, stop = _mirrored(g, start), _mirrored(g, stop)
            rows.append((start or 0, _END if stop is None else stop, axis, step))
            shape[axis] = -1
    if not rows:
        return x
    starts, stops, axes, steps = (
        vector(g, column) for column in zip(*rows, strict=True)
    )
    strides = None if all(row[3] == 1 for row in rows) else steps
    return shaped(g.op("Slice", x, starts, stops, axes, strides), tuple(shape))


def _limits(picks: range) -> tuple[int, int]:
    if not picks:
        return 0, 0
    return picks.start, picks.stop if picks.stop >= 0 else -_END


def _mirrored(g: OnnxBuilder, limit: Any) -> Size | None:
    return None if limit is None else combined(g, "Sub", -1, limit)


def as_indices(g: OnnxBuilder, x: Value) -> Value:
    return x if x.dtype == np.int32 else g.cast(x, INT64)
