"""What differs between two programs, whatever their numbering."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from typing import cast

from xdsl.dialects.builtin import ModuleOp

from ..dialect import CallOp
from ..dialect.collector import paused_gc
from ..dialect.labels import shorten
from ..dialect.names import Names
from .comparison.matching import match
from .comparison.outline import Item, Outline
from .report import Line, Report, Site, counted
from .stats import stats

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


@dataclass(frozen=True)
class Change:
    before: Site
    after: Site
    aspects: tuple[Aspect, ...]


@dataclass(frozen=True)
class Difference(Report):
    """Nodes, parameters and graphs. A graph's nodes are listed along with it."""

    same: bool
    added: tuple[Site, ...]
    removed: tuple[Site, ...]
    changed: tuple[Change, ...]

    def lines(self) -> Iterator[Line]:
        yield from (Line(f"- {site}", "bad") for site in self.removed)
        yield from (Line(f"+ {site}", "good") for site in self.added)
        for change in self.changed:
            yield Line(f"~ {change.after}", "changed")
            yield from (Line(f"      {aspect}") for aspect in change.aspects)
        counts = len(self.added), len(self.removed), len(self.changed)
        yield Line("No difference." if self.same else f"{_tally(*counts)}.", "strong")


@dataclass(frozen=True)
class Stage:
    """One dump of a compilation, against the one before it."""

    name: str
    graphs: int
    nodes: int
    first: bool
    """Whether a compilation starts here, so that there is nothing to compare with."""
    added: int = 0
    removed: int = 0
    changed: int = 0


@dataclass(frozen=True)
class Stages(Report):
    same: bool
    stages: tuple[Stage, ...]

    def lines(self) -> Iterator[Line]:
        width = max((len(stage.name) for stage in self.stages), default=0)
        for stage in self.stages:
            counts = stage.added, stage.removed, stage.changed
            size = f"{counted(stage.graphs, 'graph')}, {counted(stage.nodes, 'node')}"
            name = stage.name.ljust(width)
            if stage.first:
                yield Line(f"{name}  start: {size}", "strong")
            elif any(counts):
                yield Line(f"{name}  {_tally(*counts)}: {size}", "changed")
            else:
                yield Line(f"{name}  no change", "faint")


@paused_gc()
def diff(before: ModuleOp, after: ModuleOp) -> Difference:
    """Compares the structure of two programs.

    Numbering, the names and order of graphs, addresses, debug names and source lines
    are ignored.
    """
    return _difference(Outline(before), Outline(after))


@paused_gc()
def diff_stages(stages: Iterable[tuple[str, ModuleOp]]) -> Stages:
    """Compares each named stage with the one before it, holding two at a time.

    A name that starts with `00_` begins another compilation.
    """
    rows: list[Stage] = []
    previous: Outline | None = None
    for name, module in stages:
        outline, size = Outline(module), stats(module)
        if previous is None or name.startswith("00_"):
            rows.append(Stage(name, size.graphs, size.nodes, True))
        else:
            found = _difference(previous, outline)
            counts = len(found.added), len(found.removed), len(found.changed)
            rows.append(Stage(name, size.graphs, size.nodes, False, *counts))
        previous = outline
    same = not any(row.added or row.removed or row.changed for row in rows)
    return Stages(same, tuple(rows))


def _tally(added: int, removed: int, changed: int) -> str:
    return f"{added:,} added, {removed:,} removed, {changed:,} changed"


def _difference(old: Outline, new: Outline) -> Difference:
    partners = match(old, new)
    names = Names()

    def lone(outline: Outline, paired: Container[Item | None]) -> tuple[Site, ...]:
        """The parameters and the return of a graph come and go with it."""
        return tuple(
            Site.of(item.place, names)
            for item in outline.items
            if item not in paired
            and (item.kind in ("graph", "node") or item.graph in paired)
        )

    changed = tuple(
        Change(Site.of(a.place, names), Site.of(b.place, names), aspects)
        for a in old.items
        if (b := partners.get(a)) and (aspects := (*_aspects(a, b, partners, names),))
    )
    added, removed = lone(new, set(partners.values())), lone(old, partners)
    return Difference(not (added or removed or changed), added, removed, changed)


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
