"""What `anf-dce` would remove, and why it keeps the rest."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ... import dialect as anf
from ...dialect.collector import paused_gc
from ...dialect.sources import Place
from ..analysis.flow import Flow
from ..analysis.flow_facts import USED, WHOLE
from ..analysis.program import (
    CALL,
    CLOSURE,
    DEPEND,
    OPAQUE,
    PARTIAL,
    READ,
    SWITCH,
    TUPLE,
    UPDATE_STATE,
    Program,
)
from .liveness import Liveness, analyse_liveness, return_chain
from .plan import make_plan


@dataclass(frozen=True)
class Chain:
    """Uses that keep a value alive: each step needs the next."""

    root: str
    """Why the first step is needed, such as `the result of main`."""
    steps: tuple[Place, ...]


@paused_gc()
def dead_nodes(module: ModuleOp) -> list[Operation]:
    """The nodes that `anf-dce` removes, in order, without constants and closures."""
    plan = make_plan(analyse_liveness(Program(module)))
    return [
        op
        for graph in anf.graphs_of(module).values()
        for op in graph.nodes()
        if op in plan.dead or graph in plan.dead
    ]


@paused_gc()
def why_live(module: ModuleOp, place: Place) -> Chain | None:
    """The shortest chain from a result or an effect to `place`; None if it is dead."""
    program = Program(module)
    liveness = analyse_liveness(program)
    flow = liveness.flow
    if isinstance(place, anf.ReturnOp):
        graph = next(g for g in program.graphs.values() if g.op is place.parent_op())
        goal = graph.result
    else:
        goal = next(v for v, other in enumerate(program.places) if other is place)
    if flow.flags[goal]:
        return _search(flow, dict(_roots(liveness)), goal)
    before = flow.flags.copy()
    make_plan(liveness)
    if not flow.flags[goal]:
        return None
    revived = (
        v for v in reversed(range(len(before))) if flow.flags[v] and not before[v]
    )
    reason = "a position that stays, and whose type has no placeholder"
    return _search(flow, {next(revived): reason}, goal) or Chain(reason, (place,))


def _roots(liveness: Liveness) -> Iterator[tuple[int, str]]:
    """Later ones take precedence."""
    flow, program = liveness.flow, liveness.flow.program
    for graph in flow.live_graphs:
        if effects := liveness.effects_of(graph):
            for node in return_chain(program, graph):
                yield node, "the order of effects"
        for node in effects:
            yield node, "a marked node" if program.is_marked(node) else "an effect"
    for root in program.roots:
        if root.op is not None:
            for capture in root.arguments[: root.op.capture_count]:
                yield capture, f"the signature of {root.op.graph_name}"
            yield root.result, f"the result of {root.op.graph_name}"


def _search(flow: Flow, roots: dict[int, str], goal: int) -> Chain | None:
    """Breadth first, where values that stand for no node or parameter cost nothing."""
    places = flow.program.places

    def place_of(value: int) -> Place | None:
        return places[value] if value < len(places) else None

    came_from: dict[int, int] = {}
    ordered = sorted(roots, key=lambda root: place_of(root) is not None)
    queue = deque((root, root) for root in ordered)
    while queue and goal not in came_from:
        value, user = queue.popleft()
        if value not in came_from:
            came_from[value] = user
            for needed in _needs(flow, value):
                push = queue.appendleft if place_of(needed) is None else queue.append
                push((needed, value))
    if goal not in came_from:
        return None
    path = [goal]
    while came_from[path[-1]] != path[-1]:
        path.append(came_from[path[-1]])
    steps = (place for place in map(place_of, reversed(path)) if place is not None)
    return Chain(roots[path[-1]], tuple(steps))


def _needs(flow: Flow, value: int) -> Iterator[int]:
    kind, operands, flags = flow.kinds[value], flow.operands[value], flow.flags[value]
    if flags & USED:
        yield from flow.inputs.get(value, ())
    callees = flow.callees.get(value, ())
    if (
        kind in (OPAQUE, READ, UPDATE_STATE)
        or (kind == TUPLE and flags & WHOLE)
        or min(callees, default=0) < 0
    ):
        yield from operands
    elif kind in (CALL, PARTIAL, SWITCH):
        yield operands[0]
    elif kind == DEPEND:
        yield operands[1]
    if kind in (CLOSURE, PARTIAL, CALL):
        # What escapes here may be called by anyone, who may use all of its result.
        escaping = callees if kind == CALL else flow.sources.get(value, ())
        yield from (
            flow.owners[source].result for source in escaping if source in flow.pinned
        )
