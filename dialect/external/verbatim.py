"""Attributes that are kept as the text between their brackets."""

from xdsl.ir import Data
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer
from xdsl.utils.mlir_lexer import PunctuationSpelling

_OPENING: tuple[PunctuationSpelling, ...] = ("<", "[", "{", "(")
_CLOSING: tuple[PunctuationSpelling, ...] = (">", "]", "}", ")")
_SEPARATORS: tuple[PunctuationSpelling, ...] = (",", "=", ":", "?", "*", "-", "->")


def parse_bracketed(parser: AttrParser) -> str:
    """The text from an opening bracket to the one that closes it."""
    start, depth = parser.pos, 0
    while True:
        last = parser.pos
        if any(map(parser.parse_optional_punctuation, _OPENING)):
            depth += 1
        elif depth == 0:
            parser.raise_error("expected an opening bracket")
        elif any(map(parser.parse_optional_punctuation, _CLOSING)):
            depth -= 1
            if depth == 0:
                return parser.lexer.input.content[start : last + 1]
        elif not (
            any(map(parser.parse_optional_punctuation, _SEPARATORS))
            or parser.parse_optional_identifier()
            or parser.parse_optional_number() is not None
        ):
            parser.parse_attribute()


class VerbatimAttr(Data[str]):
    """An attribute that changes no result on one device. It is kept as written."""

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> str:
        return parse_bracketed(parser)

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(self.data)


def verbatim(name: str) -> type[VerbatimAttr]:
    return irdl_attr_definition(type(name, (VerbatimAttr,), {"name": name}))
