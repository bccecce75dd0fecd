"""The pieces of custom syntax that the ops share."""

from collections.abc import Iterable

from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.parser import Parser
from xdsl.printer import Printer

from .primitive import PrimitiveAttr
from .text import parse_text, print_text
from .types import UNKNOWN, UnknownType


def parse_operand(parser: Parser) -> SSAValue:
    """A value defined above. Its type is not repeated at its uses."""
    operand = parser.parse_unresolved_operand()
    values = parser.ssa_values.get(operand.operand_name, ())
    if operand.index >= len(values):
        parser.raise_error(f"{operand.span.text} is not defined above", operand.span)
    return values[operand.index]


def parse_operands(parser: Parser) -> list[SSAValue]:
    paren = parser.Delimiter.PAREN
    return parser.parse_comma_separated_list(paren, lambda: parse_operand(parser))


def print_operands(
    printer: Printer, operands: Iterable[SSAValue], start: str = "(", end: str = ")"
) -> None:
    with printer.delimited(start, end):
        printer.print_list(operands, printer.print_ssa_value)


def parse_spelling(parser: Parser) -> PrimitiveAttr | None:
    """`as "make_list" <options> [attributes]`, if present."""
    if parser.parse_optional_keyword("as") is None:
        return None
    return PrimitiveAttr.parse_details(parser, parse_text(parser))


def print_spelling(printer: Printer, primitive: PrimitiveAttr | None) -> None:
    if primitive is not None:
        printer.print_string(" as ")
        print_text(printer, primitive.prim_name)
        primitive.print_details(printer)


def parse_type(parser: Parser) -> Attribute:
    """`: type`, which is left out when the type is unknown."""
    return parser.parse_type() if parser.parse_optional_punctuation(":") else UNKNOWN


def print_type(printer: Printer, type: Attribute, colon: str = " : ") -> None:
    if not isinstance(type, UnknownType):
        printer.print_string(colon)
        printer.print_attribute(type)


def parse_tail(parser: Parser) -> tuple[dict[str, Attribute], Attribute]:
    """`attr-dict (: type)?`"""
    return parser.parse_optional_attr_dict(), parse_type(parser)


def print_tail(printer: Printer, op: Operation) -> None:
    printer.print_op_attributes(op.attributes)
    print_type(printer, op.results[0].type)
