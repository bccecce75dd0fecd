"""Strings, tuples and lists, and the short syntax that nested values are written in."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from xdsl.dialects.builtin import IntegerAttr, i64
from xdsl.ir import Attribute, Data, ParametrizedAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer
from xdsl.utils.hints import isa

from .text import parse_optional_text, parse_text, print_text


class Text(Data[str]):
    """An attribute or type that is one string, held decoded."""

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> str:
        with parser.in_angle_brackets():
            return parse_text(parser)

    def print_parameter(self, printer: Printer) -> None:
        with printer.in_angle_brackets():
            print_text(printer, self.data)


@irdl_attr_definition
class StrAttr(Text):
    """A string value, in any script."""

    name = "anf.str"


class SequenceAttr(Data[tuple[Attribute, ...]]):
    """A constant tuple or list."""

    def __len__(self) -> int:
        return len(self.data)

    def __iter__(self) -> Iterator[Attribute]:
        return iter(self.data)

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> tuple[Attribute, ...]:
        return tuple(parse_values(parser, parser.Delimiter.ANGLE))

    def print_parameter(self, printer: Printer) -> None:
        print_values(printer, self.data, "<", ">")


@irdl_attr_definition
class TupleAttr(SequenceAttr):
    name = "anf.tuple"

    def __init__(self, elements: Iterable[Attribute] = ()) -> None:
        super().__init__(tuple(elements))


@irdl_attr_definition
class ListAttr(SequenceAttr):
    name = "anf.list"

    def __init__(self, elements: Iterable[Attribute] = ()) -> None:
        super().__init__(tuple(elements))


class Record(ParametrizedAttribute):
    """An attribute or type whose parameters are written in the short syntax."""

    @classmethod
    def parse_parameters(cls, parser: AttrParser) -> Sequence[Attribute]:
        start = parser.pos
        values = parse_values(parser, parser.Delimiter.ANGLE)
        if len(values) != (count := len(cls.get_irdl_definition().parameters)):
            parser.raise_error(f"{cls.name} takes {count} parameters", start)
        return values

    def print_parameters(self, printer: Printer) -> None:
        print_values(printer, self.parameters, "<", ">")


def parse_value(parser: AttrParser) -> Attribute:
    """`"text"`, `(a, tuple)`, `[a, list]`, or any attribute."""
    if (text := parse_optional_text(parser)) is not None:
        return StrAttr(text)
    for delimiter, kind in (
        (parser.Delimiter.PAREN, TupleAttr),
        (parser.Delimiter.SQUARE, ListAttr),
    ):
        elements = parser.parse_optional_comma_separated_list(
            delimiter, lambda: parse_value(parser)
        )
        if elements is not None:
            return kind(elements)
    return parser.parse_attribute()


def parse_values(
    parser: AttrParser, delimiter: AttrParser.Delimiter
) -> list[Attribute]:
    return parser.parse_comma_separated_list(delimiter, lambda: parse_value(parser))


def print_value(printer: Printer, value: Attribute) -> None:
    if isinstance(value, StrAttr):
        print_text(printer, value.data)
    elif isinstance(value, TupleAttr):
        print_values(printer, value.data, "(", ")")
    elif isinstance(value, ListAttr):
        print_values(printer, value.data, "[", "]")
    elif isa(value, IntegerAttr) and value.type == i64:
        printer.print_int(value.value.data)
    else:
        printer.print_attribute(value)


def print_values(
    printer: Printer, values: Iterable[Attribute], start: str, end: str
) -> None:
    with printer.delimited(start, end):
        printer.print_list(values, lambda value: print_value(printer, value))
