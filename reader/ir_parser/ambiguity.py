"""Narrows down what a repeated debug name refers to. No step guesses.

1. The operand's type is that of the value that it means.
2. MindSpore prints a captured node above the first node that mentions the closure.
3. MindSpore prints only nodes that are used. If just one reference can account for a
   node, it means that node.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...dialect import UNKNOWN
from ...formats.ir.words import may_be_called
from ..drafts import Ambiguous, DraftGraph, DraftNode, Mention, Operand, Parameter


@dataclass(slots=True)
class AmbiguousUse:
    operand: Ambiguous
    user: DraftGraph
    called: bool


def settle(
    ambiguous_uses: Sequence[AmbiguousUse],
    graphs: Sequence[DraftGraph],
    *,
    unclosed: bool,
) -> None:
    """Shortens each list of candidates. In an unclosed dump only types can tell."""
    for use in ambiguous_uses:
        operand = use.operand
        _keep(operand, [c for c in operand.candidates if _fits(c, use, unclosed)])
    if not unclosed and (
        left := [u for u in ambiguous_uses if len(u.operand.candidates) > 1]
    ):
        _keep_earlier(left, graphs)
        _give_unused(left, graphs)


def _keep(operand: Ambiguous, candidates: list[Parameter | DraftNode]) -> None:
    operand.candidates = candidates or operand.candidates


def _fits(candidate: Parameter | DraftNode, use: AmbiguousUse, unclosed: bool) -> bool:
    if use.called:
        return may_be_called(candidate.type)
    wanted, type = use.operand.type, candidate.type
    if type is wanted or wanted is UNKNOWN:
        return True
    return (unclosed and type is UNKNOWN) or type == wanted


def _operands(graph: DraftGraph) -> Iterator[tuple[int, Operand]]:
    for index, node in enumerate((*graph.nodes, graph.result)):
        for operand in () if node is None else node.operands:
            yield index, operand


def _keep_earlier(
    ambiguous_uses: Sequence[AmbiguousUse], graphs: Sequence[DraftGraph]
) -> None:
    first_mentions: dict[DraftGraph, dict[DraftGraph, int]] = {}
    for graph in graphs:
        for index, operand in _operands(graph):
            if isinstance(operand, Mention):
                first_mentions.setdefault(operand.graph, {}).setdefault(graph, index)
    by_owner: dict[DraftGraph, list[AmbiguousUse]] = {}
    for use in ambiguous_uses:
        by_owner.setdefault(use.operand.candidates[0].graph, []).append(use)
    for owner, own in by_owner.items():
        needed = _first_needed(owner, [use.user for use in own], first_mentions)
        places: dict[Parameter | DraftNode, int] = {
            n: i for i, n in enumerate(owner.nodes)
        }
        for use in own:
            limit = needed.get(use.user, len(places))
            candidates = use.operand.candidates
            _keep(use.operand, [c for c in candidates if places.get(c, -1) < limit])


def _first_needed(
    owner: DraftGraph,
    users: list[DraftGraph],
    mentions: dict[DraftGraph, dict[DraftGraph, int]],
) -> dict[DraftGraph, int]:
    """For each of `users`, the first node of `owner` from which it can be reached."""
    inner: dict[DraftGraph, list[DraftGraph]] = {
        user: [] for user in users if user is not owner
    }
    queue = list(inner)
    for graph in queue:
        for other in mentions.get(graph, ()):
            if other is not owner:
                if other not in inner:
                    queue.append(other)
                inner.setdefault(other, []).append(graph)
    direct = [(mentions[g][owner], g) for g in queue if owner in mentions.get(g, ())]
    needed: dict[DraftGraph, int] = {}
    for index, graph in sorted(direct, key=lambda pair: pair[0]):
        stack = [graph]
        while stack:
            if (graph := stack.pop()) not in needed:
                needed[graph] = index
                stack += inner[graph]
    return needed


def _give_unused(
    ambiguous_uses: Sequence[AmbiguousUse], graphs: Sequence[DraftGraph]
) -> None:
    uses = Counter[Operand]()
    for graph in graphs:
        for _, operand in _operands(graph):
            uses.update(
                operand.candidates if isinstance(operand, Ambiguous) else (operand,)
            )
    for use in ambiguous_uses:
        candidates = use.operand.candidates
        unused = [c for c in candidates if isinstance(c, DraftNode) and uses[c] == 1]
        if len(unused) == 1:
            use.operand.candidates = [*unused]
