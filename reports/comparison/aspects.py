"""What differs between the items of two outlines, once they are paired."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import NamedTuple, cast

from ...dialect import CallOp
from ...dialect.labels import shorten
from ...dialect.names import Names
from .ordering import swapped_effects
from .outline import Item, Outline

_MAX_OPERANDS = 6
"""How many operands that came or went are named for one node."""


@dataclass(frozen=True)
class Aspect:
    """One thing that changed in a node. None means that it had or has none."""

    what: str
    """`primitive`, `attribute NAME`, `type`, `operand N`, `graph` and so on."""
    before: str | None
    after: str | None

    def __str__(self) -> str:
        sides = (shorten(side or "(none)", 200) for side in (self.before, self.after))
        return f"{self.what}: {' -> '.join(sides)}"


class Compared(NamedTuple):
    added: list[Item]
    removed: list[Item]
    changed: dict[Item, tuple[Aspect, ...]]
    """By the old item."""


def compared(
    old: Outline, new: Outline, partners: dict[Item, Item], names: Names
) -> Compared:
    swapped = swapped_effects(old, partners)
    changed: dict[Item, tuple[Aspect, ...]] = {}
    for a in old.items:
        aspects = [*_aspects(a, partners[a], partners, names)] if a in partners else []
        if (other := swapped.get(a)) is not None:
            was, now = (names.label(x.place) for x in (other, partners[other]))
            aspects.append(Aspect("order", f"after {was}", f"before {now}"))
        if aspects:
            changed[a] = tuple(aspects)
    return Compared(_lone(new, set(partners.values())), _lone(old, partners), changed)


def _lone(outline: Outline, paired: Container[Item | None]) -> list[Item]:
    """The parameters and the return of a graph come and go with it."""
    return [
        item
        for item in outline.items
        if item not in paired
        and (item.kind in ("graph", "node") or item.graph in paired)
    ]


def _aspects(
    a: Item, b: Item, partners: dict[Item, Item], names: Names
) -> Iterator[Aspect]:
    def text(operand: Item | str | None) -> str | None:
        return names.label(operand.place) if isinstance(operand, Item) else operand

    def listed(operands: list[Item | str]) -> str | None:
        texts = [f"{text(operand)}" for operand in operands[:_MAX_OPERANDS]]
        return ", ".join(texts + ["..."] * (len(operands) > len(texts))) or None

    if a.facts != b.facts:
        before, after = dict(a.facts), dict(b.facts)
        for what in before | after:
            if before.get(what) != after.get(what):
                yield Aspect(what, before.get(what), after.get(what))
    if a.graph and b.graph and partners.get(a.graph) is not b.graph:
        yield Aspect("graph", names.short(a.graph.place), names.short(b.graph.place))
    expected = [partners.get(x, x) if isinstance(x, Item) else x for x in a.inputs]
    if expected == b.inputs:
        return
    if a.kind == "graph":
        yield from _signature_aspects(a, b, partners, names)
    elif len(a.inputs) == len(b.inputs):
        for index, (x, y) in enumerate(zip(a.inputs, b.inputs, strict=True)):
            if expected[index] != y:
                yield Aspect(_operand_name(b, index), text(x), text(y))
    else:
        kept = set(expected) & set(b.inputs)
        gone = [x for x, y in zip(a.inputs, expected, strict=True) if y not in kept]
        come = [y for y in b.inputs if y not in kept]
        sizes = (len(x.inputs) - isinstance(x.place, CallOp) for x in (a, b))
        yield Aspect("operand count", *map(str, sizes))
        if gone or come:
            yield Aspect("operands", listed(gone), listed(come))


def _operand_name(item: Item, index: int) -> str:
    if isinstance(item.place, CallOp):
        return f"operand {index}" if index else "callee"
    return f"operand {index + 1}"


def _signature_aspects(
    a: Item, b: Item, partners: dict[Item, Item], names: Names
) -> Iterator[Aspect]:
    """What is left to say of a graph, given that lone parameters are listed anyway."""
    olds = [x for x in cast(list[Item], a.inputs) if x in partners]
    kept = {partners[x] for x in olds}
    news = [y for y in cast(list[Item], b.inputs) if y in kept]
    if [partners[x] for x in olds] != news:
        orders = (", ".join(names.label(x.place) for x in xs) for xs in (olds, news))
        yield Aspect("parameter order", *orders)
