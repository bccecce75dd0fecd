"""A whole dump: its graphs, and the lines above and below them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ...dialect import (
    NONE,
    GraphOp,
    Provenance,
    StrAttr,
    entry_of,
    error_text_of,
    is_unclosed,
    to_python,
)
from ...dialect.version import spelled_versions
from ...formats import dat
from ...formats.dumps import ERROR_HEADING, meaning_lines
from ..layout import Layout
from .comments import graph_comments
from .escapes import fits_order_list, one_line
from .names import Names
from .statements import StatementPrinter

_RULE = "=" * 79


class FilePrinter:
    def __init__(
        self, layout: Layout, entry_only: bool, tags: Mapping[Operation, int]
    ) -> None:
        self._layout = layout
        entry = entry_of(layout.module)
        graphs = sorted(layout.graphs, key=lambda graph: graph is not entry)
        self._graphs = graphs[:1] if entry_only else graphs
        self._names = Names(layout, self._graphs)
        self.statements = StatementPrinter(layout, self._graphs, self._names, tags)

    def pieces(self) -> Iterator[str]:
        module = self._layout.module
        meaning = meaning_lines(module, spelled_versions(module))
        yield _above(module)
        for number, graph in enumerate(self._graphs, 1):
            yield from self._graph(graph, number)
        yield _below(module, len(self._graphs))
        yield from (f"\n{line}" for line in meaning)

    def _graph(self, graph: GraphOp, number: int) -> Iterator[str]:
        about, flags = graph.provenance, graph.flag_values
        for flag in dat.GRAPH_FLAGS:
            if flag in flags:
                yield f"{flag}: {int(to_python(flags[flag]) in (1, '1'))}\n"
        suffix = one_line(about.extra(dat.SUFFIX) or "")
        yield f"# [No.{number}] {self._names.graphs[graph.symbol]}{suffix}\n"
        yield graph_comments(about.trail)
        parent = self._parent(graph, about)
        parent = parent and f"[fg_{parent}]"
        yield f"funcgraph fg_{self._names.ids[graph.symbol]}{parent}(\n"
        yield from self._parameters(graph)
        yield "    ) {\n" if graph.parameters else ") {\n"
        yield from self.statements.lines(graph)
        yield "}\n"
        if (order := graph.order_text) is not None and fits_order_list(order):
            yield "# order:\n" + (order and order.removesuffix("\n") + "\n")
        yield "\n\n"

    def _parent(self, graph: GraphOp, about: Provenance) -> str:
        """Its id. In an unclosed dump it may be absent, so the reader records it."""
        recorded = about.extra(dat.PARENT)
        if recorded is not None and (recorded.isalnum() or not recorded):
            return recorded
        parent = self._layout.parent(graph)
        return "" if parent is None else self._names.ids[parent.symbol]

    def _parameters(self, graph: GraphOp) -> Iterator[str]:
        for index, parameter in enumerate(graph.parameters):
            about = Provenance.of(parameter.location)
            type = self.statements.declare(parameter, about)
            declared = self._names.parameters[parameter]
            declared += "" if type == "Undefined" else f" : {type}"
            declared += one_line(about.extra(dat.SUFFIX) or "")
            name = one_line(about.name).rstrip() or parameter.name_hint or f"arg{index}"
            yield f"        {', ' if index else ''}{declared}    # {name}\n"


def _above(module: ModuleOp) -> str:
    text = ""
    if (error := error_text_of(module)) is not None:
        lines = (
            line if fits_order_list(line) else f" {line}" for line in error.split("\n")
        )
        message = "\n".join(lines)
        text = f"# {_RULE}\n{ERROR_HEADING}\n# {_RULE}\n\n{message}\n\n# {_RULE}\n\n"
    if isinstance(header := module.attributes.get(dat.HEADER), StrAttr):
        text += f"{header.data}\n\n"
    return text


def _below(module: ModuleOp, count: int) -> str:
    if not is_unclosed(module) or dat.TOTAL in module.attributes:
        return f"# num of total function graphs: {count}"
    match to_python(module.attributes.get(dat.FRAMES, NONE)):
        case (int(shown), int(ignored)) if ignored:
            stack = f"{shown}/{shown + ignored} (Ignored {ignored} internal frames)."
        case (int(shown), _):
            stack = str(shown)
        case _:
            stack = str(count)
    return f"#{_RULE}\n# num of function graphs in stack: {stack}\n"
