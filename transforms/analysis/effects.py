"""Which ops have an effect, as far as the op itself shows."""

from typing import cast

from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.traits import EffectInstance, MemoryEffect, MemoryEffectKind
from xdsl.transforms.dead_code_elimination import would_be_trivially_dead

from ...dialect import (
    CallOp,
    ListType,
    NodeOp,
    PrimitiveAttr,
    PrimitiveOp,
    RefType,
    UnknownType,
    to_python,
)
from ...dialect.nodes import constant_of, fresh_result
from ...dialect.primitive import wrapped_name
from ...evaluator.primitives.definition import PrimitiveDef
from ...evaluator.primitives.matching import is_changed
from ...evaluator.primitives.matching import is_state as is_state
from ...evaluator.primitives.registry import lookup


def definition_of(primitive: PrimitiveAttr) -> PrimitiveDef | None:
    """The registry's entry for a primitive, or for the one that it wraps."""
    return lookup(wrapped_name(primitive.prim_name))


def primitive_has_effect(primitive: PrimitiveAttr) -> bool:
    """Whether every application of `primitive` has an effect."""
    definition = definition_of(primitive)
    if definition is not None and (definition.effect or definition.writes):
        return True
    inner = primitive.inner
    if isinstance(inner, PrimitiveAttr) and primitive_has_effect(inner):
        return True
    return any(
        key.startswith("side_effect_")
        and key != "side_effect_propagate"
        and to_python(value) is not False
        for key, value in primitive.attrs.items()
    )


def views_changed_tensor(op: PrimitiveOp) -> bool:
    definition = definition_of(op.prim)
    if definition is None or not definition.view:
        return False
    base_is_changed = any(_marked_in_place(value.type) for value in op.operands[:1])
    return base_is_changed or is_changed(op.result)


def has_effect(op: Operation) -> bool:
    """Whether `op` must run even if nothing uses it. Any call may have an effect."""
    if isinstance(op, PrimitiveOp):
        return (
            primitive_has_effect(op.prim)
            or any(map(is_state, op.operands))
            or views_changed_tensor(op)
        )
    if isinstance(op, NodeOp):
        return isinstance(op, CallOp)
    return not would_be_trivially_dead(op)


def _marked_in_place(type: Attribute) -> bool:
    return isinstance(type, RefType) and bool(type.inplace)


class PrimitiveEffects(MemoryEffect):
    """Tells xDSL's own passes what they may do with an `anf.primitive`."""

    @classmethod
    def get_effects(cls, op: Operation) -> set[EffectInstance]:
        op = cast(PrimitiveOp, op)
        if has_effect(op):
            return {EffectInstance(MemoryEffectKind.WRITE)}
        if isinstance(op.result.type, RefType | ListType) or is_changed(op.result):
            return fresh_result(op)
        if any(_may_change(value) for value in op.operands):
            return {EffectInstance(MemoryEffectKind.READ)}
        return set()


def _may_change(value: SSAValue) -> bool:
    mutable = isinstance(value.type, RefType | ListType | UnknownType)
    return mutable and constant_of(value) is None
