"""A graph's signature, parameters and flags."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from ...dialect import UNKNOWN, Provenance, RefType, TensorAttr
from ...dialect.types import as_tensor, without_ref
from ...formats.ir import decorations
from ...formats.ir.brackets import FormError
from ...formats.ir.decorations import Stamps
from ..drafts import DraftGraph, Parameter
from .comments import CommentReader
from .outline import FLAG_HEADINGS, Section
from .types import TypeReader

_PARENT = re.compile(r" parent: \[subgraph @(.*)\]\Z")
_NEXT_PARAMETER = re.compile(r", (?=%para)")
_PARAMETER = re.compile(r"%para(-?[0-9]{1,18})(?:_(.*))?")
_HEADER_PARAMETER = re.compile(r"%para([0-9]{1,18})(?:_(.*?))? ?: <")
_TYPE_END = re.compile(r">(?= {1,2}:|\Z)")
_PARAMETER_TYPES = re.compile(r"# Parameters: [0-9]++, (\(.*\))")
_HAS_DEFAULT = "  :  has_default"


@dataclass(slots=True, eq=False)
class Declared:
    """A parameter, and what will go into its provenance."""

    draft: Parameter
    number: int
    tail: str = ""
    columns: str = ""
    has_default: bool = False
    alias: str | None = None

    def locate(self, stamps: Stamps, *, is_weight: bool) -> None:
        extras: list[tuple[str, str]] = []
        if self.alias is not None:
            extras.append((decorations.ALIAS, self.alias))
        if self.has_default and not is_weight:
            extras.append((decorations.DEFAULT, ""))
        typed = ((decorations.TAIL, self.tail), (decorations.MORE, self.columns))
        if fitting := [pair for pair in typed if pair[1]]:
            stamp = stamps.of([(self.draft.type, False)])
            extras += (*fitting, (decorations.STAMP, stamp))
        provenance = Provenance(self.draft.name, self.number, extras=tuple(extras))
        self.draft.location = provenance.to_location()


@dataclass(slots=True, eq=False)
class Head:
    """All of a graph but its nodes."""

    draft: DraftGraph
    section: Section
    index: int
    parent_name: str | None
    parameters: list[Declared] = field(default_factory=lambda: [])
    comments: list[str] = field(default_factory=lambda: [])
    extras: list[tuple[str, str]] = field(default_factory=lambda: [])

    def declare(self, number: int, name: str) -> Declared:
        declared = Declared(Parameter(self.draft, name=name), number)
        self.parameters.append(declared)
        self.draft.parameters.append(declared.draft)
        return declared

    def locate(self, comments: CommentReader, stamps: Stamps) -> None:
        """Gives the graph and its parameters their provenance, once types are known."""
        graph = self.draft
        first_weight = len(self.parameters) - len(graph.weights)
        for index, declared in enumerate(self.parameters):
            declared.locate(stamps, is_weight=index >= first_weight)
        if self.section.symbols:
            self.extras += (
                (decorations.MORE, "\n".join(self.section.symbols)),
                (decorations.STAMP, stamps.of((n.type, False) for n in graph.nodes)),
            )
        trail = comments.read([*self.comments, *self.section.notes]).trail
        provenance = Provenance(trail=tuple(trail), extras=tuple(self.extras))
        graph.location = provenance.to_location()


def read_head(section: Section, index: int, types: TypeReader) -> Head:
    """Raises `FormError`."""
    text = section.signature.text.removeprefix("subgraph @")
    cut = text.find("(%para") if "(%para" in text else len(text) - len("() {")
    if not text.endswith(") {") or cut <= 0 or text[cut] != "(":
        raise FormError("expected `subgraph @name(parameters) {`")
    name, listed = text[:cut], text[cut + 1 : -len(") {")]
    parent = _PARENT.search(name, max(name.rfind(" parent: ["), 0))
    name = name if parent is None else name[: parent.start()]
    graph = DraftGraph(name, section.signature.position)
    graph.order = "\n".join(section.order) or None
    head = Head(graph, section, index, None if parent is None else parent[1])
    for one in _NEXT_PARAMETER.split(listed) if listed else ():
        if (match := _PARAMETER.fullmatch(one)) is None:
            raise FormError(f"{one} is not a parameter")
        head.declare(int(match[1]), match[2] or "")
    for number, parameter in enumerate(section.parameters):
        untyped = "" if ":" in parameter.text else ": <null>"
        read_parameter_line(head, number, parameter.text + untyped, types)
    for line in section.above:
        _read_above(head, line, types)
    return head


def _read_above(head: Head, line: str, types: TypeReader) -> None:
    key, colon, value = line.partition(":")
    if line in FLAG_HEADINGS:
        return
    if key == "subgraph instance":
        if " : " in value:
            head.extras.append((decorations.ADDRESS, value.rpartition(" : ")[2]))
    elif key == "subgraph symbol engine":
        head.extras.append((decorations.ENGINE, value.strip()))
    elif match := _PARAMETER_TYPES.fullmatch(line):
        listed = types.list(match[1])
        if len(listed) == len(head.parameters):
            for declared, typed in zip(head.parameters, listed, strict=True):
                declared.draft.type, declared.tail = typed
    elif colon and not line.lstrip().startswith(("#", "subgraph ")):
        value = value.strip()
        head.draft.flags[key.strip()] = value == "1" if value in ("0", "1") else value
    else:
        head.comments.append(line.lstrip())


def read_parameter_line(head: Head, index: int, line: str, types: TypeReader) -> None:
    """`%para2_w: <type>  :  has_default`. Some versions repeat it in the signature."""
    match = _HEADER_PARAMETER.match(line)
    if match is None or (end := _TYPE_END.search(line, match.end())) is None:
        raise FormError("expected `%paraN_name: <type>`")
    if index < len(head.parameters):
        declared = head.parameters[index]
    else:
        declared = head.declare(int(match[1]), match[2] or "")
    declared.draft.type, declared.tail = types.typed(line[match.end() : end.start()])
    columns = line[end.end() :]
    declared.has_default = _HAS_DEFAULT in columns
    declared.columns = columns.replace(_HAS_DEFAULT, "")


def find_weights(entry: Head, *, unmarked: bool) -> None:
    """The last parameters with a default. If `unmarked`, as in 1.6, the last Refs."""
    for declared in reversed(entry.parameters):
        parameter, type = declared.draft, declared.draft.type
        if unmarked and isinstance(type, RefType):
            key = type.key.data or parameter.name
            parameter.type = RefType(type.tensor, key, parameter=True)
        elif not declared.has_default or type is UNKNOWN:
            break
        tensor = as_tensor(without_ref(type))
        if tensor is None:
            break
        entry.draft.weights.append(TensorAttr(tensor))
    entry.draft.weights.reverse()
