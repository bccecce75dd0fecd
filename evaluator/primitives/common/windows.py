"""The sliding window of convolution and pooling, over any number of spatial axes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...abstract import Shape
from ...errors import PrimitiveError
from ...values import Array
from ..options import PadMode, per_axis
from .shapes import count, show


def both_sides(amounts: Shape) -> Shape:
    """The padding before and after each axis, from one amount for each."""
    return tuple(amount for amount in amounts for _ in range(2))


@dataclass(frozen=True)
class _Axis:
    length: int
    size: int
    stride: int
    dilation: int
    before: int = 0
    after: int = 0
    same: bool = False
    ceil: bool = False

    @property
    def span(self) -> int:
        return (self.size - 1) * self.dilation + 1

    @property
    def steps(self) -> int:
        """How many places the window takes, or -1."""
        if self.length >= 0 and self.same:
            return -(-self.length // self.stride)
        if self.length < 0 or self.size < 0:
            return -1
        if (room := self.before + self.length + self.after - self.span) < 0:
            raise PrimitiveError(
                f"a window of {self.span} is larger than a size of {room + self.span}"
            )
        steps = (room + (self.stride - 1) * self.ceil) // self.stride + 1
        starts_outside = (steps - 1) * self.stride >= self.before + self.length
        return steps - (self.ceil and starts_outside)

    @property
    def padding(self) -> tuple[int, int]:
        """With what `ceil` adds. `same` puts an odd element last."""
        missing = max(0, (self.steps - 1) * self.stride + self.span - self.length)
        if self.same:
            return missing // 2, missing - missing // 2
        return self.before, max(self.after, missing - self.before)


@dataclass(frozen=True)
class Window:
    """It slides over the last axes of a tensor."""

    axes: tuple[_Axis, ...]

    @staticmethod
    def over(
        lengths: Shape,
        size: Any,
        stride: Any,
        pad_mode: Any = "pad",
        pad: Any = 0,
        dilation: Any = 1,
        ceil: bool = False,
    ) -> Window:
        """`pad` is one number, or a pair for each axis."""
        rank, mode = len(lengths), PadMode.decode(pad_mode)
        pads = per_axis(pad if mode is PadMode.PAD else 0, 2 * rank)
        sizes, strides, dilations = (
            per_axis(x, rank) for x in (size, stride, dilation)
        )
        if 0 in sizes or min(strides + dilations) < 1 or min(pads) < 0:
            raise PrimitiveError(
                f"the size {show(sizes)}, stride {show(strides)}, dilation "
                f"{show(dilations)} and padding {show(pads)} make no window"
            )
        rows = zip(
            lengths, sizes, strides, dilations, pads[::2], pads[1::2], strict=True
        )
        return Window(
            tuple(_Axis(*row, same=mode is PadMode.SAME, ceil=ceil) for row in rows)
        )

    @property
    def size(self) -> Shape:
        return tuple(axis.size for axis in self.axes)

    @property
    def steps(self) -> Shape:
        return tuple(axis.steps for axis in self.axes)

    @property
    def padding(self) -> list[tuple[int, int]]:
        return [axis.padding for axis in self.axes]

    @property
    def inner(self) -> tuple[int, ...]:
        """The axes of `patches` that lie within one window."""
        return tuple(range(-len(self.axes), 0))

    def patches(self, x: Array, fill: Any = 0) -> Array:
        """A view of shape `(..., *steps, *size)`."""
        if any(map(any, self.padding)):
            leading = [(0, 0)] * (x.ndim - len(self.axes))
            x = np.pad(x, leading + self.padding, constant_values=fill)
        spans = tuple(axis.span for axis in self.axes)
        places = (slice(0, a.steps * a.stride, a.stride) for a in self.axes)
        within = (slice(None, None, axis.dilation) for axis in self.axes)
        return sliding_window_view(x, spans, self.inner)[..., *places, *within]

    def reduce(self, combine: np.ufunc, x: Array, fill: Any = 0) -> Array:
        """Combines the elements of each window."""
        patches = self.patches(x, fill)
        if count(self.size) > count(self.steps):
            return combine.reduce(patches, self.inner)
        # NumPy is slow over short axes, so many small windows advance together.
        first, *others = np.ndindex(self.size)
        result = patches[..., *first].copy()
        for offset in others:
            combine(result, patches[..., *offset], out=result)
        return result

    def coverage(self, with_padding: bool = False) -> Array:
        """How many elements each window holds. What `ceil` adds never counts."""
        counts = np.ones((), np.float32)
        for axis in self.axes:
            before, after = axis.padding if axis.same else (axis.before, axis.after)
            low, high = (-before, after) if with_padding else (0, 0)
            starts = np.arange(axis.steps) * axis.stride - before
            held = np.minimum(starts + axis.size, axis.length + high) - starts.clip(low)
            counts = np.multiply.outer(counts, held.astype(np.float32))
        return counts

    def overlay(self, patches: Array) -> Array:
        """The transpose of `patches`: adds each patch back where it came from."""
        lengths = [axis.length + sum(axis.padding) for axis in self.axes]
        result = np.zeros(
            (*patches.shape[: -2 * len(lengths)], *lengths), patches.dtype
        )
        steps = self.steps
        for offset in np.ndindex(self.size):
            places = (
                slice(at * a.dilation, at * a.dilation + n * a.stride, a.stride)
                for a, at, n in zip(self.axes, offset, steps, strict=True)
            )
            result[..., *places] += patches[..., *offset]
        return result[
            ..., *(slice(a.padding[0], a.padding[0] + a.length) for a in self.axes)
        ]
