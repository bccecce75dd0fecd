"""The comments under a node or above a graph."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from ...dialect import SourceLine
from ...formats.ir import words
from ..locations import source_line

_SCOPE = re.compile(r"([Ff]ullname[ _]with[ _])?[Ss]cope: \((.*)\)")


@dataclass(slots=True)
class Comments:
    scope: str | None = None
    full_name: str | None = None
    trail: list[SourceLine | str] = field(default_factory=lambda: [])
    meanings: dict[int, tuple[str, bool]] = field(default_factory=lambda: {})
    """By input, what a `words.MEANING` lists, and whether it is ambiguous."""


class CommentReader:
    def __init__(self) -> None:
        self._sources: dict[str, SourceLine] = {}

    def read(self, lines: list[str]) -> Comments:
        found = Comments()
        for line in lines:
            if (source := self._sources.get(line)) is not None:
                found.trail.append(source)
                continue
            text = line.removeprefix("#").lstrip()
            if (source := source_line(text)) is not None:
                found.trail.append(self._sources.setdefault(line, source))
            elif match := _SCOPE.fullmatch(text):
                found.scope, found.full_name = match[2], None
                if match[1]:
                    scope, slash, found.full_name = match[2].rpartition("/")
                    found.scope = scope if slash else None
            elif match := words.MEANING.fullmatch(text):
                found.meanings[int(match[1])] = match[3], match[2] is not None
            elif text:
                found.trail.append(text)
        return found
