"""Rules out what an ambiguous operand cannot mean: a value that is computed from it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TypeAlias

from .drafts import Ambiguous, Graph, Mention, Node, Operand, Owned
from .source import Source

_Item: TypeAlias = Operand | Graph


def rule_out(source: Source, doubts: list[Ambiguous], *, through_doubts: bool) -> None:
    """Drops each candidate that is computed from the operand that may mean it.

    With `through_doubts`, that includes those that only may be, by another's candidate.
    """
    candidates = dict.fromkeys(c for doubt in doubts for c in doubt.candidates)
    # Such a candidate closes a cycle, so no search has to leave its component.
    component = _components(candidates)
    for candidate in candidates:
        seen: set[_Item] = {candidate, candidate.graph}
        stack: list[_Item] = [candidate]
        while stack:
            if isinstance(item := stack.pop(), Ambiguous):
                _drop(source, item, candidate, surely=not through_doubts)
                if not through_doubts:
                    continue
            for other in _inputs(item):
                if other not in seen and component[other] is component[candidate]:
                    seen.add(other)
                    stack.append(other)


def _drop(source: Source, doubt: Ambiguous, candidate: Owned, *, surely: bool) -> None:
    if candidate in doubt.candidates:
        doubt.candidates = [c for c in doubt.candidates if c is not candidate]
        doubt.certain &= surely
    if not doubt.candidates:
        cause = f"all that {doubt.text} can mean is computed from it"
        raise source.error(doubt.position, cause)


def _inputs(item: _Item) -> Sequence[_Item]:
    match item:
        case Node():
            return item.operands
        case Mention():
            return (item.graph,)
        case Graph():
            return item.statements()
        case Ambiguous():
            return item.candidates
        case _:
            return ()


def _components(roots: Iterable[_Item]) -> dict[_Item, _Item]:
    """For all that `roots` reach, the first item of its strongly connected component.

    This is Gabow's path-based search.
    """
    component: dict[_Item, _Item] = {}
    unplaced: list[_Item] = []
    rank: dict[_Item, int] = {}
    starts: list[int] = []
    path: list[_Item] = []
    stack = [iter(roots)]
    while stack:
        if (item := next(stack[-1], None)) is None:
            stack.pop()
            if path and rank[first := path.pop()] == starts[-1]:
                component.update(dict.fromkeys(unplaced[starts[-1] :], first))
                del unplaced[starts.pop() :]
        elif item not in rank:
            rank[item] = len(unplaced)
            starts.append(len(unplaced))
            unplaced.append(item)
            path.append(item)
            stack.append(iter(_inputs(item)))
        elif item not in component:
            while starts[-1] > rank[item]:
                starts.pop()
    return component
