"""Abstract values that are made of others: tuples, lists, dictionaries and the like."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

from xdsl.ir import Attribute

from ...dialect import types
from ...dialect.conversion import to_attribute
from ...dialect.literals import StrAttr, TupleAttr
from ..values import DType, Keyword
from .simple import ANY, Abstract, AbstractFunction, AbstractTensor


@dataclass(frozen=True)
class Compound(Abstract):
    """An abstract value that is made of others."""

    elements: tuple[Abstract, ...]
    depth: int = field(init=False, repr=False, compare=False)
    """How many levels it nests."""
    size: int = field(init=False, repr=False, compare=False)
    """How many values it holds at all levels."""
    has_function: bool = field(init=False, repr=False, compare=False)
    _hash: int = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        elements = tuple(self.elements)
        inner = [element for element in elements if isinstance(element, Compound)]
        vars(self).update(
            elements=elements,
            depth=1 + max((element.depth for element in inner), default=0),
            size=len(elements) + sum(element.size for element in inner),
            has_function=any(map(has_function, elements)),
            _hash=hash(elements),
        )

    def __hash__(self) -> int:
        return self._hash

    def with_elements(self, elements: Iterable[Abstract]) -> Self:
        return replace(self, elements=tuple(elements))

    def map(self, change: Callable[[Abstract], Abstract]) -> Self:
        elements = tuple(map(change, self.elements))
        same = all(a is b for a, b in zip(elements, self.elements, strict=True))
        return self if same else self.with_elements(elements)

    def broaden(self) -> Self:
        return self.map(lambda element: element.broaden())

    @property
    def value(self) -> Any:
        values = [element.value for element in self.elements]
        return ANY if any(value is ANY for value in values) else self._build(values)

    def _build(self, values: list[Any]) -> Any:
        return ANY

    @property
    def _types(self) -> list[Attribute]:
        return [element.type for element in self.elements]


class AbstractSequence(Compound):
    """A tuple or a list of known length."""

    is_list: ClassVar[bool]

    @property
    def type(self) -> Attribute:
        return types.sequence_type(self._types, self.is_list)

    def _build(self, values: list[Any]) -> Any:
        return values if self.is_list else tuple(values)


class AbstractTuple(AbstractSequence):
    is_list = False


class AbstractList(AbstractSequence):
    is_list = True


class AbstractSlice(Compound):
    """Its elements are the start, the stop and the step."""

    @property
    def type(self) -> Attribute:
        return types.SliceType(*self._types)

    def _build(self, values: list[Any]) -> Any:
        return slice(*values)


class AbstractJTagged(Compound):
    """Its one element is marked for differentiation."""

    @property
    def type(self) -> Attribute:
        return types.JTaggedType(self.elements[0].type)


@dataclass(frozen=True)
class AbstractDictionary(Compound):
    keys: tuple[Hashable, ...]

    __hash__ = Compound.__hash__

    @property
    def type(self) -> Attribute:
        keys = TupleAttr(map(to_attribute, self.keys))
        return types.DictType(keys, TupleAttr(self._types))

    def _build(self, values: list[Any]) -> Any:
        return dict(zip(self.keys, values, strict=True))


@dataclass(frozen=True)
class AbstractKeyword(Compound):
    """Its one element is the argument."""

    key: str

    __hash__ = Compound.__hash__

    @property
    def type(self) -> Attribute:
        return types.KeywordType(StrAttr(self.key), self.elements[0].type)

    def _build(self, values: list[Any]) -> Any:
        return Keyword(self.key, values[0])


@dataclass(frozen=True)
class AbstractRecord(Compound):
    """An instance of a dataclass."""

    tag: str
    keys: tuple[str, ...]

    __hash__ = Compound.__hash__

    @property
    def type(self) -> Attribute:
        keys = TupleAttr(map(StrAttr, self.keys))
        return types.RecordType(StrAttr(self.tag), keys, TupleAttr(self._types))


@dataclass(frozen=True)
class AbstractSparse(Compound):
    """A sparse tensor. Its elements are the operands that it was made of."""

    kind: str
    dtype: DType

    __hash__ = Compound.__hash__

    @property
    def type(self) -> Attribute:
        tensor = AbstractTensor(self.dtype, None)
        return types.SparseType(StrAttr(self.kind), tensor.type)


def has_function(value: Abstract) -> bool:
    if isinstance(value, Compound):
        return value.has_function
    return isinstance(value, AbstractFunction)
