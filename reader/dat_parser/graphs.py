"""One graph: its parameters, its statements with their comments, and its order list."""

from __future__ import annotations

import re

from ...dialect import Provenance, SourceLine
from ...formats import dat
from ..drafts import DraftGraph
from ..source import ReadError
from .index import Heading
from .lines import Lines, split_comment
from .nodes import NodeReader
from .statements import Statement, read_statement

_PARAMETER = re.compile(r"\s*+(?:, *+)?%para([0-9]{1,18})(?= |$)")
_MARKER = re.compile(r"#-{4,}+> *+([0-9]{1,18})")
_AFTER_ORDER = (
    *("# [No.", "funcgraph fg_", "#====", "# num of "),
    *(f"{flag}: " for flag in dat.GRAPH_FLAGS),
)


class GraphReader:
    def __init__(self, lines: Lines, nodes: NodeReader) -> None:
        self._lines = lines
        self._nodes = nodes
        self.has_markers = False

    def read(self, heading: Heading) -> None:
        """Reads from the `funcgraph` line to the end of the order list."""
        graph = heading.graph
        self._nodes.enter(graph)
        self._lines.seek(heading.end)
        while (line := self._line(graph)).strip() != ") {":
            self._parameter(line)
            self._lines.advance()
        self._lines.advance()
        self._statements(graph)
        self._lines.advance()
        if self._lines.line == "# order:":
            graph.order = self._order()

    def cut_off(self, graph: DraftGraph) -> ReadError:
        return self._lines.error(f"the file is cut off inside graph {graph.name}")

    def _line(self, graph: DraftGraph) -> str:
        if self._lines.line is None:
            raise self.cut_off(graph)
        return self._lines.line

    def _parameter(self, line: str) -> None:
        if line.lstrip().startswith("#"):
            return
        if (start := _PARAMETER.match(line)) is None:
            raise self._lines.error("expected a parameter or ') {'")
        declared, _, name = line[start.end() :].partition("    #")
        type, mark, default = declared.partition(" = @")
        if type and not type.startswith(" : "):
            raise self._lines.error("expected ' : ' and a type", start.end())
        extras = ((dat.SUFFIX, mark + default),) if mark else ()
        about = Provenance(name.removeprefix(" "), int(start[1]), extras=extras)
        position = self._lines.start + start.end() + len(type) + 3
        self._nodes.add_parameter(type[3:] or None, about, position)

    def _statements(self, graph: DraftGraph) -> None:
        lines = self._lines
        statement: Statement | None = None
        marker = next_marker = None
        name = ""
        trail: list[SourceLine | str] = []
        while True:
            if (line := lines.line) is None:
                raise self.cut_off(graph)
            if (bare := line.strip()).startswith("#"):
                if line.startswith("#-") and (arrow := _MARKER.fullmatch(line)):
                    next_marker, self.has_markers = int(arrow[1]), True
                elif line.startswith("# [No."):
                    raise lines.error(f"graph {graph.name} is not closed by '}}'")
                else:
                    entry, label = split_comment(line)
                    if label is not None and name:
                        entry = entry or label
                    trail += () if entry is None else (entry,)
                    name = name or label or ""
                lines.advance()
                continue
            if statement is not None:
                extras = ((dat.SUFFIX, statement.suffix),) if statement.suffix else ()
                about = Provenance(
                    name, statement.number, statement.scope, tuple(trail), extras
                )
                self._nodes.add(statement, about, marker)
                name, trail = "", []
            if bare == "}":
                break
            if graph.result is not None:
                raise lines.error(f"expected '}}' after the return of {graph.name}")
            if (statement := read_statement(lines)) is None:
                raise lines.error(f"expected a statement of {graph.name}, or '}}'")
            marker, next_marker = next_marker, None
        if graph.result is None:
            raise lines.error(f"graph {graph.name} has no return")

    def _order(self) -> str:
        """The list as written. An entry goes on in lines that do not start with `#`."""
        lines = self._lines
        padding, end = lines.padding, lines.end
        lines.advance()
        spacing = lines.blank_lines_since(end)
        entries: list[str] = []
        while lines.line is not None and not lines.line.startswith(_AFTER_ORDER):
            entry, start, end = lines.line, lines.start, lines.end
            lines.advance()
            first_end = end
            while lines.line and not lines.line.startswith(("#", *_AFTER_ORDER)):
                end = lines.end
                lines.advance()
            if end != first_end:
                entry = lines.raw_text(start, end, padding, spacing).rstrip(" \t\r")
            entries.append(entry)
        return "\n".join(entries)
