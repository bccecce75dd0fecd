"""Draws graphs and layers as clusters, and nodes and folded layers as boxes."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import count, pairwise
from typing import IO, TypeAlias

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import BlockArgument, Operation, SSAValue

from ...dialect import (
    CallOp,
    FuncType,
    GraphOp,
    ReturnOp,
    UnknownType,
    UpdateStateOp,
    marker_of,
)
from ...dialect.labels import shorten, type_text
from ...dialect.names import Names, arguments_of, looked_up, operation_name, place_of
from ...dialect.sources import Place, graph_of, shown_line
from ...dialect.types import is_monad
from ..grouping import Group, group_by_layer
from ..wiring import Wiring, call_stack
from .style import CLUSTER, HEADER, LAYER, LEGEND, STYLES, WIDTH, quoted

_MAX_ROW = 8
"""How many parameters and other first nodes are put in one row."""

_MAX_CLUSTERED = 600
"""A picture of more boxes gets no clusters for its layers, as they slow Graphviz."""

_SMALL, _MAX_SPAN = 100, 6
"""A picture of more nodes than `_SMALL` has no edge across more than `_MAX_SPAN` rows,
and none between graphs but the first to each. Such edges hide the rest, and Graphviz
takes minutes to route them, so a tag with the operand's name takes their place."""


@dataclass(eq=False)
class _FoldedLayer:
    """One box for all the nodes and weights that a graph has in a layer."""

    group: Group
    members: list[Place]


_Box: TypeAlias = Place | _FoldedLayer


def print_dot(
    module: ModuleOp,
    stream: IO[str],
    *,
    dead: Collection[Operation] = (),
    shown: Collection[Place] | None = None,
    focus: Collection[Place] = (),
    depth: int | None = None,
) -> None:
    """Draws the nodes and parameters in `shown`, or all, with each graph as a cluster.

    Those in `dead` are grey, and those in `focus` have a double border. With a `depth`,
    each layer of that depth or with none inside it is one box, and what only orders
    effects is left out.
    """
    stream.writelines(_Picture(module, dead, shown, focus, depth).statements())


class _Picture:
    def __init__(
        self,
        module: ModuleOp,
        dead: Collection[Operation],
        shown: Collection[Place] | None,
        focus: Collection[Place],
        depth: int | None,
    ) -> None:
        self._wiring = Wiring(module, state=depth is None)
        self._names = Names(in_owner=True)
        self._groups = group_by_layer(self._wiring, self._names.layers)
        self._dead, self._focus, self._stack = set(dead), set(focus), call_stack(module)
        self._new_ids = (f"n{number}" for number in count())
        self._boxes: dict[Place, _Box] = {}
        self._ids: dict[_Box, str] = {}
        self._clusters: dict[GraphOp, list[_Box]] = {}
        wanted = None if shown is None else set(shown)
        for graph in self._wiring.graphs.values():
            places = self._wiring.places(graph)
            if kept := [place for place in places if wanted is None or place in wanted]:
                boxes = self._clusters[graph] = self._fold(kept, depth)
                self._ids.update(zip((graph, *boxes), self._new_ids, strict=False))
        self._is_large = len(self._ids) > _SMALL
        # Once for each value, as a wide tuple has a long text and many readers.
        self._operand_text = cache(self._names.operand)
        self._edge_label = cache(_edge_label)
        self._used_styles: set[str] = set()
        self._mentioned: set[GraphOp] = set()
        self._outside: list[str] = []
        """Statements that would pull another graph's node into the open cluster."""

    def statements(self) -> Iterator[str]:
        yield HEADER
        for graph in self._clusters:
            yield f"  subgraph cluster_{self._ids[graph]} {{\n"
            yield f"  label={quoted(self._names.short(graph))}; {CLUSTER}\n"
            yield from self._cluster(graph)
            yield "  }\n"
        yield from self._outside
        for caller, callee in pairwise(self._stack):
            if caller in self._ids and callee in self._ids:
                yield self._edge(self._ids[caller], self._ids[callee], "stack")
        legend = [text for style, text in LEGEND.items() if style in self._used_styles]
        rows = ["    ".join(legend[i : i + 4]) for i in range(0, len(legend), 4)]
        yield f"  label={quoted(*rows, width=200)};\n"
        yield '  fontsize=9; fontcolor="#555555";\n}\n'

    def _fold(self, places: list[Place], depth: int | None) -> list[_Box]:
        folded: dict[Group, _FoldedLayer] = {}
        paths = {self._groups[place].path for place in places}
        outer = {()} | {path[:end] for path in paths for end in range(len(path))}
        for place in places:
            group = self._groups[place]
            is_open = group.path in outer and len(group.path) < (depth or 0)
            if depth is None or is_open or _is_marked(place):
                self._boxes[place] = place
            else:
                group = group.up_to(depth)
                layer = folded.setdefault(group, _FoldedLayer(group, []))
                layer.members.append(place)
                self._boxes[place] = layer
        return list(dict.fromkeys(self._boxes[place] for place in places))

    def _inputs(self, box: _Box) -> dict[tuple[SSAValue, _Box], Place]:
        """Each value that reaches `box` with the box that gives it, and its user.

        Of the values between two folded layers, the first stands for all. A weight in a
        folded layer has no edges.
        """
        inputs: dict[tuple[SSAValue, _Box], Place] = {}
        joined: set[_Box] = {box}
        for user in box.members if isinstance(box, _FoldedLayer) else [box]:
            for value, place in self._wiring.inputs(user):
                source = self._boxes.get(place, place)
                is_folded_weight = source is not place and place is value
                if source not in joined and not is_folded_weight:
                    inputs.setdefault((value, source), user)
                    if isinstance(source, _FoldedLayer):
                        joined.add(source)
        return inputs

    def _cluster(self, graph: GraphOp) -> Iterator[str]:
        boxes = self._clusters[graph]
        inputs = {box: self._inputs(box) for box in boxes}
        needs = {box: [s for _, s in inputs[box] if s in inputs] for box in boxes}
        rows, first = _rows(needs), [box for box in boxes if not needs[box]]
        yield from self._in_layers(boxes)
        # Calls aim at an invisible point above the first nodes.
        top = self._ids[graph]
        yield f"  {top} [shape=point, style=invis, height=0.01];\n"
        for box in first if len(first) <= _MAX_ROW else first[:1]:
            yield f"  {top} -> {self._ids[box]} [style=invis, weight=4];\n"
        for box in boxes:
            for (value, source), user in inputs[box].items():
                if isinstance(source, GraphOp):
                    yield from self._graph_edge(user, value, source)
                elif source in self._ids:
                    span = rows[box] - rows[source] if source in rows else None
                    yield from self._value_edge(user, value, span)

    def _in_layers(self, boxes: list[_Box]) -> Iterator[str]:
        """The boxes, inside a cluster for each layer around them."""
        if len(self._ids) > _MAX_CLUSTERED:
            yield from map(self._box, boxes)
            return
        around = {box: self._layers_around(box) for box in boxes}
        opened: list[Group] = []
        for box in sorted(boxes, key=lambda box: around[box]):
            while opened != around[box][: len(opened)]:
                opened.pop()
                yield "  }\n"
            for group in around[box][len(opened) :]:
                opened.append(group)
                yield f"  subgraph cluster_{next(self._new_ids)} {{\n"
                yield f"  label={quoted(group.name)}; {LAYER}\n"
            yield self._box(box)
        yield "  }\n" * len(opened)

    def _layers_around(self, box: _Box) -> list[Group]:
        """The outermost first."""
        if isinstance(box, _FoldedLayer):
            group, deepest = box.group, len(box.group.path) - 1
        else:
            group = self._groups[box]
            deepest = len(group.path)
        return [group.up_to(depth) for depth in range(1, deepest + 1)]

    def _box(self, box: _Box) -> str:
        if not isinstance(box, _FoldedLayer):
            return self._node(box)
        nodes = [place for place in box.members if isinstance(place, Operation)]
        counts = Counter(map(operation_name, nodes)).most_common()
        kinds = ", ".join(f"{name} x{n}" if n > 1 else name for name, n in counts)
        style = "dead" if nodes and self._dead.issuperset(nodes) else "layer"
        border = "" if self._focus.isdisjoint(box.members) else "peripheries=2"
        return self._statement(self._ids[box], [box.group.name, kinds], style, border)

    def _id_of(self, place: Place) -> str:
        return self._ids[self._boxes[place]]

    def _node(self, place: Place) -> str:
        lines, style = [self._names.label(place)], "parameter"
        if not isinstance(place, BlockArgument):
            style = self._style(place)
            values = [*map(self._wiring.origin, arguments_of(place)[:12])]
            operands = ", ".join(shorten(self._operand_text(v), 24) for v in values)
            source = shown_line(self._names.layers.forward_of(place))
            if isinstance(place, ReturnOp):
                lines, source = [f"return {operands}"], None
            elif values and not looked_up(place):
                one_edge = len(values) == 1 and place_of(values[0]) in self._boxes
                lines += [] if one_edge else [f"({operands})"]
            if source is not None:
                file = re.split(r"[/\\]", source.file)[-1]
                lines.append(f"{file}:{source.line}")
            if style == "failing":
                lines.append("FAILS HERE")
        border = "peripheries=2" if place in self._focus else ""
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
        start = self._id_of(source)
        if self._is_large and (span is None or abs(span) > _MAX_SPAN):
            where = f" of {self._names.graph(source)}" if span is None else ""
            start, box = next(self._new_ids), self._boxes[source]
            is_folded = isinstance(box, _FoldedLayer)
            name = box.group.name if is_folded else self._names.short(source)
            yield self._statement(start, [name + where], "tag")
        silent = style == "order" or isinstance(value.type, UnknownType | FuncType)
        text = "" if silent else self._edge_label(value)
        edge = self._edge(start, self._id_of(user), style, text)
        if span is None and not self._is_large:
            self._outside.append(edge)
        else:
            yield edge

    def _graph_edge(
        self, user: Place, value: SSAValue, graph: GraphOp
    ) -> Iterator[str]:
        """From a node to the cluster of `graph`, or to a stand-in for it."""
        called = isinstance(user, CallOp) and self._wiring.origin(user.callee) is value
        start, style = self._id_of(user), "call" if called else "function"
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
        label = f"label={quoted(*lines)}" if lines else ""
        attributes = ", ".join(filter(None, (label, STYLES[style], extra)))
        return f"  {subject} [{attributes}];\n"


def _is_marked(place: Place) -> bool:
    return isinstance(place, Operation) and marker_of(place) is not None


def _edge_label(value: SSAValue) -> str:
    return shorten(f" {type_text(value.type)}", WIDTH)


def _rows(needs: dict[_Box, list[_Box]]) -> dict[_Box, int]:
    """About the row that each node will be in.

    One with fewer than two operands, such as a weight or a Load, sinks to its user.
    """
    rows: dict[_Box, int] = {}
    for place, sources in needs.items():
        rows[place] = 1 + max((rows.get(source, -1) for source in sources), default=-1)
    first_use: dict[_Box, int] = {}
    for place in reversed(needs):
        if len(needs[place]) < 2 and place in first_use:
            rows[place] = first_use[place] - 1
        for source in needs[place]:
            first_use[source] = min(rows[place], first_use.get(source, rows[place]))
    return rows
