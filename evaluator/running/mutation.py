"""Which tensors a run must hold in a Ref, although their types may not say so."""

from xdsl.ir import SSAValue

from ...dialect import RefType
from ...dialect.applications import ApplyOp
from ..primitives.registry import lookup


def is_written(value: SSAValue, *, operators_only: bool = False) -> bool:
    """Whether a user changes it in place, or changes a view of it."""
    aliases = [value]
    while aliases:
        for use in aliases.pop().uses:
            user = use.operation
            if not isinstance(user, ApplyOp):
                continue
            definition = lookup(user.primitive.prim_name)
            if definition is None or (
                operators_only and not user.primitive.is_operator
            ):
                continue
            if use.index in definition.writes:
                return True
            if definition.view and use.index in definition.may_write:
                if isinstance(user.result.type, RefType):
                    return True
                aliases.append(user.result)
    return False
