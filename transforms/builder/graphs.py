"""The part of the builder that makes new graphs.

A callback that fills a new graph may use any value that is in sight outside it. When
the outermost new graph is complete, such values become leading parameters, bound by
`Partial`, and graphs with effects get their monads.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Self, TypeAlias, cast

from xdsl.dialects.builtin import UNKNOWN_LOC, LocationAttr, ModuleOp
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialect import (
    UNKNOWN,
    CallOp,
    ClosureOp,
    GraphOp,
    PartialOp,
    ReturnOp,
    SwitchLayerOp,
    SwitchOp,
    UpdateStateOp,
)
from ...dialect.types import FUNC
from ..closures import capture_free_variables, lift_captures
from ..state.reachability import keep_effects
from ..state.threading import Targets, thread_graphs
from ..symbols import GraphNames
from .inference import common_type
from .nodes import NodeBuilder

Results: TypeAlias = SSAValue | Sequence[SSAValue]
Fill: TypeAlias = Callable[..., Results | None]
"""Takes the builder and a graph's parameters, and gives what the graph returns."""


class GraphBuilder(NodeBuilder):
    """Makes graphs, and the function values and calls that use them."""

    def __init__(
        self,
        point: InsertPoint,
        rewriter: PatternRewriter | None = None,
        location: LocationAttr = UNKNOWN_LOC,
    ) -> None:
        super().__init__(point, rewriter, location)
        self.defers = False
        """Whether a graph with a declared result type is filled after the one that
        makes it, and not in the middle of it. Deep nests then take no stack."""
        self.closures: dict[GraphOp, list[ClosureOp]] = {}
        """The new graphs that are not closed yet, each with the closures of it."""
        self._host: GraphOp | None = None
        self._waiting = deque[tuple[InsertPoint, LocationAttr, Callable[[], None]]]()
        self._result_types: dict[GraphOp, Attribute] = {}
        self._targets: dict[SSAValue, tuple[GraphOp, ...]] = {}
        """The graphs that each function value may be, or each call may reach."""
        self._last_made: GraphOp | None = None

    @classmethod
    def before(cls, op: Operation, rewriter: PatternRewriter | None = None) -> Self:
        """Builds what is to replace `op`, with its location."""
        return cls(InsertPoint.before(op), rewriter, op.location)

    @classmethod
    def at_end(cls, graph: GraphOp, rewriter: PatternRewriter | None = None) -> Self:
        """Builds at the end of `graph`, but before its return if it has one."""
        last = graph.block.last_op
        end = last if isinstance(last, ReturnOp) else None
        return cls(InsertPoint(graph.block, end), rewriter, graph.location)

    def move_before(self, op: Operation) -> None:
        """Goes on before another op. A new builder would list all graphs again."""
        self.insertion_point, self.location = InsertPoint.before(op), op.location

    @cached_property
    def names(self) -> GraphNames:
        return GraphNames.of(cast(ModuleOp, self.graph.parent_op()))

    def finish(self, result: Results) -> None:
        """Ends the current graph, which has no return yet."""
        value = self.operand(self.pack(result))
        self.insert(ReturnOp(value, location=self.location))
        if self.graph not in self.closures:
            keep_effects(self.graph, lambda op: isinstance(op, UpdateStateOp))

    @contextmanager
    def new_graphs(self) -> Generator[None]:
        """A scope in which graphs are made and mentioned. Its end closes them."""
        if self._host is not None:
            yield
            return
        self._host = self._last_made = self.graph
        try:
            yield
            self.fill_waiting()
            self.close([self._host])
        finally:
            self._host = None

    def close(self, outermost: Sequence[GraphOp]) -> None:
        """Binds the free variables of the new graphs, and threads their state."""
        closures = {
            graph: [op for op in ops if op.parent is not None]
            for graph, ops in self.closures.items()
        }
        self.closures = {}
        defined = {g: ops for g, ops in closures.items() if not g.is_declaration}
        capture_free_variables(defined, outermost)
        lift_captures(defined)
        calls: Targets = {
            value.owner: targets
            for value, targets in self._targets.items()
            if isinstance(value.owner, CallOp) and value.owner.parent is not None
        }
        thread_graphs(closures, calls, self.names, self.rewriter)
        self._targets.clear()
        self._unfinished.clear()

    def declare(self, graph: GraphOp, result_type: Attribute | None = None) -> None:
        """Takes on an empty graph, as one that it will fill and close."""
        self.closures[graph] = []
        if result_type is not None:
            self._result_types[graph] = result_type
        if not graph.is_declaration:
            self._unfinished.add(graph.block)

    def define(self, graph: GraphOp, build: Callable[[], None]) -> None:
        """Fills a declared graph, and the graphs that it makes. `close` comes later."""
        self._host = self._last_made = graph
        try:
            self.later(build, InsertPoint.at_end(graph.block))
            self.fill_waiting()
        finally:
            self._host = None

    def new_graph(
        self,
        name: str,
        parameters: Sequence[Attribute],
        fill: Fill,
        result_type: Attribute | None = None,
    ) -> GraphOp:
        """A private graph. Make it, and all that mentions it, inside `new_graphs()`."""
        graph = GraphOp(
            self.names.fresh(name), parameters, public=False, location=self.location
        )
        for parameter in graph.arguments:
            parameter.location = self.location
        place = InsertPoint.after(self._last_made or self.graph)
        if self.rewriter is None:
            Rewriter.insert_op(graph, place)
        else:
            self.rewriter.insert(graph, place)
        self._last_made = graph
        self.declare(graph, result_type)

        def build() -> None:
            if (result := fill(self, *graph.arguments)) is not None:
                self.finish(result)

        point = InsertPoint.at_end(graph.block)
        if self.defers and result_type is not None:
            self.later(build, point)
        else:
            self._run_at(point, self.location, build)
        return graph

    def later(self, action: Callable[[], None], point: InsertPoint) -> None:
        """Runs `action` at `point`, when the graphs that wait before it are filled."""
        self._waiting.append((point, self.location, action))

    def fill_waiting(self) -> None:
        while self._waiting:
            self._run_at(*self._waiting.popleft())

    def _run_at(
        self, point: InsertPoint, location: LocationAttr, action: Callable[[], None]
    ) -> None:
        outer = self.insertion_point, self.location
        self.insertion_point, self.location = point, location
        try:
            action()
        finally:
            self.insertion_point, self.location = outer

    def function(self, graph: GraphOp, *arguments: object) -> SSAValue:
        """`graph` as a value, with its first arguments bound."""
        bound = [self.operand(argument) for argument in arguments]
        op = self.add(ClosureOp(graph.reference, (), FUNC, location=self.location))
        if graph in self.closures:
            self.closures[graph].append(op)
        if bound:
            op = self.add(PartialOp([op, *bound], FUNC, location=self.location))
        self._targets[op.result] = (graph,)
        return op.result

    def call(
        self,
        callee: GraphOp | SSAValue,
        *arguments: object,
        result_type: Attribute | None = None,
    ) -> SSAValue:
        """Calls a graph or a function. Only a new graph's monads are passed for it."""
        values = [self.operand(argument) for argument in arguments]
        function = self.function(callee) if isinstance(callee, GraphOp) else callee
        targets = self._targets.get(function, ())
        if result_type is None:
            result_type = common_type([*map(self.result_type_of, targets)] or [UNKNOWN])
        op = self.add(CallOp(function, values, result_type, location=self.location))
        self._targets[op.result] = targets
        return op.result

    def result_type_of(self, graph: GraphOp) -> Attribute:
        if (declared := self._result_types.get(graph)) is not None:
            return declared
        end = None if graph.is_declaration else graph.block.last_op
        return end.value.type if isinstance(end, ReturnOp) else UNKNOWN

    def choose(self, selector: SSAValue, functions: Sequence[SSAValue]) -> SSAValue:
        """The function at the index `selector`."""
        operands = self.operand(selector), self.make_tuple(functions)
        return self._choice(SwitchLayerOp(operands, FUNC), functions)

    def either(self, test: SSAValue, if_true: SSAValue, if_false: SSAValue) -> SSAValue:
        """One of two functions."""
        operands = self.operand(test), if_true, if_false
        return self._choice(SwitchOp(operands, FUNC), (if_true, if_false))

    def _choice(
        self, op: SwitchOp | SwitchLayerOp, functions: Sequence[SSAValue]
    ) -> SSAValue:
        op.location = self.location
        self._targets[op.result] = tuple(
            graph for function in functions for graph in self._targets.get(function, ())
        )
        return self.add(op).result

    def name_for(self, role: str) -> str:
        """What to call a new graph, such as the `then` of a branch."""
        return f"{(self._host or self.graph).graph_name}.{role}"
