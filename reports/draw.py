"""Pictures of a program, or of a part of it."""

import heapq
import re
from collections import defaultdict
from dataclasses import asdict, dataclass
from io import StringIO
from itertools import count
from typing import IO

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import DiagnosticException
from xdsl.utils.target import Target

from ..dialect import GraphOp
from ..dialect.sources import Place
from ..printer.dot import print_dot
from ..printer.wiring import Wiring
from ..transforms.analysis.selection import find_graph, find_nodes
from ..transforms.dce.explanation import dead_nodes

_NEIGHBOURS = 24
"""How many nodes are drawn around a node, unless the caller says."""

_MAX_EDGES = 5000
"""The largest picture that is laid out."""


class RenderError(DiagnosticException):
    """Graphviz is absent, has failed, or would take too long."""


def draw(
    module: ModuleOp,
    *,
    graph: str | None = None,
    around: str | None = None,
    nodes: int | None = None,
    depth: int | None = None,
) -> str:
    """`module` in Graphviz's language.

    `graph` keeps one graph. `around` keeps those that it names and the nearest others,
    up to `nodes`. Both are written as for `anf draw`. `depth` folds each layer of that
    depth into one box.
    """
    wiring = Wiring(module)
    graphs = [find_graph(module, graph)] if graph else wiring.graphs.values()
    shown = [place for each in graphs for place in wiring.places(each)]
    focus = [] if around is None else find_nodes(module, around, graph=graph)
    if focus:
        size = nodes or len(focus) - 1 + _NEIGHBOURS
        shown = _nearest(wiring, shown, focus, size)
    stream = StringIO()
    dead = dead_nodes(module)
    print_dot(module, stream, dead=dead, shown=shown, focus=focus, depth=depth)
    return stream.getvalue()


def _nearest(
    wiring: Wiring, places: list[Place], focus: list[Place], size: int
) -> list[Place]:
    """A step costs a node's degree, so that a hub's many neighbours come last."""
    neighbours: dict[Place, list[Place]] = defaultdict(list)
    allowed = set(places)
    for place in places:
        for _, source in wiring.inputs(place):
            if isinstance(source, GraphOp) and not source.is_declaration:
                source = source.return_op
            if source in allowed:
                neighbours[place].append(source)
                neighbours[source].append(place)
    found: dict[Place, None] = {}
    order = count()
    queue = [(0, next(order), place) for place in focus]
    centre = set(focus)
    while queue and len(found) < size:
        cost, _, place = heapq.heappop(queue)
        if place not in found:
            found[place] = None
            cost += 0 if place in centre else len(neighbours[place])
            for other in neighbours[place]:
                heapq.heappush(queue, (cost, next(order), other))
    return list(found)


def render(dot: str, format: str) -> bytes:
    """The picture as `svg`, `png` or `pdf`, laid out by Graphviz's `dot` program."""
    if (edges := len(re.findall(r"(?m)^ *n\d+ -> ", dot))) > _MAX_EDGES:
        raise RenderError(
            f"the picture has {edges:,} edges, and Graphviz takes minutes for more than"
            f" {_MAX_EDGES:,}: fold layers with --depth, draw a part with --graph or"
            " --around, or write a .dot"
        )
    import graphviz

    try:
        return graphviz.pipe("dot", format, dot.encode(), quiet=True)
    except graphviz.ExecutableNotFound:
        raise RenderError(
            f"a .{format} needs the program `dot`: install Graphviz (apt install"
            " graphviz, brew install graphviz, or graphviz.org), or write a .dot file"
        ) from None
    except graphviz.CalledProcessError as error:
        cause = error.stderr.decode(errors="replace").strip()[-300:]
        raise RenderError(f"Graphviz failed: {cause or error.returncode}") from None


@dataclass(frozen=True)
class AnfDotTarget(Target):
    """Prints a picture in Graphviz's language. The options are those of `draw`."""

    name = "anf-dot"

    graph: str | None = None
    around: str | None = None
    nodes: int | None = None
    depth: int | None = None

    def emit(self, ctx: Context, module: ModuleOp, output: IO[str]) -> None:
        output.write(draw(module, **asdict(self)))
