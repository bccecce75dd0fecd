"""Finds the node at which two runs part ways.

The first program runs, and the value of each node is kept. Then the second runs. A
value that differs from its partner's is marked, and passes the mark on to all that is
computed from it, until that is a value of the first run again. So a convolution with a
BatchNorm folded into it is not blamed: its BiasAdd gives what the BatchNorm did.
"""

from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass
from io import StringIO
from itertools import count
from typing import Any

import numpy as np
from xdsl.ir import Operation

from ...dialect import PrimitiveOp
from ...evaluator.running.code import Action
from ...evaluator.running.deviation import Tolerance, deviation
from ...evaluator.running.execution import Execution
from ...evaluator.running.machine import Callers
from ...evaluator.running.marks import Marks, apply_traced, numbers_in
from ...evaluator.running.results import flatten, is_inexact
from ...evaluator.values import Array, is_tensor
from .matching import match
from .onnx_model import OnnxModel
from .outline import Outline

_MAX_KEPT_BYTES = 2 << 30
_BYTES_PER_VALUE = 200
"""What keeping a value costs beside its elements, so that a long loop ends keeping."""

_MAX_CANDIDATES, _SAMPLE = 500, 16
"""A value is held against so many of its shape, at first by so many of its elements."""

_AGREEMENT = 0.1
"""The share of the tolerance within which agreement wipes out an earlier departure."""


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
    recorder = _Recorder()
    first.once(stream=StringIO(), watcher=recorder, moved={})
    follower = _Follower({**partners}, recorder, rtol)
    result = second.once(stream=StringIO(), watcher=follower, moved={})
    weights = [weight.value for weight in result.changed]
    return _earliest(follower.marks.of(numbers_in((result.value, weights))))


def find_onnx_parting(
    execution: Execution, model: OnnxModel, rtol: float
) -> str | None:
    """The name of the ONNX node from which on no value is one that the module computes.

    No node has a partner here, so every tensor of floats that is new gets a mark. The
    export moves stretches of nodes to other layouts, so elements are compared sorted.
    """
    recorder = _Recorder(_sorted)
    execution.once(stream=StringIO(), watcher=recorder, moved={})
    marks: dict[str, tuple[int, str]] = {}
    for serial, node in enumerate(model.trace()):
        inherited = min(
            (marks[name] for name in node.inputs if name in marks), default=None
        )
        for name, value in node.outputs.items():
            is_new = _is_telling(value) and not recorder.has_seen(_sorted(value), rtol)
            if is_new or (inherited and not _is_telling(value)):
                marks[name] = inherited or (serial, node.name)
    reaching = [marks[name] for name in model.outputs if name in marks]
    return min(reaching)[1] if reaching else None


def _sorted(array: Array) -> Array:
    return np.sort(array, axis=None) if _is_telling(array) else array


def _is_telling(value: object) -> bool:
    """Whether it is a tensor of so many floats that they cannot agree by chance."""
    return is_tensor(value) and is_inexact(value) and value.size >= _SAMPLE


class _Recorder:
    """A `Watcher` that keeps what each primitive gives, each time that it runs."""

    def __init__(self, form: Callable[[Array], Array] = np.asarray) -> None:
        self._form = form
        self.by_node = defaultdict[Operation, deque[list[Array]]](deque)
        self._by_shape = defaultdict[tuple[int, ...], list[Array]](list)
        self._room = _MAX_KEPT_BYTES

    def __call__(self, op: Operation, action: Action, _: Callers) -> Action:
        def recorded(*operands: Any) -> Any:
            result = action(*operands)
            if self._room > 0:
                self.by_node[op].append(arrays := [*map(self._form, flatten(result))])
                for array in arrays:
                    self._by_shape[array.shape].append(array)
                    self._room -= _BYTES_PER_VALUE + array.nbytes
            return result

        return recorded if isinstance(op, PrimitiveOp) else action

    def has_seen(self, value: Any, rtol: float) -> bool:
        """Whether any node gave these floats."""
        if not _is_telling(value):
            return False
        sample = np.arange(_SAMPLE) * (value.size - 1) // (_SAMPLE - 1)
        margin = rtol * float(np.abs(value).max())
        return any(
            is_inexact(old)
            and np.abs(old.flat[sample] - value.flat[sample]).max() <= margin
            and _error(old, value) <= rtol
            for old in self._by_shape[value.shape][:_MAX_CANDIDATES]
        )


class _Follower:
    """A `Watcher` that holds each node's value against the recorded one."""

    def __init__(
        self,
        partners: dict[Operation, Operation],
        recorder: _Recorder,
        rtol: float,
    ) -> None:
        self.marks = Marks[Parting]()
        self._partners = partners
        self._recorder = recorder
        self._rtol = rtol
        self._serials = count()

    def __call__(self, op: Operation, action: Action, _: Callers) -> Action:
        def followed(*operands: Any) -> Any:
            result, given, made = apply_traced(action, operands)
            parting = _earliest(self.marks.of(given))
            if (error := self._paired_error(op, result)) is not None:
                if error <= _AGREEMENT * self._rtol:
                    parting = None
                elif error > self._rtol and parting is None:
                    parting = Parting(
                        next(self._serials), self._partners[op], op, error
                    )
            if parting is not None:
                for value in made:
                    if not self._recorder.has_seen(value, _AGREEMENT * self._rtol):
                        self.marks.put(value, parting)
            return result

        return followed if isinstance(op, PrimitiveOp) else action

    def _paired_error(self, op: Operation, result: Any) -> float | None:
        """None if it has no partner to go by."""
        if op not in self._partners or not (
            waiting := self._recorder.by_node[self._partners[op]]
        ):
            return None
        olds, news = waiting.popleft(), list(flatten(result))
        if not olds or [old.shape for old in olds] != [new.shape for new in news]:
            return None
        return max(map(_error, olds, news))


def _error(old: Array, new: Array) -> float:
    """Relative to the greatest element."""
    return deviation(old, new, Tolerance(0, 0)).relative


def _earliest(partings: list[Parting]) -> Parting | None:
    return min(partings, key=lambda parting: parting.serial, default=None)
