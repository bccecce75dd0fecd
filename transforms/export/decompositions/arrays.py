"""What NumPy has as functions, on terms: ranges, slices, joins and padding."""

from collections.abc import Sequence

import numpy as np

from ....evaluator.primitives.common.shapes import axis_of
from ....evaluator.primitives.creation import range_
from ....evaluator.primitives.joining import concat
from ....evaluator.primitives.padding import pad_v3
from ....evaluator.primitives.slicing import strided_slice
from ....evaluator.values import INT64
from .terms import Size, Term, applied

_NO_LIMIT = np.iinfo(np.int64).max


def iota(x: Term, size: Size) -> Term:
    """0, 1, 2, ... as Int64, built beside `x`."""
    if isinstance(size, int):
        return x.constant(np.arange(size), INT64)
    return applied(x.b, range_, 0, size, 1, maxlen=_NO_LIMIT)


def places(x: Term, axis: int) -> Term:
    """Each element's index along `axis`, shaped to broadcast against `x`."""
    return iota(x, x.sizes[axis]).along(axis, x.rank)


def full_like(x: Term, value: float) -> Term:
    return x.constant(value).broadcast_to(x.sizes)


def sliced(x: Term, slices: dict[int, slice]) -> Term:
    """`x` with a slice taken of each of some axes."""
    by_axis = {axis_of(axis, x.rank): part for axis, part in slices.items()}
    parts = [by_axis.get(axis, slice(None)) for axis in range(x.rank)]
    if all(p.start in (0, None) and (p.stop, p.step) == (None, None) for p in parts):
        return x
    return x.apply(
        strided_slice,
        [part.start or 0 for part in parts],
        [part.stop or 0 for part in parts],
        [part.step or 1 for part in parts],
        begin_mask=sum(1 << i for i, part in enumerate(parts) if part.start is None),
        end_mask=sum(1 << i for i, part in enumerate(parts) if part.stop is None),
    )


def narrowed(x: Term, axis: int, start: int, size: int) -> Term:
    if (start, size) == (0, x.shape[axis]):
        return x
    return sliced(x, {axis: slice(start, start + size)})


def split(x: Term, parts: int, axis: int) -> list[Term]:
    size = x.length(axis) // parts
    return [narrowed(x, axis, part * size, size) for part in range(parts)]


def flipped(x: Term, axes: Sequence[int]) -> Term:
    return sliced(x, {axis: slice(None, None, -1) for axis in axes})


def concatenate(parts: Sequence[Term], axis: int) -> Term:
    if len(parts) == 1:
        return parts[0]
    return applied(parts[0].b, concat, parts, axis=axis)


def padded(x: Term, widths: Sequence[tuple[int, int]], value: Term | float = 0) -> Term:
    """Adds so much before and after each of the last axes. A negative width cuts."""
    cuts = {
        axis: slice(max(-before, 0), min(after, 0) or None)
        for axis, (before, after) in enumerate(widths, -len(widths))
    }
    added = [max(width, 0) for pair in reversed(widths) for width in pair]
    if any(added):
        fill = value.reshape() if isinstance(value, Term) else x.constant(value)
        x = x.apply(pad_v3, added, fill.cast(x.dtype))
    return sliced(x, cuts)


def dilated(x: Term, axis: int, step: int) -> Term:
    """Puts `step - 1` zeros after each element along `axis`."""
    if step == 1:
        return x
    axis, sizes = axis_of(axis, x.rank), x.sizes
    after = [(0, 0)] * (x.rank - axis - 1)
    spread = padded(x.unsqueeze(axis + 1), [(0, step - 1), *after])
    return spread.reshape(*sizes[:axis], x.length(axis) * step, *sizes[axis + 1 :])


def sum_to(x: Term, like: Term) -> Term:
    """Undoes a broadcast from the shape of `like` by adding up."""
    extra = x.rank - like.rank
    ones = [i for i, n in enumerate(like.shape, extra) if n == 1 and x.shape[i] != 1]
    return x.sum(ones, keep=True).sum(range(extra))
