"""The two things that set one use of a graph apart from another.

`Known` says which functions a value holds, and `Demand` which parts of it are needed.
Both are cut off at a fixed depth, so a program has only finitely many of each. They
only guide copying, which is always sound, so they may be imprecise either way.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Final, TypeAlias

from ..analysis.program import Graph

_KNOWN_DEPTH = 4
_KNOWN_WIDTH = 64
_DEMAND_DEPTH = 8

ANY_INDEX: Final = 1 << 64
"""The slot that a run-time index reads."""


@dataclass(frozen=True, slots=True)
class Functions:
    """One of several graphs, each with its bound arguments."""

    members: frozenset[tuple[Graph, tuple[Known, ...]]]
    depth: int


@dataclass(frozen=True, slots=True)
class Elements:
    """A tuple that holds functions."""

    items: tuple[Known, ...] = field(hash=False)
    depth: int
    digest: int
    """The hash of `items`: a wide tuple may be in the keys of many graphs."""


Known: TypeAlias = Functions | Elements | None


@dataclass(frozen=True, slots=True)
class Slots:
    """Some slots of a tuple, by index."""

    items: tuple[tuple[int, Demand], ...] = field(hash=False)
    depth: int
    digest: int


@dataclass(frozen=True, slots=True)
class Called:
    """A function is called with `arguments`, for a part of its result."""

    arguments: tuple[Known, ...]
    result: Demand
    depth: int


Demand: TypeAlias = Slots | Called | bool | None
"""True is the whole value, and None is none of it. False is not used."""


def _depth(parts: Iterable[Known | Demand]) -> int:
    return 1 + max((p.depth for p in parts if p and p is not True), default=0)


def _shallow(parts: Iterable[Known]) -> tuple[Known, ...]:
    return tuple(p if p and p.depth < _KNOWN_DEPTH else None for p in parts)


def functions(members: Iterable[tuple[Graph, Iterable[Known]]]) -> Known:
    cut = frozenset((graph, _shallow(bound)) for graph, bound in members)
    return Functions(cut, _depth(p for _, bound in cut for p in bound)) if cut else None


def elements(items: Iterable[Known]) -> Known:
    cut = _shallow(items)
    return Elements(cut, _depth(cut), hash(cut)) if any(cut) else None


def join_known(first: Known, second: Known) -> Known:
    """Either of two values. Past a fixed width, it learns no more."""
    match first, second:
        case _ if first is second:
            return first
        case Functions(some), Functions(others) if len(some) < _KNOWN_WIDTH:
            return functions(some | others)
        case Elements(some), Elements(others) if len(some) == len(others):
            return elements(map(join_known, some, others))
        case _:
            return first or second


def _bounded(demand: Demand) -> Demand:
    too_deep = isinstance(demand, Slots | Called) and demand.depth >= _DEMAND_DEPTH
    return True if too_deep else demand


def slots(items: Iterable[tuple[int, Demand]]) -> Slots:
    cut = tuple((index, _bounded(demand)) for index, demand in items)
    return Slots(cut, _depth(demand for _, demand in cut), hash(cut))


def called(arguments: tuple[Known, ...], result: Demand) -> Called:
    result = _bounded(result)
    return Called(arguments, result, _depth((result,)))


def join_demands(demands: Sequence[Demand]) -> Demand:
    """What all of `demands` need together."""
    demands = [demand for demand in dict.fromkeys(demands) if demand is not None]
    if len(demands) < 2:
        return demands[0] if demands else None
    reads = [demand for demand in demands if isinstance(demand, Slots)]
    calls = [demand for demand in demands if isinstance(demand, Called)]
    if True in demands or (reads and calls):
        return True
    if reads:
        by_index: dict[int, list[Demand]] = defaultdict(list)
        for read in reads:
            for index, demand in read.items:
                by_index[index].append(demand)
        return slots((i, join_demands(by_index[i])) for i in sorted(by_index))
    arguments = calls[0].arguments
    for call in calls[1:]:
        if len(call.arguments) != len(arguments):
            return True
        arguments = tuple(map(join_known, arguments, call.arguments))
    return called(arguments, join_demands([call.result for call in calls]))


def outline(demand: Demand) -> Demand:
    """`demand` without the functions that its calls pass."""
    if isinstance(demand, Slots):
        return slots((index, outline(part)) for index, part in demand.items)
    return called((), outline(demand.result)) if isinstance(demand, Called) else demand
