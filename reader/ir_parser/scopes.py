"""What the names in a dump stand for."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Sequence

from ...formats.ir.brackets import FormError, is_one_part
from ..drafts import DraftGraph, DraftNode, Owned, Parameter
from .graphs import Declared, Head

_PARAMETER = re.compile(r"para(-?[0-9]{0,18})(?:_(.*))?")
_COLONS_TRIED = 8


class Scopes:
    """Finds graphs, parameters and nodes. Each lookup is made from inside a graph.

    A lookup that gives no value is of something that the dump does not hold. In a
    closed dump, most such lookups raise `FormError` instead.
    """

    def __init__(self, heads: Sequence[Head], *, unclosed: bool) -> None:
        self._unclosed = unclosed
        self.heads: dict[str, list[Head]] = {}
        """By name. An `analyze_fail` file can repeat one."""
        self.absent: dict[str, DraftGraph] = {}
        self.odd_names: dict[str, str] = {}
        self.nodes: dict[tuple[Head, str], list[DraftNode]] = {}
        """By graph and debug name. The reader fills it."""
        self._numbered: dict[tuple[Head | None, int], Declared] = {}
        self._named: dict[tuple[Head, str], list[Parameter]] = {}
        self._inherited: dict[tuple[Head, str], list[Parameter]] = {}
        for head in heads:
            self.heads.setdefault(head.draft.name, []).append(head)
            for declared in head.parameters:
                name = declared.draft.name
                self._numbered.setdefault((None, declared.number), declared)
                self._numbered[head, declared.number] = declared
                self._named.setdefault((head, name), []).append(declared.draft)
                if "(" in name or '"' in name or not is_one_part(name):
                    self.odd_names[str(declared.number)] = name

    def declare(self, name: str) -> DraftGraph:
        """The graph of that name, which need not have a body."""
        if name in self.heads:
            return self.heads[name][-1].draft
        if name not in self.absent:
            self.absent[name] = DraftGraph(name)
        return self.absent[name]

    def graph(self, name: str, user: Head) -> DraftGraph:
        """A mentioned graph. Callees follow their callers on a stack."""
        if heads := self.heads.get(name):
            later = bisect_right(heads, user.index, key=lambda head: head.index)
            return heads[min(later, len(heads) - 1)].draft
        if not self._unclosed and name not in self.absent:
            raise FormError(f"the graph @{name} is not in the file; is it cut off?")
        return self.declare(name)

    def owner(self, name: str | None, user: Head) -> Head | None:
        """A graph around `user`. Those precede it on a stack."""
        if not (heads := self.heads.get(name or "")):
            return None
        later = bisect_right(heads, user.index, key=lambda head: head.index)
        return heads[max(later - 1, 0)]

    def own_parameters(self, name: str, user: Head) -> list[Parameter]:
        return self._named.get((user, name), [])

    def free(self, text: str, user: Head) -> tuple[Head | None, str]:
        """The graph and the name in `$(@graph:name)`."""
        body = text[len("$(") : -1].removeprefix("@")
        cut = first = body.find(":")
        for _ in range(_COLONS_TRIED):
            if cut < 0 or body[:cut] in self.heads:
                break
            cut = body.find(":", cut + 1)
        cut = first if cut < 0 else cut
        return self.owner(body[:cut], user), body[cut + 1 :]

    def find(
        self, text: str, user: Head, *, called: bool = False
    ) -> tuple[str, Sequence[Owned]]:
        """The name in `%paraN_name` or `$(@graph:name)`, and all that it may mean."""
        if text.startswith("%"):
            owner, name = user, text[1:]
        else:
            owner, name = self.free(text, user)
        found: Sequence[Owned] = ()
        if owner is not None and text.startswith("$"):
            found = self.nodes.get((owner, name), ())
            if called and (parameters := self.own_parameters(name, owner)):
                found = [*parameters, *found]
        if not found and (match := _PARAMETER.fullmatch(name)):
            name = match[2] or ""
            if match[1] in ("", "-", "-1"):
                # It had no number yet, so only its graph and its name can tell.
                if owner is None or text.startswith("%"):
                    return name, ()
                return name, self.own_parameters(name, owner)
            if owner is not None:
                exact = text.startswith("$")
                found = self._parameter(int(match[1]), match[2], owner, exact)
        if not found and not self._unclosed:
            where = f"{user.draft.name} or a graph around it"
            raise FormError(f"{text} is not defined in {where}")
        return name, found

    def _parameter(
        self, number: int, name: str | None, head: Head, exact: bool
    ) -> list[Parameter]:
        declared = self._numbered.get((head, number))
        if number == 0 and name is not None:
            return self._innermost(name, head)
        if declared is None and not exact:
            declared = self._numbered.get((None, number))
            if declared is not None:
                owner = self.owner(declared.draft.graph.name, head)
                declared = self._numbered.get((owner, number), declared)
        if declared is None:
            return []
        if name is not None and name != declared.draft.name and declared.alias is None:
            declared.alias = name
        return [declared.draft]

    def _innermost(self, name: str, start: Head) -> list[Parameter]:
        """`analyze_fail.ir` numbers every inner parameter 0, so Python's rule holds."""
        passed: dict[Head, None] = {}
        found: list[Parameter] | None = None
        head: Head | None = start
        while found is None and head is not None and head not in passed:
            passed[head] = None
            found = self._named.get((head, name)) or self._inherited.get((head, name))
            head = self.owner(head.parent_name, head)
        for head in passed:
            self._inherited[head, name] = found or []
        return found or []
