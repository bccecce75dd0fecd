"""What all reports share: a text form, a JSON form, and how they point at a node."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import Literal, NamedTuple, Self

from ..dialect import SourceLine
from ..dialect.layers import Phase, phase_of
from ..dialect.names import Names
from ..dialect.sources import Place, shown_line, users_line
from ..printer.visible import visible

Tone = Literal["plain", "strong", "faint", "bad", "good", "changed"]


class Line(NamedTuple):
    """One line of a report. Its tone is a hint for a terminal."""

    text: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class Report(ABC):
    """Plain data. `str()` gives it as text, with control characters spelled out."""

    @abstractmethod
    def lines(self) -> Iterator[Line]: ...

    def __str__(self) -> str:
        return "\n".join(visible(line.text) for line in self.lines())

    def to_json(self) -> str:
        """Its fields, as a JSON object in ASCII."""
        return json.dumps(asdict(self), indent=2)


@dataclass(frozen=True)
class Site:
    """A node, and the line and layer that it came from. None is what the dump lacks."""

    graph: str | None
    node: str | None
    file: str | None = None
    line: int | None = None
    source: str | None = None
    layer: str | None = None
    phase: Phase | None = None

    @classmethod
    def of(cls, place: Place, names: Names, *, own_code: bool = False) -> Self:
        """With `own_code`, the user's line comes before one inside MindSpore."""
        forward = names.layers.forward_of(place)
        source = (users_line(forward) if own_code else None) or shown_line(forward)
        site = cls.at(source, names.graph(place), names.label(place))
        return replace(site, layer=names.layers.of(place), phase=phase_of(place))

    @classmethod
    def at(
        cls,
        source: SourceLine | None,
        graph: str | None = None,
        node: str | None = None,
    ) -> Self:
        if source is None:
            return cls(graph, node)
        code = (source.text or "").strip() or None
        return cls(graph, node, source.file, source.line, code)

    @property
    def position(self) -> str:
        """`net.py:7: y = f(x)`, or nothing."""
        if self.file is None:
            return ""
        return f"{self.file}:{self.line}" + (f": {self.source}" if self.source else "")

    @property
    def within(self) -> str:
        """`layer3.1`, `layer3.1 (backward)`, or nothing."""
        phase = "" if self.phase in (None, "forward") else f"({self.phase})"
        return f"{self.layer or ''} {phase}".strip()

    def __str__(self) -> str:
        """`net.1:%3 = MatMul  in head  at net.py:7`"""
        node = self.node or ""
        text = node if node.startswith("graph ") else f"{self.graph}:{node}"
        text += f"  in {self.within}" if self.within else ""
        return text if self.file is None else f"{text}  at {self.file}:{self.line}"
