"""Where a node came from, stored in its `loc(...)`.

    loc("y|3"(fused["scope:Default", "source:y = x + 1"("net.py":7:0)]))

The outer name is the debug name and, after `|`, the number that the node had in its
dump. Each fused part is a name that starts with a tag.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import cast

from xdsl.dialects.builtin import (
    UNKNOWN_LOC,
    ArrayAttr,
    CallSiteLoc,
    FileLineColLoc,
    FusedLoc,
    IntAttr,
    LocationAttr,
    NameLoc,
    NoneAttr,
    StringAttr,
)
from xdsl.ir import Attribute

from .text import decode, encode

PRINTED = "printed"
"""A key of `Provenance.extras`, for a node that only inner graphs print: where it first
is, as `graph:%N`."""

NODE_ID, FORWARD_ID = "id", "forward"
"""Keys of `Provenance.extras`: the compiler's number for a node and, on a node of the
backward pass, that of the node whose gradient it computes."""

ID_MARKS = {"unique_id": NODE_ID, "forward_unique_id": FORWARD_ID}
"""MindSpore's names for those two."""

_NOWHERE = NoneAttr()


@dataclass(frozen=True, slots=True)
class SourceLine:
    """A place in the user's program. None means that the dump does not say."""

    file: str
    line: int
    text: str | None = None
    column: int | None = None
    end_line: int | None = None
    end_column: int | None = None
    remark: str = ""
    """What the dump prints after the source text."""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass(frozen=True, slots=True)
class Provenance:
    """The debug information of a node, a parameter or a graph."""

    name: str = ""
    number: int | None = None
    """The `%N` or `%paraN` that it had in the dump that it was read from."""
    scope: str | None = None
    trail: tuple[SourceLine | str, ...] = ()
    """Source lines and other comments, in the dump's order."""
    extras: tuple[tuple[str, str], ...] = ()
    """Decorations that only one format's printer needs, by key."""

    @property
    def source(self) -> SourceLine | None:
        """The first source line."""
        return next((s for s in self.trail if isinstance(s, SourceLine)), None)

    def extra(self, key: str) -> str | None:
        return next((value for k, value in self.extras if k == key), None)

    def to_location(self) -> LocationAttr:
        details = _details(self.scope, self.trail, self.extras)
        name = encode(self.name).replace("|", "%7C")
        if self.number is not None:
            name = f"{name}|{self.number}"
        if not name and details is _NOWHERE:
            return UNKNOWN_LOC
        return _name_loc(name, details)

    @staticmethod
    def of(location: Attribute) -> Provenance:
        """Reads any location, also one that another dialect's frontend made."""
        if type(location) is not NameLoc:
            return Provenance("", None, *_read_details(location))
        name, bar, number = location.desc.data.rpartition("|")
        scope, trail, extras = _read_details(location.location)
        if bar and _is_number(number):
            return Provenance(decode(name), int(number), scope, trail, extras)
        return Provenance(decode(location.desc.data), None, scope, trail, extras)


def _is_number(text: str) -> bool:
    return text.isascii() and text.removeprefix("-").isdigit() and len(text) < 20


def _name_loc(name: str, location: Attribute) -> NameLoc:
    """A `NameLoc` that skips verification, which would cost more than its node."""
    text = StringAttr.__new__(StringAttr)
    object.__setattr__(text, "data", name)
    result = NameLoc.__new__(NameLoc)
    object.__setattr__(result, "desc", text)
    object.__setattr__(result, "location", location)
    return result


@lru_cache(maxsize=1 << 14)
def _details(
    scope: str | None,
    trail: tuple[SourceLine | str, ...],
    extras: tuple[tuple[str, str], ...],
) -> Attribute:
    parts = [] if scope is None else [_tagged("scope", scope)]
    for entry in trail:
        parts += _source(entry) if isinstance(entry, SourceLine) else _note(entry)
    parts += [_tagged("extra", f"{key}={value}") for key, value in extras]
    return FusedLoc(ArrayAttr(parts), _NOWHERE) if parts else _NOWHERE


def _tagged(tag: str, text: str, location: Attribute = _NOWHERE) -> Attribute:
    return _name_loc(f"{tag}:{encode(text)}", location)


def _note(comment: str) -> tuple[Attribute, ...]:
    return (_tagged("note", comment),)


@lru_cache(maxsize=1 << 14)
def _source(source: SourceLine) -> tuple[Attribute, ...]:
    file = StringAttr(encode(source.file))
    place = FileLineColLoc(file, IntAttr(source.line), IntAttr(source.column or 0))
    parts = [place if source.text is None else _tagged("source", source.text, place)]
    span = (source.column, source.end_line, source.end_column)
    if span != (None, None, None):
        parts.append(
            _tagged("span", ",".join("" if n is None else str(n) for n in span))
        )
    if source.remark:
        parts.append(_tagged("remark", source.remark))
    return tuple(parts)


_Details = tuple[str | None, tuple[SourceLine | str, ...], tuple[tuple[str, str], ...]]

_READ: dict[int, tuple[Attribute, _Details]] = {}
"""By identity: readers share locations, and hashing one costs as much as reading it."""


def _read_details(location: Attribute) -> _Details:
    if (known := _READ.get(id(location))) is None:
        if len(_READ) >= 1 << 14:
            _READ.clear()
        known = _READ[id(location)] = location, _walk(location)
    return known[1]


def _walk(location: Attribute) -> _Details:
    scope: str | None = None
    trail: list[SourceLine | str] = []
    extras: list[tuple[str, str]] = []
    stack = [location]
    while stack:
        match part := stack.pop():
            case FusedLoc():
                stack += reversed(cast(ArrayAttr[Attribute], part.locations).data)
            case CallSiteLoc():
                stack += (part.caller, part.callee)
            case FileLineColLoc():
                trail.append(_read_source(part, None))
            case NameLoc():
                tag, _, text = decode(part.desc.data).partition(":")
                if tag == "scope":
                    scope = text
                elif tag == "note":
                    trail.append(text)
                elif tag == "extra":
                    key, _, value = text.partition("=")
                    extras.append((key, value))
                elif tag == "source" and isinstance(part.location, FileLineColLoc):
                    trail.append(_read_source(part.location, text))
                elif tag in ("span", "remark") and trail:
                    trail[-1] = _amended(trail[-1], tag, text)
                else:
                    stack.append(part.location)
            case _:
                pass
    return scope, tuple(trail), tuple(extras)


def _read_source(place: FileLineColLoc, text: str | None) -> SourceLine:
    file = decode(place.filename.data)
    return SourceLine(file, place.line.data, text, place.column.data or None)


def _amended(source: SourceLine | str, tag: str, text: str) -> SourceLine | str:
    if isinstance(source, str):
        return source
    if tag == "remark":
        return replace(source, remark=text)
    span = [int(n) if _is_number(n) else None for n in f"{text},,".split(",")]
    return replace(source, column=span[0], end_line=span[1], end_column=span[2])
