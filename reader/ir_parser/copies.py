"""Older `analyze_fail` files print an outer graph's node again in each graph that uses
it, marked `$(owner):`. It is still one node."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable

from ...dialect import UNKNOWN, SourceLine
from ...dialect.nodes import MARKER
from ..drafts import (
    Ambiguous,
    Constant,
    DraftGraph,
    DraftNode,
    Mention,
    Operand,
    Parameter,
)
from .nodes import Printed


class Copies:
    """Is shown every node, in the file's order."""

    def __init__(self) -> None:
        self._nodes: dict[Hashable, list[DraftNode]] = {}
        self._seen = Counter[Hashable]()

    def original(self, printed: Printed, owner: DraftGraph) -> DraftNode:
        """The node that `printed` is a copy of, or else its own, moved to `owner`.

        A copy that needs a node whose owner is absent stays where it is printed.
        """
        node, graph = printed.draft, printed.draft.graph
        if any(_is_of(graph, operand) for operand in node.operands):
            owner = graph
        trail = printed.comments.trail
        key = (
            owner,
            printed.statement.name,
            next((line for line in trail if isinstance(line, SourceLine)), None),
            id(node.primitive),
            *map(_identity, node.operands),
        )
        # Nodes that one graph prints twice are two, however alike they are.
        alike, nth = self._nodes.setdefault(key, []), self._seen[graph, key]
        self._seen[graph, key] += 1
        if nth >= len(alike):
            alike.append(node)
            node.graph = owner
            return node
        original = alike[nth]
        if MARKER in (node.attributes or ()):
            if MARKER in (original.attributes or ()):
                return node  # Each frame of the stack keeps its marker.
            original.attributes = node.attributes
        if original.type is UNKNOWN:
            original.type = node.type
        return original


def _is_of(graph: DraftGraph, operand: Operand) -> bool:
    values = operand.candidates if isinstance(operand, Ambiguous) else [operand]
    return any(
        isinstance(v, DraftNode | Parameter) and v.graph is graph for v in values
    )


def _identity(operand: Operand) -> Hashable:
    match operand:
        case Constant():
            return operand.value
        case Mention():
            return operand.graph
        case Ambiguous():
            return tuple(operand.candidates)
        case _:
            return operand
