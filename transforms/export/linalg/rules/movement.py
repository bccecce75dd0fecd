"""Reshaping, slicing, joining and padding, and between scalars and tensors."""

import math
from collections.abc import Sequence

import numpy as np
from xdsl.ir import SSAValue

from .....evaluator.errors import PrimitiveError
from .....evaluator.primitives import conversions, creation, queries, reshaping
from .....evaluator.primitives.common.shapes import axis_of
from .....evaluator.primitives.identities import tensor_move
from .....evaluator.primitives.joining import concat
from .....evaluator.primitives.matching import Match
from .....evaluator.primitives.padding import Fill, pad_v3, widths_from_last
from .....evaluator.primitives.slicing import spelled_out, strided_index, strided_slice
from .....evaluator.values import INT64
from ..emitter import Emitter, Size
from ..loops import broadcast, cast, generated, transposed
from ..scalars import Scalar, from_end, if_negative
from ..tensors import (
    Value,
    concatenated,
    element,
    from_elements,
    padded,
    reshaped,
    sliced,
)
from .table import Conditions, Node, Rules, numbers_in, only_element, size_of

RULES, CONDITIONS = Rules(), Conditions()


@RULES.rule(tensor_move, creation.contiguous)
def _same(node: Node) -> Value:
    return node.x


@RULES.rule(conversions.tensor_to_scalar)
def _to_scalar(node: Node) -> Value:
    return only_element(node.x)


@RULES.rule(conversions.scalar_to_tensor)
def _to_tensor(node: Node) -> Value:
    if isinstance(node.x, Scalar):
        return node.x.cast(node.result_dtype)
    items = [only_element(item) for item in node.x]
    return from_elements(node.e, node.result_dtype, items, [len(items)])


@RULES.rule(queries.shape_)
def _shape(node: Node) -> tuple[Value, ...]:
    return tuple(Scalar.of_size(node.e, size) for size in node.x.sizes)


@RULES.rule(creation.range_, creation.arange)
def _range(node: Node) -> Value:
    limits = [only_element(x) for x in (node.start, node.end, node.step)]
    e, is_exact = node.e, not any(limit.is_float for limit in limits)
    start, end, step = (x.cast(INT64 if is_exact else np.dtype(float)) for x in limits)
    if (start.known, step.known) == (0, 1) and end.length is not None:
        length = end.length
    elif is_exact:
        span = (end - start) + step - (step < 0).select(step.like(-1), 1)
        length = (span / step.equals(0).select(step.like(1), step)).maximum(0).as_size()
    else:
        length = ((end - start) / step).math("ceil").maximum(0).cast(INT64).as_size()

    def at(position: list[Size]) -> Scalar:
        return start + step * Scalar.of_size(e, position[0]).cast(step.dtype)

    return generated(e, node.result_dtype, [length], at)


def _may_be_negative(entry: int | Scalar) -> bool:
    size = size_of(entry)
    if isinstance(size, int):
        return size < 0
    return isinstance(entry, Scalar) and entry.length is None


@RULES.rule(reshaping.reshape)
def _reshape(node: Node) -> Value:
    e, entries = node.e, numbers_in(node.shape)
    sizes = list(map(size_of, entries))
    if -1 in sizes:
        axis = sizes.index(-1)
        sizes[axis] = _what_is_left(e, node.x.sizes, sizes[:axis] + sizes[axis + 1 :])
    elif any(map(_may_be_negative, entries)):
        others = e.larger(e.minus(0, e.product(sizes)), 1)
        left = e.quotient(e.product(node.x.sizes), others)
        sizes = [if_negative(e, size, left, size) for size in sizes]
    return reshaped(node.x, sizes)


def _what_is_left(e: Emitter, whole: Sequence[Size], parts: Sequence[Size]) -> Size:
    """The quotient of two products. What they share cancels, so a size stays itself."""
    above, below = [n for n in whole if not isinstance(n, int)], list[Size]()
    for size in parts:
        if not isinstance(size, int) and size in above:
            above.remove(size)
        elif not isinstance(size, int):
            below.append(size)
    have, need = (
        math.prod(n for n in sizes if isinstance(n, int)) for sizes in (whole, parts)
    )
    shared = math.gcd(have, need) or 1
    divisor = e.larger(e.product([need // shared, *below]), 1)
    return e.quotient(e.product([have // shared, *above]), divisor)


@RULES.rule(reshaping.broadcast_to)
def _broadcast_to(node: Node) -> Value:
    """A size of -1 keeps the operand's own."""
    entries = numbers_in(node.shape)
    own = [1] * (len(entries) - len(node.x.sizes)) + list(node.x.sizes)
    sizes = [
        if_negative(node.e, size_of(x), kept, size_of(x))
        if _may_be_negative(x)
        else size_of(x)
        for x, kept in zip(entries, own, strict=True)
    ]
    return broadcast(node.x, sizes)


@RULES.rule(reshaping.transpose)
def _transpose(node: Node) -> Value:
    return transposed(node.x, [axis_of(axis, len(node.perm)) for axis in node.perm])


@RULES.rule(concat)
def _concat(node: Node) -> Value:
    parts = [cast(x, node.result_dtype) for x in node.xs]
    return concatenated(parts, axis_of(node.axis, len(parts[0].sizes)))


@CONDITIONS.rule(pad_v3)
def _only_adds_a_constant(node: Match) -> bool:
    if node.mode is not Fill.CONSTANT or not node.paddings_contiguous:
        return False
    widths: tuple[int, ...] | SSAValue = node.paddings
    return not isinstance(widths, SSAValue) and min(widths, default=0) >= 0


@RULES.rule(pad_v3)
def _pad(node: Node) -> Value:
    x, value = node.x, node.value or Scalar.constant(node.e, 0, node.x.dtype)
    widths = widths_from_last(node.paddings, len(x.sizes))
    return padded(x, widths, only_element(value).cast(x.dtype))


def _taken(e: Emitter, part: slice, length: Size) -> tuple[Size, Size, int]:
    """Where a slice starts, how many elements it has, and its step, as in Python."""
    step: int = part.step or 1
    low, high = (0, length) if step > 0 else (-1, e.minus(length, 1))

    def bound(given: Size | None, default: Size) -> Size:
        if given is None or (given == 0 and step > 0):
            return default if given is None else 0
        return e.smaller(e.larger(from_end(e, given, length), low), high)

    start = bound(part.start, low if step > 0 else high)
    stop = bound(part.stop, high if step > 0 else low)
    span = e.minus(stop, start) if step > 0 else e.minus(start, stop)
    span = span if span == length else e.larger(span, 0)
    return start, e.quotient(e.plus(span, abs(step) - 1), abs(step)), step


@RULES.rule(strided_slice)
def _strided_slice(node: Node) -> Value:
    e, x = node.e, node.x
    given = node.begin, node.end, node.strides
    limits = [list(map(size_of, numbers_in(each))) for each in given]
    if not all(isinstance(stride, int) for stride in limits[2]):
        raise PrimitiveError("strides: it is not a constant")
    index: list[slice | Size | None] = spelled_out(
        strided_index(limits, **node.options), len(x.sizes)
    )
    starts, counts, steps, sizes = list[Size](), list[Size](), list[int](), list[Size]()
    for item in index:
        if item is None:
            sizes.append(1)
            continue
        length = x.sizes[len(starts)]
        if isinstance(item, slice):
            start, count, step = _taken(e, item, length)
            sizes.append(count)
        else:
            start, count, step = from_end(e, item, length), 1, 1
        starts, counts, steps = [*starts, start], [*counts, count], [*steps, step]
    if min(steps, default=1) > 0:
        return reshaped(sliced(x, starts, counts, steps), sizes)

    def at(position: list[Size]) -> Scalar:
        return element(x, list(map(e.plus, starts, map(e.times, position, steps))))

    return reshaped(generated(e, x.dtype, counts, at), sizes)
