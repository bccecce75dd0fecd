"""A node, and what will go into its provenance."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from xdsl.ir import Attribute

from ...dialect import Provenance, TensorAttr
from ...dialect.provenance import ID_MARKS, PRINTED
from ...formats.ir import decorations
from ...formats.ir.decorations import Stamps
from ..drafts import Ambiguous, Constant, DraftGraph, DraftNode, Operand, Reference
from .comments import Comments
from .statements import Statement
from .types import Typed

_ID = re.compile(r'[{ ]((?:forward_)?unique_id): "([0-9]+)"')


@dataclass(slots=True, eq=False)
class Printed:
    """A node as one statement shows it."""

    draft: DraftNode
    statement: Statement
    text: str
    """The statement without its `$(owner):`."""
    owner: str | None
    comments: Comments
    operand_types: list[Typed] | None
    result_tail: str
    suffix: str = ""
    excerpts: dict[int, str] = field(default_factory=lambda: {})
    shares_name: bool = False

    def locate(self, printer: DraftGraph, stamps: Stamps) -> None:
        """Gives the node its provenance. `printer` is the graph that prints it."""
        node, comments = self.draft, self.comments
        extras: list[tuple[str, str]] = []
        if comments.full_name is not None:
            extras.append((decorations.FULL_NAME, comments.full_name))
        if self.suffix:
            extras.append((decorations.SUFFIX, self.suffix))
            extras += ((ID_MARKS[k], id) for k, id in _ID.findall(self.suffix))
        if self.shares_name:
            extras.append((decorations.SHARED_NAME, ""))
        number = self.statement.number
        if node.graph is not printer:
            extras.append((PRINTED, f"{printer.name}:%{number}"))
            number = None
        operands = node.operands[node.primitive is None :]
        if fitting := self._type_decorations(operands):
            slots = [(_type_of(one), type(one) is Constant) for one in operands]
            if self.statement.number is not None:
                slots.append((node.type, False))
            extras += (*fitting, (decorations.STAMP, stamps.of(slots)))
        node.location = Provenance(
            self.statement.name,
            number,
            comments.scope,
            tuple(comments.trail),
            tuple(extras),
        ).to_location()

    def _type_decorations(self, operands: list[Operand]) -> list[tuple[str, str]]:
        found = [(f"{decorations.EXCERPT}{i}", e) for i, e in self.excerpts.items()]
        for index, typed in enumerate(self.operand_types or ()):
            operand = operands[index]
            known = type(operand) is Constant and type(operand.value) is TensorAttr
            usual = decorations.KNOWN_VALUE if known else ""
            if typed.tail != usual and _is_of_type(operand, typed.type):
                found.append((f"{decorations.TAIL}{index}", typed.tail))
        if self.result_tail:
            found.append((decorations.TAIL, self.result_tail))
        if more := self.statement.type_lines[1:]:
            found.append((decorations.MORE, "\n".join(more)))
        return found


def _is_of_type(operand: Operand, type: Attribute) -> bool:
    """An `analyze_fail` file may show a value with another type at each use."""
    own = _type_of(operand)
    return own is type or own == type


def _type_of(operand: Operand) -> Attribute:
    assert not isinstance(operand, Reference)
    if isinstance(operand, Ambiguous) and len(operand.candidates) == 1:
        return operand.candidates[0].type
    return operand.type
