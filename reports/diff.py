"""What differs between two programs, whatever their numbering."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import BlockArgument

from ..dialect import entry_of
from ..dialect.collector import paused_gc
from ..dialect.dump_constants import DumpConstant, left_out_constants, rounded_constants
from ..dialect.labels import counted, value_text
from ..dialect.names import Names
from ..dialect.sources import Place
from .comparison.aspects import Aspect, compared
from .comparison.consequences import causes
from .comparison.matching import match
from .comparison.outline import Item, Outline
from .report import Line, Report, Site

_MAX_FOLLOWERS = 3
"""How many of the changes that follow from one are shown under it."""


@dataclass(frozen=True)
class Change:
    before: Site
    after: Site
    aspects: tuple[Aspect, ...]
    follows: int | None = None
    """The index in `changed` of the change that this one is a consequence of."""


@dataclass(frozen=True)
class Uncompared:
    """A constant whose data neither file has, and the node that uses it."""

    site: Site
    constant: str


@dataclass(frozen=True)
class Difference(Report):
    """Nodes, parameters and graphs. A graph's nodes are listed along with it."""

    same: bool
    added: tuple[Site, ...]
    removed: tuple[Site, ...]
    changed: tuple[Change, ...]
    uncompared: tuple[Uncompared, ...] = ()
    weights_without_data: int = 0
    rounded_floats: int = 0
    """How many floats both files give to six digits only."""

    def lines(self) -> Iterator[Line]:
        yield from (Line(f"- {site}", "bad") for site in self.removed)
        yield from (Line(f"+ {site}", "good") for site in self.added)
        followers = defaultdict[int | None, list[Change]](list)
        for change in self.changed:
            followers[change.follows].append(change)
        for index, change in enumerate(self.changed):
            if change.follows is None:
                yield from _change_lines(change, followers[index])
        gaps = list(self._gaps())
        yield from gaps
        if self.same:
            yield Line(f"No difference{' in the rest' if gaps else ''}.", "strong")
            return
        own = len(followers[None])
        text = tally(len(self.added), len(self.removed), own)
        if own < len(self.changed):
            text += f", and {len(self.changed) - own:,} more as a consequence"
        yield Line(f"{text}.", "strong")

    def _gaps(self) -> Iterator[Line]:
        for gap in self.uncompared:
            yield Line(f"? {gap.site}")
            yield Line(
                f"      neither file has the data of its constant {gap.constant}"
            )
        if count := self.weights_without_data:
            yield Line(f"? neither file has the data of {counted(count, 'weight')}")
        if count := self.rounded_floats:
            yield Line(f"? both files round {counted(count, 'float')} to six digits")


def _change_lines(change: Change, followers: list[Change]) -> Iterator[Line]:
    yield Line(f"~ {change.after}", "changed")
    yield from (Line(f"      {aspect}") for aspect in change.aspects)
    for follower in followers[:_MAX_FOLLOWERS]:
        aspects = "; ".join(map(str, follower.aspects))
        yield Line(f"      so {follower.after.node}: {aspects}", "faint")
    if (more := len(followers) - _MAX_FOLLOWERS) > 0:
        yield Line(f"      and {more:,} more; --all shows them", "faint")


def tally(added: int, removed: int, changed: int) -> str:
    return f"{added:,} added, {removed:,} removed, {changed:,} changed"


@paused_gc()
def diff(before: ModuleOp, after: ModuleOp, *, fold: bool = True) -> Difference:
    """Compares the structure of two programs.

    Numbering, the names and order of graphs, addresses, debug names and source lines
    are ignored. With `fold`, each change says which other it follows from, if any.
    """
    old, new, names = Outline(before), Outline(after), Names()
    partners = match(old, new)
    added, removed, changed = compared(old, new, partners, names)
    cause_of = causes(changed, old.entry) if fold else {}
    indexes = {item: index for index, item in enumerate(changed)}
    places = {a.place: b.place for a, b in partners.items()}

    def site(item: Item) -> Site:
        return Site.of(item.place, names)

    def change(item: Item) -> Change:
        follows = indexes[cause_of[item]] if item in cause_of else None
        return Change(site(item), site(partners[item]), changed[item], follows)

    return Difference(
        not (added or removed or changed),
        tuple(map(site, added)),
        tuple(map(site, removed)),
        tuple(map(change, changed)),
        tuple(
            Uncompared(Site.of(constant.user, names), value_text(constant.value))
            for constant in _shared(left_out_constants, before, after, places)
        ),
        len({places.get(w) for w in _without_data(before)} & _without_data(after)),
        len(_shared(rounded_constants, before, after, places)),
    )


def _shared(
    find: Callable[[ModuleOp], list[DumpConstant]],
    before: ModuleOp,
    after: ModuleOp,
    places: Mapping[Place, Place],
) -> list[DumpConstant]:
    """The constants of `after` that the corresponding node of `before` has too."""
    olds = {(places.get(c.user), value_text(c.value)) for c in find(before)}
    news = find(after) if olds else []
    return [c for c in news if (c.user, value_text(c.value)) in olds]


def _without_data(module: ModuleOp) -> set[BlockArgument]:
    if (entry := entry_of(module)) is None:
        return set()
    pairs = zip(entry.arguments[::-1], entry.weights[::-1], strict=False)
    return {parameter for parameter, weight in pairs if weight.data is None}
