"""The interpreter's loop. Tail calls iterate; other calls use a stack of its own."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TextIO, TypeAlias

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Operation

from ...dialect.applications import STRUCTURAL_OPS, ApplyOp
from ...dialect.dump_constants import Slot
from ...dialect.faults import Fault, FaultError, describe
from ...dialect.module import graphs_of
from ...dialect.primitive import PrimitiveAttr
from ...dialect.sources import shown_at
from ...dialect.version import in_version, version_of
from ..abstract.abstraction import from_value
from ..errors import OPERAND_ERRORS, PrimitiveError, StepLimitError
from ..messages import call_chain, operand_note, wrong_argument_count
from ..primitives.application import Observer, application
from ..values import Closure, MissingValueError, kind_name, read
from .code import Action, Code, Compiler, Instruction

MAX_DEPTH = 2_000_000
"""How many calls may be unfinished, so that an endless recursion ends in a message."""

_STRUCTURAL = frozenset(name for op in STRUCTURAL_OPS for name in op.NAMES)

Callers: TypeAlias = Callable[[], list[Operation]]
"""Gives the calls that are unfinished at the moment, the innermost first."""

Watcher: TypeAlias = Callable[[Operation, Action, Callers], Action]
"""Is given each node that applies a primitive, and gives what to run in its place."""

_Frame = tuple[Code, Iterator[Instruction], list[Any], int, Operation]


class Machine:
    """Runs the graphs of one module, which must not change meanwhile."""

    def __init__(
        self,
        module: ModuleOp,
        *,
        replaced: Mapping[Slot, Attribute],
        max_steps: int | None,
        stream: TextIO | None,
        random: np.random.Generator | None,
        observer: Observer | None,
        watcher: Watcher | None,
    ) -> None:
        """`replaced` holds other values for some constant operands and attributes."""
        self.compiler = Compiler(graphs_of(module), self._action_at, replaced)
        self.steps = 0
        self._version = version_of(module)
        self._max_steps = max_steps
        self._stream = stream
        self._random = random
        self._observer = observer
        self._watcher = watcher
        self._actions: dict[int, tuple[PrimitiveAttr, Action]] = {}
        self._stack: list[_Frame] = []

    def call(self, function: Any, arguments: Sequence[Any]) -> Any:
        """Runs a function to its end. Every failure is a `FaultError`."""
        with np.errstate(all="ignore"):
            return self._run((function, *arguments))

    def _action_at(self, op: Operation | None, primitive: PrimitiveAttr) -> Action:
        action = self._action(primitive)
        if self._watcher is None or op is None:
            return action
        return self._watcher(op, action, lambda: _calls(self._stack))

    def _action(self, primitive: PrimitiveAttr) -> Action:
        if (known := self._actions.get(id(primitive))) is None:
            observer = None if primitive.prim_name in _STRUCTURAL else self._observer
            meant = in_version(primitive, self._version)
            action = application(meant, self._stream, observer, self._random)
            known = self._actions[id(primitive)] = primitive, action
        return known[1]

    def _run(self, operands: Sequence[Any]) -> Any:
        stack = self._stack = list[_Frame]()
        steps = self.steps
        limit = 1 << 62 if self._max_steps is None else self._max_steps
        op: Operation | None = None
        culprit: Any = None
        try:
            while True:
                # `operands` is a function and its arguments: make the call.
                function = operands[0]
                if type(function) is Closure:
                    code, registers = function.target, [*function.bound, *operands[1:]]
                else:
                    code, registers = function, [*operands[1:]]
                if type(code) is Code:
                    if code.arity != len(registers):
                        self._prepare(code, len(registers))
                    registers += code.registers
                    instructions = iter(code.instructions)
                else:
                    culprit, operands = code, registers
                    value = self._primitive(op, code)(*registers)
                    culprit = None
                    if not stack:
                        return value
                    code, instructions, registers, result, _ = stack.pop()
                    registers[result] = value
                # Run until the next call, returning from graphs on the way.
                while True:
                    for action, fetch, result, dead, op in instructions:
                        operands = fetch(registers)
                        steps += 1
                        if steps > limit:
                            message = f"the run has not ended after {limit} steps"
                            raise StepLimitError(Fault(message, op, _chain(stack)))
                        for index in dead:
                            registers[index] = None
                        if action is None:
                            break
                        registers[result] = action(*operands)
                    else:
                        value = registers[code.result]
                        if not stack:
                            return value
                        code, instructions, registers, result, _ = stack.pop()
                        registers[result] = value
                        continue
                    if result >= 0:
                        stack.append((code, instructions, registers, result, op))
                        if len(stack) > MAX_DEPTH:
                            raise PrimitiveError(f"calls nest over {MAX_DEPTH} deep")
                    break
        except OPERAND_ERRORS as error:
            if stack and stack[-1][-1] is op:
                stack.pop()
            raise FaultError(_fault(error, op, culprit, operands, stack)) from error
        finally:
            self.steps = steps

    def _prepare(self, code: Code, count: int) -> None:
        graph = code.graph
        if graph.is_declaration:
            raise PrimitiveError(f"the file does not hold the graph {graph.graph_name}")
        if code.arity < 0:
            self.compiler.compile(code)
        if code.arity != count:
            raise PrimitiveError(wrong_argument_count(graph, count))

    def _primitive(self, op: Operation | None, callee: Any) -> Action:
        if not isinstance(callee, PrimitiveAttr):
            raise PrimitiveError(f"{kind_name(read(callee))} cannot be called")
        return self._action_at(op, callee)


def _fault(
    error: Exception,
    op: Operation | None,
    callee: Any,
    operands: Sequence[Any],
    stack: list[_Frame],
) -> Fault:
    primitive = op.primitive if isinstance(op, ApplyOp) else callee
    is_primitive = isinstance(primitive, PrimitiveAttr)
    name = primitive.prim_name if is_primitive else "the call"
    notes: list[str] = []
    if isinstance(error, MissingValueError):
        place = error.missing.place
        if place is not None and shown_at(place) is not op:
            notes.append(f"the value comes from {describe(place)}")
    elif is_primitive and not isinstance(error, RecursionError):
        notes += operand_note([from_value(operand) for operand in operands])
    return Fault(f"cannot run {name}: {error}", op, (*notes, *_chain(stack)))


def _chain(stack: list[_Frame]) -> tuple[str, ...]:
    return call_chain(_calls(stack))


def _calls(stack: list[_Frame]) -> list[Operation]:
    return [frame[-1] for frame in reversed(stack)]
