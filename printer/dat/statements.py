"""The statements of a graph: `%3 : type = callee(operands)    #(types) ...`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, cast

from xdsl.ir import Attribute, Operation, SSAValue

from ...dialect import (
    AmbiguousOp,
    ApplyOp,
    CallOp,
    CallTargetAttr,
    ClosureOp,
    ConstantOp,
    Fault,
    GraphOp,
    OpaqueAttr,
    PrimitiveAttr,
    PrimitiveOp,
    Provenance,
    RefType,
    ReturnOp,
    TensorAttr,
    TupleAttr,
    marker_of,
    to_python,
)
from ...dialect.nodes import TARGETS
from ...dialect.types import as_tensor
from ...formats import dat
from ..layout import Layout
from .comments import node_comments
from .escapes import one_line, scope_name
from .names import Names
from .types import TypePrinter
from .value_printer import ValuePrinter

_RETURN = PrimitiveAttr("Return")


class _Term(NamedTuple):
    """An operand as it prints."""

    text: str
    type: str
    graph: str = ""
    """Its part of the comment that names the graphs."""


class StatementPrinter:
    """`tags` numbers the nodes to mark, beside those that have a marker."""

    def __init__(
        self,
        layout: Layout,
        graphs: Sequence[GraphOp],
        names: Names,
        tags: Mapping[Operation, int],
    ) -> None:
        self._layout = layout
        self._names = names
        self._tags = tags
        self._types = TypePrinter()
        self._values = ValuePrinter(self._types, names.ids.get, names.symbolic_key)
        self._labels: dict[Operation, str] = {}
        """The names that were made up, for nodes that have none or need another."""
        self._parameters: dict[SSAValue, _Term] = {}
        self._marked: set[Operation] = set()
        self.faults: list[Fault] = []
        """What is unknown in the statements so far: graphs, parameters and values."""
        self._rename_lookalikes(graphs)

    def declare(self, parameter: SSAValue, about: Provenance) -> str:
        """Notes a parameter of the graph whose `lines` come next. Gives its type."""
        type = self._type_of(parameter, about)
        self._parameters[parameter] = _Term(self._names.parameters[parameter], type)
        return type

    def _type_of(self, value: SSAValue, about: Provenance) -> str:
        """The type of a parameter or a node."""
        known = bool(about.extras) and about.extra(dat.KNOWN) is not None
        return self._shown(value.type, known)

    def lines(self, graph: GraphOp) -> Iterator[str]:
        terms, self._parameters = self._parameters, {}
        block = graph.block
        for number, op in enumerate(self._layout.statements(graph), 1):
            about = Provenance.of(op.location)
            marker = self._tags.get(op, marker_of(op) if op.attributes else None)
            if marker is not None and op not in self._marked:
                self._marked.add(op)
                yield f"\n#------------------------> {marker}\n"
            head = ""
            for result in op.results:
                type = self._type_of(result, about)
                terms[result] = _Term(f"%{number}", type)
                owner = self._owner(op, about, op.parent is block)
                typed = type != "Undefined"
                head = f": {owner}{type} = " if typed else f"= {owner}"
                head = f"%{number} {head}"
            scope = "Default" if about.scope is None else scope_name(about.scope)
            suffix = about.extra(dat.SUFFIX) if about.extras else None
            call = self._call(op, terms)
            yield f"    {head}{call} #scope: {scope}{one_line(suffix or '')}\n"
            yield node_comments(about.trail, self._label(op, about))

    def _owner(self, op: Operation, about: Provenance, is_own: bool) -> str:
        if not is_own:
            return f"$({self._names.graphs[cast(GraphOp, op.parent_op()).symbol]}):"
        if not about.extras or (name := about.extra(dat.OWNER)) is None:
            return ""
        self.faults.append(Fault(f"Can not find func graph '{name}'", op))
        return f"$({self._names.graph_called(name)}):"

    def _label(self, op: Operation, about: Provenance) -> str:
        if op not in self._labels:
            if about.name and not about.name.isspace():
                return about.name
            if op.results and (hint := op.results[0].name_hint):
                return hint
            self._labels[op] = f"[CNode]{len(self._labels) + 1}"
        return self._labels[op]

    def _call(self, op: Operation, terms: dict[SSAValue, _Term]) -> str:
        self._values.unknown.clear()
        values = self._layout.operands(op)
        operands = [terms.get(value) or self._term(value, op) for value in values]
        graphs = ", ".join([term.graph for term in operands if term.graph])
        if (primitive := _primitive(op)) is not None:
            callee = self._values.text(primitive)
        else:
            callee, values = operands.pop(0).text, values[1:]
            if op.attributes and callee.startswith("%"):
                callee += self._targets(op.attributes.get(TARGETS))
        text = f"{callee}({', '.join([term.text for term in operands])})"
        if operands:
            types = [term.type for term in operands]
            if op.attributes and dat.OPERAND_TYPES in op.attributes:
                self._disagree(op.attributes[dat.OPERAND_TYPES], values, types)
            text += f"    #({', '.join(types)})"
        for unknown in dict.fromkeys(self._values.unknown):
            self.faults.append(Fault(_unknown(unknown), op))
        return f"{text}    # {graphs}" if graphs else text

    def _term(self, value: SSAValue, user: Operation | None) -> _Term:
        """A constant, a closure or a parameter."""
        op = value.owner
        if type(op) is ConstantOp:
            constant = op.properties["value"]
            known = isinstance(constant, TensorAttr)
            return _Term(self._values.text(constant), self._shown(value.type, known))
        if type(op) is ClosureOp:
            symbol = op.symbol
            short, name = f"fg_{self._names.ids[symbol]}", self._names.graphs[symbol]
            if user is not None and self._layout.by_symbol[symbol].is_declaration:
                self.faults.append(Fault(f"Can not find func graph '{name}'", user))
            shown = self._shown(value.type, False)
            return _Term(f"FuncGraph::{short}", shown, f"{short}={name}")
        if (text := self._names.parameters.get(value)) is None:
            self._values.unknown.append(text := dat.ABSENT_PARAMETER)
        about = Provenance.of(cast(Any, value).location)
        return _Term(text, self._type_of(value, about))

    def _shown(self, type: Attribute, known: bool) -> str:
        text = self._types.with_shape(type)
        is_tensor = known and (isinstance(type, RefType) or as_tensor(type) is not None)
        return f"{text}(...)" if is_tensor else text

    def _disagree(
        self, notes: Attribute, operands: Sequence[SSAValue], types: list[str]
    ) -> None:
        """Shows the types that the dump showed, for operands that kept their own."""
        for note in notes if isinstance(notes, TupleAttr) else ():
            match to_python(note):
                case (int(i), Attribute() as own, Attribute() as shown, bool(known)):
                    if 0 <= i < len(operands) and operands[i].type == own:
                        types[i] = self._shown(shown, known)
                case _:
                    pass

    def _targets(self, targets: Attribute | None) -> str:
        texts: list[str] = []
        for target in targets if isinstance(targets, TupleAttr) else ():
            if isinstance(target, CallTargetAttr):
                name = self._names.graph_called(target.graph_name.data)
                texts.append(f"Partial({name})" if target.partial else name)
            elif isinstance(target, OpaqueAttr):
                texts.append(one_line(target.data))
        note = f"FuncUnion({', '.join(texts)})" if len(texts) > 1 else "".join(texts)
        return f"[{note}]" if note and "](" not in note else ""

    def _rename_lookalikes(self, graphs: Sequence[GraphOp]) -> None:
        """Gives nodes that print alike different names, if they would be mixed up.

        Only its text links a `$(owner):` copy to its node. A reader takes the k-th of
        several alike in any graph to be the k-th that it ever saw.
        """
        listed = [(graph.block, self._layout.statements(graph)) for graph in graphs]
        owners = {
            op.parent for block, ops in listed for op in ops if op.parent is not block
        }
        alike: dict[Hashable, dict[Operation, int]] = {}
        mixed: dict[Hashable, None] = {}
        for _, ops in listed if owners else ():
            counts = Counter[Hashable]()
            for op in ops:
                if op.parent in owners and op.results:
                    lookalikes = alike.setdefault(key := self._all_printed(op), {})
                    if lookalikes.setdefault(op, len(lookalikes)) != counts[key]:
                        mixed[key] = None
                    counts[key] += 1
        for number, op in enumerate((op for key in mixed for op in alike[key]), 1):
            self._labels[op] = f"{self._label(op, Provenance.of(op.location))}~{number}"

    def _all_printed(self, op: Operation) -> Hashable:
        about = Provenance.of(op.location)
        primitive = _primitive(op)
        operands = (
            self._term(v, None)[:2]
            if isinstance(v.owner, ConstantOp | ClosureOp)
            else v
            for v in self._layout.operands(op)
        )
        return (
            (op.parent, primitive and self._values.text(primitive), *operands),
            self._types.with_shape(op.results[0].type),
            about.scope or "Default",
            node_comments(about.trail, self._label(op, about)),
        )


def _primitive(op: Operation) -> PrimitiveAttr | None:
    """What `op` applies, or None if it is a call."""
    if type(op) is CallOp:
        return None
    if type(op) is PrimitiveOp:
        return op.prim
    if type(op) is ReturnOp:
        return op.primitive if op.primitive.prim_name in dat.RETURN_NAMES else _RETURN
    if type(op) is AmbiguousOp:
        reference = {"reference": op.reference}
        return PrimitiveAttr(dat.AMBIGUOUS, reference, prim_type=None)
    return cast(ApplyOp, op).primitive


def _unknown(text: str) -> str:
    if text == dat.ABSENT_PARAMETER:
        return f"Can not find index for param '{text}'"
    return f"Need to process type: {text}"
