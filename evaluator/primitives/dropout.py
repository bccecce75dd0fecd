"""Dropout: elements, or whole channels, are zeroed at random and the rest scaled up."""

import math
from typing import Any

import numpy as np

from ..abstract import Abstract, AbstractTensor, AbstractTuple
from ..errors import PrimitiveError
from ..values import BOOL, Array
from .common.drawing import Random, source
from .common.pointwise import pointwise
from .common.shapes import like, like_first, retyped, tensor
from .definition import PrimitiveDef, primitive

_MASK_ALIGNMENT = 128
"""The `Ext` primitives pack a mask into bits, and pad it to a multiple of so many."""


def _kept(shape: tuple[int, ...], keep_prob: float, random: Random) -> Array:
    if not 0 <= keep_prob <= 1:
        raise PrimitiveError(f"{keep_prob} is not a probability")
    if keep_prob in (0, 1):
        return np.full(shape, bool(keep_prob))
    return np.asarray(source(random).random(shape) < keep_prob)


def _scaled(x: Array, kept: Array, keep_prob: float) -> Array:
    scale = 1 / keep_prob if keep_prob else 0
    return np.asarray(x * kept * scale, x.dtype)


@primitive(
    "Dropout",
    infer=like(0, 0),
    random=True,
    attributes={"seed0": "Seed0", "seed1": "Seed1"},
    white_listed=True,
)
def dropout(
    x: Array,
    /,
    keep_prob: float = 0.5,
    seed0: int = 0,
    seed1: int = 0,
    *,
    random: Random,
) -> tuple[Array, Array]:
    kept = _kept(x.shape, keep_prob, random)
    return _scaled(x, kept, keep_prob), kept.astype(x.dtype)


@pointwise("DropoutGrad", prim_func=False, white_listed=True)
def dropout_grad(dy: Array, mask: Array, /, *, keep_prob: float = 0.5) -> Array:
    return dy * mask / keep_prob


def _by_channel(name: str, spatial_axes: int) -> PrimitiveDef:
    def kernel(
        x: Array, /, *, keep_prob: float = 0.5, random: Random
    ) -> tuple[Array, Array]:
        channels = x.shape[:-spatial_axes] + (1,) * spatial_axes
        kept = np.broadcast_to(_kept(channels, keep_prob, random), x.shape)
        return _scaled(x, kept, keep_prob), kept

    def rule(x: Abstract) -> Abstract:
        return AbstractTuple((tensor(x), retyped(x, BOOL)))

    return PrimitiveDef(name, kernel, infer=rule, random=True, prim_func=False)


dropout2d = _by_channel("Dropout2D", 2)
dropout3d = _by_channel("Dropout3D", 3)


def _mask_bytes(count: int) -> int:
    return math.ceil(count / _MASK_ALIGNMENT) * _MASK_ALIGNMENT // 8


def _dropout_ext_rule(x: Abstract, *_: Abstract) -> Abstract:
    shape = tensor(x).shape
    size = -1 if shape is None or -1 in shape else _mask_bytes(math.prod(shape))
    return AbstractTuple((tensor(x), AbstractTensor(np.dtype(np.uint8), (size,))))


@primitive("DropoutExt", infer=_dropout_ext_rule, random=True)
def dropout_ext(
    x: Array, p: float, seed: Any, offset: Any, /, *, random: Random
) -> tuple[Array, Array]:
    kept = _kept(x.shape, 1 - p, random)
    bits = np.packbits(kept, bitorder="little")
    return _scaled(x, kept, 1 - p), np.pad(bits, (0, _mask_bytes(x.size) - bits.size))


@primitive("DropoutGradExt", infer=like_first)
def dropout_grad_ext(dy: Array, mask: Array, p: float, /) -> Array:
    kept = np.unpackbits(mask, count=dy.size, bitorder="little").reshape(dy.shape)
    return _scaled(dy, kept.astype(bool), 1 - p)
