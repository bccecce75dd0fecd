"""Which layer of the user's network a node belongs to, as its scope records it.

The scope `Default/layer3-SequentialCell/1-BasicBlock/conv2-Conv2d` is the layer
`layer3.1.conv2`: each cell is `attribute-Class`, and the attributes make the name. That
is how the user's parameters spell it, so the cells that wrap a network for training or
for mixed precision are left out.
"""

import re
from collections.abc import Collection
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import BlockArgument

from .graph import GraphOp
from .module import entry_of
from .provenance import Provenance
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
        self._wrappers: dict[ModuleOp, tuple[str, ...]] = {}

    def of(self, place: Place) -> str | None:
        """None for what the outermost cell does itself, and where there is no scope."""
        if isinstance(place, BlockArgument):
            is_weight = isinstance(place.type, RefType)
            return (
                (weight_name(place).rpartition(".")[0] or None) if is_weight else None
            )
        if (scope := _scope_of(place)) is None or not scope.path:
            return None
        path = scope.path
        for wrapper in self._wrappers_around(place):
            if path[:1] != (wrapper,):
                break
            path = path[1:]
        return ".".join(path) or None

    def _wrappers_around(self, place: Place) -> tuple[str, ...]:
        graph = graph_of(place)
        module = None if graph is None else graph.parent_op()
        if not isinstance(module, ModuleOp):
            return ()
        if module not in self._wrappers:
            self._wrappers[module] = _users_wrappers(module)
        return self._wrappers[module]


def _users_wrappers(module: ModuleOp) -> tuple[str, ...]:
    """The outer cells that the names of the weights leave out, outermost first.

    A training step of the user's own holds the network as `net`, say, while its weights
    are still `head.bias` and not `net.head.bias`.
    """
    entry = entry_of(module)
    names = [] if entry is None else map(weight_name, entry.parameters)
    first_cells = {name.partition(".")[0] for name in names if "." in name}
    if not first_cells:
        return ()
    scopes = {
        Provenance.of(op.location).scope
        for graph in module.ops
        if isinstance(graph, GraphOp)
        for op in graph.nodes()
    }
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
