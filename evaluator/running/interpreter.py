"""Runs a module with NumPy."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TextIO, cast

import numpy as np
from xdsl.dialects.builtin import ModuleOp

from ...dialect.faults import Fault, FaultError, describe
from ...dialect.graph import GraphOp
from ...dialect.limits import MAX_NESTING
from ...dialect.primitive import PrimitiveAttr
from ...dialect.sources import Place
from ..primitives.application import Observer
from ..values import (
    Array,
    Closure,
    Keyword,
    Missing,
    Ref,
    Sparse,
    is_scalar,
)
from .code import Code
from .inputs import Inputs, bind_inputs, find_entry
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

    @cached_property
    def outputs(self) -> list[Array]:
        """The tensors, scalars and strings in `value`, depth first."""
        return list(_flatten(self.value))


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
        return _export(result, self._machine, None)

    def __repr__(self) -> str:
        target = self._closure.target
        name = target.graph.graph_name if isinstance(target, Code) else target.prim_name
        return f"<function {name}>"


def run(
    module: ModuleOp,
    inputs: Inputs = (),
    *,
    entry: str | GraphOp | None = None,
    max_steps: int | None = None,
    stream: TextIO | None = None,
    observer: Observer | None = None,
) -> RunResult:
    """Calls the entry graph. Raises `FaultError` rather than guess at anything.

    `inputs` are in the parameters' order, or under the keys `arg0`, `arg1` and so on.
    A weight that is left out has the value that the module gives it. The caller's
    arrays are never changed. Print writes to `stream`, by default standard output.
    `observer` is called before each primitive that is not structural, with the
    primitive and its operands.
    """
    graph = find_entry(module, entry)
    arguments = bind_inputs(graph, inputs)
    before = [(i, a, a.value) for i, a in enumerate(arguments) if isinstance(a, Ref)]
    machine = Machine(module, max_steps, stream, observer)
    result = machine.call(Closure(machine.compiler.code_of(graph.symbol)), arguments)
    changed = [
        ChangedWeight(index, ref.key, ref.value)
        for index, ref, old in before
        if ref.value is not old and ref.value.tobytes() != old.tobytes()
    ]
    return RunResult(_export(result, machine, graph.return_op), changed, machine.steps)


def _export(value: Any, machine: Machine, place: Place | None, depth: int = 0) -> Any:
    def inner(item: Any) -> Any:
        return _export(item, machine, place, depth + 1)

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
            raise FaultError(Fault(f"the result holds {value.reason}", place, notes))
        case _:
            return value


def _flatten(value: Any) -> Iterator[Array]:
    if is_scalar(value):
        # MindSpore returns a scalar of any width as a Python number.
        yield np.asarray(np.asarray(value).item())
        return
    match value:
        case np.ndarray() | str():
            yield np.asarray(cast(Any, value))
        case tuple() | list():
            for item in cast(list[Any], value):
                yield from _flatten(item)
        case dict():
            yield from _flatten(list(cast(dict[Any, Any], value).values()))
        case Keyword():
            yield from _flatten(value.value)
        case Sparse():
            yield from _flatten(value.parts)
        case _:
            pass
