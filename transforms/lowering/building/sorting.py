"""Stable sorts of several tensors in step: by keys, or by any comparator."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from ....evaluator.primitives.gathering import gather_d
from ....evaluator.primitives.ordering import sort
from ....evaluator.values import BOOL
from . import control, shapes
from .converter import Converter
from .values import INDEX, Unsupported, Value

Comparator: TypeAlias = Callable[[Sequence[Value], Sequence[Value]], Value]
"""Where elements of each tensor come before others. It works on whole tensors."""


_NOT_SORTED = (BOOL, np.dtype(np.uint16), np.dtype(np.uint32))
"""MindSpore's `Sort` does not take these."""


class Key(NamedTuple):
    """-0 equals 0, and NaN is greater than any number."""

    value: Value
    descending: bool = False


def sort_by_keys(
    b: Converter, values: Sequence[Value], axis: int, keys: Sequence[Key]
) -> list[Value]:
    """The first key decides, and each later one breaks ties."""

    def order_of(key: Value, descending: bool) -> Value:
        key = b.cast(key, INDEX) if key.dtype in _NOT_SORTED else key
        return b.item(b.apply(sort, key, axis=axis, descending=descending), 1)

    order = order_of(*keys[-1])
    for key, descending in reversed(keys[:-1]):
        refined = order_of(b.apply(gather_d, key, axis, order), descending)
        order = b.apply(gather_d, order, axis, refined)
    return [b.apply(gather_d, x, axis, order) for x in values]


def sort_by_comparator(
    b: Converter, values: Sequence[Value], axis: int, precedes: Comparator
) -> list[Value]:
    """A loop over the stages of a bitonic network, each of which moves all elements.

    A stage pairs place `i` with `i ^ mask`, and puts the lesser element of each pair in
    the lower place. A place whose partner is past the end stays as it is.
    """
    shape = values[0].shape
    if (length := shape[axis]) < 0:
        raise Unsupported("the length of the sorted axis must be known")
    if length < 2:
        return list(values)
    masks = [
        mask
        for level in range((length - 1).bit_length())
        for mask in ((2 << level) - 1, *(1 << bit for bit in reversed(range(level))))
    ]
    table, places = b.constant(np.array(masks, INDEX)), shapes.iota(b, length)

    def stage(number: Value, carried: Sequence[Value]) -> list[Value]:
        (order,) = carried
        partners = b.apply("BitwiseXor", places, shapes.take(b, table, number, 0))
        partners = b.select(b.apply("Less", partners, length), partners, places)
        lower, upper = (
            shapes.take(b, order, b.apply(extreme, places, partners), axis)
            for extreme in ("Minimum", "Maximum")
        )
        first = [b.apply(gather_d, x, axis, lower) for x in values]
        second = [b.apply(gather_d, x, axis, upper) for x in values]
        inverted = precedes(second, first)
        tied = b.apply("Equal", inverted, precedes(first, second))
        swaps = b.select(tied, b.apply("Less", upper, lower), inverted)
        return [b.select(swaps, shapes.take(b, order, partners, axis), order)]

    column = [length if other == axis else 1 for other in range(len(shape))]
    start = shapes.reshape(b, places, column)
    start = shapes.broadcast(b, start, shapes.sizes_of(b, values[0]))
    (order,) = control.repeat(b, len(masks), [start], stage)
    return [b.apply(gather_d, x, axis, order) for x in values]
