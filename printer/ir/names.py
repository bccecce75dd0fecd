"""The numbers and names under which graphs, parameters and nodes are printed."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from xdsl.ir import BlockArgument, Operation, SSAValue

from ...dialect import (
    AmbiguousOp,
    CallOp,
    ClosureOp,
    ConstantOp,
    GraphOp,
    Provenance,
    ReturnOp,
)
from ...dialect.text import decode
from ...formats.ir import decorations
from ..layout import Layout, owner_of
from . import text as raw

INLINE = (ConstantOp, ClosureOp, AmbiguousOp)
"""The ops that are printed inside their users."""
_LIKE_PARAMETER = re.compile(r"para[0-9]++(?:_|\Z)")


@dataclass(slots=True)
class Named:
    graph: GraphOp
    number: int
    name: str
    about: Provenance
    shared: bool = False
    """Whether a reference by name needs a comment to say that it means this value."""


class _Taken:
    """Hands out names that are not in use yet."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = set(names)
        self._next: dict[str, int] = {}

    def fresh(self, stem: str) -> str:
        while True:
            number = self._next[stem] = self._next.get(stem, 0) + 1
            if (name := f"{stem}_{number}") not in self._names:
                self._names.add(name)
                return name


class IrNames:
    """Parameters are numbered through the file, the entry's first, and nodes by graph.

    A free variable is a reference by debug name. A captured node whose name is repeated
    gets a new one, unless its dump already referred to it so.
    """

    def __init__(self, layout: Layout, entry: GraphOp) -> None:
        self._layout = layout
        self.graphs = [g for g in layout.by_symbol.values() if not g.is_declaration]
        self.of_symbol = _graph_names(layout.by_symbol)
        self.of: dict[SSAValue, Named] = {}
        self.statements: dict[GraphOp, list[Operation]] = {}
        """Each graph's lines. An op that is usually inline has one if it is among the
        candidates of an ambiguous operand, as those are listed by number."""
        self.parameters: dict[GraphOp, Counter[str]] = {}
        for graph in dict.fromkeys((entry, *self.graphs)):
            self._name_parameters(graph)
        candidates = {
            value
            for graph in self.graphs
            for op in graph.block.ops
            if type(op) is AmbiguousOp and layout.is_printed(op.result)
            for value in layout.operands(op)
        }
        for graph in self.graphs:
            self._name_nodes(graph, candidates)
        self._tell_apart()

    def _name_parameters(self, graph: GraphOp) -> None:
        for value in graph.parameters:
            about, number = Provenance.of(value.location), len(self.of) + 1
            name = raw.parameter_name(about.name or value.name_hint or "")
            if not name and about.number is None:
                name = f"Parameter_{number}"
            self.of[value] = Named(graph, number, name, about)
        self.parameters[graph] = Counter(self.of[v].name for v in graph.parameters)

    def _name_nodes(self, graph: GraphOp, candidates: set[SSAValue]) -> None:
        ops = self.statements[graph] = [
            op
            for op in graph.block.ops
            if type(op) is not ReturnOp
            and self._layout.is_printed(op.results[0])
            and (type(op) not in INLINE or op.results[0] in candidates)
        ]
        named: list[Named] = []
        for number, op in enumerate(ops):
            about = Provenance.of(op.location)
            name = raw.node_name(about.name or op.results[0].name_hint or "")
            name = f"_{name}" if _LIKE_PARAMETER.match(name) else name
            named.append(Named(graph, number, name, about))
            self.of[op.results[0]] = named[-1]
        if unnamed := [one for one in named if not one.name]:
            taken = _Taken(one.name for one in named)
            for one in unnamed:
                one.name = taken.fresh("CNode")

    def _tell_apart(self) -> None:
        captured: dict[GraphOp, dict[SSAValue, bool]] = {}
        for graph, ops in self.statements.items():
            for op in (*ops, graph.return_op) if graph.capture_count else ():
                for index, value in enumerate(self._layout.operands(op)):
                    if _is_node(value) and (owner := owner_of(value)) is not graph:
                        own = captured.setdefault(owner, {})
                        called = index == 0 and type(op) is CallOp
                        own[value] = own.get(value, False) or called
        for owner, own in captured.items():
            counts = self.node_names(owner)
            taken = _Taken((*counts, *self.parameters[owner]))
            for value, called in own.items():
                one = self.of[value]
                if counts[one.name] > 1 or (
                    called and one.name in self.parameters[owner]
                ):
                    if one.about.extra(decorations.SHARED_NAME) is None:
                        one.name = taken.fresh(one.name)
                    else:
                        one.shared = True

    def node_names(self, graph: GraphOp) -> Counter[str]:
        return Counter(self.of[op.results[0]].name for op in self.statements[graph])


def _is_node(value: SSAValue) -> bool:
    return not isinstance(value, BlockArgument) and type(value.owner) not in INLINE


def _graph_names(symbols: Iterable[str]) -> dict[str, str]:
    wanted = {symbol: raw.graph_name(decode(symbol)) for symbol in symbols}
    taken, used = _Taken(wanted.values()), set[str]()
    for symbol, name in wanted.items():
        if name in used:
            wanted[symbol] = taken.fresh(name)
        used.add(name)
    return wanted
