"""Constants and primitives, in the spelling of 2.10.

Scalars are wrapped and strings quoted (`I64(1)`, `"a"`), but they are bare (`1`, `a`)
inside slices, keywords and attributes' sequences, wherever that loses nothing.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import cast

from xdsl.dialects.builtin import FloatAttr, IntegerAttr, SymbolRefAttr
from xdsl.ir import Attribute, TypeAttribute

from ...dialect import (
    FUNC,
    UNKNOWN,
    AbsentAttr,
    DictAttr,
    DictType,
    KeywordAttr,
    KeywordType,
    ListAttr,
    MetaGraphAttr,
    NamespaceAttr,
    OpaqueAttr,
    PrimitiveAttr,
    ProblemAttr,
    PythonObjectAttr,
    RefKeyAttr,
    SliceAttr,
    StrAttr,
    SymbolAttr,
    SymbolicKeyAttr,
    TensorAttr,
    TupleAttr,
    to_python,
)
from ...dialect.dtypes import DTYPE_BY_NAME, DTYPE_BY_TYPE
from ...dialect.literals import SequenceAttr
from ...dialect.primitive import SIGNATURE_PREFIXES
from ...dialect.text import encode
from ...dialect.types import NONE_TYPE, as_tensor, element_types
from ...formats.ir import words
from ...formats.ir.brackets import is_one_part, split
from ..numbers import decimal
from . import text as raw
from .tensors import tensor_text
from .types import TypePrinter

_KEY = re.compile(r"[\w.\-]++")
_FREE = re.compile(r"\$\(@[^:]++:")


class ValuePrinter:
    """`graph_name` gives the printed name of a graph's symbol."""

    def __init__(self, types: TypePrinter, graph_name: Callable[[str], str]) -> None:
        self._types = types
        self._graph_name = graph_name
        self._escape = False
        """Whether strings that hold quotes are being escaped."""
        self._texts: dict[tuple[int, int], tuple[Attribute, str]] = {}
        self._callees: dict[int, tuple[PrimitiveAttr, str, str]] = {}

    def operand(self, value: Attribute, type: Attribute) -> str:
        """`type` is the one on the type line, and must outlive this printer."""
        if (known := self._texts.get((id(value), id(type)))) is None:
            if isinstance(value, AbsentAttr):
                known = value, _absent(value.data)
            else:
                known = value, self._value(value, type, False)
            self._texts[id(value), id(type)] = known
        return known[1]

    def escaped_operand(self, value: Attribute, type: Attribute) -> str:
        """Likewise, with no quote left inside any string."""
        self._escape = True
        text = self._value(value, type, False)
        self._escape = False
        return text

    def callee(self, primitive: PrimitiveAttr) -> tuple[str, str]:
        """What stands before the operands, and what stands after them."""
        if (known := self._callees.get(id(primitive))) is None:
            name, suffix = _name(primitive), ""
            if wrapped := _wrapped_attrs(primitive):
                name += f"[{self._attributes(wrapped, False)}]"
            if instance := primitive.instance_name:
                suffix += f" {{instance name: {raw.node_name(instance)}}}"
            if attrs := primitive.attrs:
                suffix += f" primitive_attrs: {{{self._attributes(attrs, True)}}}"
            known = self._callees[id(primitive)] = primitive, name, suffix
        return known[1:]

    def _attributes(self, attrs: Mapping[str, Attribute], bare: bool) -> str:
        def entries() -> Iterable[str]:
            for key, value in attrs.items():
                key = key if _KEY.fullmatch(key) else f'"{encode(key)}"'
                is_bare = bare and isinstance(value, SequenceAttr)
                yield f"{key}: {self._value(value, UNKNOWN, is_bare)}"

        return self._joined(entries)

    def _joined(self, parts: Callable[[], Iterable[str]]) -> str:
        """Escapes the strings of a list if their quotes would hide where they end."""
        texts = list(parts())
        joined = ", ".join(texts)
        if self._escape or splits_again(texts):
            return joined
        self._escape = True
        joined = ", ".join(parts())
        self._escape = False
        return joined

    def _value(self, value: Attribute, type: Attribute, bare: bool) -> str:
        match value:
            case TypeAttribute():
                return self._type(value, bare)
            case IntegerAttr() | FloatAttr():
                return _scalar(cast(Attribute, value), type, bare)
            case StrAttr():
                if bare and words.is_plain_string(value.data):
                    return value.data
                if self._escape and '"' in value.data:
                    return raw.escaped(value.data)
                return raw.string(value.data)
            case SequenceAttr():
                pairs = _with_types(value.data, element_types(type))
                body = self._joined(lambda: (self._value(*p, bare) for p in pairs))
                return f"[{body}]" if isinstance(value, ListAttr) else f"({body})"
            case TensorAttr():
                return tensor_text(value, self._types)
            case DictAttr():
                return self._dictionary(value, type, bare)
            case SliceAttr():
                bounds = (self._value(v, UNKNOWN, True) for v in value.parameters)
                return f"Slice[{' : '.join(bounds)}]"
            case KeywordAttr():
                inner = type.value if isinstance(type, KeywordType) else UNKNOWN
                key = raw.node_name(value.key.data)
                text = self._value(value.value, inner, True)
                return f"KeywordArg[key : {key}, value : {text}]"
            case SymbolRefAttr():
                return f"@{self._graph_name(value.root_reference.data)}"
            case PrimitiveAttr():
                attrs = {**_wrapped_attrs(value), **value.attrs}
                if attrs or not _shows_itself(value, type):
                    return f"{_name(value)}[{self._attributes(attrs, False)}]"
                return _name(value)
            case MetaGraphAttr():
                return self._meta_graph(value)
            case _:
                return raw.whole(_wrapper(value))

    def _dictionary(self, value: DictAttr, type: Attribute, bare: bool) -> str:
        known = type.types.data if isinstance(type, DictType) else None
        pairs = list(
            zip(value.keys, _with_types(value.values.data, known), strict=False)
        )

        def entries() -> Iterable[str]:
            for key, item in pairs:
                if not isinstance(key, StrAttr):
                    name = self._value(key, UNKNOWN, bare)
                elif bare and words.is_plain_string(key.data):
                    name = f"'{key.data}'"
                elif '"' in key.data and not is_one_part(f'"{key.data}"'):
                    name = raw.escaped(key.data)
                else:
                    name = self._value(key, UNKNOWN, False)
                yield f"{name}: {self._value(*item, bare)}"

        return f"{{{self._joined(entries)}}}"

    def _type(self, type: Attribute, bare: bool) -> str:
        if (dtype := DTYPE_BY_TYPE.get(type)) is not None:
            return dtype.name if bare else dtype.short_name
        if not bare and (tensor := as_tensor(type)) is not None:
            return f"Tensor({self._type(tensor.element_type, False)})"
        return "NoneType" if type == NONE_TYPE else raw.whole(self._types.name(type))

    def _meta_graph(self, graph: MetaGraphAttr) -> str:
        kind, label = graph.kind.data, graph.label.data
        if kind == "Functional":
            return raw.whole(f"{kind}[{label}]")
        keys, values = graph.details.keys, graph.details.values
        details = dict(zip(map(str, to_python(keys)), values, strict=False))
        listed = self._attributes(details, True) if details else None
        if isinstance(signatures := details.get("signatures"), TupleAttr):
            listed = ", ".join(self._value(one, UNKNOWN, False) for one in signatures)
        name = f"{kind}{'-' if kind == 'MetaFuncGraph' else '_'}{label}"
        return raw.whole(name if listed is None else f"{name}{{{listed}}}")


def splits_again(parts: list[str]) -> bool:
    """Whether no quote inside a string hides where one of `parts` ends."""
    joined = ", ".join(parts)
    return '"' not in joined or (is_one_part(f"({joined})") and split(joined) == parts)


def _with_types(
    values: Sequence[Attribute], types: Sequence[Attribute] | None
) -> list[tuple[Attribute, Attribute]]:
    if types is None or len(types) != len(values):
        types = [UNKNOWN] * len(values)
    return list(zip(values, types, strict=True))


def _wrapped_attrs(primitive: PrimitiveAttr) -> Mapping[str, Attribute]:
    inner = primitive.inner
    return inner.attrs if isinstance(inner, PrimitiveAttr) else {}


def _name(primitive: PrimitiveAttr) -> str:
    name = primitive.prim_name
    if primitive.kind == "PrimFunc" and words.is_primitive_name(words.PRIM_FUNC + name):
        return words.PRIM_FUNC + name
    if words.is_primitive_name(name) and not name.startswith(words.PRIM_FUNC):
        return name
    return quoted_primitive(name)


def quoted_primitive(name: str) -> str:
    """A primitive whose bare name would be taken for something else."""
    return raw.quoted("Primitive", name)


def _shows_itself(primitive: PrimitiveAttr, type: Attribute) -> bool:
    """Whether its name alone is known to be a primitive's, with no `[]` after it."""
    prefixes = (*SIGNATURE_PREFIXES, words.PRIM_FUNC, "Primitive[")
    return type == FUNC or _name(primitive).startswith(prefixes)


def _scalar(value: Attribute, known: Attribute, bare: bool) -> str:
    number = to_python(value)
    type = cast(IntegerAttr | FloatAttr, value).get_type()
    usual = DTYPE_BY_NAME["Float64" if isinstance(number, float) else "Int64"]
    dtype = DTYPE_BY_TYPE.get(type, usual)
    if isinstance(number, bool):
        return str(number).lower() if bare else f"Bool({int(number)})"
    text = decimal(number, dtype.numpy) if isinstance(number, float) else str(number)
    implied = DTYPE_BY_NAME["Int64" if text.lstrip("-").isdigit() else "Float32"]
    if bare and dtype is DTYPE_BY_TYPE.get(known, implied):
        return text
    return f"{dtype.short_name}({text})"


def _wrapper(value: Attribute) -> str:
    """The text of a value that wraps a text, or is nothing but its name."""
    match value:
        case NamespaceAttr():
            detail = f": '{value.detail.data}'" if value.detail.data else ""
            return f"NameSpace[{value.kind.data}{detail}]"
        case PythonObjectAttr():
            kind, detail = value.kind.data, value.detail.data
            whole = f"{kind}[{detail}]" if detail else kind
            return whole if raw.whole(whole) == whole else f"{kind}[{encode(detail)!r}]"
        case ProblemAttr():
            return f"ValueProblem[{value.data}]"
        case RefKeyAttr():
            return f"RefKey[{value.data}]"
        case SymbolicKeyAttr():
            return f"SymInst({value.data})"
        case SymbolAttr() | OpaqueAttr() | AbsentAttr():
            return value.data
        case _:
            return words.VALUE_NAMES.get(value, (raw.quoted("Opaque", str(value)),))[0]


def _absent(text: str) -> str:
    if _FREE.match(text) and raw.node_name(text) == text:
        return text
    # No declaration says where this name ends, so a bracket would start the operands.
    name = raw.node_name(text.removeprefix("%para").removeprefix("_"))
    return f"%para_{re.sub('[()]', '_', name)}"
