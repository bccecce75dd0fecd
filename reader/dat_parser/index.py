"""The graphs of a dump, found before it is read, as any may be mentioned early."""

from __future__ import annotations

import re
from collections.abc import Container
from typing import NamedTuple

from xdsl.ir import Attribute

from ...dialect.internals import flat_reference
from ...dialect.text import encode
from ..drafts import DraftGraph
from .statements import split_context

_HEADING = re.compile(
    r"^(?:# \[No\.[0-9]++\](.*)|funcgraph (fg_\w++)(?:\[fg_(\w++)\])?\()", re.MULTILINE
)
_OWNER = re.compile(r"%[0-9]++ [:=] \$\((.{0,1000}?)\):")


class Heading(NamedTuple):
    graph: DraftGraph
    parent: str
    suffix: str
    end: int
    """Just after the parenthesis that opens the parameters."""


class Index:
    start: int | None
    """Where the first `# [No.K]` or `funcgraph` line is."""

    def __init__(self, text: str) -> None:
        self.start = None
        self.headings: dict[int, Heading] = {}
        """By the position of their `funcgraph` line."""
        self.by_name: dict[str, DraftGraph] = {}
        self.by_id: dict[str, DraftGraph] = {}
        self.repeated: DraftGraph | None = None
        """The first graph whose id an earlier one has."""
        title = ""
        for match in _HEADING.finditer(text):
            self.start = match.start() if self.start is None else self.start
            if match[2] is None:
                title = match[1].strip()
                continue
            name, suffix = split_context(title)
            graph, title = (
                DraftGraph(name or _default_name(match[2]), match.start()),
                "",
            )
            self.headings[match.start()] = Heading(
                graph, match[3] or "", suffix, match.end()
            )
            self.by_name.setdefault(graph.name, graph)
            if self.by_id.setdefault(match[2], graph) is not graph:
                self.repeated = self.repeated or graph
        self.references: dict[str, Attribute] = {
            short: flat_reference(encode(graph.name))
            for short, graph in self.by_id.items()
        }
        names = set(_OWNER.findall(text))
        self._parents = {
            heading.graph: self.by_id.get(f"fg_{heading.parent}")
            for heading in self.headings.values()
        }
        self.owners: set[DraftGraph] = set()
        """The graphs whose nodes others may print again."""
        for name in names & self.by_name.keys():
            self.owners.update(self.lineage(self.by_name[name], self.owners))
        self.missing: list[DraftGraph] = []
        self.mentioned: set[DraftGraph] = set()

    def lineage(
        self, graph: DraftGraph | None, stop: Container[DraftGraph] = ()
    ) -> list[DraftGraph]:
        """`graph`, its parent and so on, as far as the file holds them or to `stop`."""
        found: dict[DraftGraph, None] = {}
        while graph is not None and graph not in found and graph not in stop:
            found[graph] = None
            graph = self._parents[graph]
        return list(found)

    def mention(self, short: str, name: str | None) -> DraftGraph:
        """The graph `fg_N`. One that the file does not hold is called `name`."""
        if (graph := self.by_id.get(short)) is None:
            graph = self.by_id[short] = DraftGraph(name or _default_name(short))
            self.missing.append(graph)
        self.mentioned.add(graph)
        return graph


def _default_name(short: str) -> str:
    return short.replace("_", ".", 1)
