"""Recognising a primitive in the IR, for rewrite patterns and exporters.

if (norm := match(op, batch_norm)) and not norm.is_training:
    if conv := match(norm.x, conv2d):
        weights, stride = array_of(conv.weight), conv.stride
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from xdsl.ir import Operation, SSAValue

from ...dialect.applications import ApplyOp, MakeTupleOp, UpdateStateOp
from ...dialect.nodes import constant_of
from ...dialect.primitive import PrimitiveAttr
from ...dialect.rounding import is_rounded
from ...dialect.types import RefType, is_monad
from ...dialect.values import IO, NONE, U
from ...dialect.version import primitive_of
from ..errors import NotConstantError, PrimitiveError
from ..values import (
    Array,
    MissingValueError,
    from_attribute,
    is_scalar,
    is_tensor,
    read,
)
from .common.numbers import array
from .definition import PrimitiveDef
from .registry import lookup


@dataclass(frozen=True)
class Match:
    """One application of a primitive. Each parameter is an attribute of this object.

    Data are SSA values, or None where optional and absent. Options are decoded. So is
    typed data such as Reshape's `shape: Ints`, unless it is only known at run time.
    """

    op: ApplyOp
    definition: PrimitiveDef
    data: dict[str, Any]
    options: dict[str, Any]
    operands: tuple[SSAValue, ...]
    """The op's own, without the trailing monads."""

    @property
    def primitive(self) -> PrimitiveAttr:
        """It tells the `version`, and whether it `is_operator`."""
        return primitive_of(self.op)

    def __getattr__(self, name: str) -> Any:
        for values in (self.data, self.options):
            if name in values:
                return values[name]
        raise AttributeError(f"{self.definition.name} has no parameter {name}")


def definition_of(subject: Operation | SSAValue) -> PrimitiveDef | None:
    """The definition that an op, or a value's owner, applies."""
    op = subject.owner if isinstance(subject, SSAValue) else subject
    return lookup(op.primitive.prim_name) if isinstance(op, ApplyOp) else None


def match(subject: Operation | SSAValue, *definitions: PrimitiveDef) -> Match | None:
    """The application of one of `definitions`, under any of its names.

    None if it is anything else, or is opaque: `decode` tells why.
    """
    op = subject.owner if isinstance(subject, SSAValue) else subject
    if not isinstance(op, ApplyOp) or definition_of(op) not in definitions:
        return None
    try:
        return decode(op)
    except PrimitiveError:
        return None


def decode(op: ApplyOp) -> Match:
    """Any application. Raises `PrimitiveError`, with the cause, if it is opaque."""
    definition = definition_of(op)
    if definition is None or (signature := definition.signature) is None:
        raise PrimitiveError("nothing is known of its operands")
    operands = tuple(op.operands)
    while len(operands) > definition.kept_operands and is_state(operands[-1]):
        operands = operands[:-1]
    values = signature.bind(op.primitive, len(operands))
    computed: dict[str, SSAValue] = {}
    for parameter, operand in zip(signature.positional, operands, strict=False):
        name = parameter.name
        if parameter.is_option or parameter.codec is not None:
            try:
                values[name] = value_of(operand, rounded=True)
            except NotConstantError:
                if parameter.is_option:
                    raise PrimitiveError(f"{name}: it is not a constant") from None
                computed[name] = operand
        elif parameter.default is None and constant_of(operand) == NONE:
            values[name] = None
        else:
            computed[name] = operand
    values = signature.decode(op.primitive, values) | computed
    data = {p.name: values[p.name] for p in signature.positional if not p.is_option}
    options = {p.name: values[p.name] for p in signature.parameters if p.is_option}
    return Match(op, definition, data, options, operands)


def value_of(value: SSAValue, *, rounded: bool = False) -> Any:
    """The run-time value of a constant, or of a tuple or list made of constants.

    Raises `NotConstantError` for any other, and if the dump left its data out or
    rounded it. `rounded` accepts the latter, for who only passes the number on.
    """
    if isinstance(op := value.owner, MakeTupleOp):
        return tuple(_constant(item, rounded) for item in op.operands)
    return _constant(value, rounded)


def array_of(value: SSAValue | None, *, rounded: bool = False) -> Array | None:
    """The elements of a constant tensor or scalar, which must not be changed.

    None wherever `value_of` raises, and for any other constant.
    """
    try:
        known = None if value is None else _constant(value, rounded)
    except NotConstantError:
        return None
    return array(known) if is_tensor(known) or is_scalar(known) else None


def is_state(value: SSAValue) -> bool:
    """Whether `value` is plainly a monad. An untyped parameter may be one too."""
    return (
        is_monad(value.type)
        or isinstance(value.owner, UpdateStateOp)
        or constant_of(value) in (U, IO)
    )


def is_changed(value: SSAValue) -> bool:
    """Whether `value` is marked as changed in place, or a user writes or views it."""
    if isinstance(value.type, RefType) and value.type.inplace:
        return True
    for use in value.uses:
        if (definition := definition_of(use.operation)) is not None and (
            use.index in definition.writes or (definition.view and use.index == 0)
        ):
            return True
    return False


def _constant(value: SSAValue, rounded: bool) -> Any:
    if (constant := constant_of(value)) is None or (not rounded and is_rounded(value)):
        raise NotConstantError
    try:
        known = read(from_attribute(constant))
    except MissingValueError:
        raise NotConstantError from None
    if is_tensor(known) and is_changed(value):
        raise NotConstantError
    return known
