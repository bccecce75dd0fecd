"""Arithmetic on shapes whose sizes may be unknown, for rules and kernels alike."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ...abstract import (
    ANY,
    Abstract,
    AbstractScalar,
    AbstractSequence,
    AbstractTensor,
    AbstractTuple,
    Shape,
)
from ...abstract.operands import expect
from ...errors import NotConstantError, PrimitiveError
from ...promotion import dtype_name
from ...values import BOOL, DType
from ..options import integer, ints
from .numbers import is_floating


def show(shape: Iterable[int]) -> str:
    return str(list(shape))


def axis_of(axis: Any, rank: int) -> int:
    """An axis counted from the front. Rank 0 takes 0 and -1, as in MindSpore."""
    axis, limit = integer(axis), max(rank, 1)
    if not -limit <= axis < limit:
        raise PrimitiveError(f"axis {axis} is outside a tensor of rank {rank}")
    return axis % limit


def axes_of(axes: Any, rank: int) -> tuple[int, ...]:
    """Distinct axes counted from the front. Naming none means all of them."""
    found = {axis_of(axis, rank) for axis in ints(axes)}
    return tuple(axis for axis in range(rank) if axis in found or not found)


def count(sizes: Sequence[int]) -> int:
    """How many elements a shape has, or -1."""
    return -1 if -1 in sizes and 0 not in sizes else math.prod(sizes)


def total(sizes: Sequence[int]) -> int:
    return -1 if -1 in sizes else sum(sizes)


def put(shape: Shape, axis: Any, *sizes: int) -> Shape:
    """`shape` with any number of sizes in place of the one at `axis`."""
    axis = axis_of(axis, len(shape))
    return (*shape[:axis], *sizes, *shape[axis + 1 :])


def inserted(shape: Shape, axis: Any, size: int) -> Shape:
    axis = axis_of(axis, len(shape) + 1)
    return (*shape[:axis], size, *shape[axis:])


def agree(first: int, second: int, what: str) -> int:
    """The size that both must be."""
    if first != second and -1 not in (first, second):
        raise PrimitiveError(f"{what} differ: {first} and {second}")
    return max(first, second)


def same_shape(*shapes: Shape) -> Shape:
    """The shape that all must have."""
    result, *others = shapes
    for shape in others:
        pairs = list(zip(result, shape, strict=False))
        if len(shape) != len(result) or any(
            a != b and min(a, b) >= 0 for a, b in pairs
        ):
            raise PrimitiveError(f"the shapes {show(result)} and {show(shape)} differ")
        result = tuple(map(max, pairs))
    return result


def broadcast(*shapes: Shape) -> Shape:
    result, *others = shapes
    for shape in others:
        rank = max(len(result), len(shape))
        sizes: list[int] = []
        for a, b in zip(with_rank(result, rank), with_rank(shape, rank), strict=True):
            what = f"{show(result)} and {show(shape)} do not broadcast, as their sizes"
            sizes.append(a * b if 1 in (a, b) else agree(a, b, what))
        result = tuple(sizes)
    return result


def with_rank(shape: Shape, rank: int) -> Shape:
    """`shape` after as many ones as make up the rank."""
    return (1,) * (rank - len(shape)) + shape


def require_fit(shape: Shape | None, target: Shape | None) -> None:
    """Objects unless `shape` broadcasts to `target` and leaves it as it is."""
    if shape is None or target is None:
        return
    pairs = zip(reversed(shape), reversed(target), strict=False)
    if len(shape) > len(target) or any(a not in (1, -1, b) for a, b in pairs if b >= 0):
        raise PrimitiveError(f"{show(shape)} does not broadcast to {show(target)}")


def tensor(x: Abstract, what: str = "the operand") -> AbstractTensor:
    return expect(x, AbstractTensor, what)


def is_float_tensor(value: Abstract) -> bool:
    return isinstance(value, AbstractTensor) and is_floating(value.dtype)


def tensor_or_scalar(x: Abstract, what: str = "the operand") -> AbstractTensor:
    if isinstance(x, AbstractScalar):
        return AbstractTensor(x.dtype, ())
    return tensor(x, what)


def tensors(xs: Abstract) -> list[AbstractTensor]:
    """The elements of a sequence of one or more tensors."""
    if not (elements := expect(xs, AbstractSequence).elements):
        raise PrimitiveError("it needs at least one tensor")
    return [tensor(x, "each element") for x in elements]


def ranked(x: Abstract, rank: int, what: str = "the operand") -> AbstractTensor:
    """A tensor that must have this rank, which it then has even if it was unknown."""
    x = tensor(x, what)
    if x.shape is None:
        return AbstractTensor(x.dtype, (-1,) * rank)
    if len(x.shape) != rank:
        raise PrimitiveError(f"{what} must have rank {rank}, not shape {show(x.shape)}")
    return x


def indices(x: Abstract, what: str = "the indices") -> AbstractTensor:
    x = tensor_or_scalar(x, what)
    if x.dtype.kind not in "iu":
        raise PrimitiveError(f"{what} must be integers, not {dtype_name(x.dtype)}")
    return x


def boolean(mask: Abstract, what: str) -> AbstractTensor:
    mask = tensor_or_scalar(mask, what)
    if mask.dtype != BOOL:
        raise PrimitiveError(f"{what} must be Bool, not {dtype_name(mask.dtype)}")
    return mask


def same_dtype(*operands: AbstractTensor) -> DType:
    names = list(dict.fromkeys(dtype_name(x.dtype) for x in operands))
    if len(names) > 1:
        raise PrimitiveError(f"the element types {' and '.join(names)} differ")
    return operands[0].dtype


def size_in(size: Abstract) -> int:
    """The size that an operand gives, or -1."""
    return -1 if size.value is ANY else integer(size.value)


def shape_in(shape: Abstract) -> Shape | None:
    """What is known of the shape that an operand gives."""
    if shape.value is not ANY:
        return ints(shape.value)
    if isinstance(shape, AbstractSequence):
        return tuple(map(size_in, shape.elements))
    holder = tensor_or_scalar(shape, "the shape")
    length = -1 if holder.shape is None else count(holder.shape)
    return None if length < 0 else (-1,) * length


def known_shape(x: Abstract) -> Shape:
    """The shape, for a rule that can say nothing without the rank."""
    if (shape := tensor(x).shape) is None:
        raise NotConstantError
    return shape


def combine(
    shape_of: Callable[..., Shape], *operands: Abstract, dtype: DType | None = None
) -> AbstractTensor:
    """The tensor whose shape is a function of its operands', in the first's dtype.

    An unknown rank stays unknown. Bounds go through the same function, so it must not
    give a smaller shape for a larger one.
    """
    given = [tensor(x) for x in operands]
    dtype = given[0].dtype if dtype is None else dtype
    if any(x.shape is None for x in given):
        return AbstractTensor(dtype, None)
    shape = shape_of(*(x.shape for x in given))
    if -1 not in shape or not any(x.bounds for x in given):
        return AbstractTensor(dtype, shape)
    limits = [x.bounds or (x.shape, x.shape) for x in given]
    try:
        low, high = (shape_of(*side) for side in zip(*limits, strict=True))
    except PrimitiveError:
        return AbstractTensor(dtype, shape)
    usable = len(low) == len(high) == len(shape) and -1 not in low + high
    return AbstractTensor(dtype, shape, (low, high) if usable else None)


def derive(
    shape_of: Callable[[Shape], Shape], x: Abstract, dtype: DType | None = None
) -> AbstractTensor:
    """`combine` for one operand."""
    return combine(shape_of, x, dtype=dtype)


def retyped(x: Abstract, dtype: DType) -> AbstractTensor:
    x = tensor_or_scalar(x)
    return AbstractTensor(dtype, x.shape, x.bounds)


def like_first(x: Abstract, *_: Abstract) -> AbstractTensor:
    """The rule of a primitive whose result has its first operand's type."""
    return tensor(x)


def with_given_shape(x: Abstract, shape: Abstract, *_: Abstract) -> AbstractTensor:
    """The rule of a primitive that keeps a dtype, and is told its result's shape."""
    return AbstractTensor(tensor(x).dtype, shape_in(shape))


def along_axis(x: Abstract, *_: Abstract, axis: Any) -> AbstractTensor:
    """The rule of a primitive that works along axes and keeps its operand's type."""
    x = tensor(x)
    if x.shape is not None:
        axes_of(axis, len(x.shape))
    return x


def like(*positions: int) -> Callable[..., Abstract]:
    """The rule of a primitive whose results have the types of these operands."""

    def rule(*operands: Abstract) -> Abstract:
        results = tuple(tensor(operands[position]) for position in positions)
        return results[0] if len(results) == 1 else AbstractTuple(results)

    return rule


def alike(*operands: Abstract) -> AbstractTensor:
    """The rule of a primitive whose operands and result all have one type."""
    given = [tensor(x) for x in operands]
    with_shape = [x for x in given if x.shape is not None] or given
    return combine(same_shape, *with_shape, dtype=same_dtype(*given))
