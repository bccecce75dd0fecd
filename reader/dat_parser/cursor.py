"""A place in a short text: one call, or one list of types."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TypeVar

from ...dialect.limits import MAX_NESTING
from ...formats.dat import NestingError, opaque_end

_T = TypeVar("_T")


class MismatchError(Exception):
    """The text is not of the form that was tried, though it may be of another."""

    def __init__(self, cause: str, position: int) -> None:
        self.cause = cause
        self.position = position


class LimitError(Exception):
    """The text is past a limit, whatever its form."""


class Cursor:
    __slots__ = ("depth", "position", "text")

    def __init__(self, text: str, position: int = 0) -> None:
        self.text = text
        self.position = position
        self.depth = 0

    @property
    def at_end(self) -> bool:
        return self.position == len(self.text)

    def sees(self, literal: str | tuple[str, ...]) -> bool:
        return self.text.startswith(literal, self.position)

    def take(self, literal: str) -> bool:
        found = self.text.startswith(literal, self.position)
        self.position += len(literal) if found else 0
        return found

    def expect(self, literal: str) -> None:
        if not self.take(literal):
            raise self.mismatch(f"expected '{literal}'")

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if (match := pattern.match(self.text, self.position)) is not None:
            self.position = match.end()
        return match

    def require(self, pattern: re.Pattern[str], what: str) -> re.Match[str]:
        if (match := self.match(pattern)) is None:
            raise self.mismatch(f"expected {what}")
        return match

    def mismatch(self, cause: str) -> MismatchError:
        return MismatchError(cause, self.position)

    def nested(self, read: Callable[[], _T]) -> _T:
        """`read()`, counted as one level of nesting."""
        if self.depth >= MAX_NESTING:
            raise NestingError
        self.depth += 1
        try:
            return read()
        finally:
            self.depth -= 1

    def listed(self, read: Callable[[], _T], closer: str, gap: str = ", ") -> list[_T]:
        """The items up to `closer`, whose opening bracket has been taken."""
        items: list[_T] = []
        while not self.take(closer):
            if items and not self.take(gap):
                raise self.mismatch(f"expected '{gap}' or '{closer}'")
            items.append(read())
        return items

    def opaque(self) -> str:
        """The text of a value or type of unknown form, which may be empty."""
        if (end := opaque_end(self.text, self.position)) is None:
            raise self.mismatch("a bracket or a quote is not closed")
        start, self.position = self.position, end
        return self.text[start:end]
