"""What a model with a dynamic batch asks of shapes while it runs."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..abstract import (
    Abstract,
    AbstractScalar,
    AbstractSequence,
    AbstractTensor,
    AbstractTuple,
)
from ..errors import NotConstantError, PrimitiveError
from ..values import BOOL, INT64, Array
from .common.shapes import known_shape
from .definition import PrimitiveDef, primitive
from .options import Integer, Ints


def _truth_rule(*_: Abstract) -> Abstract:
    return AbstractScalar(BOOL)


def _integer_rule(*_: Abstract) -> Abstract:
    return AbstractScalar(INT64)


def _comparison(names: str, compare: Callable[[Any, Any], bool]) -> PrimitiveDef:
    """As Python compares sequences."""

    def kernel(x: Sequence[Any], y: Sequence[Any], /) -> bool:
        return bool(compare(tuple(x), tuple(y)))

    name, *aliases = names.split()
    return PrimitiveDef(
        name, kernel, infer=_truth_rule, fold=True, aliases=aliases, prim_func=False
    )


def _same(x: Any, y: Any) -> bool:
    """Whether two elements are equal. They may be sequences or tensors."""
    pairs = [(x, y)]
    while pairs:
        match pairs.pop():
            case [*first], [*second] if len(first) == len(second):
                pairs.extend(zip(first, second, strict=True))
            case ([*_], _) | (_, [*_]):
                return False
            case first, second if not np.array_equal(first, second):
                return False
            case _:
                pass
    return True


tuple_equal = _comparison("tuple_equal list_equal", _same)
tuple_lt = _comparison("tuple_lt list_lt", operator.lt)
tuple_le = _comparison("tuple_le list_le", operator.le)
tuple_greater_than = _comparison("tuple_greater_than list_greater_than", operator.gt)
tuple_greater_equal = _comparison("tuple_greater_equal list_greater_equal", operator.ge)


@primitive("InSequence", infer=_truth_rule, fold=True, prim_func=False)
def in_sequence(value: Any, sequence: Sequence[Any], /) -> bool:
    return any(_same(value, element) for element in sequence)


@primitive("SequenceCount", infer=_integer_rule, fold=True, prim_func=False)
def sequence_count(sequence: Sequence[Any], value: Any, /) -> int:
    return sum(_same(value, element) for element in sequence)


@primitive("SequenceIndex", infer=_integer_rule, fold=True, prim_func=False)
def sequence_index(
    sequence: Sequence[Any], value: Any, start: Integer, end: Integer, /
) -> int:
    for index in range(len(sequence))[start:end]:
        if _same(value, sequence[index]):
            return index
    raise PrimitiveError(f"{value} is not in the sequence")


@primitive("shape_mul", infer=_integer_rule, fold=True, prim_func=False)
def shape_mul(shape: Ints, /) -> int:
    return math.prod(shape)


def _element_rule(sequence: Abstract) -> Abstract:
    if not isinstance(sequence, AbstractSequence):
        raise NotConstantError
    if not sequence.elements:
        raise PrimitiveError("the sequence is empty")
    return sequence.elements[0].broaden()


@primitive("SequenceMax", infer=_element_rule, fold=True, prim_func=False)
def sequence_max(sequence: Sequence[Any], /) -> Any:
    return max(sequence)


@primitive("SequenceMin", infer=_element_rule, fold=True, prim_func=False)
def sequence_min(sequence: Sequence[Any], /) -> Any:
    return min(sequence)


def _slice_rule(x: Abstract, *_: Abstract) -> Abstract:
    number = AbstractScalar(INT64)
    shape = AbstractTuple((number,) * len(known_shape(x)))
    return AbstractTuple((AbstractTensor(INT64, (-1, 1)), shape, *[number] * 4))


_NOTHING, _ELLIPSIS = 0, 9
"""Among MindSpore's type ids, by which an index's elements are described."""


@primitive(
    "SliceToIndices", infer=_slice_rule, fixed={"expand_dims_mask": 0}, prim_func=False
)
def slice_to_indices(
    x: Array,
    start: Integer,
    stop: Integer,
    step: Integer,
    /,
    *,
    init_by_none: Ints,
    tuple_index_axis: int = 0,
    tuple_index_types: Ints = (),
) -> tuple[Any, ...]:
    """A slice's indices, the shape that they select, its bounds, and 1 if it is empty.

    The slice is element `tuple_index_axis` of an index into `x`.
    """
    axis = tuple_index_axis
    if _ELLIPSIS in tuple_index_types[:axis]:
        axis += x.ndim - sum(kind != _NOTHING for kind in tuple_index_types)
    parts = zip((start, stop, step), init_by_none, strict=True)
    bounds = slice(*(None if is_none else part for part, is_none in parts))
    start, stop, step = bounds.indices(x.shape[axis])
    indices = np.arange(start, stop, step, dtype=INT64)[:, None]
    if stop < 0:
        # To those who use the bounds, -1 would be the last element.
        stop -= x.shape[axis]
    shape = (len(indices), *x.shape[1:])
    return indices, shape, start, stop, step, int(not len(indices))
