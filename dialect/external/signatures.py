"""The ways in which an op's types are written after its colon.

Each is a short form of `(operand types) -> result types`, which is written wherever
the short form would lose something.
"""

from collections.abc import Sequence
from typing import TypeAlias

from xdsl.dialects.builtin import ComplexType, FunctionType, TensorType, TupleType
from xdsl.ir import Attribute, Operation
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.utils.hints import isa

Types: TypeAlias = Sequence[Attribute]


class Signature:
    """`(tensor<2xf32>, tensor<f32>) -> tensor<2xf32>`, with no short form."""

    def shorten(self, operands: Types, results: Types) -> Types:
        """The types that the short form lists."""
        return ()

    def expand(self, listed: Types, count: int) -> tuple[Types, Types] | None:
        """The types of `count` operands and of the results, if `listed` tells them."""
        return None

    def parse(self, parser: Parser, count: int) -> tuple[Types, Types]:
        parser.parse_punctuation(":")
        start = parser.pos
        listed = parse_types(parser)
        if len(listed) == 1 and isinstance(whole := listed[0], FunctionType):
            return whole.inputs.data, whole.outputs.data
        if (types := self.expand(listed, count)) is None:
            parser.raise_error("expected `(operand types) -> result types`", start)
        return types

    def print(self, printer: Printer, op: Operation) -> None:
        operands, results = list(op.operand_types), list(op.result_types)
        printer.print_string(" : ")
        listed = self.shorten(operands, results)
        if listed and self.expand(listed, len(operands)) == (operands, results):
            printer.print_list(listed, printer.print_attribute)
        else:
            printer.print_function_type(operands, results)


def parse_types(parser: Parser) -> list[Attribute]:
    return parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_type)


class SameType(Signature):
    """One type, which the result and all operands have."""

    def shorten(self, operands: Types, results: Types) -> Types:
        return results

    def expand(self, listed: Types, count: int) -> tuple[Types, Types] | None:
        return ([listed[0]] * count, list(listed)) if len(listed) == 1 else None


class ComplexResult(SameType):
    """The type of a complex result, whose two parts are the operands."""

    def expand(self, listed: Types, count: int) -> tuple[Types, Types] | None:
        if len(listed) != 1 or not isa(result := listed[0], TensorType[ComplexType]):
            return None
        part = TensorType(result.element_type.element_type, result.shape)
        return [part, part], [result]


class TupleResult(SameType):
    """The type of a tuple, whose elements are the operands."""

    def expand(self, listed: Types, count: int) -> tuple[Types, Types] | None:
        if len(listed) != 1 or not isinstance(result := listed[0], TupleType):
            return None
        return list(result.types), [result]


class ConditionAndResult(Signature):
    """The type of a condition, and the one of both choices and the result."""

    def shorten(self, operands: Types, results: Types) -> Types:
        return operands[:2]

    def expand(self, listed: Types, count: int) -> tuple[Types, Types] | None:
        return ([*listed, listed[1]], [listed[1]]) if len(listed) == 2 else None


class Pairwise(Signature):
    """The operands' types, which the results have too."""

    def shorten(self, operands: Types, results: Types) -> Types:
        return operands

    def expand(self, listed: Types, count: int) -> tuple[Types, Types] | None:
        return list(listed), list(listed)


class OperandsOnly(Pairwise):
    """The operands' types, for an op with no results."""

    def expand(self, listed: Types, count: int) -> tuple[Types, Types] | None:
        return list(listed), []


class BareArrow(Signature):
    """CHLO's `tensor<2xf32>, tensor<2xf32> -> tensor<2xf32>`."""

    def parse(self, parser: Parser, count: int) -> tuple[Types, Types]:
        parser.parse_punctuation(":")
        operands = parse_types(parser)
        parser.parse_punctuation("->")
        results = parser.parse_optional_comma_separated_list(
            parser.Delimiter.PAREN, parser.parse_type
        )
        return operands, [parser.parse_type()] if results is None else results

    def print(self, printer: Printer, op: Operation) -> None:
        printer.print_string(" : ")
        printer.print_list(op.operand_types, printer.print_attribute)
        printer.print_string(" -> ")
        with printer.delimited(*(("", "") if len(op.results) == 1 else ("(", ")"))):
            printer.print_list(op.result_types, printer.print_attribute)
