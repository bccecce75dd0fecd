"""What a dump calls graphs and parameters."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property

from xdsl.ir import SSAValue

from ...dialect import GraphOp, Provenance
from ...formats.dat import ABSENT_PARAMETER
from ..layout import Layout

_ID = re.compile(r"\.([0-9]{1,18})$")
_MISREAD = re.compile(r"\s|(?<=\)):")


class Names:
    """A graph's name ends in `.ID`. One with no id of its own gets an unused one."""

    def __init__(self, layout: Layout, printed: Sequence[GraphOp]) -> None:
        self._printed = printed
        self.ids: dict[str, str] = {}
        self.graphs: dict[str, str] = {}
        """Like `ids`, by symbol."""
        self._renamed: dict[str, str] = {}
        every = dict.fromkeys((*printed, *layout.by_symbol.values()))
        own = {graph: _ID.search(graph.graph_name) for graph in every}
        last = max((int(match[1]) for match in own.values() if match), default=0)
        taken: set[str] = set()
        for graph, match in own.items():
            name = graph.graph_name
            if match is None or (number := match[1]) in taken:
                number = str(last := last + 1)
            taken.add(number)
            stem = _MISREAD.sub("_", name[: match.start()] if match else name)
            self.ids[graph.symbol] = number
            self.graphs[graph.symbol] = f"{stem}.{number}"
            self._renamed.setdefault(name, self.graphs[graph.symbol])
        self.parameters: dict[SSAValue, str] = {}
        for graph in printed:
            for parameter in graph.parameters:
                self.parameters[parameter] = f"%para{len(self.parameters) + 1}"

    def graph_called(self, name: str) -> str:
        """The printed name of the graph that a comment calls `name`."""
        return self._renamed.get(name) or _MISREAD.sub("_", name)

    def symbolic_key(self, weight: str) -> str:
        """A `SymInst` names a parameter, whose number may have changed."""
        gone = ABSENT_PARAMETER if weight.startswith("%para") else weight
        return self._by_old_name.get(weight, gone)

    @cached_property
    def _by_old_name(self) -> dict[str, str]:
        names: dict[str, str] = {}
        for parameter in (p for graph in self._printed for p in graph.parameters):
            about = Provenance.of(parameter.location)
            names.setdefault(f"%para{about.number}", self.parameters[parameter])
            if name := about.name or parameter.name_hint:
                names.setdefault(name, self.parameters[parameter])
        return names
