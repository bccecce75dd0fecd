"""Cuts `callee[hint](operands) suffix` into its parts.

Strings and names are raw, so the type line and the declared names guide the cuts.
"""

from __future__ import annotations

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from xdsl.dialects.builtin import BoolAttr
from xdsl.ir import Attribute

from ...dialect import STRING, UNKNOWN, CallTargetAttr, OpaqueAttr, StrAttr, TupleAttr
from ...dialect.types import EXTERNAL
from ...formats.dumps import AMBIGUOUS_STRINGS
from ...formats.ir.brackets import FormError, group_end, inside, part_end, split

_SECTION = r" (?:\{[\w ]{1,40}: |\w{1,40}: \{)"
_KNOWN_SUFFIX = re.compile(
    r"\)(?= (?:\{instance name: |(?:primitive|cnode|cnode_primal)_attrs: \{))"
)
_ANY_SUFFIX = re.compile(rf"\)(?={_SECTION})")
_NEXT_SECTION = re.compile(rf"(?<=\}})(?={_SECTION})")
_STRATEGY = re.compile(r" \{(?:in_|out_)?strategy: ")
_OPENING = re.compile(r"""[(\[{"]""")
_PARAMETER = re.compile(r"(?:%|\$\(@[^:\n]{1,1000}+:)para([0-9]{1,18})_")
_REFERENCE = re.compile(r"%[0-9]++|%para-?[0-9]*+(?:_.*)?|\$\([^:]*+:.*\)")
_CUTS_TRIED = 8


class Application(NamedTuple):
    callee: str
    """With its hint, if it has one."""
    operands: list[str]
    suffix: str


def is_reference(text: str) -> bool:
    """Whether an operand names a node or a parameter."""
    return _REFERENCE.fullmatch(text) is not None


class ApplicationReader:
    """`odd_names` has, by number, the parameters' names that hold a delimiter."""

    def __init__(
        self, graphs: Container[str], odd_names: Mapping[str, str], *, old: bool
    ) -> None:
        self._graphs = graphs
        self._odd_names = odd_names
        self._old = old

    def read(self, text: str, types: Sequence[Attribute] | None) -> Application:
        """`types` are those of the operands, if known. Raises `FormError`."""
        start = self._callee_end(text)
        listed = None
        for end in _list_ends(text, start):
            listed = text[start + 1 : end]
            if (operands := self.operands(listed, types)) is not None:
                return Application(text[:start], operands, text[end + 1 :])
        if listed is None or types is None:
            raise FormError("the list of operands is not closed")
        raise FormError(f"the operands do not match the {len(types)} on the type line")

    def _callee_end(self, text: str) -> int:
        if text.startswith("call @"):
            for match in islice(re.finditer(r"\(", text), _CUTS_TRIED):
                if text[len("call @") : match.start()] in self._graphs:
                    return match.start()
        position = self._name_end(text, 0)
        while match := _OPENING.search(text, position):
            start = match.start()
            if match[0] == '"':
                end = text.find('"(', start + 1) + 1 or None
            elif match[0] != "(" or text[: start + 1] == "$(":
                end = group_end(text, start)
            else:
                # The brackets are the callee's own in `I64(1)(%x)`.
                end = group_end(text, start) if ")(" in text else None
                if end is None or not text.startswith("(", end):
                    return start
                if _PARAMETER.search(text, 0, end):
                    return start
            if end is None:
                break
            position = end
        raise FormError("expected a callee and its operands")

    def _name_end(self, text: str, start: int) -> int:
        """The end of a parameter with an odd name at `start`, else `start`."""
        if self._odd_names and (match := _PARAMETER.match(text, start)):
            name = self._odd_names.get(match[1])
            if name is not None and text.startswith(name, match.end()):
                return match.end() + len(name) + (text[start] == "$")
        return start

    def _operand_end(self, text: str, start: int) -> int:
        return part_end(text, self._name_end(text, start))

    def operands(
        self, text: str, types: Sequence[Attribute] | None
    ) -> list[str] | None:
        """The operands, or None if they cannot be made to match `types`."""
        if self._odd_names and text:
            parts: list[str] = []
            start = 0
            while start <= len(text):
                end = self._operand_end(text, start)
                parts.append(text[start:end])
                start = end + 2
        else:
            parts = split(text)
        if (types is None or len(parts) == len(types)) and (
            self._old or '"' not in text or all(map(_has_its_quotes, parts))
        ):
            return parts
        if types is None or (found := self._search(text, types)) is None:
            return None
        if self._can_shift(found, types):
            raise FormError(AMBIGUOUS_STRINGS)
        return found

    def _can_shift(self, parts: list[str], types: Sequence[Attribute]) -> bool:
        """Whether two strings in a row could as well be cut at another comma."""
        for (first, one), (second, other) in pairwise(zip(parts, types, strict=True)):
            if is_reference(first) or is_reference(second):
                continue
            comma = '", "' if first.startswith('"') and not self._old else ", "
            if one is other is STRING and f"{first}, {second}".count(comma) > 1:
                return True
        return False

    def _search(self, text: str, types: Sequence[Attribute]) -> list[str] | None:
        """Tries the places where each string may end, the nearest first."""
        budget = 100_000 + 50 * len(text)
        failed: set[tuple[int, int]] = set()
        path = [(0, self._ends(text, 0, types[0]))] if types else []
        while path and budget > 0:
            start, ends = path[-1]
            if (end := next(ends, None)) is None:
                failed.add((len(path) - 1, path.pop()[0]))
                continue
            budget -= 10 + end - start
            if len(path) == len(types):
                if end == len(text):
                    starts = [start for start, _ in path] + [end + 2]
                    return [text[a : b - 2] for a, b in pairwise(starts)]
            elif end < len(text) and (len(path), end + 2) not in failed:
                path.append((end + 2, self._ends(text, end + 2, types[len(path)])))
        return None

    def _ends(self, text: str, start: int, type: Attribute) -> Iterator[int]:
        quoted = text.startswith('"', start) and not self._old
        bare = self._old or (type is STRING and '"' not in text)
        if not quoted:
            end = self._operand_end(text, start)
            yield end
            raw = type is EXTERNAL or (bare and type in (STRING, UNKNOWN))
            if not raw or is_reference(text[start:end]):
                return
        end = start - 1
        while end < len(text):
            end = text.find(", ", end + 1)
            end = len(text) if end < 0 else end
            if not quoted or (end > start + 1 and text[end - 1] == '"'):
                yield end


def _has_its_quotes(part: str) -> bool:
    if part.startswith('"'):
        return len(part) > 1 and part.endswith('"')
    return not part.endswith('"')


def _list_ends(text: str, start: int) -> Iterator[int]:
    """Where the `)` after the operands may be."""
    if text.endswith(")"):
        yield len(text) - 1
    elif text.endswith("}"):
        for suffix in (_KNOWN_SUFFIX, _ANY_SUFFIX):
            for match in islice(suffix.finditer(text, start), _CUTS_TRIED):
                yield match.start()


def sections(suffix: str, *, early: bool) -> tuple[str, str, list[str]]:
    """The instance name, the list of `primitive_attrs`, and the other sections.

    In `early` versions the list has no heading.
    """
    instance = attrs = ""
    others: list[str] = []
    for section in _NEXT_SECTION.split(suffix) if suffix else ():
        if (body := inside(section, " {instance name: ", "}")) is not None:
            instance = body
        elif (body := inside(section, " primitive_attrs: {", "}")) is not None:
            attrs = body
        elif section.startswith(" {") and not _STRATEGY.match(section) and early:
            attrs = section[2:-1]
        else:
            others.append(section)
    return instance, attrs, others


def call_targets(hint: str) -> TupleAttr:
    """What `@@f`, `@Partial(@f)` or `FuncUnion(f, g)` says that a call may reach."""
    old = not hint.startswith("@")
    hint = hint.removeprefix("@")
    union = inside(hint, "FuncUnion(", ")")
    targets: list[Attribute] = []
    for text in [hint] if union is None else split(union):
        partial = inside(text, "Partial(", ")")
        name = text if partial is None else partial
        if (old or name.startswith("@")) and "(" not in name:
            bound = BoolAttr.from_bool(partial is not None)
            targets.append(CallTargetAttr(StrAttr(name.removeprefix("@")), bound))
        else:
            targets.append(OpaqueAttr(text))
    return TupleAttr(targets)
