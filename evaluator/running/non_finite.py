"""Finds the node that a run's inf or NaN comes from.

Stopping at the first inf would stop at an attention mask, which the program means and
a softmax later absorbs. So the run goes on, each value that is not finite is marked
with its origin, and the origin that reaches the results is the one to blame.
"""

from dataclasses import dataclass
from typing import Any, TextIO

import numpy as np
from xdsl.ir import Operation

from ...dialect.applications import ApplyOp, StructuralOp
from ...dialect.faults import FaultError
from ...dialect.layers import phase_of
from ..values import Array
from .code import Action
from .execution import Execution
from .machine import Callers
from .marks import Marks, apply_traced, numbers_in
from .results import RunResult, is_inexact, non_finite

_ELEMENTWISE = frozenset(
    ("Add", "AddExt", "Sub", "SubExt", "Mul", "Muls", "Div", "RealDiv", "Cast", "Exp")
)
"""Primitives that may overflow in one element while a mask holds an inf in another."""

_PATIENCE = 200_000
"""How many nodes may follow the first NaN, which can keep a loop from ever ending."""


@dataclass(frozen=True)
class Summary:
    """A tensor or scalar in a few numbers. The range is that of its finite elements."""

    type: str
    least: float | None
    greatest: float | None
    nans: int
    positive_infs: int
    negative_infs: int

    @staticmethod
    def of(value: Any) -> "Summary":
        array: Array = np.asarray(value)
        type = f"{array.dtype}{list(array.shape)}"
        if array.dtype.kind in "OSU":
            return Summary(type, None, None, 0, 0, 0)
        wide = (np.abs(array) if array.dtype.kind == "c" else array).astype(np.float64)
        finite = wide[np.isfinite(wide)]
        ends = (float(end(finite)) if finite.size else None for end in (np.min, np.max))
        tests = np.isnan(wide), wide == np.inf, wide == -np.inf
        return Summary(type, next(ends), next(ends), *(int(np.sum(t)) for t in tests))


@dataclass(eq=False)
class Origin:
    """One run of a node that made an inf or a NaN, or that first read a given NaN."""

    serial: int
    op: Operation
    callers: list[Operation]
    operands: list[Summary]
    results: list[Summary]
    becomes_nan_at: Operation | None = None

    @property
    def may_be_mask(self) -> bool:
        """Whether it made nothing but -inf, as `log(mask)` does."""
        return not any(result.nans or result.positive_infs for result in self.results)

    @property
    def is_harmless(self) -> bool:
        return self.may_be_mask and self.becomes_nan_at is None


@dataclass(frozen=True)
class Trace:
    result: RunResult | None
    """None if the run did not end."""
    culprit: Origin | None
    reaches_results: bool
    masks: list[Origin]
    """The first origin at each node whose -inf was passed over."""


def trace_non_finite(execution: Execution, stream: TextIO | None) -> Trace:
    """Raises `FaultError` only if the run fails before any inf or NaN arises."""
    tracer, result = _Tracer(), None
    try:
        result = execution.once(stream=stream, watcher=tracer)
    except (FaultError, _StuckError):
        if all(origin.is_harmless for origin in tracer.origins.values()):
            raise
    weights = [] if result is None else [weight.value for weight in result.changed]
    reaching = tracer.marks.of(numbers_in((result and result.value, weights)))
    origins = list(tracer.origins.values())
    suspects = reaching or [origin for origin in origins if not origin.is_harmless]
    culprit = min(suspects, key=_innocence, default=None)
    masks = [o for o in origins if o.is_harmless and o is not culprit]
    return Trace(result, culprit, bool(reaching), masks)


def _innocence(origin: Origin) -> tuple[bool, bool, int]:
    """A dump may list the loss after its gradients, but the loss goes wrong first."""
    is_late = phase_of(origin.op) in ("backward", "optimiser")
    return origin.is_harmless, is_late, origin.serial


class _StuckError(Exception):
    pass


class _Tracer:
    """A `Watcher` that marks each value that is not finite with its origin."""

    def __init__(self) -> None:
        self.marks = Marks[Origin]()
        self.origins: dict[tuple[Operation, bool], Origin] = {}
        self._serial = 0
        self._first_nan: int | None = None

    def __call__(self, op: Operation, action: Action, callers: Callers) -> Action:
        def traced(*operands: Any) -> Any:
            self._serial += 1
            if self._first_nan and self._serial > self._first_nan + _PATIENCE:
                raise _StuckError
            result, given, made = apply_traced(action, operands)
            if bad := [value for value in made if non_finite(np.asarray(value))]:
                self._mark(op, callers, given, bad)
            return result

        return action if isinstance(op, StructuralOp) else traced

    def _mark(
        self, op: Operation, callers: Callers, given: list[Any], bad: list[Any]
    ) -> None:
        origin = _likeliest(self.marks.of(given))
        has_nan = any(np.isnan(value).any() for value in bad)
        # An inf that is a constant or an input is meant, and a NaN never is.
        is_new = (origin is None and has_nan) or (
            (origin is None or origin.may_be_mask) and _makes_inf(op, given, bad)
        )
        if is_new:
            operands, results = [*map(Summary.of, given)], [*map(Summary.of, bad)]
            origin = Origin(self._serial, op, callers(), operands, results)
            self.origins.setdefault((op, origin.may_be_mask), origin)
        if origin is None:
            return
        if has_nan:
            origin.becomes_nan_at = origin.becomes_nan_at or op
            if not origin.may_be_mask:
                self._first_nan = self._first_nan or self._serial
        for value in bad:
            self.marks.put(value, origin)


def _makes_inf(op: Operation, given: list[Any], bad: list[Any]) -> bool:
    """Whether some element is not finite although all that it is made from is."""
    floats = [array for array in map(np.asarray, given) if is_inexact(array)]
    if not any(map(non_finite, floats)):
        return True
    if not isinstance(op, ApplyOp) or op.primitive.prim_name not in _ELEMENTWISE:
        return False
    fresh = ~np.isfinite(bad[0])
    for array in floats:
        fresh = fresh & np.isfinite(array)
    return bool(np.any(fresh))


def _likeliest(origins: list[Origin]) -> Origin | None:
    return min(origins, key=lambda o: (o.may_be_mask, o.serial), default=None)
