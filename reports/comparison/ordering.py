"""Finds a write that has changed places with a node that can see it.

Where no monad orders two nodes, the order of their block does, and the operands that
the rest of a comparison looks at do not show it.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import groupby, pairwise
from typing import Literal, TypeAlias

from xdsl.ir import SSAValue

from ...dialect import (
    CallOp,
    ClosureOp,
    MakeTupleOp,
    PartialOp,
    PrimitiveOp,
    RefType,
    SwitchOp,
)
from ...dialect.applications import without_depends
from ...dialect.types import UnknownType
from ...evaluator.primitives.matching import definition_of
from ...transforms.analysis.calls import Calls
from .outline import Item, Outline

_Resource: TypeAlias = SSAValue | Literal["outside"]
"""A variable, or what an effect such as Print changes."""

_HOLDERS = (ClosureOp, PartialOp, SwitchOp, MakeTupleOp)


def swapped_effects(old: Outline, partners: Mapping[Item, Item]) -> dict[Item, Item]:
    """For an item of `old`, one that ran before it there and runs after it now."""
    calls, swapped = cache(lambda: Calls(old.module)), dict[Item, Item]()
    nodes = (item for item in old.items if item.kind == "node" and item in partners)
    for _, group in groupby(nodes, lambda item: item.graph):
        items = list(group)
        if all(partners[a].index < partners[b].index for a, b in pairwise(items)):
            continue
        for first, second in _conflicts(items, calls()):
            a, b = partners[first], partners[second]
            if a.graph is b.graph and a.index > b.index:
                swapped.setdefault(second, first)
    return swapped


def _conflicts(items: Sequence[Item], calls: Calls) -> Iterator[tuple[Item, Item]]:
    """Pairs each write with the uses of its resource, up to the writes around it."""
    last_write: dict[_Resource, Item] = {}
    reads: dict[_Resource, list[Item]] = {}
    for item in items:
        if not isinstance(op := item.place, PrimitiveOp | CallOp):
            continue
        used = _variables(op)
        written = _written(op, used) if calls.has_effect(op) else []
        for resource in dict.fromkeys((*used, *written)):
            if resource in last_write:
                yield last_write[resource], item
            if resource in written:
                yield from ((read, item) for read in reads.pop(resource, ()))
                last_write[resource] = item
            else:
                reads.setdefault(resource, []).append(item)


def _variables(op: PrimitiveOp | CallOp) -> list[_Resource]:
    """Its operands and, for a call, the variables that its callee is bound to."""
    if isinstance(op, PrimitiveOp):
        return [without_depends(operand) for operand in op.operands]
    found: dict[SSAValue, None] = {}
    pending = list(op.operands)
    while pending:
        if (value := without_depends(pending.pop())) not in found:
            found[value] = None
            if isinstance(value.owner, _HOLDERS):
                pending += value.owner.operands
    return [value for value in found if isinstance(value.type, RefType | UnknownType)]


def _written(op: PrimitiveOp | CallOp, used: list[_Resource]) -> list[_Resource]:
    if isinstance(op, CallOp):
        return [*used, "outside"]
    definition = definition_of(op)
    places = (*definition.writes, *definition.may_write) if definition else ()
    return [used[index] for index in places if index < len(used)] or ["outside"]
