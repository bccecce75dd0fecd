"""What the marked nodes of an `analyze_fail` file say about its failure."""

from collections.abc import Iterator

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, BlockArgument, Operation, SSAValue

from ..dialect import (
    ApplyOp,
    CallOp,
    ClosureOp,
    ConstantOp,
    GraphOp,
    ListType,
    MakeTupleOp,
    PartialOp,
    PrimitiveAttr,
    RefType,
    SwitchLayerOp,
    SwitchOp,
    TupleGetItemOp,
    UnknownType,
    type_of,
)
from ..dialect.dtypes import DTYPE_BY_TYPE
from ..dialect.labels import type_text
from ..dialect.names import arguments_of, is_node, looked_up, operation_name
from ..dialect.primitive import wrapped_name
from ..dialect.sources import graph_of
from ..dialect.types import as_tensor, element_types, sequence_type
from ..dialect.version import in_version, version_of
from ..evaluator import objection
from ..printer.wiring import Wiring, call_stack
from .report import counted


class Failure:
    """Follows values through free variables and up the call stack."""

    def __init__(self, module: ModuleOp) -> None:
        self.stack = call_stack(module)
        wiring = Wiring(module)
        self.origin, self._graphs = wiring.origin, wiring.graphs

    def branches(self, op: Operation) -> Iterator[GraphOp]:
        """The graphs that `op` chooses between, if it calls a switch."""
        switch = self.origin(op.callee).owner if isinstance(op, CallOp) else None
        for value in switch.operands[1:] if isinstance(switch, SwitchOp) else ():
            branch = self.origin(value).owner
            if isinstance(branch, PartialOp):
                branch = self.origin(branch.operands[0]).owner
            if isinstance(branch, ClosureOp):
                graph = self._graphs[branch.symbol]
                if not graph.is_declaration:
                    yield graph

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

    def type_of(self, value: SSAValue) -> Attribute:
        """Its type, with the shapes that a `.dat` leaves out of a tuple just built."""
        op = self.producer(value).owner
        if isinstance(op, ConstantOp) and _is_untyped(value):
            return type_of(op.value)
        if isinstance(op, ApplyOp) and element_types(value.type) is not None:
            name = wrapped_name(op.primitive.prim_name)
            if name in MakeTupleOp.NAMES and not any(map(_is_untyped, op.operands)):
                return sequence_type(op.operand_types, isinstance(value.type, ListType))
        return value.type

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
        if suspect is None and isinstance(callee, ClosureOp):
            return (
                f"it failed on entering {operation_name(last).removeprefix('call ')};"
                f" check that it takes {counted(len(last.operands) - 1, 'argument')}"
            )
        return None

    def _objection(self, op: Operation) -> str | None:
        if isinstance(op, CallOp):
            callee = self.origin(op.callee)
            if _is_data(callee.type):
                return f"a value of type {type_text(callee.type)} cannot be called"
            # `t[2]` ends in MindSpore's `F.tuple_getitem(data, index)`. Any other name
            # that is looked up may be a user's variable, whatever it sounds like.
            name = looked_up(callee.owner) if isinstance(callee.owner, ApplyOp) else ""
            if name not in TupleGetItemOp.NAMES:
                return None
            primitive, operands = PrimitiveAttr(name), map(self.producer, op.arguments)
        elif isinstance(op, ApplyOp):
            primitive, operands = op.primitive, map(self.origin, op.operands)
        else:
            return None
        known = [
            v if isinstance(v.owner, ConstantOp) else self.type_of(v) for v in operands
        ]
        problem = objection(in_version(primitive, version_of(op)), known)
        return problem and f"{primitive.prim_name}: {problem}"


def _is_untyped(value: SSAValue) -> bool:
    return isinstance(value.type, UnknownType)


def _is_data(type: Attribute) -> bool:
    return (
        type in DTYPE_BY_TYPE
        or isinstance(type, RefType)
        or as_tensor(type) is not None
        or element_types(type) is not None
    )
