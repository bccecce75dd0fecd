"""One monad's chain of `UpdateState`s through a graph, and which nodes are on it."""

from collections.abc import Sequence
from typing import cast

from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialect import (
    IO,
    UNKNOWN,
    ConstantOp,
    DependOp,
    NodeOp,
    PrimitiveOp,
    U,
    UpdateStateOp,
    type_of,
)
from ...dialect.nodes import constant_of
from ...dialect.types import IOMONAD, UMONAD
from ...evaluator.primitives.matching import is_state
from ..analysis.effects import has_effect, unwrapped_definition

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
    definition = unwrapped_definition(primitive)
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
    definition = unwrapped_definition(primitive)
    is_random = (definition and definition.random) or primitive.has_attr(_HIDDEN)
    return monads_taken(op) or (() if is_random else (IOMONAD,))


def _lacks_state(op: Operation) -> bool:
    """A view of a changed tensor must stay, but only the changes need an order."""
    if type(op) is not PrimitiveOp or any(map(is_state, op.operands)):
        return False
    definition = unwrapped_definition(op.prim)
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
