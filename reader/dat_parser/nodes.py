"""Turns statements into nodes: looks operands up, and merges `$(owner):` copies."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, replace
from sys import intern

from xdsl.dialects.builtin import IntegerAttr, i64
from xdsl.ir import Attribute

from ...dialect import (
    STRING,
    UNKNOWN,
    AbsentAttr,
    PrimitiveAttr,
    ProblemAttr,
    Provenance,
    StrAttr,
    TensorAttr,
    TupleAttr,
    to_attribute,
)
from ...dialect.limits import MAX_NESTING
from ...dialect.nodes import MARKER, TARGETS
from ...dialect.provenance import PRINTED
from ...formats import dat
from ..drafts import (
    Constant,
    DraftGraph,
    DraftNode,
    Mention,
    Operand,
    Parameter,
    Reference,
)
from ..source import ReadError, Source
from .calls import Call, CallReader, Term
from .cursor import LimitError, MismatchError
from .index import Index
from .statements import Statement
from .types import ShownType, TypeReader
from .value_reader import ValueReader

_UNTYPED: ShownType = (UNKNOWN, False)
_ABSENT = AbsentAttr(dat.ABSENT_PARAMETER)
_FAILURES = (MismatchError, LimitError, dat.NestingError)


@dataclass
class _Body:
    """What is known only inside the graph that is being read."""

    graph: DraftGraph
    nodes: dict[str, DraftNode]
    copies: defaultdict[Hashable, int]
    """How often each node's text has come, to tell apart nodes that print alike."""


class NodeReader:
    def __init__(self, source: Source, index: Index) -> None:
        self._source = source
        self._index = index
        self._types = TypeReader(len(source.text))
        self._calls = CallReader(ValueReader(self._types, index.references))
        self.parameters: dict[Hashable, Operand] = {}
        self.has_absent_values = False
        self._operands: dict[tuple[str, int], Operand] = {}
        self._known: set[Operand] = set()
        """The parameters and nodes whose type is followed by `(...)`."""
        self._shared: dict[Hashable, list[DraftNode]] = {}
        """The nodes of the graphs that are named as owners, by all that they print."""
        self._body = _Body(DraftGraph(""), {}, defaultdict(int))

    def enter(self, graph: DraftGraph) -> None:
        self._body = _Body(graph, {}, defaultdict(int))

    def finish(self) -> None:
        """Frees the tables of names, before the module is built."""
        self.enter(DraftGraph(""))
        self._shared.clear()
        self._operands.clear()
        self._known.clear()

    def add_parameter(self, type: str | None, about: Provenance, position: int) -> None:
        graph, name = self._body.graph, f"%para{about.number}"
        if name in self.parameters:
            raise self._source.error(position, f"{name} is defined twice")
        shown, known = self._type(type, position)
        about = _with_extra(about, dat.KNOWN) if known else about
        parameter = Parameter(graph, shown, about.to_location(), intern(about.name))
        graph.parameters.append(parameter)
        self.parameters[name] = parameter
        if known:
            self._known.add(parameter)

    def add(self, statement: Statement, about: Provenance, marker: int | None) -> None:
        """Adds the node of `statement`, or finds the one that it is a copy of."""
        body, position = self._body, statement.position
        type, known = self._type(statement.type, position)
        node = self._node(statement, type)
        about = _with_extra(about, dat.KNOWN) if known else about
        if statement.number is None:
            self._check_return(node)
            node.location = about.to_location()
            body.graph.result = node
        else:
            if (name := f"%{statement.number}") in body.nodes:
                raise self._source.error(position, f"{name} is defined twice")
            node = body.nodes[name] = self._place(node, statement.owner, about)
        if known:
            self._known.add(node)
        if marker is not None:
            _set(node, MARKER, IntegerAttr(marker, i64))

    def _place(
        self, node: DraftNode, owner: str | None, about: Provenance
    ) -> DraftNode:
        """Gives `node` to its graph, unless that has it already."""
        here = self._body.graph
        if owner is not None:
            if (graph := self._owner(node, owner, about)) is None:
                about = _with_extra(about, dat.OWNER, owner)
            else:
                node.graph = graph
        if node.graph in self._index.owners:
            key = node.graph, _all_printed(node, about)
            alike = self._shared.setdefault(key, [])
            self._body.copies[key] += 1
            if len(alike) >= self._body.copies[key]:
                return alike[self._body.copies[key] - 1]
            alike.append(node)
        if node.graph is not here:
            about = _with_extra(about, PRINTED, f"{here.name}:%{about.number}")
            about = replace(about, number=None)
        node.location = about.to_location()
        node.graph.nodes.append(node)
        return node

    def _owner(
        self, node: DraftNode, name: str, about: Provenance
    ) -> DraftGraph | None:
        """The graph that a `$(name):` node moves to, or None if it has to stay."""
        here = self._body.graph
        if name not in self._index.by_name:
            self.has_absent_values = True
            return None
        if any(isinstance(o, DraftNode) and o.graph is here for o in node.operands):
            return None
        if name != here.name:
            return self._index.by_name[name]
        # Version 1.3 names the graph that prints the copy, not the one that owns it.
        text = _all_printed(node, about)
        outer = self._index.lineage(here)[1:]
        return next((graph for graph in outer if (graph, text) in self._shared), None)

    def _check_return(self, node: DraftNode) -> None:
        if not isinstance(node.primitive, PrimitiveAttr) or len(node.operands) != 1:
            raise self._source.error(node.position, "a return has one operand")

    def _node(self, statement: Statement, type: Attribute) -> DraftNode:
        position = statement.position
        shown = None
        if statement.types is not None:
            shown = self._shown(statement.types, position + len(statement.call) + 6)
        try:
            call = self._calls.read(statement.call, len(shown) if shown else None)
        except _FAILURES as failure:
            raise self._error(failure, position) from None
        operands: list[Operand] = []
        for index, term in enumerate(call.operands):
            operand_type = shown[index][0] if shown else UNKNOWN
            operands.append(self._operand(term, operand_type, statement))
        node = DraftNode(self._body.graph, None, operands, type, position=position)
        if shown:
            self._note_disagreements(node, shown)
        self._set_callee(node, call, statement)
        return node

    def _set_callee(self, node: DraftNode, call: Call, statement: Statement) -> None:
        if type(primitive := call.callee[1]) is not PrimitiveAttr:
            node.operands.insert(0, self._operand(call.callee, UNKNOWN, statement))
        elif primitive.prim_name == dat.AMBIGUOUS and isinstance(
            reference := primitive.attrs.get("reference"), StrAttr
        ):
            node.primitive = reference.data
        else:
            node.primitive = primitive
        if call.targets is not None:
            _set(node, TARGETS, call.targets)

    def _operand(self, term: Term, type: Attribute, statement: Statement) -> Operand:
        text, value, offset = term
        if found := self._body.nodes.get(text) or self.parameters.get(text):
            return found
        key = text, id(type)
        if (found := self._operands.get(key)) is not None:
            return found
        if isinstance(value, ProblemAttr) and type == STRING:
            found = Constant(StrAttr(value.data), type)
        elif value is not None:
            found = Constant(value, type)
        elif text == dat.ABSENT_PARAMETER:
            self.has_absent_values = True
            found = Constant(_ABSENT, type)
        elif text.startswith("FuncGraph::"):
            short = text.removeprefix("FuncGraph::")
            found = Mention(
                self._index.mention(short, statement.graphs.get(short)), type
            )
        else:
            position = statement.position + offset
            if not text.startswith("%para"):
                cause = f"{text} is not defined in {self._body.graph.name}"
                raise self._source.error(position, f"{cause} above this line")
            found = Reference(text, text, position)
        self._operands[key] = found
        return found

    def _note_disagreements(self, node: DraftNode, shown: list[ShownType]) -> None:
        """Inference may have typed one value differently in each graph that uses it."""
        notes: list[Attribute] = []
        for index, operand in enumerate(node.operands):
            if isinstance(operand, Reference):
                continue
            type, known = shown[index]
            if isinstance(operand, Constant):
                expected = isinstance(operand.value, TensorAttr) and type is not UNKNOWN
            else:
                expected = operand in self._known
            if type is not operand.type or known != expected:
                notes.append(to_attribute((index, operand.type, type, known)))
        if notes:
            _set(node, dat.OPERAND_TYPES, TupleAttr(notes))

    def _type(self, text: str | None, position: int) -> ShownType:
        if text is None:
            return _UNTYPED
        shown = self._shown(text, position - len(text) - 3)
        if len(shown) != 1:
            raise self._source.error(position, f"{text} is not one type")
        return shown[0]

    def _shown(self, text: str, position: int) -> list[ShownType]:
        try:
            return self._types.shown_types(text)
        except _FAILURES as failure:
            raise self._error(failure, position) from None

    def _error(self, failure: Exception, position: int) -> ReadError:
        if isinstance(failure, MismatchError):
            return self._source.error(position + failure.position, failure.cause)
        too_deep = f"a value or type is nested more than {MAX_NESTING} deep"
        return self._source.error(position, str(failure) or too_deep)


def _all_printed(node: DraftNode, about: Provenance) -> Hashable:
    """What links a copy to its node. Equal texts gave the same objects."""
    primitive = (
        node.primitive if isinstance(node.primitive, str) else id(node.primitive)
    )
    call = primitive, id(node.type), *node.operands
    return call, about.name, about.scope, about.trail


def _with_extra(about: Provenance, key: str, value: str = "") -> Provenance:
    return replace(about, extras=(*about.extras, (key, value)))


def _set(node: DraftNode, key: str, value: Attribute) -> None:
    node.attributes = {**(node.attributes or {}), key: value}
