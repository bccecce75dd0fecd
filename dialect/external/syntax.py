"""The custom syntax that most ops of other dialects share.

stablehlo.pad %x, %fill, low = [1], high = [0] {attributes} : types
              operands   clauses                              signature
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self, TypeAlias, TypeVar, cast

from xdsl.dialects.builtin import (
    BoolAttr,
    DenseArrayBase,
    DenseIntElementsAttr,
    IntegerAttr,
    IntegerType,
    StringAttr,
    i64,
)
from xdsl.ir import Attribute, Data, Operation, Region
from xdsl.irdl import IRDLOperation, irdl_op_definition
from xdsl.parser import AttrParser, Parser, UnresolvedOperand
from xdsl.printer import Printer

from .signatures import Signature

Axes: TypeAlias = tuple[int, ...]
Properties: TypeAlias = dict[str, Attribute]

IntegerList: TypeAlias = DenseArrayBase[IntegerType] | DenseIntElementsAttr
"""`array<i64: 1, 2>`, or `dense<[1, 2]>` as exports from before 2024 have it."""

_Op = TypeVar("_Op", bound=IRDLOperation)


def parse_integers(parser: AttrParser) -> Axes:
    """`[1, -2]`."""
    square = parser.Delimiter.SQUARE
    return tuple(parser.parse_comma_separated_list(square, parser.parse_integer))


def integers(attribute: IntegerList | None, default: Iterable[int] = ()) -> Axes:
    return tuple(default if attribute is None else attribute.get_values())


def integer_list(numbers: Sequence[int]) -> DenseArrayBase[IntegerType]:
    return cast(DenseArrayBase[IntegerType], DenseArrayBase.from_list(i64, numbers))


def family(base: type[_Op], dialect: str, mnemonics: str) -> list[type[_Op]]:
    """Ops that differ from one another only in their names."""
    return [
        irdl_op_definition(cast(type[_Op], type(name, (base,), {"name": name})))
        for name in (f"{dialect}.{mnemonic}" for mnemonic in mnemonics.split())
    ]


@dataclass(frozen=True)
class Clause:
    """How one property is written after `keyword =`."""

    property: str
    parse: Callable[[Parser], Attribute]
    print: Callable[[Printer, Any], None]


Clauses: TypeAlias = Mapping[str, Clause]
"""By keyword, in the order in which they are printed."""


def number(property: str) -> Clause:
    return Clause(
        property,
        lambda parser: IntegerAttr(parser.parse_integer(), i64),
        lambda printer, attribute: printer.print_int(attribute.value.data),
    )


def numbers(property: str) -> Clause:
    return Clause(
        property,
        lambda parser: integer_list(parse_integers(parser)),
        lambda printer, attribute: printer.print_string(str(list(integers(attribute)))),
    )


def flag(property: str) -> Clause:
    return Clause(
        property,
        lambda parser: BoolAttr.from_bool(parser.parse_boolean()),
        Printer.print_attribute,
    )


def string(property: str) -> Clause:
    return Clause(
        property,
        lambda parser: StringAttr(parser.parse_str_literal()),
        Printer.print_attribute,
    )


def parameter(property: str, kind: type[Data[Any]]) -> Clause:
    """An attribute without its name: `FFT` for `#stablehlo<fft_type FFT>`."""
    return Clause(
        property,
        lambda parser: kind.new(kind.parse_parameter(parser)),
        lambda printer, attribute: attribute.print_parameter(printer),
    )


def parse_operands(parser: Parser) -> list[UnresolvedOperand]:
    """`%a, %b`, with the comma after them if there is one."""
    operands: list[UnresolvedOperand] = []
    while (operand := parser.parse_optional_unresolved_operand()) is not None:
        operands.append(operand)
        if not parser.parse_optional_punctuation(","):
            break
    return operands


def parse_clauses(parser: Parser, clauses: Clauses) -> Properties:
    """`low = [1], high = [0]`."""
    properties: Properties = {}
    while clauses and (keyword := parser.parse_optional_keyword_in(clauses)):
        parser.parse_punctuation("=")
        properties[clauses[keyword].property] = clauses[keyword].parse(parser)
        if not parser.parse_optional_punctuation(","):
            break
    return properties


def print_clauses(
    printer: Printer, clauses: Clauses, left: Properties, separator: str
) -> None:
    """Prints those of the properties `left` that have a clause, and removes them."""
    for keyword, clause in clauses.items():
        if clause.property in left:
            printer.print_string(f"{separator}{keyword} = ")
            clause.print(printer, left.pop(clause.property))
            separator = ", "


def take_properties(kind: type[Operation], attributes: Properties) -> Properties:
    """Removes from `attributes` those that are properties of such an op."""
    if not attributes or not issubclass(kind, IRDLOperation):
        return {}
    known = kind.get_irdl_definition().properties
    return {name: attributes.pop(name) for name in list(attributes) if name in known}


class Word(Data[str]):
    """An enumerator: `#linalg.type_fn<cast_signed>`."""

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> str:
        with parser.in_angle_brackets():
            return parser.parse_identifier()

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{self.data}>")


class CustomOp(IRDLOperation):
    """An op in the shared syntax. One that starts otherwise overrides the `head`s."""

    CLAUSES: ClassVar[Clauses] = {}
    SIGNATURE: ClassVar[Signature] = Signature()

    @classmethod
    def parse_head(cls, parser: Parser, found: Properties) -> list[UnresolvedOperand]:
        """Reads up to the attributes. Gives the operands, and adds to `found`."""
        operands = parse_operands(parser)
        found |= parse_clauses(parser, cls.CLAUSES)
        return operands

    def print_head(self, printer: Printer, left: Properties) -> None:
        """Prints up to the attributes, and removes what it printed from `left`."""
        if self.operands:
            printer.print_string(" ")
            printer.print_list(self.operands, printer.print_operand)
        print_clauses(printer, self.CLAUSES, left, ", " if self.operands else " ")

    @classmethod
    def parse_attributes(cls, parser: Parser) -> Properties:
        return parser.parse_optional_attr_dict()

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        properties: Properties = {}
        operands = cls.parse_head(parser, properties)
        return cls.parse_tail(parser, operands, properties)

    @classmethod
    def parse_tail(
        cls, parser: Parser, operands: Sequence[UnresolvedOperand], found: Properties
    ) -> Self:
        """Reads the attributes, among which are the other properties, and the types."""
        attributes = cls.parse_attributes(parser)
        found |= take_properties(cls, attributes)
        start = parser.pos
        operand_types, result_types = cls.SIGNATURE.parse(parser, len(operands))
        return cls.create(
            operands=parser.resolve_operands(operands, operand_types, start),
            result_types=result_types,
            properties=found,
            attributes=attributes,
        )

    def print(self, printer: Printer) -> None:
        left = dict(self.properties)
        self.print_head(printer, left)
        printer.print_op_attributes(dict(sorted((left | self.attributes).items())))
        self.SIGNATURE.print(printer, self)


def print_body(printer: Printer, region: Region) -> None:
    """A region whose arguments the op has already named."""
    printer.print_region(region, print_entry_block_args=False)


def parse_located_argument(parser: Parser) -> Parser.Argument:
    """`%a: type`, with its `loc(...)` if it has one."""
    argument = parser.parse_argument()
    argument.location = parser.parse_optional_location()
    return argument
