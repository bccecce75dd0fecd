"""Scopes, source lines and other comments."""

from collections.abc import Iterator
from functools import lru_cache

from ...dialect import Provenance, SourceLine
from ...formats.ir import decorations
from .text import one_line


def comments(about: Provenance) -> Iterator[str]:
    """The comments of a node or a graph, without their `# `."""
    if (name := about.extra(decorations.FULL_NAME)) is not None:
        scope = "" if about.scope is None else f"{about.scope}/"
        yield one_line(f"Fullname with scope: ({scope}{name})")
    elif about.scope is not None:
        yield one_line(f"Scope: ({about.scope})")
    yield from filter(None, map(_comment, about.trail))


@lru_cache(maxsize=1 << 14)
def _comment(entry: SourceLine | str) -> str:
    if isinstance(entry, str):
        return one_line(entry).strip()
    place = str(max(entry.line, 0))
    if entry.end_line is not None:
        place += f"~{entry.end_line}"
    if entry.column is not None and entry.end_column is not None:
        place += f", {entry.column}~{entry.end_column}"
    text = "" if entry.text is None else f"{entry.text}/"
    remark = entry.remark if text and entry.remark.startswith(("#", "<~~")) else ""
    return one_line(f"In file {entry.file}:{place}/{text}{remark}").rstrip()
