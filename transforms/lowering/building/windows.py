"""Convolution and pooling of any rank and dtype, with channels before the windows.

MindSpore's own primitive is used where it has one. Elsewhere `Gather` collects the
windows, and a matrix product or a reduction does the rest.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from xdsl.ir.affine import AffineDimExpr

from ....evaluator.primitives.convolution import conv2d, conv3d
from ....evaluator.primitives.options import PadMode
from ....evaluator.primitives.pooling import max_pool
from . import shapes
from .converter import Converter
from .reductions import neutral, reduce_axes, sum_of_products
from .shapes import Size
from .spaces import Space, along
from .values import Unsupported, Value

_NATIVE = (np.dtype(np.float16), np.dtype(np.float32))
"""The dtypes that MindSpore convolves and pools."""


@dataclass(frozen=True)
class Window:
    """Each field has an entry for each of the last axes of a tensor."""

    sizes: Sequence[Size]
    strides: Sequence[int]
    dilations: Sequence[int]
    padding: Sequence[tuple[int, int]] = ()
    """What is added before and after, if anything. A negative amount cuts off."""

    def __post_init__(self) -> None:
        for part in (self.sizes, self.strides, self.dilations):
            if len(part) != self.rank or any(
                isinstance(n, int) and n < 1 for n in part
            ):
                raise Unsupported(
                    f"its window takes {self.rank} positive sizes and steps"
                )
        if len(self.padding) not in (0, self.rank):
            raise Unsupported(f"its window takes {self.rank} pairs of paddings")

    @property
    def rank(self) -> int:
        return len(self.sizes)

    def pad(self, b: Converter, x: Value, fill: float) -> Value:
        amounts = [(0, 0)] * (len(x.shape) - len(self.padding)) + [*self.padding]
        low, high = ([pair[side] for pair in amounts] for side in (0, 1))
        return shapes.pad(b, x, low, high, b.scalar(fill, x.dtype))

    def counts(self, b: Converter, x: Value) -> list[Size]:
        """How often it fits along each axis of `x`, which is padded already."""
        counts: list[Size] = []
        for axis, size, stride, gap in zip(
            range(len(x.shape) - self.rank, len(x.shape)),
            self.sizes,
            self.strides,
            self.dilations,
            strict=True,
        ):
            room = shapes.add(b, shapes.size_of(b, x, axis), gap - 1 + stride)
            room = shapes.add(b, room, shapes.multiply(b, size, -gap))
            count = shapes.divide(b, room, stride)
            counts.append(max(count, 0) if isinstance(count, int) else count)
        return counts

    def is_native(self, x: Value) -> bool:
        """Whether it has a known size, and fits into a tensor that MindSpore takes."""
        lengths = x.shape[len(x.shape) - self.rank :]
        padding = self.padding or [(0, 0)] * self.rank
        axes = zip(lengths, padding, self.sizes, self.dilations, strict=True)
        return (
            x.dtype in _NATIVE
            and 0 not in x.shape
            and all(
                isinstance(size, int)
                and (length == -1 or (size - 1) * gap < length + sum(amounts))
                for length, amounts, size, gap in axes
            )
        )

    def as_plane(self) -> "Window":
        """A window along one axis, as one of height 1."""
        padding = [(0, 0), *self.padding] if self.padding else ()
        return Window(
            (1, *self.sizes), (1, *self.strides), (1, *self.dilations), padding
        )


def convolve(
    b: Converter, x: Value, filters: Value, window: Window, groups: Size = 1
) -> Value:
    """`x[N, C, ...]` with `filters[F, C / groups, ...]`, giving `[N, F, ...]`."""
    if not len(x.shape) == len(filters.shape) == window.rank + 2:
        raise Unsupported(f"it takes tensors of rank {window.rank + 2}")
    if groups == 0:
        raise Unsupported("it has no groups")
    is_known = isinstance(groups, int) and min(x.shape[1], *filters.shape) > 0
    if is_known and window.is_native(x):
        if window.rank == 1:
            x, filters = (shapes.insert_axis(b, v, 2) for v in (x, filters))
            plane = convolve(b, x, filters, window.as_plane(), groups)
            return shapes.remove_axis(b, plane, 2)
        # In three dimensions, MindSpore has neither groups nor every dilation.
        if window.rank == 2 or (window.rank, groups, *window.dilations) == _PLAIN_3D:
            return _convolve_natively(b, x, filters, window, groups)
    return _convolve_by_product(b, window.pad(b, x, 0), filters, window, groups)


_PLAIN_3D = (3, 1, 1, 1, 1)


def _convolve_natively(
    b: Converter, x: Value, filters: Value, window: Window, groups: Size
) -> Value:
    amounts = [amount for pair in window.padding for amount in pair]
    options: dict[str, object] = {}
    if any(not 0 <= n < filters.shape[2 + i // 2] for i, n in enumerate(amounts)):
        x = window.pad(b, x, 0)
    elif any(amounts):
        options = {"pad_mode": PadMode.PAD, "pad": tuple(amounts)}
    return b.apply(
        conv2d if window.rank == 2 else conv3d,
        x,
        filters,
        stride=tuple(window.strides),
        dilation=tuple(window.dilations),
        group=groups,
        **options,
    )


def _convolve_by_product(
    b: Converter, x: Value, filters: Value, window: Window, groups: Size
) -> Value:
    """`y[n, g, f, o...] = sum of x[n, g, c, o * stride + k * gap] * w[g, f, c, k]`."""
    batch, _, *lengths = shapes.sizes_of(b, x)
    features, channels, *sizes = shapes.sizes_of(b, filters)
    counts, per_group = window.counts(b, x), shapes.divide(b, features, groups)
    space = Space(b, [batch, groups, per_group, *counts, channels, *sizes])
    if 0 in space.sizes:
        return shapes.broadcast(b, b.scalar(0, x.dtype), [batch, features, *counts])
    kept = 3 + window.rank
    n, g, f, *places = along(range(kept))
    c, *offsets = along(range(kept, len(space.sizes)))
    steps = zip(places, window.strides, offsets, window.dilations, strict=True)
    reads = [place * stride + offset * gap for place, stride, offset, gap in steps]
    x = shapes.reshape(b, x, [batch, groups, channels, *lengths])
    filters = shapes.reshape(b, filters, [groups, per_group, channels, *sizes])
    total = sum_of_products(
        space,
        space.read(x, [n, g, c, *reads]),
        space.read(filters, [g, f, c, *offsets]),
        range(kept, len(space.sizes)),
    )
    return shapes.reshape(b, space.fill(total, range(kept)), [batch, features, *counts])


def pool(b: Converter, kind: str, x: Value, window: Window) -> Value:
    """The `Max`, `Sum` or other reduction of each window. Padding adds nothing."""
    if len(x.shape) < window.rank:
        raise Unsupported(f"it takes a tensor of rank {window.rank} at least")
    x, window = window.pad(b, x, neutral(kind, x)), replace(window, padding=())
    if kind == "Max" and set(window.dilations) == {1} and window.is_native(x):
        if (len(x.shape), window.rank) == (3, 1):
            plane = pool(b, kind, shapes.insert_axis(b, x, 2), window.as_plane())
            return shapes.remove_axis(b, plane, 2)
        if (len(x.shape), window.rank) == (4, 2):
            sizes, strides = tuple(window.sizes), tuple(window.strides)
            return b.apply(max_pool, x, kernel_size=sizes, strides=strides)
    counts, first = window.counts(b, x), len(x.shape) - window.rank
    if 0 in counts or 0 in x.shape:
        sizes = [*shapes.sizes_of(b, x)[:first], *counts]
        return shapes.broadcast(b, b.scalar(0, x.dtype), sizes)
    # A reduction over a box is one over each of its axes in turn.
    for axis, count, size, stride, gap in zip(
        range(first, len(x.shape)),
        counts,
        window.sizes,
        window.strides,
        window.dilations,
        strict=True,
    ):
        if size == x.shape[axis]:
            x = reduce_axes(b, kind, x, [axis])
        elif (size, stride) != (1, 1):
            space = Space(b, [count, size])
            places = space.index(AffineDimExpr(0) * stride + AffineDimExpr(1) * gap)
            windows = shapes.take(b, x, space.fill(places, (0, 1)), axis)
            x = reduce_axes(b, kind, windows, [axis + 1], keep=False)
    return x
