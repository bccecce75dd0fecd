"""Finds the nodes that must run for their effects, and the flow that follows.

The first round supposes that every call has an effect. Its flow shows which really can,
and the next round drops the others. That may in turn clear further calls, by removing
the only path on which an impure function reached them.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.dialects.builtin import TupleType

from ... import dialect as anf
from .effects import definition_of, primitive_has_effect
from .flow import INERT, UNKNOWN, Flow
from .program import (
    CLOSURE,
    CONSTANT,
    DEPEND,
    OPAQUE,
    PARTIAL,
    TUPLE,
    UPDATE_STATE,
    Graph,
    Program,
)

_MAX_ROUNDS = 8
"""Every round's answer is sound. Only contrived programs need more than two."""

_MAY_HOLD_FUNCTIONS = (anf.UnknownType, anf.FuncType, TupleType, anf.ListType)


@dataclass(frozen=True)
class Liveness:
    flow: Flow
    _effects: dict[Graph, list[int]]

    def effects_of(self, graph: Graph) -> list[int]:
        """The nodes that have an effect, and the states that follow them."""
        return _with_states(self.flow.program, graph, self._effects[graph])


def analyse_liveness(program: Program) -> Liveness:
    suspects = _suspects(program)
    assumed = {g: g.effects + g.calls + suspects[g] for g in program.graphs.values()}
    flow = Flow(program, lambda graph: _seeds(program, graph, assumed[graph]))
    for _ in range(_MAX_ROUNDS):
        found = _Impurity(flow, assumed).effects()
        if all(len(found[graph]) == len(assumed[graph]) for graph in found):
            break
        assumed.update(found)
        del flow  # Two at once would double the peak of memory.
        flow = Flow(program, lambda graph: _seeds(program, graph, assumed[graph]))
    return Liveness(flow, assumed)


def return_chain(program: Program, graph: Graph) -> Iterator[int]:
    """The `Depend`s through which a graph returns, outermost first."""
    value = graph.returned
    while program.kinds[value] == DEPEND:
        yield value
        value = program.operands[value][0]


def _seeds(program: Program, graph: Graph, effects: list[int]) -> list[int]:
    """What runs whenever the graph does: its effects, and what holds them in order."""
    if not effects:
        return effects
    return [*_with_states(program, graph, effects), *return_chain(program, graph)]


def _with_states(program: Program, graph: Graph, effects: list[int]) -> list[int]:
    if not effects or not program.states:
        return effects
    among = set(effects)
    return effects + [
        node
        for node in graph.nodes
        if program.kinds[node] == UPDATE_STATE
        and not among.isdisjoint(program.operands[node][1:])
    ]


def _suspects(program: Program) -> dict[Graph, list[int]]:
    """Primitives that would have an effect if a monad or impure function reached them.

    Types and plain constants rule out nearly all of them at sight.
    """
    suspects: dict[Graph, list[int]] = defaultdict(list)
    kinds, operands = program.kinds, program.operands
    doubtful = {
        value
        for value, kind in enumerate(kinds)
        if kind != OPAQUE
        and (kind != CONSTANT or _is_impure_constant(program, value))
        and isinstance(program.type(value), _MAY_HOLD_FUNCTIONS)
    }
    for graph in program.graphs.values():
        certain = set(graph.effects)
        for node in graph.nodes:
            if kinds[node] != OPAQUE or doubtful.isdisjoint(operands[node]):
                continue
            op = program.places[node]
            if isinstance(op, anf.PrimitiveOp) and node not in certain:
                untyped = any(value.type == anf.UNKNOWN for value in op.operands)
                if (untyped and program.states) or definition_of(op.prim) is None:
                    suspects[graph].append(node)
    return suspects


def _is_impure_constant(program: Program, value: int) -> bool:
    constant = program.op(value).properties["value"]
    return isinstance(constant, anf.PrimitiveAttr) and primitive_has_effect(constant)


class _Impurity:
    """Narrows the assumed effects to those that a flow bears out.

    Impurity spreads along one relation over three sorts of thing: a node that has an
    effect (`node`), a value that may hold or return an impure function (`~value`), and
    a graph that has an effect (its result's number).
    """

    def __init__(self, flow: Flow, assumed: dict[Graph, list[int]]) -> None:
        self._flow, self._program, self._assumed = flow, flow.program, assumed
        self._spreads_to: dict[int, list[int]] = defaultdict(list)
        self._origins: list[int] = []
        self._receivers: list[int] = []

    def effects(self) -> dict[Graph, list[int]]:
        flow = self._flow
        for graph in flow.live_graphs:
            self._origins += graph.effects
            certain = set(graph.effects)
            for node in self._assumed[graph]:
                self._spreads_to[node].append(graph.result)
                if node not in certain:
                    self._link_callees(node)
        for summary, member in flow.twins:
            size = flow.unbound(summary)
            self._spreads_to[member + size].append(summary + size)
        if self._receivers:
            self._link_operands()
        impure = reached_from(self._origins, self._spreads_to)
        return {
            g: [n for n in self._assumed[g] if n in impure] for g in flow.live_graphs
        }

    def _link_callees(self, node: int) -> None:
        if self._flow.kinds[node] == OPAQUE:
            self._receivers.append(node)
        for callee in self._flow.callees.get(node, ()):
            if callee == UNKNOWN:
                self._origins.append(node)
            elif callee == INERT:
                self._receivers.append(node)
            else:
                self._spreads_to[self._flow.owners[callee].result].append(node)

    def _link_operands(self) -> None:
        """Lets primitives catch impurity from the monads and functions they get."""
        flow, program, spreads_to = self._flow, self._program, self._spreads_to
        outputs: dict[int, list[int]] = defaultdict(list)
        for value, inputs in flow.inputs.items():
            for source in inputs:
                outputs[source].append(value)
                spreads_to[~source].append(~value)
        for value, kind in enumerate(program.kinds):
            if kind in (TUPLE, PARTIAL):
                for operand in program.operands[value]:
                    spreads_to[~operand].append(~value)
            elif kind == CLOSURE and (graph := program.targets[value]).returned >= 0:
                spreads_to[graph.result].append(~value)
                spreads_to[~graph.result].append(~value)
            elif kind == CLOSURE or (
                kind == CONSTANT and _is_impure_constant(program, value)
            ):
                self._origins.append(~value)
        states = reached_from(list(program.states), outputs)
        for node in self._receivers:
            op, operands = program.op(node), program.operands[node]
            if not states.isdisjoint(operands):
                self._origins.append(node)
            elif not isinstance(op, anf.PrimitiveOp) or definition_of(op.prim) is None:
                for operand in operands:
                    spreads_to[~operand].append(node)


def reached_from(origins: list[int], edges: dict[int, list[int]]) -> set[int]:
    reached = set(origins)
    while origins:
        for following in edges.get(origins.pop(), ()):
            if following not in reached:
                reached.add(following)
                origins.append(following)
    return reached
