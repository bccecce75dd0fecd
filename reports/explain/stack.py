"""The calls that were in progress when a compilation failed, and their values.

The file marks each call with its depth. A loop is a recursive call, so a node may be on
the stack many times, but it keeps only its last mark, and its graph is printed once,
with the types of the first round.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import BlockArgument, Operation, SSAValue

from ...dialect import (
    CallOp,
    ClosureOp,
    GraphOp,
    PartialOp,
    Provenance,
    RefType,
    SourceLine,
    SwitchOp,
    UnknownType,
    marker_of,
)
from ...dialect.dtypes import DTYPE_BY_TYPE
from ...dialect.names import looked_up, place_of
from ...dialect.sources import graph_of, is_library
from ...dialect.types import DictType, StringType, as_tensor, element_types
from ...printer.wiring import Wiring, call_stack

MAX_REBUILT_FRAMES = 2_000
"""MindSpore gives up at a depth of 1,000. Past this, a loop's rounds stay unknown."""


class Value(NamedTuple):
    """A node or a parameter, in one run of its graph."""

    ssa: SSAValue
    frame: Frame

    @property
    def op(self) -> Operation | None:
        return self.ssa.owner if isinstance(self.ssa.owner, Operation) else None

    @property
    def operands(self) -> list[Value]:
        return [] if self.op is None else [*map(self.frame.value, self.op.operands)]

    @property
    def argument(self) -> Value | None:
        """What the caller passed for it, if it is a parameter and the file tells."""
        graph, arguments = self.frame.graph, self.frame.arguments
        if not isinstance(self.ssa, BlockArgument) or graph_of(self.ssa) is not graph:
            return None
        index = self.ssa.index - graph.capture_count
        return arguments[index] if 0 <= index < len(arguments) else None

    @property
    def passed(self) -> Value:
        """The same value, in the outermost caller that has it."""
        value = self
        while (argument := value.argument) is not None:
            value = argument
        return value

    @property
    def is_untyped(self) -> bool:
        return isinstance(self.ssa.type, UnknownType)

    @property
    def is_data(self) -> bool:
        """Whether it is a tensor, a number, a string or a container."""
        type = self.ssa.type
        return (
            type in DTYPE_BY_TYPE
            or isinstance(type, RefType | DictType | StringType)
            or as_tensor(type) is not None
            or element_types(type) is not None
        )


class Frame:
    """One run of a graph, stopped at the node `op`."""

    def __init__(
        self, op: Operation, graph: GraphOp, caller: Frame | None, wiring: Wiring
    ) -> None:
        self.op, self.graph, self.caller, self._wiring = op, graph, caller, wiring
        outer = {} if caller is None else caller.latest
        self.latest: dict[GraphOp, Frame] = {**outer, graph: self}
        """The run of each graph whose values this one sees as free variables."""
        self.round: int = outer[graph].round + 1 if graph in outer else 0
        """How many runs of its graph are further out. The file types only the first."""
        self.arguments: Sequence[Value] = ()
        """One for each parameter, or none if the file does not tell."""

    def value(self, ssa: SSAValue) -> Value:
        """What `ssa` is here. A free variable belongs to the frame that made it."""
        ssa = self._wiring.origin(ssa)
        graph = graph_of(place_of(ssa))
        return Value(ssa, self.latest.get(graph or self.graph, self))

    @property
    def node(self) -> Value:
        """The value that it is computing."""
        return self.value((*self.op.results, *self.op.operands)[0])

    @cached_property
    def line(self) -> SourceLine | None:
        return Provenance.of(self.op.location).source

    @cached_property
    def is_users(self) -> bool:
        """Whether it stands at a line of the user's own, which is its own line too.

        MindSpore gives the nodes of an operator's implementation, and those that only
        go on after a branch, the line of an outer call.
        """
        line, head = self.line, self.graph.provenance.source
        if line is None or is_library(line.file) or (head and head.file != line.file):
            return False
        *_, first = (f for f in self.outwards() if str(f.line) == str(line))
        # Two cells of one class may be nested, each with a graph of the same function.
        is_nested = head is not None and head == first.graph.provenance.source
        return first.op is self.op or (is_nested and self.is_function)

    @property
    def is_function(self) -> bool:
        """Whether it runs a whole function, and not a branch or the rest of one."""
        return self.graph.graph_name[:1].isascii() and "↓" not in self.graph.graph_name

    def outwards(self) -> list[Frame]:
        """This frame, then its callers."""
        frames: list[Frame] = [self]
        while (caller := frames[-1].caller) is not None:
            frames.append(caller)
        return frames

    def enter(self, op: Operation, graph: GraphOp, given: Sequence[Value]) -> Frame:
        """The frame of a call from here. `given` must fit, as frames may be hidden."""
        frame = Frame(op, graph, self, self._wiring)
        if len(given) == len(graph.parameters) and all(
            map(_may_be_same, given, map(frame.value, graph.parameters))
        ):
            frame.arguments = given
        return frame

    def resume(self, op: Operation, owner: Frame) -> Frame:
        """The frame of a call whose callee waits for `op`, a free variable of it."""
        frame = Frame(op, owner.graph, self, self._wiring)
        frame.latest, frame.round = self.latest, owner.round
        return frame

    def branches(self, call: Value) -> list[Frame]:
        """What `call` chooses between, if it calls a switch: each at its return."""
        if not is_branch(call):
            return []
        graphs = self._wiring.graphs
        return [
            self.enter(graph.return_op, graph, given)
            for symbol, given in _targets(call)
            if symbol is not None and not (graph := graphs[symbol]).is_declaration
        ]


def frames_of(module: ModuleOp) -> list[Frame]:
    """The outermost first, with those of the earlier rounds of loops."""
    wiring = Wiring(module)
    frames: list[Frame] = []
    called: set[str | None] = set()
    for op in _with_earlier_rounds(call_stack(module)):
        if (graph := graph_of(op)) is None:
            continue
        if not frames:
            frames.append(Frame(op, graph, None, wiring))
            continue
        frame = _next_frame(frames[-1], op, graph)
        if graph.symbol in called:  # Even if no frame of the earlier run is left.
            frame.round = max(frame.round, int(frame.latest[graph] is frame))
        if _called(frames[-1].op) != graph.symbol:
            called.add(_called(frames[-1].op))
        frames.append(frame)
    return frames


def is_branch(value: Value) -> bool:
    """Whether it calls a switch."""
    return isinstance(value.op, CallOp) and isinstance(value.operands[0].op, SwitchOp)


def receiver_of(call: Value) -> Value | None:
    """`x`, if `call` is `x.method(...)`."""
    if not isinstance(call.op, CallOp):
        return None
    callee = call.operands[0].passed
    is_lookup = callee.op is not None and looked_up(callee.op)
    return callee.operands[0] if is_lookup and callee.operands[0].is_data else None


def _targets(call: Value) -> list[tuple[str | None, list[Value]]]:
    """Each graph that `call` may enter (its symbol, if known), and its arguments."""
    if not isinstance(call.op, CallOp):
        return [(None, call.operands)]
    callee, *arguments = call.operands
    if (receiver := receiver_of(call)) is not None:
        return [(None, [receiver, *arguments])]
    targets: list[tuple[str | None, list[Value]]] = []
    for function in callee.operands[1:] if is_branch(call) else [callee]:
        function, bound = function.passed, list[Value]()
        if isinstance(function.op, PartialOp):
            function, *bound = function.operands
        closure = function.passed.op
        symbol = closure.symbol if isinstance(closure, ClosureOp) else None
        targets.append((symbol, [*bound, *arguments]))
    return targets


def _next_frame(caller: Frame, op: Operation, graph: GraphOp) -> Frame:
    for symbol, given in _targets(caller.node):
        if symbol in (None, graph.symbol):
            return caller.enter(op, graph, given)
    if graph in caller.latest:
        return caller.resume(op, caller.latest[graph])
    return caller.enter(op, graph, ())


def _may_be_same(a: Value, b: Value) -> bool:
    return a.ssa.type == b.ssa.type or any(
        value.is_untyped or value.frame.round for value in (a, b)
    )


def _depth(op: Operation) -> int:
    return marker_of(op) or 0


def _called(op: Operation) -> str | None:
    callee = op.callee.owner if isinstance(op, CallOp) else None
    return callee.symbol if isinstance(callee, ClosureOp) else None


def _with_earlier_rounds(marked: list[Operation]) -> list[Operation]:
    """Fills the gap that a loop leaves in the marks, where whole rounds fit into it.

        2  call loop(0, x)            the entry
           ...                        the gap
        8  call loop(i + 1, y)        the end of the round before
        9  call switch(i < n, ...)    the start of this round
        10 y = cell(x)

    A round is the frames 9 and 8, so the gap is 9, 8, 9, 8, 9.
    """
    ops: list[Operation] = []
    for index, op in enumerate(marked):
        gap = _depth(op) - _depth(marked[index - 1]) - 1 if index else 0
        if 0 < gap <= MAX_REBUILT_FRAMES - len(ops):
            start, end = _round(_called(marked[index - 1]), marked[index:])
            if start and (gap - len(start)) % len(start + end) == 0:
                ops += (start + end) * (gap // len(start + end)) + start
        ops.append(op)
    return ops


def _round(
    header: str | None, later: list[Operation]
) -> tuple[list[Operation], list[Operation]]:
    """The frames of a round that the current one has reached, and the others."""
    back_edges = (i for i, op in enumerate(later) if header and _called(op) == header)
    if (back_edge := next(back_edges, None)) is None:
        return [], []
    end, current = later[: back_edge + 1], later[back_edge + 1 :]
    graphs = [graph_of(op) for op in current]
    if graph_of(end[0]) not in graphs:
        return [], []
    start = current[: graphs.index(graph_of(end[0]))]
    whole = end + start
    has_gaps = _depth(whole[-1]) - _depth(whole[0]) + 1 != len(whole)
    return ([], []) if has_gaps else (start, end)
