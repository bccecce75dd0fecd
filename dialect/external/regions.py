"""Syntax that the ops with regions share."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from xdsl.dialects.utils import parse_assignment, print_assignment
from xdsl.ir import Attribute, Block, BlockArgument, Operation, Region, SSAValue
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer
from xdsl.traits import IsTerminator

from .signatures import parse_types
from .syntax import parse_operands, print_body

_Op = TypeVar("_Op", bound=Operation)


def parse_result_types(parser: Parser) -> Sequence[Attribute]:
    """`-> f32` or `-> (f32, i1)`, if there is an arrow."""
    if parser.parse_optional_punctuation("->") is None:
        return []
    listed = parser.parse_optional_comma_separated_list(
        parser.Delimiter.PAREN, parser.parse_type
    )
    return [parser.parse_type()] if listed is None else listed


def print_result_types(printer: Printer, op: Operation) -> None:
    if op.results:
        printer.print_string(" -> ")
        with printer.delimited(*(("", "") if len(op.results) == 1 else ("(", ")"))):
            printer.print_list(op.result_types, printer.print_attribute)


def parse_group(parser: Parser, keyword: str) -> Sequence[SSAValue]:
    """`ins(%a, %b : f32, i1)`, if it is there."""
    if parser.parse_optional_keyword(keyword) is None:
        return []
    with parser.in_parens():
        if not (operands := parse_operands(parser)):
            return []
        parser.parse_punctuation(":")
        return parser.resolve_operands(operands, parse_types(parser), parser.pos)


def print_group(printer: Printer, keyword: str, values: Sequence[SSAValue]) -> None:
    if values:
        with printer.delimited(f" {keyword}(", ")"):
            printer.print_list(values, printer.print_operand)
            printer.print_string(" : ")
            printer.print_list((v.type for v in values), printer.print_attribute)


Assignments = Sequence[tuple[Parser.UnresolvedArgument, UnresolvedOperand]]


def parse_assignments(parser: Parser) -> Assignments:
    """`(%argument = %operand, ...)`, if it is there."""
    found = parser.parse_optional_comma_separated_list(
        parser.Delimiter.PAREN, lambda: parse_assignment(parser)
    )
    return found or []


def resolve_assignments(
    parser: Parser, assignments: Assignments, types: Sequence[Attribute]
) -> tuple[list[Parser.Argument], Sequence[SSAValue]]:
    """The region's arguments and the op's operands, once their types are known."""
    operands = [operand for _, operand in assignments]
    values = parser.resolve_operands(operands, types, parser.pos)
    pairs = zip(assignments, types, strict=True)
    return [argument.resolve(type) for (argument, _), type in pairs], values


def print_assignments(
    printer: Printer, arguments: Iterable[BlockArgument], values: Iterable[SSAValue]
) -> None:
    with printer.in_parens():
        pairs = zip(arguments, values, strict=True)
        printer.print_list(pairs, lambda pair: print_assignment(printer, *pair))


def terminated(region: Region, terminator: type[Operation]) -> Region:
    """`region`, with the terminator that the text may leave out."""
    if (block := region.last_block) is None:
        region.add_block(block := Block())
    if block.last_op is None or not block.last_op.has_trait(IsTerminator):
        block.add_op(terminator.create())
    return region


def parse_while(parser: Parser, kind: type[_Op]) -> _Op:
    """`(%i = %start) : (i32) -> i32 { test } do { step }`, in `scf` and in `tosa`."""
    assignments = parse_assignments(parser)
    parser.parse_punctuation(":")
    type = parser.parse_function_type()
    carried, initial = resolve_assignments(parser, assignments, type.inputs.data)
    test = parser.parse_region(carried)
    parser.parse_keyword("do")
    step = parser.parse_region()
    attributes = parser.parse_optional_attr_dict_with_keyword()
    return kind.create(
        operands=initial,
        result_types=type.outputs.data,
        attributes={} if attributes is None else attributes.data,
        regions=[test, step],
    )


def print_while(printer: Printer, op: Operation) -> None:
    test, step = op.regions
    printer.print_string(" ")
    print_assignments(printer, test.block.args, op.operands)
    printer.print_string(" : ")
    printer.print_function_type(op.operand_types, op.result_types)
    printer.print_string(" ")
    print_body(printer, test)
    printer.print_string(" do ")
    printer.print_region(step)
    printer.print_op_attributes(op.attributes, print_keyword=True)
