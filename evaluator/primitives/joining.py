"""Joining tensors, splitting them and repeating them."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from ...dialect.primitive import PrimitiveAttr
from ..abstract import Abstract, AbstractTensor, AbstractTuple, Shape
from ..errors import NotConstantError, PrimitiveError
from ..promotion import common_dtype
from ..values import Array
from .common.numbers import array
from .common.shapes import (
    agree,
    alike,
    axis_of,
    combine,
    count,
    derive,
    inserted,
    known_shape,
    put,
    ranked,
    same_dtype,
    same_shape,
    shape_in,
    show,
    tensor_or_scalar,
    tensors,
    total,
    with_rank,
)
from .common.views import view
from .definition import primitive
from .options import (
    Choice,
    Ints,
    ints,
)


def _concatenated(shapes: Sequence[Shape], given_axis: int) -> Shape:
    first = shapes[0]
    axis = axis_of(given_axis, len(first))
    for shape in shapes:
        if not shape or len(shape) != len(first):
            raise PrimitiveError(f"{show(first)} and {show(shape)} cannot be joined")
        for i, sizes in enumerate(zip(first, shape, strict=True)):
            if i != axis:
                agree(*sizes, f"on axis {i}, {show(first)} and {show(shape)}")
    others = same_shape(*(put(shape, axis) for shape in shapes))
    return inserted(others, axis, total([shape[axis] for shape in shapes]))


def _concat_rule(xs: Abstract, *, axis: int, primitive: PrimitiveAttr) -> Abstract:
    parts = tensors(xs)
    promotes = primitive.is_operator
    dtype = common_dtype(x.dtype for x in parts) if promotes else same_dtype(*parts)

    def shape_of(*shapes: Shape) -> Shape:
        return _concatenated(shapes, axis)

    return combine(shape_of, *parts, dtype=dtype)


@primitive("Concat", infer=_concat_rule, aliases=["SequenceConcat"])
def concat(xs: Sequence[Array], /, axis: int = 0, *, primitive: PrimitiveAttr) -> Array:
    dtype = common_dtype(x.dtype for x in xs)
    return np.concatenate([x.astype(dtype, copy=False) for x in xs], axis)


def _stack_rule(xs: Abstract, *, axis: int) -> Abstract:
    parts = tensors(xs)
    each = alike(*parts)
    return derive(lambda shape: inserted(shape, axis, len(parts)), each)


def _stacked(xs: Abstract, **_: int) -> dict[str, int]:
    return {"num": len(tensors(xs))}


@primitive(
    "Stack",
    infer=_stack_rule,
    aliases=["StackExt", "Pack", "SequenceStack"],
    prim_func=False,
    derived=_stacked,
)
def stack(xs: Sequence[Array], /, axis: int = 0) -> Array:
    return np.stack(xs, axis)


def _length(shape: Shape, axis: int) -> int:
    if not shape:
        raise PrimitiveError("a tensor of rank 0 cannot be split")
    return shape[axis_of(axis, len(shape))]


def _unstack_rule(x: Abstract, *, axis: int, num: int | None) -> Abstract:
    if (length := max(_length(known_shape(x), axis), num or -1)) < 0:
        raise NotConstantError
    return AbstractTuple((derive(lambda shape: put(shape, axis), x),) * length)


def _unstacked(x: Abstract, *, axis: int, num: int | None) -> dict[str, int]:
    length = _length(known_shape(x), axis)
    return {"num": length} if length >= 0 else {}


@primitive(
    "Unstack",
    infer=_unstack_rule,
    aliases=["UnstackExt", "Unpack"],
    prim_func=False,
    derived=_unstacked,
)
def unstack(x: Array, /, axis: int = 0, *, num: int | None = None) -> tuple[Array, ...]:
    return tuple(np.moveaxis(x, axis, 0))


def _equal_parts(length: int, parts: int) -> Shape:
    if parts < 1 or (length > 0 and length % parts):
        raise PrimitiveError(f"a size of {length} does not split into {parts} parts")
    return (length // parts,) * parts


def _given_parts(length: int, sizes: Shape) -> Shape:
    """One size may be -1, which takes what is left."""
    if sizes.count(-1) == 1 and length >= sum(sizes) + 1:
        sizes = put(sizes, sizes.index(-1), length - sum(sizes) - 1)
    if length >= 0 and (sum(sizes) != length or min(sizes, default=0) < 0):
        raise PrimitiveError(f"the parts {show(sizes)} do not add up to {length}")
    return sizes


def _parts_of_size(length: int, size: int) -> Shape:
    if length < 0:
        raise NotConstantError
    if size < 1:
        raise PrimitiveError(f"a part cannot have size {size}")
    return tuple(min(size, length - start) for start in range(0, length or 1, size))


def _chunks(length: int, parts: int) -> Shape:
    if parts < 1:
        raise PrimitiveError(f"it cannot make {parts} parts")
    return _parts_of_size(length, -(-length // parts)) if length else (0,) * parts


def _parts_rule(x: Abstract, sizes: Shape, axis: int) -> Abstract:
    def part(size: int) -> Abstract:
        return derive(lambda shape: put(shape, axis, size), x)

    return AbstractTuple(tuple(map(part, sizes)))


def _parts(x: Array, sizes: Shape, axis: int) -> tuple[Array, ...]:
    return tuple(np.split(x, list(accumulate(sizes))[:-1], axis))


def _split_rule(x: Abstract, *, axis: int, output_num: int) -> Abstract:
    shape = tensor_or_scalar(x).shape
    length = -1 if shape is None else _length(shape, axis)
    return _parts_rule(x, _equal_parts(length, output_num), axis)


@primitive("Split", infer=_split_rule, white_listed=True)
def split(x: Array, /, axis: int = 0, output_num: int = 1) -> tuple[Array, ...]:
    return _parts(x, _equal_parts(_length(x.shape, axis), output_num), axis)


def _sized_rule(
    sizes_of: Callable[[int, Any], Shape], option: str
) -> Callable[..., Abstract]:
    def rule(x: Abstract, *, axis: int, **options: Any) -> Abstract:
        sizes = sizes_of(_length(known_shape(x), axis), options[option])
        return _parts_rule(x, sizes, axis)

    return rule


@primitive(
    "SplitWithSize",
    infer=_sized_rule(_given_parts, "size_splits"),
    aliases=["SplitV"],
    attributes={"axis": "split_dim"},
    white_listed=["SplitV"],
)
def split_with_size(x: Array, /, size_splits: Ints, axis: int = 0) -> tuple[Array, ...]:
    return _parts(x, _given_parts(_length(x.shape, axis), size_splits), axis)


@primitive("SplitTensor", infer=_sized_rule(_parts_of_size, "split_size"))
def split_tensor(x: Array, /, split_size: int, axis: int = 0) -> tuple[Array, ...]:
    return _parts(x, _parts_of_size(_length(x.shape, axis), split_size), axis)


@primitive("Chunk", infer=_sized_rule(_chunks, "chunks"))
def chunk(x: Array, /, chunks: int, axis: int = 0) -> tuple[Array, ...]:
    return _parts(x, _chunks(_length(x.shape, axis), chunks), axis)


split_with_size_view = view(split_with_size, "SplitWithSizeView")
split_tensor_view = view(split_tensor, "SplitTensorView")
chunk_view = view(chunk, "ChunkView")
unstack_ext_view = view(unstack, "UnstackExtView", prim_func=True)


def _tile_rule(x: Abstract, multiples: Abstract) -> Abstract:
    x, times = tensor_or_scalar(x), shape_in(multiples)
    if times is None:
        return AbstractTensor(x.dtype, None)

    def shape_of(shape: Shape) -> Shape:
        pairs = with_rank(shape, len(times)), with_rank(times, len(shape))
        return tuple(map(count, zip(*pairs, strict=True)))

    return derive(shape_of, x)


@primitive("Tile", infer=_tile_rule, aliases=["Repeat"])
def tile(x: Any, multiples: Ints, /) -> Array:
    return np.tile(array(x), multiples)


def _repeat_rule(x: Abstract, repeats: Abstract, *, axis: int | None) -> Abstract:
    times = shape_in(repeats) or (-1,)

    def shape_of(shape: Shape) -> Shape:
        shape, place = ((count(shape),), 0) if axis is None else (shape, axis)
        if len(times) == 1:
            return put(shape, place, count((_length(shape, place), times[0])))
        agree(_length(shape, place), len(times), "the size and the number of repeats")
        return put(shape, place, total(times))

    return derive(shape_of, x)


@primitive(
    "RepeatInterleaveInt", infer=_repeat_rule, aliases=["RepeatInterleaveTensor"]
)
def repeat_interleave_int(
    x: Array, repeats: Any, /, axis: int | None = None, output_size: int | None = None
) -> Array:
    return np.repeat(x, ints(repeats), axis)


class Indexing(Choice):
    IJ = 0
    XY = 1


def _meshgrid_rule(xs: Abstract, *, indexing: Indexing) -> Abstract:
    parts = tensors(xs)
    sizes = [known_shape(ranked(x, 1, "each element"))[0] for x in parts]
    if indexing is Indexing.XY:
        sizes[:2] = reversed(sizes[:2])
    grid = AbstractTensor(same_dtype(*parts), tuple(sizes))
    return AbstractTuple((grid,) * len(parts))


@primitive("Meshgrid", infer=_meshgrid_rule)
def meshgrid(
    xs: Sequence[Array], /, indexing: Indexing = Indexing.XY
) -> tuple[Array, ...]:
    return tuple(np.meshgrid(*xs, indexing="xy" if indexing is Indexing.XY else "ij"))
