"""Constants and primitives.

2.10 wraps scalars and quotes strings (`I64(1)`, `"a"`). 1.6 and 2.0 print them bare
(`1`, `a`), and so does 2.10 inside slices, keywords and attributes' sequences.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Mapping

from xdsl.dialects.builtin import SymbolRefAttr
from xdsl.ir import Attribute

from ...dialect import (
    FUNC,
    STRING,
    UNKNOWN,
    DictAttr,
    DictType,
    GenericType,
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
    SliceType,
    StrAttr,
    SymbolAttr,
    SymbolicKeyAttr,
    TupleAttr,
    to_attribute,
    types,
)
from ...dialect.dtypes import DTYPE_BY_NAME, DTYPE_BY_TYPE
from ...dialect.primitive import SIGNATURE_PREFIXES, wrapped_name
from ...dialect.text import decode
from ...formats.ir import words
from ...formats.ir.brackets import (
    Nesting,
    group_end,
    inside,
    is_one_part,
    part_end,
    split,
)
from .numbers import read_scalar, read_tensor
from .types import TypeReader

_HEADED = re.compile(r"([\w.\-]*+)([(\[{])(.*)[)\]}]", re.DOTALL)
_PRIMITIVE = re.compile(
    r"""(?:Primitive\["(?P<quoted>[^"]*+)"\]"""
    r"|(?:(?P<kind>\w*Primitive(?:Py)?)::)?(?P<name>[^\W\d][\w.\-]*+))"
    r"(?:\{prim_type=[0-9]++\})?(?P<attrs>\[.*\])?",
    re.DOTALL,
)
_KEY = re.compile(r"""(?:([\w.\-]++)|"([^"]*+)")(?:: |=|:\Z)""")
_NEXT_KEY = re.compile(r", (?=[\w.\-]++: )")
_NAMESPACE = re.compile(r"(\w++)(?:: '(.*)')?", re.DOTALL)
_KEYWORD = re.compile(r"key : (.*?), value : (.*)", re.DOTALL)
_NOT_ATTRIBUTES = re.compile(r"NameSpace\[|KeywordArg\[")
_TYPE_WORDS = ("Tensor", "Number", "Int", "UInt", "Float")


class ValueReader:
    """Equal texts give the same object. Raises `FormError`.

    `old` says that the file has the spelling of 1.6 and 2.0. `graphs` holds the names
    of its graphs, and `refer` gives the symbol of one that a constant holds.
    """

    def __init__(
        self,
        type_reader: TypeReader,
        graphs: Container[str],
        refer: Callable[[str], SymbolRefAttr],
        *,
        old: bool,
    ) -> None:
        self._types = type_reader
        self._graphs = graphs
        self._refer = refer
        self.old = old
        self._nesting = Nesting()
        self._values: dict[tuple[str, int, bool], Attribute] = {}

    def value(
        self, text: str, type: Attribute = UNKNOWN, bare: bool = False
    ) -> Attribute:
        """`type` must outlive this reader. It tells what a bare text is."""
        key = text, id(type), bare
        if (known := self._values.get(key)) is None:
            with self._nesting:
                known = self._values[key] = self._read(text, type, bare)
        return known

    def primitive(
        self, text: str, attrs: Mapping[str, Attribute] = {}, instance_name: str = ""
    ) -> PrimitiveAttr | None:
        """`PrimFunc_Add`, `Adam[use_locking: Bool(0)]`, with further `attrs`."""
        if (match := _PRIMITIVE.fullmatch(text)) is None:
            return None
        if _NOT_ATTRIBUTES.match(text):
            return None
        own = self._bracketed_attributes(match["attrs"] or "")
        if own is None:
            return None
        name = match["name"] or decode(match["quoted"])
        if match["name"] and not match["kind"] and not words.is_primitive_name(name):
            return None
        options: dict[str, object] = {"prim_type": None, "instance_name": instance_name}
        if name.startswith(SIGNATURE_PREFIXES):
            options["kind"] = "DoSignaturePrimitive"
            if own:
                wrapped = wrapped_name(name)
                options["inner"], own = PrimitiveAttr(wrapped, own, prim_type=None), {}
        elif match["name"] and name.startswith(words.PRIM_FUNC):
            options["kind"], name = "PrimFunc", name.removeprefix(words.PRIM_FUNC)
        elif match["kind"]:
            options["kind"] = match["kind"]
        return PrimitiveAttr(name, {**own, **attrs}, **options)

    def _bracketed_attributes(self, text: str) -> dict[str, Attribute] | None:
        """`[a: 1]`, or two such lists as a `.dat` has them."""
        cut = group_end(text, 0) if "][" in text else None
        lists = (
            (text[:cut], text[cut:]) if cut and text[cut : cut + 1] == "[" else (text,)
        )
        found: dict[str, Attribute] = {}
        for one in lists:
            if (entries := self.attributes(one[1:-1], bare=False)) is None:
                return None
            found |= entries
        return found

    def attributes(self, text: str, bare: bool = True) -> dict[str, Attribute] | None:
        """`a: 1, b: "x"`. None if `text` does not start with a key."""
        if (pairs := self.entries(text)) is None:
            return None
        return {
            key: self.value(value, bare=bare and value.startswith(("(", "[")))
            for key, value in pairs
        }

    def entries(self, text: str) -> list[tuple[str, str]] | None:
        """The keys of a list of attributes, and the text under each."""
        balanced = not self.old or is_one_part(f"({text})")
        pairs: list[tuple[str, list[str]]] = []
        for part in split(text) if balanced else _NEXT_KEY.split(text):
            if key := _KEY.match(part):
                pairs.append((key[1] or decode(key[2]), [part[key.end() :]]))
            elif pairs:
                pairs[-1][1].append(part)
            else:
                return None
        return [(key, ", ".join(parts)) for key, parts in pairs]

    def _read(self, text: str, type: Attribute, bare: bool) -> Attribute:
        if (string := inside(text, '"', '"')) is not None:
            return StrAttr(string)
        if (escaped := inside(text, words.ESCAPED, '"]')) is not None:
            return StrAttr(decode(escaped))
        if type is STRING and (bare or self.old):
            return StrAttr(text)
        if (value := words.VALUE_BY_NAME.get(text)) is not None and not (
            bare and type is UNKNOWN and words.is_plain_string(text)
        ):
            return value
        bare |= self.old
        if text in ("true", "false"):
            return to_attribute(text == "true")
        if words.NUMBER.fullmatch(text):
            usual = DTYPE_BY_NAME["Int64" if text.lstrip("-").isdigit() else "Float32"]
            value = read_scalar(text, DTYPE_BY_TYPE.get(type, usual))
            return OpaqueAttr(text) if value is None else value
        for read in (self._type_value, self._function, self._compound, _python):
            if (value := read(text, type, bare)) is not None:
                return value
        if type is types.EXTERNAL and words.WORD.fullmatch(text):
            return SymbolAttr(text)
        if type is STRING or (
            bare and type is UNKNOWN and (self.old or words.is_plain_string(text))
        ):
            return StrAttr(text)
        return OpaqueAttr(text)

    def _type_value(self, text: str, type: Attribute, bare: bool) -> Attribute | None:
        if (dtype := DTYPE_BY_NAME.get(text)) is not None:
            return dtype.type
        if inside(text, "Tensor(", ")") in DTYPE_BY_NAME or (
            bare and inside(text, "Tensor[", "]") in DTYPE_BY_NAME
        ):
            return self._types.named(text)
        if type is types.TYPE_TYPE or (not bare and text in _TYPE_WORDS):
            return GenericType(text) if text.isidentifier() else None
        return None

    def _function(self, text: str, type: Attribute, bare: bool) -> Attribute | None:
        if type is not FUNC and type is not UNKNOWN:
            return None
        graph = inside(text, "FuncGraph[", "]") or text.removeprefix("@")
        if graph != text and not (self.old and graph not in self._graphs):
            return self._refer(graph)
        if text in self._graphs and (type is FUNC or self.old):
            return self._refer(text)
        if bare and type is UNKNOWN and not self.old and words.is_plain_string(text):
            return None
        if (meta := self.meta_graph(text)) is not None:
            return meta
        if (
            type is FUNC
            or text.startswith((*SIGNATURE_PREFIXES, words.PRIM_FUNC))
            or (text.endswith("]") and not self.old)
            or "{prim_type=" in text
        ) and _python(text, type, bare) is None:
            return self.primitive(text)
        return None

    def meta_graph(self, text: str) -> MetaGraphAttr | None:
        """`MultitypeFuncGraph_add{(Number, Number)}`, `HyperMap_map{fn_leaf: ...}`"""
        details: dict[str, Attribute] | None = {}
        if (label := inside(text, "Functional[", "]")) is not None:
            kind = "Functional"
        elif match := words.META_GRAPH.fullmatch(text):
            kind, label, listed = match.groups()
            if listed is not None and listed[:1] in ("", "("):
                details = {"signatures": TupleAttr(map(_signature, split(listed)))}
            elif listed is not None:
                details = self.attributes(listed)
        else:
            return None
        if details is None:
            return None
        keys, values = TupleAttr(map(StrAttr, details)), TupleAttr(details.values())
        return MetaGraphAttr(StrAttr(kind), StrAttr(label), DictAttr(keys, values))

    def _compound(self, text: str, type: Attribute, bare: bool) -> Attribute | None:
        if (match := _HEADED.fullmatch(text)) is None:
            return None
        head, bracket, body = match.groups()
        if head == "Tensor":
            return read_tensor(text)
        if bracket + text[-1] not in ("()", "[]", "{}"):
            return None
        if not head and group_end(text, 0) not in (len(text), None):
            return None
        match head + bracket:
            case "(" | "[":
                parts = split(body)
                known = types.element_types(type) or ()
                if len(known) != len(parts):
                    known = [UNKNOWN] * len(parts)
                kind = TupleAttr if bracket == "(" else ListAttr
                pairs = zip(parts, known, strict=True)
                return kind(self.value(part, one, bare) for part, one in pairs)
            case "{":
                return self._dictionary(split(body), type, bare)
            case "Slice[" if len(parts := split(body, ": ")) == 3:
                known = (
                    type.parameters if isinstance(type, SliceType) else [UNKNOWN] * 3
                )
                pairs = zip(parts, known, strict=True)
                return SliceAttr(*(self.value(p.strip(), t, True) for p, t in pairs))
            case "KeywordArg[" if pair := _KEYWORD.fullmatch(body):
                one = type.value if isinstance(type, KeywordType) else UNKNOWN
                return KeywordAttr(StrAttr(pair[1]), self.value(pair[2], one, True))
            case _ if bracket == "(" and head in DTYPE_BY_NAME:
                return read_scalar(body, DTYPE_BY_NAME[head])
            case _:
                return None

    def _dictionary(
        self, parts: list[str], type: Attribute, bare: bool
    ) -> DictAttr | None:
        known = type.types.data if isinstance(type, DictType) else ()
        if len(known) != len(parts):
            known = [UNKNOWN] * len(parts)
        keys: list[Attribute] = []
        values: list[Attribute] = []
        for part, one in zip(parts, known, strict=True):
            if (end := part_end(part, 0, ": ")) == len(part):
                return None
            name = inside(part[:end], "'", "'")
            keys.append(
                self.value(part[:end], bare=bare) if name is None else StrAttr(name)
            )
            values.append(self.value(part[end + 2 :], one, bare))
        return DictAttr(TupleAttr(keys), TupleAttr(values))


def _signature(text: str) -> TupleAttr:
    names = split(text[1:-1])
    return TupleAttr(
        DTYPE_BY_NAME[name].type if name in DTYPE_BY_NAME else GenericType(name)
        for name in names
    )


def _python(text: str, type: Attribute, bare: bool) -> Attribute | None:
    """The values that are a wrapper around a text."""
    head, _, rest = text.partition("[")
    body = rest[:-1] if rest.endswith("]") else None
    if head in words.PYTHON_KINDS and (body or (text == head and not bare)):
        return PythonObjectAttr(StrAttr(head), StrAttr(body or ""))
    if body is not None and head == "ValueProblem":
        return ProblemAttr(body)
    if body is not None and head == "RefKey":
        return RefKeyAttr(body)
    if (key := inside(text, "SymInst(", ")")) is not None:
        return SymbolicKeyAttr(key)
    if inside(text, "class '", "'") is not None:
        return PythonObjectAttr(StrAttr("ClassType"), StrAttr(text))
    if text.startswith("PythonObject(type: "):
        return PythonObjectAttr(StrAttr("InterpretedObject"), StrAttr(text))
    if head == "NameSpace" and body:
        text = body
    elif text.startswith("NameSpace::"):
        text = text.removeprefix("NameSpace::")
    elif ": 'Namespace:" not in text:
        return None
    if match := _NAMESPACE.fullmatch(text):
        return NamespaceAttr(StrAttr(match[1]), StrAttr(match[2] or ""))
    return None
