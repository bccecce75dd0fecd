"""One monad's chain of `UpdateState`s through a graph, and how an effect joins it."""

from collections.abc import Iterable, Sequence
from typing import cast

from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialect import (
    IO,
    UNKNOWN,
    CallOp,
    ConstantOp,
    DependOp,
    LoadOp,
    NodeOp,
    PrimitiveOp,
    ReturnOp,
    U,
    UpdateStateOp,
    type_of,
)
from ...dialect.nodes import constant_of
from ...dialect.types import IOMONAD, UMONAD
from ...evaluator.primitives.matching import is_state
from ..analysis.effects import definition_of, has_effect

MONADS = (UMONAD, IOMONAD)
"""In the order in which MindSpore passes them: memory, then input and output."""


_HIDDEN = "side_effect_hidden"


def monad_name(monad: Attribute) -> str:
    return "u" if monad == UMONAD else "io"


def first_state(monad: Attribute) -> ConstantOp:
    return ConstantOp(U if monad == UMONAD else IO)


def monads_taken(op: Operation) -> Sequence[Attribute]:
    """The monads that MindSpore passes to a primitive, if they are not there yet."""
    if not _lacks_state(op):
        return ()
    primitive = cast(PrimitiveOp, op).prim
    definition = definition_of(primitive)
    writes = definition is not None and bool(definition.writes or definition.may_write)
    memory = [UMONAD] if writes or primitive.get_attr("side_effect_mem") else []
    return [*memory, IOMONAD] if primitive.get_attr("side_effect_io") else memory


def monads_needed(op: Operation) -> Sequence[Attribute]:
    """The monads that order a primitive which has been given none.

    An effect that takes no monad, such as a collective, is ordered as input and output.
    Drawing a random number is not ordered.
    """
    if not _lacks_state(op):
        return ()
    primitive = cast(PrimitiveOp, op).prim
    definition = definition_of(primitive)
    is_random = (definition and definition.random) or primitive.has_attr(_HIDDEN)
    return monads_taken(op) or (() if is_random else (IOMONAD,))


def _lacks_state(op: Operation) -> bool:
    """A view of a changed tensor must stay, but only the changes need an order."""
    if type(op) is not PrimitiveOp or any(map(is_state, op.operands)):
        return False
    definition = definition_of(op.prim)
    return has_effect(op) and not (definition and definition.view)


def wait_for(
    op: NodeOp, states: Sequence[SSAValue], rewriter: PatternRewriter | None
) -> None:
    """Makes a node that takes no monad follow `states`, by its first operand."""
    for state in states if op.operands else ():
        first = op.operands[0]
        depend = DependOp([first, state], first.type, location=op.location)
        op.operands[0] = insert(depend, InsertPoint.before(op), rewriter)


def monad_of(state: SSAValue) -> Attribute:
    """Which monad `state` is. An untyped one is known by the start of its chain."""
    while state.type == UNKNOWN and isinstance(state.owner, UpdateStateOp | DependOp):
        state = state.owner.operands[0]
    constant = constant_of(state) if state.type == UNKNOWN else None
    return state.type if constant is None else type_of(constant)


def insert(
    op: NodeOp, point: InsertPoint, rewriter: PatternRewriter | None
) -> SSAValue:
    if rewriter is None:
        Rewriter.insert_op(op, point)
    else:
        rewriter.insert(op, point)
    return op.result


def update_state(state: SSAValue, effects: Sequence[NodeOp]) -> UpdateStateOp:
    """The state that follows `state` and `effects`."""
    op = UpdateStateOp([state, *effects], state.type, location=effects[-1].location)
    op.result.name_hint = monad_name(monad_of(state))
    return op


def splice(
    op: NodeOp, monads: Iterable[Attribute], rewriter: PatternRewriter | None
) -> None:
    """Passes `monads` to a new node of a graph whose other effects have theirs.

    %u1 = update_state(%u, %first)        %u1 = update_state(%u, %first)
    %new = Assign(%w, %x)                 %new = Assign(%w, %x, %u1)
                                    ->    %u2 = update_state(%u1, %new)
    %last = Assign(%w, %y, %u1)           %last = Assign(%w, %y, %u2)
    """
    splices = [Splice(InsertPoint.before(op), monad, rewriter) for monad in monads]
    states = [splice.state for splice in splices]
    if isinstance(op, CallOp) or monads_taken(op):
        op.operands = [*op.operands, *states]
    else:
        wait_for(op, states, rewriter)
    for splice in splices:
        splice.resume_after([op])


class Splice:
    """A monad's chain, cut open at a point of a graph so that new nodes can join it."""

    def __init__(
        self, point: InsertPoint, monad: Attribute, rewriter: PatternRewriter | None
    ) -> None:
        self._rewriter = rewriter
        latest, effects = _latest_state(point, monad)
        if latest is None:
            latest = insert(first_state(monad), point, rewriter)
        self._cut = latest
        self._follows_write = any(map(has_effect, effects))
        self.state = (
            insert(update_state(latest, effects), point, rewriter)
            if effects
            else latest
        )
        """The state after every effect above the point."""

    def resume_after(self, nodes: Sequence[NodeOp]) -> None:
        """Makes the effects below `nodes`, and the result, follow those among them."""
        effects = [op for op in nodes if _is_ordered(op)]
        if not effects:
            return
        update = update_state(self.state, effects)
        insert(update, InsertPoint.after(nodes[-1]), self._rewriter)
        followers = list(filter(self._must_follow, self._users_below(update)))
        for op in followers:
            op.operands = [update.result if v is self._cut else v for v in op.operands]
        end = cast(Block, update.parent).last_op
        if not followers and isinstance(end, ReturnOp):
            depend = DependOp(
                [end.value, update], end.value.type, location=end.location
            )
            end.operands = [insert(depend, InsertPoint.before(end), self._rewriter)]

    def _users_below(self, op: Operation) -> list[Operation]:
        """Those of the cut state, found without a walk to the end of the block."""
        users = dict.fromkeys(use.operation for use in self._cut.uses)
        above: Operation | None = op
        while above is not None and above is not self._cut.owner:
            users.pop(above, None)
            above = above.prev_op
        return [user for user in users if user.parent is op.parent]

    def _must_follow(self, op: Operation) -> bool:
        """A dump may print a `Load` below a write that its state does not include."""
        return not (isinstance(op, LoadOp) and self._follows_write)


def _is_ordered(op: Operation) -> bool:
    """MindSpore's `Load` shares the Ref's memory, so its users count as reads too."""
    owners = (op, *(operand.owner for operand in op.operands))
    return any(isinstance(owner, LoadOp) for owner in owners) or has_effect(op)


def _latest_state(
    point: InsertPoint, monad: Attribute
) -> tuple[SSAValue | None, list[NodeOp]]:
    """The last state above `point`, and the effects between the two."""
    block: Block = point.block
    op = block.last_op if point.insert_before is None else point.insert_before.prev_op
    effects: list[NodeOp] = []
    latest = next((a for a in reversed(block.args) if a.type == monad), None)
    while op is not None:
        if isinstance(op, UpdateStateOp | ConstantOp) and monad_of(op.result) == monad:
            latest = op.result
            break
        if isinstance(op, NodeOp) and _is_ordered(op):
            effects.append(op)
        op = op.prev_op
    return latest, effects[::-1]
