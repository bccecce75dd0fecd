"""A module as a dump shows it: free variables, parents, and MindSpore's orders.

    layout = Layout(module)
    for graph in layout.graphs:
        layout.parent(graph)
        for op in layout.statements(graph):  # its return is the last
            for value in layout.operands(op):
                ...  # a parameter, or the result of a constant, a closure or a node

Use only the ops of `layout.module`, which is a copy if the module needed rewriting:
captures that are not free variables become parameters bound by `Partial`, and effects
that the return does not reach are attached to it by `Depend`.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import cast

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, BlockArgument, Operation, OpResult, SSAValue
from xdsl.transforms.dead_code_elimination import would_be_trivially_dead

from ..dialect import (
    CallOp,
    ClosureOp,
    ConstantOp,
    DependOp,
    Fault,
    FaultError,
    GraphOp,
    NodeOp,
    PrimitiveOp,
    ReturnOp,
    graphs_of,
    is_unclosed,
    marker_of,
    roots_of,
)
from ..dialect.collector import paused_gc
from ..dialect.constants import graphs_in
from ..dialect.module import copy_of
from .origins import find_origins
from .rewrites import attach_to_result, captures_to_partials


def owner_of(value: SSAValue) -> GraphOp:
    """The graph that defines `value`."""
    return cast(GraphOp, value.owner.parent_op())


class Layout:
    """`module` must verify, and is never changed.

    With `free_variables=False` every capture becomes a parameter bound by `Partial`.
    The nodes in `keep` are printed even if they are unused, as effects are.
    Raises `FaultError` if the module holds an op of another dialect.
    """

    module: ModuleOp
    by_symbol: dict[str, GraphOp]
    """Every graph, declarations included."""
    graphs: list[GraphOp]
    """Those with a body: breadth-first from the entry, then from each other root, then
    from each that is left. In an unclosed module they are in the module's order."""

    @paused_gc()
    def __init__(
        self,
        module: ModuleOp,
        *,
        free_variables: bool = True,
        keep: Iterable[Operation] = (),
    ) -> None:
        _refuse_other_dialects(module)
        self.module = self._given = module
        self._copies: dict[SSAValue, SSAValue] = {}
        self._origins, bound = find_origins(module)
        if not free_variables:
            bound.update(self._origins)
        while bound:
            self._detach()
            captures_to_partials(self.module, {self.copy(value) for value in bound})
            self._origins, bound = find_origins(self.module)
        self._find_printed()
        if lost := self._lost_effects({self.counterpart(op) for op in keep}):
            self._detach()
            for nodes in lost:
                copies = {self.counterpart(op) for op in nodes}
                attach_to_result(owner_of(self.copy(nodes[0].results[0])), copies)
            self._origins, _ = find_origins(self.module)
            self._find_printed()
        self._statements: dict[GraphOp, list[Operation]] = {}
        order = self._breadth_first()
        self._rank = {graph: index for index, graph in enumerate(order)}
        self.graphs = self._held if is_unclosed(module) else order

    def copy(self, value: SSAValue) -> SSAValue:
        """What a value of the given module is in `self.module`."""
        return self._copies.get(value, value)

    def counterpart(self, op: Operation) -> Operation:
        """What a node or return of the given module is in `self.module`."""
        if op.results:
            return cast(Operation, self.copy(op.results[0]).owner)
        return graphs_of(self.module)[cast(GraphOp, op.parent_op()).symbol].return_op

    def origin(self, value: SSAValue) -> SSAValue:
        """What a capture stands for. Any other value is its own origin."""
        return self._origins.get(value, value)

    def operands(self, op: Operation) -> list[SSAValue]:
        """The origins of the operands of `op`. A call's callee is the first."""
        origin = self._origins.get
        return [origin(value, value) for value in op.operands]

    def free_variables(self, graph: GraphOp) -> list[SSAValue]:
        """The outer parameters and nodes that it, or a graph it mentions, uses."""
        captures = graph.arguments[: graph.capture_count]
        origins = (self._origins[c] for c in captures if c in self._printed)
        return [v for v in origins if not isinstance(v.owner, ConstantOp | ClosureOp)]

    def parent(self, graph: GraphOp) -> GraphOp | None:
        """The nearest graph whose values `graph` needs."""
        owners = map(owner_of, self.free_variables(graph))
        return max(owners, key=self._rank.__getitem__, default=None)

    def is_printed(self, value: SSAValue) -> bool:
        """Whether some return reaches `value`, if only as a free variable."""
        return value in self._printed

    def statements(self, graph: GraphOp) -> list[Operation]:
        """The nodes that the return reaches, operands first, as a `.dat` lists them.

        Outer graphs' nodes are among them, with all that those depend on. Constants and
        closures are not, and what a closure captures is not followed.
        """
        if (known := self._statements.get(graph)) is None:
            known = self._statements[graph] = self._walk(graph.return_op)
        return known

    def mentions(self, op: Operation) -> Iterator[GraphOp]:
        """The graphs among the operands of `op`, also those inside constants."""
        for value in self.operands(op):
            owner = value.owner
            if type(owner) is ClosureOp:
                yield self.by_symbol[owner.symbol]
            elif type(owner) is ConstantOp:
                yield from self._graphs_in(owner)

    def _graphs_in(self, constant: ConstantOp) -> list[GraphOp]:
        value = constant.properties["value"]
        if (found := self._inside.get(id(value))) is None:
            graphs = map(self.by_symbol.get, graphs_in(value))
            found = self._inside[id(value)] = [g for g in graphs if g is not None]
        return found

    def _detach(self) -> None:
        if self.module is self._given:
            self.module = copy_of(self._given, self._copies)

    def _find_printed(self) -> None:
        """Marks what the returns reach. A closure reaches only the captures in use."""
        self.by_symbol = graphs_of(self.module)
        self._inside: dict[int, list[GraphOp]] = {}
        self._held = [g for g in self.by_symbol.values() if not g.is_declaration]
        printed = self._printed = set[SSAValue]()
        closures: dict[Block, list[ClosureOp]] = {g.block: [] for g in self._held}
        stack: list[SSAValue] = [graph.return_op.value for graph in self._held]
        while stack:
            if (value := stack.pop()) in printed:
                continue
            printed.add(value)
            owner = value.owner
            if isinstance(owner, Block):
                if (origin := self._origins.get(value)) is not None:
                    index = cast(BlockArgument, value).index
                    stack += (origin, *(c.operands[index] for c in closures[owner]))
            elif type(owner) is not ClosureOp:
                stack += owner.operands
            elif owner.operands:
                closures[self.by_symbol[owner.symbol].block].append(owner)
                stack += self._used_captures(owner)

    def _used_captures(self, closure: ClosureOp) -> list[SSAValue]:
        pairs = zip(
            closure.operands, self.by_symbol[closure.symbol].arguments, strict=False
        )
        return [value for value, capture in pairs if capture in self._printed]

    def _lost_effects(self, keep: set[Operation]) -> list[list[Operation]]:
        """For each graph that has any, the effects and marked nodes left unprinted."""
        unprinted = [
            [op for op in graph.block.ops if op.results[:1] and self._is_lost(op)]
            for graph in self._held
        ]
        if not any(unprinted):
            return []
        pure = self._pure_graphs()
        lost = (
            [
                op
                for op in ops
                if op in keep or marker_of(op) is not None or self._acts(op, pure)
            ]
            for ops in unprinted
        )
        return [nodes for nodes in lost if nodes]

    def _is_lost(self, op: Operation) -> bool:
        return op.results[0] not in self._printed and not isinstance(
            op, ConstantOp | ClosureOp
        )

    def _callee(self, op: Operation) -> GraphOp | None:
        if isinstance(op, CallOp):
            callee = self.origin(op.operands[0]).owner
            if isinstance(callee, ClosureOp):
                return self.by_symbol[callee.symbol]
        return None

    def _acts(self, op: Operation, pure: set[GraphOp]) -> bool:
        return not would_be_trivially_dead(op) and self._callee(op) not in pure

    def _pure_graphs(self) -> set[GraphOp]:
        """The graphs with no effect that call only such graphs, and those by name."""
        pure = set(self._held)
        callers: dict[GraphOp | None, list[GraphOp]] = {}
        for graph in self._held:
            for op in graph.nodes():
                callers.setdefault(self._callee(op), []).append(graph)
        stack = [g for g in pure if any(self._acts(op, pure) for op in g.nodes())]
        while stack:
            if (graph := stack.pop()) in pure:
                pure.remove(graph)
                stack += callers.get(graph, ())
        return pure

    def _walk(self, end: ReturnOp) -> list[Operation]:
        order: list[Operation] = []
        seen: set[SSAValue] = set()
        stack = [(cast(Operation, end), iter(self._inputs(end)))]
        while stack:
            for value in stack[-1][1]:
                if type(value) is OpResult and value not in seen:
                    seen.add(value)
                    op = value.op
                    if type(op) is not ConstantOp and type(op) is not ClosureOp:
                        stack.append((op, iter(self._inputs(op))))
                        break
            else:
                order.append(stack.pop()[0])
        return order

    def _inputs(self, op: Operation) -> list[SSAValue]:
        inputs = self.operands(op)
        if type(op) is DependOp and _holds_unused_calls(inputs[1].owner):
            inputs.reverse()
        return inputs

    def _breadth_first(self) -> list[GraphOp]:
        order: dict[GraphOp, None] = {}
        for start in (*roots_of(self.module), *self._held):
            queue = [] if start in order else [start]
            order[start] = None
            for graph in queue:
                for op in self.statements(graph):
                    for other in self.mentions(op):
                        if other not in order and not other.is_declaration:
                            order[other] = None
                            queue.append(other)
        return list(order)


def _holds_unused_calls(op: Operation | Block) -> bool:
    """Whether `op` is what MindSpore's parser wraps statements without a result in."""
    return isinstance(op, PrimitiveOp) and op.primitive.prim_name in (
        "stop_gradient",
        "StopGradient",
    )


def _refuse_other_dialects(module: ModuleOp) -> None:
    for top in module.ops:
        inner = top.body.walk() if isinstance(top, GraphOp) else (top,)
        for op in inner:
            if op is top or not isinstance(op, NodeOp | ReturnOp):
                message = (
                    f"{op.name} is not a graph or a node; convert-to-anf lowers it"
                )
                raise FaultError(Fault(message, None if op is top else op))
