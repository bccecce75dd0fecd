"""Rules out what an ambiguous operand cannot mean: a value that is computed from it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

from ..transforms.analysis.digraphs import strong_components
from .drafts import Ambiguous, Graph, Mention, Node, Operand, Owned
from .source import Source

_Item: TypeAlias = Operand | Graph


def rule_out(source: Source, doubts: list[Ambiguous], *, through_doubts: bool) -> None:
    """Drops each candidate that is computed from the operand that may mean it.

    With `through_doubts`, that includes those that only may be, by another's candidate.
    """
    candidates = dict.fromkeys(c for doubt in doubts for c in doubt.candidates)
    # Such a candidate closes a cycle, so no search has to leave its component.
    component = strong_components(candidates, _inputs)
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
