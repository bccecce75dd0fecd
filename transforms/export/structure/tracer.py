"""Traces calls: nodes in their order, and tail calls as the jumps of a flow graph."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import takewhile
from typing import Protocol, TypeGuard

import numpy as np
from xdsl.ir import Block, SSAValue

from ....dialect import (
    CallOp,
    GraphOp,
    NodeOp,
    SwitchLayerOp,
    SwitchOp,
    TupleGetItemOp,
)
from ....dialect.faults import Fault
from ....evaluator.errors import PrimitiveError
from ....evaluator.primitives.binary import floor_mod, greater_equal, less, logical_and
from ...analysis.calls import Calls
from ...analysis.control_flow import (
    Bound,
    Loop,
    as_branch,
    jumps,
    tail_call,
)
from ...analysis.digraphs import postorder
from .emitter import UNKNOWN_FUNCTION, Emitter
from .frame import Frame
from .joins import Arm, Join, Jump, Jumps, as_flag, was_taken
from .loops import While
from .values import Choice, Closure, Refusal, Traced, is_function, leaves

_BOOL, _INDEX = np.dtype(np.bool_), np.dtype(np.int64)

_MAX_NESTED_ARMS = 8
"""Further in, what follows a branch is put behind it, under a flag, and not inside."""

_MAX_COPIES = 64
"""A loop that can be entered at several graphs is traced once for each of them."""

MAX_NESTING = 48
"""Of loops, branches and calls that stay in one function. It bounds the recursion here,
and that of xDSL, which cannot print much deeper regions."""


class Functions(Protocol):
    """What the tracer needs to know of the whole module."""

    calls: Calls
    faults: list[Fault]

    def is_function(self, graph: GraphOp) -> bool: ...
    def loop_at(self, graph: GraphOp) -> Loop | None: ...
    def call(self, emitter: Emitter, graph: GraphOp, arguments: Traced) -> Traced: ...


class _FlowGraph:
    """The graphs that one call reaches by tail calls."""

    def __init__(self, entry: GraphOp, functions: Functions) -> None:
        def successors(graph: GraphOp) -> list[GraphOp]:
            targets = (jump.graph for jump in jumps(graph, functions.calls))
            return [target for target in targets if not functions.is_function(target)]

        order = list(postorder([entry], successors))[::-1]
        self._positions = {graph: position for position, graph in enumerate(order)}
        self.edges_into = Counter(
            target
            for graph in order
            for target in successors(graph)
            if self.rank(target) > self.rank(graph)
        )
        """Not counting the jumps back to the header of a loop."""
        self.heights: dict[GraphOp, int] = {}
        """The most jumps that can follow each graph, other than back to a header."""
        for graph in reversed(order):
            below = (self.heights.get(target, -1) for target in successors(graph))
            self.heights[graph] = 1 + max(below, default=-1)

    def rank(self, graph: GraphOp | None) -> int:
        """A graph comes after those that jump to it, and the return comes last."""
        return len(self._positions) if graph is None else self._positions[graph]


class Tracer:
    """Traces one call of `entry` in place, with all the graphs that it jumps to."""

    def __init__(
        self, emitter: Emitter, functions: Functions, entry: GraphOp, depth: int = 0
    ) -> None:
        self._emitter, self._functions = emitter, functions
        self._entry, self._flow = entry, _FlowGraph(entry, functions)
        self._depth, self._copies = depth, Counter[GraphOp]()

    def run(self, arguments: Traced) -> Traced:
        with self._nested():
            start: Jumps = {self._entry: Jump(arguments)}
            return self._advance(start, None, in_arm=False)[None].arguments

    @contextmanager
    def _nested(self) -> Generator[None]:
        if self._depth >= MAX_NESTING:
            raise Refusal(f"loops, branches and calls nest over {MAX_NESTING} deep")
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1

    def _advance(self, pending: Jumps, loop: Loop | None, *, in_arm: bool) -> Jumps:
        """Follows the jumps that stay within an iteration of `loop`.

        An arm follows only those to which no other path leads, so nothing is copied.
        """

        def may_follow(graph: GraphOp | None) -> TypeGuard[GraphOp]:
            if graph is None or (in_arm and self._depth > _MAX_NESTED_ARMS):
                return False
            if loop is not None and (graph is loop.header or graph not in loop.graphs):
                return False
            return not in_arm or is_complete(graph)

        def is_complete(graph: GraphOp) -> bool:
            return pending[graph].edges == self._flow.edges_into[graph]

        while ready := list(filter(may_follow, pending)):
            # Short paths first, so that few jumps are pending at any time.
            if complete := list(filter(is_complete, ready)):
                graph = min(complete, key=self._flow.heights.__getitem__)
            else:
                graph = min(ready, key=self._flow.rank)
            enter = partial(self._enter, graph, pending[graph].arguments, loop)
            if len(pending) == 1:
                pending = enter()
            else:
                flag = as_flag(self._emitter, was_taken(self._emitter, pending, graph))
                del pending[graph]
                pending = self._branch(flag, self._arm(enter, loop), pending.copy)
        return pending

    def _arm(
        self, start: Callable[[], Jumps], loop: Loop | None
    ) -> Callable[[], Jumps]:
        return lambda: self._advance(start(), loop, in_arm=True)

    def _enter(self, graph: GraphOp, arguments: Traced, around: Loop | None) -> Jumps:
        loop = around.inner.get(graph) if around else self._functions.loop_at(graph)
        if loop is None:
            return self._body(graph, arguments, around)

        def iterate(current: Traced) -> Jumps:
            with self._nested():
                return self._advance(
                    self._body(graph, current, loop), loop, in_arm=False
                )

        return While(self._emitter, loop).build(arguments, iterate)

    def _body(self, graph: GraphOp, arguments: Traced, loop: Loop | None) -> Jumps:
        """Traces the nodes of `graph`, up to its tail call if that is a jump."""
        assert isinstance(arguments, tuple)
        self._copies[graph] += 1
        if self._copies[graph] > _MAX_COPIES:
            raise Refusal("its loops can be entered at too many places")
        calls = self._functions.calls
        frame = Frame(self._emitter, calls.graphs)
        for argument, value in zip(graph.arguments, arguments, strict=True):
            frame.bind(argument, value)
        tail = tail_call(graph, calls) if jumps(graph, calls) else None
        for op in takewhile(lambda op: op is not tail, graph.block.ops):
            if isinstance(op, NodeOp):
                frame.bind(op.result, self._tried(op, frame))
        if tail is None:
            return {None: Jump(frame[graph.return_op.value])}

        def go(target: Bound) -> Jumps:
            passed = frame.all_of(target.arguments)
            if self._functions.is_function(target.graph):
                return {None: Jump(self._call(target.graph, passed))}
            return {target.graph: Jump(passed)}

        self._emitter.b.location = tail.location
        if (branch := as_branch(tail, calls.graphs)) is None:
            return go(jumps(graph, calls)[0])
        arms = [self._arm(partial(go, arm), loop) for arm in branch.arms]
        by_index = isinstance(branch.choice, SwitchLayerOp)
        return self._choose(frame[branch.selector], arms, by_index)

    def _tried(self, op: NodeOp, frame: Frame) -> Traced:
        """A refusal is noted, so that all can be listed at once."""
        self._emitter.b.location = op.location
        try:
            return self._value_of(op, frame)
        except (Refusal, PrimitiveError) as reason:
            self._functions.faults.append(Fault(str(reason), op))
            return self._emitter.stand_in(op.result.type)

    def _value_of(self, op: NodeOp, frame: Frame) -> Traced:
        if isinstance(op, CallOp):
            return self._call(frame[op.operands[0]], frame.all_of(op.operands[1:]))
        value = frame.value_of(op)
        is_choice = isinstance(op, SwitchOp | SwitchLayerOp | TupleGetItemOp)
        if is_choice and isinstance(value, Choice):
            options = value.options
            if not any(map(is_function, leaves(options))):
                return self._chosen(value, lambda option: option)
        return value

    def _call(self, callee: GraphOp | Traced, arguments: tuple[Traced, ...]) -> Traced:
        while isinstance(callee, Closure):
            callee, arguments = callee.target, (*callee.bound, *arguments)
        if isinstance(callee, Choice):
            return self._chosen(callee, lambda option: self._call(option, arguments))
        if not isinstance(callee, GraphOp):
            raise Refusal(UNKNOWN_FUNCTION)
        if callee.is_declaration:
            raise Refusal(f"it calls {callee.graph_name}, which the file does not hold")
        if len(arguments) != len(callee.arguments):
            raise Refusal(f"it gives {callee.graph_name} too many or too few arguments")
        if self._functions.is_function(callee):
            return self._functions.call(self._emitter, callee, arguments)
        return Tracer(self._emitter, self._functions, callee, self._depth).run(
            arguments
        )

    def _chosen(self, choice: Choice, use: Callable[[Traced], Traced]) -> Traced:
        """What `use` makes of the option that is chosen."""

        def arm(option: Traced) -> Jumps:
            return {None: Jump(use(option))}

        arms = [partial(arm, option) for option in choice.options]
        return self._choose(choice.selector, arms, choice.by_index)[None].arguments

    def _choose(
        self, selector: Traced, arms: Sequence[Callable[[], Jumps]], by_index: bool
    ) -> Jumps:
        """By a condition, or by an index with a binary search."""
        emitter = self._emitter
        if not by_index:
            return self._branch(emitter.number(selector, _BOOL), arms[0], arms[1])
        index = self._position(emitter.number(selector, _INDEX), len(arms))

        def search(low: int, high: int) -> Jumps:
            if high - low == 1:
                return arms[low]()
            middle = (low + high) // 2
            halves = partial(search, low, middle), partial(search, middle, high)
            return self._branch(emitter.b.apply(less, index, middle), *halves)

        return search(0, len(arms))

    def _position(self, index: SSAValue, count: int) -> SSAValue:
        """A negative index counts from the end. One out of range stops the run."""
        b = self._emitter.b
        limits = b.apply(greater_equal, index, -count), b.apply(less, index, count)
        message = f"an index is outside a tuple of {count}"
        self._emitter.require(b.apply(logical_and, *limits), message)
        return b.apply(floor_mod, index, count)

    def _branch(
        self, flag: SSAValue, then: Callable[[], Jumps], otherwise: Callable[[], Jumps]
    ) -> Jumps:
        emitter, arms = self._emitter, list[Arm]()
        location = emitter.b.location
        for trace in (then, otherwise):
            block, store = Block(), dict(emitter.store)
            with self._nested(), emitter.at(block, store):
                arms.append(Arm(block, store, trace()))
        emitter.b.location = location
        return Join(emitter, flag, *arms).finish(self._flow.rank)
