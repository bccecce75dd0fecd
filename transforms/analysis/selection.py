"""Finds the nodes or the graph that a person means."""

import re
from collections.abc import Iterable, Iterator, Sequence

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.utils.exceptions import DiagnosticException

from ...dialect import (
    ApplyOp,
    GraphOp,
    LoadOp,
    MakeTupleOp,
    Provenance,
    ReturnOp,
    StructuralOp,
    TupleGetItemOp,
    UpdateStateOp,
)
from ...dialect.layers import Layers, is_within, phase_of
from ...dialect.module import defined_graphs
from ...dialect.names import Names, is_node
from ...dialect.sources import Place, shown_line, source_lines

_MAX_CANDIDATES = 30
_BY_NAME = "GRAPH:%N, a debug name, a primitive or a layer"


class SelectionError(DiagnosticException):
    """A name fits nothing, or fits each of `candidates`."""

    def __init__(self, problem: str, candidates: Sequence[str] = ()) -> None:
        self.candidates = tuple(candidates)
        listed = list(candidates[:_MAX_CANDIDATES])
        if len(candidates) > len(listed):
            listed.append(f"... and {len(candidates) - len(listed):,} more")
        super().__init__("\n  ".join((problem, *listed)))


def find_graph(module: ModuleOp, name: str) -> GraphOp:
    """The graph of that name, else the only one whose name holds `name`."""
    graphs = _held(module)
    found = _graphs_called(graphs, name)
    if len(found) == 1:
        return found[0]
    candidates = [Names().short(graph) for graph in found or graphs]
    if found:
        raise SelectionError(f"'{name}' fits {len(found)} graphs:", candidates)
    raise SelectionError(f"no graph is called '{name}'; there are:", candidates)


def find_nodes(module: ModuleOp, name: str, *, graph: str | None = None) -> list[Place]:
    """The nodes and parameters that `GRAPH:%N`, a debug name or `file.py:LINE` means.

    Failing those, `name` may be a primitive, a layer or a pattern of layers. With
    `graph`, only that graph is searched. Raises `SelectionError` if there are none.
    """
    graphs = _searched(module, graph)
    return _called(graphs, name) or _in_layer(graphs, name)


def find_results(module: ModuleOp, name: str) -> list[Place]:
    """As `find_nodes`, but a layer stands for its results."""
    graphs = _held(module)
    return _called(graphs, name) or _results_of(_in_layer(graphs, name))


def find_node(module: ModuleOp, name: str, *, graph: str | None = None) -> Place:
    """The one node or parameter that `name` means. A layer stands for its result."""
    graphs = _searched(module, graph)
    found = _called(graphs, name) or _results_of(_in_layer(graphs, name))
    if len(found) == 1:
        return found[0]
    names = Names()
    candidates = [_candidate(place, names) for place in found]
    raise SelectionError(f"'{name}' fits {len(found)} nodes:", candidates)


def is_at_line(place: Place, file: str, line: int | None = None) -> bool:
    """Whether that line is in its trail. `file` is any tail of the file's path."""

    def path(text: str) -> str:
        return "/" + text.replace("\\", "/").removeprefix("./").lstrip("/")

    return any(
        line in (None, source.line) and path(source.file).endswith(path(file))
        for source in source_lines(place)
    )


def _searched(module: ModuleOp, graph: str | None) -> list[GraphOp]:
    return _held(module) if graph is None else [find_graph(module, graph)]


def _candidate(place: Place, names: Names) -> str:
    text = f"{names.graph(place)}:{names.label(place)}"
    if layer := names.layers.of(place):
        text += f"  in {layer}"
    source = shown_line(place)
    return text if source is None else f"{text}  at {source}"


def _called(graphs: list[GraphOp], name: str) -> list[Place]:
    head, _, tail = name.rpartition(":")
    found = _places_called(graphs, name)
    if not found and head:
        named = _graphs_called(graphs, head)
        found = _printed_in(graphs, named, tail) or _places_called(named, tail)
    if not found and head and re.fullmatch(r"[0-9]{1,9}", tail):
        if not any(map(source_lines, _places(graphs))):
            raise SelectionError(f"there are no source lines here; give {_BY_NAME}")
        found = [p for p in _places(graphs) if is_at_line(p, head, int(tail))]
    if not found:
        found = _nodes_applying(_graphs_called(graphs, head) if head else graphs, tail)
    # A return has the name and the line of its value.
    return [place for place in found if not isinstance(place, ReturnOp)] or found


def _in_layer(graphs: list[GraphOp], pattern: str) -> list[Place]:
    layers = Layers()
    found: list[Place] = [
        op
        for graph in graphs
        for op in filter(is_node, graph.nodes())
        if is_within(layers.of(op), pattern)
    ]
    if not found:
        cause = f"no node is called '{pattern}'; give file.py:LINE, {_BY_NAME}"
        raise SelectionError(cause)
    return found


def _results_of(layer: list[Place]) -> list[Place]:
    """What a layer computes on the way forward, and hands to nodes outside it."""
    inside = set(layer)

    def is_result(op: Operation) -> bool:
        if isinstance(op, StructuralOp) and not isinstance(op, TupleGetItemOp):
            return False
        return phase_of(op) == "forward" and any(
            user not in inside and phase_of(user) in ("forward", None)
            for user in _readers(op)
        )

    results: list[Place] = [
        place for place in layer if isinstance(place, Operation) and is_result(place)
    ]
    return results or layer


def _readers(op: Operation) -> Iterator[Operation]:
    """Its users and those of its `Load`s, but for the ones that only order effects."""
    uses = list(op.results[0].uses)
    while uses:
        user = uses.pop().operation
        if isinstance(user, LoadOp):
            uses += user.result.uses
        elif not _only_orders(user):
            yield user


def _only_orders(op: Operation) -> bool:
    users = (
        [u.operation for u in op.result.uses] if isinstance(op, MakeTupleOp) else [op]
    )
    return all(isinstance(user, UpdateStateOp) for user in users)


def _held(module: ModuleOp) -> list[GraphOp]:
    return list(defined_graphs(module).values())


def _graphs_called(graphs: list[GraphOp], name: str) -> list[GraphOp]:
    name, names = name.removeprefix("@"), Names()
    if match := re.fullmatch(r"fg_([0-9]+)", name):
        by_id = [g for g in graphs if g.graph_name.endswith(f".{match[1]}")]
    else:
        by_id = []
    return (
        [graph for graph in graphs if names.short(graph) == name]
        or by_id
        or [
            graph
            for graph in graphs
            if re.sub(r"[._]\d+$", "", graph.graph_name) == name
        ]
        or [graph for graph in graphs if name in graph.graph_name]
    )


def _places(graphs: Iterable[GraphOp]) -> Iterator[Place]:
    for graph in graphs:
        yield from graph.parameters
        yield from filter(is_node, graph.nodes())
        yield graph.return_op


def _places_called(graphs: list[GraphOp], name: str) -> list[Place]:
    names = Names(in_owner=True)
    spellings = (name,) if name.isdigit() else (name, f"%{name}")
    return [
        place
        for place in _places(graphs)
        if names.short(place) in spellings
        or (name and name == Provenance.of(place.location).name)
    ]


def _nodes_applying(graphs: list[GraphOp], primitive: str) -> list[Place]:
    return [
        place
        for place in _places(graphs)
        if isinstance(place, ApplyOp) and place.primitive.prim_name == primitive
    ]


def _printed_in(graphs: list[GraphOp], inner: list[GraphOp], name: str) -> list[Place]:
    """The nodes of `graphs` that the dump prints as `name` in one of `inner`."""
    names = Names()
    wanted = {f"{names.short(graph)}:{name}" for graph in inner}
    return [place for place in _places(graphs) if names.full(place) in wanted]
