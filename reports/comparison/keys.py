"""Evidence that two items correspond: they have the same key. None is no key."""

import re
from collections.abc import Hashable

from ...dialect import GraphOp, Provenance
from ...dialect.layers.scopes import scope_of
from ...dialect.sources import shown_line
from .outline import Item, Outline


def deep_hashes(outline: Outline) -> dict[Item, int]:
    """A hash of what each item computes. Each round looks into one more graph."""
    hashes = {item: item.label for item in outline.items}
    for _ in range(3):
        earlier, hashes = hashes, {}
        for item in sorted(outline.items, key=lambda item: item.kind == "graph"):
            home = item.graph or item
            operands = (
                (hashes if x.graph is home else earlier)[x]
                for x in item.inputs
                if isinstance(x, Item)
            )
            hashes[item] = hash((item.label, *operands))
    return hashes


def debug_name(item: Item) -> str | None:
    return Provenance.of(item.place.location).name or None


def graph_stem(graph: GraphOp) -> str:
    """A graph's name without the numbers that each clone of it gets."""
    return re.sub(r"^(\d+_)+|[._]\d+$", "", graph.graph_name)


def name_key(item: Item) -> Hashable | None:
    return graph_stem(item.place) if isinstance(item.place, GraphOp) else None


def line_key(item: Item) -> Hashable | None:
    """By the line's text where the file has it, as an edit above shifts its number."""
    if item.kind != "node" or (source := shown_line(item.place)) is None:
        return None
    return item.operation, (source.text or "").strip() or source.line, source.column


def layer_key(item: Item) -> Hashable | None:
    scope = scope_of(item.place) if item.kind == "node" else None
    return (item.operation, scope) if scope and scope.path else None


def use_key(use: tuple[Item, int]) -> Hashable:
    return use[0].label, use[1]


def loose_use_key(use: tuple[Item, int]) -> Hashable:
    return use[0].operation, use[1]
