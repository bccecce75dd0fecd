"""Runs a module with NumPy."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, TextIO

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ...dialect.graph import GraphOp
from ..primitives.application import Observer
from ..values import Array
from .code import Action
from .execution import Execution
from .inputs import Inputs
from .machine import Callers
from .results import RunResult, flatten
from .rounding import check_rounding


def run(
    module: ModuleOp,
    inputs: Inputs = (),
    *,
    entry: str | GraphOp | None = None,
    constants: Mapping[str, Any] | None = None,
    seed: int | None = None,
    keep: Collection[Operation] = (),
    max_steps: int | None = None,
    stream: TextIO | None = None,
    observer: Observer | None = None,
) -> RunResult:
    """Calls the entry graph. Raises `FaultError` rather than guess at anything.

    `inputs` are in the parameters' order, or under the keys `arg0`, `arg1` and so on.
    A weight that is left out has the value that the module gives it. The caller's
    arrays are never changed. `constants` holds what a dump left out or rounded, under
    the names that an error gives them. Random primitives need a `seed`. The values of
    the nodes in `keep` are returned too.

    Print writes to `stream`, by default standard output. `observer` is called before
    each primitive that is not structural, with the primitive and its operands.
    """
    execution = Execution(module, inputs, entry, constants or {}, seed, max_steps)
    keeper = _Keeper(keep)
    result = execution.once(
        stream=stream, observer=observer, watcher=keeper if keep else None
    )
    check_rounding(execution, result)
    return replace(result, kept=keeper.values)


class _Keeper:
    """A `Watcher` that holds on to the arrays that some nodes give."""

    def __init__(self, nodes: Collection[Operation]) -> None:
        self._nodes = set(nodes)
        self.values: dict[Operation, list[Array]] = {}

    def __call__(self, op: Operation, action: Action, _: Callers) -> Action:
        def kept(*operands: Any) -> Any:
            result = action(*operands)
            self.values[op] = list(flatten(result))
            return result

        return kept if op in self._nodes else action
