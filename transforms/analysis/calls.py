"""Who calls whom, through closures, partials, tuples, parameters and results.

    calls = Calls(module)
    for target in calls.targets(call) or ():
        if calls.is_pure(target.graph) and not calls.is_recursive(target.graph): ...

The answers are about the module as it was, and err on the safe side: for an op or a
graph that was made later, or that no root leads to, anything is possible.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import BlockArgument, Operation, SSAValue

from ...dialect import CallOp, GraphOp, PrimitiveOp
from ...dialect.collector import paused_gc
from . import effects
from .digraphs import reached_from, strong_components
from .flow import Flow
from .impurity import MAY_HOLD_FUNCTIONS, confirmed_effects, possible_effects
from .program import Graph, Program


@dataclass(frozen=True)
class Target:
    """A graph that a call may reach."""

    graph: GraphOp
    bound: tuple[BlockArgument, ...]
    """Its first arguments, which a closure and partials have bound before the call.

    `Calls.values_of` gives what they were bound to.
    """


class Calls:
    """The call graph of a module, and which of its nodes and graphs have effects."""

    @paused_gc()
    def __init__(self, module: ModuleOp) -> None:
        self.program = Program(module)
        self.flow = Flow(self.program, lambda graph: graph.nodes)
        self.graphs = {s: g.op for s, g in self.program.graphs.items() if g.op}
        """Every graph by its symbol, as `graphs_of` gives them."""
        self._entered = {g.op: g for g in self.flow.live_graphs if g.returned >= 0}
        self._effects = confirmed_effects(self.flow, possible_effects(self.program))

    def targets(self, call: CallOp) -> list[Target] | None:
        """What `call` may reach. None if that may be a primitive, or is unknown."""
        callees = self.flow.callees.get(self._numbers.get(call, -1))
        if not callees or min(callees) < 0:
            return None
        functions = sorted(reached_from(callees, self._members))
        owners = ((self.flow.owners[function], function) for function in functions)
        return [
            Target(graph.op, graph.op.arguments[: function - graph.start])
            for graph, function in owners
            if graph.op is not None
        ]

    def only_target(self, call: CallOp) -> Target | None:
        """The target of `call` if it has just one. This takes constant time."""
        callees = self.flow.callees.get(self._numbers.get(call, -1), ())
        if len(callees) != 1 or callees[0] in self._members:
            return None
        return next(iter(self.targets(call) or ()), None)

    def callees(self, graph: GraphOp) -> list[GraphOp]:
        """The known targets of each call in `graph`, in the order of the calls."""
        calls = (op for op in graph.nodes() if isinstance(op, CallOp))
        return [target.graph for call in calls for target in self.targets(call) or ()]

    def callers(self, graph: GraphOp) -> list[CallOp]:
        """The calls that may reach `graph`. If it `escapes`, there may be others."""
        if (entered := self._entered.get(graph)) is None:
            return []
        summaries = reached_from([entered], self._summaries)
        calls = {call for g in summaries for call in self._calls_of.get(g, ())}
        ops = map(self.program.op, sorted(calls))
        return [op for op in ops if isinstance(op, CallOp)]

    def escapes(self, graph: GraphOp) -> bool:
        """Whether it is a root, or goes to something that may call it unseen."""
        entered = self._entered.get(graph)
        return entered is None or entered.result in self.flow.pinned

    def values_of(self, argument: BlockArgument) -> list[SSAValue] | None:
        """The operands that closures, partials and calls bind to a graph's argument.

        None if an unknown caller may pass it.
        """
        graph, places = argument.block.parent_op(), self.program.places
        if not isinstance(graph, GraphOp) or graph not in self._entered:
            return None
        values: list[int] = []
        pending = [self._entered[graph].start + argument.index]
        seen = set(pending)
        for parameter in pending:
            if parameter in self.flow.pinned:
                return None
            for source in self.flow.inputs.get(parameter, ()):
                if source not in seen:
                    seen.add(source)
                    # What lies past the program is the parameter of a summary.
                    (values if source < len(places) else pending).append(source)
        return [self.program.ssa_value(value) for value in sorted(values)]

    def cycle_of(self, graph: GraphOp) -> frozenset[GraphOp]:
        """The graphs that may call `graph` and that it may call, at any remove."""
        return self._cycles.get(graph, frozenset())

    def is_recursive(self, graph: GraphOp) -> bool:
        return graph in self._cycles

    def recursive_calls(self, graph: GraphOp) -> list[Operation]:
        """The calls in `graph` that may lead back to it."""
        if (entered := self._entered.get(graph)) is None:
            return []
        flow, first_of = self.flow, self._components
        return [
            self.program.op(call)
            for call in entered.calls
            if any(
                callee >= 0 and first_of[flow.owners[callee]] is first_of[entered]
                for callee in flow.callees.get(call, ())
            )
        ]

    def is_pure(self, graph: GraphOp) -> bool:
        """Whether it has no effect. It may still read a Ref that it is given."""
        return graph in self._entered and not self._effects[self._entered[graph]]

    def has_effect(self, op: Operation) -> bool:
        """Whether `op` must run even if nothing uses it. A marked node must."""
        if (node := self._numbers.get(op)) is not None:
            return node in self._impure_nodes
        if not self._impure_nodes:
            return not isinstance(op, CallOp) and effects.has_effect(op)
        return effects.has_effect(op) or (
            isinstance(op, PrimitiveOp)
            and any(isinstance(v.type, MAY_HOLD_FUNCTIONS) for v in op.operands)
        )

    @property
    def has_any_effect(self) -> bool:
        """Without one, nothing can change, and the order of the nodes is free."""
        return bool(self._impure_nodes)

    @cached_property
    def _numbers(self) -> dict[object, int]:
        places = self.program.places
        return {places[n]: n for graph in self._entered.values() for n in graph.nodes}

    @cached_property
    def _impure_nodes(self) -> set[int]:
        return {node for nodes in self._effects.values() for node in nodes}

    @cached_property
    def _members(self) -> dict[int, list[int]]:
        members: dict[int, list[int]] = defaultdict(list)
        for summary, member in self.flow.summarised:
            members[summary].append(member)
        return members

    @cached_property
    def _summaries(self) -> dict[Graph, list[Graph]]:
        summaries: dict[Graph, list[Graph]] = defaultdict(list)
        for summary, member in self.flow.summarised:
            summaries[self.flow.owners[member]].append(self.flow.owners[summary])
        return summaries

    @cached_property
    def _calls_of(self) -> dict[Graph, list[int]]:
        """The calls that reach each graph or summary, other than through a summary."""
        calls: dict[Graph, list[int]] = defaultdict(list)
        for graph in self._entered.values():
            for call in graph.calls:
                for callee in self.flow.callees.get(call, ()):
                    if callee >= 0:
                        calls[self.flow.owners[callee]].append(call)
        return calls

    @cached_property
    def _components(self) -> dict[Graph, Graph]:
        def callers(graph: Graph) -> list[Graph]:
            direct = [self.flow.owners[call] for call in self._calls_of.get(graph, ())]
            return direct + self._summaries.get(graph, [])

        return strong_components([*self._entered.values(), *self._calls_of], callers)

    @cached_property
    def _cycles(self) -> dict[GraphOp, frozenset[GraphOp]]:
        members: dict[Graph, list[GraphOp]] = defaultdict(list)
        for graph, first in self._components.items():
            if graph.op is not None and self.recursive_calls(graph.op):
                members[first].append(graph.op)
        cycles = map(frozenset, members.values())
        return {graph: cycle for cycle in cycles for graph in cycle}
