"""The lines of a dump, and the comments among them that say where a node came from."""

from __future__ import annotations

from functools import lru_cache

from ...dialect import SourceLine
from ..locations import source_line
from ..source import ReadError, Source


class Lines:
    """Steps through the lines that are not blank. `line` is None after the last."""

    line: str | None
    """Without the white space at its end, which is `padding`."""

    def __init__(self, source: Source, position: int) -> None:
        self.source = source
        self._text = source.text
        self.seek(position)

    def seek(self, position: int) -> None:
        self.start = self.end = position - 1
        self.advance()

    def advance(self) -> None:
        text, end = self._text, self.end
        while end < len(text):
            start = end + 1
            if (end := text.find("\n", start)) < 0:
                end = len(text)
            if line := text[start:end].rstrip(" \t\r"):
                self.start, self.end, self.line = start, end, line
                return
        self.end, self.line = end, None

    @property
    def padding(self) -> str:
        return self._text[self.start + len(self.line or "") : self.end]

    def error(self, cause: str, column: int = 0) -> ReadError:
        """An error on this line, or on the last one."""
        return self.source.error(self.start + column, cause)

    def blank_lines_since(self, end: int) -> int:
        return self._text.count("\n", end, self.start) - 1

    def raw_text(self, start: int, end: int, padding: str, spacing: int) -> str:
        """Several lines in which white space counts, as they were first written.

        The file has had `padding` and `spacing` blank lines added to each line.
        """
        kept: list[str] = []
        skip = 0
        for line in self._text[start:end].split("\n"):
            if skip and not line.strip():
                skip -= 1
            else:
                kept.append(line.removesuffix(padding))
                skip = spacing
        return "\n".join(kept)


def split_comment(line: str) -> tuple[SourceLine | str | None, str | None]:
    """What a line after a statement says: a place or a remark, and the node's name."""
    if line[0] == "#" and line[1:2] not in ("", " "):
        return None, line[1:]
    text = line.strip()
    place, mark, name = text.rpartition("/#")
    if mark and "In file " in place and not text.endswith("/"):
        return trail_entry(place + "/"), name
    if text.startswith("# #"):
        return None, text[3:]
    return trail_entry(text), None


@lru_cache(maxsize=1 << 14)
def trail_entry(comment: str) -> SourceLine | str | None:
    """The source line that `comment` gives, else its text, if it has any."""
    text = comment.strip().lstrip("# \t")
    return source_line(text) or text or None
