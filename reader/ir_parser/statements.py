"""Sorts the lines of a graph's body into statements, which may take several each."""

import re
from dataclasses import dataclass, field
from itertools import accumulate

from ..source import Source

_MARKER = re.compile(r"#-{8,}+> *+([0-9]{1,18})")
_NODE = re.compile(r"%([0-9]{1,18})(?:\((.*?)\))? = ")
_RETURN = re.compile(r"(?:\w++::)?[Rr]eturn[({\[]")
_TYPES = re.compile(r": ?\(")
_NOT_COMMENT = ("%", "subgraph ", "\x1b")
"""How a line starts that cannot be the rest of the comment above it."""
_LINES_TRIED = 200
"""How far a statement with an open quote is followed in search of its type line."""


@dataclass(slots=True)
class Statement:
    """A node or, without a number, the return. `text` follows the `=`."""

    number: int | None
    name: str
    text: str
    position: int
    marker: int | None
    type_lines: list[str] = field(default_factory=lambda: [])
    comments: list[str] = field(default_factory=lambda: [])


class BodyReader:
    """Holds the lines of a dump, and where in its text each starts."""

    def __init__(self, source: Source) -> None:
        self.source = source
        raw = self.source.text.split("\n")
        starts = list(accumulate((len(line) + 1 for line in raw), initial=0))
        lines = [line.rstrip() for line in raw]
        step = 1 if any(lines[1::2]) else 2  # Some transfers double every line end.
        self._raw, self.lines = raw[::step], lines[::step]
        self.starts = starts[::step]

    def read(self, index: int, statements: list[Statement], notes: list[str]) -> int:
        """Reads from line `index` to the closing brace, and gives the line after it.

        The comments above the first statement go into `notes`.
        """
        lines = self.lines
        last: Statement | None = None
        marker: int | None = None
        while index < len(lines):
            text = lines[index].lstrip()
            position = self.starts[index]
            index += 1
            if not text:
                continue
            if text[0] == "#":
                if text.startswith("#-") and (match := _MARKER.fullmatch(text)):
                    marker = int(match[1])
                else:
                    (notes if last is None else last.comments).append(text)
            elif last is not None and _TYPES.match(text):
                if not last.type_lines and not text.endswith(")"):
                    text, index = self._join_types(text, index)
                last.type_lines.append(text[1:].lstrip())
            elif (node := _NODE.match(text)) or _RETURN.match(text):
                if last is not None and last.number is None:
                    raise self.source.error(position, "a node follows the Return")
                text, index = self._join_statement(text, index)
                text, remark = _split_remark(text)
                if node is None:
                    last = Statement(None, "", text, position, marker)
                else:
                    number, name, text = int(node[1]), node[2], text[node.end() :]
                    last = Statement(number, name or "", text, position, marker)
                last.comments += remark
                statements.append(last)
                marker = None
            elif text == "}":
                if last is None or last.number is not None:
                    raise self.source.error(position, "the graph has no Return")
                return index
            elif last and last.comments and not text.startswith(_NOT_COMMENT):
                last.comments.append(f"# {text}")
            elif index < len(lines):
                raise self.source.error(position, "expected a node, a comment or `}`")
        cause = "the file is cut off: the graph has no closing `}`"
        raise self.source.error(len(self.source.text.rstrip()), cause)

    def _join_types(self, text: str, index: int) -> tuple[str, int]:
        """A type line goes on where a name or a quoted node holds a line end."""
        lines = self.lines
        for end in range(index, min(index + _LINES_TRIED, len(lines))):
            if _follows_statement(lines[end]):
                break
            if lines[end].endswith(">)"):
                return "\n".join([text, *lines[index : end + 1]]), end + 1
        return text, index

    def _join_statement(self, text: str, index: int) -> tuple[str, int]:
        """A statement goes on where a tensor or a string holds a line end."""
        end = self._statement_end(index - 1)
        if end == index:
            return text, index
        raw = self._raw[index - 1 : end]
        added = raw[-1][len(self.lines[end - 1]) :]  # No statement ends in a space.
        joined = "\n".join(line.removesuffix(added) for line in raw)
        return joined.strip(), end

    def _statement_end(self, first: int) -> int:
        lines = self.lines
        quotes = 0
        tentative: int | None = None
        last = first
        for index in range(first + 1, len(lines)):
            if not (line := lines[index]):
                continue
            quotes += lines[last].count('"')
            if lines[last][-1] in ")}" and _follows_statement(line):
                if quotes % 2 == 0 or (tentative is None and _is_below_node(line)):
                    return last + 1
                tentative = tentative or last + 1
            elif _is_below_node(line) and quotes % 2 == 0 and tentative is None:
                return last + 1
            if tentative is not None and index > tentative + _LINES_TRIED:
                break
            last = index
        return tentative or last + 1


def _split_remark(text: str) -> tuple[str, list[str]]:
    """A call in a failure may end in `    #%0.prototype = (types) -> type`."""
    statement, _, remark = text.rpartition("    #")
    if ".prototype = (" in remark and statement.endswith((")", "}")):
        return statement, [f"# {remark}"]
    return text, []


def _is_below_node(line: str) -> bool:
    return line.startswith(("      : (", "      :(", "      #scope: "))


def _follows_statement(line: str) -> bool:
    text = line.lstrip()
    return bool(
        _TYPES.match(text)
        or text == "}"
        or text.startswith("#")
        or _NODE.match(text)
        or _RETURN.match(text)
    )
