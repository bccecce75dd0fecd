"""Tensors as batches of matrices, which lie in the last two axes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...abstract import Abstract, Shape
from ...errors import PrimitiveError
from ...values import Array
from .shapes import agree, derive, show


def matrices(shape: Shape) -> Shape:
    if len(shape) < 2:
        raise PrimitiveError(f"it needs rank 2 or more, not shape {show(shape)}")
    return shape


def squares(shape: Shape) -> Shape:
    size = agree(matrices(shape)[-2], shape[-1], "the sizes of a square matrix")
    return (*shape[:-2], size, size)


def like_matrices(x: Abstract, *_: Abstract) -> Abstract:
    """The rule of a primitive whose result has the type of a batch of matrices."""
    return derive(matrices, x)


def like_squares(x: Abstract, *_: Abstract) -> Abstract:
    return derive(squares, x)


def shorter_side(shape: Shape) -> int:
    return min(matrices(shape)[-2:])


def adjoint_of(x: Array) -> Array:
    return x.swapaxes(-1, -2).conj()


def batched(function: Callable[..., Any], signature: str) -> Callable[..., Any]:
    """Maps a function over the axes before those in `signature`, which broadcast."""
    return np.vectorize(function, signature=signature)
