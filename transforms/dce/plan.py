"""Turns the analyses' facts into the list of changes that `anf-dce` makes."""

from dataclasses import dataclass, field
from itertools import pairwise
from operator import is_
from typing import cast

from xdsl.dialects.builtin import IndexType, IntegerAttr, IntegerType, i64
from xdsl.ir import Attribute, BlockArgument, Operation, SSAValue

from ... import dialect as anf
from ...dialect.literals import SequenceAttr
from ...dialect.types import element_types
from ..analysis.flow import USED, WHOLE
from ..analysis.program import (
    CALL,
    CLOSURE,
    CONSTANT,
    DEPEND,
    OPAQUE,
    PARTIAL,
    READ,
    TUPLE,
    Graph,
)
from .layout import Layout
from .liveness import Liveness, return_chain
from .placeholders import Placeholders

_PATIENT_ROUNDS = 4
"""After these, every value that has no placeholder is kept, to stay linear."""


@dataclass(frozen=True)
class NewConstant:
    value: Attribute
    type: Attribute
    unused: bool


NewOperand = SSAValue | NewConstant


@dataclass
class GraphPlan:
    """The changes to one graph that stays."""

    graph: anf.GraphOp
    dead: list[Operation] = field(default_factory=list[Operation])
    """In order. A constant among them stays if it still fills a position."""
    operands: dict[Operation, list[NewOperand]] = field(
        default_factory=dict[Operation, list[NewOperand]]
    )
    values: dict[Operation, Attribute] = field(
        default_factory=dict[Operation, Attribute]
    )
    """What constant tuples shrink to."""
    types: list[tuple[SSAValue, Attribute]] = field(
        default_factory=list[tuple[SSAValue, Attribute]]
    )
    dead_arguments: set[int] = field(default_factory=set[int])
    anchored: list[Operation] = field(default_factory=list[Operation])
    """The effects that the return reaches now, and so must go on reaching."""

    def changes_anything(self) -> bool:
        return any(
            (self.dead, self.operands, self.values, self.types, self.dead_arguments)
        )


@dataclass(frozen=True)
class Plan:
    dead_graphs: list[anf.GraphOp]
    graphs: list[GraphPlan]


def make_plan(liveness: Liveness) -> Plan:
    """Also revives, in `liveness`, dead values for which nothing can stand in."""
    flow, program = liveness.flow, liveness.flow.program
    placeholders = Placeholders()
    revived: list[tuple[int, int]] = []
    rounds = 0
    while True:
        planner = _Planner(liveness, placeholders, revived)
        graphs = [
            planner.plan(g, g.op) for g in flow.live_graphs if g.op and g.returned >= 0
        ]
        if not planner.irreplaceable:
            break
        revived += planner.irreplaceable
        flow.need(value for value, _ in planner.irreplaceable)
        if (rounds := rounds + 1) == _PATIENT_ROUNDS:
            flow.need(
                value
                for graph in list(flow.live_graphs)
                for value in range(graph.start, graph.end)
                if placeholders.of(program.type(value)) is None
            )
        flow.solve()
    dead = [g.op for g in program.graphs.values() if g.op and g not in flow.live_graphs]
    return Plan(dead, graphs)


class _Planner:
    def __init__(
        self,
        liveness: Liveness,
        placeholders: Placeholders,
        revived: list[tuple[int, int]],
    ) -> None:
        self.irreplaceable: list[tuple[int, int]] = []
        """Dead values that have to stay, each with the position that it fills."""
        self._liveness, self._placeholders = liveness, placeholders
        self._flow, self._program = liveness.flow, liveness.flow.program
        self._tails = {
            graph: self._tail(graph)
            for graph in self._flow.live_graphs
            if graph.returned >= 0 and not self._flow.flags[graph.result] & USED
        }
        tails = [pair for tail in self._tails.values() for pair in pairwise(tail)]
        self._layout = Layout(self._flow, revived + tails)
        self._whole_values: dict[Graph, dict[Attribute, int]] = {}

    def _tail(self, graph: Graph) -> list[int]:
        """A result that nobody uses, and the nodes that it still has to go through."""
        tail, effects = [graph.result], self._liveness.effects_of(graph)
        if effects:
            tail += return_chain(self._program, graph)
            last = self._flow.operands[tail[-1]][0] if tail[1:] else graph.returned
            if last in effects:
                tail.append(last)
        return tail

    def plan(self, graph: Graph, op: anf.GraphOp) -> GraphPlan:
        plan = GraphPlan(op)
        flags, kinds = self._flow.flags, self._flow.kinds
        places = self._program.places
        for argument in graph.arguments:
            if self._layout.keeps(argument):
                self._retype(argument, plan)
            else:
                plan.dead_arguments.add(argument - graph.start)
        for node in graph.nodes:
            if not isinstance(place := places[node], Operation):
                continue
            if not flags[node]:
                plan.dead.append(place)
            elif kinds[node] != OPAQUE:
                self._plan_node(node, place, plan)
        if graph in self._tails:
            self._plan_unused_result(graph, op, plan)
        if plan.operands:
            plan.anchored = self._reached_effects(graph)
        return plan

    def _plan_node(self, node: int, op: Operation, plan: GraphPlan) -> None:
        kind, whole = self._flow.kinds[node], self._flow.flags[node] & WHOLE
        if not whole:
            self._retype(node, plan)
        operands = None
        if kind in (CALL, PARTIAL):
            callees = self._flow.callees.get(node, [])
            if min(callees, default=0) >= 0:
                operands = self._arguments(node, op, callees, 1)
        elif kind == CLOSURE:
            operands = self._arguments(node, op, [self._program.targets[node].start], 0)
        elif kind == READ:
            operands = self._renumbered(node, op)
        elif kind == TUPLE and not whole:
            operands = self._elements(node, op)
        elif kind == CONSTANT and not whole:
            value = op.properties["value"]
            if (shrunk := self._shrunk(value, node)) is not value:
                plan.values[op] = shrunk
        if operands is not None and operands != list(op.operands):
            plan.operands[op] = operands

    def _retype(self, value: int, plan: GraphPlan) -> None:
        old = self._program.type(value)
        if (new := self._layout.retyped(old, value)) is not old:
            plan.types.append((self._program.ssa_value(value), new))

    def _arguments(
        self, node: int, op: Operation, callees: list[int], skip: int
    ) -> list[NewOperand]:
        """The operands of a node that binds all but the first `skip` to `callees`."""
        flags, old = self._flow.flags, list(op.operands)
        new: list[NewOperand] = [*old[:skip]]
        for offset, operand in enumerate(old[skip:]):
            if any(flags[callee + offset] & USED for callee in callees):
                new.append(operand)
            elif not callees:
                new.append(self._filler(node, skip + offset, operand, None))
            elif self._layout.keeps(parameter := callees[0] + offset):
                known = parameter < len(self._program.places)
                type = self._program.type(parameter) if known else anf.UNKNOWN
                new.append(self._filler(node, skip + offset, operand, parameter, type))
        return new

    def _elements(self, node: int, op: Operation) -> list[NewOperand]:
        old, read = list(op.operands), self._flow.slots.get(node, {})
        types = element_types(op.results[0].type)
        if types is None or len(types) != len(old):
            types = [anf.UNKNOWN] * len(old)
        return [
            old[i]
            if i in read
            else self._filler(
                node, i, old[i], self._layout.element_of(node, i), types[i]
            )
            for i in self._layout.slots_of(node) or range(len(old))
        ]

    def _renumbered(self, read: int, op: Operation) -> list[NewOperand] | None:
        tuple_value = self._flow.operands[read][0]
        slots, index = self._layout.slots_of(tuple_value), self._program.index(read)
        if slots is None or index is None:
            return None
        new = slots.get(index + self._layout.size_of(tuple_value) * (index < 0))
        if new is None or (new := new - len(slots) * (index < 0)) == index:
            return None
        operands: list[NewOperand] = list(op.operands)
        position = 0 if isinstance(op, anf.SwitchLayerOp) else 1
        type = op.operands[position].type
        is_integer = isinstance(type, IntegerType | IndexType)
        value = IntegerAttr(new, cast(IntegerType, type) if is_integer else i64)
        operands[position] = NewConstant(value, type, False)
        return operands

    def _shrunk(self, constant: Attribute, value: int | None) -> Attribute:
        layout = self._layout
        if value is None or (slots := layout.slots_of(value)) is None:
            return constant
        if not isinstance(constant, SequenceAttr) or len(constant) != layout.size_of(
            value
        ):
            return constant
        new = [
            self._shrunk(constant.data[i], layout.element_of(value, i)) for i in slots
        ]
        if len(new) == len(constant) and all(map(is_, new, constant)):
            return constant
        return type(constant)(tuple(new))

    def _plan_unused_result(
        self, graph: Graph, op: anf.GraphOp, plan: GraphPlan
    ) -> None:
        last = self._tails[graph][-1]
        if last == graph.result:
            user, value = op.return_op, graph.returned
        elif self._flow.kinds[last] == DEPEND and not self._flow.flags[last] & USED:
            user, value = self._program.op(last), self._flow.operands[last][0]
        else:
            return
        old, *rest = user.operands
        before = graph.end if last == graph.result else last
        if (
            new := self._fill(value, before, old, graph.result, anf.UNKNOWN)
        ) is not old:
            plan.operands[user] = [new, *rest]

    def _filler(
        self,
        user: int,
        index: int,
        operand: SSAValue,
        position: int | None,
        type: Attribute = anf.UNKNOWN,
    ) -> NewOperand:
        return self._fill(
            self._flow.operands[user][index], user, operand, position, type
        )

    def _fill(
        self,
        value: int,
        before: int,
        operand: SSAValue,
        position: int | None,
        position_type: Attribute,
    ) -> NewOperand:
        """What to put in place of `operand`, in a position that stays but is not read.

        `position` is a value that has the position's layout.
        """
        layout, old = self._layout, operand.type
        fits = layout.retyped(old, position) is old
        if (
            fits
            and self._flow.kinds[value] == CONSTANT
            and layout.slots_of(value) is None
        ):
            return operand
        type = layout.retyped(position_type if old == anf.UNKNOWN else old, position)
        if (placeholder := self._placeholders.of(type)) is not None:
            return NewConstant(placeholder, type, True)
        if fits and self._flow.flags[value] & WHOLE:
            return operand
        other = self._whole_values_of(self._program.owners[value]).get(type, before)
        if other < before:
            return self._program.ssa_value(other)
        self.irreplaceable.append((value, value if position is None else position))
        return operand

    def _whole_values_of(self, graph: Graph) -> dict[Attribute, int]:
        """The first value of each type that the graph needs anyway."""
        if graph not in self._whole_values:
            program, flags = self._program, self._flow.flags
            self._whole_values[graph] = {
                type: value
                for value in reversed(range(graph.start, graph.end))
                if flags[value] & WHOLE
                and self._placeholders.of(type := program.type(value)) is None
                and isinstance(program.places[value], BlockArgument | anf.NodeOp)
            }
        return self._whole_values[graph]

    def _reached_effects(self, graph: Graph) -> list[Operation]:
        if not (effects := self._liveness.effects_of(graph)):
            return []
        reached = {graph.returned}
        for node in reversed(graph.nodes):
            if node in reached:
                reached.update(self._program.operands[node])
        places = (self._program.places[node] for node in effects if node in reached)
        return [
            place
            for place in places
            if isinstance(place, Operation) and not isinstance(place, anf.ClosureOp)
        ]
