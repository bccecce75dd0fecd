"""Analyses each graph once for each way in which it is used.

An instance is a graph, the functions that it is passed, and what is demanded of its
result. A forward walk finds the functions that its values hold; a backward walk finds
the nodes that it needs, and the instance that each of its closures stands for.
"""

from collections import defaultdict
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from functools import reduce
from typing import NamedTuple

from ..analysis.flow_facts import WHOLE
from ..analysis.program import (
    CALL,
    CLOSURE,
    CONSTANT,
    DEPEND,
    OPAQUE,
    PARTIAL,
    READ,
    SWITCH,
    TUPLE,
    Graph,
)
from .demands import (
    ANY_INDEX,
    Called,
    Demand,
    Elements,
    Functions,
    Known,
    Slots,
    called,
    elements,
    functions,
    join_demands,
    join_known,
    slots,
)
from .fixpoint import Fixpoint
from .liveness import Liveness, return_chain


class Context(NamedTuple):
    graph: Graph
    arguments: tuple[Known, ...]


class Instance(NamedTuple):
    context: Context
    demand: Demand


@dataclass
class Usage:
    """What an instance needs of its graph's body."""

    work: set[int] = field(default_factory=set[int])
    """The primitives and calls that it runs."""
    closures: dict[int, Instance] = field(default_factory=dict[int, Instance])


_Demands = tuple[Demand, ...]
_Wants = dict[int, list[Demand]]


class Instances:
    """Once it has walked `effort` nodes, further uses of a graph share one instance."""

    def __init__(self, liveness: Liveness, effort: int) -> None:
        self._liveness, self._program = liveness, liveness.flow.program
        self._effort = effort
        self._known: dict[Context, dict[int, Known]] = {}
        self._usages: dict[Instance, Usage] = {}
        self._results = Fixpoint[Context, Known](
            self._forward, lambda _: None, join_known
        )
        self._parameters = Fixpoint[Instance, _Demands](
            self._backward,
            lambda instance: (None,) * len(instance.context.arguments),
            lambda old, new: tuple(map(join_demands, zip(old, new, strict=True))),
        )
        self.roots = [Instance(_unknown(root), True) for root in self._program.roots]
        self.usages: dict[Instance, Usage] = {}
        """The instances that the roots lead to, callers before callees."""
        for root in self.roots:
            self._parameters.solve(root)
        found = list(self.roots)
        for instance in found:
            if instance not in self.usages:
                self.usages[instance] = self._usages[instance]
                found += self._usages[instance].closures.values()

    def parameter_demands(self, instance: Instance) -> _Demands:
        return self._parameters.values[instance]

    def result(self, instance: Instance) -> Known:
        return self._results.values[instance.context]

    def _context(self, graph: Graph, arguments: tuple[Known, ...]) -> Context:
        context = Context(graph, arguments)
        affordable = self._effort > 0 or context in self._results.values
        return context if affordable else _unknown(graph)

    def _forward(self, context: Context) -> Generator[Context, Known, Known]:
        graph, program = context.graph, self._program
        self._effort -= graph.end - graph.start
        known: dict[int, Known] = dict(enumerate(context.arguments, graph.start))
        for node in graph.nodes:
            kind = program.kinds[node]
            if kind in (OPAQUE, CONSTANT) or not self._liveness.flow.flags[node]:
                continue
            operands = tuple(map(known.get, program.operands[node]))
            value = None
            if kind == CALL:
                for callee, arguments in _applied(operands[0], operands[1:]):
                    if len(arguments) == len(callee.arguments):
                        result = yield self._context(callee, arguments)
                        value = join_known(value, result)
            else:
                value = self._transfer(node, kind, operands)
            if value is not None:
                known[node] = value
        self._known[context] = known
        return known.get(graph.returned)

    def _transfer(self, node: int, kind: int, operands: tuple[Known, ...]) -> Known:
        if kind == CLOSURE:
            target = self._program.targets[node]
            return functions([(target, operands)]) if target.returned >= 0 else None
        if kind == PARTIAL:
            applied = _applied(operands[0], operands[1:])
            return functions((g, a) for g, a in applied if len(a) <= len(g.arguments))
        if kind == TUPLE:
            return elements(operands)
        if kind == SWITCH:
            return join_known(operands[1], operands[2])
        if kind == READ and isinstance(operands[0], Elements):
            items, index = operands[0].items, self._program.index(node)
            if index is None:
                return reduce(join_known, items, None)
            return items[index] if -len(items) <= index < len(items) else None
        return operands[0] if kind == DEPEND else None

    def _backward(self, instance: Instance) -> Generator[Instance, _Demands, _Demands]:
        graph, program = instance.context.graph, self._program
        self._effort -= graph.end - graph.start
        self._results.solve(instance.context)
        known, usage = self._known[instance.context], Usage()
        wants: _Wants = defaultdict(list)
        if effects := self._liveness.effects_of(graph):
            wants.update({n: [] for n in (*effects, *return_chain(program, graph))})
        if instance.demand is not None:
            wants[graph.returned].append(instance.demand)
        for node in reversed(graph.nodes):
            if node not in wants or not self._liveness.flow.flags[node]:
                continue
            kind, demand = program.kinds[node], join_demands(wants[node])
            if kind in (OPAQUE, CALL):
                usage.work.add(node)
            if kind in (CALL, PARTIAL, CLOSURE):
                yield from self._want_arguments(node, demand, known, wants, usage)
            else:
                for operand, part in self._operand_demands(node, kind, demand):
                    wants[operand].extend(() if part is None else (part,))
        self._usages[instance] = usage
        return tuple(join_demands(wants.get(p, ())) for p in graph.arguments)

    def _want_arguments(
        self,
        node: int,
        demand: Demand,
        known: dict[int, Known],
        wants: _Wants,
        usage: Usage,
    ) -> Generator[Instance, _Demands, None]:
        """Asks the instances that `node` leads to what they need of its operands."""
        kind, operands = self._program.kinds[node], self._program.operands[node]
        if kind == CALL:
            demand = called((), demand)
        if kind == CLOSURE:
            function = self._transfer(node, CLOSURE, ())
        else:
            function, operands = known.get(operands[0]), operands[1:]
        passed = tuple(map(known.get, operands))
        if isinstance(demand, Called):
            demand = called(passed + demand.arguments, demand.result)
        if kind != CLOSURE:
            whole_or_call = demand if isinstance(demand, Called) else True
            wants[self._program.operands[node][0]].append(whole_or_call)

        needs: list[_Demands] = []
        for graph, bound in _applied(function, ()):
            chosen = self._instance(graph, bound, passed, demand)
            needs.append((yield chosen)[len(bound) :][: len(operands)])
            if kind == CLOSURE:
                usage.closures[node] = chosen
        for need in needs or [(True,) * len(operands)]:
            for operand, part in zip(operands, need, strict=False):
                if part is not None:
                    wants[operand].append(part)

    def _instance(
        self,
        graph: Graph,
        bound: tuple[Known, ...],
        passed: tuple[Known, ...],
        demand: Demand,
    ) -> Instance:
        count = len(graph.arguments)
        if isinstance(demand, Called) and len(bound + demand.arguments) == count:
            arguments, result = bound + demand.arguments, demand.result
        else:
            arguments, result = (bound + passed + (None,) * count)[:count], True
        instance = Instance(Context(graph, arguments), result)
        affordable = self._effort > 0 or instance in self._parameters.values
        return instance if affordable else Instance(_unknown(graph), True)

    def _operand_demands(
        self, node: int, kind: int, demand: Demand
    ) -> Iterator[tuple[int, Demand]]:
        """None for an operand means that it runs only for its effects."""
        operands = self._program.operands[node]
        if kind == TUPLE and isinstance(demand, Slots):
            for index, part in demand.items:
                if index == ANY_INDEX:
                    yield from ((operand, part) for operand in operands)
                elif -len(operands) <= index < len(operands):
                    yield operands[index], part
        elif kind == READ:
            index = self._program.index(node)
            yield operands[0], slots([(ANY_INDEX if index is None else index, demand)])
            yield operands[1], True
        elif kind == SWITCH:
            yield from zip(operands, (True, demand, demand), strict=True)
        elif kind == DEPEND:
            yield operands[1], True
            if demand is not None:
                yield operands[0], demand
        else:
            flags = self._liveness.flow.flags
            yield from ((v, True if flags[v] & WHOLE else None) for v in operands)


def _unknown(graph: Graph) -> Context:
    return Context(graph, (None,) * len(graph.arguments))


def _applied(
    function: Known, arguments: tuple[Known, ...]
) -> list[tuple[Graph, tuple[Known, ...]]]:
    """Each graph that `function` may be, with its bound arguments and these."""
    if not isinstance(function, Functions):
        return []
    members = sorted(function.members, key=lambda member: member[0].start)
    return [(graph, bound + arguments) for graph, bound in members]
