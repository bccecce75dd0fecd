"""Makes the data flow say what the order of the block says, as `auto_monad` does.

    @f(%w, %x) {                @f(%w, %x, %u) {
      Assign(%w, %x)              %a = Assign(%w, %x, %u)
                                  %u1 = update_state(%u, %a)
                                  %v = load(%w, %u1)
      %y = Neg(%w)        ->      %y = Neg(%v)
                                  %u2 = update_state(%u1, %v)
      return %y                   return depend(%y, %u2)
    }                           }

A graph with effects, its own or its callees', takes the monads last. One whose
signature is fixed starts from the monad constants instead.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TypeAlias, cast

from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialect import (
    CallOp,
    ClosureOp,
    DependOp,
    GraphOp,
    LoadOp,
    MakeTupleOp,
    NodeOp,
    PrimitiveOp,
    RefType,
    ReturnOp,
    SwitchOp,
)
from ...dialect.types import FUNC, IOMONAD, UMONAD, sequence_type
from ..analysis.effects import definition_of
from ..symbols import GraphNames
from .chains import (
    MONADS,
    first_state,
    insert,
    monad_name,
    monads_needed,
    splice,
    update_state,
)

Targets: TypeAlias = Mapping[CallOp, Sequence[GraphOp] | None]
"""The graphs that each call may reach, or None if they are not all known."""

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
    callers = defaultdict[GraphOp, list[CallOp]](list)
    for call, targets in calls.items():
        for target in targets or ():
            callers[target].append(call)
    monads = _monads_by_graph(graphs, calls, callers)
    ordered = [graph for graph in graphs if monads[graph]]
    if not ordered:
        return
    fixed = _sharing_calls_with(
        [*fixed, *(g for g in graphs if g.weights)], calls, callers
    )

    needs: dict[Operation, Sequence[Attribute]] = {}
    opaque: set[Operation] = set()
    for call, targets in calls.items():
        needs[call] = MONADS if targets is None else _in_order(monads, targets)
        if targets is None or not fixed.isdisjoint(targets):
            opaque.add(call)
    called_roots = [g for g in ordered if g.is_public and callers[g] and g not in fixed]
    for graph in ordered:
        if not graph.is_declaration:
            takes = graph not in fixed and (not graph.is_public or bool(callers[graph]))
            body = _Body(graph, _in_order(monads, [graph]), takes, rewriter)
            body.thread(needs, opaque)
    inside = set(graphs)
    for call, needed in needs.items():
        if needed and call.parent_op() not in inside:
            splice(cast(CallOp, call), needed, rewriter)
    _keep_signatures({g: _in_order(monads, [g]) for g in called_roots}, graphs, names)


def _in_order(monads: _Monads, graphs: Iterable[GraphOp]) -> list[Attribute]:
    return [m for m in MONADS if any(m in monads[graph] for graph in graphs)]


def _monads_by_graph(
    graphs: Collection[GraphOp], calls: Targets, callers: Mapping[GraphOp, list[CallOp]]
) -> _Monads:
    """A graph needs what its callees need, and what any that shares a call needs."""
    monads: _Monads = defaultdict(set)
    for graph in graphs:
        if graph.is_declaration:
            monads[graph].add(IOMONAD)
            continue
        for op in graph.block.ops:
            is_unknown_call = isinstance(op, CallOp) and calls.get(op, ()) is None
            monads[graph].update(MONADS if is_unknown_call else monads_needed(op))
    if any(UMONAD in needed for needed in monads.values()):
        for graph in graphs:
            if any(map(_refs_read, graph.body.ops if graph.body.blocks else ())):
                monads[graph].add(UMONAD)
    work = [(graph, monad) for graph in graphs for monad in monads[graph]]
    seen: set[tuple[CallOp, Attribute]] = set()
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


def _sharing_calls_with(
    graphs: list[GraphOp], calls: Targets, callers: Mapping[GraphOp, list[CallOp]]
) -> set[GraphOp]:
    """The arms of a switch share one call, so they share a signature."""
    found, seen = set(graphs), set[CallOp]()
    while graphs:
        for call in callers.get(graphs.pop(), ()):
            if call not in seen:
                seen.add(call)
                graphs += (more := set(calls[call] or ()) - found)
                found |= more
    return found


def _holds_ref(value: SSAValue) -> bool:
    parts = value.owner.operands if isinstance(value.owner, MakeTupleOp) else (value,)
    return any(isinstance(part.type, RefType) for part in parts)


def _refs_read(op: Operation) -> list[int]:
    """The operands of which `op` takes the present value, and not the Ref itself."""
    if isinstance(op, SwitchOp):
        return [0] if _holds_ref(op.condition) else []
    if not isinstance(op, PrimitiveOp):
        return []
    refs = [index for index, value in enumerate(op.operands) if _holds_ref(value)]
    if not refs:
        return []
    definition = definition_of(op.prim)
    is_unknown = definition is None or definition.kernel is None
    if is_unknown and UMONAD in monads_needed(op):
        return []  # It may write any of them.
    if definition is None:
        return refs
    if definition.raw or definition.view:
        return []
    return [i for i in refs if i not in (*definition.writes, *definition.may_write)]


class _Body:
    """Walks down one graph with the latest state of each of its monads."""

    def __init__(
        self,
        graph: GraphOp,
        monads: Sequence[Attribute],
        takes_monads: bool,
        rewriter: PatternRewriter | None,
    ) -> None:
        self._block, self._rewriter = graph.block, rewriter
        self._states: dict[Attribute, SSAValue] = {}
        self._pending: dict[Attribute, list[NodeOp]] = {monad: [] for monad in monads}
        """The effects and loads that the latest state does not follow yet."""
        for monad in monads if takes_monads else ():
            state = self._block.insert_arg(monad, len(self._block.args))
            state.name_hint = monad_name(monad)
            self._states[monad] = state

    def thread(
        self, calls: Mapping[Operation, Sequence[Attribute]], opaque: set[Operation]
    ) -> None:
        """An `opaque` call cannot be given monads, so its callee waits for them."""
        for op in list(self._block.ops):
            if isinstance(op, ReturnOp):
                self._finish(op)
                continue
            needed = calls.get(op) or monads_needed(op)
            if UMONAD in self._pending:
                for index in _refs_read(op):
                    op.operands[index] = self._load(op.operands[index], op)
            for monad in needed:
                state = self._state_before(op, monad)
                if op in opaque:
                    op.operands[0] = self._depend(op.operands[0], state, op)
                else:
                    op.operands = [*op.operands, state]
                self._pending[monad].append(cast(NodeOp, op))

    def _insert(self, node: NodeOp, before: Operation) -> SSAValue:
        return insert(node, InsertPoint.before(before), self._rewriter)

    def _depend(self, value: SSAValue, state: SSAValue, before: Operation) -> SSAValue:
        depend = DependOp([value, state], value.type, location=before.location)
        return self._insert(depend, before)

    def _state_before(self, op: Operation, monad: Attribute) -> SSAValue:
        state = self._states.get(monad) or self._insert(first_state(monad), op)
        if pending := self._pending[monad]:
            if len(pending) > 1:
                type = sequence_type(node.result.type for node in pending)
                self._insert(loads := MakeTupleOp(pending, type), op)
                pending = [loads]
            state = self._insert(update_state(state, pending), op)
        self._states[monad], self._pending[monad] = state, []
        return state

    def _load(self, value: SSAValue, user: Operation) -> SSAValue:
        if isinstance(source := value.owner, MakeTupleOp):
            loaded = [
                self._load(x, user) if isinstance(x.type, RefType) else x
                for x in source.operands
            ]
            type = sequence_type((x.type for x in loaded), source.is_list)
            rebuilt = MakeTupleOp(loaded, type, primitive=source.primitive)
            return self._insert(rebuilt, user)
        # Loads between two writes share a state, as their order does not matter.
        pending = self._pending[UMONAD]
        if pending and isinstance(pending[0], LoadOp):
            state = self._states[UMONAD]
        else:
            state = self._state_before(user, UMONAD)
        tensor = cast(RefType, value.type).tensor
        load = LoadOp([value, state], tensor, location=user.location)
        self._pending[UMONAD].append(load)
        return self._insert(load, user)

    def _finish(self, end: ReturnOp) -> None:
        result = end.value
        for monad, pending in list(self._pending.items()):
            # The last effect need not wait for itself, so a tail call stays one.
            if pending and pending != [result.owner]:
                state = self._state_before(end, monad)
                end.operands = [self._depend(end.value, state, end)]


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
