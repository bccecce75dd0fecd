"""Decides which graphs become functions, and traces each of them."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache

from xdsl.dialects import func
from xdsl.dialects.builtin import FunctionType, ModuleOp, NoneType
from xdsl.ir import Attribute, Block, BlockArgument, Region, SSAValue

from ....dialect import NONE, ConstantOp, GraphOp, RefType, U
from ....dialect.collector import paused_gc
from ....dialect.faults import Fault
from ....dialect.labels import type_text
from ....dialect.module import roots_of
from ....dialect.types import element_types, flattened_types, is_monad
from ....evaluator.errors import PrimitiveError
from ...analysis.calls import Calls
from ...analysis.control_flow import Loop, as_loop
from ...analysis.digraphs import postorder
from .cleanup import erase_unused
from .emitter import Emitter
from .tracer import Tracer
from .values import Cell, Refusal, Static, Traced, is_data, leaves, plain_type


@dataclass
class Function:
    """The tensors and scalars of a graph's arguments and result, depth first."""

    op: func.FuncOp
    graph: GraphOp
    parameters: list[BlockArgument]
    """For each of its arguments, the graph's argument that it is, or is a part of."""
    written: list[int] = field(default_factory=list[int])
    """The arguments that a root changes. Their new values are its last results."""


@dataclass
class Structured:
    module: ModuleOp
    functions: list[Function]
    """The roots first, with the entry first among them."""
    faults: list[Fault]
    """What could not be traced. If there are any, `module` has stand-ins for them, and
    is only good for finding further faults."""


@paused_gc()
def structure(
    module: ModuleOp, keep_call: Callable[[GraphOp], bool] = lambda graph: False
) -> Structured:
    """A new module for `module`, which must have been through `prepare`.

    The roots and recursion that is no loop become functions. So does a graph that
    `keep_call` chooses, unless it takes Refs or functions. All else is traced in place.
    """
    return _Module(module, keep_call).build()


class _Module:
    def __init__(self, source: ModuleOp, keep_call: Callable[[GraphOp], bool]) -> None:
        self.calls, self.faults = Calls(source), list[Fault]()
        self._roots, self._keep_call = roots_of(source), keep_call
        self._module = ModuleOp([], dict(source.attributes))
        self._functions: dict[GraphOp, Function] = {}
        self._waiting = deque[Function]()
        self._loops: dict[GraphOp, Loop | None] = {}
        self._heads = set(self._recursion_heads())
        self.is_function = cache(self._is_function)

    def build(self) -> Structured:
        for root in self._roots:
            self._function(root)
        while self._waiting:
            function = self._waiting.popleft()
            try:
                self._trace(function)
            except (Refusal, PrimitiveError) as reason:
                self.faults.append(Fault(str(reason), function.graph))
            erase_unused(function.op)
        return Structured(self._module, list(self._functions.values()), self.faults)

    def loop_at(self, graph: GraphOp) -> Loop | None:
        if graph not in self._loops:
            self._loops[graph] = as_loop(graph, self.calls)
        return self._loops[graph]

    def _recursion_heads(self) -> Iterator[GraphOp]:
        """The graphs that a call leads back to, in the cycles that are no loops."""
        callees, finished = self.calls.callees, set[GraphOp]()
        for graph in postorder(self._roots, callees):
            for callee in callees(graph):
                if callee not in finished and self.loop_at(callee) is None:
                    yield callee
            finished.add(graph)

    def _is_function(self, graph: GraphOp) -> bool:
        if graph in self._heads:
            return True
        if self.calls.is_recursive(graph) or not self._keep_call(graph):
            return False
        values = (*graph.arguments, graph.return_op.value)
        parts = [part for value in values for part in flattened_types(value.type)]
        return all(
            _is_nothing(part) or (is_data(part) and not isinstance(part, RefType))
            for part in parts
        )

    def _function(self, graph: GraphOp) -> Function:
        if graph not in self._functions:
            pairs = [
                (argument, plain_type(part))
                for argument in graph.arguments
                for part in flattened_types(argument.type)
                if not _is_nothing(part)
            ]
            types = [type for _, type in pairs]
            visibility = None if graph in self._roots else "private"
            body = Region(Block(arg_types=types))
            op = func.FuncOp(
                graph.symbol, (types, _result_types(graph)), body, visibility
            )
            op.location = graph.location
            self._module.body.block.add_op(op)
            self._functions[graph] = Function(op, graph, [value for value, _ in pairs])
            self._waiting.append(self._functions[graph])
        return self._functions[graph]

    def call(self, emitter: Emitter, graph: GraphOp, arguments: Traced) -> Traced:
        signature = self._function(graph).op.function_type
        operands = _flattened(emitter, arguments)
        if len(operands) != len(signature.inputs):
            raise Refusal("the types of what it passes to a function are not known")
        operands = list(map(emitter.cast, operands, signature.inputs))
        results = emitter.add(func.CallOp(graph.symbol, operands, _result_types(graph)))
        return _shaped(graph.return_op.value.type, iter(results), lambda _, v: v)

    def _trace(self, function: Function) -> None:
        graph, block = function.graph, function.op.body.block
        emitter, is_called = Emitter(block), bool(self.calls.callers(graph))
        is_called = is_called and self.is_function(graph)
        cells: dict[Cell, BlockArgument] = {}
        for source, argument in zip(function.parameters, block.args, strict=True):
            argument.location, argument.name_hint = source.location, source.name_hint
            if not is_data(argument.type):
                cause = f"it takes a value of type {type_text(argument.type)}"
                raise Refusal(cause)

        def parameter(type: Attribute, argument: SSAValue) -> Traced:
            assert isinstance(argument, BlockArgument)
            if not isinstance(type, RefType):
                return argument
            cell = emitter.new_cell(argument)
            cell.is_borrowed, cells[cell] = is_called, argument
            return cell

        incoming = iter(block.args)
        arguments = tuple(_shaped(a.type, incoming, parameter) for a in graph.arguments)
        results = _flattened(emitter, Tracer(emitter, self, graph).run(arguments))
        if is_called:
            declared = _result_types(graph)
            if len(declared) != len(results):
                raise Refusal("the type of its result is not known")
            results = list(map(emitter.cast, results, declared))
        for cell, argument in cells.items():
            if (held := emitter.operand(cell)) is not argument:
                function.written.append(argument.index)
                results.append(held)
        emitter.add(func.ReturnOp(*results))
        types = [value.type for value in results]
        function.op.function_type = FunctionType.from_lists(block.arg_types, types)


def _is_nothing(type: Attribute) -> bool:
    return is_monad(type) or isinstance(type, NoneType)


def _result_types(graph: GraphOp) -> list[Attribute]:
    parts = flattened_types(graph.return_op.value.type)
    return [plain_type(part) for part in parts if not _is_nothing(part)]


def _flattened(emitter: Emitter, value: Traced) -> list[SSAValue]:
    return [
        emitter.data(leaf)
        for leaf in leaves(value)
        if not (isinstance(leaf, Static) and _is_nothing(leaf.op.result.type))
    ]


def _shaped(
    type: Attribute,
    values: Iterator[SSAValue],
    leaf: Callable[[Attribute, SSAValue], Traced],
) -> Traced:
    """The inverse of `_flattened`, for a value of `type`."""
    if (elements := element_types(type)) is not None:
        return tuple(_shaped(element, values, leaf) for element in elements)
    if _is_nothing(type):
        return Static(ConstantOp(U if is_monad(type) else NONE))
    return leaf(type, next(values))
