"""Graphs as inference sees them: one instance for each kind of arguments."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count

from xdsl.ir import Operation, SSAValue

from ...dialect.graph import GraphOp
from ...dialect.nodes import NodeOp
from ...dialect.primitive import PrimitiveAttr
from ..abstract import Abstract, Target
from ..abstract.abstraction import declared_arguments
from .do_signature import precision_of

Arguments = tuple[Abstract, ...]


@dataclass(slots=True, eq=False)
class Node:
    op: NodeOp
    operands: list[int]
    """Indexes into an instance's `values`."""
    declared: Abstract


class Body:
    """A graph's values, numbered: its arguments, then its nodes."""

    def __init__(
        self, graph: GraphOp, declared: Callable[[SSAValue], Abstract]
    ) -> None:
        self.graph = graph
        self.precision = precision_of(graph)
        self.arguments = tuple(declared_arguments(graph))
        self.numbers: dict[SSAValue, int] = {v: v.index for v in graph.arguments}
        self.nodes: list[Node] = []
        for op in graph.block.ops:
            if isinstance(op, NodeOp):
                operands = [self.numbers[operand] for operand in op.operands]
                self.numbers[op.result] = len(self.numbers)
                self.nodes.append(Node(op, operands, declared(op.result)))
        self.result = self.numbers[graph.return_op.value]
        self.instances: dict[Arguments, Instance] = {}
        self.general: Instance | None = None
        """Takes every call that gets no instance of its own."""
        self.active: list[Instance] = []
        """The instances whose evaluation has begun and not ended."""

    def all_instances(self) -> list[Instance]:
        return [*self.instances.values(), *([self.general] if self.general else [])]


@dataclass(slots=True, eq=False)
class Instance:
    """A graph with its arguments. None is the value of what has not been reached."""

    body: Body
    arguments: Arguments
    caller: tuple[Instance, Operation] | None
    rank: int = 0
    """How many instances of its graph led to it."""
    merged: bool = False
    """Whether it may stand for unrelated calls, whose functions then seem to clash."""
    values: list[Abstract | None] = field(default_factory=list[Abstract | None])
    result: Abstract | None = None
    readers: dict[Instance, None] = field(default_factory=lambda: {})
    """Those to evaluate again when the result changes."""
    calls: dict[tuple[Node, Target], tuple[Arguments, Instance]] = field(
        default_factory=lambda: {}
    )
    bindings: dict[tuple[Node, Target | None], Binding] = field(
        default_factory=lambda: {}
    )
    stale: bool = True
    running: bool = False
    recursive: bool = False
    escaped: bool = False
    changes: int = 0

    def call_chain(self) -> list[Operation]:
        """The calls that first led here, the innermost first."""
        calls: list[Operation] = []
        link = self.caller
        while link is not None:
            calls.append(link[1])
            link = link[0].caller
        return calls


_serials = count()


@dataclass(slots=True, eq=False)
class Binding(Target):
    """A closure or a partial, known by the node and the instance that make it.

    So a function that wraps its own earlier self is finite: `bound` grows in place.
    """

    callee: GraphOp | PrimitiveAttr
    bound: Arguments
    readers: dict[Instance, None] = field(default_factory=dict[Instance, None])
    escaped: bool = False
    changes: int = 0
    serial: int = field(default_factory=lambda: next(_serials))
