"""A module as a dump shows it: free variables, parents, and MindSpore's orders.

    layout = Layout(NestedForm(module))
    for graph in layout.graphs:
        layout.parent(graph)
        for op in layout.statements(graph):  # its return is the last
            for value in layout.operands(op):
                ...  # a parameter, or the result of a constant, a closure or a node

Use only the ops of `layout.module`, which is the module's `NestedForm`.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import cast

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation, OpResult, SSAValue

from ..dialect import (
    ClosureOp,
    ConstantOp,
    DependOp,
    GraphOp,
    PrimitiveOp,
    ReturnOp,
    graphs_of,
    is_unclosed,
    roots_of,
)
from ..dialect.collector import paused_gc
from ..dialect.constants import graphs_in
from ..dialect.internals import operands_of
from ..transforms.export.mindspore.nested_form import NestedForm


def owner_of(value: SSAValue) -> GraphOp:
    """The graph that defines `value`."""
    return cast(GraphOp, value.owner.parent_op())


class Layout:
    """The order in which a dump lists graphs and nodes."""

    module: ModuleOp
    by_symbol: dict[str, GraphOp]
    """Every graph, declarations included."""
    graphs: list[GraphOp]
    """Those with a body: breadth-first from the entry, then from each other root, then
    from each that is left. In an unclosed module they are in the module's order."""

    @paused_gc()
    def __init__(self, form: NestedForm) -> None:
        self.module = form.module
        self._origins, self._printed = form.origins, form.reached
        self.by_symbol = graphs_of(self.module)
        self._held = [g for g in self.by_symbol.values() if not g.is_declaration]
        self._inside: dict[int, list[GraphOp]] = {}
        self._statements: dict[GraphOp, list[Operation]] = {}
        order = self._breadth_first()
        self._rank = {graph: index for index, graph in enumerate(order)}
        self.graphs = self._held if is_unclosed(self.module) else order

    def origin(self, value: SSAValue) -> SSAValue:
        """What a capture stands for. Any other value is its own origin."""
        return self._origins.get(value, value)

    def operands(self, op: Operation) -> list[SSAValue]:
        """The origins of the operands of `op`. A call's callee is the first."""
        if not self._origins:
            return list(operands_of(op))
        origin = self._origins.get
        return [origin(value, value) for value in operands_of(op)]

    def free_variables(self, graph: GraphOp) -> list[SSAValue]:
        """The outer parameters and nodes that it, or a graph it mentions, uses."""
        captures = graph.arguments[: graph.capture_count] if self._origins else ()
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
