"""Undoes what a dump's lines gain when they are copied from a terminal or a web page.

A name, a string or a quoted source line may hold such characters itself. So only a line
that shows them where MindSpore never writes one is mended.
"""

import re

_COLOUR = r"\x1b\[[0-9;]*+[mK]"
_SUSPECT = re.compile(r"^[^\n\xa0\x1b]*+[\xa0\x1b].*+", re.MULTILINE)
_DAMAGED_START = re.compile(r"[ \t]*+(?:[#:-]|subgraph|Total|symbol)?[\xa0\x1b]")
_FRAME = re.compile(
    r"[ \t]*+(?:#|: ?\(<)|subgraph |funcgraph fg_\d++\($|%para\d|\w++ ?: ?\S++$"
    r"|-{10}|- [A-Z]|Total number of|symbol engine"
)
_BANNER = re.compile(
    r"# ?(?:The (?:following|total|rest) |1\.This file|num of |={10}|-{8})"
    r"|No more function graphs|Node counting information"
)


def mended(text: str) -> str:
    """`text` with plain comments, banners, headings and type lines.

    A reader would take a damaged one for a mere note. A damaged statement is an error.
    """
    if "\xa0" not in text and "\x1b" not in text:
        return text
    return _SUSPECT.sub(_mended_line, text)


def _mended_line(match: re.Match[str]) -> str:
    line = match[0]
    plain = re.sub(_COLOUR, "", line).replace("\xa0", " ")
    damaged = _DAMAGED_START.match(line) and _FRAME.match(plain)
    return plain if damaged or _BANNER.match(plain) else line
