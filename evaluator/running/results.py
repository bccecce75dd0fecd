"""What a run gives back."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np
from xdsl.ir import Operation

from ...dialect.faults import Fault, FaultError, describe
from ...dialect.limits import MAX_NESTING
from ...dialect.primitive import PrimitiveAttr
from ...dialect.sources import Place
from ..values import (
    Array,
    Closure,
    Keyword,
    Missing,
    MissingValueError,
    Ref,
    Sparse,
    is_scalar,
)
from .code import Code
from .machine import Machine


class ChangedWeight(NamedTuple):
    index: int  # pyright: ignore[reportIncompatibleMethodOverride]
    """Its place among the entry's parameters."""
    key: str
    """Its ref key, else its parameter's name."""
    value: Array


@dataclass(frozen=True)
class RunResult:
    value: Any
    """What the entry returned, with each Ref read and each function a `Function`."""
    changed: list[ChangedWeight]
    """The parameters whose contents the run changed."""
    steps: int
    """How many calls and primitives it executed."""
    drew_random: bool = False
    """Whether it drew random numbers, which are not those that MindSpore would draw."""
    kept: dict[Operation, list[Array]] = field(default_factory=lambda: {})
    """The arrays that each node in `keep` gave when it last ran."""

    @cached_property
    def outputs(self) -> list[Array]:
        """The tensors, scalars and strings in `value`, depth first."""
        return list(flatten(self.value))

    @property
    def arrays(self) -> list[Array]:
        """The outputs, then the changed weights."""
        return [*self.outputs, *(weight.value for weight in self.changed)]


class Function:
    """A function that a run returned. Calling it goes on with that run."""

    def __init__(self, machine: Machine, closure: Closure) -> None:
        self._machine = machine
        self._closure = closure

    @property
    def arity(self) -> int | None:
        """How many arguments it still takes, or None for a primitive."""
        target, bound = self._closure.target, self._closure.bound
        is_graph = isinstance(target, Code)
        return len(target.graph.arguments) - len(bound) if is_graph else None

    def __call__(self, *arguments: Any) -> Any:
        values = (a._closure if isinstance(a, Function) else a for a in arguments)
        result = self._machine.call(self._closure, tuple(values))
        return exported(result, self._machine, None)

    def __repr__(self) -> str:
        target = self._closure.target
        name = target.graph.graph_name if isinstance(target, Code) else target.prim_name
        return f"<function {name}>"


def exported(value: Any, machine: Machine, place: Place | None, depth: int = 0) -> Any:
    """`value` with each Ref read, and each function a `Function`."""

    def inner(item: Any) -> Any:
        return exported(item, machine, place, depth + 1)

    if depth > MAX_NESTING:
        raise FaultError(Fault(f"the result nests over {MAX_NESTING} deep", place))
    match value:
        case Ref():
            return value.value
        case tuple():
            return tuple(map(inner, cast(tuple[Any, ...], value)))
        case list():
            return list(map(inner, cast(list[Any], value)))
        case dict():
            return {k: inner(v) for k, v in cast(dict[Any, Any], value).items()}
        case Keyword():
            return Keyword(value.key, inner(value.value))
        case Closure():
            return Function(machine, value)
        case PrimitiveAttr():
            return Function(machine, Closure(value))
        case Missing():
            origin = value.place and f"the value comes from {describe(value.place)}"
            notes = (origin,) if origin else ()
            fault = Fault(f"the result holds {value.reason}", place, notes)
            raise FaultError(fault) from MissingValueError(value)
        case _:
            return value


def flatten(value: Any) -> Iterator[Array]:
    """Its tensors, scalars and strings, depth first."""
    if is_scalar(value):
        # MindSpore returns a scalar of any width as a Python number.
        yield np.asarray(np.asarray(value).item())
        return
    match value:
        case Ref():
            yield value.value
        case np.ndarray() | str():
            yield np.asarray(cast(Any, value))
        case tuple() | list():
            for item in cast(list[Any], value):
                yield from flatten(item)
        case dict():
            yield from flatten(list(cast(dict[Any, Any], value).values()))
        case Keyword():
            yield from flatten(value.value)
        case Sparse():
            yield from flatten(value.parts)
        case _:
            pass


def is_inexact(array: Array) -> bool:
    """Whether it holds floats or complex numbers. NumPy's kind for bfloat16 is `V`."""
    return array.dtype.kind in "fcV"


def non_finite(array: Array) -> int:
    """How many of its elements are inf or NaN."""
    with np.errstate(invalid="ignore"):  # A signalling NaN in bfloat16 sets the flag.
        return int(np.sum(~np.isfinite(array))) if is_inexact(array) else 0
