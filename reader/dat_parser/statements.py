"""The parts of a statement's text, before any of them is understood."""

from __future__ import annotations

import re
from typing import NamedTuple

from .lines import Lines

_SCOPE = " #scope:"
_START = re.compile(
    r"[ \t]*+(?:%([0-9]{1,18}) ([:=]) |(?=(?:\$\(.*?\):)?\w++::[Rr]eturn\b))"
    r"(?:\$\((.*?)\):)?"
)
_GRAPH_NAME = re.compile(r"(?:^|, )(fg_\w++)=")
_CONTEXT = " @ctx.addr="


class Statement(NamedTuple):
    """`%number : $(owner):type = call    #(types)    # graphs #scope: scope`"""

    number: int | None
    """None for the return."""
    owner: str | None
    type: str | None
    call: str
    types: str | None
    graphs: dict[str, str]
    """The name of each `fg_N` that it mentions."""
    scope: str | None
    suffix: str
    position: int
    """Where `call` starts in the file."""


def starts_statement(line: str) -> bool:
    return _START.match(line) is not None


def split_context(text: str) -> tuple[str, str]:
    """`text` without the address that 1.0 adds to a line, and that address."""
    before, mark, after = text.partition(_CONTEXT)
    return before, mark + after


def read_statement(lines: Lines) -> Statement | None:
    """The statement that starts on this line, if one does. Moves past it."""
    text, start = lines.line or "", lines.start
    if (head := _START.match(text)) is None:
        return None
    if _SCOPE not in text:
        text = _with_string_lines(lines, text)
    else:
        lines.advance()
    first, type = head.end(), None
    if head[2] == ":":
        if (end := text.find(" = ", first)) < 0:
            raise lines.source.error(start + first, "expected a type, then ' = '")
        type, first = text[first:end], end + 3
    call, mark, scope = text[first:].rpartition(_SCOPE)
    call, (scope, suffix) = (call, split_context(scope)) if mark else (scope, ("", ""))
    graphs: dict[str, str] = {}
    if not call.endswith(")") and (end := call.rfind(")    # ")) >= 0:
        _, *parts = _GRAPH_NAME.split(call[end + 7 :])
        call, graphs = call[: end + 1], dict(zip(parts[::2], parts[1::2], strict=True))
    types = None
    if not call.endswith("()") and (end := call.rfind(")    #(")) >= 0:
        call, types = call[: end + 1], call[end + 7 :]
        if not types.endswith(")"):
            raise lines.source.error(start + first + end, "'#(' is not closed")
        types = types[:-1]
    return Statement(
        None if head[1] is None else int(head[1]),
        head[3],
        type,
        call,
        types,
        graphs,
        scope.strip() if mark else None,
        suffix,
        start + first,
    )


def _with_string_lines(lines: Lines, first: str) -> str:
    """A statement that may go on, as a string in it may hold line ends."""
    start, end = lines.start, lines.end
    lines.advance()
    while lines.line is not None and not starts_statement(lines.line):
        if _SCOPE in lines.line:
            end, padding = lines.end, lines.padding
            lines.advance()
            spacing = lines.blank_lines_since(end)
            return lines.raw_text(start, end, padding, spacing)
        lines.advance()
    lines.seek(end + 1)
    return first
