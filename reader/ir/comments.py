"""The comments under a node or above a graph."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from ...dialect import SourceLine
from ...formats.ir import words

_IN_FILE = re.compile(r"(?:- |inlined: ?)?In file ")
_PLACE = (
    r"(?::([0-9]{1,9})(?:~([0-9]{1,9}))?(?:, ([0-9]{1,9})~([0-9]{1,9}))?"
    r"|\(([0-9]{1,9})\))(?:/|\Z)"
)
_AFTER_PYTHON_FILE = re.compile(rf"(?<=\.py){_PLACE}")
_AFTER_ANY_FILE = re.compile(_PLACE)
_SCOPE = re.compile(r"([Ff]ullname[ _]with[ _])?[Ss]cope: \((.*)\)")


@dataclass(slots=True)
class Comments:
    scope: str | None = None
    full_name: str | None = None
    trail: list[SourceLine | str] = field(default_factory=lambda: [])
    meanings: dict[int, tuple[str, bool]] = field(default_factory=lambda: {})
    """By input, the values that a `words.MEANING` lists, and whether it is in doubt."""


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
            if (source := _source(text)) is not None:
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


def _source(text: str) -> SourceLine | None:
    """`In file net.py:5~8, 4~16/the source/`, or `In file net.py(5)/the source/`"""
    if (start := _IN_FILE.match(text)) is None:
        return None
    place = _AFTER_PYTHON_FILE.search(text) or _AFTER_ANY_FILE.search(text)
    if place is None:
        return None
    line, end_line, column, end_column, old_line = (
        None if number is None else int(number) for number in place.groups()
    )
    rest, remark = text[place.end() :], ""
    if not rest.endswith("/") and (cut := rest.rfind("/#")) >= 0:
        rest, remark = rest[: cut + 1], rest[cut + 1 :]
    return SourceLine(
        text[start.end() : place.start()],
        line or old_line or 0,
        rest.removesuffix("/") if rest else None,
        column,
        end_line,
        end_column,
        remark,
    )
