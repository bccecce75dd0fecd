"""Users' text inside MLIR text.

xDSL cannot read back a non-ASCII string that it printed, so every string is stored or
printed percent-encoded.
"""

import re
from urllib.parse import quote, unquote

from xdsl.parser import AttrParser
from xdsl.printer import Printer

_NEEDS_ESCAPE = re.compile(r"[^ !#$&-\[\]-~]+")


def encode(text: str) -> str:
    """`text` as printable ASCII with no quote or backslash. `decode` undoes it."""
    return _NEEDS_ESCAPE.sub(_escape, text)


def _escape(match: re.Match[str]) -> str:
    return quote(match[0], errors="surrogateescape")


def decode(text: str) -> str:
    return unquote(text, errors="surrogateescape") if "%" in text else text


def print_text(printer: Printer, text: str) -> None:
    printer.print_string(f'"{encode(text)}"')


def parse_optional_text(parser: AttrParser) -> str | None:
    """A string literal. One written by hand may hold non-ASCII text as it is."""
    if (text := parser.parse_optional_str_literal()) is not None:
        return decode(text)
    literal = parser.parse_optional_bytes_literal()
    return None if literal is None else decode(literal.decode(errors="surrogateescape"))


def parse_text(parser: AttrParser) -> str:
    return parser.expect(lambda: parse_optional_text(parser), "expected a string")
