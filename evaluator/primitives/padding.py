"""Padding with a constant or with a tensor's own edge, and its gradients."""

from collections.abc import Callable
from typing import Annotated, Any, TypeAlias

import numpy as np

from ..abstract import ANY, Abstract, Shape
from ..errors import PrimitiveError
from ..values import Array
from .common.shapes import agree, derive, like, show
from .definition import PrimitiveDef, primitive
from .options import (
    Choice,
    Codec,
    Ints,
    ints,
)

_Widths: TypeAlias = list[tuple[int, int]]
"""What is added before and after each axis. A negative width cuts."""


class Fill(Choice):
    """What the padding holds."""

    CONSTANT = 0
    REFLECT = 1
    SYMMETRIC = 2
    EDGE = 3
    CIRCULAR = 4


def _pairs(widths: Shape) -> tuple[tuple[int, int], ...]:
    return tuple(zip(widths[::2], widths[1::2], strict=True))


def _matrix(widths: Shape) -> Array:
    return np.array(widths, np.int64).reshape(-1, 2)


_Pairs: TypeAlias = Annotated[Shape, Codec(ints, encode_plain=_pairs)]
_Matrix: TypeAlias = Annotated[Shape, Codec(ints, encode_plain=_matrix)]
_Mirror: TypeAlias = Annotated[Fill, Fill.codec(str.upper)]


def widths_in_order(paddings: Shape, rank: int) -> _Widths:
    """From a pair for every axis, as Pad and MirrorPad have them."""
    agree(len(paddings), 2 * rank, "the number of paddings and twice the rank")
    return list(_pairs(paddings))


def widths_from_last(
    paddings: Shape, rank: int, paddings_contiguous: bool = True
) -> _Widths:
    """For some axes, the last first: in pairs, or else all the leading widths first."""
    if len(paddings) % 2 or (axes := len(paddings) // 2) > rank:
        raise PrimitiveError(f"{show(paddings)} is no padding for rank {rank}")
    pairs = (
        _pairs(paddings)
        if paddings_contiguous
        else tuple(zip(paddings[:axes], paddings[axes:], strict=True))
    )
    return [(0, 0)] * (rank - axes) + list(pairs)[::-1]


def _padded_shape(shape: Shape, widths: _Widths, sign: int) -> Shape:
    def size(length: int, pair: tuple[int, int]) -> int:
        if length >= 0 > length + sign * sum(pair):
            raise PrimitiveError(
                f"{abs(sum(pair))} cannot be cut from a size of {length}"
            )
        return -1 if length < 0 else length + sign * sum(pair)

    return tuple(map(size, shape, widths))


def _pad(x: Array, widths: _Widths, mode: Fill, value: Any = None) -> Array:
    how: Any = "wrap" if mode is Fill.CIRCULAR else mode.name.lower()
    fill: dict[str, Any] = {}
    if mode is Fill.CONSTANT and value is not None:
        fill["constant_values"] = np.asarray(value).astype(x.dtype)
    kept = tuple(
        slice(max(-before, 0), min(after, 0) or None) for before, after in widths
    )
    if mode is Fill.CIRCULAR:
        # It wraps what is left after the cuts, where the others copy what is cut too.
        x, kept = x[kept], ()
    return (np.pad(x, np.maximum(widths, 0), how, **fill) if widths else x)[kept]


def _unpad(dy: Array, widths: _Widths, mode: Fill) -> Array:
    """Adds each gradient to the element that it is a copy of."""
    shape = _padded_shape(dy.shape, widths, -1)
    result = np.zeros(np.prod(shape, dtype=int) + 1, dy.dtype)
    sources = np.arange(1, result.size).reshape(shape)
    np.add.at(result, _pad(sources, widths, mode), dy)
    return result[1:].reshape(shape)


def _rule(widths_of: Callable[..., _Widths], sign: int = 1) -> Callable[..., Abstract]:
    """A gradient, with a `sign` of -1, takes the padding off."""

    def rule(x: Abstract, paddings: Abstract, *_: Abstract, **options: Any) -> Abstract:
        options.pop("mode", None)

        def shape_of(shape: Shape) -> Shape:
            if paddings.value is ANY:
                return (-1,) * len(shape)
            widths = widths_of(ints(paddings.value), len(shape), **options)
            return _padded_shape(shape, widths, sign)

        return derive(shape_of, x)

    return rule


@primitive("Pad", infer=_rule(widths_in_order), prim_func=False, inputs=1)
def pad(x: Array, paddings: _Pairs, /) -> Array:
    return _pad(x, widths_in_order(paddings, x.ndim), Fill.CONSTANT)


@primitive("MirrorPad", infer=_rule(widths_in_order), prim_func=False)
def mirror_pad(
    x: Array, paddings: _Matrix, /, *, mode: _Mirror = Fill.REFLECT
) -> Array:
    return _pad(x, widths_in_order(paddings, x.ndim), mode)


@primitive("MirrorPadGrad", infer=_rule(widths_in_order, -1), prim_func=False)
def mirror_pad_grad(
    dy: Array, paddings: _Matrix, /, *, mode: _Mirror = Fill.REFLECT
) -> Array:
    return _unpad(dy, widths_in_order(paddings, dy.ndim), mode)


@primitive("PadV3", infer=_rule(widths_from_last), prim_func=False)
def pad_v3(
    x: Array,
    paddings: Ints,
    value: Any = None,
    /,
    *,
    mode: Fill = Fill.CONSTANT,
    paddings_contiguous: bool = True,
) -> Array:
    return _pad(x, widths_from_last(paddings, x.ndim, paddings_contiguous), mode, value)


@primitive("PadV3Grad", infer=_rule(widths_from_last, -1), prim_func=False)
def pad_v3_grad(
    dy: Array,
    paddings: Ints,
    /,
    *,
    mode: Fill = Fill.REFLECT,
    paddings_contiguous: bool = True,
) -> Array:
    return _unpad(dy, widths_from_last(paddings, dy.ndim, paddings_contiguous), mode)


@primitive("ConstantPadND", infer=_rule(widths_from_last))
def constant_pad_nd(x: Array, paddings: Ints, value: Any = 0.0, /) -> Array:
    return _pad(x, widths_from_last(paddings, x.ndim), Fill.CONSTANT, value)


def _edge(name: str, mode: Fill) -> PrimitiveDef:
    def kernel(x: Array, paddings: Ints, /) -> Array:
        return _pad(x, widths_from_last(paddings, x.ndim), mode)

    return PrimitiveDef(name, kernel, infer=_rule(widths_from_last))


def _edge_grad(name: str, mode: Fill) -> PrimitiveDef:
    def kernel(dy: Array, x: Array, /, paddings: Ints) -> Array:
        return _unpad(dy, widths_from_last(paddings, dy.ndim), mode)

    return PrimitiveDef(name, kernel, infer=like(1))


reflection_pad1d = _edge("ReflectionPad1D", Fill.REFLECT)
reflection_pad2d = _edge("ReflectionPad2D", Fill.REFLECT)
reflection_pad3d = _edge("ReflectionPad3D", Fill.REFLECT)
replication_pad1d = _edge("ReplicationPad1D", Fill.EDGE)
replication_pad2d = _edge("ReplicationPad2D", Fill.EDGE)
replication_pad3d = _edge("ReplicationPad3D", Fill.EDGE)
reflection_pad1d_grad = _edge_grad("ReflectionPad1DGrad", Fill.REFLECT)
reflection_pad2d_grad = _edge_grad("ReflectionPad2DGrad", Fill.REFLECT)
reflection_pad3d_grad = _edge_grad("ReflectionPad3DGrad", Fill.REFLECT)
replication_pad1d_grad = _edge_grad("ReplicationPad1DGrad", Fill.EDGE)
replication_pad2d_grad = _edge_grad("ReplicationPad2DGrad", Fill.EDGE)
replication_pad3d_grad = _edge_grad("ReplicationPad3DGrad", Fill.EDGE)
