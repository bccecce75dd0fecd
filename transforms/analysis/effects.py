"""Which ops have an effect, as far as the op itself shows."""

from xdsl.ir import Attribute, Operation, SSAValue, Use
from xdsl.traits import EffectInstance, MemoryEffectKind
from xdsl.transforms.dead_code_elimination import would_be_trivially_dead

from ...dialect import (
    CallOp,
    ConstantOp,
    DependOp,
    ListType,
    NodeOp,
    PrimitiveAttr,
    PrimitiveOp,
    RefType,
    UnknownType,
    UpdateStateOp,
    to_python,
)
from ...dialect.constants import leaves
from ...dialect.nodes import MARKER, constant_of, fresh_result
from ...dialect.primitive import wrapped_name
from ...evaluator.primitives.definition import PrimitiveDef
from ...evaluator.primitives.matching import is_changed, is_state, match
from ...evaluator.primitives.registry import lookup


def unwrapped_definition(primitive: PrimitiveAttr) -> PrimitiveDef | None:
    """The registry's entry for a primitive, or for the one that it wraps."""
    return lookup(wrapped_name(primitive.prim_name))


def primitive_has_effect(primitive: PrimitiveAttr) -> bool:
    """Whether every application of `primitive` has an effect."""
    definition = unwrapped_definition(primitive)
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


def _views_changed_tensor(op: PrimitiveOp) -> bool:
    definition = unwrapped_definition(op.prim)
    if definition is None or not definition.view:
        return False
    base_is_changed = any(_marked_in_place(value.type) for value in op.operands[:1])
    return base_is_changed or is_changed(op.result)


def writes_in_its_mode(op: PrimitiveOp) -> bool:
    """Whether it changes a Ref because of an option, as BatchNorm does in training."""
    definition = unwrapped_definition(op.prim)
    if definition is None or definition.writes_if is None:
        return False
    written = (x for i, x in enumerate(op.operands) if i in definition.may_write)
    if not any(map(_may_change, written)):
        return False
    node = match(op, definition)
    return node is None or bool(node.options[definition.writes_if])


def written_operands(op: PrimitiveOp) -> list[SSAValue]:
    """Those that its definition says it writes, or may write."""
    definition = unwrapped_definition(op.prim)
    if definition is None or definition.view:
        return []
    indexes = (*definition.writes, *definition.may_write)
    return [value for index, value in enumerate(op.operands) if index in indexes]


def only_waits(use: Use) -> bool:
    """Whether its user follows the value, without reading it."""
    return isinstance(use.operation, UpdateStateOp | DependOp) and use.index > 0


def may_copy(op: Operation) -> bool:
    """Whether a pass may make a second `op`, as inlining and specialising do.

    In MindSpore each node that draws random numbers has a generator of its own. Run
    twice, it draws twice; but two copies start from one seed and draw the same.
    """
    held = op.properties.get("value" if isinstance(op, ConstantOp) else "prim")
    return held is None or not any(map(_draws, leaves(held)))


def _draws(value: Attribute | None) -> bool:
    if not isinstance(value, PrimitiveAttr):
        return False
    definition = unwrapped_definition(value)
    return (
        (definition is not None and definition.random)
        or bool(value.get_attr("side_effect_hidden"))
        or _draws(value.inner)
    )


def has_effect(op: Operation) -> bool:
    """Whether `op` must run even if nothing uses it. Any call may have an effect."""
    if isinstance(op, PrimitiveOp):
        return (
            primitive_has_effect(op.prim)
            or any(map(is_state, op.operands))
            or _views_changed_tensor(op)
            or writes_in_its_mode(op)
        )
    if isinstance(op, NodeOp):
        return isinstance(op, CallOp)
    return not would_be_trivially_dead(op)


def _marked_in_place(type: Attribute) -> bool:
    return isinstance(type, RefType) and bool(type.inplace)


def memory_effects(op: PrimitiveOp) -> set[EffectInstance]:
    """What xDSL's own passes may do with an `anf.primitive`."""
    if has_effect(op) or MARKER in op.attributes:
        return {EffectInstance(MemoryEffectKind.WRITE)}
    if isinstance(op.result.type, RefType | ListType) or is_changed(op.result):
        return fresh_result(op)
    if any(_may_change(value) for value in op.operands):
        return {EffectInstance(MemoryEffectKind.READ)}
    return set()


def _may_change(value: SSAValue) -> bool:
    mutable = isinstance(value.type, RefType | ListType | UnknownType)
    return mutable and constant_of(value) is None
