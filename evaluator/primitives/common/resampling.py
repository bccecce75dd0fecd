"""Resizing that is linear on each axis.

A matrix for each axis gives the result, and its transpose the gradient.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from ...abstract import Shape
from ...values import Array
from .numbers import widen

Weights: TypeAlias = Callable[[int, int], Array]
"""From an axis's old and new length to a matrix with a row for each new element."""


def resized(
    x: Array, size: Shape, weights: Weights | Sequence[Weights], back: bool = False
) -> Array:
    """Gives the last axes this size, by one kind of weights or one for each axis.

    Only the elements that have a weight are read, so that a NaN stays near by.
    """
    result = widen(x)
    for axis, length in enumerate(size, -len(size)):
        own, matrix_of = x.shape[axis], weights if callable(weights) else weights[axis]
        matrix = matrix_of(length, own).T if back else matrix_of(own, length)
        rows, columns = matrix.nonzero()
        terms = np.moveaxis(result, axis, -1)[..., columns]
        sums = np.zeros((*terms.shape[:-1], length), result.dtype)
        index: Any = (..., rows)
        np.add.at(sums, index, terms * matrix[rows, columns].astype(sums.dtype))
        result = np.moveaxis(sums, -1, axis)
    return result.astype(x.dtype)


@dataclass(frozen=True)
class Grid:
    """How the new elements of an axis lie among the old. Its methods are `Weights`."""

    corners: bool = False
    """Whether the first and the last coincide."""
    centres: bool = False
    """Whether each element lies in the middle of its cell."""
    scale: float | None = None
    """The stated ratio of the lengths, where the new one was rounded down."""

    def _sources(self, old: int, new: int) -> Array:
        if self.corners and new > 1:
            step = (old - 1) / (new - 1)
        else:
            step = 1 / self.scale if self.scale else old / new
        places = np.arange(new, dtype=np.float32) + np.float32(self.centres / 2)
        return places * np.float32(step)

    def nearest(self, old: int, new: int) -> Array:
        sources = np.floor(self._sources(old, new) + self.corners / 2)
        return sources.clip(0, old - 1)[:, None] == np.arange(old)

    def linear(self, old: int, new: int) -> Array:
        sources = (self._sources(old, new) - self.centres / 2).clip(0, old - 1)
        return (1 - np.abs(sources[:, None] - np.arange(old))).clip(0)

    def cubic(self, old: int, new: int) -> Array:
        """As in PyTorch. Beyond an edge, that edge repeats."""
        return _keys(self._sources(old, new) - self.centres / 2, old, -0.75, True)

    def tabulated_cubic(self, old: int, new: int) -> Array:
        """As in TensorFlow, whose table of weights has 1024 steps to an element."""
        sources = np.rint((self._sources(old, new) - self.centres / 2) * 1024) / 1024
        if not self.centres:
            return _keys(sources, old, -0.75, True)
        matrix = _keys(sources, old, -0.5, False)
        return matrix / matrix.sum(1, keepdims=True)


def _keys(sources: Array, length: int, a: float, repeat_edges: bool) -> Array:
    """The weights of Keys' cubic convolution, whose slope at a distance of 1 is `a`."""
    places = np.floor(sources).astype(np.intp)[:, None] + np.arange(-1, 3)
    gap, inside = np.abs(sources[:, None] - places), places.clip(0, length - 1)
    near = ((a + 2) * gap - (a + 3)) * gap * gap + 1
    far = a * (((gap - 5) * gap + 8) * gap - 4)
    weights = np.where(gap <= 1, near, far) * ((places == inside) | repeat_edges)
    matrix = np.zeros((len(sources), length))
    np.add.at(matrix, (np.arange(len(sources))[:, None], inside), weights)
    return matrix


Method: TypeAlias = Callable[[Grid, int, int], Array]
"""One of the methods of `Grid`."""
