"""Where control may go next, and how the two arms of a branch join.

A piece of code ends with one or more *jumps*, each to a graph or out of the call. After
an `scf.if` whose arms end differently, a flag for each jump tells which was taken. Its
arguments are results of the `scf.if`, and placeholders in the arm that lacks the jump.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import TypeAlias, TypeVar

import numpy as np
from xdsl.dialects import scf
from xdsl.ir import Block, Region, SSAValue

from ....dialect import GraphOp, ProblemAttr
from ....evaluator.primitives.binary import logical_or
from ....evaluator.primitives.unary import logical_not
from ...builder.inference import common_type
from .emitter import Emitter
from .values import (
    Cell,
    Choice,
    Refusal,
    Static,
    Traced,
    View,
    cell_of,
    is_function,
    is_same,
    map_parts,
    opened,
    plain_type,
)

_T = TypeVar("_T")


@dataclass(frozen=True)
class Jump:
    arguments: Traced
    flag: SSAValue | None = None
    """Whether it was taken. One jump may lack it, and is taken if no other is."""
    edges: int = 1
    """How many of the program's jumps to its graph it stands for."""


Jumps: TypeAlias = dict[GraphOp | None, Jump]
"""By their graphs. None is the return from the call."""


def was_taken(
    emitter: Emitter, jumps: Jumps, target: GraphOp | None
) -> SSAValue | bool:
    if target not in jumps or len(jumps) == 1:
        return target in jumps
    if (flag := jumps[target].flag) is not None:
        return flag
    others = [jump.flag for jump in jumps.values() if jump.flag is not None]
    either = partial(emitter.b.apply, logical_or)
    return emitter.b.apply(logical_not, reduce(either, others))


def as_flag(emitter: Emitter, flag: SSAValue | bool) -> SSAValue:
    return emitter.b.constant(np.array(flag)) if isinstance(flag, bool) else flag


@dataclass
class Arm:
    """A block that has been traced, with what holds at its end."""

    block: Block
    store: dict[Cell, SSAValue]
    jumps: Jumps


class Outflow:
    """Collects the values that must leave a region as results of its op.

    Until the op exists, the arguments of a spare block stand for its results.
    """

    def __init__(self, emitter: Emitter) -> None:
        self.emitter = emitter
        self._spare = Block()
        self._sources: dict[SSAValue, list[Cell]] = {}

    def reserve(self, like: SSAValue, *sources: Traced) -> SSAValue:
        """A result with the type of `like`. It is a Ref if any of `sources` is."""
        result = self._spare.insert_arg(like.type, len(self._spare.args))
        refs = [cell_of(ref) for ref in sources if isinstance(ref, Cell | View)]
        if refs:
            self._sources[result] = refs
        return result

    def is_inside(self, value: Traced, block: Block) -> bool:
        if isinstance(value, SSAValue):
            return block in (value.owner, value.owner.parent)
        if isinstance(value, View):
            parts = (value.base, *value.operands)
            return any(self.is_inside(part, block) for part in parts)
        if isinstance(value, tuple):
            return any(self.is_inside(item, block) for item in value)
        return isinstance(value, Cell) and value not in self.emitter.store

    def resolve(self, jumps: Jumps, results: list[SSAValue]) -> Jumps:
        """`jumps`, and the emitter's store, in terms of the op's `results`."""
        actual = dict[SSAValue, SSAValue](zip(self._spare.args, results, strict=True))
        store = self.emitter.store

        def known(value: Traced) -> Traced:
            if not isinstance(value, SSAValue) or value not in actual:
                return value
            if value in self._sources:
                return self.emitter.new_cell(actual[value], self._sources[value])
            return actual[value]

        store.update({cell: actual.get(held, held) for cell, held in store.items()})
        return {
            target: Jump(
                map_parts(known, jump.arguments),
                None if jump.flag is None else actual.get(jump.flag, jump.flag),
                jump.edges,
            )
            for target, jump in jumps.items()
        }


class Join(Outflow):
    """Makes the `scf.if` of two arms."""

    def __init__(
        self, emitter: Emitter, condition: SSAValue, then: Arm, otherwise: Arm
    ) -> None:
        super().__init__(emitter)
        self._condition = condition
        self._arms = then, otherwise
        self._yields: tuple[list[SSAValue], list[SSAValue]] = [], []

    def finish(self, rank: Callable[[GraphOp | None], int]) -> Jumps:
        """The jumps after the branch. The last by `rank` gets no flag."""
        emitter, (then, otherwise) = self.emitter, self._arms
        targets = sorted(then.jumps | otherwise.jumps, key=rank)
        jumps = {target: self._jump(target) for target in targets}
        for target in targets[:-1]:
            jumps[target] = replace(jumps[target], flag=self._flag(target))
        for cell in emitter.store:
            held = [then.store[cell], otherwise.store[cell]]
            emitter.store[cell] = held[0] if held[0] is held[1] else self._result(held)
        if not self._yields[0] and then.block.is_empty and otherwise.block.is_empty:
            return jumps
        for arm, values in zip(self._arms, self._yields, strict=True):
            arm.block.add_op(scf.YieldOp(*values))
        types = [value.type for value in self._yields[0]]
        regions = Region(then.block), Region(otherwise.block)
        op = scf.IfOp(emitter.test(self._condition), types, *regions)
        return self.resolve(jumps, list(emitter.add(op)))

    def _in_each(self, make: Callable[[int], _T]) -> list[_T]:
        """What `make` gives for side 0 and side 1, each at the end of its arm."""
        made: list[_T] = []
        for side, arm in enumerate(self._arms):
            with self.emitter.at(arm.block, arm.store):
                made.append(make(side))
        return made

    def _flag(self, target: GraphOp | None) -> SSAValue:
        emitter, arms, condition = self.emitter, self._arms, self._condition
        flags = self._in_each(lambda side: was_taken(emitter, arms[side].jumps, target))
        if flags == [True, False]:
            return condition
        if flags == [False, True]:
            return emitter.b.apply(logical_not, condition)
        return self._result(self._in_each(lambda side: as_flag(emitter, flags[side])))

    def _jump(self, target: GraphOp | None) -> Jump:
        first, second = (arm.jumps.get(target) for arm in self._arms)
        if first is not None and second is not None:
            arguments = self._joined(first.arguments, second.arguments)
            return Jump(arguments, None, first.edges + second.edges)
        side = int(first is None)
        only = self._arms[side].jumps[target]
        return Jump(self._from_one(side, only.arguments), None, only.edges)

    def _joined(self, first: Traced, second: Traced) -> Traced:
        if is_same(first, second):
            return first
        if _is_placeholder(first) or _is_placeholder(second):
            side = int(_is_placeholder(first))
            return self._from_one(side, (first, second)[side])
        if is_function(first) and is_function(second):
            options = self._from_one(0, first), self._from_one(1, second)
            return Choice(self._condition, options, by_index=False)
        first, second = opened(first), opened(second)
        if isinstance(first, tuple) or isinstance(second, tuple):
            if not isinstance(first, tuple) or not isinstance(second, tuple):
                raise Refusal("one arm gives a tuple, and the other does not")
            if len(first) != len(second):
                raise Refusal("its arms give tuples of different lengths")
            return tuple(map(self._joined, first, second))
        both = first, second
        values = self._in_each(lambda side: self.emitter.data(both[side]))
        return self._result(values, *both)

    def _from_one(self, side: int, value: Traced) -> Traced:
        """What the other arm has no value for."""
        own, other, emitter = self._arms[side], self._arms[1 - side], self.emitter

        def passed_out(leaf: Traced) -> Traced:
            if not self.is_inside(leaf, own.block):
                return leaf
            with emitter.at(own.block, own.store):
                real = emitter.data(leaf)
            with emitter.at(other.block, other.store):
                unused = emitter.placeholder(real.type)
            return self._result([unused, real] if side else [real, unused], leaf)

        return map_parts(passed_out, value)

    def _result(self, values: list[SSAValue], *sources: Traced) -> SSAValue:
        """The result for which each arm yields its one of `values`."""
        type = plain_type(common_type([value.type for value in values]))
        values = self._in_each(lambda side: self.emitter.cast(values[side], type))
        for yields, value in zip(self._yields, values, strict=True):
            yields.append(value)
        return self.reserve(values[0], *sources)


def _is_placeholder(value: Traced) -> bool:
    return isinstance(value, Static) and (
        value.op.unused is not None or isinstance(value.op.value, ProblemAttr)
    )
