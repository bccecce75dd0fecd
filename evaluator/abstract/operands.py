"""Checks that rules make on their abstract operands."""

from typing import TypeVar

from .. import abstract
from ..errors import NotConstantError, PrimitiveError
from . import Abstract

_Kind = TypeVar("_Kind", bound=Abstract)

_NAMES: dict[type[Abstract], str] = {
    abstract.AbstractScalar: "a scalar",
    abstract.AbstractTensor: "a tensor",
    abstract.AbstractRef: "a Ref",
    abstract.AbstractSequence: "a tuple or list",
    abstract.AbstractTuple: "a tuple",
    abstract.AbstractList: "a list",
    abstract.AbstractDictionary: "a dictionary",
    abstract.AbstractKeyword: "a keyword argument",
    abstract.AbstractFunction: "a function",
    abstract.AbstractSparse: "a sparse tensor",
}


def expect(value: Abstract, kind: type[_Kind], what: str = "the operand") -> _Kind:
    """`value`, which must be of this kind. If it is not known, nor is the result."""
    if isinstance(value, kind):
        return value
    if abstract.is_vague(value):
        raise NotConstantError
    name = _NAMES.get(kind, kind.__name__)
    raise PrimitiveError(f"{what} must be {name}, not {value}")
