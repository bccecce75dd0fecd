"""Values: the constants among a call's operands, and a primitive's attributes."""

from __future__ import annotations

import re
from collections.abc import Hashable, Mapping
from itertools import takewhile
from typing import cast

from xdsl.ir import Attribute

from ...dialect import (
    IO,
    NONE,
    DictAttr,
    KeywordAttr,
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
    SymbolicKeyAttr,
    TensorAttr,
    TupleAttr,
    U,
    to_attribute,
)
from ...dialect.conversion import scalar_attr
from ...dialect.dtypes import DTYPES, DType
from ...dialect.primitive import wrapped_name
from ...dialect.values import ELLIPSIS
from ...formats.dat import KEY, NAME, PROBLEMS, TYPE_IDS
from .cursor import Cursor, LimitError, MismatchError
from .types import KEYWORD, TypeReader, read_shape

_PYTHON_OBJECTS = (
    *("ClassType", "ClassObject", "InterpretedObject"),
    *("MsClassObject", "PyObjectWrapper", "Script"),
)
_WORDS: dict[str, Attribute] = {
    "None": NONE,
    "Ellipsis[Ellipsis]": ELLIPSIS,
    "UMonad[U]": U,
    "IOMonad[IO]": IO,
    **{kind: PythonObjectAttr(StrAttr(kind), StrAttr("")) for kind in _PYTHON_OBJECTS},
}
_SCALARS = {d.short_name: d for d in DTYPES if d.numpy.kind != "c"}
_ELEMENTS = {number: type for type, number in TYPE_IDS.items()}

_ATOM = re.compile(
    rf"({'|'.join(_SCALARS)})\((-?(?:[0-9][0-9.e+-]{{0,30}}|inf|nan))\)"
    rf"|(?:{'|'.join(map(re.escape, _WORDS))})(?!\w)"
)
_NAMED = re.compile(rf"(\w++)::({NAME})(?:\{{prim_type=([0-9]{{1,9}})\}})?")
_TENSOR = re.compile(r"Tensor\(([0-9]{1,9})\)\[")
_KEYS = re.compile(r'SymInst\(([^()\n]*+)\)|RefKey\["([^"\n]*+)"\]')
_BARE = re.compile(r"-?[0-9]{1,19}(?![\w.])|true\b|false\b")
_ATTRIBUTE = re.compile(rf"({KEY})=")
_FLAG = re.compile(r"(\w++)=([01])")

_CLOSING_QUOTES = {
    ")": re.compile(r'"(?=, |\))'),
    "]": re.compile(r'"(?=, |\])'),
    "}": re.compile(r'"(?=, |\})'),
    "(": re.compile(r'"(?=\()'),
    ":": re.compile(r'"(?=: )'),
    "=": re.compile(rf'"(?=, {KEY}=|\])'),
}
"""The quotes that can end a string, by what ends the list that the string is in."""
_FOLLOWERS = {
    ")": (", ", ")"),
    "]": (", ", "]"),
    "}": (", ", "}"),
    "(": ("(",),
    ":": (": ",),
    "=": (", ", "]"),
}


class ValueReader:
    """Reads values. `graphs` has the value of each `fg_N` that is inside a constant.

    Nothing in a string is escaped, so its end is a guess: the first quote that could
    end it. `guess_again` moves on to the next combination of guesses.
    """

    def __init__(self, types: TypeReader, graphs: Mapping[str, Attribute]) -> None:
        self._types = types
        self._graphs = graphs
        self._atoms: dict[str, Attribute] = dict(_WORDS)
        self._primitives: dict[Hashable, PrimitiveAttr] = {}
        self._lenient = False
        self._search_budget = 0
        self._floors: list[int] = []
        """For each string so far, where the search for its end starts."""
        self._ends: list[int] = []

    def start(self, length: int, *, lenient: bool) -> None:
        """Begins a text of `length`. If `lenient`, a value may be of unknown form."""
        self._search_budget = 2_000_000 + 16 * length
        self._lenient = lenient
        self._floors, self._ends = [], []

    def guess_again(self) -> bool:
        """Lengthens the last string that was read. False if there is none."""
        if not self._ends:
            return False
        self._floors = [*self._ends[:-1], self._ends[-1] + 1]
        self._ends = []
        return True

    def value(self, cursor: Cursor, context: str) -> Attribute:
        """The next value. `context` is a key of `_FOLLOWERS`."""
        start = cursor.position
        try:
            value = self._known(cursor, context)
            if not cursor.sees(_FOLLOWERS[context]):
                expected = "' or '".join(_FOLLOWERS[context])
                raise cursor.mismatch(f"expected '{expected}'")
        except MismatchError:
            cursor.position = start
            if not self._lenient or context == "(" or cursor.sees(('"', "%")):
                raise
            if not (text := cursor.opaque()) and context != "=":
                raise cursor.mismatch("expected a value") from None
            return OpaqueAttr(text)
        return value

    def _known(self, cursor: Cursor, context: str) -> Attribute:
        if cursor.sees('"'):
            return self._string(cursor, context)
        if atom := cursor.match(_ATOM):
            if (value := self._atoms.get(atom[0])) is None:
                value = self._atoms[atom[0]] = _scalar(
                    cursor, atom[2], _SCALARS[atom[1]]
                )
            return value
        return cursor.nested(lambda: self._compound(cursor))

    def _string(self, cursor: Cursor, context: str) -> Attribute:
        start, index = cursor.position + 1, len(self._ends)
        floor = self._floors[index] if index < len(self._floors) else 0
        quote = _CLOSING_QUOTES[context].search(cursor.text, max(start, floor))
        self._search_budget -= (quote.end() if quote else len(cursor.text)) - start
        if self._search_budget < 0:
            raise LimitError("too many quotes to tell where the strings end")
        if quote is None:
            raise cursor.mismatch("the string is not closed")
        self._ends.append(quote.start())
        cursor.position = quote.end()
        text = cursor.text[start : quote.start()]
        is_problem = text in PROBLEMS and context not in "=:"
        return ProblemAttr(text) if is_problem else StrAttr(text)

    def _compound(self, cursor: Cursor) -> Attribute:
        start = cursor.position
        if cursor.take("("):
            return TupleAttr(cursor.listed(lambda: self.value(cursor, ")"), ")"))
        if cursor.take("["):
            return ListAttr(cursor.listed(lambda: self.value(cursor, "]"), "]"))
        if cursor.take("{"):
            return self._dictionary(cursor)
        if named := cursor.match(_NAMED):
            return self._named(cursor, named)
        if (tensor := cursor.match(_TENSOR)) and int(tensor[1]) in _ELEMENTS:
            return TensorAttr(read_shape(cursor, _ELEMENTS[int(tensor[1])]))
        cursor.position = start
        if key := cursor.match(_KEYS):
            return RefKeyAttr(key[2]) if key[1] is None else SymbolicKeyAttr(key[1])
        if cursor.take("KeywordArg["):
            name = cursor.require(KEYWORD, "a keyword")[1]
            value = _bare(cursor) or self.value(cursor, "]")
            cursor.expect("]")
            return KeywordAttr(StrAttr(name), value)
        if cursor.take("Slice[") and (slice := self._slice(cursor)):
            return slice
        cursor.position = start
        return self._types.as_value(cursor)

    def _dictionary(self, cursor: Cursor) -> Attribute:
        def entry() -> tuple[Attribute, Attribute]:
            key = self.value(cursor, ":")
            cursor.expect(": ")
            return key, self.value(cursor, "}")

        entries = cursor.listed(entry, "}")
        return DictAttr(*(TupleAttr(entry[i] for entry in entries) for i in (0, 1)))

    def _slice(self, cursor: Cursor) -> Attribute | None:
        """None if it is the type of a slice."""

        def bound() -> Attribute | None:
            return NONE if cursor.take("None") else _bare(cursor)

        bounds: list[Attribute] = []
        for follower in (" : ", " : ", "]"):
            if (value := bound()) is None or not cursor.take(follower):
                return None
            bounds.append(value)
        return SliceAttr(*bounds)

    def _named(self, cursor: Cursor, named: re.Match[str]) -> Attribute:
        kind, name, prim_type = named.groups()
        if prim_type or kind.endswith(("Primitive", "PrimitivePy", "PrimFunc")):
            return self._primitive(cursor, named)
        if kind == "NameSpace":
            return NamespaceAttr(StrAttr(name), StrAttr(""))
        if kind == "FuncGraph":
            if name not in self._graphs:
                raise cursor.mismatch(f"{name} is not in the file")
            return self._graphs[name]
        details: dict[str, object] = {}
        if cursor.take("{fn_leaf="):
            details["fn_leaf"] = self.value(cursor, "}")
            cursor.expect("}")
        elif cursor.sees("{("):
            cursor.take("{")
            signatures = cursor.listed(lambda: self.value(cursor, "}"), "}")
            details["signatures"] = tuple(signatures)
        elif cursor.take("{"):
            flags = cursor.listed(lambda: cursor.require(_FLAG, "a flag"), "}")
            details.update((flag[1], flag[2] == "1") for flag in flags)
        entries = cast(DictAttr, to_attribute(details))
        return MetaGraphAttr(StrAttr(kind), StrAttr(name), entries)

    def _primitive(self, cursor: Cursor, named: re.Match[str]) -> PrimitiveAttr:
        own, inner = self._attributes(cursor), self._attributes(cursor)
        start = named.start()
        quotes = takewhile(lambda end: end > start, reversed(self._ends))
        key = cursor.text[start : cursor.position], *(end - start for end in quotes)
        if (primitive := self._primitives.get(key)) is None:
            kind, name, prim_type = named.groups()
            primitive = self._primitives[key] = PrimitiveAttr(
                name.removesuffix("@null"),  # 1.0's mark for an unsaved Python object
                own,
                kind=kind,
                prim_type=None if prim_type is None else int(prim_type),
                inner=PrimitiveAttr(wrapped_name(name), inner) if inner else None,
            )
        return primitive

    def _attributes(self, cursor: Cursor) -> dict[str, Attribute]:
        def attribute() -> tuple[str, Attribute]:
            key = cursor.require(_ATTRIBUTE, "an attribute")[1]
            return key, self.value(cursor, "=")

        return dict(cursor.listed(attribute, "]")) if cursor.take("[") else {}


def _bare(cursor: Cursor) -> Attribute | None:
    """A number or truth value without its type, as slices and keywords print them."""
    if (bare := cursor.match(_BARE)) is None:
        return None
    if bare[0] in ("true", "false"):
        return to_attribute(bare[0] == "true")
    return _scalar(cursor, bare[0], _SCALARS["I64"])


def _scalar(cursor: Cursor, text: str, dtype: DType) -> Attribute:
    try:
        if dtype.numpy.kind not in "biu":
            return scalar_attr(float(text), dtype.type)
        if int(dtype.numpy.type(int(text))) == int(text):
            return scalar_attr(int(text), dtype.type)
    except (ValueError, OverflowError):
        pass
    raise cursor.mismatch(f"{text} is not a value of type {dtype.short_name}")
