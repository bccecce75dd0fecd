"""What is needed of each value, and which tuples and functions can reach it.

The two questions are solved together, on one worklist. *Demand* runs backward along
edges, from a value to those that flow into it. *Sources* run forward along the same
edges, but only to values that a read or a call is waiting on. So dead code never adds
a source to live code, and one run reaches the fixpoint.

A source is a number:

- a tuple: the value that built it;
- a function: its first unbound parameter, or its graph's result if all are bound;
- `UNKNOWN` or `INERT`.

A value passes on at most `_WIDTH` sources. Later ones join a *summary*: a made-up tuple
or graph whose slots and parameters forward to those of its members. That loses nothing,
and keeps a helper with thousands of callers linear.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Final, cast

from xdsl.dialects.builtin import FloatAttr, IntegerAttr
from xdsl.ir import Attribute

from ... import dialect as anf
from ...dialect.literals import SequenceAttr
from .effects import primitive_has_effect
from .program import (
    CALL,
    CLOSURE,
    CONSTANT,
    DEPEND,
    MERGE,
    OPAQUE,
    PARTIAL,
    READ,
    SWITCH,
    TUPLE,
    UPDATE_STATE,
    Graph,
    Program,
)

RUN: Final = 1
"""The node runs. On its own: for its effects, not for its value."""
TRACKED: Final = 2
"""A read or a call wants to know its sources."""
WHOLE: Final = 4
"""All of it is needed. A function that it holds may be called with anything."""
USED: Final = TRACKED | WHOLE

UNKNOWN: Final = -1
"""The source of anything that comes from outside. Calling it may have an effect."""
INERT: Final = -2
"""A constant that is no tuple or graph. Calling it has no effect of its own."""

_ANY_SLOT = -1
_WIDTH = 8
_SUMMARY_DEPTH = 3
"""Summaries of summaries' slots end here, in one shared summary for each shape."""


class Flow:
    """The solution for `program`, given the nodes of each graph that must run."""

    def __init__(
        self, program: Program, seeds: Callable[[Graph], Iterable[int]]
    ) -> None:
        self.program = program
        self.flags = [0] * len(program.kinds)
        self.inputs: dict[int, list[int]] = defaultdict(list)
        """The values that flow into each value."""
        self.sources: dict[int, list[int]] = defaultdict(list)
        self.slots: dict[int, dict[int, int]] = defaultdict(dict)
        """For each tuple, the element in each slot that is read."""
        self.callees: dict[int, list[int]] = defaultdict(list)
        """The sources that each call and partial binds its arguments to."""
        self.summarised: list[tuple[int, int]] = []
        """Each summary of functions, with one of its members."""
        self.pinned: set[int] = set()
        """Parameters that an unknown caller may pass, and their graphs' results."""
        self.misread: set[int] = set()
        """The reads of something that has no such slot, or that we cannot see into."""
        self.miscounted: list[tuple[int, int]] = []
        """Each call or partial, with a function that its arguments do not fit."""
        self.live_graphs: dict[Graph, None] = {}
        # Constant tuples' elements and summaries are numbered after the program's own.
        self.kinds = program.kinds.copy()
        self.operands = program.operands.copy()
        self.owners = program.owners.copy()

        self._seeds = seeds
        self._demands: list[tuple[int, int]] = []
        self._arrivals: list[tuple[int, int]] = []
        self._reads: list[tuple[int, int, int]] = []
        self._tracked_outputs: dict[int, list[int]] = defaultdict(list)
        self._watchers: dict[int, list[int]] = defaultdict(list)
        self._seen: set[tuple[int, int]] = set()
        self._joined: set[tuple[int, int]] = set()
        self._constants: dict[int, Attribute] = {}
        self._any_slot: dict[int, int] = {}
        self._summaries: dict[tuple[int, bool, int], int] = {}
        self._members: dict[int, list[int]] = {}
        self._depths: dict[int, int] = {}
        self._outside = self._new(OPAQUE)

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

    def outputs(self) -> dict[int, list[int]]:
        """The values that each value flows into."""
        outputs: dict[int, list[int]] = defaultdict(list)
        for value, inputs in self.inputs.items():
            for source in inputs:
                outputs[source].append(value)
        return outputs

    def is_tuple(self, source: int) -> bool:
        return source >= 0 and self.kinds[source] != MERGE

    def is_function(self, source: int) -> bool:
        return source >= 0 and self.kinds[source] == MERGE

    def is_summary(self, source: int) -> bool:
        return source in self._members

    def unbound(self, function: int) -> int:
        """How many arguments a function source still takes."""
        return self.owners[function].result - function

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
            self._watch(operands[0], value)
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
                self._new(CONSTANT) for _ in constant
            )
            self._constants.update(zip(elements, constant, strict=True))
            self._arrivals.append((value, value))
        elif isinstance(constant, anf.PrimitiveAttr):
            effect = primitive_has_effect(constant)
            self._arrivals.append((value, UNKNOWN if effect else INERT))
        elif not isinstance(constant, IntegerAttr | FloatAttr | anf.ProblemAttr):
            self._arrivals.append((value, UNKNOWN))

    def _watch(self, value: int, watcher: int) -> None:
        self._watchers[value].append(watcher)
        self._demand(value, RUN | TRACKED)
        for source in self.sources.get(value, ()):
            self._apply(watcher, source)

    def _arrive(self, value: int, source: int) -> None:
        if (value, source) in self._seen:
            return
        self._seen.add((value, source))
        known = self.sources[value]
        if len(known) >= _WIDTH and source >= 0:
            source = self._summarise(value, source)
            if source in known:
                return
        known.append(source)
        for target in self._tracked_outputs.get(value, ()):
            self._arrivals.append((target, source))
        for watcher in self._watchers.get(value, ()):
            self._apply(watcher, source)
        if self.flags[value] & WHOLE and self.kinds[value] in (CLOSURE, PARTIAL):
            self._escape(source)

    def _apply(self, watcher: int, source: int) -> None:
        """Lets a read, a call or a partial act on one source of its first operand."""
        kind = self.kinds[watcher]
        if kind == READ:
            self._apply_read(watcher, source)
            return
        arguments = self.operands[watcher][1:]
        if self.is_function(source):
            spare = self.unbound(source) - len(arguments)
            if spare == 0 or (spare > 0 and kind == PARTIAL):
                self.callees[watcher].append(source)
                self._bind(arguments, source)
                if kind == CALL:
                    self._edge(source + len(arguments), watcher)
                else:
                    self._arrivals.append((watcher, source + len(arguments)))
                return
            # Defaults or `*args` make up the count, in a way that we cannot see.
            self.miscounted.append((watcher, source))
            self._escape(source)
        elif source >= 0:
            self.need((self.operands[watcher][0],))
        foreign = INERT if source == INERT else UNKNOWN
        if foreign not in self.callees[watcher]:
            self.callees[watcher].append(foreign)
            self.need(arguments)
            self._arrivals.append((watcher, foreign if kind == PARTIAL else UNKNOWN))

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

    def _bind(self, arguments: tuple[int, ...], parameter: int) -> None:
        for offset, argument in enumerate(arguments):
            self._edge(argument, parameter + offset)

    def _escape(self, source: int) -> None:
        if not self.is_function(source):
            return
        result = self.owners[source].result
        self.need((result,))
        while source <= result and source not in self.pinned:
            self.pinned.add(source)
            if source < result:
                self._edge(self._outside, source)
            source += 1

    def _read(self, source: int, slot: int, reader: int) -> None:
        if slot == _ANY_SLOT:
            if (element := self._any_slot.get(source)) is None:
                element = self._any_slot[source] = self._cell(source)
                size = len(self.operands[source])
                self._reads += [(source, i, element) for i in range(size)]
        elif (element := self.slots[source].get(slot)) is None:
            if source in self._members:
                element = self._cell(source)
                self._reads += [(m, slot, element) for m in self._members[source]]
            else:
                element = self.operands[source][slot]
            self.slots[source][slot] = element
        self._edge(element, reader)

    # Summaries.

    def _new(self, kind: int, owner: Graph | None = None) -> int:
        self.kinds.append(kind)
        self.operands.append(())
        self.owners.append(owner or _NO_GRAPH)
        self.flags.append(0)
        return len(self.flags) - 1

    def _cell(self, summary: int) -> int:
        cell = self._new(MERGE)
        self._depths[cell] = self._depths.get(summary, 0)
        return cell

    def _summarise(self, value: int, source: int) -> int:
        """Makes `source` a member of the summary of its shape at `value`."""
        is_tuple = self.is_tuple(source)
        size = len(self.operands[source]) if is_tuple else self.unbound(source)
        depth = self._depths.get(value, 0) + 1
        key = (value if depth <= _SUMMARY_DEPTH else -1, is_tuple, size)
        if (summary := self._summaries.get(key)) is None:
            summary = self._summaries[key] = self._new_summary(source, size, depth)
        if summary == source or (summary, source) in self._joined:
            return summary
        self._joined.add((summary, source))
        if is_tuple:
            self._members[summary].append(source)
            self._reads += [(source, *slot) for slot in self.slots[summary].items()]
        else:
            self.summarised.append((summary, source))
            self._bind(tuple(range(summary, summary + size)), source)
            self._edge(source + size, summary + size)
        return summary

    def _new_summary(self, first: int, size: int, depth: int) -> int:
        if self.is_tuple(first):
            summary = self._new(TUPLE)
            self.operands[summary] = self.operands[first]  # Only its length is used.
            self._members[summary] = []
            self._depths[summary] = depth
            return summary
        graph = Graph(None, start=len(self.flags), result=len(self.flags) + size)
        for _ in range(size + 1):
            self._depths[self._new(MERGE, graph)] = depth
        return graph.start


_NO_GRAPH = Graph(None)
