"""The ops that are not applications of a primitive: constants, closures and calls."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self, TypeAlias, cast

from xdsl.dialect_interfaces.constant_materialization import (
    ConstantMaterializationInterface,
)
from xdsl.dialects.builtin import (
    FlatSymbolRefAttrConstr,
    IntegerAttr,
    LocationAttr,
    SymbolRefAttr,
    UnitAttr,
)
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import (
    ConstantLike,
    EffectInstance,
    HasFolder,
    MemoryEffect,
    MemoryEffectKind,
    Pure,
)

from . import syntax
from .constants import is_exact, type_of
from .conversion import to_attribute
from .internals import initialise
from .literals import StrAttr, parse_value, print_value
from .provenance import Provenance
from .text import encode, parse_text, print_text
from .traits import Canonicalization
from .types import UNKNOWN

Operand: TypeAlias = SSAValue | Operation
"""A value, or the op that has it as its one result."""

MARKER = "anf.marker"
"""The attribute that holds the `N` of `#------------------------> N`."""

TARGETS = "anf.targets"
"""The attribute that holds MindSpore's note of what a call may reach."""


def marker_of(op: Operation) -> int | None:
    """The place of `op` on the call stack of a failed compilation, or its tag."""
    marker = op.attributes.get(MARKER)
    return marker.value.data if isinstance(marker, IntegerAttr) else None


def fresh_result(op: Operation) -> set[EffectInstance]:
    """The effect of an op that may be removed when unused, but never merged."""
    return {EffectInstance(MemoryEffectKind.ALLOC, op.results[0])}


class NodeOp(IRDLOperation):
    """Any op of a graph's body but its return: it has one result."""

    result = result_def()

    # By identity, as xDSL's own is, but it spares each table of ops a call into Python.
    __hash__ = object.__hash__

    @property
    def provenance(self) -> Provenance:
        return Provenance.of(self.location)

    def _with(self, attributes: dict[str, Attribute]) -> Self:
        self.attributes = attributes
        return self


class _ConstantEffect(MemoryEffect):
    @classmethod
    def get_effects(cls, op: Operation) -> set[EffectInstance]:
        return set() if is_exact(op.properties["value"]) else fresh_result(op)


class _ConstantFolder(HasFolder):
    @classmethod
    def fold(cls, op: Operation) -> Sequence[Attribute] | None:
        """Not a placeholder, nor a value that the dump does not give in full."""
        value = op.properties["value"]
        return (value,) if is_exact(value) and "unused" not in op.properties else None


@irdl_op_definition
class ConstantOp(NodeOp):
    """A value known at compile time: `anf.constant (1, "a") -> type`.

    The type is written only where it is not the value's own. `unused` marks a
    placeholder that nothing reads, which joins with any type in inference.
    """

    name = "anf.constant"

    value = prop_def(Attribute)
    unused = opt_prop_def(UnitAttr)

    traits = traits_def(ConstantLike(), _ConstantFolder(), _ConstantEffect())

    def __init__(
        self,
        value: object,
        type: Attribute | None = None,
        *,
        unused: bool = False,
        location: LocationAttr | None = None,
    ) -> None:
        attribute = to_attribute(value)
        properties: dict[str, Attribute] = {"value": attribute}
        if unused:
            properties["unused"] = UnitAttr()
        type = type_of(attribute) if type is None else type
        initialise(self, (), type, properties, location)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        unused = parser.parse_optional_keyword("unused") is not None
        value = parse_value(parser)
        attributes = parser.parse_optional_attr_dict()
        type = parser.parse_type() if parser.parse_optional_punctuation("->") else None
        return cls(value, type, unused=unused)._with(attributes)

    def print(self, printer: Printer) -> None:
        printer.print_string(" " if self.unused is None else " unused ")
        print_value(printer, self.value)
        printer.print_op_attributes(self.attributes)
        if self.result.type != type_of(self.value):
            printer.print_string(" -> ")
            printer.print_attribute(self.result.type)


class ConstantMaterialization(ConstantMaterializationInterface):
    """Lets xDSL's folder make this dialect's constants."""

    def materialize_constant(self, value: Attribute, type: Attribute) -> ConstantOp:
        return ConstantOp(value, type)


def constant_of(value: SSAValue) -> Attribute | None:
    """What `value` holds, if an `anf.constant` defines it."""
    owner = value.owner
    return owner.properties["value"] if isinstance(owner, ConstantOp) else None


@irdl_op_definition
class ClosureOp(NodeOp):
    """A graph as a value, with what it captures: `anf.closure @g[%x, %y]`."""

    name = "anf.closure"

    graph = prop_def(FlatSymbolRefAttrConstr)
    captures = var_operand_def()

    traits = traits_def(Pure())

    def __init__(
        self,
        graph: str | SymbolRefAttr,
        captures: Sequence[Operand] = (),
        type: Attribute = UNKNOWN,
        *,
        location: LocationAttr | None = None,
    ) -> None:
        """`graph` is a graph's name, or its `GraphOp.reference`."""
        reference = SymbolRefAttr(encode(graph)) if isinstance(graph, str) else graph
        initialise(self, captures, type, {"graph": reference}, location)

    @property
    def symbol(self) -> str:
        """The graph's key in `graphs_of`."""
        return cast(SymbolRefAttr, self.properties["graph"]).root_reference.data

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        graph = SymbolRefAttr(parser.parse_symbol_name())
        captures = parser.parse_optional_comma_separated_list(
            parser.Delimiter.SQUARE, lambda: syntax.parse_operand(parser)
        )
        attributes, type = syntax.parse_tail(parser)
        return cls(graph, captures or (), type)._with(attributes)

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_symbol_name(self.symbol)
        if self.operands:
            syntax.print_operands(printer, self.operands, "[", "]")
        syntax.print_tail(printer, self)


@irdl_op_definition
class CallOp(NodeOp):
    """Applies a function value: `anf.call %f(%x, %y)`. It may have any effect."""

    name = "anf.call"

    callee = operand_def()
    arguments = var_operand_def()

    traits = traits_def(Canonicalization())

    def __init__(
        self,
        callee: Operand,
        arguments: Sequence[Operand] = (),
        type: Attribute = UNKNOWN,
        *,
        location: LocationAttr | None = None,
    ) -> None:
        initialise(self, (callee, *arguments), type, {}, location)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        callee = syntax.parse_operand(parser)
        arguments = syntax.parse_operands(parser)
        attributes, type = syntax.parse_tail(parser)
        return cls(callee, arguments, type)._with(attributes)

    def print(self, printer: Printer) -> None:
        callee, *arguments = self.operands
        printer.print_string(" ")
        printer.print_ssa_value(callee)
        syntax.print_operands(printer, arguments)
        syntax.print_tail(printer, self)


@irdl_op_definition
class AmbiguousOp(NodeOp):
    """A reference that fits several nodes: `anf.ambiguous "grads"(%a, %b)`.

    It is one of its candidates, but the dump does not say which. Passes keep them all,
    and it cannot be run.
    """

    name = "anf.ambiguous"

    reference = prop_def(StrAttr)
    candidates = var_operand_def()

    traits = traits_def(Pure())

    def __init__(
        self,
        reference: str,
        candidates: Sequence[Operand],
        type: Attribute = UNKNOWN,
        *,
        location: LocationAttr | None = None,
    ) -> None:
        initialise(self, candidates, type, {"reference": StrAttr(reference)}, location)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        reference = parse_text(parser)
        candidates = syntax.parse_operands(parser)
        attributes, type = syntax.parse_tail(parser)
        return cls(reference, candidates, type)._with(attributes)

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        print_text(printer, self.reference.data)
        syntax.print_operands(printer, self.operands)
        syntax.print_tail(printer, self)
