"""Rules out what an ambiguous operand cannot mean: a value that is computed from it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

from ..transforms.analysis.digraphs import strong_components
from .drafts import Ambiguous, DraftGraph, DraftNode, Mention, Operand, Owned
from .source import Source

_Item: TypeAlias = Operand | DraftGraph


def rule_out(
    source: Source, references: list[Ambiguous], *, through_ambiguous: bool
) -> None:
    """Drops each candidate that is computed from the operand that may mean it.

    With `through_ambiguous`, also each that only may be, by another's candidate.
    """
    candidates = dict.fromkeys(
        c for reference in references for c in reference.candidates
    )
    # Such a candidate closes a cycle, so no search has to leave its component.
    component = strong_components(candidates, _inputs)
    for candidate in candidates:
        seen: set[_Item] = {candidate, candidate.graph}
        stack: list[_Item] = [candidate]
        while stack:
            if isinstance(item := stack.pop(), Ambiguous):
                _drop(source, item, candidate, surely=not through_ambiguous)
                if not through_ambiguous:
                    continue
            for other in _inputs(item):
                if other not in seen and component[other] is component[candidate]:
                    seen.add(other)
                    stack.append(other)


def _drop(
    source: Source, reference: Ambiguous, candidate: Owned, *, surely: bool
) -> None:
    if candidate in reference.candidates:
        reference.candidates = [c for c in reference.candidates if c is not candidate]
        reference.certain &= surely
    if not reference.candidates:
        cause = f"all that {reference.text} can mean is computed from it"
        raise source.error(reference.position, cause)


def _inputs(item: _Item) -> Sequence[_Item]:
    match item:
        case DraftNode():
            return item.operands
        case Mention():
            return (item.graph,)
        case DraftGraph():
            return item.statements()
        case Ambiguous():
            return item.candidates
        case _:
            return ()
