"""The text of a dump, and errors that point into it."""

from __future__ import annotations

import re
from dataclasses import dataclass
from io import SEEK_END, BytesIO
from typing import IO

from xdsl.utils.exceptions import ParseError
from xdsl.utils.lexer import Input, Span

from ..dialect.limits import MAX_FILE_BYTES
from .pasted import mended

_BEFORE, _AFTER = 60, 40
"""How many characters an error quotes on each side of its place."""
_MAX_CAUSE = 400
_INVISIBLE = {"\xa0": "non-breaking spaces", "\x1b": "terminal colour codes"}
"""What text gains when it is copied from a web page or a terminal."""
_GRAPH_HEADING = re.compile(r"funcgraph fg_\w++[\[(]|subgraph @[^\n(]{1,1000}+\(")


class ReadError(ParseError):
    """A file that cannot be read. Make one with `Source.error` or `ReadError.about`.

    net.dat:2:42: %7 is not defined in net.1
        %2 = Primitive::Add{prim_type=1}(%1, %7)
                                             ^
    """

    @staticmethod
    def about(name: str, cause: str) -> ReadError:
        """An error about a whole file, or about one that has no lines."""
        return ReadError(Span(-1, -1, Input("", name)), cause)

    @property
    def line(self) -> int | None:
        return None if self.span.start < 0 else self.span.get_location().line

    def __str__(self) -> str:
        span = self.span
        cause = _printable(self.msg[:_MAX_CAUSE])
        cause += "..." if len(self.msg) > _MAX_CAUSE else ""
        if span.start < 0:
            return f"{span.input.name}: {cause}"
        start = max(span.input.get_start_of_line(span.start), span.start - _BEFORE)
        end = min(span.input.get_end_of_line(span.start), span.start + _AFTER)
        heading = f"{span.get_location()}: {cause}"
        quoted = _printable(str(span.input.content[start:end]))
        if not quoted.strip():
            return heading
        return f"{heading}\n{quoted}\n{' ' * (span.start - start)}^"


def _printable(text: str) -> str:
    """`text` without what a terminal would act on."""
    return "".join(c if c.isprintable() else " " for c in text)


@dataclass(frozen=True)
class Source:
    """A text and the name of its file. A position is an index into `text`."""

    name: str
    text: str

    @staticmethod
    def of(content: str | bytes, name: str) -> Source:
        """UTF-8 `content` without its BOM, with LF for CRLF, and `mended`.

        A lone CR stays, as do trailing spaces and blank lines. A byte that is not UTF-8
        becomes the text `\\xNN`. Refuses what is too large or empty.
        """
        _check_size(len(content), name)
        if isinstance(content, bytes):
            content = content.decode("utf-8", "backslashreplace")
        text = content.removeprefix("\ufeff").replace("\r\n", "\n")
        source = Source(name, mended(text))
        if not source.text or source.text.isspace():
            raise source.error(0, "the file is empty")
        return source

    def require_text(self) -> None:
        """Refuses a binary file. Ask only if no dump is found: a log may hold NULs."""
        if (nul := self.text.find("\0", 0, 64)) >= 0:
            raise self.error(nul, "the file is not UTF-8 text (binary, or UTF-16?)")

    def require_line_feeds(self) -> None:
        """Refuses a text whose lines end with CR alone."""
        if "\n" not in self.text and "\r" in self.text.rstrip():
            self.require_text()
            raise self.error(0, "the lines end with CR alone; save it with LF or CRLF")

    def require_bare_lines(self) -> None:
        """Refuses a dump in which something stands before each graph's heading."""
        first = None
        for heading in _GRAPH_HEADING.finditer(self.text):
            if self.text[heading.start() - 1 : heading.start()] in ("", "\n"):
                return
            first = first or heading
        if first is not None:
            start = self.text.rfind("\n", 0, first.start()) + 1
            if (prefix := self.text[start : first.start()]).isspace():
                cause = "the dump is indented; remove the indentation"
            else:
                cause = f"the dump has a log prefix, such as {prefix[:80]!r}; remove it"
            raise self.error(start, f"{cause} from every line")

    def error(self, position: int, cause: str) -> ReadError:
        position = max(0, min(position, len(self.text)))
        whole = Input(self.text, self.name)
        start, end = whole.get_start_of_line(position), whole.get_end_of_line(position)
        for character, what in _INVISIBLE.items():
            if self.text.find(character, start, end) >= 0:
                cause += f" (the line has {what})"
        return ReadError(Span(position, position, whole), cause)


def read_bytes(stream: IO[bytes], name: str) -> bytes:
    """The rest of `stream`. A file that is too large is refused before it is read."""
    if stream.seekable():
        start = stream.tell()
        _check_size(stream.seek(0, SEEK_END) - start, name)
        stream.seek(start)
    content = BytesIO()
    while chunk := stream.read(1 << 24):
        _check_size(content.tell() + len(chunk), name)
        content.write(chunk)
    return content.getvalue()


def _check_size(size: int, name: str) -> None:
    if size > MAX_FILE_BYTES:
        raise ReadError.about(name, f"the file is over {MAX_FILE_BYTES >> 30} GiB")
