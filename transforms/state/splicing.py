"""How a new effect joins the chain of a graph whose other effects have monads."""

from collections.abc import Iterable, Sequence
from typing import cast

from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint

from ...dialect import (
    CallOp,
    ConstantOp,
    DependOp,
    LoadOp,
    NodeOp,
    ReturnOp,
    UpdateStateOp,
)
from ...dialect.types import UMONAD
from ..analysis.effects import has_effect
from .chains import first_state, insert, monad_of, monads_taken, update_state, wait_for
from .copies import copy_loads_above


def splice(
    op: NodeOp, monads: Iterable[Attribute], rewriter: PatternRewriter | None
) -> None:
    """Passes `monads` to a new node of a graph whose other effects have theirs.

    %u1 = update_state(%u, %first)        %u1 = update_state(%u, %first)
    %new = Assign(%w, %x)                 %new = Assign(%w, %x, %u1)
                                    ->    %u2 = update_state(%u1, %new)
    %last = Assign(%w, %y, %u1)           %last = Assign(%w, %y, %u2)
    """
    splices: list[Splice] = []
    for monad in monads:
        copies = copy_loads_above(op, rewriter) if monad == UMONAD else ()
        splices.append(Splice(InsertPoint.before(op), monad, rewriter, copies))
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
        self,
        point: InsertPoint,
        monad: Attribute,
        rewriter: PatternRewriter | None,
        after: Sequence[NodeOp] = (),
    ) -> None:
        """The new nodes follow the effects above `point`, and the nodes `after`."""
        self._rewriter = rewriter
        latest, effects = _latest_state(point, monad)
        effects = list(dict.fromkeys([*after, *effects]))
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
