"""Applications of a primitive: one op for each structural one, and one for the rest."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar, Self, cast

from xdsl.dialects.builtin import LocationAttr
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.irdl import (
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    traits_def,
    var_operand_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import (
    EffectInstance,
    MemoryEffect,
    MemoryEffectKind,
    MemoryReadEffect,
    Pure,
)
from xdsl.utils.exceptions import VerifyException

from . import syntax
from .internals import initialise
from .nodes import NodeOp, Operand, fresh_result
from .primitive import PrimitiveAttr
from .text import parse_text, print_text
from .traits import Canonicalization, PrimitiveEffects
from .types import UNKNOWN, ListType


class ApplyOp(NodeOp):
    """A primitive applied to this op's operands."""

    @property
    def primitive(self) -> PrimitiveAttr:
        return cast(PrimitiveAttr, self.properties["prim"])


@irdl_op_definition
class PrimitiveOp(ApplyOp):
    """Any primitive that has no op of its own, known or not.

    anf.primitive "ReduceSum"(%x, %axes) <prim_type = 2> [keep_dims = false] : type
    """

    name = "anf.primitive"

    prim = prop_def(PrimitiveAttr)
    inputs = var_operand_def()

    traits = traits_def(PrimitiveEffects(), Canonicalization())

    def __init__(
        self,
        primitive: PrimitiveAttr | str,
        operands: Sequence[Operand] = (),
        type: Attribute = UNKNOWN,
        *,
        location: LocationAttr | None = None,
    ) -> None:
        if isinstance(primitive, str):
            primitive = PrimitiveAttr(primitive)
        initialise(self, operands, type, {"prim": primitive}, location)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        name = parse_text(parser)
        operands = syntax.parse_operands(parser)
        primitive = PrimitiveAttr.parse_details(parser, name)
        attributes, type = syntax.parse_tail(parser)
        return cls(primitive, operands, type)._with(attributes)

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        print_text(printer, self.prim.prim_name)
        syntax.print_operands(printer, self.operands)
        self.prim.print_details(printer)
        syntax.print_tail(printer, self)


class StructuralOp(ApplyOp):
    """A primitive that analyses see through: `anf.depend(%x, %u) : type`.

    Dumps spell one primitive in several ways. Any but the plain one is kept, and is
    written after the operands: `anf.make_tuple(%x) as "make_list"`.
    """

    NAMES: ClassVar[tuple[str, ...]]
    """The names that MindSpore has had for it, the plain one first."""
    OPERANDS: ClassVar[range]
    """How many operands it may have."""

    prim = opt_prop_def(PrimitiveAttr)

    def __init__(
        self,
        operands: Sequence[Operand],
        type: Attribute = UNKNOWN,
        *,
        primitive: PrimitiveAttr | None = None,
        location: LocationAttr | None = None,
    ) -> None:
        plain = primitive is None or primitive.is_plain(self.NAMES[0])
        properties: dict[str, Attribute] = (
            {} if plain or primitive is None else {"prim": primitive}
        )
        initialise(self, operands, type, properties, location)

    @property
    def primitive(self) -> PrimitiveAttr:
        return cast(PrimitiveAttr, self.properties.get("prim") or _PLAIN[type(self)])

    @property
    def is_spelled_right(self) -> bool:
        return self.primitive.prim_name in self.NAMES

    def verify_(self) -> None:
        if not self.is_spelled_right:
            name = self.primitive.prim_name
            raise VerifyException(f"{name} is not a spelling of {self.NAMES[0]}")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        start = parser.pos
        operands = syntax.parse_operands(parser)
        if len(operands) not in cls.OPERANDS:
            parser.raise_error(
                f"{cls.name} cannot take {len(operands)} operands", start
            )
        primitive = syntax.parse_spelling(parser)
        attributes, type = syntax.parse_tail(parser)
        return cls(operands, type, primitive=primitive)._with(attributes)

    def print(self, printer: Printer) -> None:
        syntax.print_operands(printer, self.operands)
        syntax.print_spelling(printer, self.prim)
        syntax.print_tail(printer, self)


_MANY = 1 << 62


class _NewList(MemoryEffect):
    """A list may be changed in place later, so two are never merged."""

    @classmethod
    def get_effects(cls, op: Operation) -> set[EffectInstance]:
        return fresh_result(op) if cast(MakeTupleOp, op).is_list else set()


class _ReadsList(MemoryEffect):
    @classmethod
    def get_effects(cls, op: Operation) -> set[EffectInstance]:
        is_list = isinstance(op.operands[0].type, ListType)
        return {EffectInstance(MemoryEffectKind.READ)} if is_list else set()


@irdl_op_definition
class MakeTupleOp(StructuralOp):
    """Builds a tuple, or a list if it is spelled `make_list`."""

    name = "anf.make_tuple"
    NAMES: ClassVar = ("MakeTuple", "make_tuple", "make_list", "MakeList")
    OPERANDS: ClassVar = range(_MANY)

    elements = var_operand_def()

    traits = traits_def(_NewList())

    @property
    def is_list(self) -> bool:
        return self.primitive.prim_name in ("make_list", "MakeList")


@irdl_op_definition
class TupleGetItemOp(StructuralOp):
    """Reads one element of a tuple or list. A negative index counts from the end."""

    name = "anf.tuple_getitem"
    NAMES: ClassVar = ("TupleGetItem", "tuple_getitem", "list_getitem", "ListGetItem")
    OPERANDS: ClassVar = range(2, 3)

    input = operand_def()
    index = operand_def()

    traits = traits_def(_ReadsList(), Canonicalization())


@irdl_op_definition
class PartialOp(StructuralOp):
    """Binds the first arguments of a function."""

    name = "anf.partial"
    NAMES: ClassVar = ("Partial",)
    OPERANDS: ClassVar = range(1, _MANY)

    function = operand_def()
    arguments = var_operand_def()

    traits = traits_def(Pure(), Canonicalization())


@irdl_op_definition
class SwitchOp(StructuralOp):
    """Selects one of two values, usually functions that the next node calls."""

    name = "anf.switch"
    NAMES: ClassVar = ("Switch", "switch")
    OPERANDS: ClassVar = range(3, 4)

    condition = operand_def()
    if_true = operand_def()
    if_false = operand_def()

    traits = traits_def(Pure(), Canonicalization())


@irdl_op_definition
class SwitchLayerOp(StructuralOp):
    """Selects one of a tuple of functions. A negative index counts from the end."""

    name = "anf.switch_layer"
    NAMES: ClassVar = ("switch_layer", "SwitchLayer")
    OPERANDS: ClassVar = range(2, 3)

    index = operand_def()
    branches = operand_def()

    traits = traits_def(Pure(), Canonicalization())


@irdl_op_definition
class DependOp(StructuralOp):
    """Gives `value`, but only after `attached` has been computed."""

    name = "anf.depend"
    NAMES: ClassVar = ("Depend", "depend")
    OPERANDS: ClassVar = range(2, 3)

    value = operand_def()
    attached = operand_def()

    traits = traits_def(Pure())


@irdl_op_definition
class UpdateStateOp(StructuralOp):
    """The state that follows `state` once all of `attached` has happened."""

    name = "anf.update_state"
    NAMES: ClassVar = ("UpdateState",)
    OPERANDS: ClassVar = range(1, _MANY)

    state = operand_def()
    attached = var_operand_def()

    traits = traits_def(Pure())


@irdl_op_definition
class LoadOp(StructuralOp):
    """The tensor that `ref` holds in `state`."""

    name = "anf.load"
    NAMES: ClassVar = ("Load",)
    OPERANDS: ClassVar = range(2, 3)

    ref = operand_def()
    state = operand_def()

    traits = traits_def(MemoryReadEffect())


STRUCTURAL_OPS: tuple[type[StructuralOp], ...] = (
    MakeTupleOp,
    TupleGetItemOp,
    PartialOp,
    SwitchOp,
    SwitchLayerOp,
    DependOp,
    UpdateStateOp,
    LoadOp,
)

_PLAIN: dict[type[StructuralOp], PrimitiveAttr] = {
    op: PrimitiveAttr(op.NAMES[0]) for op in STRUCTURAL_OPS
}
_STRUCTURAL_BY_NAME = {name: op for op in STRUCTURAL_OPS for name in op.NAMES}


def apply_primitive(
    primitive: PrimitiveAttr,
    operands: Sequence[Operand],
    type: Attribute = UNKNOWN,
    *,
    location: LocationAttr | None = None,
) -> ApplyOp:
    """The structural op that fits `primitive` and `operands`, else a `PrimitiveOp`."""
    op = _STRUCTURAL_BY_NAME.get(primitive.prim_name)
    if op is not None and len(operands) in op.OPERANDS:
        return op(operands, type, primitive=primitive, location=location)
    return PrimitiveOp(primitive, operands, type, location=location)


def without_depends(value: SSAValue) -> SSAValue:
    """`x`, for `depend(depend(x, a), b)`."""
    while isinstance(depend := value.owner, DependOp):
        value = depend.value
    return value
