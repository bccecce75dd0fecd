"""Which nodes have an effect, given which functions can reach each call.

A node shows only some effects by itself. It also has one if it is

- a call that may reach a graph with an effect, or a function that we cannot see;
- a primitive that gets a monad through an untyped value;
- an unknown primitive that gets an impure function, which it may call.
"""

from collections import defaultdict
from typing import NamedTuple, TypeAlias

from xdsl.dialects.builtin import TupleType

from ... import dialect as anf
from .digraphs import reached_from
from .effects import primitive_has_effect, unwrapped_definition
from .flow import Flow
from .flow_facts import INERT, UNKNOWN
from .program import CLOSURE, CONSTANT, OPAQUE, PARTIAL, TUPLE, Graph, Program

Effects: TypeAlias = dict[Graph, list[int]]
"""For each graph, the nodes that have an effect, or are supposed to."""

MAY_HOLD_FUNCTIONS = (anf.UnknownType, anf.FuncType, TupleType, anf.ListType)


def possible_effects(program: Program) -> Effects:
    """Every node that may have an effect, as far as can be told without a flow."""
    kinds, operands = program.kinds, program.operands
    # Types and plain constants rule out nearly every primitive at sight.
    carriers = {
        value
        for value, kind in enumerate(kinds)
        if kind != OPAQUE
        and type(program.type(value)) in MAY_HOLD_FUNCTIONS
        and (kind != CONSTANT or _is_impure_constant(program, value))
    }
    possible: Effects = {}
    for graph in program.graphs.values():
        certain = set(graph.effects)
        possible[graph] = graph.effects + graph.calls
        possible[graph] += [
            node
            for node in graph.nodes
            if kinds[node] == OPAQUE
            and not carriers.isdisjoint(operands[node])
            and node not in certain
            and _may_catch_an_effect(program, node)
        ]
    if all(_only_calls_graphs(program, *entry) for entry in possible.items()):
        # No call can lead to an effect, which saves the eliminator a round.
        return {graph: [] for graph in possible}
    return possible


def confirmed_effects(flow: Flow, possible: Effects) -> Effects:
    """For the graphs that `flow` entered, those of `possible` that it bears out."""
    if not any(possible.values()):
        return possible
    impure = _Impurity(flow, possible).solve()
    return {
        graph: [node for node in possible[graph] if node in impure]
        for graph in flow.live_graphs
    }


def _only_calls_graphs(program: Program, graph: Graph, suspects: list[int]) -> bool:
    """Whether all `suspects` are calls that fit a closure, or a partial of one."""
    kinds, operands = program.kinds, program.operands
    if len(suspects) > len(graph.calls):
        return False
    for call in graph.calls:
        function, given = operands[call][0], len(operands[call]) - 1
        if kinds[function] == PARTIAL:
            function, given = operands[function][0], given + len(operands[function]) - 1
        if (
            kinds[function] != CLOSURE
            or (target := program.targets[function]).returned < 0
        ):
            return False
        if len(operands[function]) + given != len(target.arguments):
            return False
    return True


def _may_catch_an_effect(program: Program, node: int) -> bool:
    op = program.places[node]
    if not isinstance(op, anf.PrimitiveOp):
        return False
    may_get_monad = program.states and any(v.type == anf.UNKNOWN for v in op.operands)
    return bool(may_get_monad) or unwrapped_definition(op.prim) is None


def _is_impure_constant(program: Program, value: int) -> bool:
    constant = program.op(value).properties["value"]
    return isinstance(constant, anf.PrimitiveAttr) and primitive_has_effect(constant)


class HoldsImpureFunction(NamedTuple):
    """The value may be an impure function, contain one, or return one."""

    value: int


_Fact: TypeAlias = int | Graph | HoldsImpureFunction
"""A node or a graph stands for the fact that it has an effect."""


class _Impurity:
    """Collects which facts are given and which imply others, then closes over them."""

    def __init__(self, flow: Flow, possible: Effects) -> None:
        self._flow, self._program, self._possible = flow, flow.program, possible
        self._given: list[_Fact] = []
        self._implies: dict[_Fact, list[_Fact]] = defaultdict(list)
        self._primitives: list[int] = []
        """Applications of a primitive whose purity depends on their operands."""

    def solve(self) -> set[_Fact]:
        flow = self._flow
        for graph in flow.live_graphs:
            self._given += graph.effects
            certain = set(graph.effects)
            for node in self._possible[graph]:
                self._implies[node].append(graph)
                if node not in certain:
                    self._link_callees(node)
        for summary, member in flow.summarised:
            self._implies[flow.owners[member]].append(flow.owners[summary])
        if self._primitives:
            self._link_holders()
            self._link_operands()
        return reached_from(self._given, self._implies)

    def _link_callees(self, node: int) -> None:
        if self._flow.kinds[node] == OPAQUE:
            self._primitives.append(node)
        for callee in self._flow.callees.get(node, ()):
            if callee == UNKNOWN:
                self._given.append(node)
            elif callee == INERT:
                self._primitives.append(node)
            else:
                self._implies[self._flow.owners[callee]].append(node)

    def _link_holders(self) -> None:
        """Follows impure functions into whatever they flow to or become a part of."""
        program, implies, holds = self._program, self._implies, HoldsImpureFunction
        for value, inputs in self._flow.inputs.items():
            for source in inputs:
                implies[holds(source)].append(holds(value))
        for value, kind in enumerate(program.kinds):
            if kind in (TUPLE, PARTIAL):
                for operand in program.operands[value]:
                    implies[holds(operand)].append(holds(value))
            elif kind == CLOSURE and (graph := program.targets[value]).returned >= 0:
                implies[graph].append(holds(value))
                implies[holds(graph.result)].append(holds(value))
            elif kind == CLOSURE or (
                kind == CONSTANT and _is_impure_constant(program, value)
            ):
                self._given.append(holds(value))

    def _link_operands(self) -> None:
        """Lets primitives catch an effect from the monads and functions they get."""
        program = self._program
        monads = reached_from(program.states, self._flow.outputs())
        for node in self._primitives:
            op, operands = program.op(node), program.operands[node]
            if not monads.isdisjoint(operands):
                self._given.append(node)
            elif (
                not isinstance(op, anf.PrimitiveOp)
                or unwrapped_definition(op.prim) is None
            ):
                for operand in operands:
                    self._implies[HoldsImpureFunction(operand)].append(node)
