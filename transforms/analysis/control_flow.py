"""Branches and loops, which A-normal form spells with calls.

A branch is a call of a choice between functions, and a loop is a cycle of tail calls.
MindSpore compiles `while i < n: i, x = i + 1, f(x)` into three graphs:

    header(i, n, x) = switch(i < n, partial(body, i, n, x), partial(exit, x))()
    body(i, n, x)   = header(i + 1, n, f(x))
    exit(x)         = x

Read the graphs as basic blocks, and tail calls as jumps with block arguments. All here
looks only at functions that are built in the graph that calls them; `anf-simplify`
brings a program into that form.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from xdsl.ir import BlockArgument, SSAValue

from ...dialect import (
    CallOp,
    ClosureOp,
    GraphOp,
    MakeTupleOp,
    PartialOp,
    SwitchLayerOp,
    SwitchOp,
)
from ...dialect.applications import without_depends
from .calls import Calls
from .digraphs import postorder, reached_from, strong_components


@dataclass(frozen=True)
class Bound:
    """A graph, with values for its first arguments: the captures, then parameters."""

    graph: GraphOp
    arguments: tuple[SSAValue, ...]


@dataclass(frozen=True)
class Branch:
    """A call that runs one of several graphs, each with all of its arguments."""

    choice: SwitchOp | SwitchLayerOp
    arms: tuple[Bound, ...]
    """Of a switch, the true arm and then the false one. Of a switch_layer, by index."""

    @property
    def selector(self) -> SSAValue:
        """The condition, or the index, which counts from the end if it is negative."""
        return self.choice.operands[0]


def as_function(value: SSAValue, graphs: Mapping[str, GraphOp]) -> Bound | None:
    """`partial(closure @g[a], b)` is `g` with `(a, b)`, if `g` has a body."""
    source, bound = _without_partials(value)
    if not isinstance(closure := source.owner, ClosureOp):
        return None
    graph = graphs.get(closure.symbol)
    if graph is None or graph.is_declaration:
        return None
    return Bound(graph, (*closure.operands, *bound))


def as_direct_call(call: CallOp, graphs: Mapping[str, GraphOp]) -> Bound | None:
    """The one graph that `call` plainly calls, with all of its arguments."""
    return _applied(call.operands[0], call.operands[1:], graphs)


def as_branch(call: CallOp, graphs: Mapping[str, GraphOp]) -> Branch | None:
    """`switch(c, partial(f, a), g)(x)` has the arms `f(a, x)` and `g(x)`."""
    source, bound = _without_partials(call.operands[0])
    choice = source.owner
    if not isinstance(choice, SwitchOp | SwitchLayerOp):
        return None
    functions, arguments = alternatives(choice), (*bound, *call.operands[1:])
    arms = [arm for f in functions if (arm := _applied(f, arguments, graphs))]
    return Branch(choice, tuple(arms)) if len(arms) == len(functions) > 0 else None


def alternatives(choice: SwitchOp | SwitchLayerOp) -> Sequence[SSAValue]:
    """The values that `choice` picks from; none if they are not in sight."""
    if isinstance(choice, SwitchOp):
        return choice.operands[1:]
    layers = choice.branches.owner
    return layers.operands[:] if isinstance(layers, MakeTupleOp) else ()


def _without_partials(function: SSAValue) -> tuple[SSAValue, list[SSAValue]]:
    partials: list[PartialOp] = []
    while isinstance(partial := function.owner, PartialOp):
        partials.append(partial)
        function = partial.operands[0]
    return function, [v for partial in reversed(partials) for v in partial.operands[1:]]


def _applied(
    value: SSAValue, arguments: Sequence[SSAValue], graphs: Mapping[str, GraphOp]
) -> Bound | None:
    if (function := as_function(value, graphs)) is None:
        return None
    arguments = (*function.arguments, *arguments)
    fits = len(arguments) == len(function.graph.arguments)
    return Bound(function.graph, arguments) if fits else None


def tail_call(graph: GraphOp, calls: Calls) -> CallOp | None:
    """The call whose result `graph` returns, if no effect follows it.

    The `UpdateState`s and `Depend`s behind it only keep order, and need not be run.
    """
    call = without_depends(graph.return_op.value).owner
    if not isinstance(call, CallOp):
        return None
    op = call.next_op
    while op is not None and op is not graph.return_op:
        if calls.has_effect(op):
            return None
        op = op.next_op
    return call


def jumps(graph: GraphOp, calls: Calls) -> tuple[Bound, ...]:
    """Where the tail call of `graph` goes: to one graph, or to the arms of a branch."""
    if (call := tail_call(graph, calls)) is None:
        return ()
    if (branch := as_branch(call, calls.graphs)) is not None:
        return branch.arms
    direct = as_direct_call(call, calls.graphs)
    return () if direct is None else (direct,)


@dataclass(frozen=True, eq=False)
class Loop:
    """The graphs that `header` leads to by tail calls, and that lead back to it.

    An iteration starts in the header, and follows `jumps` until one goes to the header
    again or to a graph outside the loop. That graph's result is the loop's.
    """

    header: GraphOp
    jumps: Mapping[GraphOp, tuple[Bound, ...]]
    """For each graph of the loop, where it goes next. The header comes first."""

    @property
    def graphs(self) -> Collection[GraphOp]:
        return self.jumps.keys()

    @cached_property
    def back_edges(self) -> list[Bound]:
        """The jumps that start another iteration."""
        return [jump for jump in self._all_jumps() if jump.graph is self.header]

    @cached_property
    def exits(self) -> list[Bound]:
        """The jumps that leave the loop. An inner one may go on in an outer one."""
        return [jump for jump in self._all_jumps() if jump.graph not in self.jumps]

    @cached_property
    def inner(self) -> dict[GraphOp, Loop]:
        """The loops directly inside this one, by header.

        A cycle that can be entered at several graphs is listed for each of them.
        """
        body = {g: self.jumps[g] for g in self.graphs if g is not self.header}
        component = strong_components(body, lambda graph: _successors(graph, body))
        members: dict[GraphOp, dict[GraphOp, tuple[Bound, ...]]] = defaultdict(dict)
        for graph, first in component.items():
            members[first][graph] = body[graph]
        entries = dict.fromkeys(
            entry
            for graph in self.graphs
            for entry in _successors(graph, self.jumps)
            if entry in body and component[entry] is not component.get(graph)
        )
        loops = (_loop(entry, members[component[entry]]) for entry in entries)
        return {loop.header: loop for loop in loops if loop is not None}

    @cached_property
    def invariants(self) -> list[BlockArgument]:
        """The header's arguments that every iteration passes on unchanged."""
        sources: dict[SSAValue, list[SSAValue]] = defaultdict(list)
        for jump in self._all_jumps():
            if jump.graph in self.jumps:
                for index, argument in enumerate(jump.graph.arguments):
                    sources[argument].append(without_depends(jump.arguments[index]))

        def only_passed_round(argument: BlockArgument) -> bool:
            return all(
                value is argument
                or (value in sources and value.owner is not self.header.block)
                for value in reached_from([argument], sources)
            )

        return list(filter(only_passed_round, self.header.arguments))

    def _all_jumps(self) -> list[Bound]:
        return [jump for jumps in self.jumps.values() for jump in jumps]


def as_loop(graph: GraphOp, calls: Calls) -> Loop | None:
    """The loop that a call of `graph` runs.

    None if `graph` is not recursive, or if some of its recursion is no tail call.
    """
    cycle = calls.cycle_of(graph)
    for member in cycle:
        tail = tail_call(member, calls)
        if any(call is not tail for call in calls.recursive_calls(member)):
            return None
    return _loop(graph, {member: jumps(member, calls) for member in cycle})


def _loop(header: GraphOp, cycle: Mapping[GraphOp, tuple[Bound, ...]]) -> Loop | None:
    """`cycle` is strongly connected, or one graph that may not even jump to itself."""
    if header not in cycle or not all(_successors(graph, cycle) for graph in cycle):
        return None
    order = list(postorder([header], lambda graph: _successors(graph, cycle)))
    return Loop(header, {graph: cycle[graph] for graph in reversed(order)})


def _successors(
    graph: GraphOp, among: Mapping[GraphOp, tuple[Bound, ...]]
) -> list[GraphOp]:
    return [jump.graph for jump in among[graph] if jump.graph in among]
