"""Padding with a constant or with a tensor's own edge, and its gradients."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from ..abstract import ANY, Abstract, Shape
from ..errors import PrimitiveError
from ..values import Array
from .common.numbers import choice
from .common.shapes import agree, derive, ints, like, show
from .definition import PrimitiveDef

_Widths: TypeAlias = list[tuple[int, int]]
"""What is added before and after each axis. A negative width cuts."""

_NUMPY_MODES: dict[str, Any] = {
    "constant": "constant",
    "reflect": "reflect",
    "symmetric": "symmetric",
    "edge": "edge",
    "circular": "wrap",
}


def _in_order(paddings: Any, rank: int, contiguous: bool) -> _Widths:
    """A pair for every axis."""
    widths = ints(paddings)
    agree(len(widths), 2 * rank, "the number of paddings and twice the rank")
    return list(zip(widths[::2], widths[1::2], strict=True))


def _from_last(paddings: Any, rank: int, contiguous: bool) -> _Widths:
    """For some axes, the last first: in pairs, or else all the leading widths first."""
    widths = ints(paddings)
    if len(widths) % 2 or (axes := len(widths) // 2) > rank:
        raise PrimitiveError(f"{show(widths)} is no padding for rank {rank}")
    sides = (
        (widths[::2], widths[1::2]) if contiguous else (widths[:axes], widths[axes:])
    )
    return [(0, 0)] * (rank - axes) + list(zip(*sides, strict=True))[::-1]


def _padded_shape(shape: Shape, widths: _Widths, sign: int) -> Shape:
    def size(length: int, pair: tuple[int, int]) -> int:
        if length >= 0 > length + sign * sum(pair):
            raise PrimitiveError(
                f"{abs(sum(pair))} cannot be cut from a size of {length}"
            )
        return -1 if length < 0 else length + sign * sum(pair)

    return tuple(map(size, shape, widths))


def _pad(x: Array, widths: _Widths, mode: Any, value: Any = None) -> Array:
    mode = _NUMPY_MODES[choice(mode, tuple(_NUMPY_MODES))]
    fill: dict[str, Any] = {}
    if mode == "constant" and value is not None:
        fill["constant_values"] = np.asarray(value).astype(x.dtype)
    x = np.pad(x, np.maximum(widths, 0), mode, **fill) if widths else x
    return x[
        *(slice(max(-before, 0), min(after, 0) or None) for before, after in widths)
    ]


def _unpad(dy: Array, widths: _Widths, mode: Any) -> Array:
    """Adds each gradient to the element that it is a copy of."""
    shape = _padded_shape(dy.shape, widths, -1)
    result = np.zeros(np.prod(shape, dtype=int) + 1, dy.dtype)
    sources = np.arange(1, result.size).reshape(shape)
    np.add.at(result, _pad(sources, widths, mode), dy)
    return result[1:].reshape(shape)


def _padding(
    names: str, widths_of: Callable[[Any, int, bool], _Widths], usual_mode: str
) -> list[PrimitiveDef]:
    """`names` is the primitive's, and its gradient's if it has one."""

    def forward(
        x: Array,
        paddings: Any,
        value: Any = None,
        /,
        *,
        mode: Any = usual_mode,
        paddings_contiguous: bool = True,
    ) -> Array:
        return _pad(x, widths_of(paddings, x.ndim, paddings_contiguous), mode, value)

    def backward(
        dy: Array,
        paddings: Any,
        /,
        *,
        mode: Any = usual_mode,
        paddings_contiguous: bool = True,
    ) -> Array:
        return _unpad(dy, widths_of(paddings, dy.ndim, paddings_contiguous), mode)

    def define(name: str, kernel: Callable[..., Array], sign: int) -> PrimitiveDef:
        def rule(
            x: Abstract, paddings: Abstract, *_: Abstract, paddings_contiguous: bool
        ) -> Abstract:
            def shape_of(shape: Shape) -> Shape:
                if paddings.value is ANY:
                    return (-1,) * len(shape)
                widths = widths_of(paddings.value, len(shape), paddings_contiguous)
                return _padded_shape(shape, widths, sign)

            return derive(shape_of, x)

        return PrimitiveDef(name, kernel, infer=rule)

    return list(map(define, names.split(), (forward, backward), (1, -1)))


def _edge_padding(name: str, mode: str) -> list[PrimitiveDef]:
    def backward(dy: Array, x: Array, /, paddings: Any) -> Array:
        return _unpad(dy, _from_last(paddings, dy.ndim, True), mode)

    gradient = PrimitiveDef(f"{name}Grad", backward, infer=like(1))
    return [*_padding(name, _from_last, mode), gradient]


PADDINGS = [
    *_padding("Pad", _in_order, "constant"),
    *_padding("MirrorPad MirrorPadGrad", _in_order, "reflect"),
    *_padding("PadV3 PadV3Grad", _from_last, "constant"),
    *_padding("ConstantPadND", _from_last, "constant"),
    *(
        definition
        for kind, mode in (("Reflection", "reflect"), ("Replication", "edge"))
        for rank in "123"
        for definition in _edge_padding(f"{kind}Pad{rank}D", mode)
    ),
]
