"""Regular parts of a tensor. Their limits may be known only at run time."""

from collections.abc import Sequence
from typing import Any

from .....evaluator.primitives import reshaping, slicing
from .....evaluator.primitives.common.shapes import axes_of, axis_of
from ..application import Application, Rules
from ..builder import OnnxBuilder
from ..graph import Value
from ..shapes import (
    Size,
    as_size,
    combined,
    entries,
    known,
    shaped,
    sliced,
    unsqueeze,
)

RULES = Rules()


def _row(g: OnnxBuilder, x: Value, axis: int, index: Size) -> Value:
    shape = x.sizes[:axis] + x.sizes[axis + 1 :]
    return shaped(g.op("Gather", x, index, axis=axis), shape)


def _indexed(g: OnnxBuilder, x: Value, index: Sequence[Any]) -> Value:
    """`x[index]`, where `index` holds sizes, slices, None and `...`."""
    items: list[Any] = list(index) if ... in index else [*index, ...]
    spare = x.rank - sum(item is not None and item is not ... for item in items)
    at = items.index(...)
    items[at : at + 1] = [slice(None)] * spare
    old = list(enumerate(item for item in items if item is not None))
    x = sliced(g, x, {axis: item for axis, item in old if isinstance(item, slice)})
    for axis, item in reversed(old):
        if isinstance(item, Size):
            x = _row(g, x, axis, item)
    are_new = [item is None for item in items if not isinstance(item, Size)]
    return unsqueeze(g, x, [axis for axis, is_new in enumerate(are_new) if is_new])


@RULES.rule(slicing.strided_slice)
def _strided_slice(g: OnnxBuilder, n: Application) -> Value:
    limits = [entries(g, limit) for limit in (n.begin, n.end, n.strides)]
    return _indexed(g, n.x, slicing.strided_index(limits, **n.options))


def _block(g: OnnxBuilder, start: Size, size: Size) -> slice:
    """A size of -1 reaches to the end."""
    if isinstance(size, int):
        return slice(start, None if size == -1 else combined(g, "Add", start, size))
    endless = g.constant((1 << 63) - 1)
    stop = g.op(
        "Where", g.op("Less", size, 0), endless, combined(g, "Add", start, size)
    )
    return slice(start, stop)


@RULES.rule(slicing.slice_)
def _slice(g: OnnxBuilder, n: Application) -> Value:
    pairs = zip(entries(g, n.begin), entries(g, n.size), strict=True)
    return _indexed(g, n.x, [_block(g, start, size) for start, size in pairs])


@RULES.rule(slicing.narrow)
def _narrow(g: OnnxBuilder, n: Application) -> Value:
    reaches_end = n.size == -1 or n.start < 0 <= n.start + n.size
    part = slice(n.start, None if reaches_end else n.start + n.size)
    return sliced(g, n.x, {axis_of(n.axis, n.x.rank): part})


@RULES.rule(slicing.slice_ext)
def _slice_ext(g: OnnxBuilder, n: Application) -> Value:
    return sliced(g, n.x, {axis_of(n.axis, n.x.rank): slice(n.start, n.end, n.step)})


@RULES.rule(slicing.select_ext)
def _select_ext(g: OnnxBuilder, n: Application) -> Value:
    (axis,) = known([n.axis], "the axis")
    return _row(g, n.x, axis_of(axis, n.x.rank), as_size(g, n.index))


@RULES.rule(reshaping.reverse_v2)
def _reverse(g: OnnxBuilder, n: Application) -> Value:
    axes = axes_of(n.axis, n.x.rank) if n.axis else ()
    return sliced(g, n.x, dict.fromkeys(axes, slice(None, None, -1)))
