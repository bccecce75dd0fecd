"""Searches of a directed graph of any hashable vertices. None of them recurses."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import TypeVar

Vertex = TypeVar("Vertex", bound=Hashable)


def reached_from(
    origins: Iterable[Vertex], edges: Mapping[Vertex, Iterable[Vertex]]
) -> set[Vertex]:
    """`origins`, and every vertex that a path leads to from one of them."""
    reached = set(origins)
    pending = list(reached)
    while pending:
        for following in edges.get(pending.pop(), ()):
            if following not in reached:
                reached.add(following)
                pending.append(following)
    return reached


def postorder(
    roots: Iterable[Vertex], successors: Callable[[Vertex], Iterable[Vertex]]
) -> Iterator[Vertex]:
    """Depth first: each vertex after its successors, but for those of back edges."""
    seen: set[Vertex] = set()
    path: list[Vertex] = []
    stack = [iter(roots)]
    while stack:
        if (vertex := next(stack[-1], None)) is None:
            stack.pop()
            if path:
                yield path.pop()
        elif vertex not in seen:
            seen.add(vertex)
            path.append(vertex)
            stack.append(iter(successors(vertex)))


def strong_components(
    roots: Iterable[Vertex], successors: Callable[[Vertex], Iterable[Vertex]]
) -> dict[Vertex, Vertex]:
    """For all that `roots` reach, the first vertex of its strongly connected component.

    This is Gabow's path-based search.
    """
    component: dict[Vertex, Vertex] = {}
    unplaced: list[Vertex] = []
    rank: dict[Vertex, int] = {}
    starts: list[int] = []
    path: list[Vertex] = []
    stack = [iter(roots)]
    while stack:
        if (vertex := next(stack[-1], None)) is None:
            stack.pop()
            if path and rank[first := path.pop()] == starts[-1]:
                component.update(dict.fromkeys(unplaced[starts[-1] :], first))
                del unplaced[starts.pop() :]
        elif vertex not in rank:
            rank[vertex] = len(unplaced)
            starts.append(len(unplaced))
            unplaced.append(vertex)
            path.append(vertex)
            stack.append(iter(successors(vertex)))
        elif vertex not in component:
            while starts[-1] > rank[vertex]:
                starts.pop()
    return component
