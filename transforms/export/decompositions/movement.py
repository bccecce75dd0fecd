"""Primitives that only reshape, reorder, slice, join or repeat."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from xdsl.ir import SSAValue

from ....dialect.types import element_types
from ....evaluator.abstract import AbstractTensor
from ....evaluator.abstract.abstraction import from_type
from ....evaluator.errors import PrimitiveError
from ....evaluator.primitives import fourier, joining, patches, reshaping, slicing
from ....evaluator.primitives.common.shapes import axes_of, axis_of
from ....evaluator.primitives.matching import Match
from ....evaluator.primitives.options import ints
from .arrays import concatenate, flipped, narrowed, sliced
from .formulas import Formulas, constant_value, sizes_in
from .terms import Size, Term, product

RULES = Formulas()


@RULES.rewrite(reshaping.flatten)
def _flatten(x: Term, /) -> Term:
    return x.reshape(product(x.b, x.sizes[:1]), product(x.b, x.sizes[1:]))


@RULES.rewrite(reshaping.flatten_ext)
def _flatten_ext(x: Term, /, *, start: int, end: int) -> Term:
    sizes, first, last = x.sizes, axis_of(start, x.rank), axis_of(end, x.rank) + 1
    return x.reshape(*sizes[:first], product(x.b, sizes[first:last]), *sizes[last:])


@RULES.rewrite(reshaping.expand_dims)
def _expand_dims(x: Term, /, *, axis: int) -> Term:
    return x.unsqueeze(axis)


@RULES.rewrite(reshaping.squeeze)
def _squeeze(x: Term, /, *, axis: Sequence[int]) -> Term:
    gone = [i for i in axes_of(axis, x.rank) if x.length(i) == 1]
    return x.reshape(*(size for i, size in enumerate(x.sizes) if i not in gone))


@RULES.rewrite(reshaping.transpose_ext)
def _transpose_ext(x: Term, /, *, first: int, second: int) -> Term:
    first, second = axis_of(first, x.rank), axis_of(second, x.rank)
    swapped = {first: second, second: first}
    return x.transpose(*(swapped.get(axis, axis) for axis in range(x.rank)))


@RULES.rewrite(reshaping.reverse_v2)
def _reverse(x: Term, /, *, axis: Sequence[int]) -> Term:
    return flipped(x, axes_of(axis, x.rank) if axis else ())


@RULES.rewrite(reshaping.roll)
def _roll(x: Term, /, *, shift: Sequence[int], axis: Sequence[int] | None) -> Term:
    rolled = x if axis else x.reshape(-1)
    for amount, along in np.stack(np.broadcast_arrays(shift, axis or 0), 1).tolist():
        if start := -amount % max(rolled.length(along), 1):
            parts = slice(start, None), slice(start)
            rolled = concatenate([sliced(rolled, {along: p}) for p in parts], along)
    return rolled.reshape(*x.sizes)


@RULES.rewrite(slicing.slice_, computed=["begin"])
def _slice(x: Term, begin: Sequence[int] | SSAValue, size: Sequence[int], /) -> Term:
    if not isinstance(begin, SSAValue):
        return sliced(x, dict(enumerate(map(slicing.block, x.shape, begin, size))))
    if -1 in size:
        raise PrimitiveError("size: it depends on where the slice begins")
    for axis, start in enumerate(sizes_in(x.b, begin)):
        if size[axis] != x.shape[axis]:
            x = x.take(x.number(start) + np.arange(size[axis]), axis)
    return x


@RULES.rewrite(slicing.narrow)
def _narrow(x: Term, /, *, axis: int, start: int, size: int) -> Term:
    end = start + size
    return sliced(x, {axis: slice(start, None if start < 0 <= end else end)})


@RULES.rewrite(slicing.slice_ext)
def _slice_ext(x: Term, /, *, axis: int, start: int, end: int, step: int) -> Term:
    return sliced(x, {axis: slice(start, end, step)})


@RULES.rewrite(slicing.select_ext, computed=["index"])
def _select_ext(x: Term, axis: int, index: Size, /) -> Term:
    if not isinstance(index, int):
        return x.take(x.number(index), axis)
    row = sliced(x, {axis: slice(index, index + 1 or None)})
    return row.reshape(*(n for i, n in enumerate(x.sizes) if i != axis % x.rank))


@RULES.rewrite(joining.stack)
def _stack(xs: list[Term], /, *, axis: int) -> Term:
    return concatenate([x.unsqueeze(axis) for x in xs], axis)


@RULES.rewrite(joining.unstack)
def _unstack(x: Term, /, *, axis: int) -> list[Term]:
    return [_select_ext(x, axis, index) for index in range(x.length(axis))]


@RULES.rewrite(
    joining.split, joining.split_with_size, joining.split_tensor, joining.chunk
)
def _split(x: Term, /, *, axis: int, node: Match) -> list[Term]:
    parts, start = list[Term](), 0
    for type in element_types(node.op.results[0].type) or ():
        part = from_type(type)
        shape = part.shape if isinstance(part, AbstractTensor) else None
        if shape is None or shape[axis] < 0:
            raise PrimitiveError("the sizes of its parts are not known")
        parts.append(narrowed(x, axis, start, shape[axis]))
        start += shape[axis]
    return parts


@RULES.rewrite(joining.tile, computed=["multiples"])
def _tile(x: Term, multiples: Sequence[int] | SSAValue, /) -> Term:
    times = sizes_in(x.b, multiples)
    sizes = [1] * (len(times) - x.rank) + list(x.sizes)
    pairs = list(zip([1] * (len(sizes) - len(times)) + list(times), sizes, strict=True))
    # A repeated axis becomes two, unless it has one element only.
    groups = [[n] if t == 1 else [t] if n == 1 else [t, n] for t, n in pairs]
    narrow = [
        [n] if len(g) == 1 else [1, n] for g, n in zip(groups, sizes, strict=True)
    ]
    copies = x.reshape(*chain(*narrow)).broadcast_to(list(chain(*groups)))
    return copies.reshape(*(product(x.b, group) for group in groups))


@RULES.rewrite(joining.repeat_interleave_int, computed=["repeats"])
def _repeat_interleave(x: Term, repeats: SSAValue, /, *, axis: int | None) -> Term:
    x, axis = (x.reshape(-1), 0) if axis is None else (x, axis)
    times = ints(constant_value(repeats, "repeats"))
    return x.take(np.repeat(np.arange(x.length(axis)), times), axis)


@RULES.rewrite(joining.meshgrid)
def _meshgrid(xs: list[Term], /, *, indexing: joining.Indexing) -> list[Term]:
    axes = list(range(len(xs)))
    if indexing is joining.Indexing.XY:
        axes[:2] = reversed(axes[:2])
    sizes = [xs[axis].sizes[0] for axis in axes]
    pairs = zip(xs, axes, strict=True)
    return [x.along(axis, len(xs)).broadcast_to(sizes) for x, axis in pairs]


@RULES.rewrite(patches.space_to_depth)
def _space_to_depth(x: Term, /, *, block_size: int) -> Term:
    (batch, *_), channels = x.sizes, x.length(1)
    height, width = (x.length(axis) // block_size for axis in (2, 3))
    blocks = x.reshape(batch, channels, height, block_size, width, block_size)
    deep = blocks.transpose(0, 3, 5, 1, 2, 4)
    return deep.reshape(batch, channels * block_size**2, height, width)


@RULES.rewrite(patches.depth_to_space)
def _depth_to_space(x: Term, /, *, block_size: int) -> Term:
    (batch, _, *sizes), channels = x.sizes, x.length(1) // block_size**2
    blocks = x.reshape(batch, block_size, block_size, channels, *sizes)
    wide = (product(x.b, (size, block_size)) for size in sizes)
    return blocks.transpose(0, 3, 4, 1, 5, 2).reshape(batch, channels, *wide)


@RULES.rewrite(patches.channel_shuffle)
def _channel_shuffle(x: Term, /, *, group: int) -> Term:
    return x.take(np.arange(x.length(1)).reshape(group, -1).T.ravel(), 1)


@RULES.rewrite(fourier.fft_shift, fourier.ifft_shift)
def _centre_shift(x: Term, /, *, dim: Sequence[int] | None, node: Match) -> Term:
    axes, sign = dim or range(x.rank), 1 if node.definition is fourier.fft_shift else -1
    return _roll(x, shift=[sign * (x.length(axis) // 2) for axis in axes], axis=axes)
