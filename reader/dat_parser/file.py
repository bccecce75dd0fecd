"""A whole dump: what stands above, between and below its graphs."""

from __future__ import annotations

import re
from itertools import takewhile

from xdsl.dialects.builtin import ModuleOp, UnitAttr
from xdsl.ir import Attribute

from ...dialect import (
    Provenance,
    RefType,
    SourceLine,
    StrAttr,
    TensorAttr,
    Version,
    to_attribute,
)
from ...dialect.types import as_tensor
from ...dialect.version import spelled_versions
from ...formats import dat
from ...formats.dumps import ERROR_HEADING, record_meaning
from ..assembly import assemble
from ..drafts import DraftGraph
from ..source import ReadError, Source
from ..updates import order_updates
from .graphs import GraphReader
from .index import Heading, Index
from .lines import Lines, trail_entry
from .nodes import NodeReader

_FLAG = re.compile(rf"({'|'.join(dat.GRAPH_FLAGS)}): ([01])")
_RULE = re.compile(r"^# ?={20,}+[ \t\r]*+$", re.MULTILINE)
_BANNER = re.compile(r"^# (?:1\.This file shows|The following shows the IR)", re.M)
_GRAPH_END = re.compile(r"\n[ \t]*+\}")
_LAST_LINE = re.compile(
    r"^# num of (?:total function graphs: [0-9]"
    r"|function graphs in stack: ([0-9]{1,9})(?:/([0-9]{1,9}))?)",
    re.MULTILINE,
)


class FileReader:
    def __init__(self, source: Source, index: Index) -> None:
        self._source = source
        self._index = index
        self._nodes = NodeReader(source, index)
        self._lines = Lines(source, self._start())
        self._above = source.text[: self._lines.start]
        self._reader = GraphReader(self._lines, self._nodes)
        self._graphs: list[tuple[Heading, tuple[SourceLine | str, ...]]] = []

    def read(self) -> ModuleOp:
        last_line = self._read_graphs()
        self._nodes.finish()
        is_failure = self._reader.has_markers or bool(last_line and last_line[1])
        self._check_whole(last_line, is_failure)
        index = self._index
        graphs = [heading.graph for heading, _ in self._graphs]
        unclosed = (
            bool(index.missing or (last_line and last_line[1]))
            or self._nodes.has_absent_values
            or (is_failure and not index.mentioned.issuperset(graphs[1:]))
            or (last_line is None and not graphs)
        )
        for heading, trail in self._graphs:
            extras = [(dat.SUFFIX, heading.suffix)] if heading.suffix else []
            extras += [(dat.PARENT, heading.parent)] if unclosed else []
            about = Provenance(trail=trail, extras=tuple(extras))
            heading.graph.location = about.to_location()
        if graphs:
            graphs[0].weights = _weights(graphs[0])
        module = assemble(
            self._source,
            graphs,
            names=self._nodes.parameters,
            unclosed=unclosed,
            error_text=_error_text(self._above),
        )
        module.attributes.update(self._frame(last_line, unclosed))
        below = self._source.text[self._source.text.rfind("\n}") + 1 :]
        record_meaning(module, below, self._spelled_version(module))
        if "    Primitive::return(" in self._source.text:  # 1.2 spells it `Return`.
            order_updates(module)
        return module

    def _spelled_version(self, module: ModuleOp) -> Version | None:
        """1.x, but for a 2.x program in this format: only its structure has prim_types.

        One that mixes both spellings has no version; each primitive keeps its own.
        """
        if "{prim_type=" not in self._source.text:  # The first releases print none.
            return Version.V1
        spelled = spelled_versions(module)
        return None if len(spelled) > 1 else min(spelled, default=Version.V1)

    def _start(self) -> int:
        """Where the first graph starts, with its flags. A log may stand above that."""
        text, start = self._source.text, self._index.start
        if start is None:
            if last_line := _LAST_LINE.search(text):
                return last_line.start()
            if _BANNER.search(text) or ERROR_HEADING in text:
                return len(text) + 1
            self._source.require_text()
            raise self._source.error(0, "no graph found: this is not a MindSpore dump")
        position = start
        while position > 0:
            end, position = position, text.rfind("\n", 0, position - 1) + 1
            if _FLAG.fullmatch(line := text[position:end].rstrip()):
                start = position
            elif line:
                break
        return start

    def _read_graphs(self) -> re.Match[str] | None:
        """Reads up to the dump's last line, and gives that."""
        lines = self._lines
        flags: dict[str, object] = {}
        trail: list[SourceLine | str] = []
        title = None
        while (line := lines.line) is not None:
            if last_line := _LAST_LINE.match(line):
                return last_line
            if heading := self._index.headings.get(lines.start):
                heading.graph.flags = flags
                self._graphs.append((heading, tuple(trail)))
                self._read_graph(heading)
                flags, trail, title = {}, [], None
                continue
            if flag := _FLAG.fullmatch(line):
                flags[flag[1]] = flag[2] == "1"
            elif line.startswith("# [No."):
                title = line
            elif line.lstrip().startswith(("funcgraph", "%", ") {")):
                raise lines.error("expected a graph to start with 'funcgraph fg_N('")
            elif not _RULE.match(line) and (entry := trail_entry(line)):
                trail.append(entry)
            lines.advance()
        if title is not None:
            raise lines.error(f"the file is cut off after '{title}'")
        return None

    def _read_graph(self, heading: Heading) -> None:
        try:
            self._reader.read(heading)
        except ReadError as error:
            # Whatever is wrong with the last words of a file, this is the cause.
            if not _GRAPH_END.search(self._source.text, error.span.start - 1):
                raise self._reader.cut_off(heading.graph) from None
            raise

    def _check_whole(self, last_line: re.Match[str] | None, is_failure: bool) -> None:
        index = self._index
        for heading in index.headings.values():
            if heading.graph.result is None:
                cause = "a graph starts inside a string, or after the dump's last line"
                raise self._source.error(heading.graph.position, cause)
        if is_failure:
            if last_line is None:
                # The last marked node that is left would pass for the failing one.
                cause = (
                    "the count of the graphs on the stack, which ends it, is missing"
                )
                raise self._lines.error(f"the file is cut off: {cause}")
            return
        if index.repeated is not None:
            cause = f"an earlier graph has the id of {index.repeated.name}"
            raise self._source.error(index.repeated.position, cause)
        if last_line is None and index.missing:
            cause = f"the file is cut off before graph {index.missing[0].name}"
            raise self._lines.error(cause)

    def _frame(
        self, last_line: re.Match[str] | None, unclosed: bool
    ) -> dict[str, Attribute]:
        """The module's attributes for the lines above and below the graphs."""
        attributes: dict[str, Attribute] = {}
        if banner := _BANNER.search(self._above):
            lines = map(str.strip, self._above[banner.start() :].split("\n"))
            comments = (line for line in lines if line.startswith("#"))
            attributes[dat.HEADER] = StrAttr("\n".join(comments))
        if last_line and last_line[1]:
            shown = int(last_line[1])
            ignored = int(last_line[2] or shown) - shown
            attributes[dat.FRAMES] = to_attribute((shown, ignored))
        elif last_line and unclosed:
            attributes[dat.TOTAL] = UnitAttr()
        return attributes


def _error_text(above: str) -> str | None:
    """The message in an `analyze_fail` file's error block, which lies between rules."""
    _, heading, rest = above.partition(ERROR_HEADING)
    if not heading or len(parts := _RULE.split(rest, 2)) < 2:
        return None
    return "\n".join(line.rstrip() for line in parts[1].split("\n")).strip("\n")


def _weights(entry: DraftGraph) -> list[TensorAttr]:
    """A tensor without data for each of the last parameters that is a Ref."""
    types = (parameter.type for parameter in reversed(entry.parameters))
    tensors = (as_tensor(t.tensor) if isinstance(t, RefType) else None for t in types)
    return [TensorAttr(t) for t in takewhile(lambda t: t is not None, tensors) if t][
        ::-1
    ]
