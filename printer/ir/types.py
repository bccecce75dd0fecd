"""Types, as in `<Tuple[Int64,Tensor[Float32]], TupleShape(NoShape, (3))>`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from xdsl.ir import Attribute

from ...dialect import (
    AnyType,
    DictType,
    DynamicSequenceType,
    GenericType,
    JTaggedType,
    KeywordType,
    ListType,
    OpaqueType,
    RecordType,
    RefType,
    SliceType,
    SparseType,
    StrAttr,
    UnknownType,
    to_python,
)
from ...dialect.dtypes import DTYPE_BY_TYPE
from ...dialect.types import as_tensor, element_types, shape_of_type
from ...formats.ir import decorations, words
from ...formats.ir.brackets import is_one_part, split_type
from .text import node_name, one_line, ref_key

_NO_SHAPE = "NoShape"
_LISTED_FLAGS = 10
"""A longer vector of use flags is printed with its indexes."""
_SEPARATOR = re.compile(r">, <|\) -> \(|> {1,2}:")


class _Spelled(NamedTuple):
    name: str
    shape: str = _NO_SHAPE


class TypePrinter:
    def __init__(self) -> None:
        self._spelled: dict[int, tuple[Attribute, _Spelled]] = {}
        self._texts: dict[tuple[int, str], str] = {}

    def text(self, type: Attribute, tail: str = "") -> str:
        """`type` as a type line has it. `tail` is a `decorations.TAIL`."""
        if isinstance(type, UnknownType):
            return "<null>"
        if (known := self._texts.get((id(type), tail))) is None:
            name, shape = self._spell(type)
            listed = f"{name}, {shape}{_tail(tail)}{_ref_tail(type)}"
            known = f"<{_SEPARATOR.sub('_', one_line(listed))}>"
            self._texts[id(type), tail] = known
        return known

    def name(self, type: Attribute) -> str:
        return self._spell(type).name

    def _spell(self, type: Attribute) -> _Spelled:
        if (known := self._spelled.get(id(type))) is None:
            known = self._spelled[id(type)] = type, self._spelling(type)
        return known[1]

    def _spelling(self, type: Attribute) -> _Spelled:
        if (tensor := as_tensor(type)) is not None:
            sizes = shape_of_type(tensor)
            shape = "-2" if sizes is None else ", ".join(map(str, sizes))
            return _Spelled(f"Tensor[{self.name(tensor.element_type)}]", f"({shape})")
        if (elements := element_types(type)) is not None:
            kind = "List" if isinstance(type, ListType) else "Tuple"
            name = f"{kind}[{self._runs(elements)}]"
            return _Spelled(name, f"{kind}Shape({self._shapes(elements)})")
        match type:
            case RefType():
                return self._around("Ref", type.tensor)
            case JTaggedType():
                return self._around("JT", type.element)
            case AnyType():
                name, shape = self._spell(type.guess)
                element = name.removeprefix("Tensor[").removesuffix("]")
                kind = node_name(type.kind.data)
                return _Spelled(f"{kind}(Tensor)[{element}]", shape)
            case SparseType():
                return self._sparse(type)
            case DynamicSequenceType():
                kind, element = node_name(type.kind.data), self.name(type.element)
                name = f"Dynamic {kind}[element: {element}]"
                return _Spelled(name, "DynamicSequenceShape")
            case DictType():
                keys = "".join(f"{_key(key)}," for key in type.keys)
                return _Spelled(f"Dictionary[[{keys}],[{self._runs(type.types)}]]")
            case KeywordType():
                key, value = node_name(type.key.data), self.name(type.value)
                return _Spelled(f"Keyword[key : {key}, value : {value}]")
            case SliceType():
                return _Spelled(f"Slice[{' : '.join(map(self.name, type.parameters))}]")
            case RecordType():
                pairs = zip(type.keys, type.types, strict=False)
                fields = ", ".join(f"{_key(k)}:{self.name(t)}" for k, t in pairs)
                return _Spelled(f"cls.{node_name(type.tag.data)}[{fields}]")
            case GenericType() | OpaqueType():
                return _opaque(type.data)
            case _ if (dtype := DTYPE_BY_TYPE.get(type)) is not None:
                return _Spelled(dtype.name)
            case _ if (names := words.TYPE_NAMES.get(type)) is not None:
                return _Spelled(names[0])
            case _:
                return _Spelled(re.sub(r"[^\w.!]++", "_", str(type)))

    def _around(self, head: str, inner: Attribute) -> _Spelled:
        name, shape = self._spell(inner)
        return _Spelled(f"{head}[{name}]", shape)

    def _runs(self, types: Iterable[Attribute]) -> str:
        runs = ((n, sum(1 for _ in same)) for n, same in groupby(map(self.name, types)))
        return ",".join(name if n == 1 else f"{name}*{n}" for name, n in runs)

    def _shapes(self, types: Iterable[Attribute]) -> str:
        return ", ".join(self._spell(type).shape for type in types)

    def _element(self, type: Attribute) -> str:
        tensor = as_tensor(type)
        return self.name(type if tensor is None else tensor.element_type)

    def _sparse(self, type: SparseType) -> _Spelled:
        kind = node_name(type.kind.data)
        if (parts := element_types(type.tensor)) is None:
            name = f"{kind}[{self._element(type.tensor)}]"
            return _Spelled(name, self._spell(type.tensor).shape)
        listed = "".join(f"{self._element(part)}," for part in parts)
        return _Spelled(f"{kind}[{listed}]", f"TupleShape({self._shapes(parts)})")


def _is_balanced(text: str) -> bool:
    return is_one_part(text.replace('"', "_").replace(",", "_"))


def _key(key: Attribute) -> str:
    text = key.data if isinstance(key, StrAttr) else str(to_python(key))
    is_whole = _is_balanced(text) and len(split_type(f"{text},", ",")) == 2
    return text if is_whole else node_name(text.replace(",", "_"))


def _opaque(text: str) -> _Spelled:
    """An unknown type is kept with its shape, if it has one."""
    if not text or not _is_balanced(text):
        return _Spelled(node_name(text) or "_")
    name, *shape = split_type(text)
    return _Spelled(name, ", ".join(shape) or _NO_SHAPE)


def _tail(tail: str) -> str:
    if not decorations.USE_FLAGS.fullmatch(tail):
        return tail
    flags = list(tail[:-1])
    if len(flags) > _LISTED_FLAGS:
        flags = [f"[{index}]:{{{flag}}}" for index, flag in enumerate(flags)]
    return f", elements_use_flags={{[const vector]{{{', '.join(flags)}}}}}"


def _ref_tail(type: Attribute) -> str:
    if not isinstance(type, RefType):
        return ""
    return (
        (f", ref_key={ref_key(type.key.data)}" if type.key.data else "")
        + (", is_parameter" if type.parameter else "")
        + (", is_inplace" if type.inplace else "")
    )
