"""Moving an image's patches and blocks into its channels or its batch, and back."""

from typing import Any

import numpy as np

from ..abstract import Abstract, AbstractTensor, Shape
from ..errors import PrimitiveError
from ..values import Array
from .common.numbers import widen
from .common.shapes import (
    count,
    derive,
    known_shape,
    like_first,
    ranked,
    shape_in,
    total,
)
from .common.windows import Window, both_sides
from .definition import primitive
from .options import BarePair, Ints, PadMode, Pair


def _part(size: int, parts: int) -> int:
    if size > 0 and size % parts:
        raise PrimitiveError(f"a size of {size} is no multiple of {parts}")
    return size // parts


def column_window(
    lengths: Shape, size: BarePair, stride: BarePair, dilation: BarePair, pad: Ints
) -> Window:
    """`pad` has one amount, one for each axis, or one for each side."""
    sides = both_sides(pad) if len(pad) == 2 else pad
    return Window.over(lengths, size, stride, PadMode.PAD, sides, dilation)


def _columns(x: Array, window: Window) -> Array:
    """Of shape (batch, channel, offset within the window, place of the window)."""
    patches = window.patches(x).reshape(*x.shape[:2], -1, count(window.size))
    return patches.swapaxes(2, 3)


def _im2col_rule(
    x: Abstract, *, ksizes: BarePair, strides: BarePair, dilations: BarePair, pads: Ints
) -> Abstract:
    def shape_of(shape: Shape) -> Shape:
        window = column_window(shape[2:], ksizes, strides, dilations, pads)
        return (*shape[:2], count(ksizes), count(window.steps))

    return derive(shape_of, ranked(x, 4))


@primitive(
    "Im2Col", infer=_im2col_rule, fixed={"padding_mode": "CALCULATED"}, prim_func=False
)
def im2col(
    x: Array,
    /,
    *,
    ksizes: BarePair,
    strides: BarePair = (1, 1),
    dilations: BarePair = (1, 1),
    pads: Ints = (0,),
) -> Array:
    return _columns(x, column_window(x.shape[2:], ksizes, strides, dilations, pads))


def _col2im_rule(x: Abstract, size: Abstract) -> Abstract:
    x = ranked(x, 4)
    return AbstractTensor(x.dtype, known_shape(x)[:2] + (shape_in(size) or (-1, -1)))


@primitive("Col2Im", infer=_col2im_rule, prim_func=False)
def col2im(
    x: Array,
    size: Ints,
    /,
    *,
    kernel_size: BarePair,
    dilation: BarePair = (1, 1),
    padding: Ints = (0,),
    stride: BarePair = (1, 1),
) -> Array:
    """The transpose of `Im2Col`: where windows overlap, they add up."""
    window = column_window(size, kernel_size, stride, dilation, padding)
    patches = widen(x).swapaxes(2, 3).reshape(*x.shape[:2], *window.steps, *kernel_size)
    return window.overlay(patches).astype(x.dtype)


def extraction_window(
    lengths: Shape, *, ksizes: Pair, strides: Pair, rates: Pair, padding: PadMode
) -> Window:
    return Window.over(lengths, ksizes, strides, padding, 0, rates)


def _extract_rule(x: Abstract, **options: Any) -> Abstract:
    def shape_of(shape: Shape) -> Shape:
        window = extraction_window(shape[2:], **options)
        return (shape[0], count((shape[1], *window.size)), *window.steps)

    return derive(shape_of, ranked(x, 4))


@primitive("ExtractImagePatches", infer=_extract_rule)
def extract_image_patches(
    x: Array,
    /,
    ksizes: Pair,
    strides: Pair,
    rates: Pair,
    padding: PadMode = PadMode.VALID,
) -> Array:
    """The result's channels go by the offset in the window, then by the channel."""
    window = extraction_window(
        x.shape[2:], ksizes=ksizes, strides=strides, rates=rates, padding=padding
    )
    return _columns(x, window).swapaxes(1, 2).reshape(len(x), -1, *window.steps)


def _deeper(shape: Shape, block: int) -> Shape:
    batch, channels, *sizes = shape
    return (batch, count((channels, block, block)), *(_part(n, block) for n in sizes))


def _space_to_depth_rule(x: Abstract, *, block_size: int) -> Abstract:
    return derive(lambda shape: _deeper(shape, block_size), ranked(x, 4))


_NCHW = {"format": "NCHW"}


@primitive("SpaceToDepth", infer=_space_to_depth_rule, fixed=_NCHW, prim_func=False)
def space_to_depth(x: Array, /, *, block_size: int) -> Array:
    *_, height, width = shape = _deeper(x.shape, block_size)
    blocks = x.reshape(*x.shape[:2], height, block_size, width, block_size)
    return blocks.transpose(0, 3, 5, 1, 2, 4).reshape(shape)


def _wider(shape: Shape, block: int) -> Shape:
    batch, channels, *sizes = shape
    return (batch, _part(channels, block * block), *(count((n, block)) for n in sizes))


def _depth_to_space_rule(x: Abstract, *, block_size: int) -> Abstract:
    return derive(lambda shape: _wider(shape, block_size), ranked(x, 4))


@primitive(
    "DepthToSpace",
    infer=_depth_to_space_rule,
    fixed=_NCHW,
    prim_func=False,
    white_listed=True,
)
def depth_to_space(x: Array, /, *, block_size: int) -> Array:
    shape = _wider(x.shape, block_size)
    blocks = x.reshape(len(x), block_size, block_size, shape[1], *x.shape[2:])
    return blocks.transpose(0, 3, 4, 1, 5, 2).reshape(shape)


def _pairs(amounts: Ints) -> list[tuple[int, int]]:
    return list(zip(amounts[::2], amounts[1::2], strict=True))


def _block_order(whole: int, split: int) -> list[int]:
    """From (whole axes, (place, offset) of each split axis) to offsets first."""
    end = whole + 2 * split
    return [*range(whole + 1, end, 2), *range(whole), *range(whole, end, 2)]


def _batched_shape(shape: Shape, block: Ints, paddings: Ints) -> Shape:
    whole = len(shape) - len(block)
    axes = zip(shape[whole:], _pairs(paddings), block, strict=True)
    sizes = (_part(total((size, *pair)), step) for size, pair, step in axes)
    return (count((shape[0], *block)), *shape[1:whole], *sizes)


def _space_to_batch_rule(x: Abstract, *, block_shape: Ints, paddings: Ints) -> Abstract:
    return derive(lambda shape: _batched_shape(shape, block_shape, paddings), x)


@primitive("SpaceToBatchND", infer=_space_to_batch_rule, prim_func=False)
def space_to_batch_nd(x: Array, /, *, block_shape: Ints, paddings: Ints) -> Array:
    """The blocks lie in the last axes."""
    shape, whole = (
        _batched_shape(x.shape, block_shape, paddings),
        x.ndim - len(block_shape),
    )
    x = np.pad(x, [(0, 0)] * whole + _pairs(paddings))
    split = sum(zip(shape[whole:], block_shape, strict=True), x.shape[:whole])
    order = _block_order(whole, len(block_shape))
    return x.reshape(split).transpose(order).reshape(shape)


def _unbatched_shape(shape: Shape, block: Ints, crops: Ints) -> Shape:
    whole = len(shape) - len(block)
    axes = zip(shape[whole:], _pairs(crops), block, strict=True)
    sizes = (-1 if size < 0 else size * step - sum(pair) for size, pair, step in axes)
    return (_part(shape[0], count(block)), *shape[1:whole], *sizes)


def _batch_to_space_rule(x: Abstract, *, block_shape: Ints, crops: Ints) -> Abstract:
    return derive(lambda shape: _unbatched_shape(shape, block_shape, crops), x)


@primitive(
    "BatchToSpaceND",
    infer=_batch_to_space_rule,
    prim_func=False,
    white_listed=True,
)
def batch_to_space_nd(x: Array, /, *, block_shape: Ints, crops: Ints) -> Array:
    shape = _unbatched_shape(x.shape, block_shape, (0,) * len(crops))
    order = np.argsort(_block_order(x.ndim - len(block_shape), len(block_shape)))
    blocks = x.reshape(*block_shape, shape[0], *x.shape[1:]).transpose(order)
    kept = (slice(before, -after or None) for before, after in _pairs(crops))
    return blocks.reshape(shape)[..., *kept]


@primitive("ChannelShuffle", infer=like_first, prim_func=False)
def channel_shuffle(x: Array, /, *, group: int) -> Array:
    groups = x.reshape(len(x), group, _part(x.shape[1], group), *x.shape[2:])
    return groups.swapaxes(1, 2).reshape(x.shape)
