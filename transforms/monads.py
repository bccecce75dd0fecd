"""`anf-thread-state` and `anf-erase-state`: between the two orders of effects.

MindSpore runs effects in the order that the monads give. Other consumers, and the
interpreter, run them in the order of the block.
"""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from ..dialect import CallOp, GraphOp, NodeOp, PrimitiveOp, marker_of
from ..dialect.collector import paused_gc
from ..dialect.module import defined_graphs
from ..dialect.types import UMONAD
from ..evaluator.primitives.matching import definition_of
from .analysis.calls import Calls
from .analysis.effects import has_effect
from .dce import AnfDcePass
from .state.chains import monads_needed, monads_taken
from .state.erasure import erase_monads, find_states
from .state.reachability import keep_effects
from .state.threading import thread_graphs
from .symbols import GraphNames


@dataclass(frozen=True)
class AnfThreadStatePass(ModulePass):
    """Orders effects by monads, as their blocks order them, and loads Refs.

    A program whose effects all have their monads stays as it is. One in which only
    some do is first put through `anf-erase-state`.
    """

    name = "anf-thread-state"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        thread_state(op)


@dataclass(frozen=True)
class AnfEraseStatePass(ModulePass):
    """Removes monads, `Load`s and `UpdateState`s, and then what `anf-dce` finds dead.

    Effects stay, in the order of their blocks. A root keeps its signature.
    """

    name = "anf-erase-state"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        erase_state(op)


@paused_gc()
def erase_state(module: ModuleOp) -> None:
    """Does what `anf-erase-state` does. A program without state stays as it is."""
    graphs, calls = list(defined_graphs(module).values()), Calls(module)
    if states := find_states(graphs, calls):
        erase_monads(graphs, states, calls)
        AnfDcePass().apply(Context(), module)


@paused_gc()
def thread_state(module: ModuleOp) -> None:
    """Does what `anf-thread-state` does."""
    if _lacks_monads(module):
        erase_state(module)
        add_monads(module)


def add_monads(module: ModuleOp) -> None:
    """Threads state through a program in which no node takes a monad."""
    graphs, calls = list(defined_graphs(module).values()), Calls(module)
    targets: dict[NodeOp, list[GraphOp] | None] = {}
    for graph in graphs:
        for op in graph.block.ops:
            if isinstance(op, CallOp) and (found := calls.targets(op)):
                known = [target.graph for target in found]
                targets[op] = None if any(g.is_declaration for g in known) else known
            elif isinstance(op, NodeOp) and _has_unseen_effect(op, calls):
                targets[op] = None
    fixed = [
        graph
        for graph in graphs
        if calls.escapes(graph) or not all(map(targets.get, calls.callers(graph)))
    ]
    thread_graphs(graphs, targets, GraphNames.of(module), fixed=fixed)
    for graph in graphs:
        keep_effects(graph, _is_effectful_primitive)


def _lacks_monads(module: ModuleOp) -> bool:
    """Whether it has effects but no state, or one that should take a monad has none."""
    unordered = [op for op in module.walk() if monads_needed(op)]
    if not unordered:
        return False
    states = find_states(defined_graphs(module).values(), Calls(module))
    return not states or any(
        _always_takes_monad(op) and states.keys().isdisjoint(op.operands)
        for op in unordered
    )


def _always_takes_monad(op: Operation) -> bool:
    """MindSpore leaves some of the calls of Python that it adds itself without one."""
    monads, definition = monads_taken(op), definition_of(op)
    has_kernel = definition is not None and definition.kernel is not None
    return UMONAD in monads or (bool(monads) and has_kernel)


def _has_unseen_effect(op: NodeOp, calls: Calls) -> bool:
    """A call of an unknown function, or a primitive that is given an impure one."""
    if isinstance(op, PrimitiveOp):
        return calls.has_effect(op) and not has_effect(op) and marker_of(op) is None
    return isinstance(op, CallOp) and calls.has_effect(op)


def _is_effectful_primitive(op: Operation) -> bool:
    return isinstance(op, PrimitiveOp) and has_effect(op)
