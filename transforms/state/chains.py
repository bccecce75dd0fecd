"""One monad's chain of `UpdateState`s through a graph, and how an effect joins it."""

from collections.abc import Iterable, Sequence

from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialect import (
    IO,
    UNKNOWN,
    ConstantOp,
    DependOp,
    LoadOp,
    NodeOp,
    PrimitiveOp,
    ReturnOp,
    U,
    UpdateStateOp,
)
from ...dialect.types import IOMONAD, UMONAD
from ...evaluator.primitives.matching import is_state
from ..analysis.effects import definition_of, has_effect, primitive_has_effect

MONADS = (UMONAD, IOMONAD)
"""In the order in which MindSpore passes them: memory, then input and output."""


def monad_name(monad: Attribute) -> str:
    return "u" if monad == UMONAD else "io"


def first_state(monad: Attribute) -> ConstantOp:
    return ConstantOp(U if monad == UMONAD else IO)


def monads_needed(op: Operation) -> Sequence[Attribute]:
    """The monads that a primitive's effect calls for, if it has been given none."""
    if type(op) is not PrimitiveOp or not primitive_has_effect(primitive := op.prim):
        return ()
    if any(map(is_state, op.operands)):
        return ()
    definition = definition_of(primitive)
    writes = definition is not None and bool(definition.writes)
    writes = writes or bool(primitive.get_attr("side_effect_mem"))
    if primitive.get_attr("side_effect_io"):
        return MONADS if writes else (IOMONAD,)
    if writes:
        return (UMONAD,)
    # MindSpore gives no monad to a hidden effect, such as drawing a random number.
    return () if primitive.get_attr("side_effect_hidden") else (IOMONAD,)


def monad_of(state: SSAValue) -> Attribute:
    """Which monad `state` is. An untyped one is known by the start of its chain."""
    while state.type == UNKNOWN and isinstance(state.owner, UpdateStateOp | DependOp):
        state = state.owner.operands[0]
    return state.type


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
    op.operands = [*op.operands, *(splice.state for splice in splices)]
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
        self._follows_write = any(not isinstance(op, LoadOp) for op in effects)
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
        is_used, op = False, update.next_op
        while op is not None:
            if self._cut in op.operands and self._must_follow(op):
                is_used = True
                op.operands = [
                    update.result if value is self._cut else value
                    for value in op.operands
                ]
            elif isinstance(op, ReturnOp) and not is_used:
                depend = DependOp(
                    [op.value, update], op.value.type, location=op.location
                )
                op.operands = [insert(depend, InsertPoint.before(op), self._rewriter)]
            op = op.next_op

    def _must_follow(self, op: Operation) -> bool:
        """A dump may print a `Load` below a write that its state does not include."""
        return not (isinstance(op, LoadOp) and self._follows_write)


def _is_ordered(op: Operation) -> bool:
    return isinstance(op, LoadOp) or has_effect(op)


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
