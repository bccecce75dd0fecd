"""Recognises the reductions in a loop body that MindSpore has primitives for.

Each comes to the same: reduce the terms to one, then take a single step of the body
from the initial value with that term.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from xdsl.dialects.builtin import AnyFloat, i1
from xdsl.ir import Block, Operation, SSAValue
from xdsl.ir.affine import AffineDimExpr

from ....evaluator.primitives.common.numbers import highest, is_integral
from ....evaluator.values import BOOL
from ..arith import predicate_of
from ..building import numbers, shapes
from ..building.converter import Converter
from ..building.reductions import is_neutral, neutral, reduce_lane
from ..building.spaces import Space
from ..building.values import INDEX, Value

Reducer: TypeAlias = Callable[[Converter, Space], Value]

_Reduced: TypeAlias = Mapping[SSAValue, tuple[SSAValue, list[int]]]
"""For each accumulator: its next value, and the loops over which it is reduced."""

_KINDS: dict[str, str] = {
    "arith.addf": "Sum",
    "arith.addi": "Sum",
    "arith.subf": "Sum",
    "arith.subi": "Sum",
    "arith.mulf": "Prod",
    "arith.muli": "Prod",
    "arith.maximumf": "Max",
    "arith.maxnumf": "Max",
    "arith.maxsi": "Max",
    "arith.maxui": "Max",
    "arith.minimumf": "Min",
    "arith.minnumf": "Min",
    "arith.minsi": "Min",
    "arith.minui": "Min",
}
_KINDS_ON_BOOLS: dict[str, str] = {
    "arith.andi": "All",
    "arith.muli": "All",
    "arith.minui": "All",
    "arith.maxsi": "All",
    "arith.ori": "Any",
    "arith.maxui": "Any",
    "arith.minsi": "Any",
}
_COMPARISONS = ("arith.cmpf", "arith.cmpi")
_SUBTRACT = ("arith.subf", "arith.subi")
_SKIP_NAN = ("arith.maxnumf", "arith.minnumf")
_UNSIGNED = ("arith.maxui", "arith.minui")


def dependents(
    ops: Sequence[Operation], accumulators: Sequence[SSAValue]
) -> tuple[set[SSAValue], set[Operation]]:
    """The values, and the ops, that differ with what has been accumulated so far."""
    values, steps = set(accumulators), set[Operation]()
    for op in ops if accumulators else ():
        if any(operand in values for inner in op.walk() for operand in inner.operands):
            values.update(op.results)
            steps.add(op)
    return values, steps


def match_accumulators(
    reduced: _Reduced, carried: set[SSAValue]
) -> dict[SSAValue, Reducer] | None:
    """How to get each accumulator's last value, or None if one has no known form."""
    reducers: dict[SSAValue, Reducer] = {}
    for accumulator in reduced:
        found = _fold(accumulator, reduced, carried) or _pick(
            accumulator, reduced, carried
        )
        if found is None:
            return None
        reducers[accumulator] = found
    return reducers


def _step(
    b: Converter, ops: Sequence[Operation], terms: dict[SSAValue, Value]
) -> Value:
    """The result of the last of `ops`, with other values for some of the body's."""
    before = {term: b[term] for term in terms}
    for term, value in terms.items():
        b[term] = value
    for op in ops:
        b.lower(op)
    for term, value in before.items():
        b[term] = value
    return b[ops[-1].results[0]]


@dataclass(frozen=True)
class Fold:
    """`total = total + term`, or a product, a maximum and so on."""

    op: Operation
    kind: str
    total: SSAValue
    term: SSAValue
    loops: list[int]

    def __call__(self, b: Converter, space: Space) -> Value:
        op, kind, terms = self.op, self.kind, b[self.term]

        def reduce(kind: str, lane: Value) -> Value:
            return reduce_lane(space, kind, lane, self.loops)

        if op.name in _SKIP_NAN:
            missing = b.apply("IsNan", terms)
            best = reduce(kind, b.select(missing, neutral(kind, terms), terms))
            result = b.select(reduce("All", missing), np.nan, best)
        elif op.name in _UNSIGNED and terms.dtype != BOOL:
            result = b.cast(reduce(kind, numbers.unsigned(b, terms)), terms.dtype)
        else:
            result = reduce(kind, terms)
            if is_neutral(kind, b[self.total]) and op.name not in _SUBTRACT:
                return result
        return _step(b, [op], {self.term: result})


def _fold(total: SSAValue, reduced: _Reduced, carried: set[SSAValue]) -> Fold | None:
    following, loops = reduced[total]
    op = following.owner
    if not isinstance(op, Operation):
        return None
    kind = (_KINDS_ON_BOOLS if total.type == i1 else _KINDS).get(op.name)
    if kind is None:
        return None
    first, term = op.operands
    if term is total and op.name not in _SUBTRACT:
        first, term = term, first
    if first is not total or term in carried:
        return None
    return Fold(op, kind, total, term, loops)


def plain_fold(body: Block, total: SSAValue) -> Fold | None:
    """How `body` folds a term into `total`, if by one of MindSpore's reductions."""
    *ops, terminator = body.ops
    carried, _ = dependents(ops, [total])
    fold = _fold(total, {total: (terminator.operands[0], [])}, carried)
    if fold is None or fold.op.name in _SUBTRACT + _SKIP_NAN + _UNSIGNED:
        return None
    return fold


@dataclass(frozen=True)
class _Contest:
    """`if term > best: total = prize`, or with `<`, `>=` or `<=`. NaN never wins."""

    ops: tuple[Operation, Operation]
    kind: str
    is_strict: bool
    term: SSAValue
    best: SSAValue
    prize: SSAValue


_MIRRORED = {"gt": "lt", "ge": "le", "lt": "gt", "le": "ge"}
_NEGATED = {"gt": "le", "ge": "lt", "lt": "ge", "le": "gt"}


def _contest(
    total: SSAValue, reduced: _Reduced, carried: set[SSAValue]
) -> _Contest | None:
    select = reduced[total][0].owner
    if not isinstance(select, Operation) or select.name != "arith.select":
        return None
    condition, prize, otherwise = select.operands
    compare = condition.owner
    if not isinstance(compare, Operation) or compare.name not in _COMPARISONS:
        return None
    predicate = predicate_of(compare)
    reading, relation = predicate[0], predicate[1:]
    term, best = compare.operands
    if relation not in _MIRRORED or term.type == i1:
        return None
    if best not in reduced:
        term, best, relation = best, term, _MIRRORED[relation]
    ordered = "o"
    if prize is total:
        prize, otherwise, relation, ordered = otherwise, prize, _NEGATED[relation], "u"
    if (
        reading != (ordered if isinstance(term.type, AnyFloat) else "s")
        or otherwise is not total
        or best not in reduced
        or reduced[best][1] != reduced[total][1]
        or not carried.isdisjoint((term, prize))
    ):
        return None
    kind = "Max" if relation[0] == "g" else "Min"
    return _Contest((compare, select), kind, relation[1] == "t", term, best, prize)


def _pick(total: SSAValue, reduced: _Reduced, carried: set[SSAValue]) -> Reducer | None:
    """An arg-max: the prize of the point whose term is best."""
    if (contest := _contest(total, reduced, carried)) is None:
        return None
    # `best` must itself be the best term so far.
    fold, own = (
        _fold(contest.best, reduced, carried),
        _contest(contest.best, reduced, carried),
    )
    if fold is not None and fold.op.name not in _SKIP_NAN + _UNSIGNED:
        tracked = fold.kind, fold.term
    elif own is not None and own.best is contest.best and own.prize is own.term:
        tracked = own.kind, own.term
    else:
        return None
    if tracked != (contest.kind, contest.term):
        return None
    loops = reduced[total][1]
    return lambda b, space: _award(b, space, contest, loops, fold is not None)


def _award(
    b: Converter, space: Space, contest: _Contest, loops: list[int], nan_sticks: bool
) -> Value:
    """With `nan_sticks`, a NaN becomes the best value, so no later term wins."""

    def reduce(kind: str, lane: Value) -> Value:
        return reduce_lane(space, kind, lane, loops)

    place: shapes.Size = 0
    for loop in loops:
        outer = shapes.multiply(b, place, space.sizes[loop]) if place != 0 else 0
        place = shapes.add(b, outer, space.index(AffineDimExpr(loop)))
    places, terms = shapes.as_value(b, place), b[contest.term]
    never = highest(INDEX)

    if is_integral(terms.dtype):
        best = reduce(contest.kind, terms)
        wins = b.apply("Equal", terms, best)
    else:
        out = b.apply("IsNan", terms)
        if nan_sticks:
            out = b.apply(
                "GreaterEqual", places, reduce("Min", b.select(out, places, never))
            )
        best = reduce(contest.kind, b.select(out, neutral(contest.kind, terms), terms))
        wins = b.select(out, False, b.apply("Equal", terms, best))
        if not contest.is_strict:
            best = b.select(reduce("All", out), np.nan, best)

    values = {contest.term: best}
    if contest.prize is not contest.term:
        first, nowhere = ("Min", never) if contest.is_strict else ("Max", -1)
        winner = reduce(first, b.select(wins, places, nowhere))
        prize = b[contest.prize]
        if prize != places:
            kind = "Any" if prize.dtype == BOOL else "Max"
            chosen = b.select(
                b.apply("Equal", places, winner), prize, neutral(kind, prize)
            )
            winner = reduce(kind, chosen)
        values[contest.prize] = winner
    return _step(b, contest.ops, values)
