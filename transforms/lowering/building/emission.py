"""Turns a draft into ops.

A value of another graph becomes a leading parameter, bound by `Partial`. A graph that
has effects takes the IO monad last, as in MindSpore after its `auto_monad` stage.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, cast

from xdsl.ir import Attribute, Block, Region, SSAValue

from ....dialect import (
    CallOp,
    ClosureOp,
    ConstantOp,
    DependOp,
    Fault,
    FaultError,
    GraphOp,
    PartialOp,
    PrimitiveAttr,
    PrimitiveOp,
    ReturnOp,
    UpdateStateOp,
)
from ....dialect.limits import MAX_CAPTURES
from ....dialect.nodes import NodeOp
from ....dialect.types import FUNC, IOMONAD
from ....dialect.values import IO
from .builder import Builder
from .values import Graph, Value

_Free = dict[Graph, dict[Value, None]]


def emit(builder: Builder, functions: Iterable[Graph]) -> dict[Graph, GraphOp]:
    """The op of each graph. `functions` are those that can use no outer value."""
    ordered = _take_monads(builder)
    used = _used_values(builder.graphs)
    free = _free_values(builder.graphs, used)
    for function in functions:
        if free[function]:
            raise FaultError(
                Fault(f"@{function.name} uses a value where it may not be defined")
            )
    ops = {g: GraphOp(g.name, None, public=g.public) for g in builder.graphs}
    for graph, op in ops.items():
        op.location = graph.location
        if graph.parameters is not None:
            block = _Body(graph, ops, free, ordered).emit(used)
            Region(block).move_blocks(op.body)
    return ops


def _take_monads(builder: Builder) -> set[Graph]:
    """The graphs whose calls have effects, and so pass the monad."""
    calls = defaultdict[Graph, list[Value]](list)
    for graph in builder.graphs:
        for node in graph.nodes:
            for target in node.targets if node.op is CallOp else ():
                calls[target].append(node)
    work = [g for g in builder.graphs if g.effects or g.parameters is None]
    ordered = set(work)
    seen: set[Value] = set()
    while work:
        for call in calls[work.pop()]:
            if call not in seen:
                seen.add(call)
                # The arms of a switch share one call, so they share a signature.
                more = {cast(Graph, call.graph), *call.targets} - ordered
                ordered |= more
                work += more
    for graph in [g for g in builder.graphs if g.public and g in ordered]:
        if calls[graph] and graph.parameters is not None:
            _wrap(builder, graph, graph.parameters)
    return ordered


def _wrap(builder: Builder, graph: Graph, parameters: Sequence[Value]) -> None:
    """Keeps a public signature, in front of a private graph that takes the monad."""
    outer = Graph(graph.name, graph.function, graph.result_type, graph.location, True)
    graph.name, graph.public = builder.fresh_name(f"{graph.name}.ordered"), False
    outer.parameters = [
        Value(p.type, graph=outer, location=p.location, name=p.name) for p in parameters
    ]
    builder.graph, builder.location = outer, graph.location
    builder.finish(builder.call(graph, outer.parameters))
    builder.graphs.append(outer)


def _used_values(graphs: Sequence[Graph]) -> set[Value]:
    """Patterns make nodes in case they are needed. These are the ones that were."""
    work = [v for g in graphs for v in (*g.kept, *g.effects, g.result) if v is not None]
    used: set[Value] = set()
    while work:
        if (value := work.pop()) not in used:
            used.add(value)
            work += value.operands
    return used


def _free_values(graphs: Sequence[Graph], used: set[Value]) -> _Free:
    """For each graph, what it and the graphs that it mentions use of others."""
    free: _Free = {graph: {} for graph in graphs}
    users = defaultdict[Graph, dict[Graph, None]](dict)
    work: list[tuple[Graph, Value]] = []

    def need(graph: Graph, value: Value | None) -> None:
        if value and value.graph not in (None, graph) and value not in free[graph]:
            free[graph][value] = None
            work.append((graph, value))

    for graph in graphs:
        for node in graph.nodes:
            if node in used:
                for operand in node.operands:
                    need(graph, operand)
                if node.op is ClosureOp:
                    users[node.targets[0]][graph] = None
        need(graph, graph.result)
    for graph, value in work:
        if len(work) > MAX_CAPTURES:
            raise FaultError(
                Fault(f"its graphs would pass on more than {MAX_CAPTURES:,} values")
            )
        for user in users[graph]:
            need(user, value)
    return free


class _Body:
    """Builds the block of one graph."""

    def __init__(
        self, graph: Graph, ops: dict[Graph, GraphOp], free: _Free, ordered: set[Graph]
    ) -> None:
        self.graph, self.ops, self.free, self.ordered = graph, ops, free, ordered
        parameters = [*free[graph], *(graph.parameters or ())]
        takes_monad = graph in ordered and not graph.public
        types = [p.type.attribute for p in parameters] + [IOMONAD] * takes_monad
        self.block = Block(arg_types=types)
        self.values: dict[Value, SSAValue] = {}
        self.constants: dict[int, SSAValue] = {}
        for parameter, argument in zip(parameters, self.block.args, strict=False):
            argument.name_hint, argument.location = parameter.name, parameter.location
            self.values[parameter] = argument
        self.state = self.block.args[-1] if takes_monad else None
        self.last_effect: Value | None = None
        """The effect, if any, that `state` does not follow yet."""
        if self.state is not None:
            self.state.name_hint = "io"

    def emit(self, used: set[Value]) -> Block:
        for node in self.graph.nodes:
            if node in used and node.op is not ClosureOp:
                self.values[node] = self._add(self._op_of(node), node.name)
        returned, location = cast(Value, self.graph.result), self.graph.result_location
        result = self._get(returned)
        if self.last_effect not in (None, returned):
            operands = (result, self._state())
            result = self._add(DependOp(operands, result.type, location=location))
        self.block.add_op(ReturnOp(result, location=location))
        return self.block

    def _add(self, op: NodeOp, name: str | None = None) -> SSAValue:
        self.block.add_op(op)
        result = op.results[0]
        if name is not None:
            result.name_hint = name
        return result

    def _get(self, value: Value) -> SSAValue:
        if (known := self.values.get(value)) is not None:
            return known
        if value.op is ClosureOp:
            closure, *bound = self._function(value)
            if not bound:
                return closure
            return self._add(
                PartialOp([closure, *bound], FUNC, location=value.location)
            )
        if (known := self.constants.get(id(value.attribute))) is None:
            known = self._add(self._op_of(value), value.name)
            self.constants[id(value.attribute)] = known
        return known

    def _function(self, value: Value) -> list[SSAValue]:
        """The graph of a function value, then the arguments that it is given."""
        target = value.targets[0]
        bound = [self._get(v) for v in (*self.free[target], *value.operands)]
        reference = self.ops[target].reference
        closure = ClosureOp(reference, (), FUNC, location=value.location)
        return [self._add(closure), *bound]

    def _state(self) -> SSAValue:
        """The monad after every effect so far."""
        state = self.state or self._add(ConstantOp(IO))
        if (effect := self.last_effect) is not None:
            operands = (state, self.values[effect])
            update = UpdateStateOp(operands, IOMONAD, location=effect.location)
            state = self._add(update, "io")
        self.state, self.last_effect = state, None
        return state

    def _op_of(self, node: Value) -> NodeOp:
        type, location = node.type.attribute, node.location
        if node.op is ConstantOp:
            return ConstantOp(cast(Attribute, node.attribute), type, location=location)
        is_call = node.op is CallOp
        if is_call and node.operands[0].op is ClosureOp:
            operands = self._function(node.operands[0])
            operands += map(self._get, node.operands[1:])
        else:
            operands = [self._get(operand) for operand in node.operands]
        if node in self.graph.effects or (is_call and node.targets[0] in self.ordered):
            operands.append(self._state())
            self.last_effect = node
        if is_call:
            return CallOp(operands[0], operands[1:], type, location=location)
        if isinstance(primitive := node.attribute, PrimitiveAttr):
            return PrimitiveOp(primitive, operands, type, location=location)
        structural = cast(Callable[..., Any], node.op)
        return structural(operands, type, location=location)
