"""Callees that are constants, and the attributes that follow the operands."""

from __future__ import annotations

from typing import NamedTuple

from ...dialect import FUNC, PrimitiveAttr, type_of
from ...dialect.applications import STRUCTURAL_OPS
from ...formats.ir import words
from ...formats.ir.brackets import FormError
from ..drafts import Constant
from .applications import sections
from .value_reader import ValueReader

_PLAIN = {
    name: PrimitiveAttr(name)
    for name in ("Return", *(op.NAMES[0] for op in STRUCTURAL_OPS))
}
_OLD_WORDS = {"true": "Bool(1)", "false": "Bool(0)"}


class Suffix(NamedTuple):
    instance_name: str
    attributes: str
    rest: str
    """The node's own attributes, for `decorations.SUFFIX`."""


class CalleeReader:
    def __init__(self, values: ValueReader) -> None:
        self._values = values
        self._suffixes: dict[str, Suffix] = {}
        self._callees: dict[tuple[str, str, str], PrimitiveAttr | Constant] = {}

    def suffix(self, text: str) -> Suffix:
        if (known := self._suffixes.get(text)) is None:
            instance_name, attributes, others = sections(text, early=self._values.old)
            if self._values.old:
                others = map(self._respelled, others)
            known = Suffix(instance_name, attributes, "".join(others))
            self._suffixes[text] = known
        return known

    def _respelled(self, section: str) -> str:
        """An old ` cnode_attrs: {a: true}` as 2.10 spells it."""
        head, brace, body = section.partition("_attrs: {")
        if not (entries := self._values.entries(body[:-1])):
            return section
        listed = ", ".join(f"{key}: {_wrapped(value)}" for key, value in entries)
        return f"{head}{brace}{listed}}}"

    def callee(self, text: str, suffix: Suffix) -> PrimitiveAttr | Constant:
        """A primitive, or any other value that is called."""
        key = text, suffix.instance_name, suffix.attributes
        if (known := self._callees.get(key)) is None:
            known = self._callees[key] = self._read(text, suffix)
        return known

    def _read(self, text: str, suffix: Suffix) -> PrimitiveAttr | Constant:
        if (attrs := self._values.attributes(suffix.attributes)) is None:
            attrs = {"unparsed": self._values.value(f'"{suffix.attributes}"')}
        primitive = self._values.primitive(text, attrs, suffix.instance_name)
        if primitive is None:
            if not text:
                raise FormError("expected a callee")
            value = self._values.meta_graph(text) or self._values.value(text, FUNC)
            return Constant(value, type_of(value))
        name = primitive.prim_name
        if not primitive.attrs and len(primitive.options.keys) == 1:
            return _PLAIN.get("Return" if name == "return" else name, primitive)
        return primitive


def _wrapped(text: str) -> str:
    if text.removeprefix("-").isdigit():
        return f"I64({text})"
    if words.NUMBER.fullmatch(text):
        return f"F32({text})"
    return f'"{text}"' if words.is_plain_string(text) else _OLD_WORDS.get(text, text)
