"""The parts of the error block at the top of an `analyze_fail` file."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ...dialect import SourceLine

_HEADING = re.compile(r"^-{10,}[ \t]*\n- (.*)\n-{10,}[ \t]*$", re.MULTILINE)
_BANNER = re.compile(r"^# *(={10,}|The following shows).*$", re.MULTILINE)
_ENTRY = re.compile(r"# ?\d+ +In file (.+?)(?::(\d{1,9})[\d~, ]*|\((\d{1,9})\))")


def _sections(text: str) -> Iterator[tuple[str, str]]:
    """Each heading with its text. What stands above the first has an empty one."""
    text = "\n".join(filter(None, map(str.rstrip, _BANNER.sub("", text).split("\n"))))
    parts = ["", *_HEADING.split(text)]
    return zip(parts[::2], (part.strip("\n") for part in parts[1::2]), strict=True)


def message_in(text: str) -> str | None:
    """The error without its traceback and what is meant for MindSpore's developers."""
    kept = [
        body
        for heading, body in _sections(text)
        if body and not re.search("framework developers|Traceback of Net", heading)
    ]
    return "\n".join(dict.fromkeys(kept)) or None


def traceback_in(text: str) -> list[SourceLine]:
    """The places of the error's own traceback, the outermost first."""
    body = next((body for h, body in _sections(text) if "Traceback" in h), text)
    lines = [*body.split("\n"), ""]
    return [
        SourceLine(
            match[1],
            int(match[2] or match[3]),
            None if _ENTRY.fullmatch(below) else below,
        )
        for line, below in pairwise(lines)
        if (match := _ENTRY.fullmatch(line))
    ]
