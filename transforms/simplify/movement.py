"""One description for each of the ways to move a tensor's elements.

MindSpore has five primitives that reshape, two that transpose and five that slice, and
views of most. The rules that combine them ask here what a node does.
"""

from typing import Any, TypeAlias, cast

from xdsl.ir import SSAValue

from ...evaluator.abstract import Shape
from ...evaluator.errors import PrimitiveError
from ...evaluator.primitives import reshaping, slicing
from ...evaluator.primitives.matching import Match
from ..builder import Builder, shape_of

RESHAPES = (
    reshaping.reshape,
    reshaping.flatten,
    reshaping.flatten_ext,
    reshaping.expand_dims,
    reshaping.squeeze,
)
TRANSPOSES = (reshaping.transpose, reshaping.transpose_ext)
SLICES = (
    slicing.strided_slice,
    slicing.slice_,
    slicing.slice_ext,
    slicing.narrow,
    slicing.select_ext,
)

Region: TypeAlias = tuple[range | None, ...]
"""For each axis, the rising indexes that a slice takes, or None if it takes all."""


def can_be_named(shape: Shape | None) -> bool:
    """Whether a Reshape can be given this shape, in which -1 is an unknown size."""
    return shape is not None and (-1 not in shape or _has_one_unknown(shape))


def _has_one_unknown(shape: Shape) -> bool:
    return shape.count(-1) == 1 and 0 not in shape


def reshaped(b: Builder, x: SSAValue, shape: Shape) -> SSAValue:
    """`x` in a shape that `can_be_named`."""
    return x if shape_of(x) == shape else b.apply(reshaping.reshape, x, shape)


def permutation_of(node: Match) -> Shape | None:
    """For each axis of the result of a transpose, which of its operand's that is."""
    if (shape := shape_of(node.x)) is None or not shape:
        return None
    rank = len(shape)
    if "perm" in node.options:
        order = [axis % rank for axis in node.perm]
    else:
        order, first, second = list(range(rank)), node.first % rank, node.second % rank
        order[first], order[second] = second, first
    return tuple(order) if sorted(order) == list(range(rank)) else None


def inverse(permutation: Shape) -> Shape:
    return tuple(map(permutation.index, range(len(permutation))))


def transposed(b: Builder, x: SSAValue, permutation: Shape) -> SSAValue:
    if permutation == tuple(range(len(permutation))):
        return x
    return b.apply(reshaping.transpose, x, permutation)


def region_of(node: Match) -> Region | None:
    """What a slice takes, if that is known and not empty.

    Its result may also lack axes of size 1, or have new ones.
    """
    shape, limits = shape_of(node.x), list(node.data.values())[1:]
    if shape is None or any(isinstance(limit, SSAValue) for limit in limits):
        return None
    try:
        spelled = slicing.spelled_out(_index(node, shape), len(shape))
        index = [item for item in spelled if item is not None]
        return tuple(
            _taken(item, size) for item, size in zip(index, shape, strict=True)
        )
    except (PrimitiveError, LookupError, ValueError):
        return None


def _index(node: Match, shape: Shape) -> tuple[Any, ...]:
    """What NumPy would take between brackets."""
    item: int | slice
    match node.definition.pure or node.definition:
        case slicing.strided_slice:
            limits = node.begin, node.end, node.strides
            return slicing.strided_index(limits, **node.options)
        case slicing.slice_:
            return tuple(map(slicing.block, shape, node.begin, node.size))
        case slicing.slice_ext:
            item = slice(node.start, node.end, node.step)
        case slicing.narrow:
            return slicing.narrow_index(shape, **node.options)
        case _:
            item = node.index
    return slicing.on_axis(shape, node.axis, item)


def _taken(item: int | slice, size: int) -> range | None:
    """Raises `LookupError` for what a `Region` cannot say."""
    if size < 0:
        if item in (slice(None), slice(0, None, 1), slice(None, None, 1)):
            return None
        raise LookupError
    taken = range(size)[item]
    if isinstance(taken, int):
        taken = range(taken, taken + 1)
    if not taken or taken.step < 0:
        raise LookupError
    return span(taken, size)


def span(taken: range, size: int) -> range | None:
    """`taken` as a `Region` has it: None if it is all, and with a tight end."""
    if len(taken) == size:
        return None
    return range(taken[0], taken[-1] + 1, taken.step if len(taken) > 1 else 1)


def sizes_of(region: Region, shape: Shape) -> Shape:
    """The shape of a region of a tensor, with all its axes."""
    pairs = zip(region, shape, strict=True)
    return tuple(size if taken is None else len(taken) for taken, size in pairs)


def along(axis: int, taken: range | None, rank: int) -> Region:
    return tuple(taken if index == axis else None for index in range(rank))


def sliced(b: Builder, x: SSAValue, region: Region) -> SSAValue:
    """That region of `x`, with all its axes."""
    if not any(region):
        return x
    shape = cast(Shape, shape_of(x))
    ranges = [taken or range(size) for taken, size in zip(region, shape, strict=True)]
    return b.apply(
        slicing.strided_slice,
        x,
        tuple(taken.start for taken in ranges),
        tuple(taken.stop for taken in ranges),
        tuple(taken.step for taken in ranges),
        end_mask=sum(1 << axis for axis, size in enumerate(shape) if size < 0),
    )
