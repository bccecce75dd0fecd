"""Takes the monads out of a graph, and leaves the order of its block to speak for them.

    %old = load(%w, %u)
    %u1 = update_state(%u, %old)            %old = TensorMove(%w)
    %a = Assign(%w, %x, %u1)                %a = Assign(%w, %x)
    %u2 = update_state(%u1, %a)       ->
    %new = load(%w, %u2)
    %y = Sub(%new, %old)                    %y = Sub(%w, %old)
    return depend(%y, %u2)                  return %y

A node reads a Ref itself if no write can come between the `Load` and the node.
Otherwise it reads a copy.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from itertools import accumulate

from xdsl.ir import Attribute, Operation, SSAValue, Use
from xdsl.rewriter import Rewriter

from ...dialect import (
    UNKNOWN,
    CallOp,
    DependOp,
    GraphOp,
    LoadOp,
    NodeOp,
    PrimitiveOp,
    UpdateStateOp,
)
from ...dialect.types import IOMONAD, UMONAD, as_tensor
from ...evaluator.primitives.matching import is_changed, is_state
from ...evaluator.running.code import schedule
from ..analysis.calls import Calls
from ..analysis.effects import has_effect, unwrapped_definition
from .chains import monad_of, monads_needed, monads_taken
from .copies import copy_of
from .reads import operands_read

States = Mapping[SSAValue, Attribute]
"""Each value that is a state, with the type of its monad."""


def find_states(graphs: Collection[GraphOp], calls: Calls) -> States:
    """Follows the monads through `UpdateState`, `Depend` and untyped parameters."""
    becomes = defaultdict[SSAValue, list[SSAValue]](list)
    plain: list[SSAValue] = []
    for graph in graphs:
        plain += filter(is_state, graph.arguments)
        for argument in graph.arguments:
            if argument.type == UNKNOWN:
                for source in calls.values_of(argument) or ():
                    becomes[source].append(argument)
        for op in graph.block.ops:
            plain += filter(is_state, op.results)
            if isinstance(op, UpdateStateOp | DependOp):
                becomes[op.operands[0]].append(op.result)
    states: dict[SSAValue, Attribute] = {}
    work = [(value, monad_of(value)) for value in plain]
    while work:
        value, monad = work.pop()
        if states.get(value, UNKNOWN) == UNKNOWN and states.get(value) != monad:
            states[value] = monad
            work += ((following, monad) for following in becomes.get(value, ()))
    return states


def erase_monads(graphs: Collection[GraphOp], states: States, calls: Calls) -> None:
    """Leaves no node that needs a state. Calls still pass on the first ones."""
    nodes = {graph: list(schedule(graph)) for graph in graphs}
    acting = {op for ops in nodes.values() for op in ops if calls.has_effect(op)}
    for ops in nodes.values():
        for op in ops:
            if isinstance(op, PrimitiveOp):
                _drop_monad_operands(op, states)
    writers = {op for op in acting if _may_write(op)}
    if all(isinstance(op, CallOp) and calls.targets(op) for op in writers):
        writers.clear()
    for graph, ops in nodes.items():
        graph.order = None
        _erase_ordering(graph, ops, states, writers)


def _drop_monad_operands(op: PrimitiveOp, states: States) -> None:
    """An effect that only its monad told of is recorded in an attribute."""
    definition, monads = unwrapped_definition(op.prim), list[Attribute]()
    count = len(op.operands)
    while count > (definition.kept_operands if definition else 0):
        if (monad := states.get(op.operands[count - 1])) is None:
            break
        monads.append(monad)
        count -= 1
    if not monads:
        return
    op.operands = op.operands[:count]
    if definition is None or definition.kernel is None or has_effect(op):
        told = monads_taken(op)
        for monad in (monad for monad in monads if monad not in told):
            key = "side_effect_io" if monad == IOMONAD else "side_effect_mem"
            op.prim = op.prim.add_attr(key, True)


def _may_write(op: NodeOp) -> bool:
    if not isinstance(op, PrimitiveOp):
        return isinstance(op, CallOp)
    is_unknown = unwrapped_definition(op.prim) is None
    return is_unknown or UMONAD in monads_needed(op)


def _erase_ordering(
    graph: GraphOp, ops: list[NodeOp], states: States, writers: Collection[Operation]
) -> None:
    """`ops` are in the order in which they run, which has each `Load` at its state."""
    block = graph.block
    for op in ops:
        block.insert_op_before(block.detach_op(op), graph.return_op)
    waits = [op for op in ops if isinstance(op, DependOp) and op.attached in states]
    for op in waits:
        _replace(op, op.value)
    for op in ops:
        if (
            op.parent
            and isinstance(op, UpdateStateOp | DependOp)
            and op.result in states
        ):
            _replace(op, op.operands[0])
    counts = accumulate((op in writers for op in ops), initial=0)
    writes_before = dict[Operation, int](zip(ops, counts, strict=False))
    for op in ops:
        if isinstance(op, LoadOp):
            _erase_load(op, writes_before)


def _erase_load(load: LoadOp, writes_before: Mapping[Operation, int]) -> None:
    def may_read_ref(use: Use) -> bool:
        user = use.operation
        is_in_time = writes_before.get(user) == writes_before[load]
        return is_in_time and use.index in operands_read(user)

    ref = load.ref
    if as_tensor(ref.type) is not None and not is_changed(ref):
        return _replace(load, ref)
    load.result.replace_uses_with_if(ref, may_read_ref)
    if load.result.first_use is None:
        return Rewriter.erase_op(load)
    Rewriter.replace_op(load, copy_of(ref, load))


def _replace(op: NodeOp, value: SSAValue) -> None:
    op.result.replace_all_uses_with(value)
    Rewriter.erase_op(op)
