"""The arithmetic of a convolution and of its gradients, in any number of dimensions."""

from __future__ import annotations

from dataclasses import dataclass

from ...abstract import Shape
from ...errors import PrimitiveError
from ...values import Array
from ..options import DataFormat, PadMode
from .layout import (
    channels_first,
    channels_last,
    from_first,
    restore_channels,
    to_first,
)
from .numbers import widen
from .shapes import agree, count, same_shape
from .windows import Window


@dataclass(frozen=True)
class Convolution:
    """The operand's and the weight's shape, channels first, and how they meet."""

    x: Shape
    weight: Shape
    window: Window
    groups: int
    last: bool

    @staticmethod
    def of(
        x: Shape,
        weight: Shape,
        *,
        stride: Shape,
        pad_mode: PadMode,
        pad: Shape,
        dilation: Shape,
        group: int,
        data_format: DataFormat,
    ) -> Convolution:
        last = channels_last(data_format)
        x, weight = channels_first(x, last), channels_first(weight, last)
        if group < 1 or (weight[0] > 0 and weight[0] % group):
            raise PrimitiveError(f"{weight[0]} filters do not make {group} groups")
        what = "the operand's and the weight's channels"
        agree(x[1], count((weight[1], group)), what)
        window = Window.over(x[2:], weight[2:], stride, pad_mode, pad, dilation)
        return Convolution(x, weight, window, group, last)

    @property
    def implied_attributes(self) -> dict[str, object]:
        """What MindSpore's loader wants stated, although the rest implies it."""
        sizes = {"kernel_size": self.weight[2:], "out_channel": self.weight[0]}
        known = -1 not in self.x[2:] + self.weight[2:]
        padding = {"pad_list": sum(self.window.padding, ())} if known else {}
        # Conv3D's gradients read these as well as `strides` and `dilations`.
        steps = {
            "stride": (1, 1, *(axis.stride for axis in self.window.axes)),
            "dilation": (1, 1, *(axis.dilation for axis in self.window.axes)),
        }
        return {**sizes, **padding, **steps, "groups": self.groups}

    @property
    def result(self) -> Shape:
        shape = (self.x[0], self.weight[0], *self.window.steps)
        return restore_channels(shape, self.last)

    def _read(self, x: Array) -> Array:
        return to_first(widen(x), self.last)

    def _write(self, x: Array, like: Array) -> Array:
        return from_first(x, self.last).astype(like.dtype, copy=False)

    def _columns(self, x: Array) -> Array:
        """Of shape (group, channel and offset, batch and place).

        With the places last, it is copied from `x` in long runs.
        """
        patches = self.window.patches(self._read(x))
        offsets, places = range(len(self.x), patches.ndim), range(2, len(self.x))
        patches = patches.transpose(1, *offsets, 0, *places)
        return patches.reshape(self.groups, count(self.weight[1:]), -1)

    def _filters(self, weight: Array) -> Array:
        """Of shape (group, filter, channel and offset)."""
        return self._read(weight).reshape(self.groups, -1, count(self.weight[1:]))

    def _rows(self, dy: Array) -> Array:
        """Of shape (group, filter, batch and place)."""
        same_shape(self.result, dy.shape)
        rows = self._read(dy).swapaxes(0, 1)
        return rows.reshape(self.groups, self.weight[0] // self.groups, -1)

    def forward(self, x: Array, weight: Array) -> Array:
        rows = self._filters(weight) @ self._columns(x)
        y = rows.reshape(len(weight), len(x), *self.window.steps).swapaxes(0, 1)
        return self._write(y, x)

    def weight_grad(self, dy: Array, x: Array) -> Array:
        filters = self._rows(dy) @ self._columns(x).swapaxes(1, 2)
        return self._write(filters.reshape(self.weight), x)

    def operand_grad(self, dy: Array, weight: Array) -> Array:
        columns = self._filters(weight).swapaxes(1, 2) @ self._rows(dy)
        size, steps = self.window.size, self.window.steps
        patches = columns.reshape(self.x[1], *size, len(dy), *steps)
        order = (
            len(size) + 1,
            0,
            *range(len(size) + 2, patches.ndim),
            *range(1, len(size) + 1),
        )
        return self._write(self.window.overlay(patches.transpose(order)), dy)
