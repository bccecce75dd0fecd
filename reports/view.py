"""A program for the browser, with cost, dead nodes, a failure or a diff as colour."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias

from xdsl.dialects.builtin import ModuleOp

from ..dialect.labels import counted
from ..dialect.names import Names
from ..dialect.sources import Place, graph_of
from ..formats.extras import require
from ..printer.wiring import Wiring, call_stack
from ..transforms.dce.explanation import dead_nodes
from .cost import macs_by_node
from .diff import diff
from .report import Line, Report, Site

if TYPE_CHECKING:
    from model_explorer.graph_builder import Graph
    from model_explorer.node_data_builder import GraphNodeData

    from ..printer.explorer import ExplorerGraphs

Colouring: TypeAlias = Literal["cost", "dead", "failure"]

_COLOURS = {
    "dead": "#bdbdbd",
    "fails": "#ff8a80",
    "leads to the failure": "#ffd9d9",
    "added": "#a5e0a5",
    "changed": "#ffe082",
}
_CHEAPEST, _COSTLIEST = "#fff7e6", "#ff7a33"


@dataclass(frozen=True)
class View(Report):
    graphs: list[Graph]
    """In Model Explorer's own format, which is also the JSON of this report."""
    colouring: str | None
    node_data: dict[str, GraphNodeData]
    """For each graph, the values behind the colours. Folded layers sum them up."""

    def lines(self) -> Iterator[Line]:
        nodes = counted(sum(len(graph.nodes) for graph in self.graphs), "node")
        colours = f", coloured by {self.colouring}" if self.colouring else ""
        yield Line(f"{nodes} in {counted(len(self.graphs), 'graph')}{colours}")

    def to_json(self) -> str:
        graphs = [asdict(graph) for graph in self.graphs]
        return json.dumps({"label": "anf", "graphs": graphs})


def view(
    module: ModuleOp,
    *,
    colour: Colouring | None = None,
    before: ModuleOp | None = None,
    state: bool = False,
) -> View:
    """`module` for Model Explorer. It needs the extra `view`.

    Given an earlier program `before`, what was added and changed is coloured. Else
    `colour` chooses; by default it is the failure, if the file records one.
    """
    require("model_explorer", extra="view")
    from ..printer.explorer import ExplorerGraphs

    if colour is None and call_stack(module):
        colour = "failure"
    colouring = "diff" if before is not None else colour
    values = _changes(before, module) if before is not None else _values(module, colour)
    graphs = ExplorerGraphs(module, state=state)
    colours = {place: _COLOURS[v] for place, v in values.items() if isinstance(v, str)}
    return View(graphs.build(colours), colouring, _node_data(graphs, values))


def _values(module: ModuleOp, colour: Colouring | None) -> Mapping[Place, int | str]:
    values: dict[Place, int | str] = {}
    if colour == "cost":
        values.update(macs_by_node(module).items())
    elif colour == "dead":
        values.update((op, "dead") for op in dead_nodes(module))
    elif colour == "failure" and (stack := call_stack(module)):
        values.update((op, "leads to the failure") for op in stack)
        values[stack[-1]] = "fails"
    return values


def _changes(before: ModuleOp, after: ModuleOp) -> Mapping[Place, int | str]:
    difference, wiring, names = diff(before, after), Wiring(after), Names()
    kinds = dict.fromkeys(difference.added, "added")
    kinds |= {change.after: "changed" for change in difference.changed}
    return {
        place: kind
        for graph in wiring.graphs.values()
        for place in wiring.places(graph)
        if (kind := kinds.get(Site.of(place, names)))
    }


def _node_data(
    graphs: ExplorerGraphs, values: Mapping[Place, int | str]
) -> dict[str, GraphNodeData]:
    from model_explorer import node_data_builder as explorer

    gradient = [
        explorer.GradientItem(0, _CHEAPEST),
        explorer.GradientItem(1, _COSTLIEST),
    ]
    data: dict[str, GraphNodeData] = {}
    for place, value in values.items():
        if graphs.shows(place) and (graph := graph_of(place)) is not None:
            of_graph = data.setdefault(graphs.id_of(graph), explorer.GraphNodeData({}))
            # The page takes words as well as the numbers that the class declares.
            result = explorer.NodeDataResult(value)  # pyright: ignore[reportArgumentType]
            if isinstance(value, str):
                result.bgColor = _COLOURS[value]
            else:
                of_graph.gradient = gradient
            of_graph.results[graphs.id_of(place)] = result
    return data
