"""Keeps a new write from changing what an earlier `Load` gave.

MindSpore's `Load` shares the memory of its Ref, so a user that runs after the write
would see the new value. The `Load` is made to read a copy, which the write waits for.
It remains the same SSA value, since the pattern that is writing may hold it.

                                    %shared = load(%w, %u)
                                    %copy = TensorMove(%shared)
    %old = load(%w, %u)             %old = load(%copy, %u)
                              ->    %u1 = update_state(%u, %copy)
    Assign(%w, %x)                  Assign(%w, %x, %u1)
    %y = Neg(%old)                  %y = Neg(%old)
"""

from collections.abc import Collection

from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint

from ...dialect import LoadOp, NodeOp, PrimitiveOp, RefType, version_of
from ...evaluator.primitives.encoding import encode
from ...evaluator.primitives.identities import tensor_move
from ...evaluator.primitives.matching import match
from ..analysis.effects import has_effect, written_operands
from .chains import insert
from .reads import RefReads


def copy_of(value: SSAValue, load: LoadOp) -> PrimitiveOp:
    """A new node that copies `value`, with the type and the location of `load`."""
    primitive, _ = encode(tensor_move, [value], {}, version_of(load))
    return PrimitiveOp(primitive, [value], load.result.type, location=load.location)


def copy_loads_above(write: NodeOp, rewriter: PatternRewriter | None) -> list[NodeOp]:
    """Inserts the copies that `write` needs, and gives them."""
    return [_copy_for(load, rewriter) for load in reversed(_loads_at_risk(write))]


def _copy_for(load: LoadOp, rewriter: PatternRewriter | None) -> NodeOp:
    user = load.result.get_user_of_unique_use()
    is_next = user is load.next_op
    if is_next and isinstance(user, PrimitiveOp) and match(user, tensor_move):
        return user
    point = InsertPoint.before(load)
    shared = LoadOp(load.operands, load.result.type, location=load.location)
    copy = copy_of(insert(shared, point, rewriter), load)
    load.operands[0] = insert(copy, point, rewriter)
    return copy


def _loads_at_risk(write: NodeOp) -> list[LoadOp]:
    """The loads of a Ref that `write` may change, the nearest first.

    Those above an earlier write to the same Refs have had to outlast that one.
    """
    refs, reads = _written(write), RefReads()
    loads: list[LoadOp] = []
    op = write.prev_op
    while op is not None:
        if type(op) is LoadOp:
            if _may_be_among(op.ref, refs) and reads.may_be_ref(op.ref):
                loads.append(op)
        elif refs and refs[0] in op.operands and _written(op) == refs:
            break
        op = op.prev_op
    return loads


def _written(op: Operation) -> list[SSAValue]:
    """Empty for a call or an unknown primitive, which may write any Ref."""
    if isinstance(op, PrimitiveOp) and has_effect(op):
        return written_operands(op)
    return []


def _may_be_among(ref: SSAValue, refs: Collection[SSAValue]) -> bool:
    """Two Refs are known to differ only if they have different keys."""
    key = _key(ref)
    return not refs or not key or any(_key(other) in ("", key) for other in refs)


def _key(ref: SSAValue) -> str:
    return ref.type.key.data if isinstance(ref.type, RefType) else ""
