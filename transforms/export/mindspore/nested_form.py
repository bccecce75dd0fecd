"""A module in the form that MindSpore keeps its graphs in, and so writes them in.

There a graph has no captures and no list of nodes. It names the values of the graphs
around it, and consists of what its return reaches. Two things cannot be said so:

    a capture that closures bind to different values
        anf.closure @f[%a]              anf.partial(anf.closure @f, %a)
        anf.closure @f[%b]        ->    anf.partial(anf.closure @f, %b)

    an effect that nothing uses
        %p = Print(%x)                  %p = Print(%x)
        return %y                 ->    return depend(%y, %p)
"""

from collections.abc import Iterable
from functools import cache
from typing import cast

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, BlockArgument, Operation, SSAValue

from ....dialect import (
    CallOp,
    ClosureOp,
    ConstantOp,
    Fault,
    FaultError,
    GraphOp,
    NodeOp,
    ReturnOp,
    graphs_of,
    marker_of,
)
from ....dialect.collector import paused_gc
from ....dialect.internals import operands_of
from ....dialect.module import copy_of, defined_graphs
from ....dialect.weights import constant_weights
from ...analysis.calls import Calls
from ...analysis.effects import has_effect
from ...analysis.free_variables import find_origins
from ...closures import captures_to_partials
from ...state.reachability import attach_to_result, touches_state
from .weights import thaw_weights


class NestedForm:
    """`module` must verify, and is never changed.

    The nodes in `keep` are brought within reach even if they are unused, as effects
    are. Raises `FaultError` if the module holds an op of another dialect.
    """

    module: ModuleOp
    """The given module, or a copy if it needed rewriting."""
    origins: dict[SSAValue, SSAValue]
    """The free variable that each capture stands for."""
    reached: set[SSAValue]
    """What some return reaches, if only as a free variable."""

    @paused_gc()
    def __init__(self, module: ModuleOp, keep: Iterable[Operation] = ()) -> None:
        require_only_graphs(module)
        self.module = self._given = module
        self._copies: dict[SSAValue, SSAValue] = {}
        if any(constant_weights(module)):
            self._copy_once()
            thaw_weights(self.module)
        self._lift_varying_captures()
        self._attach_effects(keep)

    def counterpart(self, op: Operation) -> Operation:
        """What a node or return of the given module is in `self.module`."""
        if op.results:
            return cast(Operation, self._copy_of(op.results[0]).owner)
        return graphs_of(self.module)[cast(GraphOp, op.parent_op()).symbol].return_op

    def pin_effects(self, graphs: Iterable[GraphOp]) -> None:
        """Makes each return reach its graph's effects in the order of the block."""
        symbols = [graph.symbol for graph in graphs]
        self._copy_once()
        for graph in map(graphs_of(self.module).__getitem__, symbols):
            attach_to_result(graph, [next(filter(touches_state, graph.nodes()))])
        self._find_reached()

    def _find_reached(self) -> None:
        self.origins, _ = find_origins(self.module)
        self.reached = _reached_values(self.module, self.origins)

    def _copy_of(self, value: SSAValue) -> SSAValue:
        return self._copies.get(value, value)

    def _copy_once(self) -> None:
        if self.module is self._given:
            self.module = copy_of(self._given, self._copies)

    def _lift_varying_captures(self) -> None:
        self.origins, varying = find_origins(self.module)
        while varying:
            self._copy_once()
            captures_to_partials(self.module, set(map(self._copy_of, varying)))
            self.origins, varying = find_origins(self.module)

    def _attach_effects(self, keep: Iterable[Operation]) -> None:
        self.reached = _reached_values(self.module, self.origins)
        if lost := self._lost_effects(set(map(self.counterpart, keep))):
            self._copy_once()
            for nodes in lost:
                copies = [self.counterpart(op) for op in nodes]
                attach_to_result(cast(GraphOp, copies[0].parent_op()), copies)
            self._find_reached()

    def _lost_effects(self, keep: set[Operation]) -> list[list[Operation]]:
        """For each graph that has any, the nodes out of reach that must be written."""
        unreached = [
            [op for op in graph.ops() if self._is_unreached_node(op)]
            for graph in defined_graphs(self.module).values()
        ]
        has_calls = any(isinstance(op, CallOp) for ops in unreached for op in ops)
        must_run = Calls(self.module).has_effect if has_calls else has_effect
        keep |= {op for ops in unreached for op in ops if marker_of(op) is not None}
        lost = ([op for op in ops if op in keep or must_run(op)] for ops in unreached)
        return [nodes for nodes in lost if nodes]

    def _is_unreached_node(self, op: Operation) -> bool:
        return (
            bool(op.results)
            and self.reached.isdisjoint(op.results)
            and not isinstance(op, ConstantOp | ClosureOp)
        )


def _reached_values(
    module: ModuleOp, origins: dict[SSAValue, SSAValue]
) -> set[SSAValue]:
    """What the returns reach. A closure reaches only the captures that are in use."""
    graphs, defined = graphs_of(module), defined_graphs(module).values()
    reached = set[SSAValue]()
    closures: dict[Block, list[ClosureOp]] = {graph.block: [] for graph in defined}
    stack: list[SSAValue] = [graph.return_op.value for graph in defined]
    while stack:
        if (value := stack.pop()) in reached:
            continue
        reached.add(value)
        owner = value.owner
        if type(owner) is Block:
            if (origin := origins.get(value)) is not None:
                index = cast(BlockArgument, value).index
                stack += (origin, *(c.operands[index] for c in closures[owner]))
        elif type(owner) is not ClosureOp:
            stack += operands_of(cast(Operation, owner))
        elif operands_of(owner):
            graph = graphs[owner.symbol]
            closures[graph.block].append(owner)
            pairs = zip(owner.operands, graph.arguments, strict=False)
            stack += (bound for bound, capture in pairs if capture in reached)
    return reached


@cache
def _is_node_or_return(op: type[Operation]) -> bool:
    return issubclass(op, NodeOp | ReturnOp)


def require_only_graphs(module: ModuleOp) -> None:
    for top in module.ops:
        inner = top.ops() if isinstance(top, GraphOp) else (top,)
        for op in inner:
            if op is top or not _is_node_or_return(type(op)):
                message = (
                    f"{op.name} is not a graph or a node; convert-to-anf lowers it"
                )
                raise FaultError(Fault(message, None if op is top else op))
