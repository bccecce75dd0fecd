"""Which layer of the user's network a node belongs to, as its scope records it.

The scope `Default/layer3-SequentialCell/1-BasicBlock/conv2-Conv2d` is the layer
`layer3.1.conv2`: each cell is `attribute-Class`, and the attributes make the name. That
is how the user's parameters spell it, so the cells that wrap a network for training or
for mixed precision are left out.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple, TypeAlias

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import BlockArgument, Operation

from .module import entry_of, graphs_of
from .provenance import FORWARD_ID, NODE_ID, Provenance
from .sources import Place, graph_of, shown_at
from .types import RefType

Phase: TypeAlias = Literal["forward", "backward", "optimiser"]

_CELL = re.compile(r"(.+)-(?!op\d+$)([^\W\d]\w*)")
"""`conv2-Conv2d`, but not a node's own name, `Conv2D-op3`."""

_WRAPPER_CLASS = re.compile(
    r"_?(TrainOneStep\w*Cell|With(Loss|Grad|Eval)Cell|VirtualDatasetCell"
    r"|TrainPipeline\w*Cell|DataWrapper)"
)
_WRAPPED = "_backbone"
"""The attribute under which MindSpore's wrappers hold what they wrap."""

_OPTIMISER_CLASS = re.compile(
    r"Adam\w*|Ada(delta|grad|Max|Factor)|Adamax|[NR]Adam|A?SGD|Momentum|RMS[Pp]rop"
    r"|Rprop|FTRL|Lamb|LARS|LazyAdam|ProximalAdagrad|\w*Optimizer"
)


class _Scope(NamedTuple):
    path: tuple[str, ...]
    phase: Phase


@lru_cache(maxsize=1 << 14)
def _parse(scope: str) -> _Scope:
    path: list[str] = []
    phase: Phase = "backward" if scope.startswith("Gradients/") else "forward"
    for part in scope.split("/"):
        if part == "Default":
            path.clear()
        elif cell := _CELL.fullmatch(part):
            attribute, cell_class = cell.groups()
            if attribute == "optimizer" or _OPTIMISER_CLASS.fullmatch(cell_class):
                phase = "optimiser"
            if attribute != _WRAPPED and not _WRAPPER_CLASS.fullmatch(cell_class):
                path.append(attribute)
    return _Scope(tuple(path), phase)


def _scope_of(place: Place) -> _Scope | None:
    scope = Provenance.of(place.location).scope
    if scope is None:
        scope = Provenance.of(shown_at(place).location).scope
    return None if scope is None else _parse(scope)


def phase_of(place: Place) -> Phase | None:
    """Which part of a training step it is in, or None if the file gives no scope."""
    scope = _scope_of(place)
    return None if scope is None else scope.phase


def weight_name(parameter: BlockArgument) -> str:
    """The key that a checkpoint has for it, such as `layer3.1.conv2.weight`."""
    if isinstance(parameter.type, RefType) and parameter.type.key.data:
        return parameter.type.key.data
    return Provenance.of(parameter.location).name


def is_within(layer: str | None, pattern: str) -> bool:
    """Whether `layer`, or a layer around it, fits a name or a pattern as `layer*.0`."""
    parts = [] if layer is None else layer.split(".")
    around = (".".join(parts[:length]) for length in range(len(parts), 0, -1))
    return any(name == pattern or fnmatchcase(name, pattern) for name in around)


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
        if (scope := _scope_of(self.forward_of(place))) is None or not scope.path:
            return None
        path = scope.path
        for wrapper in self._network(place).wrappers:
            if path[:1] != (wrapper,):
                break
            path = path[1:]
        return ".".join(path) or None

    def forward_of(self, place: Place) -> Place:
        """The node whose gradient `place` computes, if the file tells; else `place`.

        MindSpore 2.x builds the gradient of a primitive once, and every copy keeps the
        scope and source lines of the first. Only the forward node has the right ones.
        """
        if (id := Provenance.of(place.location).extra(FORWARD_ID)) is None:
            return place
        return self._network(place).by_id.get(id, place)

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
        self._entry = entry_of(module)
        self._nodes = {
            op: Provenance.of(op.location)
            for graph in graphs_of(module).values()
            for op in graph.nodes()
        }

    @cached_property
    def by_id(self) -> dict[str, Operation]:
        """The forward nodes. An id that nodes of several scopes share is left out."""
        sharing: dict[str, list[Operation]] = defaultdict(list)
        for op, provenance in self._nodes.items():
            if (id := provenance.extra(NODE_ID)) and phase_of(op) == "forward":
                sharing[id].append(op)
        return {
            id: ops[0]
            for id, ops in sharing.items()
            if len({_scope_of(op) for op in ops}) == 1
        }

    @cached_property
    def wrappers(self) -> tuple[str, ...]:
        """The outer cells that the names of the weights leave out, outermost first.

        A training step of the user's own holds the network as `net`, say, while its
        weights are still `head.bias` and not `net.head.bias`.
        """
        names = map(weight_name, self._entry.parameters if self._entry else ())
        first_cells = {name.partition(".")[0] for name in names if "." in name}
        scopes = {provenance.scope for provenance in self._nodes.values()}
        paths = {_parse(scope).path for scope in scopes if scope is not None}
        return _common_lead(paths, first_cells)


def _common_lead(
    paths: Collection[tuple[str, ...]], first_cells: Collection[str]
) -> tuple[str, ...]:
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
