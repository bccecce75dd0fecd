"""Types, in both of a dump's spellings: `Tensor(F32)[2]` and `Tensor[Float32]`."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import TypeAlias

from xdsl.dialects.builtin import DYNAMIC_INDEX, TensorType
from xdsl.ir import Attribute

from ...dialect import (
    BoundsAttr,
    DictType,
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
    TupleAttr,
    to_attribute,
)
from ...dialect.limits import MAX_TYPE_ELEMENTS
from ...dialect.types import (
    NONE_TYPE,
    AnyType,
    DynamicSequenceType,
    as_tensor,
    element_types,
    sequence_type,
    tensor_type,
)
from ...formats.dat import TYPE_NAMES
from .cursor import Cursor, LimitError, MismatchError

ShownType: TypeAlias = tuple[Attribute, bool]
"""A type, and whether `(...)` follows it to say that inference knew the value."""

_SPARSE = ("RowTensor", "SparseTensor", "CSRTensor", "COOTensor")
_FAMILIES = ("Tensor", "Number", "Int", "UInt", "Float", "Complex", "Tuple", "List")
_ATOMS: dict[str, Attribute] = {
    **{name: GenericType(name) for name in (*_FAMILIES, *_SPARSE)},
    **{name: GenericType(name) for name in ("Dictionary", "Slice", "Keyword", "Ref")},
    **{name: type for type, names in TYPE_NAMES.items() for name in names},
    "None": NONE_TYPE,
}

_WORD = re.compile(r"(?:Dynamic )?[A-Za-z]\w*+")
_SIZE = re.compile(r"(-?[0-9]{1,18})(?:_(-?[0-9]{1,18})\^(-?[0-9]{1,18}))?")
_RUN = re.compile(r"\*([0-9]+)")
_CLASS = re.compile(r"\.([^\[\],]*+)\[")
_FIELD = re.compile(r"([^:\[\],]*+):")
_KEYS = re.compile(r"\[([^\[\]]*+)\],\[")
KEYWORD = re.compile(r"key : ([^\[\]]*?)(?:, )?value : ")
_FOLLOWERS = (",", "]", ")", "*", " : ")


class TypeReader:
    """Reads types. Equal texts give the same object."""

    def __init__(self, file_length: int) -> None:
        self._lists: dict[str, list[ShownType]] = {}
        self._interned: dict[str, Attribute] = {}
        self._budget = MAX_TYPE_ELEMENTS
        self._file_budget = 2 * MAX_TYPE_ELEMENTS + 16 * file_length
        """How many more elements the runs in all of the file's types may add."""

    def shown_types(self, text: str) -> list[ShownType]:
        """The types of `text`, which joins them with `, `."""
        if (known := self._lists.get(text)) is None:
            cursor = Cursor(text)
            known = [self._shown(cursor)]
            while not cursor.at_end:
                cursor.expect(", ")
                known.append(self._shown(cursor))
            self._lists[text] = known
        return known

    def as_value(self, cursor: Cursor) -> Attribute:
        """A type of known form that stands where a value does."""
        self._budget = MAX_TYPE_ELEMENTS
        return self._known(cursor)

    def _shown(self, cursor: Cursor) -> ShownType:
        if not (text := cursor.opaque()):
            raise cursor.mismatch("expected a type")
        bare = text.removesuffix("(...)")
        type = self._whole(bare)
        if bare == text or as_tensor(type) is not None or isinstance(type, RefType):
            return type, bare != text
        return self._whole(text), False

    def _whole(self, text: str) -> Attribute:
        if (type := self._interned.get(text)) is None:
            cursor = Cursor(text)
            self._budget = MAX_TYPE_ELEMENTS
            with suppress(MismatchError):
                type = self._with_shape(cursor, self._known(cursor))
            if type is None or not cursor.at_end:
                type = OpaqueType(text)
            self._interned[text] = type
        return type

    def _opaque(self, cursor: Cursor) -> Attribute:
        if not (text := cursor.opaque()):
            raise cursor.mismatch("expected a type")
        return OpaqueType(text)

    def _member(self, cursor: Cursor) -> Attribute:
        """A type inside another, which may be of unknown form."""
        start, budget = cursor.position, self._budget
        self._budget -= 1
        try:
            type = cursor.nested(lambda: self._known(cursor))
            if not cursor.sees(_FOLLOWERS):
                raise cursor.mismatch("expected the end of a type")
        except MismatchError:
            cursor.position, self._budget = start, budget - 1
            return self._opaque(cursor)
        return type

    def _known(self, cursor: Cursor) -> Attribute:
        word = cursor.require(_WORD, "a type")[0]
        if word.endswith("NoShape"):
            word = word.removesuffix("NoShape")
            cursor.position -= len("NoShape")
        if word == "Cls":
            return self._record(cursor)
        if word == "Tensor" and cursor.take("("):
            return tensor_type(self._last(cursor, ")"), None)
        if cursor.take("["):
            return self._bracketed(cursor, word)
        if word not in _ATOMS:
            raise cursor.mismatch(f"{word} is not a known type")
        return _ATOMS[word]

    def _last(self, cursor: Cursor, closer: str = "]") -> Attribute:
        type = self._member(cursor)
        cursor.expect(closer)
        return type

    def _bracketed(self, cursor: Cursor, word: str) -> Attribute:
        match word:
            case "Tuple" | "List":
                return sequence_type(self._runs(cursor), is_list=word == "List")
            case "Tensor":
                return tensor_type(self._last(cursor), None)
            case "Ref":
                return RefType(self._last(cursor))
            case "JT":
                return JTaggedType(self._last(cursor))
            case "Any" | "Negligible":
                return AnyType(StrAttr(word), self._last(cursor))
            case "Dynamic Tuple" | "Dynamic List":
                cursor.expect("element: ")
                kind = StrAttr(word.removeprefix("Dynamic "))
                return DynamicSequenceType(kind, self._last(cursor))
            case "Slice":
                bounds = cursor.listed(lambda: self._member(cursor), "]", " : ")
                if len(bounds) != 3:
                    raise cursor.mismatch("a slice has three parts")
                return SliceType(*bounds)
            case "Keyword":
                key = cursor.require(KEYWORD, "a keyword")[1]
                return KeywordType(StrAttr(key), self._last(cursor))
            case "Dictionary":
                *keys, rest = cursor.require(_KEYS, "a dictionary's keys")[1].split(",")
                types = self._runs(cursor)
                cursor.expect("]")
                if rest or len(keys) != len(types):
                    raise cursor.mismatch("expected a type for each key")
                return DictType(TupleAttr(map(StrAttr, keys)), TupleAttr(types))
            case _ if word in _SPARSE:
                return SparseType(StrAttr(word), tensor_type(self._last(cursor), None))
            case _:
                raise cursor.mismatch(f"{word} is not a known type")

    def _runs(self, cursor: Cursor) -> list[Attribute]:
        def run() -> list[Attribute]:
            before = self._budget
            type = self._member(cursor)
            count = int(times[1][:18]) if (times := cursor.match(_RUN)) else 1
            self._budget -= (before - self._budget) * (count - 1)
            if self._budget < 0:
                raise LimitError(f"a type has over {MAX_TYPE_ELEMENTS:,} elements")
            self._file_budget -= count - 1
            if self._file_budget < 0:
                raise LimitError("the types have too many elements for a file so short")
            return [type] * count

        return [type for types in cursor.listed(run, "]", ",") for type in types]

    def _record(self, cursor: Cursor) -> Attribute:
        def field() -> tuple[Attribute, Attribute]:
            return StrAttr(cursor.require(_FIELD, "a field")[1]), self._member(cursor)

        tag = cursor.require(_CLASS, "a class")[1]
        fields = cursor.listed(field, "]")
        keys, types = (TupleAttr(field[i] for field in fields) for i in (0, 1))
        return RecordType(StrAttr(tag), keys, types)

    def _with_shape(self, cursor: Cursor, type: Attribute) -> Attribute:
        """`type` with the shape that follows it. From 1.9 on, every type has one."""
        if cursor.take("NoShape"):
            return type
        if cursor.take("TupleShape(") or cursor.take("ListShape("):
            return cursor.nested(lambda: self._with_shapes(cursor, type))
        if cursor.take("["):
            return _shaped(cursor, type, "]")
        if cursor.depth and cursor.take("("):
            return _shaped(cursor, type, ")")
        return type

    def _with_shapes(self, cursor: Cursor, type: Attribute) -> Attribute:
        if (elements := element_types(type)) is None:
            raise cursor.mismatch("only a tuple or a list has several shapes")
        shaped: list[Attribute] = []
        for element in elements:
            if shaped:
                cursor.expect(", ")
            shaped.append(self._with_shape(cursor, element))
        cursor.expect(")")
        return sequence_type(shaped, isinstance(type, ListType))


def _shaped(cursor: Cursor, type: Attribute, closer: str) -> Attribute:
    if isinstance(type, RefType):
        return RefType(_shaped(cursor, type.tensor, closer))
    if isinstance(type, SparseType):
        return SparseType(type.kind, _shaped(cursor, type.tensor, closer))
    if (tensor := as_tensor(type)) is None:
        raise cursor.mismatch("only a tensor has a shape")
    return read_shape(cursor, tensor.element_type, closer)


def read_shape(cursor: Cursor, element: Attribute, closer: str = "]") -> Attribute:
    """The tensor type whose sizes come next, up to `closer`."""
    sizes = cursor.listed(lambda: cursor.require(_SIZE, "a size"), closer)
    shape = [int(size[1]) for size in sizes]
    if shape == [-2]:
        return tensor_type(element, None)
    if not any(size[2] for size in sizes):
        return tensor_type(element, shape)
    bounds = (TupleAttr(to_attribute(int(s[i] or s[1])) for s in sizes) for i in (2, 3))
    shape = [DYNAMIC_INDEX if size < 0 else size for size in shape]
    return TensorType(element, shape, BoundsAttr(*bounds))
