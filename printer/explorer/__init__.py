"""A program as graphs of Google's Model Explorer, whose namespaces are the layers."""

from collections.abc import Iterator, Mapping

from model_explorer import graph_builder as explorer
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import BlockArgument, Operation

from ...dialect import ApplyOp, GraphOp, ReturnOp
from ...dialect.labels import shorten, type_text, value_text
from ...dialect.layers import phase_of
from ...dialect.module import defined_graphs, entry_of
from ...dialect.names import Names, arguments_of, given_name, operation_name
from ...dialect.sources import Place, graph_of, shown_line, users_line
from ..grouping import Group, group_by_layer
from ..visible import visible
from ..wiring import Wiring

_WIDTH = 400
"""How many characters a text in the side panel may have."""


class ExplorerGraphs:
    """With `state`, monads and the nodes that only order effects are shown too."""

    def __init__(self, module: ModuleOp, *, state: bool = False) -> None:
        self._wiring = Wiring(module, state=state)
        self._names = Names(in_owner=True)
        self._groups = group_by_layer(self._wiring, self._names.layers)
        entry = entry_of(module)
        graphs = defined_graphs(module).values()
        self._graphs = sorted(graphs, key=lambda graph: graph is not entry)

    def id_of(self, place: Place) -> str:
        """A graph's name, or `%3` within its graph."""
        return visible(self._names.short(place))

    def shows(self, place: Place) -> bool:
        return place in self._groups

    def build(self, colours: Mapping[Place, str]) -> list[explorer.Graph]:
        """The entry first. `colours` has the background of some nodes."""
        layout = explorer.LayoutConfigs(keepLayersWithASingleChild=True)
        return [
            explorer.Graph(
                self.id_of(graph),
                list(self._nodes(graph, colours)),
                layoutConfigs=layout,
            )
            for graph in self._graphs
        ]

    def _nodes(
        self, graph: GraphOp, colours: Mapping[Place, str]
    ) -> Iterator[explorer.GraphNode]:
        free_variables: dict[Place, str] = {}
        for place in self._wiring.places(graph):
            node = self._node(place, self.id_of(place), self._groups[place])
            if place in colours:
                node.style = explorer.GraphNodeStyle(backgroundColor=colours[place])
            for index, (_, source) in enumerate(self._wiring.inputs(place)):
                if isinstance(source, GraphOp):
                    if not source.is_declaration:
                        node.subgraphIds.append(self.id_of(source))
                elif self.shows(source):
                    start = self.id_of(source)
                    if graph_of(source) is not graph:
                        start = visible(self._names.full(source))
                        free_variables[source] = start
                    edge = explorer.IncomingEdge(start, targetNodeInputId=str(index))
                    node.incomingEdges.append(edge)
            yield node
        for place, id in free_variables.items():
            yield self._node(place, id, Group(("free variables",)))

    def _node(self, place: Place, id: str, group: Group) -> explorer.GraphNode:
        node = explorer.GraphNode(id, _text(self._label(place)), _namespace(group))
        node.attrs = [
            explorer.KeyValue(_text(key), _text(value))
            for key, value in self._facts(place)
            if value
        ]
        for value in [place] if isinstance(place, BlockArgument) else place.results:
            shape = explorer.KeyValue("shape", _text(type_text(value.type)))
            node.outputsMetadata.append(explorer.MetadataItem("0", [shape]))
        return node

    def _label(self, place: Place) -> str:
        if isinstance(place, BlockArgument):
            return given_name(place) or self._names.short(place)
        return "return" if isinstance(place, ReturnOp) else operation_name(place)

    def _facts(self, place: Place) -> Iterator[tuple[str, str | None]]:
        """What the side panel shows."""
        forward = self._names.layers.forward_of(place)
        if source := users_line(forward) or shown_line(forward):
            yield "source", f"{source}: {(source.text or '').strip()}".rstrip(": ")
        yield "layer", self._names.layers.of(place)
        yield "phase", phase_of(place)
        yield "name", given_name(place)
        if isinstance(place, Operation):
            values = map(self._wiring.origin, arguments_of(place))
            yield "operands", ", ".join(map(self._names.operand, values))
        if isinstance(place, ApplyOp):
            for key, value in place.primitive.attrs.items():
                yield key, value_text(value)


def _namespace(group: Group) -> str:
    """A top layer's gradient is a namespace beside it, so that edges point one way."""
    top = [group.up_to(1).name] if group.path else []
    return _text("/".join([*top, *group.path[1:]]))


def _text(text: str) -> str:
    return shorten(visible(text), _WIDTH)
