"""Pairs the items of two outlines, in near-linear time.

First both programs are walked in step. Where they are wired alike, that pairs all of
them, whatever their primitives and types. What is left is paired as a patience diff
pairs lines: items that are unique on both sides, by what they compute or by their layer
and source line, are anchors, and pairs spread from them to operands and users, the
surest first. A poor pairing only makes the list of changes longer: the changes are read
off the pairs, so none is ever missed.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cache
from itertools import count
from typing import TypeVar, cast

from .keys import (
    debug_name,
    deep_hashes,
    layer_key,
    line_key,
    loose_use_key,
    name_key,
    use_key,
)
from .outline import Item, Outline

_T = TypeVar("_T")

_SAME, _REWIRED, _ALIKE, _IN_ITS_PLACE = range(4)
"""How sure a proposed pair is, the surest first."""


def match(old: Outline, new: Outline) -> dict[Item, Item]:
    """The item of `new` for each item of `old` that has one."""
    matcher = _Matcher(old, new)
    entries = [(old.entry, new.entry)] if old.entry and new.entry else []
    if all(matcher.walk_in_step(a, b) for a, b in entries):
        matcher.walk_unreached()
    if matcher.is_open():
        matcher.spread(entries)
    return matcher.forward


class _Matcher:
    def __init__(self, old: Outline, new: Outline) -> None:
        self.old, self.new = old, new
        self.forward: dict[Item, Item] = {}
        self.backward: dict[Item, Item] = {}
        self._steps_left = 8 * sum(1 + len(item.inputs) for item in old.items)
        self._deep: dict[Item, int] = {}
        self._proposals: list[tuple[int, int, Item, Item]] = []
        self._clock = count()

    def is_open(self) -> bool:
        """Whether both sides have an item without a partner."""
        return len(self.forward) < min(len(self.old.items), len(self.new.items))

    def walk_in_step(self, a: Item, b: Item) -> bool:
        """Pairs all that `a` and `b` reach if it is wired alike, and else nothing."""
        added: list[Item] = []
        pending = [(a, b)]
        while pending and self._steps_left > 0:
            a, b = pending[-1]
            if self.forward.get(a) is b:
                pending.pop()
                continue
            self._steps_left -= 1 + len(a.inputs)
            if not self._are_free(a, b) or _shape(a) != _shape(b):
                break
            self.forward[a], self.backward[b] = b, a
            added.append(a)
            pending += _operand_pairs(a, b)
            if a.graph and b.graph:
                pending.append((a.graph, b.graph))
        for item in added if pending else ():
            del self.backward[self.forward.pop(item)]
        return not pending

    def walk_unreached(self) -> None:
        """Walks in step from what the entry does not reach: equal things first."""
        for key in (self._deep_hash, _shape):
            roots = ([x for x in side if _is_root(x)] for side in self._free())
            for olds, news in _groups(key, *roots):
                for a in reversed(olds):
                    while news and news[-1] in self.backward:
                        news.pop()
                    if a not in self.forward:
                        any(self.walk_in_step(a, b) for b in news[:-9:-1])

    def spread(self, seeds: Iterable[tuple[Item, Item]]) -> None:
        for a, b in [*self.forward.items()]:
            self._propose_neighbours(a, b)
        for a, b in seeds:
            self._pair(a, b)
        layer, line = cache(layer_key), cache(line_key)

        def origin(item: Item) -> Hashable | None:
            return line(item) and (line(item), layer(item))

        for key in (self._deep_hash, name_key, origin, layer, line):
            for olds, news in _groups(key, *self._free()):
                if len(olds) == len(news) == 1:
                    self._pair(olds[0], news[0])
            self._settle(_SAME)
        self._settle(_IN_ITS_PLACE)
        for key in (self._wiring_key, self._deep_hash, origin):
            for olds, news in _groups(key, *self._free()):
                for a, b in zip(olds, news, strict=False):
                    self._pair(a, b)
                    self._settle(_IN_ITS_PLACE)

    def _settle(self, least_sure: int) -> None:
        """Takes the proposals down to the rank `least_sure`."""
        while self._proposals and self._proposals[0][0] <= least_sure:
            rank, _, a, b = heapq.heappop(self._proposals)
            if rank < _ALIKE or not self._skips_one(a, b):
                self._pair(a, b)

    def _pair(self, a: Item, b: Item) -> None:
        if not self._are_free(a, b):
            return
        if (
            a.kind in ("parameter", "return")
            and self.forward.get(_graph(a)) is not b.graph
        ):
            return
        self.forward[a], self.backward[b] = b, a
        if a.kind == "graph":
            for x, y in _signature_pairs(a, b):
                self._pair(x, y)
        self._propose_neighbours(a, b)

    def _propose_neighbours(self, a: Item, b: Item) -> None:
        if a.graph and b.graph:
            self._push(_REWIRED, a.graph, b.graph)
        if a.kind != "graph":
            for x, y in self._aligned_operands(a, b):
                self._propose(x, y)
        olds, news = (
            [(user, position) for user, position in item.users if user not in paired]
            for item, paired in ((a, self.forward), (b, self.backward))
        )
        for key in (use_key, loose_use_key):
            for xs, ys in _groups(key, olds, news):
                if len(xs) == len(ys) == 1:
                    self._propose(xs[0][0], ys[0][0])

    def _aligned_operands(self, a: Item, b: Item) -> Iterator[tuple[Item, Item]]:
        """By position or, if operands came or went, the free ones that look alike."""
        if len(a.inputs) == len(b.inputs):
            yield from _operand_pairs(a, b)
            return
        olds = [x for x in a.inputs if isinstance(x, Item) and x not in self.forward]
        news = [y for y in b.inputs if isinstance(y, Item) and y not in self.backward]
        for xs, ys in _groups(lambda item: item.label, olds, news):
            yield from zip(xs, ys, strict=False)
        if len(olds) == len(news):
            yield from zip(olds, news, strict=True)

    def _propose(self, a: Item, b: Item) -> None:
        if not self._are_free(a, b):
            return
        if a.label == b.label:
            self._push(_REWIRED if self._conflict(a, b) else _SAME, a, b)
        else:
            self._push(_ALIKE if a.operation == b.operation else _IN_ITS_PLACE, a, b)

    def _push(self, rank: int, a: Item, b: Item) -> None:
        if self._are_free(a, b):
            heapq.heappush(self._proposals, (rank, next(self._clock), a, b))

    def _conflict(self, a: Item, b: Item) -> bool:
        """Whether an operand of one is paired, but not with the other's."""
        return any(
            self.forward.get(x) is not y and (x in self.forward or y in self.backward)
            for x, y in _operand_pairs(a, b)
        )

    def _skips_one(self, a: Item, b: Item) -> bool:
        """Proposes a better pair if one of the two only wraps what the other was."""
        if a.kind != "node" or not self._are_free(a, b):
            return False
        around = [(x, b) for x in a.inputs[:8]] + [(a, y) for y in b.inputs[:8]]
        for x, y in around:
            if isinstance(x, str) or isinstance(y, str):
                continue
            resized = x.operation == y.operation and a.operation != b.operation
            if x.label != y.label and not resized:
                continue
            if self._are_free(x, y) and not self._conflict(x, y):
                self._push(_SAME, x, y)
                return True
        return False

    def _are_free(self, a: Item, b: Item) -> bool:
        return a.kind == b.kind and a not in self.forward and b not in self.backward

    def _free(self) -> tuple[list[Item], list[Item]]:
        return (
            [item for item in self.old.items if item not in self.forward],
            [item for item in self.new.items if item not in self.backward],
        )

    def _deep_hash(self, item: Item) -> int:
        if not self._deep:
            self._deep = deep_hashes(self.old) | deep_hashes(self.new)
        return self._deep[item]

    def _wiring_key(self, item: Item) -> Hashable | None:
        """Its graph and operands, with each old item replaced by its partner."""
        wires = [item.graph, *(x for x in item.inputs if isinstance(x, Item))]
        partners = (self.forward.get(x, x) for x in wires if x is not None)
        return (item.operation, *partners) if item.kind == "node" else None


def _groups(
    key: Callable[[_T], Hashable | None], olds: Iterable[_T], news: Iterable[_T]
) -> list[tuple[list[_T], list[_T]]]:
    """What has the same key on both sides. None is no key."""
    groups: dict[Hashable, tuple[list[_T], list[_T]]] = defaultdict(lambda: ([], []))
    for side, things in enumerate((olds, news)):
        for thing in things:
            groups[key(thing)][side].append(thing)
    groups.pop(None, None)
    return [group for group in groups.values() if all(group)]


def _graph(item: Item) -> Item:
    return cast(Item, item.graph)


def _is_root(item: Item) -> bool:
    """Whether a walk may have to start here: a graph may be used only by itself."""
    return item.kind == "graph" or not item.users


def _shape(item: Item) -> Hashable:
    return item.kind, tuple(isinstance(operand, Item) for operand in item.inputs)


def _operand_pairs(a: Item, b: Item) -> list[tuple[Item, Item]]:
    pairs = zip(a.inputs, b.inputs, strict=False)
    return [(x, y) for x, y in pairs if isinstance(x, Item) and isinstance(y, Item)]


def _signature_pairs(a: Item, b: Item) -> list[tuple[Item, Item]]:
    """The returns of two graphs, and their parameters if there are as many."""
    if len(a.inputs) == len(b.inputs):
        return _operand_pairs(a, b)
    olds, news = (cast(list[Item], graph.inputs) for graph in (a, b))
    named = _groups(debug_name, olds, news)
    unique = [(xs[0], ys[0]) for xs, ys in named if len(xs) == len(ys) == 1]
    return [*zip(olds[-1:], news[-1:], strict=False), *unique]
