"""Primitives that give a tensor's elements another shape or order."""

from typing import Any

import numpy as np

from ...dialect.primitive import PrimitiveAttr
from ..abstract import ANY, Abstract, AbstractTensor, AbstractTuple, Shape
from ..errors import PrimitiveError
from ..promotion import dtype_name
from ..values import INT64, Array, DType
from .common.numbers import array
from .common.shapes import (
    along_axis,
    axes_of,
    axis_of,
    broadcast,
    count,
    derive,
    inserted,
    known_shape,
    like_first,
    put,
    require_fit,
    retyped,
    shape_in,
    show,
    tensor,
    tensor_or_scalar,
    with_rank,
)
from .common.views import view
from .definition import primitive
from .options import (
    ElementType,
    Ints,
)


def _reshaped(old: Shape, new: Shape) -> Shape:
    if new.count(-1) > 1 or min(new, default=0) < -1:
        raise PrimitiveError(f"{show(new)} may have one -1 and no other negative size")
    have, want = count(old), count([size for size in new if size != -1])
    if have < 0:
        return new
    if -1 in new and want and have % want == 0:
        return put(new, new.index(-1), have // want)
    if -1 in new or have != want:
        counted = f"a multiple of {want}" if -1 in new else want
        raise PrimitiveError(
            f"{show(old)} has {have} elements, but {show(new)} has {counted}"
        )
    return new


def _reshape_rule(x: Abstract, shape: Abstract) -> Abstract:
    x, new = tensor_or_scalar(x), shape_in(shape)
    if new is None or x.shape is None or shape.value is ANY:
        return AbstractTensor(x.dtype, new)

    def shape_of(old: Shape) -> Shape:
        return _reshaped(old, new)

    return derive(shape_of, x)


@primitive(
    "Reshape",
    infer=_reshape_rule,
    fold=True,
    aliases=["DynamicReshape"],
    white_listed=["DynamicReshape"],
)
def reshape(x: Any, shape: Ints, /) -> Array:
    return array(x).reshape(_reshaped(np.shape(x), shape))


def _flat_rule(x: Abstract) -> Abstract:
    x = tensor(x)
    return AbstractTensor(x.dtype, (-1, -1)) if x.shape is None else derive(_flat, x)


def _flat(shape: Shape) -> Shape:
    return count(shape[:1]), count(shape[1:])


@primitive("Flatten", infer=_flat_rule, white_listed=True)
def flatten(x: Array, /) -> Array:
    """Keeps the first axis."""
    return x.reshape(_flat(x.shape))


def _merged(shape: Shape, start: int, end: int) -> Shape:
    first, last = axis_of(start, len(shape)), axis_of(end, len(shape))
    if first > last:
        raise PrimitiveError(f"axis {start} comes after axis {end}")
    return (*shape[:first], count(shape[first : last + 1]), *shape[last + 1 :])


def _merged_rule(x: Abstract, *, start: int, end: int) -> Abstract:
    return derive(lambda shape: _merged(shape, start, end), x)


@primitive("FlattenExt", infer=_merged_rule)
def flatten_ext(x: Array, /, start: int = 0, end: int = -1) -> Array:
    return x.reshape(_merged(x.shape, start, end))


def _expand_rule(x: Abstract, *, axis: int) -> Abstract:
    return derive(lambda shape: inserted(shape, axis, 1), tensor_or_scalar(x))


@primitive("ExpandDims", infer=_expand_rule, inputs=2)
def expand_dims(x: Any, /, axis: int) -> Array:
    return array(x).reshape(inserted(np.shape(x), axis, 1))


def _squeezed(shape: Shape, axis: Ints, strict: bool) -> Shape:
    axes = axes_of(axis, len(shape))
    for i in axes:
        if strict and axis and abs(shape[i]) != 1:
            raise PrimitiveError(
                f"axis {i} of {show(shape)} has size {shape[i]}, not 1"
            )
    return tuple(n for i, n in enumerate(shape) if i not in axes or abs(n) != 1)


def _squeeze_rule(x: Abstract, *, axis: Ints, primitive: PrimitiveAttr) -> Abstract:
    x = tensor(x)
    shape, strict = x.shape or (), bool(axis) and not primitive.is_operator
    if not strict and shape and any(shape[i] < 0 for i in axes_of(axis, len(shape))):
        return AbstractTensor(x.dtype, None)
    return derive(lambda shape: _squeezed(shape, axis, not primitive.is_operator), x)


@primitive("Squeeze", infer=_squeeze_rule, white_listed=True)
def squeeze(x: Array, /, axis: Ints = (), *, primitive: PrimitiveAttr) -> Array:
    """A named axis whose size is not 1 is an error in 1.x, and stays in 2.x."""
    return x.reshape(_squeezed(x.shape, axis, not primitive.is_operator))


def _permutation(order: Shape, rank: int) -> list[int]:
    axes = [axis_of(axis, rank) for axis in order]
    if sorted(axes) != list(range(rank)):
        raise PrimitiveError(f"{show(order)} is not an order of {rank} axes")
    return axes


def _transpose_rule(x: Abstract, *, perm: Ints) -> Abstract:
    x = tensor(x)
    if x.shape is None:
        return AbstractTensor(x.dtype, (-1,) * len(perm))
    axes = _permutation(perm, len(x.shape))
    return derive(lambda shape: tuple(shape[axis] for axis in axes), x)


@primitive("Transpose", infer=_transpose_rule, inputs=2, white_listed=True)
def transpose(x: Array, /, perm: Ints) -> Array:
    return x.transpose(_permutation(perm, x.ndim))


def _swapped(rank: int, first: int, second: int) -> Shape:
    first, second = axis_of(first, rank), axis_of(second, rank)
    return tuple({first: second, second: first}.get(i, i) for i in range(rank))


def _swap_rule(x: Abstract, *, first: int, second: int) -> Abstract:
    return _transpose_rule(x, perm=_swapped(len(known_shape(x)), first, second))


@primitive("TransposeExt", infer=_swap_rule)
def transpose_ext(x: Array, /, first: int = 0, second: int = -1) -> Array:
    return x.transpose(_swapped(x.ndim, first, second))


def _broadcast_target(shape: Shape, target: Shape) -> Shape:
    """A -1 keeps the operand's own size."""
    sizes = zip(with_rank(shape, len(target)), target, strict=False)
    target = tuple(old if new == -1 else new for old, new in sizes)
    require_fit(shape, target)
    return target


def _broadcast_rule(x: Abstract, shape: Abstract) -> Abstract:
    x, target = tensor_or_scalar(x), shape_in(shape)
    if target is None or x.shape is None or shape.value is ANY:
        return AbstractTensor(x.dtype, target)
    return derive(lambda old: _broadcast_target(old, target), x)


@primitive(
    "BroadcastTo",
    infer=_broadcast_rule,
    aliases=["DynamicBroadcastTo"],
    inputs=1,
    white_listed=True,
)
def broadcast_to(x: Any, shape: Ints, /) -> Array:
    return np.broadcast_to(array(x), _broadcast_target(np.shape(x), shape))


def _as_rule(x: Abstract, other: Abstract) -> Abstract:
    return retyped(other, tensor(x).dtype)


@view
@primitive("ExpandAs", infer=_as_rule)
def expand_as(x: Array, other: Array, /) -> Array:
    return np.broadcast_to(x, other.shape)


@view
@primitive("ViewAs", infer=_as_rule)
def view_as(x: Array, other: Array, /) -> Array:
    return x.reshape(_reshaped(x.shape, other.shape))


def _summed_axes_rule(x: Abstract, y: Abstract) -> Abstract:
    return AbstractTuple((AbstractTensor(INT64, (-1,)),) * 2)


@primitive(
    "DynamicBroadcastGradientArgs",
    infer=_summed_axes_rule,
    prim_func=False,
    white_listed=True,
)
def dynamic_broadcast_gradient_args(x: Ints, y: Ints, /) -> tuple[Array, ...]:
    """From two shapes, the axes over which each one's gradient is summed."""
    shapes = x, y
    rank, differ = len(broadcast(*shapes)), shapes[0] != shapes[1]
    return tuple(
        np.flatnonzero(np.equal(with_rank(shape, rank), 1) & differ) for shape in shapes
    )


def _reinterpreted(shape: Shape, old: DType, new: DType) -> Shape:
    if old.itemsize == new.itemsize or shape[-1:] == (-1,):
        return shape
    if not shape or shape[-1] * old.itemsize % new.itemsize:
        raise PrimitiveError(f"{show(shape)} does not divide into {dtype_name(new)}")
    return put(shape, -1, shape[-1] * old.itemsize // new.itemsize)


def _view_dtype_rule(x: Abstract, *, dtype: ElementType) -> Abstract:
    old, new = tensor(x).dtype, dtype
    return derive(lambda shape: _reinterpreted(shape, old, new), x, dtype=new)


@primitive("ViewDtype", infer=_view_dtype_rule, view=True)
def view_dtype(x: Array, /, dtype: ElementType) -> Array:
    return np.asarray(x, order="C").view(dtype)


@primitive("ReverseV2", infer=along_axis)
def reverse_v2(x: Array, /, axis: Ints) -> Array:
    return np.flip(x, axes_of(axis, x.ndim)) if axis else x


@primitive("Roll", infer=like_first, white_listed=True)
def roll(x: Array, /, shift: Ints, axis: Ints | None = None) -> Array:
    return np.roll(x, shift, axis or None)


view_ = view(reshape, "View")
expand_dims_view = view(expand_dims, "ExpandDimsView")
transpose_view = view(transpose, "TransposeView")
transpose_ext_view = view(transpose_ext, "TransposeExtView", "TExt")
broadcast_to_view = view(broadcast_to, "BroadcastToView")
