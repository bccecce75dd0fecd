"""Types, as in `<Tuple[Int64,Tensor[Float32]], TupleShape(NoShape, (3))>`."""

from __future__ import annotations

import re
from typing import NamedTuple

from xdsl.dialects.builtin import TensorType
from xdsl.ir import Attribute

from ...dialect import (
    UNKNOWN,
    AnyType,
    BoundsAttr,
    DictType,
    DynamicSequenceType,
    GenericType,
    JTaggedType,
    KeywordType,
    OpaqueType,
    RefType,
    SliceType,
    SparseType,
    StrAttr,
    TupleAttr,
    tensor_type,
    to_attribute,
)
from ...dialect.dtypes import DTYPE_BY_NAME
from ...dialect.limits import MAX_TYPE_ELEMENTS
from ...dialect.types import sequence_type
from ...formats.ir import words
from ...formats.ir.brackets import FormError, Nesting, inside, split_type

_ATOMS: dict[str, Attribute] = {
    **{name: type for type, names in words.TYPE_NAMES.items() for name in names},
    **{name: dtype.type for name, dtype in DTYPE_BY_NAME.items()},
    **{
        name: GenericType(name)
        for name in ("Tensor", "Number", "Int", "UInt", "Float", "Tuple", "List")
    },
}
_SIZES = r"\(((?:-?[0-9]{1,18}(?:, -?[0-9]{1,18})*+)?)\)"
_SHAPE = re.compile(_SIZES)
_BOUNDED = re.compile(rf"\{{shape:{_SIZES}\|min shape:{_SIZES}\|max shape:{_SIZES}\}}")
_HEAD = re.compile(r"([A-Za-z ]++(?:\(Tensor\))?)[\[(](.*)[\])]", re.DOTALL)
_EARLY_SHAPE = re.compile(
    r"(?<=\])x(?:\[const vector\])?[(\[]([-0-9, ]*+)[)\]](?=, |\Z)"
)
"""Up to 1.5: `Tensor[Float32]x(2, 3)`, or `x[const vector][2, 3]`."""
_TAIL = re.compile(r", (?:[a-z_]++=|is_[a-z_]++)")
_RUN = re.compile(r"\*([0-9]++)\Z")
_KEYWORD = re.compile(r"key : (.*?)(?:, )?value : (.*)", re.DOTALL)
_FLAGS = re.compile(r", elements_use_flags=\{\[const vector\]\{([\[\]{}0-9:, ]*)\}\}")
_OLD_FLAGS = re.compile(r"value: \[const vector\]\[([01, ]*+)\]")
_FLAG = re.compile(r"[01](?=[,}]|\Z)")
_REF_FLAGS = ("is_parameter", "is_inplace")
_NO_SHAPE = "NoShape"


class Typed(NamedTuple):
    """One type of a type line, and its `decorations.TAIL`."""

    type: Attribute
    tail: str = ""


UNTYPED = Typed(UNKNOWN)


class TypeReader:
    """Equal texts give the same object. Raises `FormError`."""

    def __init__(self, file_size: int) -> None:
        self._lines: dict[str, tuple[list[Typed], Typed]] = {}
        self._typed: dict[str, Typed] = {}
        self._types: dict[tuple[str, str | None], tuple[Attribute, int]] = {}
        self._refs: dict[tuple[int, str, bool, bool], Attribute] = {}
        self._nesting = Nesting()
        self._elements = 0
        """How many the type being read has so far."""
        self._budget = 2 * MAX_TYPE_ELEMENTS + file_size

    def line(self, text: str) -> tuple[list[Typed], Typed]:
        """The operands and the result of `(<a>, <b>) -> (<c>)` or `(<a>)`."""
        if (known := self._lines.get(text)) is None:
            operands, arrow, result = text.rpartition(") -> (")
            if not (arrow and operands.endswith(("(", ">"))):
                operands, result = text[:-1], ")"
            results = self.list(f"({result}")
            if len(results) > 1:
                raise FormError("a node has one result, but its type line has several")
            known = self.list(f"{operands})"), results[0] if results else UNTYPED
            self._lines[text] = known
        return known

    def list(self, text: str) -> list[Typed]:
        """`(<a>, <b>)`"""
        if text == "()":
            return []
        if (listed := inside(text, "(<", ">)")) is None:
            raise FormError("expected a list of types, such as `(<Int64, NoShape>)`")
        return [self.typed(one) for one in listed.split(">, <")]

    def typed(self, text: str) -> Typed:
        """What stands between `<` and `>`."""
        if (known := self._typed.get(text)) is None:
            known = self._typed[text] = self._read_typed(text)
        return known

    def named(self, name: str) -> Attribute:
        """A type without a shape."""
        self._elements = 0
        return self._type(name, None)

    def _read_typed(self, text: str) -> Typed:
        if early := _EARLY_SHAPE.search(text):
            text = f"{text[: early.start()]}, ({early[1]}){text[early.end() :]}"
        end = len(split_type(text)[0]) if text else 0
        match = _TAIL.search(text, end)
        cut = len(text) if match is None else match.start()
        self._elements = 0
        type = self._type(text[:end], text[end + 2 : cut] or None)
        tail = text[cut:]
        if isinstance(type, RefType):
            return self._keyed(type, tail)
        if match := _FLAGS.fullmatch(tail):
            return Typed(type, "".join(_FLAG.findall(match[1])) + ";")
        before, nodes, _ = tail.partition(", sequence_nodes=")
        if nodes and (match := _OLD_FLAGS.search(tail)):
            return Typed(type, "".join(_FLAG.findall(match[1])) + ";")
        return Typed(type, before)

    def _keyed(self, type: RefType, tail: str) -> Typed:
        flags: list[bool] = []
        for flag in reversed(_REF_FLAGS):
            flags.append(tail.endswith(f", {flag}"))
            tail = tail.removesuffix(f", {flag}")
        inplace, parameter = flags
        tail, _, key = tail.partition(", ref_key=")
        key = key.removeprefix(":")
        identity = id(type), key, parameter, inplace
        if identity not in self._refs:
            self._refs[identity] = RefType(
                type.tensor, key, parameter=parameter, inplace=inplace
            )
        return Typed(self._refs[identity], tail)

    def _type(self, name: str, shape: str | None) -> Attribute:
        shape = None if shape == _NO_SHAPE else shape
        if (known := self._types.get((name, shape))) is None:
            before = self._elements
            with self._nesting:
                type = self._read(name, shape)
            if type is None:
                type = OpaqueType(name if shape is None else f"{name}, {shape}")
            self._types[name, shape] = type, self._elements - before
            return type
        self._count(known[1])
        return known[0]

    def _count(self, elements: int) -> None:
        self._elements += elements
        if self._elements > MAX_TYPE_ELEMENTS or self._budget < 0:
            raise FormError(f"a type has more than {MAX_TYPE_ELEMENTS:,} elements")

    def _read(self, name: str, shape: str | None) -> Attribute | None:
        if (match := _HEAD.fullmatch(name)) is None:
            return _ATOMS.get(name) if shape in (None, "()") else None
        head, body = match.groups()
        match head:
            case "Tensor":
                return _tensor(self._type(body, None), shape)
            case "Ref" if body.startswith("Tensor"):
                return RefType(self._type(body, shape))
            case "Any(Tensor)" | "Negligible(Tensor)":
                guess = self._type(f"Tensor[{body}]", shape)
                return AnyType(StrAttr(head.removesuffix("(Tensor)")), guess)
            case "Tuple" | "List":
                elements = self._sequence(self._names(body), shape)
                if elements is None:
                    return None
                return sequence_type(elements, head == "List")
            case "Dynamic Tuple" | "Dynamic List" if body.startswith("element: "):
                element = self._type(body.removeprefix("element: "), None)
                return DynamicSequenceType(StrAttr(head.split()[1]), element)
            case "COOTensor" | "CSRTensor" | "RowTensor" | "SparseTensor":
                return self._sparse(head, body, shape)
            case "Dictionary" if shape is None:
                return self._dictionary(body)
            case "Keyword" if shape is None and (match := _KEYWORD.fullmatch(body)):
                return KeywordType(StrAttr(match[1]), self._type(match[2], None))
            case "Slice" if (
                shape is None and len(bounds := split_type(body, ": ")) == 3
            ):
                return SliceType(*(self._type(b.strip(), None) for b in bounds))
            case "JT":
                return JTaggedType(self._type(body, shape))
            case _:
                return None

    def _names(self, body: str) -> list[str]:
        """The elements of `Int64*2,Bool`."""
        names: list[str] = []
        for part in split_type(body, ","):
            run = _RUN.search(part)
            count = 1 if run is None else int(run[1][:19])
            self._budget -= count
            self._count(count)
            names += [part if run is None else part[: run.start()]] * count
        return names

    def _sequence(self, names: list[str], shape: str | None) -> list[Attribute] | None:
        if shape is None:
            return [self._type(name, None) for name in names]
        if (shapes := _element_shapes(shape)) is None or len(shapes) != len(names):
            return None
        return [self._type(*pair) for pair in zip(names, shapes, strict=True)]

    def _sparse(self, kind: str, body: str, shape: str | None) -> Attribute | None:
        """`RowTensor[Float32]`, or the parts: `COOTensor[Int32,Float32,...,]`."""
        if not body.endswith(","):
            return SparseType(StrAttr(kind), self._type(f"Tensor[{body}]", shape))
        names = split_type(body[:-1], ",")
        shapes = _element_shapes(shape or "") or []
        if len(shapes) != len(names) or not all(
            one == _NO_SHAPE or _SHAPE.fullmatch(one) for one in shapes
        ):
            return None
        parts = (
            self._type(name if one == _NO_SHAPE else f"Tensor[{name}]", one)
            for name, one in zip(names, shapes, strict=True)
        )
        return SparseType(StrAttr(kind), sequence_type(parts))

    def _dictionary(self, body: str) -> Attribute | None:
        keys, comma, listed = body.partition("],[")
        if not (comma and keys.startswith("[") and listed.endswith("]")):
            return None
        *names, rest = split_type(keys[1:], ",") or [""]
        elements = [self._type(name, None) for name in self._names(listed[:-1])]
        if rest or len(names) != len(elements):
            return None
        return DictType(TupleAttr(map(StrAttr, names)), TupleAttr(elements))


def _element_shapes(shape: str) -> list[str] | None:
    listed = inside(shape.removeprefix("Tuple").removeprefix("List"), "Shape(", ")")
    return None if listed is None else split_type(listed)


def _sizes(text: str) -> tuple[int, ...]:
    return tuple(map(int, text.split(", "))) if text else ()


def _tensor(element: Attribute, shape: str | None) -> Attribute | None:
    if shape in (None, "(-2)"):
        return tensor_type(element, None)
    if match := _SHAPE.fullmatch(shape):
        return tensor_type(element, _sizes(match[1]))
    if match := _BOUNDED.fullmatch(shape):
        sizes, *bounds = map(_sizes, match.groups())
        plain = tensor_type(element, sizes)
        if isinstance(plain, TensorType):
            encoding = BoundsAttr(*(TupleAttr(map(to_attribute, b)) for b in bounds))
            return TensorType(element, plain.shape, encoding)
    return None
