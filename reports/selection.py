"""Finds the node or graph that a person means."""

import re
from collections.abc import Iterable, Iterator, Sequence

from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import DiagnosticException

from ..dialect import ApplyOp, GraphOp, Provenance, ReturnOp
from ..dialect.module import defined_graphs
from ..dialect.sources import Place
from ..printer.labels import Names, is_node
from .report import Site, source_lines

_MAX_CANDIDATES = 30
_BY_NAME = "GRAPH:%N, a debug name or a primitive"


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


def find_node(module: ModuleOp, name: str, *, graph: str | None = None) -> Place:
    """The node or parameter that `GRAPH:%N`, a debug name or `file.py:LINE` means.

    Failing those, `name` may be a primitive. With `graph`, only that graph is searched.
    """
    graphs = _held(module) if graph is None else [find_graph(module, graph)]
    head, _, tail = name.rpartition(":")
    found = _places_called(graphs, name)
    if not found and head:
        named = _graphs_called(graphs, head)
        found = _printed_in(graphs, named, tail) or _places_called(named, tail)
    if not found and head and re.fullmatch(r"[0-9]{1,9}", tail):
        if not any(map(source_lines, _places(graphs))):
            raise SelectionError(f"there are no source lines here; give {_BY_NAME}")
        found = _nodes_at(graphs, head, int(tail))
    if not found:
        found = _nodes_applying(_graphs_called(graphs, head) if head else graphs, tail)
    # A return has the name and the line of its value.
    found = [place for place in found if not isinstance(place, ReturnOp)] or found
    if len(found) == 1:
        return found[0]
    if found:
        names = Names()
        candidates = [str(Site.of(place, names)) for place in found]
        raise SelectionError(f"'{name}' fits {len(found)} nodes:", candidates)
    raise SelectionError(f"no node is called '{name}'; give file.py:LINE, {_BY_NAME}")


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


def _nodes_at(graphs: list[GraphOp], file: str, line: int) -> list[Place]:
    """The nodes with that line in their trail. `file` is any tail of its path."""

    def path(text: str) -> str:
        return "/" + text.replace("\\", "/").removeprefix("./").lstrip("/")

    return [
        place
        for place in _places(graphs)
        if any(
            source.line == line and path(source.file).endswith(path(file))
            for source in source_lines(place)
        )
    ]
