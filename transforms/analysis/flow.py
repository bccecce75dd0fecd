"""What is needed of each value, and which tuples and functions can reach it.

    %t = make_tuple(%a, %b)         The read wants the sources of %p, and so of %t.
    %y = call @f(%t)                The tuple arrives, and the read makes an edge from
    @f(%p) { return %p[1] }         %b. Demand follows that edge; none reaches %a.

The two questions are solved together, on one worklist. *Demand* runs backward along
edges, and *sources* run forward along the same edges, but only to values that a read or
a call is waiting on. So dead code never adds a source to live code, and one run reaches
the fixpoint. `flow_facts.py` defines these words.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import cast
from weakref import proxy

from xdsl.dialects.builtin import FloatAttr, IntegerAttr
from xdsl.ir import Attribute

from ... import dialect as anf
from ...dialect.literals import SequenceAttr
from .effects import primitive_has_effect
from .flow_facts import INERT, RUN, TRACKED, UNKNOWN, USED, WHOLE, FlowFacts
from .program import (
    CALL,
    CLOSURE,
    CONSTANT,
    DEPEND,
    OPAQUE,
    PARTIAL,
    READ,
    SWITCH,
    TUPLE,
    UPDATE_STATE,
    Graph,
    Program,
)
from .summaries import Summaries

_ANY_SLOT = -1
"""The slot that an index reads which is only known at run time."""
_WIDTH = 8
"""A value passes on so many sources as they are. Later ones join a summary."""


class Flow(FlowFacts):
    """The solution for `program`, given the nodes of each graph that must run."""

    def __init__(
        self, program: Program, seeds: Callable[[Graph], Iterable[int]]
    ) -> None:
        super().__init__(program)
        self._seeds = seeds
        self._demands: list[tuple[int, int]] = []
        """To do: a value, and the flags that it has newly got."""
        self._arrivals: list[tuple[int, int]] = []
        """To do: a value, and a source that reaches it."""
        self._reads: list[tuple[int, int, int]] = []
        """To do: a tuple, one of its slots, and the value that gets the element."""
        self._tracked_outputs: dict[int, list[int]] = defaultdict(list)
        self._waiting: dict[int, list[int]] = defaultdict(list)
        """The reads, calls and partials that act on each value's sources."""
        self._constants: dict[int, Attribute] = {}
        self._any_slot: dict[int, int] = {}
        self._summaries = Summaries(proxy(self))  # A cycle would outlive its use.
        self._outside = self.new_value(OPAQUE)

        for root in program.roots:
            self._enter(root)
            self._escape(root.start)
            # Closures bind a root's captures, and its text names them.
            captures = 0 if root.op is None else root.op.capture_count
            self.need(range(root.start, root.start + captures))
        self.solve()

    def need(self, values: Iterable[int]) -> None:
        """Demands all of each of `values`; `solve` works out what follows."""
        flags, demands = self.flags, self._demands
        for value in values:
            if not (old := flags[value]) & WHOLE:
                flags[value] = old | RUN | WHOLE
                demands.append((value, (RUN | WHOLE) & ~old))

    def solve(self) -> None:
        demands, arrivals, reads = self._demands, self._arrivals, self._reads
        kinds, operands = self.kinds, self.operands
        while demands or arrivals or reads:
            while demands:
                value, new = demands.pop()
                kind = kinds[value]
                if kind == OPAQUE:
                    if new & RUN:
                        self.need(operands[value])
                    if new & TRACKED:
                        arrivals.append((value, UNKNOWN))
                elif kind != CONSTANT:
                    self._meet_demand(value, kind, new)
                elif new & TRACKED:
                    self._track_constant(value)
            while arrivals:
                self._arrive(*arrivals.pop())
            while reads:
                self._read(*reads.pop())

    # Demand.

    def _demand(self, value: int, wanted: int) -> None:
        if new := wanted & ~self.flags[value]:
            self.flags[value] |= new
            self._demands.append((value, new))

    def _meet_demand(self, value: int, kind: int, new: int) -> None:
        if used := new & USED:
            for source in self.inputs.get(value, ()):
                self._follow(source, value, used)
        if new & RUN:
            self._start(value, kind)
        if kind == TUPLE:
            if new & TRACKED:
                self._arrivals.append((value, value))
            if new & WHOLE:
                self.need(self.operands[value])
                if cast(anf.MakeTupleOp, self.program.op(value)).is_list:
                    # Whatever it escaped to may put other things in it.
                    self._arrivals.append((value, UNKNOWN))
        elif new & WHOLE and kind in (CLOSURE, PARTIAL):
            for source in self.sources.get(value, ()):
                self._escape(source)

    def _start(self, value: int, kind: int) -> None:
        """Adds the edges and demands that follow from running a node."""
        operands = self.operands[value]
        if kind in (CALL, PARTIAL, READ):
            self._wait_for_sources(operands[0], value)
            if kind == READ:
                self.need(operands[1:])
        elif kind == CLOSURE:
            graph = self.program.targets[value]
            self._enter(graph)
            if graph.returned < 0:
                self._arrivals.append((value, UNKNOWN))
            else:
                self._bind(operands, graph.start)
                self._arrivals.append((value, graph.start + len(operands)))
        elif kind == SWITCH:
            self.need(operands[:1])
            self._edge(operands[1], value)
            self._edge(operands[2], value)
        elif kind == DEPEND:
            self._edge(operands[0], value)
            self.need(operands[1:])
        elif kind == UPDATE_STATE:
            self.need(operands[:1])
            for attached in operands[1:]:
                only_effects = self._threads_state(attached)
                self._demand(attached, RUN if only_effects else RUN | WHOLE)

    def _threads_state(self, value: int) -> bool:
        states = self.program.states
        return self.kinds[value] == CALL and not states.isdisjoint(self.operands[value])

    def _enter(self, graph: Graph) -> None:
        if graph in self.live_graphs:
            return
        self.live_graphs[graph] = None
        if graph.returned >= 0:
            self._edge(graph.returned, graph.result)
            for seed in self._seeds(graph):
                self._demand(seed, RUN)
            if graph.op is not None and graph.op.defaults is not None:
                self._escape(graph.start)

    def _edge(self, source: int, target: int) -> None:
        self.inputs[target].append(source)
        if used := self.flags[target] & USED:
            self._follow(source, target, used)

    def _follow(self, source: int, target: int, used: int) -> None:
        self._demand(source, RUN | used)
        if used & TRACKED:
            self._tracked_outputs[source].append(target)
            for known in self.sources.get(source, ()):
                self._arrivals.append((target, known))

    # Sources.

    def _track_constant(self, value: int) -> None:
        constant = self._constants.get(value)
        if constant is None:
            constant = self.program.op(value).properties["value"]
        if isinstance(constant, SequenceAttr):
            elements = self.operands[value] = tuple(
                self.new_value(CONSTANT) for _ in constant
            )
            self._constants.update(zip(elements, constant, strict=True))
            self._arrivals.append((value, value))
        elif isinstance(constant, anf.PrimitiveAttr):
            effect = primitive_has_effect(constant)
            self._arrivals.append((value, UNKNOWN if effect else INERT))
        elif not isinstance(constant, IntegerAttr | FloatAttr | anf.ProblemAttr):
            self._arrivals.append((value, UNKNOWN))

    def _wait_for_sources(self, value: int, user: int) -> None:
        self._waiting[value].append(user)
        self._demand(value, RUN | TRACKED)
        for source in self.sources.get(value, ()):
            self._apply(user, source)

    def _arrive(self, value: int, source: int) -> None:
        known = self.sources[value]
        if source in known:
            return
        if len(known) >= _WIDTH and source >= 0:
            source = self._summarise(value, source)
            if source in known:
                return
        known.append(source)
        for target in self._tracked_outputs.get(value, ()):
            self._arrivals.append((target, source))
        for user in self._waiting.get(value, ()):
            self._apply(user, source)
        if self.flags[value] & WHOLE and self.kinds[value] in (CLOSURE, PARTIAL):
            self._escape(source)

    def _summarise(self, value: int, source: int) -> int:
        """The summary at `value` that stands for `source` from now on."""
        summary = self._summaries.summary_for(value, source)
        if not self._summaries.join(summary, source):
            return summary
        if self.is_tuple(source):
            self._reads += [(source, *slot) for slot in self.slots[summary].items()]
        else:
            self._bind(range(summary, self.result_of(summary)), source)
            self._edge(self.result_of(source), self.result_of(summary))
        return summary

    def _apply(self, user: int, source: int) -> None:
        """Lets a read, a call or a partial act on one source of its first operand."""
        kind = self.kinds[user]
        if kind == READ:
            self._apply_read(user, source)
            return
        arguments = self.operands[user][1:]
        if self.is_function(source):
            spare = self.unbound(source) - len(arguments)
            if spare == 0 or (spare > 0 and kind == PARTIAL):
                self.callees[user].append(source)
                self._bind(arguments, source)
                if kind == CALL:
                    self._edge(self.result_of(source), user)
                else:
                    self._arrivals.append((user, source + len(arguments)))
                return
            # Defaults or `*args` make up the count, in a way that we cannot see.
            self.miscounted.append((user, source))
            self._escape(source)
        elif source >= 0:
            self.need((self.operands[user][0],))
        foreign = INERT if source == INERT else UNKNOWN
        if foreign not in self.callees[user]:
            self.callees[user].append(foreign)
            self.need(arguments)
            self._arrivals.append((user, foreign if kind == PARTIAL else UNKNOWN))

    def _apply_read(self, read: int, source: int) -> None:
        if self.is_tuple(source):
            index, size = self.program.index(read), len(self.operands[source])
            if index is None:
                self._reads.append((source, _ANY_SLOT, read))
                return
            if -size <= index < size:
                self._reads.append((source, index % size, read))
                return
            # A shorter tuple of another caller, or a fault that has to stay one.
            self.misread.add(read)
        else:
            self.misread.add(read)
            self._arrivals.append((read, UNKNOWN))

    def _bind(self, arguments: Iterable[int], parameter: int) -> None:
        for offset, argument in enumerate(arguments):
            self._edge(argument, parameter + offset)

    def _escape(self, source: int) -> None:
        """Lets unknown code call a function, with anything, for all of its result."""
        if not self.is_function(source):
            return
        result = self.result_of(source)
        self.need((result,))
        while source <= result and source not in self.pinned:
            self.pinned.add(source)
            if source < result:
                self._edge(self._outside, source)
            source += 1

    def _read(self, source: int, slot: int, reader: int) -> None:
        if slot == _ANY_SLOT:
            if (element := self._any_slot.get(source)) is None:
                element = self._any_slot[source] = self._summaries.new_slot(source)
                size = len(self.operands[source])
                self._reads += [(source, i, element) for i in range(size)]
        elif (element := self.slots[source].get(slot)) is None:
            if source in self.tuple_members:
                element = self._summaries.new_slot(source)
                self._reads += [(m, slot, element) for m in self.tuple_members[source]]
            else:
                element = self.operands[source][slot]
            self.slots[source][slot] = element
        self._edge(element, reader)
