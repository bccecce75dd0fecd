"""A program as a picture, in Graphviz's language."""

import re
from collections.abc import Collection, Iterator
from functools import cache
from itertools import count, pairwise
from typing import IO

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import BlockArgument, Operation, SSAValue

from ..dialect import (
    CallOp,
    FuncType,
    GraphOp,
    ReturnOp,
    UnknownType,
    UpdateStateOp,
    marker_of,
)
from ..dialect.labels import shorten, type_text
from ..dialect.names import Names, arguments_of, looked_up, place_of
from ..dialect.sources import Place, graph_of, shown_line
from ..dialect.types import is_monad
from .visible import visible
from .wiring import Wiring, call_stack

_WIDTH = 44
"""How many characters a line of a label may have."""

_MAX_ROW = 8
"""How many parameters and other first nodes are put in one row."""

_SMALL, _MAX_SPAN = 100, 6
"""A picture of more nodes than `_SMALL` has no edge across more than `_MAX_SPAN` rows,
and none between graphs but the first to each. Such edges hide the rest, and Graphviz
takes minutes to route them, so a tag with the operand's name takes their place."""

_HEADER = """digraph anf {
  graph [fontname="Helvetica", fontsize=11, compound=true, newrank=true, ranksep=0.25];
  node [fontname="Helvetica", fontsize=10, shape=box, style="rounded,filled",
        fillcolor="white", color="#44546a", margin="0.09,0.04", height=0.3];
  edge [fontname="Helvetica", fontsize=9, color="#44546a", fontcolor="#44546a",
        arrowsize=0.7];
"""

_CLUSTER = 'style="rounded,filled"; fillcolor="#f4f7fb"; color="#9fb3cc"; labeljust=l;'

_STYLES = {
    "node": "",
    "parameter": 'fillcolor="#fff4d6"',
    "caller": 'fillcolor="#dceafd", color="#1f63c6"',
    "return": 'fillcolor="#e0f3e0"',
    "dead": 'style="rounded,filled,dashed", fillcolor="#e6e6e6", color="#999999",'
    ' fontcolor="#777777"',
    "marked": 'color="#cc2222", penwidth=1.6',
    "failing": 'fillcolor="#ffd9d9", color="#cc2222", penwidth=2.5',
    "graph": 'shape=folder, style=filled, fillcolor="#f4f7fb", color="#9fb3cc"',
    "tag": 'shape=plaintext, style="", fontsize=9, height=0.15, width=0.3',
    # Edges:
    "data": "",
    "order": "style=dotted",
    "faded": 'color="#aaaaaa", fontcolor="#999999"',
    "call": 'color="#1f63c6", penwidth=2',
    "function": 'color="#1f63c6", arrowhead=empty',
    "stack": 'color="#cc2222", penwidth=1.6, style=dashed',
    "capture": 'color="#c8650a", fontcolor="#c8650a", style=dashed',
}

_LEGEND = {
    "call": "thick blue: call",
    "function": "thin blue: graph as a value",
    "capture": "dashed orange: capture",
    "order": "dotted: order of effects",
    "dead": "grey: dead",
    "failing": "red: the failure and the calls that led to it",
    "tag": "bare name: a node drawn further away",
}


def print_dot(
    module: ModuleOp,
    stream: IO[str],
    *,
    dead: Collection[Operation] = (),
    shown: Collection[Place] | None = None,
    focus: Place | None = None,
) -> None:
    """Draws the nodes and parameters in `shown`, or all, with each graph as a cluster.

    Those in `dead` are grey, and `focus` has a double border.
    """
    stream.writelines(_Picture(module, dead, shown, focus).statements())


class _Picture:
    def __init__(
        self,
        module: ModuleOp,
        dead: Collection[Operation],
        shown: Collection[Place] | None,
        focus: Place | None,
    ) -> None:
        self._wiring = Wiring(module)
        self._names = Names(in_owner=True)
        self._dead, self._focus, self._stack = set(dead), focus, call_stack(module)
        self._new_ids = (f"n{number}" for number in count())
        self._ids: dict[Place, str] = {}
        self._clusters: dict[GraphOp, list[Place]] = {}
        wanted = None if shown is None else set(shown)
        for graph in self._wiring.graphs.values():
            places = self._wiring.places(graph)
            if kept := [place for place in places if wanted is None or place in wanted]:
                self._clusters[graph] = kept
                self._ids.update(zip((graph, *kept), self._new_ids, strict=False))
        self._is_large = len(self._ids) > _SMALL
        # Once for each value, as a wide tuple has a long text and many readers.
        self._operand_text = cache(self._names.operand)
        self._edge_label = cache(_edge_label)
        self._used_styles: set[str] = set()
        self._mentioned: set[GraphOp] = set()
        self._outside: list[str] = []
        """Statements that would pull another graph's node into the open cluster."""

    def statements(self) -> Iterator[str]:
        yield _HEADER
        for graph in self._clusters:
            yield f"  subgraph cluster_{self._ids[graph]} {{\n"
            yield f"  label={_quoted(self._names.short(graph))}; {_CLUSTER}\n"
            yield from self._cluster(graph)
            yield "  }\n"
        yield from self._outside
        for caller, callee in pairwise(self._stack):
            if caller in self._ids and callee in self._ids:
                yield self._edge(self._ids[caller], self._ids[callee], "stack")
        legend = [text for style, text in _LEGEND.items() if style in self._used_styles]
        rows = ["    ".join(legend[i : i + 4]) for i in range(0, len(legend), 4)]
        yield f"  label={_quoted(*rows, width=200)};\n"
        yield '  fontsize=9; fontcolor="#555555";\n}\n'

    def _cluster(self, graph: GraphOp) -> Iterator[str]:
        places = self._clusters[graph]
        inputs = {p: dict.fromkeys(self._wiring.inputs(p)) for p in places}
        needs = {p: [s for _, s in inputs[p] if s in inputs] for p in places}
        rows, first = _rows(needs), [place for place in places if not needs[place]]
        yield from map(self._node, places)
        # Calls aim at an invisible point above the first nodes.
        top = self._ids[graph]
        yield f"  {top} [shape=point, style=invis, height=0.01];\n"
        for place in first if len(first) <= _MAX_ROW else first[:1]:
            yield f"  {top} -> {self._ids[place]} [style=invis, weight=4];\n"
        for place in places:
            for value, source in inputs[place]:
                if isinstance(source, GraphOp):
                    yield from self._graph_edge(place, value, source)
                elif source in self._ids:
                    span = rows[place] - rows[source] if source in rows else None
                    yield from self._value_edge(place, value, span)

    def _node(self, place: Place) -> str:
        lines, style = [self._names.label(place)], "parameter"
        if not isinstance(place, BlockArgument):
            style = self._style(place)
            values = [*map(self._wiring.origin, arguments_of(place)[:12])]
            operands = ", ".join(shorten(self._operand_text(v), 24) for v in values)
            source = shown_line(place)
            if isinstance(place, ReturnOp):
                lines, source = [f"return {operands}"], None
            elif values and not looked_up(place):
                one_edge = len(values) == 1 and place_of(values[0]) in self._ids
                lines += [] if one_edge else [f"({operands})"]
            if source is not None:
                file = re.split(r"[/\\]", source.file)[-1]
                lines.append(f"{file}:{source.line}")
            if style == "failing":
                lines.append("FAILS HERE")
        border = "peripheries=2" if place is self._focus else ""
        return self._statement(self._ids[place], lines, style, border)

    def _style(self, op: Operation) -> str:
        if marker_of(op) is not None:
            return "failing" if op is self._stack[-1] else "marked"
        if op in self._dead:
            return "dead"
        if isinstance(op, ReturnOp):
            return "return"
        return "caller" if isinstance(op, CallOp) else "node"

    def _value_edge(
        self, user: Place, value: SSAValue, span: int | None
    ) -> Iterator[str]:
        """`span` is how many rows it crosses, or None if it is from another graph."""
        source = place_of(value)
        if span is None:
            style = "capture"
        elif user in self._dead or source in self._dead:
            style = "faded"
        elif is_monad(value.type) or isinstance(user, UpdateStateOp):
            style = "order"
        else:
            style = "data"
        start = self._ids[source]
        if self._is_large and (span is None or span > _MAX_SPAN):
            where = f" of {self._names.graph(source)}" if span is None else ""
            start = next(self._new_ids)
            yield self._statement(start, [self._names.short(source) + where], "tag")
        silent = style == "order" or isinstance(value.type, UnknownType | FuncType)
        text = "" if silent else self._edge_label(value)
        edge = self._edge(start, self._ids[user], style, text)
        if span is None and not self._is_large:
            self._outside.append(edge)
        else:
            yield edge

    def _graph_edge(
        self, user: Place, value: SSAValue, graph: GraphOp
    ) -> Iterator[str]:
        """From a node to the cluster of `graph`, or to a stand-in for it."""
        called = isinstance(user, CallOp) and self._wiring.origin(user.callee) is value
        start, style = self._ids[user], "call" if called else "function"
        if graph in self._clusters and not (
            self._is_large and graph in self._mentioned
        ):
            self._mentioned.add(graph)
            end = self._ids[graph]
            border = "" if graph_of(user) is graph else f"lhead=cluster_{end}"
            self._outside.append(self._edge(start, end, style, extra=border))
        else:
            end = next(self._new_ids)
            yield self._statement(end, [self._names.short(graph)], "graph")
            yield self._edge(start, end, style)

    def _edge(
        self, start: str, end: str, style: str, text: str = "", extra: str = ""
    ) -> str:
        return self._statement(
            f"{start} -> {end}", [text] if text else [], style, extra
        )

    def _statement(
        self, subject: str, lines: list[str], style: str, extra: str = ""
    ) -> str:
        self._used_styles.add(style)
        label = f"label={_quoted(*lines)}" if lines else ""
        attributes = ", ".join(filter(None, (label, _STYLES[style], extra)))
        return f"  {subject} [{attributes}];\n"


def _edge_label(value: SSAValue) -> str:
    return shorten(f" {type_text(value.type)}", _WIDTH)


def _rows(needs: dict[Place, list[Place]]) -> dict[Place, int]:
    """About the row that each node will be in.

    One with fewer than two operands, such as a weight or a Load, sinks to its user.
    """
    rows: dict[Place, int] = {}
    for place, sources in needs.items():
        rows[place] = 1 + max((rows[source] for source in sources), default=-1)
    first_use: dict[Place, int] = {}
    for place in reversed(needs):
        if len(needs[place]) < 2 and place in first_use:
            rows[place] = first_use[place] - 1
        for source in needs[place]:
            first_use[source] = min(rows[place], first_use.get(source, rows[place]))
    return rows


def _quoted(*lines: str, width: int = _WIDTH) -> str:
    """A label that Graphviz shows as it is, though it knows escapes and entities."""
    escaped = (
        shorten(visible(line), width)
        .replace("\\", "\\\\")
        .replace('"', '\\"')
        .replace("&", "&amp;")
        for line in lines
    )
    return '"' + "\\n".join(escaped) + '"'
