"""Convolution and pooling in two dimensions, without padding, on NCHW tensors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from xdsl.ir.affine import AffineDimExpr

from . import shapes
from .converter import Converter
from .reductions import reduce_lane
from .shapes import Size
from .spaces import Space
from .values import Type, Unsupported, Value

_VALID = 2
"""MindSpore's number for the padding mode that adds none."""


@dataclass(frozen=True)
class Window:
    """Each field has the height's entry, then the width's."""

    sizes: Sequence[Size]
    strides: Sequence[int]
    dilations: Sequence[int] = (1, 1)

    def __post_init__(self) -> None:
        for part in (self.sizes, self.strides, self.dilations):
            if len(part) != 2 or any(isinstance(n, int) and n < 1 for n in part):
                raise Unsupported("a window takes two positive sizes and steps")

    def counts(self, x: Value) -> tuple[int, ...]:
        """How often it fits along each of the last two axes of `x`; -1 if unknown."""
        sizes = shapes.static_shape(self.sizes)
        axes = zip(x.shape[2:], sizes, self.strides, self.dilations, strict=True)
        return tuple(
            -1
            if -1 in (length, size)
            else (length - (size - 1) * gap - 1) // stride + 1
            for length, size, stride, gap in axes
        )

    def suits_mindspore(self, x: Value, counts: Sequence[Size]) -> bool:
        """Whether MindSpore's own primitives take `x`, and give `counts` windows."""
        fits = self.counts(x)
        floats = (np.dtype(np.float16), np.dtype(np.float32))
        return x.dtype in floats and -1 not in fits and fits == tuple(counts)


def convolve(b: Converter, x: Value, filters: Value, window: Window) -> Value:
    """`Conv2D`, for a window that suits MindSpore and FCHW filters of known shape."""
    count, _, *sizes = filters.shape
    attributes = {
        "kernel_size": tuple(sizes),
        "mode": 1,
        "out_channel": count,
        "pad": (0, 0, 0, 0),
        "pad_mode": _VALID,
        "pad_list": (0, 0, 0, 0),
        "format": "NCHW",
        "group": 1,
        "groups": 1,
        "stride": (1, 1, *window.strides),
        "dilation": (1, 1, *window.dilations),
    }
    type = Type.tensor(x.dtype, (x.shape[0], count, *window.counts(x)))
    return b.primitive("Conv2D", [x, filters], type, attributes)


def pool(
    b: Converter, kind: str, x: Value, window: Window, counts: Sequence[Size]
) -> Value:
    """The `Max` or `Sum` of each of `counts` windows."""
    if len(x.shape) != 4 or len(counts) != 2:
        raise Unsupported("pooling takes and gives tensors of rank 4")
    dense = tuple(window.dilations) == (1, 1)
    if kind == "Max" and dense and window.suits_mindspore(x, counts):
        attributes = {
            "kernel_size": (1, 1, *window.sizes),
            "strides": (1, 1, *window.strides),
            "pad_mode": _VALID,
            "format": "NCHW",
        }
        type = Type.tensor(x.dtype, (*x.shape[:2], *window.counts(x)))
        return b.primitive("MaxPool", [x], type, attributes)
    space = Space(b, [*shapes.sizes_of(b, x)[:2], *counts, *window.sizes])
    n, c, h, w, i, j = map(AffineDimExpr, range(6))
    (down, across), (tall, wide) = window.strides, window.dilations
    lane = space.read(x, (n, c, h * down + i * tall, w * across + j * wide))
    return space.fill(reduce_lane(space, kind, lane, (4, 5)), range(4))
