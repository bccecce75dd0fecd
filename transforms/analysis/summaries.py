"""Summaries, which keep the flow analysis linear.

If a thousand callers each pass their own tuple to one helper, and it makes a thousand
reads, a million edges would join them. So the helper's parameter passes on a *summary*
in their place: a made-up tuple, each of whose slots gathers that slot of its *members*.
A summary of functions is likewise a made-up graph, which calls all its members. Nothing
is lost by that.
"""

from typing import NamedTuple

from .flow_facts import FlowFacts
from .program import MERGE, TUPLE, Graph

_MAX_DEPTH = 3
"""A summary's slots may need summaries too. At this depth they all share one."""


class _SummaryKey(NamedTuple):
    at: int | None
    """The value whose sources it stands for, or None for the shared one."""
    is_tuple: bool
    size: int
    """The number of slots, or of unbound parameters."""


class Summaries:
    """Makes the summaries of one flow analysis, and knows who has joined them."""

    def __init__(self, flow: FlowFacts) -> None:
        self._flow = flow
        self._by_key: dict[_SummaryKey, int] = {}
        self._depths: dict[int, int] = {}
        self._joined: set[tuple[int, int]] = set()

    def summary_for(self, value: int, source: int) -> int:
        """The summary at `value` of all sources that are like `source`."""
        flow = self._flow
        is_tuple = flow.is_tuple(source)
        size = len(flow.operands[source]) if is_tuple else flow.unbound(source)
        depth = self._depths.get(value, 0) + 1
        key = _SummaryKey(value if depth <= _MAX_DEPTH else None, is_tuple, size)
        if key not in self._by_key:
            make = self._new_tuple if is_tuple else self._new_function
            self._by_key[key] = make(source, depth)
        return self._by_key[key]

    def join(self, summary: int, source: int) -> bool:
        """Makes `source` a member, and says whether it is a new one."""
        if summary == source or (summary, source) in self._joined:
            return False
        self._joined.add((summary, source))
        if self._flow.is_tuple(source):
            self._flow.tuple_members[summary].append(source)
        else:
            self._flow.summarised.append((summary, source))
        return True

    def new_slot(self, source: int) -> int:
        """A value that gathers several elements of the tuple or summary `source`."""
        slot = self._flow.new_value(MERGE)
        self._depths[slot] = self._depths.get(source, 0)
        return slot

    def _new_tuple(self, like: int, depth: int) -> int:
        flow = self._flow
        summary = flow.new_value(TUPLE)
        flow.operands[summary] = flow.operands[like]  # Only its length is used.
        flow.tuple_members[summary] = []
        self._depths[summary] = depth
        return summary

    def _new_function(self, like: int, depth: int) -> int:
        flow = self._flow
        start, size = len(flow.flags), flow.unbound(like)
        graph = Graph(None, start=start, result=start + size)
        for _ in range(size + 1):
            self._depths[flow.new_value(MERGE, graph)] = depth
        return start
