"""From the text of an operand to its draft."""

from __future__ import annotations

import re
from collections.abc import Sequence

from xdsl.ir import Attribute

from ...dialect import (
    FUNC,
    STRING,
    UNKNOWN,
    AbsentAttr,
    NamespaceAttr,
    SymbolAttr,
    type_of,
)
from ...dialect.limits import MAX_CANDIDATES
from ...formats.ir.brackets import FormError, split
from ..drafts import (
    Ambiguous,
    Constant,
    DraftGraph,
    DraftNode,
    Mention,
    Operand,
    Owned,
    Parameter,
)
from .ambiguity import AmbiguousUse
from .applications import is_reference
from .graphs import Head
from .scopes import Scopes
from .value_reader import ValueReader

_NUMBER = re.compile(r"(?<=para)-?[0-9]++")


class OperandReader:
    """Reads the operands of one graph after another. Raises `FormError`."""

    def __init__(self, scopes: Scopes, values: ValueReader) -> None:
        self._scopes = scopes
        self._values = values
        self._constants: dict[tuple[str, int, bool], Constant] = {}
        self._mentions: dict[tuple[DraftGraph, int], Mention] = {}
        self._budget = MAX_CANDIDATES
        self.ambiguous_uses: list[AmbiguousUse] = []
        self.locals: dict[Head, dict[str, DraftNode]] = {}
        """Each graph's nodes, by `%N`."""

    def read(
        self,
        text: str,
        type: Attribute | None,
        user: Head,
        defined: dict[str, DraftNode],
        before: Operand | None = None,
    ) -> Operand:
        """`type` is None if no type line gives one. `before` is the last operand."""
        known = UNKNOWN if type is None else type
        if (node := defined.get(text)) is not None:
            return _typed(node, known)
        first = text[:1]
        if first in "%$" and is_reference(text):
            name, found = self._scopes.find(text, user)
            return self.one_of(name, found, text, known, user)
        if first in "@c" and type is not STRING and text.startswith(("@", "call @")):
            name = text.partition("@")[2]
            if known is FUNC or name in self._scopes.heads or not self._values.old:
                return self.mention(name, known, user)
        if first == "%" and not (self._values.old or type is STRING):
            raise FormError(f"{text} is not a value")
        symbol = (
            isinstance(before, Constant)
            and isinstance(before.value, NamespaceAttr)
            and type is not STRING
            and first != '"'
        )
        key = text, id(type), symbol
        if (constant := self._constants.get(key)) is None:
            value = SymbolAttr(text) if symbol else self._values.value(text, known)
            constant = Constant(value, type_of(value) if type is None else type)
            self._constants[key] = constant
        return constant

    def mention(self, name: str, type: Attribute, user: Head) -> Mention:
        graph = self._scopes.graph(name, user)
        if (known := self._mentions.get((graph, id(type)))) is None:
            known = self._mentions[graph, id(type)] = Mention(graph, type)
        return known

    def one_of(
        self,
        name: str,
        found: Sequence[Owned],
        text: str,
        type: Attribute,
        user: Head,
        *,
        called: bool = False,
    ) -> Operand:
        """The operand `text`, whose `name` fits the values `found`."""
        if not found:
            # Its number would be another parameter's in a file that is printed anew.
            return Constant(AbsentAttr(_NUMBER.sub("", text, count=1)), type)
        if len(found) == 1:
            return _typed(found[0], type)
        self._budget -= len(found)
        if self._budget < 0:
            raise FormError(f"repeated names have over {MAX_CANDIDATES:,} candidates")
        operand = Ambiguous(name, list(found), type, user.draft.position)
        self.ambiguous_uses.append(AmbiguousUse(operand, user.draft, called))
        return operand

    def meant(
        self, text: str, meaning: tuple[str, bool], type: Attribute, user: Head
    ) -> Ambiguous:
        """The operand `text`, which a `words.MEANING` comment explains."""
        listed, is_ambiguous = meaning
        candidates: list[Owned] = []
        for one in split(listed):
            owner, name = (
                self._scopes.free(one, user) if one.startswith("$(@") else (user, one)
            )
            if owner is not None and (node := self.locals[owner].get(name)):
                candidates.append(node)
            else:
                candidates += self._scopes.find(one, user)[1]
        if not candidates:
            raise FormError(f"{text} is said to be one of no values")
        name = self._scopes.free(text, user)[1] if text.startswith("$(@") else text
        position = user.draft.position
        return Ambiguous(name, candidates, type, position, certain=not is_ambiguous)


def _typed(value: Parameter | DraftNode, type: Attribute) -> Parameter | DraftNode:
    """Some dumps give a value's type only where it is used."""
    if value.type is UNKNOWN:
        value.type = type
    return value
