"""Which tensors a run must hold in a Ref, although their types may not say so."""

from xdsl.ir import Operation, SSAValue

from ...dialect import RefType, Version, version_of
from ...dialect.applications import ApplyOp, LoadOp
from ..primitives.matching import match
from ..primitives.normalisation import batch_norm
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


def written_through_loads(op: Operation) -> dict[int, SSAValue]:
    """By operand index, the Refs that `op` changes although it is given their Loads.

    1.x passes Loads of the moving statistics to a BatchNorm in training. A Load shares
    the memory of its Ref, and the kernel writes there.
    """
    if not isinstance(op, ApplyOp) or op.primitive.prim_name != batch_norm.name:
        return {}
    norm = match(op, batch_norm)
    if norm is None or not norm.is_training or version_of(op) is not Version.V1:
        return {}
    owners = {index: op.operands[index].owner for index in batch_norm.may_write}
    return {i: load.ref for i, load in owners.items() if isinstance(load, LoadOp)}
