"""Reading images between their pixels, by linear interpolation on each axis."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from ...abstract import Shape
from ...values import Array


@dataclass(frozen=True)
class Samples:
    """Points in a batch of images with their channels last. All outside them is 0."""

    shape: Shape
    """Of the images: the batch, the spatial axes and the channels."""
    images: Array
    """Which image each point lies in. It broadcasts against the points."""
    points: Array
    """In pixels, with a coordinate for each spatial axis along the last axis."""

    def _corners(self) -> Iterator[tuple[tuple[Array, ...], Array, Array]]:
        """For each corner of a cell: its index, and its factor on each axis with that
        factor's slope. Both are 0 where the corner is outside the image."""
        sizes, low = np.array(self.shape[1:-1]), np.floor(self.points)
        for corner in map(np.array, product((0, 1), repeat=len(sizes))):
            place = low + corner
            inside = ((place >= 0) & (place < sizes)).all(-1, keepdims=True)
            place = np.where(inside, place, 0).astype(np.intp)
            factors = np.where(corner, self.points - low, 1 - (self.points - low))
            index = (self.images, *np.moveaxis(place, -1, 0))
            yield index, np.where(inside, factors, 0), inside * (2 * corner - 1)

    def read(self, x: Array) -> Array:
        """The channels at each point. A pixel without weight is not read."""
        result = np.zeros((*self.points.shape[:-1], self.shape[-1]), x.dtype)
        for index, factors, _ in self._corners():
            weights = factors.prod(-1, keepdims=True)
            result += np.where(weights == 0, 0, weights * x[index])
        return result

    def image_grad(self, dy: Array) -> Array:
        result = np.zeros(self.shape, dy.dtype)
        for index, factors, _ in self._corners():
            np.add.at(result, index, factors.prod(-1, keepdims=True) * dy)
        return result

    def point_grad(self, dy: Array, x: Array) -> Array:
        result = np.zeros(self.points.shape, dy.dtype)
        for index, factors, slopes in self._corners():
            through = (dy * x[index]).sum(-1)
            for axis in range(len(self.shape) - 2):
                others = np.delete(factors, axis, -1).prod(-1)
                result[..., axis] += through * others * slopes[..., axis]
        return result
