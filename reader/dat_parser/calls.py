"""A statement's call, `callee(operands)`, with its names not yet looked up."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from xdsl.dialects.builtin import BoolAttr
from xdsl.ir import Attribute

from ...dialect import (
    CallTargetAttr,
    NamespaceAttr,
    OpaqueAttr,
    PrimitiveAttr,
    StrAttr,
    SymbolAttr,
    TupleAttr,
)
from ...formats.dumps import AMBIGUOUS_STRINGS
from .cursor import Cursor, MismatchError
from .value_reader import ValueReader

Term: TypeAlias = tuple[str, Attribute | None, int]
"""An operand's text, its value (None for a node, parameter or graph) and its offset."""

_GUESSED_CHARACTERS = 200_000
"""How much text may be read again, in all, to find where one call's strings end."""

_REFERENCE = r"%(?:para-?)?[0-9]++|FuncGraph::fg_\w++"
_CALLEE = re.compile(rf"({_REFERENCE})(?:\[(.*?)\])?(?=\()")
_OPERAND = re.compile(rf"(?:{_REFERENCE})(?=, |\))")
_NAME = re.compile(_REFERENCE)
_ONLY_NAMES = re.compile(rf"(?:{_REFERENCE})(?:, (?:{_REFERENCE}))*+\)")
_SYMBOL = re.compile(r'[^\s,()"%]++(?=\))')
_CALLEE_END = re.compile(r"[\]}]\(")
_BRACKET = re.compile(r"[()]")
_TARGET = re.compile(r"(Partial\()?([^\s()]++)(?(1)\))")


class Call(NamedTuple):
    callee: Term
    targets: Attribute | None
    operands: list[Term]


class CallReader:
    def __init__(self, values: ValueReader) -> None:
        self._values = values
        self._callees: dict[str, Attribute] = {}
        """Primitives by their text: a dump repeats a few of them very often."""

    def read(self, text: str, count: int | None) -> Call:
        """`count` is how many operands it has, if its comment says so."""
        if (call := self._known_call(text)) and count in (None, len(call.operands)):
            return call
        failure = MismatchError("", 0)
        for lenient in (False, True):
            self._values.start(len(text), lenient=lenient)
            for attempt in range(8 + min(500, _GUESSED_CHARACTERS // (len(text) + 1))):
                try:
                    call = self._call(Cursor(text), count, lenient, attempt > 0)
                except MismatchError as error:
                    failure = failure if attempt else error
                else:
                    return _unambiguous(call)
                if not self._values.guess_again():
                    break
        raise failure

    def _known_call(self, text: str) -> Call | None:
        """Most calls apply a name, or a primitive seen before, to names only."""
        callee, _, rest = text.rpartition("(")
        primitive = self._callees.get(callee)
        if primitive is None and not _NAME.fullmatch(callee):
            return None
        if not _ONLY_NAMES.fullmatch(rest):
            return None
        operands: list[Term] = []
        start = len(callee) + len("(")
        for name in rest[:-1].split(", "):
            operands.append((name, None, start))
            start += len(name) + len(", ")
        return Call((callee, primitive, 0), None, operands)

    def _call(
        self, cursor: Cursor, count: int | None, lenient: bool, again: bool
    ) -> Call:
        targets = None
        if reference := cursor.match(_CALLEE):
            callee: Term = reference[1], None, 0
            targets = None if reference[2] is None else _targets(reference[2])
        else:
            value = self._callee(cursor, lenient, again)
            callee = cursor.text[: cursor.position], value, 0
        cursor.expect("(")
        primitive = callee[1] if isinstance(callee[1], PrimitiveAttr) else None
        resolves = primitive is not None and primitive.prim_name == "resolve"
        operands: list[Term] = []
        while not cursor.take(")"):
            if operands:
                cursor.expect(", ")
            start = cursor.position
            named = resolves and operands and type(operands[-1][1]) is NamespaceAttr
            if reference := cursor.match(_OPERAND):
                operands.append((reference[0], None, start))
            elif named and (symbol := cursor.match(_SYMBOL)):
                operands.append((f"Symbol[{symbol[0]}]", SymbolAttr(symbol[0]), start))
            else:
                value = self._values.value(cursor, ")")
                operands.append((cursor.text[start : cursor.position], value, start))
        if not cursor.at_end:
            raise cursor.mismatch("expected the end of the call")
        if count is not None and count != len(operands):
            cause = f"{len(operands)} operand(s) are listed, but {count} type(s)"
            raise cursor.mismatch(cause)
        if primitive is not None and not again:
            self._callees[callee[0]] = primitive
        return Call(callee, targets, operands)

    def _callee(self, cursor: Cursor, lenient: bool, again: bool) -> Attribute:
        text = cursor.text
        end = None if again or lenient else _CALLEE_END.search(text)
        if end and (known := self._callees.get(text[: end.end() - 1])) is not None:
            cursor.position = end.end() - 1
            return known
        try:
            return self._values.value(cursor, "(")
        except MismatchError:
            if not lenient or cursor.sees(("%", '"')):
                raise
            start = _last_group(text)
            if start <= 0 or len(Cursor(text[:start]).opaque()) < start:
                raise
            cursor.position = start
            return self._values.value(Cursor(text[:start] + ")"), ")")


def _unambiguous(call: Call) -> Call:
    """Refuses two strings in a row that could as well be cut at another comma."""
    for (first, one, start), (second, other, _) in pairwise(call.operands):
        are_strings = isinstance(one, StrAttr) and isinstance(other, StrAttr)
        if are_strings and f"{first}, {second}"[1:-1].count('", "') > 1:
            raise MismatchError(AMBIGUOUS_STRINGS, start)
    return call


def _last_group(text: str) -> int:
    """Where the parenthesis opens that closes last, or -1."""
    depth = 0
    for bracket in _BRACKET.finditer(text[::-1]):
        depth += 1 if bracket[0] == ")" else -1
        if depth <= 0:
            return len(text) - bracket.end()
    return -1


def _targets(text: str) -> Attribute:
    def target(text: str) -> Attribute:
        if (match := _TARGET.fullmatch(text)) is None:
            return OpaqueAttr(text)
        return CallTargetAttr(StrAttr(match[2]), BoolAttr.from_bool(bool(match[1])))

    if text.startswith("FuncUnion(") and text.endswith(")") and ", " in text:
        return TupleAttr(map(target, text[len("FuncUnion(") : -1].split(", ")))
    return TupleAttr([target(text)])
