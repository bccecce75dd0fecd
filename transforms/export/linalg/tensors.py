"""A tensor with its sizes, and the ops of `tensor` on it."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from xdsl.dialects.builtin import DYNAMIC_INDEX, ArrayAttr, IntegerAttr, TensorType, i64
from xdsl.ir import Attribute, SSAValue
from xdsl.utils.hints import isa

from ....dialect.external.dense import dense_of
from ....evaluator.values import Array, DType
from .emitter import INDEX, Emitter, Size, computed, marked, static_list
from .scalars import Scalar, element_type


@dataclass(frozen=True, eq=False)
class Tensor:
    e: Emitter
    ssa: SSAValue
    dtype: DType
    sizes: tuple[Size, ...]
    splat: Scalar | None = None
    """The value of all its elements, if they are known to be the same."""


Value: TypeAlias = Scalar | Tensor
"""What has rank 0 is a scalar."""


def tensor_type(dtype: DType, sizes: Sequence[Size]) -> Attribute:
    return TensorType(element_type(dtype), marked(sizes))


def value_of(e: Emitter, ssa: SSAValue, dtype: DType) -> Value:
    """What a scalar or a ranked tensor holds."""
    if not isa(ssa.type, TensorType):
        return Scalar(e, ssa, dtype)
    sizes = tuple(
        e.pure("tensor.dim", [ssa, e.index(axis)], INDEX) if n == DYNAMIC_INDEX else n
        for axis, n in enumerate(ssa.type.get_shape())
    )
    return sized(e, ssa, dtype, sizes)


def sized(e: Emitter, ssa: SSAValue, dtype: DType, sizes: Sequence[Size]) -> Value:
    """What a tensor of these sizes holds."""
    tensor = Tensor(e, ssa, dtype, tuple(sizes))
    return tensor if sizes else element(tensor, ())


def as_tensor(x: Value) -> SSAValue:
    if isinstance(x, Tensor):
        return x.ssa
    return x.e.pure("tensor.from_elements", [x.ssa], tensor_type(x.dtype, ()))


def resized(x: Value, sizes: Sequence[Size]) -> Value:
    """`x` under other names for the sizes that it has."""
    if isinstance(x, Scalar) or tuple(sizes) == x.sizes:
        return x
    ssa = x.ssa
    if (type := tensor_type(x.dtype, sizes)) != ssa.type:
        ssa = x.e.pure("tensor.cast", [ssa], type)
    return replace(x, ssa=ssa, sizes=tuple(sizes))


def element(x: Value, position: Sequence[Size]) -> Scalar:
    if isinstance(x, Scalar):
        return x
    if x.splat is not None:
        return x.splat
    operands = [x.ssa, *map(x.e.index, position)]
    ssa = x.e.pure("tensor.extract", operands, element_type(x.dtype))
    return Scalar(x.e, ssa, x.dtype)


def empty(e: Emitter, dtype: DType, sizes: Sequence[Size]) -> Tensor:
    (ssa,) = e.op("tensor.empty", computed(sizes), [tensor_type(dtype, sizes)])
    return Tensor(e, ssa, dtype, tuple(sizes))


def filled(value: Scalar, sizes: Sequence[Size]) -> Value:
    if not sizes:
        return value
    e, start = value.e, empty(value.e, value.dtype, sizes)
    (ssa,) = e.grouped_op("linalg.fill", [[value.ssa], [start.ssa]], [start.ssa.type])
    return replace(start, ssa=ssa, splat=value)


def dense(e: Emitter, data: Array, key: Hashable) -> Tensor:
    """A constant with every bit of `data`. A function has one for each `key`."""
    type, element = tensor_type(data.dtype, data.shape), element_type(data.dtype)
    ssa = e.constant(key, type, lambda: dense_of(data, element))
    return Tensor(e, ssa, data.dtype, data.shape)


def from_elements(
    e: Emitter, dtype: DType, items: Sequence[Scalar], shape: Sequence[int]
) -> Tensor:
    if not items:
        return empty(e, dtype, shape)
    operands = [item.cast(dtype).ssa for item in items]
    ssa = e.pure("tensor.from_elements", operands, tensor_type(dtype, shape))
    return Tensor(e, ssa, dtype, tuple(shape))


def reshaped(x: Value, sizes: Sequence[Size]) -> Value:
    """Merges axes, and then splits them, each as little as it can."""
    e, sizes = x.e, tuple(sizes)
    if sizes == x.sizes:
        return x
    if 0 in sizes or 0 in x.sizes:
        return empty(e, x.dtype, sizes)
    if not sizes or isinstance(x, Scalar) or x.splat is not None:
        return filled(element(x, [0] * len(x.sizes)), sizes)
    old, new = _common_groups(x.sizes, sizes)
    if any(len(computed([sizes[axis] for axis in group])) > 1 for group in new):
        # MLIR 22 cannot lower the split of one axis into two of unknown size.
        entries = [e.index(size) for size in sizes]
        shape = e.pure("tensor.from_elements", entries, TensorType(INDEX, [len(sizes)]))
        ssa = e.pure("tensor.reshape", [x.ssa, shape], tensor_type(x.dtype, sizes))
        return Tensor(e, ssa, x.dtype, sizes)
    if len(old) < len(x.sizes):
        merged = tuple(e.product([x.sizes[axis] for axis in group]) for group in old)
        type, groups = tensor_type(x.dtype, merged), _reassociation(old)
        ssa = e.pure("tensor.collapse_shape", [x.ssa], type, reassociation=groups)
        x = Tensor(e, ssa, x.dtype, merged)
    x = resized(x, [e.product([sizes[axis] for axis in group]) for group in new])
    if len(new) == len(sizes):
        return x
    ssa = e.pure(
        "tensor.expand_shape",
        [x.ssa, *computed(sizes)],
        tensor_type(x.dtype, sizes),
        reassociation=_reassociation(new),
        static_output_shape=static_list(sizes),
    )
    return Tensor(e, ssa, x.dtype, sizes)


def _common_groups(
    old: Sequence[Size], new: Sequence[Size]
) -> tuple[list[range], list[range]]:
    """Runs of axes of the two shapes, such that each pair spans as many elements."""

    def ends(sizes: Sequence[Size]) -> dict[tuple[object, ...], int]:
        spans: dict[tuple[object, ...], int] = {}
        for end in range(1, len(sizes)):
            count = math.prod(size for size in sizes[:end] if isinstance(size, int))
            spans.setdefault((count, *computed(sizes[:end])), end)
        return spans

    old_ends, new_ends = ends(old), ends(new)
    shared = [span for span in old_ends if span in new_ends]

    def runs(at: dict[tuple[object, ...], int], rank: int) -> list[range]:
        cuts = [at[span] for span in shared]
        return list(map(range, [0, *cuts], [*cuts, rank]))

    return runs(old_ends, len(old)), runs(new_ends, len(new))


def _reassociation(groups: Sequence[range]) -> Attribute:
    return ArrayAttr(
        ArrayAttr(IntegerAttr(axis, i64) for axis in group) for group in groups
    )


def _slice_op(
    name: str,
    tensors: Sequence[Value],
    type: Attribute,
    offsets: Sequence[Size],
    sizes: Sequence[Size],
    steps: Sequence[int],
) -> SSAValue:
    groups = [*([x.ssa] for x in tensors), computed(offsets), computed(sizes), []]
    return tensors[0].e.grouped_op(
        name,
        groups,
        [type],
        static_offsets=static_list(offsets),
        static_sizes=static_list(sizes),
        static_strides=static_list(steps),
    )[0]


def sliced(
    x: Value, offsets: Sequence[Size], sizes: Sequence[Size], steps: Sequence[int] = ()
) -> Value:
    if tuple(sizes) == x.sizes:
        return x
    if 0 in sizes:
        return empty(x.e, x.dtype, sizes)
    type, steps = tensor_type(x.dtype, sizes), steps or [1] * len(sizes)
    ssa = _slice_op("tensor.extract_slice", [x], type, offsets, sizes, steps)
    return Tensor(x.e, ssa, x.dtype, tuple(sizes))


def narrowed(x: Value, axis: int, start: Size, size: Size) -> Value:
    offsets, sizes = list[Size]([0] * len(x.sizes)), list(x.sizes)
    offsets[axis], sizes[axis] = start, size
    return sliced(x, offsets, sizes)


def inserted(whole: Value, part: Value, offsets: Sequence[Size]) -> Value:
    """`part` has the rank of `whole`, or is one element."""
    e, type = whole.e, whole.ssa.type
    if 0 in part.sizes:
        return whole
    ones = [1] * len(offsets)
    if isinstance(part, Scalar):  # IREE 3.14 rejects `tensor.insert` in some loops.
        part = from_elements(e, part.dtype, [part], ones)
    ssa = _slice_op(
        "tensor.insert_slice", [part, whole], type, offsets, part.sizes, ones
    )
    return Tensor(e, ssa, whole.dtype, whole.sizes)


def concatenated(parts: Sequence[Value], axis: int) -> Value:
    e, dtype = parts[0].e, parts[0].dtype
    sizes = [agreed(each) for each in zip(*(x.sizes for x in parts), strict=True)]
    sizes[axis] = 0
    for part in parts:
        sizes[axis] = e.plus(sizes[axis], part.sizes[axis])
    if 0 in sizes:
        return empty(e, dtype, sizes)
    operands = [part.ssa for part in parts if part.sizes[axis] != 0]
    type, dim = tensor_type(dtype, sizes), IntegerAttr(axis, i64)
    return Tensor(e, e.pure("tensor.concat", operands, type, dim=dim), dtype, (*sizes,))


def agreed(sizes: Sequence[Size]) -> Size:
    """The best known of sizes that must be equal."""
    return next((size for size in sizes if isinstance(size, int)), sizes[0])


def padded(x: Value, widths: Sequence[tuple[Size, Size]], value: Scalar) -> Value:
    """Adds so much before and after each axis."""
    if all(pair == (0, 0) for pair in widths):
        return x
    e, low, high = x.e, [pair[0] for pair in widths], [pair[1] for pair in widths]
    sizes = tuple(map(e.plus, x.sizes, map(e.plus, low, high)))
    if 0 in x.sizes:
        return filled(value, sizes)
    (ssa,) = e.grouped_op(
        "tensor.pad",
        [[x.ssa], computed(low), computed(high)],
        [tensor_type(x.dtype, sizes)],
        [e.region([INDEX] * len(sizes), "tensor.yield", lambda *_: [value.ssa])],
        static_low=static_list(low),
        static_high=static_list(high),
    )
    return Tensor(e, ssa, x.dtype, sizes)
