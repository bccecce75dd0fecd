"""The `In file` comments of text dumps, in the form of any version."""

import re

from ..dialect import SourceLine

_IN_FILE = re.compile(r"(?:- |inlined: ?)?In file ")
_PLACE = (
    r"(?::([0-9]{1,9})(?:~([0-9]{1,9}))?(?:, ([0-9]{1,9})~([0-9]{1,9}))?"
    r"|\(([0-9]{1,9})\))(?:/|\Z)"
)
_AFTER_PYTHON_FILE = re.compile(rf"(?<=\.py){_PLACE}")
"""A folder may be called `copy (1)`, so this is looked for first."""
_AFTER_ANY_FILE = re.compile(_PLACE)


def source_line(text: str) -> SourceLine | None:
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
    cut = rest.rfind("/<~~") if rest.endswith("/") else rest.rfind("/#")
    if cut >= 0:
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
