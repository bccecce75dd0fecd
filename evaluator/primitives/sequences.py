"""Tuples, lists and slices."""

import operator
from collections.abc import Sequence
from functools import partial, reduce
from typing import Any, cast

import numpy as np

from ...dialect.types import DynamicSequenceType
from ..abstract import (
    ANY,
    Abstract,
    AbstractAtom,
    AbstractList,
    AbstractScalar,
    AbstractSequence,
    AbstractSlice,
    AbstractTensor,
    AbstractTuple,
    is_vague,
)
from ..abstract.abstraction import from_type, from_value
from ..abstract.lattice import join
from ..abstract.operands import expect
from ..errors import NotConstantError, PrimitiveError
from ..values import INT64, Missing, kind_name, read
from .definition import Kernel, PrimitiveDef, WhiteListed, primitive

MAX_RANGE = 1_000_000
"""The longest tuple that a range or a repetition may make."""


def _items(sequence: Any) -> Sequence[Any]:
    if isinstance(sequence, tuple | list):
        return cast(Sequence[Any], sequence)
    raise PrimitiveError(f"expected a tuple or list, not {kind_name(read(sequence))}")


def _position(index: Any, length: int) -> int:
    if type(index) is not int:
        index = operator.index(np.asarray(read(index)).item())
    if not -length <= index < length:
        raise PrimitiveError(
            f"index {index} is outside the range [{-length}, {length})"
        )
    return index


def element(sequence: Any, index: Any) -> Any:
    if isinstance(sequence, Missing):
        return sequence
    return _items(sequence)[_position(index, len(sequence))]


def infer_element(sequence: Abstract, index: Abstract) -> Abstract:
    if isinstance(sequence, AbstractAtom) and isinstance(
        sequence.type, DynamicSequenceType
    ):
        return from_type(sequence.type.element)
    elements = expect(sequence, AbstractSequence, "what is indexed").elements
    is_number = isinstance(index, AbstractScalar | AbstractTensor)
    if not (is_number and index.dtype.kind in "iub") and not is_vague(index):
        raise PrimitiveError(f"the index must be an integer, not {index}")
    if index.value is not ANY:
        return elements[_position(index.value, len(elements))]
    if not elements:
        raise PrimitiveError("the sequence is empty")
    return reduce(partial(join, strict=False), elements)


def _rearranging(
    names: str, kernel: Kernel, *data: int, white_listed: WhiteListed = False
) -> PrimitiveDef:
    """A primitive that only moves elements, so that its kernel can move abstract ones.

    `data` are the operands that are elements. Of the others, the first is a sequence
    and the rest are sequences or constants.
    """

    def infer(first: Abstract, *others: Abstract) -> Abstract:
        operands = [_opened(expect(first, AbstractSequence))] + [
            other if index in data else _opened(other)
            for index, other in enumerate(others, 1)
        ]
        result = kernel(*operands)
        kind = AbstractList if isinstance(result, list) else AbstractTuple
        return kind(tuple(cast(Sequence[Abstract], result)))

    name, *aliases = names.split()
    return PrimitiveDef(
        name,
        kernel,
        infer=infer,
        aliases=aliases,
        raw=True,
        prim_func=False,
        white_listed=white_listed,
    )


def _opened(value: Abstract) -> Any:
    if isinstance(value, AbstractSequence):
        return list(value.elements) if value.is_list else value.elements
    return value.constant


def _like(sequence: Any, items: Sequence[Any]) -> Any:
    return list(items) if isinstance(sequence, list) else tuple(items)


def _set_item(sequence: Any, index: Any, value: Any) -> Any:
    items = list(_items(sequence))
    items[_position(index, len(items))] = value
    return _like(sequence, items)


def _insert(sequence: Any, index: Any, value: Any) -> Any:
    items = _items(sequence)
    return _like(sequence, [*items[: read(index)], value, *items[read(index) :]])


def _append(sequence: Any, value: Any) -> Any:
    return _like(sequence, [*_items(sequence), value])


def _concatenate(first: Any, second: Any) -> Any:
    return _like(first, [*_items(first), *_items(second)])


def _repeat(sequence: Any, count: Any) -> Any:
    _check_length(len(_items(sequence)) * read(count))
    return sequence * read(count)


def _slice(sequence: Any, start: Any, stop: Any, step: Any) -> Any:
    return _items(sequence)[slice(*read((start, stop, step)))]


def _reverse(sequence: Any) -> Any:
    return _items(sequence)[::-1]


def _to_tuple(sequence: Any) -> Any:
    return tuple(_items(sequence))


def _to_list(sequence: Any) -> Any:
    return list(_items(sequence))


tuple_setitem = _rearranging(
    "tuple_setitem list_setitem TupleSetItem ListSetItem",
    _set_item,
    2,
    white_listed=["tuple_setitem", "list_setitem"],
)
list_append = _rearranging(
    "list_append ListAppend", _append, 1, white_listed=["list_append"]
)
list_insert = _rearranging("ListInsert", _insert, 2)
sequence_add = _rearranging("SequenceAdd", _concatenate)
sequence_mul = _rearranging("SequenceMul", _repeat)
sequence_slice = _rearranging("SequenceSlice", _slice)
tuple_reversed = _rearranging("tuple_reversed", _reverse)
list_to_tuple = _rearranging("ListToTuple", _to_tuple)
tuple_to_list = _rearranging("TupleToList", _to_list)


def _infer_length(sequence: Abstract) -> Abstract:
    if is_vague(sequence):
        return AbstractScalar(INT64)
    return from_value(len(expect(sequence, AbstractSequence).elements))


@primitive(
    "sequence_len",
    infer=_infer_length,
    aliases=("tuple_len", "list_len", "SequenceLen"),
    raw=True,
    white_listed=["tuple_len", "list_len"],
)
def sequence_len(sequence: Any) -> int:
    return len(_items(sequence))


def _check_length(length: int) -> None:
    if length > MAX_RANGE:
        raise PrimitiveError(f"a sequence of {length} elements is too long")


def _range(*bounds: Any) -> tuple[int, ...]:
    _check_length(len(numbers := range(*bounds)))
    return tuple(numbers)


def _infer_range(*bounds: Abstract) -> Abstract:
    return from_value(_range(*(bound.constant for bound in bounds)))


make_range = PrimitiveDef("make_range", _range, infer=_infer_range)


@primitive("make_slice", infer=lambda *parts: AbstractSlice(parts), raw=True)
def make_slice(start: Any, stop: Any, step: Any) -> Any:
    return slice(*read((start, stop, step)))


def _infer_slice_part(bounds: Abstract, part: Abstract) -> Abstract:
    if not isinstance(bounds, AbstractSlice):
        raise NotConstantError
    return slice_part(slice(*bounds.elements), part.constant)


def slice_part(bounds: Any, part: str) -> Any:
    return {"start": bounds.start, "stop": bounds.stop, "step": bounds.step}[part]


slice_get_item = PrimitiveDef(
    "SliceGetItem", slice_part, infer=_infer_slice_part, raw=True, prim_func=False
)
