"""Makes the data flow say what the order of the block says, as `auto_monad` does.

    @f(%w, %x) {                @f(%w, %x, %u) {
      Assign(%w, %x)              %a = Assign(%w, %x, %u)
                                  %u1 = update_state(%u, %a)
                                  %v = load(%w, %u1)
      %y = Neg(%w)        ->      %y = Neg(%v)
                                  %u2 = update_state(%u1, %y)
      return %x                   return depend(%x, %u2)
    }                           }

A graph with effects, its own or its callees', takes the monads last. One whose
signature is fixed starts from the monad constants instead.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TypeAlias, cast

from xdsl.ir import Attribute, Block, Operation, Region
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialect import (
    CallOp,
    ClosureOp,
    GraphOp,
    NodeOp,
    PrimitiveOp,
    ReturnOp,
)
from ...dialect.types import FUNC, IOMONAD, UMONAD
from ..analysis.effects import has_effect, unwrapped_definition
from ..symbols import GraphNames
from .body import BodyThreader
from .chains import MONADS, first_state, monads_needed
from .reads import RefReads
from .splicing import splice

Targets: TypeAlias = Mapping[NodeOp, Sequence[GraphOp] | None]
"""The graphs that each call may reach, or None if they are not all known.

A primitive that may call a function which it is given counts as a call too.
"""

_Monads: TypeAlias = defaultdict[GraphOp, set[Attribute]]


def thread_graphs(
    graphs: Collection[GraphOp],
    calls: Targets,
    names: GraphNames,
    rewriter: PatternRewriter | None = None,
    fixed: Collection[GraphOp] = (),
) -> None:
    """Threads state through `graphs`, which have none, and through the `calls` of them.

    The `fixed` graphs have callers that are not known, so they keep their signatures.
    """
    callers = defaultdict[GraphOp, list[NodeOp]](list)
    for call, targets in calls.items():
        for target in targets or ():
            callers[target].append(call)
    reads = RefReads()
    monads = _monads_by_graph(graphs, calls, callers, reads)
    ordered = [graph for graph in graphs if monads[graph]]
    if not ordered:
        return
    fixed = _sharing_calls_with(
        [*fixed, *(g for g in graphs if g.weights)], calls, callers
    )

    needs: dict[NodeOp, Sequence[Attribute]] = {}
    opaque: set[Operation] = set()
    for call, targets in calls.items():
        needs[call] = MONADS if targets is None else _in_order(monads, targets)
        if targets is None or not fixed.isdisjoint(targets):
            opaque.add(call)
    called_roots = [g for g in ordered if g.is_public and callers[g] and g not in fixed]
    for graph in ordered:
        if not graph.is_declaration:
            takes = graph not in fixed and (not graph.is_public or bool(callers[graph]))
            body = BodyThreader(
                graph, _in_order(monads, [graph]), takes, reads, rewriter
            )
            body.thread(needs, opaque)
    inside = set(graphs)
    for call, needed in needs.items():
        if needed and call.parent_op() not in inside:
            splice(call, needed, rewriter)
    _keep_signatures({g: _in_order(monads, [g]) for g in called_roots}, graphs, names)


def _in_order(monads: _Monads, graphs: Iterable[GraphOp]) -> list[Attribute]:
    return [m for m in MONADS if any(m in monads[graph] for graph in graphs)]


def _monads_by_graph(
    graphs: Collection[GraphOp],
    calls: Targets,
    callers: Mapping[GraphOp, list[NodeOp]],
    reads: RefReads,
) -> _Monads:
    """A graph needs what its callees need, and what any that shares a call needs."""
    monads: _Monads = defaultdict(set)
    pure: set[int] = set()
    for graph in graphs:
        if graph.is_declaration:
            monads[graph].add(IOMONAD)
            continue
        primitives = (op for op in graph.block.ops if type(op) is PrimitiveOp)
        # Most nodes share their primitive with others, and few primitives have effects.
        for op in primitives:
            if id(primitive := op.properties["prim"]) not in pure:
                monads[graph].update(needed := monads_needed(op))
                if not needed and not _depends_on_operands(op):
                    pure.add(id(primitive))
    for call, targets in calls.items():
        if targets is None:
            monads[cast(GraphOp, call.parent_op())].update(MONADS)
    if any(UMONAD in needed for needed in monads.values()):
        for graph in graphs:
            if any(map(reads.of, graph.body.walk())):
                monads[graph].add(UMONAD)
    work = [(graph, monad) for graph in graphs for monad in monads[graph]]
    seen: set[tuple[NodeOp, Attribute]] = set()
    while work:
        callee, monad = work.pop()
        for call in callers.get(callee, ()):
            if (call, monad) not in seen:
                seen.add((call, monad))
                for graph in (cast(GraphOp, call.parent_op()), *(calls[call] or ())):
                    if monad not in monads[graph]:
                        monads[graph].add(monad)
                        work.append((graph, monad))
    return monads


def _depends_on_operands(op: PrimitiveOp) -> bool:
    """Whether another application of its primitive may differ in needing monads."""
    definition = unwrapped_definition(op.prim)
    return has_effect(op) or (definition is not None and bool(definition.may_write))


def _sharing_calls_with(
    graphs: list[GraphOp], calls: Targets, callers: Mapping[GraphOp, list[NodeOp]]
) -> set[GraphOp]:
    """The arms of a switch share one call, so they share a signature."""
    found, seen = set(graphs), set[NodeOp]()
    while graphs:
        for call in callers.get(graphs.pop(), ()):
            if call not in seen:
                seen.add(call)
                graphs += (more := set(calls[call] or ()) - found)
                found |= more
    return found


def _keep_signatures(
    roots: Mapping[GraphOp, Sequence[Attribute]],
    graphs: Iterable[GraphOp],
    names: GraphNames,
) -> None:
    """Moves the body of each root that has callers into a private graph, for them."""
    moved = {
        root.symbol: _move_body(root, monads, names) for root, monads in roots.items()
    }
    for graph in (*graphs, *moved.values()) if moved else ():
        for op in graph.body.walk():
            if isinstance(op, ClosureOp) and op.symbol in moved:
                op.graph = moved[op.symbol].reference


def _move_body(
    root: GraphOp, monads: Sequence[Attribute], names: GraphNames
) -> GraphOp:
    body, location = root.body.detach_block(0), root.location
    name = names.fresh(f"{root.graph_name}.ordered")
    inner = GraphOp(name, Region(body), public=False, location=location)
    Rewriter.insert_op(inner, InsertPoint.after(root))
    parameters = body.args[: -len(monads)]
    root.body.add_block(block := Block(arg_types=[p.type for p in parameters]))
    for old, new in zip(parameters, block.args, strict=True):
        new.name_hint, new.location = old.name_hint, old.location
    callee = ClosureOp(inner.reference, (), FUNC, location=location)
    states = [first_state(monad) for monad in monads]
    type = inner.return_op.value.type
    call = CallOp(callee, [*block.args, *states], type, location=location)
    block.add_ops([callee, *states, call, ReturnOp(call, location=location)])
    return inner
