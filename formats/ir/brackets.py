"""Finds where the parts of a line end, in text that escapes nothing."""

import re
from itertools import islice

from ...dialect.limits import MAX_NESTING

_SPECIAL = re.compile(r"""Script\['|[()\[\]{},:]|(?<![^ (\[{=,])\"""")
_STRING_END = re.compile(r""""(?=\Z|, |: |,\)|[)\]}]++(?:\Z|[,( ]|: ))""")
_SCRIPT_END = re.compile(r"'\](?=\Z|[,)\]}])")
_FLAT = re.compile(r"""[^()\[\]{}"]*+""")
_QUOTES_TRIED = 8
_UNCLOSED = -1
_TOO_DEEP = f"brackets nest more than {MAX_NESTING} deep"


class FormError(Exception):
    """Text that is past a limit or contradicts itself. The caller knows its line."""


class Nesting:
    """Entered for each level of a value or type, as stray brackets can hide a nest."""

    def __init__(self) -> None:
        self._depth = 0

    def __enter__(self) -> None:
        self._depth += 1
        if self._depth > MAX_NESTING + 1:
            raise FormError(_TOO_DEEP)

    def __exit__(self, *_: object) -> None:
        self._depth -= 1


def _string_end(text: str, start: int) -> int:
    """A string ends at a quote before a delimiter, best with its own quotes paired."""
    first = _UNCLOSED
    for match in islice(_STRING_END.finditer(text, start), _QUOTES_TRIED):
        if text.count('"', start, match.start()) % 2 == 0:
            return match.end()
        if first == _UNCLOSED:
            first = match.end()
    return first


def _scan(text: str, position: int, separator: str) -> int:
    """Where `separator` or a closing bracket first stands outside all brackets."""
    depth = 0
    while match := _SPECIAL.search(text, position):
        position, found = match.end(), match[0]
        if found in ",:":
            if not depth and separator and text.startswith(separator, position - 1):
                return position - 1
        elif found in "([{":
            if (depth := depth + 1) > MAX_NESTING:
                raise FormError(_TOO_DEEP)
        elif found in ")]}":
            if (depth := depth - 1) < 0:
                return position - 1
        elif found == '"':
            if (position := _string_end(text, position)) == _UNCLOSED:
                return _UNCLOSED
        elif end := _SCRIPT_END.search(text, position):
            position = end.end()
        else:
            return _UNCLOSED
    return _UNCLOSED if depth else len(text)


def part_end(text: str, start: int = 0, separator: str = ", ") -> int:
    """Where the part at `start` ends: at `separator`, or else with the text.

    `separator` starts with a comma or a colon. One inside brackets or a string is not
    seen.
    """
    while 0 <= (end := _scan(text, start, separator)) < len(text):
        if text[end] in ",:":
            return end
        start = end + 1
    return len(text)


def split(text: str, separator: str = ", ") -> list[str]:
    """The parts of a list. An empty text has none."""
    if _FLAT.fullmatch(text):
        return text.split(separator) if text else []
    parts: list[str] = []
    start = 0
    while start <= len(text):
        end = part_end(text, start, separator)
        parts.append(text[start:end])
        start = end + len(separator)
    return parts


def split_type(text: str, separator: str = ", ") -> list[str]:
    """Like `split`, for a type: its keys have no quotes around them, only inside."""
    if '"' not in text:
        return split(text, separator)
    parts: list[str] = []
    start = 0
    for masked in split(text.replace('"', "_"), separator):
        parts.append(text[start : start + len(masked)])
        start += len(masked) + len(separator)
    return parts


def group_end(text: str, start: int) -> int | None:
    """The place after the bracket that closes the one at `start`."""
    end = _scan(text, start + 1, "")
    return end + 1 if 0 <= end < len(text) else None


def is_one_part(text: str) -> bool:
    """Whether `text`, put in a list, would be found again as one of its parts."""
    try:
        return _scan(text, 0, ", ") == len(text)
    except FormError:
        return False


def inside(text: str, opening: str, closing: str) -> str | None:
    """What stands between `opening` and `closing`, if they enclose all of `text`."""
    if len(text) < len(opening) + len(closing):
        return None
    if text.startswith(opening) and text.endswith(closing):
        return text[len(opening) : len(text) - len(closing)]
    return None
