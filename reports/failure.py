"""What the marked nodes of an `analyze_fail` file say about its failure."""

from collections.abc import Iterator

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, BlockArgument, Operation, SSAValue

from ..dialect import (
    ApplyOp,
    CallOp,
    ClosureOp,
    RefType,
    SwitchLayerOp,
    SwitchOp,
    UnknownType,
)
from ..dialect.dtypes import DTYPE_BY_TYPE
from ..dialect.faults import graph_of
from ..dialect.types import as_tensor, element_types
from ..evaluator import objection
from ..printer.labels import arguments_of, is_node, type_text
from ..printer.wiring import Wiring, call_stack


class Failure:
    """Follows values through free variables and up the call stack."""

    def __init__(self, module: ModuleOp) -> None:
        self.stack = call_stack(module)
        self.origin = Wiring(module).origin

    def producer(self, value: SSAValue) -> SSAValue:
        """Where `value` was made, as far as the calls on the stack tell."""
        value = self.origin(value)
        for depth in reversed(range(1, len(self.stack))):
            if not isinstance(value, BlockArgument):
                break
            caller, graph = self.stack[depth - 1], graph_of(value)
            if graph is graph_of(self.stack[depth]) and graph is not graph_of(caller):
                if (argument := self._argument(caller, value)) is None:
                    break
                value = self.origin(argument)
        return value

    def _argument(self, call: Operation, parameter: BlockArgument) -> SSAValue | None:
        """What `call` passes for `parameter`. It must fit, as frames are hidden."""
        graph = graph_of(parameter)
        if graph is None:
            return None
        callee = self.origin(call.callee).owner if isinstance(call, CallOp) else None
        arguments = arguments_of(call)
        index = parameter.index - graph.capture_count
        fits = (
            (not isinstance(callee, ClosureOp) or callee.symbol == graph.symbol)
            and index >= 0
            and len(arguments) == len(graph.parameters)
            and all(
                a.type == p.type or _is_untyped(a) or _is_untyped(p)
                for a, p in zip(arguments, graph.parameters, strict=True)
            )
        )
        return arguments[index] if fits else None

    def first_untyped(self, op: Operation) -> Operation | None:
        """Of the untyped nodes that `op` needs, the one that is inferred first."""
        found: Operation | None = None
        seen = {op}
        while (earlier := next(self._untyped_inputs(found or op), None)) is not None:
            if earlier in seen:
                break
            seen.add(found := earlier)
        return found

    def _untyped_inputs(self, op: Operation) -> Iterator[Operation]:
        for value in map(self.origin, op.operands):
            owner = value.owner
            if _is_untyped(value) and isinstance(owner, Operation) and is_node(owner):
                yield owner

    def diagnosis(self, suspect: Operation | None) -> str | None:
        """What is wrong with `suspect` or, from the innermost, with a marked node."""
        for op in filter(None, (suspect, *reversed(self.stack))):
            if (problem := self._objection(op)) is not None:
                return problem
        last = self.stack[-1]
        callee = self.origin(last.callee).owner if isinstance(last, CallOp) else None
        if suspect is None and isinstance(callee, SwitchOp | SwitchLayerOp):
            return (
                "it failed where a branch is chosen and called; the usual cause is"
                " that the branches give values of different shapes or types"
            )
        return None

    def _objection(self, op: Operation) -> str | None:
        if isinstance(op, ApplyOp):
            return objection(op.primitive, [*map(self.origin, op.operands)])
        if not isinstance(op, CallOp):
            return None
        callee = self.origin(op.callee)
        if _is_data(callee.type):
            return f"a value of type {type_text(callee.type)} cannot be called"
        return None


def _is_untyped(value: SSAValue) -> bool:
    return isinstance(value.type, UnknownType)


def _is_data(type: Attribute) -> bool:
    return (
        type in DTYPE_BY_TYPE
        or isinstance(type, RefType)
        or as_tensor(type) is not None
        or element_types(type) is not None
    )
