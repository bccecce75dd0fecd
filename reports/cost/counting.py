"""Counts one run of a program: the costliest arm of a branch, one round of a loop."""

from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ...dialect import CallOp, GraphOp, TupleGetItemOp
from ...dialect.nodes import constant_of
from ...transforms.analysis.calls import Calls
from ...transforms.analysis.digraphs import postorder
from ..sizes import Uncountable, byte_count
from .macs import macs_of
from .memory import allocates, peak_of


class Work(NamedTuple):
    macs: int = 0
    activation_bytes: int = 0

    def plus(self, other: "Work", times: int = 1) -> "Work":
        return Work(
            *(own + times * more for own, more in zip(self, other, strict=True))
        )


class Count:
    """Graphs are counted before their callers. A call back into a loop is left out."""

    def __init__(self, module: ModuleOp, entry: GraphOp) -> None:
        self.work: dict[Operation, Work] = {}
        """What each node costs, each time that it runs."""
        self.uncounted: dict[Operation, str] = {}
        self.rounds: dict[GraphOp, Work] = {}
        """What one round of each loop or recursion costs, by its first graph."""
        self.runs = Counter({entry: 1})
        """How often each graph is counted."""
        self._calls = Calls(module)
        self._totals: dict[GraphOp, Work] = {}
        self._peaks: dict[GraphOp, int] = {}
        self._counted_calls: dict[GraphOp, list[GraphOp]] = defaultdict(list)
        self._exits: dict[frozenset[GraphOp], list[GraphOp]] = defaultdict(list)
        order = list(postorder([entry], self._callees))
        self._headers = {self._calls.cycle_of(graph): graph for graph in order}
        for graph in order:
            self._count(graph)
        for graph in reversed(order):
            for callee in self._counted_calls[graph]:
                self.runs[callee] += self.runs[graph]
        self.peak_bytes = self._peaks[entry]
        """Of activations alone."""

    def _targets(self, call: CallOp) -> list[GraphOp]:
        graphs = (target.graph for target in self._calls.targets(call) or ())
        return [graph for graph in graphs if not graph.is_declaration]

    def _callees(self, graph: GraphOp) -> list[GraphOp]:
        return [g for g in self._calls.callees(graph) if not g.is_declaration]

    def _count(self, graph: GraphOp) -> None:
        total = Work()
        allocated: dict[Operation, int] = {}
        during_call: dict[Operation, int] = {}
        for op in graph.nodes():
            if isinstance(op, CallOp):
                self._count_call(graph, op)
                peaks = (self._peaks.get(callee, 0) for callee in self._targets(op))
                during_call[op] = max(peaks, default=0)
                with suppress(Uncountable):
                    allocated[op] = min(byte_count(op.result.type), during_call[op])
            else:
                work = Work(self._tried(macs_of, op), self._tried(_new_bytes, op))
                self.work[op], allocated[op] = work, work.activation_bytes
                total = total.plus(work)
        for callee in self._counted_calls[graph]:
            total = total.plus(self._totals[callee])
        if (cycle := self._calls.cycle_of(graph)) and self._headers[cycle] is graph:
            self.rounds[graph] = total
            if exits := self._exits[cycle]:
                total = total.plus(self._totals[self._choose(graph, exits)])
        self._totals[graph] = total
        self._peaks[graph] = peak_of(graph, allocated, during_call)

    def _count_call(self, graph: GraphOp, call: CallOp) -> None:
        targets, cycle = self._targets(call), self._calls.cycle_of(graph)
        if not targets:
            self.uncounted[call] = "the file does not show what it calls"
        if not cycle.isdisjoint(targets):
            self._exits[cycle] += [target for target in targets if target not in cycle]
            targets = [t for t in targets if t in cycle and t in self._totals]
        if targets:
            self._choose(graph, targets)

    def _choose(self, caller: GraphOp, alternatives: list[GraphOp]) -> GraphOp:
        costliest = max(alternatives, key=self._totals.__getitem__)
        self._counted_calls[caller].append(costliest)
        return costliest

    def _tried(self, measure: Callable[[Operation], int], op: Operation) -> int:
        try:
            return measure(op)
        except Uncountable as reason:
            self.uncounted.setdefault(op, str(reason))
            return 0


def _new_bytes(op: Operation) -> int:
    if not allocates(op):
        return 0
    try:
        return byte_count(op.results[0].type)
    except Uncountable:
        # A .dat prints the shapes in a tuple only where its elements are read.
        users = (use.operation for use in op.results[0].uses)
        reads = [user for user in users if isinstance(user, TupleGetItemOp)]
        if not reads:
            raise
        types = {constant_of(read.index): read.result.type for read in reads}
        return sum(map(byte_count, types.values()))
