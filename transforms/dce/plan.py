"""Works out, from liveness and layout, what `anf-dce` changes in each op."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import TypeAlias, cast

from xdsl.dialects.builtin import IndexType, IntegerAttr, IntegerType, i64
from xdsl.ir import Attribute, BlockArgument, Operation, SSAValue

from ... import dialect as anf
from ...dialect.nodes import TARGETS
from ...dialect.types import element_types
from ..analysis.flow_facts import USED, WHOLE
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
from .placeholders import Fillers, NewConstant, NewOperand, Placeholders

_PATIENT_ROUNDS = 4
"""After these, every value that has no placeholder is kept, to stay linear."""

OperandChanges: TypeAlias = dict[int, NewOperand | None]
"""By the index of an operand, what takes its place. None drops it."""

_NewTypes: TypeAlias = list[tuple[SSAValue, Attribute]]


@dataclass
class Plan:
    """The facts that the patterns act on. All are in the order of the ops."""

    dead: dict[Operation, None] = field(default_factory=dict[Operation, None])
    """The nodes and graphs that nothing needs."""
    dead_graph_names: set[str] = field(default_factory=set[str])
    dead_arguments: dict[anf.GraphOp, list[BlockArgument]] = field(
        default_factory=dict[anf.GraphOp, list[BlockArgument]]
    )
    empty_partials: dict[Operation, None] = field(default_factory=dict[Operation, None])
    """The partials whose every argument is dead. They count as dead themselves."""
    operands: dict[Operation, OperandChanges] = field(
        default_factory=dict[Operation, OperandChanges]
    )
    constants: dict[Operation, Attribute] = field(
        default_factory=dict[Operation, Attribute]
    )
    """What constant tuples shrink to."""
    types: dict[Operation, _NewTypes] = field(
        default_factory=dict[Operation, _NewTypes]
    )
    """The new types of a node's result, or of a graph's arguments."""
    with_targets: list[Operation] = field(default_factory=list[Operation])
    """The calls that have MindSpore's note of what they may reach."""
    reached_effects: dict[anf.GraphOp, list[Operation]] = field(
        default_factory=dict[anf.GraphOp, list[Operation]]
    )
    """The effects that a return reaches now, and so must go on reaching."""
    changed: list[anf.GraphOp] = field(default_factory=list[anf.GraphOp])


def make_plan(liveness: Liveness) -> Plan:
    """Also revives, in `liveness`, dead values for which nothing can stand in.

    What is revived may need more values in turn, and so the plan is made again.
    """
    flow, program = liveness.flow, liveness.flow.program
    placeholders = Placeholders()
    revived: list[tuple[int, int]] = []
    rounds = 0
    while True:
        planner = _Planner(liveness, placeholders, revived)
        plan, irreplaceable = planner.plan_module(), planner.fillers.irreplaceable
        if not irreplaceable:
            return plan
        revived += irreplaceable
        flow.need(value for value, _ in irreplaceable)
        if (rounds := rounds + 1) == _PATIENT_ROUNDS:
            flow.need(
                value
                for graph in list(flow.live_graphs)
                for value in range(graph.start, graph.end)
                if placeholders.of(program.type(value)) is None
            )
        flow.solve()


class _Planner:
    def __init__(
        self,
        liveness: Liveness,
        placeholders: Placeholders,
        revived: list[tuple[int, int]],
    ) -> None:
        self._liveness, self._plan = liveness, Plan()
        self._flow, self._program = liveness.flow, liveness.flow.program
        self._tails = {
            graph: self._tail(graph)
            for graph in self._flow.live_graphs
            if graph.returned >= 0 and not self._flow.flags[graph.result] & USED
        }
        tails = [pair for tail in self._tails.values() for pair in pairwise(tail)]
        self._layout = Layout(self._flow, revived + tails)
        self.fillers = Fillers(self._flow, self._layout, placeholders)

    def _tail(self, graph: Graph) -> list[int]:
        """A result that nobody uses, and the nodes that it still has to go through."""
        tail, effects = [graph.result], self._liveness.effects_of(graph)
        if effects:
            tail += return_chain(self._program, graph)
            last = self._flow.operands[tail[-1]][0] if tail[1:] else graph.returned
            if last in effects:
                tail.append(last)
        return tail

    def plan_module(self) -> Plan:
        plan = self._plan
        for graph in self._program.graphs.values():
            if (op := graph.op) is None:
                continue
            if graph not in self._flow.live_graphs:
                plan.dead[op] = None
                plan.dead_graph_names.add(op.graph_name)
            elif graph.returned >= 0:
                before, operands_before = self._change_count(), len(plan.operands)
                self._plan_graph(graph, op)
                if self._change_count() > before:
                    plan.changed.append(op)
                drops_uses = len(plan.operands) > operands_before or plan.empty_partials
                if drops_uses and (effects := self._reached_effects(graph)):
                    plan.reached_effects[op] = effects
        return plan

    def _change_count(self) -> int:
        plan = self._plan
        changes = (
            plan.dead,
            plan.dead_arguments,
            plan.operands,
            plan.constants,
            plan.types,
        )
        return sum(map(len, changes))

    def _plan_graph(self, graph: Graph, graph_op: anf.GraphOp) -> None:
        plan, places = self._plan, self._program.places
        flags, kinds = self._flow.flags, self._flow.kinds
        for argument in graph.arguments:
            if not self._layout.keeps(argument):
                dead = cast(BlockArgument, places[argument])
                plan.dead_arguments.setdefault(graph_op, []).append(dead)
            elif self._layout.shrinks(argument):
                self._retype(argument, graph_op)
        returning, stand_in = self._unused_result(graph, graph_op)
        for node in graph.nodes:
            if (op := cast(Operation | None, places[node])) is None:
                continue
            if not flags[node]:
                plan.dead[op] = None
                continue
            if kinds[node] != OPAQUE:
                self._plan_node(node, op)
            if op is returning:
                plan.operands[op] = stand_in
            if op.attributes and TARGETS in op.attributes:
                plan.with_targets.append(op)
        if returning is graph_op.block.last_op and returning is not None:
            plan.operands[returning] = stand_in

    def _plan_node(self, node: int, op: Operation) -> None:
        plan, kind = self._plan, self._flow.kinds[node]
        is_whole = self._flow.flags[node] & WHOLE
        if not is_whole and self._layout.shrinks(node):
            self._retype(node, op)
            if kind == CONSTANT:
                value = op.properties["value"]
                if (shrunk := self._layout.shrunk(value, node)) is not value:
                    plan.constants[op] = shrunk
        changes: OperandChanges = {}
        if kind in (CALL, PARTIAL):
            callees = self._flow.callees.get(node, [])
            if min(callees, default=0) >= 0:
                changes = self._arguments(node, callees, first=1)
        elif kind == CLOSURE:
            changes = self._arguments(
                node, [self._program.targets[node].start], first=0
            )
        elif kind == READ:
            changes = self._renumbered(node, op)
        elif kind == TUPLE and not is_whole:
            changes = self._elements(node, op)
        if not changes:
            return
        dropped = sum(new is None for new in changes.values())
        if kind == PARTIAL and dropped == len(op.operands) - 1:
            plan.empty_partials[op] = plan.dead[op] = None
        else:
            plan.operands[op] = changes

    def _retype(self, value: int, owner: Operation) -> None:
        old = self._program.type(value)
        if (new := self._layout.retyped(old, value)) is not old:
            types = self._plan.types.setdefault(owner, [])
            types.append((self._program.ssa_value(value), new))

    def _arguments(self, node: int, callees: list[int], first: int) -> OperandChanges:
        """For a node that binds its operands, from the `first` on, to `callees`."""
        flags, program = self._flow.flags, self._program
        changes: OperandChanges = {}
        for index in range(first, len(program.operands[node])):
            offset = index - first
            if not callees:
                changes |= self.fillers.fill(node, index, None)
            elif not self._layout.keeps(parameter := callees[0] + offset):
                changes[index] = None
            elif not any(flags[callee + offset] & USED for callee in callees):
                is_summary = parameter >= len(program.places)
                type = anf.UNKNOWN if is_summary else program.type(parameter)
                changes |= self.fillers.fill(node, index, parameter, type)
        return changes

    def _elements(self, node: int, op: Operation) -> OperandChanges:
        read, kept = self._flow.slots.get(node, {}), self._layout.slots_of(node)
        types = element_types(op.results[0].type)
        if types is None or len(types) != len(op.operands):
            types = [anf.UNKNOWN] * len(op.operands)
        changes: OperandChanges = {}
        for slot, type in enumerate(types):
            if kept and slot not in kept:
                changes[slot] = None
            elif slot not in read:
                element = self._layout.element_of(node, slot)
                changes |= self.fillers.fill(node, slot, element, type)
        return changes

    def _renumbered(self, read: int, op: Operation) -> OperandChanges:
        source = self._flow.operands[read][0]
        slots, index = self._layout.slots_of(source), self._program.index(read)
        if slots is None or index is None:
            return {}
        if index >= 0:
            new = slots.get(index)
        elif (new := slots.get(index + self._layout.size_of(source))) is not None:
            new -= len(slots)  # A negative index stays negative.
        if new is None or new == index:
            return {}
        place = 0 if type(op) is anf.SwitchLayerOp else 1
        old_type = op.operands[place].type
        is_integer = isinstance(old_type, IntegerType | IndexType)
        value = IntegerAttr(new, cast(IntegerType, old_type) if is_integer else i64)
        return {place: NewConstant(value, old_type, unused=False)}

    def _unused_result(
        self, graph: Graph, op: anf.GraphOp
    ) -> tuple[Operation | None, OperandChanges]:
        """The return, or a `Depend` before it, that gets a filler for the result."""
        if graph not in self._tails:
            return None, {}
        last = self._tails[graph][-1]
        if last == graph.result:
            user, value, before = op.return_op, graph.returned, graph.end
        elif self._flow.kinds[last] == DEPEND and not self._flow.flags[last] & USED:
            user, value, before = (
                self._program.op(last),
                self._flow.operands[last][0],
                last,
            )
        else:
            return None, {}
        new = self.fillers.stand_in(value, user.operands[0], before, graph.result)
        return (None, {}) if new is None else (user, {0: new})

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
