"""Where a node takes the present value of a Ref, which needs a `Load` among writes."""

from functools import cache

from xdsl.ir import Operation, SSAValue

from ...dialect import (
    UNKNOWN,
    ClosureOp,
    ConstantOp,
    LoadOp,
    MakeTupleOp,
    PartialOp,
    PrimitiveOp,
    RefType,
    SwitchOp,
)
from ...dialect.types import UMONAD
from ...evaluator.primitives.matching import is_changed, is_state
from ..analysis.effects import unwrapped_definition
from .chains import monads_needed

_NEVER_REFS = (ClosureOp, ConstantOp, LoadOp, MakeTupleOp, PartialOp)


def operands_read(op: Operation) -> list[int]:
    """The operands of which `op` would take the value, were they Refs."""
    if isinstance(op, SwitchOp):
        return [0]
    if not isinstance(op, PrimitiveOp):
        return []
    indexes = range(len(op.operands))
    definition = unwrapped_definition(op.prim)
    is_unknown = definition is None or definition.kernel is None
    if is_unknown and UMONAD in monads_needed(op):
        return []  # It may write any of them.
    if definition is None:
        return list(indexes)
    if definition.raw or definition.view:
        return []
    written = (*definition.writes, *(definition.may_write if monads_needed(op) else ()))
    return [index for index in indexes if index not in written]


class RefReads:
    """Finds the reads of Refs in graphs that have no `Load`s yet."""

    def __init__(self) -> None:
        self._is_changed = cache(is_changed)

    def of(self, op: Operation) -> list[int]:
        """The operands that `op` reads, and that may be Refs or tuples of them."""
        return [i for i in operands_read(op) if self._holds_ref(op.operands[i])]

    def _holds_ref(self, value: SSAValue) -> bool:
        parts = value.owner.operands if type(value.owner) is MakeTupleOp else (value,)
        return any(map(self.may_be_ref, parts))

    def may_be_ref(self, value: SSAValue) -> bool:
        """An untyped value may be one unless it is plainly a new value."""
        if isinstance(value.type, RefType) or self._is_changed(value):
            return not isinstance(value.owner, LoadOp)
        op = value.owner
        if value.type != UNKNOWN or isinstance(op, _NEVER_REFS) or is_state(value):
            return False
        if not isinstance(op, PrimitiveOp):
            return True
        known = unwrapped_definition(op.prim)
        return known is not None and (known.raw or known.view or bool(known.writes))
