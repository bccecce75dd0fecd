"""The layers of a whole module, where one scope alone would mislead."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import cached_property

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import BlockArgument, Operation

from ..module import defined_graphs, entry_of
from ..sources import Place, graph_of
from ..types import RefType
from ..weights import frozen_names, weight_name
from .displaced import displaced_nodes
from .gradients import forward_nodes
from .scopes import Path, Scope, common_path, phase_of, scope_of

_OUTERMOST = Scope((), (), "forward")


class Layers:
    """Gives nodes their layers. It looks through a module once, so keep it for many."""

    def __init__(self) -> None:
        self._networks: dict[Operation | None, _Network] = {}

    def of(self, place: Place) -> str | None:
        """None for what the outermost cell does itself, and where there is no scope."""
        if isinstance(place, BlockArgument):
            if not isinstance(place.type, RefType):
                return None
            return weight_name(place).rpartition(".")[0] or None
        if (scope := scope_of(place)) is None or scope == _OUTERMOST:
            return None
        network = self._network(place)
        path = network.path_of(place)
        for wrapper in network.wrappers:
            if path[:1] != (wrapper,):
                break
            path = path[1:]
        return ".".join(path) or None

    def forward_of(self, place: Place) -> Place:
        """The node whose gradient `place` computes, if the file tells; else `place`.

        It has the right source lines, which the gradient may not.
        """
        if phase_of(place) != "backward" or not isinstance(place, Operation):
            return place
        candidates = self._network(place).forward.get(place, ())
        return candidates[0] if len(candidates) == 1 else place

    def _network(self, place: Place) -> _Network:
        graph = graph_of(place)
        module = None if graph is None else graph.parent_op()
        if module not in self._networks:
            is_module = isinstance(module, ModuleOp)
            self._networks[module] = _Network(module if is_module else ModuleOp([]))
        return self._networks[module]


class _Network:
    """What only the whole module tells of its layers."""

    def __init__(self, module: ModuleOp) -> None:
        self._module = module
        self._entry, self._graphs = entry_of(module), defined_graphs(module).values()
        self._nodes = [op for graph in self._graphs for op in graph.nodes()]
        self._shared: dict[int, Path] = {}

    def path_of(self, op: Operation) -> Path:
        """A gradient that may belong to several layers is in the one around them."""
        if phase_of(op) != "backward" or not (candidates := self.forward.get(op)):
            return self._own_path(op)
        if id(candidates) not in self._shared:
            self._shared[id(candidates)] = common_path(map(self._own_path, candidates))
        return self._shared[id(candidates)]

    def _own_path(self, op: Operation) -> Path:
        scope = scope_of(op)
        return self.displaced.get(op, () if scope is None else scope.path)

    @cached_property
    def forward(self) -> dict[Operation, Sequence[Operation]]:
        return forward_nodes(self._nodes)

    @cached_property
    def displaced(self) -> dict[Operation, Path]:
        return {
            op: path
            for graph in self._graphs
            for op, path in displaced_nodes(graph, self.wrappers)
        }

    @cached_property
    def wrappers(self) -> Path:
        """The outer cells that the names of the weights leave out, outermost first.

        A training step of the user's own holds the network as `net`, say, while its
        weights are still `head.bias` and not `net.head.bias`.
        """
        parameters = self._entry.parameters if self._entry else ()
        names = [*map(weight_name, parameters), *frozen_names(self._module)]
        first_cells = {name.partition(".")[0] for name in names if "." in name}
        paths = {scope.path for scope in map(scope_of, self._nodes) if scope}
        return _common_lead(paths, first_cells)


def _common_lead(paths: Collection[Path], first_cells: Collection[str]) -> Path:
    """The shortest lead of `paths` to one of `first_cells`, if there is just one."""
    leads = {
        path[:depth]
        for path in paths
        for depth, cell in enumerate(path)
        if cell in first_cells
    }
    depth = min(map(len, leads), default=0)
    shortest = [lead for lead in leads if len(lead) == depth]
    return shortest[0] if len(shortest) == 1 else ()
