"""A graph compiled for the interpreter: instructions over a list of registers.

`Depend` and `UpdateState` only order effects, which the order of the block already
does, so they become no instruction, and a call that only they follow is a tail call.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from operator import itemgetter
from typing import Any, NamedTuple, cast

import numpy as np
from xdsl.ir import Attribute, Operation, SSAValue

from ...dialect.applications import (
    ApplyOp,
    DependOp,
    LoadOp,
    MakeTupleOp,
    PartialOp,
    UpdateStateOp,
)
from ...dialect.collector import paused_gc
from ...dialect.dump_constants import Slot
from ...dialect.graph import GraphOp
from ...dialect.nodes import AmbiguousOp, CallOp, ClosureOp, ConstantOp, NodeOp
from ...dialect.primitive import PrimitiveAttr
from ...dialect.types import RefType
from ..values import Closure, Missing, Ref, from_attribute
from .mutation import is_written, written_through_loads

Action = Callable[..., Any]


class Instruction(NamedTuple):
    action: Action | None
    """None for a call, whose first operand is the callee."""
    fetch: Callable[[list[Any]], Sequence[Any]]
    result: int
    """The register to set; -1 for a tail call."""
    dead: tuple[int, ...]
    """The registers that nothing later reads."""
    op: Operation


class Code:
    """The registers are the graph's arguments, then `registers`."""

    __slots__ = ("arity", "graph", "instructions", "registers", "result")

    def __init__(self, graph: GraphOp) -> None:
        self.graph = graph
        self.arity = -1
        """How many arguments it takes, captures included; -1 until it is compiled."""
        self.instructions: list[Instruction] = []
        self.registers: list[Any] = []
        self.result = 0


class Compiler:
    """Compiles each graph of a module when it is first called."""

    def __init__(
        self,
        graphs: dict[str, GraphOp],
        action: Callable[[Operation, PrimitiveAttr], Action],
        replaced: Mapping[Slot, Attribute],
    ) -> None:
        self._replaced = replaced
        self._graphs = graphs
        self._action = action
        self._codes: dict[str, Code] = {}

    def code_of(self, symbol: str) -> Code:
        if (code := self._codes.get(symbol)) is None:
            code = self._codes[symbol] = Code(self._graphs[symbol])
        return code

    @paused_gc()
    def compile(self, code: Code) -> None:
        graph = code.graph
        register: dict[SSAValue, int] = {v: v.index for v in graph.arguments}
        first = len(register)
        steps: list[tuple[NodeOp, list[int], int]] = []

        def operand(op: Operation, index: int) -> int:
            value = op.operands[index]
            other = self._replaced.get((op, index)) if self._replaced else None
            if other is None or not _is_static(cast(NodeOp, value.owner)):
                return register[value]
            code.registers.append(from_attribute(other, op, self._graph_value))
            return first + len(code.registers) - 1

        for op in schedule(graph):
            if isinstance(op, DependOp | UpdateStateOp):
                register[op.result] = operand(op, 0)
                continue
            index = register[op.result] = first + len(code.registers)
            is_static = _is_static(op)
            code.registers.append(self._value_of(op) if is_static else None)
            if not is_static:
                operands = [operand(op, i) for i in range(len(op.operands))]
                for place, ref in written_through_loads(op).items():
                    operands[place] = register[ref]
                steps.append((op, operands, index))
        code.result = operand(graph.return_op, 0)
        code.instructions = self._instructions(steps, code.result)
        code.arity = first

    def _instructions(
        self, steps: list[tuple[NodeOp, list[int], int]], returned: int
    ) -> list[Instruction]:
        live = {returned}
        backwards: list[Instruction] = []
        for op, operands, result in reversed(steps):
            if result not in live and isinstance(op, _CANNOT_FAIL):
                continue
            dead = tuple({*operands} - live)
            live.update(operands)
            action = None if isinstance(op, CallOp) else self._action_of(op)
            if action is None and result == returned and not backwards:
                result = -1
            backwards.append(Instruction(action, _fetch(operands), result, dead, op))
        return backwards[::-1]

    def _value_of(self, op: NodeOp) -> Any:
        if isinstance(op, ClosureOp):
            return Closure(self.code_of(op.symbol))
        if isinstance(op, ConstantOp):
            return from_attribute(self._constant(op), op, self._graph_value)
        name = op.reference.data if isinstance(op, AmbiguousOp) else op.name
        reason = f"the free variable {name}, which fits {len(op.operands)} nodes"
        return Missing(f"{reason}; the dump does not say which is meant", op)

    def _constant(self, op: ConstantOp) -> Attribute:
        """One that is written in place is one tensor: any of its uses replaces it."""
        if not self._replaced or _is_static(op):
            return op.value
        slots = ((use.operation, use.index) for use in op.result.uses)
        return next((self._replaced[s] for s in slots if s in self._replaced), op.value)

    def _primitive(self, op: ApplyOp) -> PrimitiveAttr:
        keys = op.primitive.attrs if self._replaced else ()
        attrs = {k: self._replaced[op, k] for k in keys if (op, k) in self._replaced}
        return op.primitive.set_attrs(attrs) if attrs else op.primitive

    def _graph_value(self, symbol: str) -> Any:
        if symbol in self._graphs and not self._graphs[symbol].capture_count:
            return Closure(self.code_of(symbol))
        return Missing(f"the graph {symbol}, which the constant does not hold")

    def _action_of(self, op: NodeOp) -> Action:
        if isinstance(op, ClosureOp):
            code = self.code_of(op.symbol)
            return lambda *captures: Closure(code, captures)
        if isinstance(op, ApplyOp):
            action = self._action(op, self._primitive(op))
        else:

            def action() -> Any:
                return self._value_of(op)

        return _as_ref(action) if _is_changed_later(op) else action


_CANNOT_FAIL = (MakeTupleOp, ClosureOp, LoadOp, PartialOp, ConstantOp)


def schedule(graph: GraphOp) -> Iterator[NodeOp]:
    """The block's order, but with each Load as early as its operands allow.

    Only data flow orders a Load, so a dump may print one after a write that its state
    does not include. Directly after that state is made, no such write has happened.
    """
    position: dict[object, int] = {}
    after: list[list[NodeOp]] = [[]]
    for op in graph.block.ops:
        if not isinstance(op, NodeOp):
            continue
        if isinstance(op, LoadOp | ConstantOp | DependOp | UpdateStateOp):
            index = max((position.get(v.owner, 0) for v in op.operands), default=0)
        else:
            index = len(after)
            after.append([])
        position[op] = index
        after[index].append(op)
    return (op for group in after for op in group)


def _is_static(op: NodeOp) -> bool:
    """Whether its value is the same in every call, and nothing can change it."""
    if isinstance(op, ConstantOp):
        return not _is_changed_later(op)
    return isinstance(op, AmbiguousOp) or (
        isinstance(op, ClosureOp) and not op.operands
    )


def _is_changed_later(op: NodeOp) -> bool:
    """Whether its type, or a user, says that the result is written in place."""
    if isinstance(op.result.type, RefType):
        return True
    return not isinstance(op, LoadOp) and is_written(op.result)


def _as_ref(action: Action) -> Action:
    def make_ref(*operands: Any) -> Any:
        result = action(*operands)
        return Ref(result) if type(result) is np.ndarray else result

    return make_ref


def _fetch(operands: list[int]) -> Callable[[list[Any]], Sequence[Any]]:
    if len(operands) > 1:
        return itemgetter(*operands)
    start = operands[0] if operands else 0
    return itemgetter(slice(start, start + len(operands)))
