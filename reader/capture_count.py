"""Counts the captures that a program needs, without listing them.

A nest of n closures that uses every level needs n * n / 2, so a small file can ask for
more than fits in memory. Sets of values are bit masks here, which makes counting them
thousands of times faster than making them.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from heapq import heappop, heappush
from typing import TypeAlias

from ..transforms.analysis.digraphs import postorder
from .drafts import DraftGraph, Owned

_Users: TypeAlias = Mapping[DraftGraph, Collection[DraftGraph]]
"""For each graph, the graphs that mention it."""

_BATCH = 2048
"""How many values are followed at a time. It bounds the size of a graph's mask."""


def needs_more_captures(
    limit: int, uses: Iterable[tuple[DraftGraph, Owned]], users: _Users
) -> bool:
    """Whether the closures for these `uses` of free variables bind over `limit`."""
    readers: dict[Owned, list[DraftGraph]] = defaultdict(list)
    for graph, value in uses:
        readers[value].append(graph)
    closures = {graph: max(1, len(around)) for graph, around in users.items()}
    if len(readers) * sum(closures.values()) <= limit:
        return False
    order = list(postorder(users, users.__getitem__))  # The outermost come first.
    rank = {graph: index for index, graph in enumerate(order)}
    values, count = list(readers), 0
    for start in range(0, len(values), _BATCH):
        batch = {value: readers[value] for value in values[start : start + _BATCH]}
        for graph, gained in _propagate(batch, users, order, rank):
            count += gained * closures[graph]
            if count > limit:
                return True
    return False


def _propagate(
    readers: Mapping[Owned, Sequence[DraftGraph]],
    users: _Users,
    order: Sequence[DraftGraph],
    rank: Mapping[DraftGraph, int],
) -> Iterator[tuple[DraftGraph, int]]:
    """Passes the values outwards. Gives each graph that gains some, and how many."""
    available: dict[DraftGraph, int] = defaultdict(int)  # What it owns or captures.
    wanted: dict[DraftGraph, int] = {}
    worklist: list[int] = []  # Of negated ranks, so that the innermost comes first.

    def want(graph: DraftGraph, mask: int) -> None:
        if graph not in wanted:
            heappush(worklist, -rank[graph])
        wanted[graph] = wanted.get(graph, 0) | mask

    for bit, (value, graphs) in enumerate(readers.items()):
        available[value.graph] |= 1 << bit
        for graph in graphs:
            want(graph, 1 << bit)
    while worklist:
        graph = order[-heappop(worklist)]
        if new := wanted.pop(graph) & ~available[graph]:
            available[graph] |= new
            yield graph, new.bit_count()
            for user in users[graph]:
                want(user, new)
