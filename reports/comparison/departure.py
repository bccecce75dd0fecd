"""Finds the node at which two runs part ways.

The first program runs, and the value of each node that has a partner is kept. Then the
second runs. A value that differs from its partner's is marked, and passes the mark on
to all that is computed from it, until a later pair agrees again: a convolution with a
BatchNorm folded into it differs from the plain one, but their activations do not.
"""

from collections import defaultdict, deque
from dataclasses import dataclass
from io import StringIO
from itertools import count
from typing import Any

from xdsl.ir import Operation

from ...dialect import PrimitiveOp
from ...evaluator.running.code import Action
from ...evaluator.running.deviation import Tolerance, deviation
from ...evaluator.running.execution import Execution
from ...evaluator.running.machine import Callers
from ...evaluator.running.marks import Marks, apply_traced, numbers_in
from ...evaluator.running.results import flatten
from ...evaluator.values import Array
from .matching import match
from .outline import Outline

_MAX_KEPT_BYTES = 2 << 30
_BYTES_PER_VALUE = 200
"""What keeping a value costs beside its elements, so that a long loop ends keeping."""

_AGREEMENT = 0.1
"""The share of the tolerance within which a pair wipes out an earlier departure."""


@dataclass(frozen=True)
class Parting:
    serial: int
    first: Operation
    second: Operation
    relative_error: float


def find_parting(first: Execution, second: Execution, rtol: float) -> Parting | None:
    """The earliest pair of nodes whose difference reaches the second's results."""
    pairs = match(Outline(first.module), Outline(second.module))
    partners = {
        b.place: a.place
        for a, b in pairs.items()
        if isinstance(a.place, PrimitiveOp) and isinstance(b.place, PrimitiveOp)
    }
    recorder = _Recorder(set(partners.values()))
    first.once(stream=StringIO(), watcher=recorder, moved={})
    follower = _Follower({**partners}, recorder.values, rtol)
    result = second.once(stream=StringIO(), watcher=follower, moved={})
    weights = [weight.value for weight in result.changed]
    return _earliest(follower.marks.of(numbers_in((result.value, weights))))


class _Recorder:
    """A `Watcher` that keeps what some nodes give, each time that they run."""

    def __init__(self, nodes: set[Operation]) -> None:
        self.values = defaultdict[Operation, deque[list[Array]]](deque)
        self._nodes = nodes
        self._room = _MAX_KEPT_BYTES

    def __call__(self, op: Operation, action: Action, _: Callers) -> Action:
        def recorded(*operands: Any) -> Any:
            result = action(*operands)
            if self._room > 0:
                self.values[op].append(arrays := list(flatten(result)))
                self._room -= _BYTES_PER_VALUE + sum(array.nbytes for array in arrays)
            return result

        return recorded if op in self._nodes else action


class _Follower:
    """A `Watcher` that holds each node's value against the recorded one."""

    def __init__(
        self,
        partners: dict[Operation, Operation],
        recorded: dict[Operation, deque[list[Array]]],
        rtol: float,
    ) -> None:
        self.marks = Marks[Parting]()
        self._partners = partners
        self._recorded = recorded
        self._rtol = rtol
        self._serials = count()

    def __call__(self, op: Operation, action: Action, _: Callers) -> Action:
        def followed(*operands: Any) -> Any:
            result, given, made = apply_traced(action, operands)
            parting = _earliest(self.marks.of(given))
            if (error := self._error(op, result)) is not None:
                if error <= _AGREEMENT * self._rtol:
                    parting = None
                elif error > self._rtol and parting is None:
                    parting = Parting(
                        next(self._serials), self._partners[op], op, error
                    )
            if parting is not None:
                for value in made:
                    self.marks.put(value, parting)
            return result

        return followed if isinstance(op, PrimitiveOp) else action

    def _error(self, op: Operation, result: Any) -> float | None:
        """Relative to the greatest element. None if it has no partner to go by."""
        if op not in self._partners or not (
            waiting := self._recorded[self._partners[op]]
        ):
            return None
        olds, news = waiting.popleft(), list(flatten(result))
        if not olds or [old.shape for old in olds] != [new.shape for new in news]:
            return None
        pairs = zip(olds, news, strict=True)
        return max(deviation(x, y, Tolerance(0, 0)).relative for x, y in pairs)


def _earliest(partings: list[Parting]) -> Parting | None:
    return min(partings, key=lambda parting: parting.serial, default=None)
