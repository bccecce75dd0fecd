"""Constants, types and locations, where xDSL's parser misreads them or is slow."""

# The parser is subclassed, and its own steps are all private.
# pyright: reportPrivateUsage=false

import re
from functools import cached_property
from typing import Any

from xdsl.context import Context
from xdsl.dialect_interfaces.op_asm import OpAsmDialectInterface
from xdsl.dialects.builtin import (
    UNKNOWN_LOC,
    FileLineColLoc,
    FloatAttr,
    FusedLoc,
    IntegerAttr,
    LocationAttr,
    NoneAttr,
)
from xdsl.ir import TypeAttribute
from xdsl.parser import Parser
from xdsl.utils.lexer import Position, Token
from xdsl.utils.mlir_lexer import MLIRLexer, MLIRToken, MLIRTokenKind, StringLiteral

from ...dialect.external.dense import Dense, parse_dense
from ...dialect.external.floats import float_from_bits
from ..source import Source

_LOCATION_ALIAS = re.compile(r"^[ \t]*(#[\w.$-]+) *= *(?=loc\()", re.MULTILINE)
_PLAIN_TENSOR = re.compile(r"tensor<[\w?*]+>")


class Lexer(MLIRLexer):
    # As xDSL's, but possessive: that one takes exponential time to fail.
    _unescaped_characters_regex = re.compile(
        r'"(?:[^"\\\n\v\f]++|\\(?:["nt\\]|[0-9A-Fa-f]{2}))*+"'
    )

    def _lex_string_literal(self, start_pos: Position) -> MLIRToken:
        """MLIR writes non-ASCII text as `\\XX`, which xDSL takes for binary data."""
        token = super()._lex_string_literal(start_pos)
        if token.kind is MLIRTokenKind.BYTES_LIT:
            try:
                StringLiteral.from_span(token.span).bytes_contents.decode()
            except UnicodeDecodeError:
                return token
        return Token(MLIRTokenKind.STRING_LIT, token.span)


class AttributeParser(Parser):
    def __init__(self, context: Context, source: Source) -> None:
        super().__init__(context, "", source.name)
        self.source = source
        self._tensor_types: dict[str, TypeAttribute | None] = {}
        self._resources: dict[tuple[str, str], str] = {}
        self._locations: dict[str, LocationAttr] = {}

    def _parse_optional_builtin_type(self) -> TypeAttribute | None:
        """An export repeats a few tensor types all over: each is parsed once."""
        if (text := _PLAIN_TENSOR.match(self.source.text, self.pos)) is None:
            return super()._parse_optional_builtin_type()
        if text[0] in self._tensor_types:
            self._resume_from(text.end())
        else:
            self._tensor_types[text[0]] = super()._parse_optional_builtin_type()
        return self._tensor_types[text[0]]

    def parse_dense_int_or_fp_elements_attr(self, type: Any) -> Dense:
        return parse_dense(self, type)

    def parse_optional_builtin_int_or_float_attr(
        self,
    ) -> IntegerAttr | FloatAttr | None:
        text = self._current_token.text
        number = super().parse_optional_builtin_int_or_float_attr()
        if isinstance(number, FloatAttr) and text.startswith("0x"):
            return float_from_bits(int(text, 16), number.type)
        return number

    def _parse_dialect_resource_handle(
        self, dialect_name: str, interface: OpAsmDialectInterface
    ) -> str:
        """xDSL's loses the data of a resource if an earlier file used its name."""
        name = self.expect(
            self.parse_optional_identifier_or_str_literal, "expected a resource's name"
        )
        if (dialect_name, name) not in self._resources:
            self._resources[dialect_name, name] = interface.declare_resource(name)
        return self._resources[dialect_name, name]

    @cached_property
    def _location_aliases(self) -> dict[str, int]:
        return {m[1]: m.end() for m in _LOCATION_ALIAS.finditer(self.source.text)}

    def _parse_location(self) -> LocationAttr:
        if self._current_token.text in self._location_aliases:
            return self._parse_location_alias()
        if self.parse_optional_keyword("fused"):
            return self._parse_fused_location()
        location = super()._parse_location()
        if isinstance(location, FileLineColLoc) and self.parse_optional_keyword("to"):
            # xDSL keeps the start of a range: `"f.py":3:7 to :9`, or `to 4:2`.
            self.parse_optional_integer()
            self.parse_punctuation(":")
            self.parse_integer()
        return location

    def _parse_location_alias(self) -> LocationAttr:
        """MLIR prints `loc(#loc3)`, and defines `#loc3` at the end of the file."""
        token = self._current_token
        if token.text not in self._locations:
            self._resume_from(self._location_aliases[token.text])
            self._locations[token.text] = self.parse_optional_location() or UNKNOWN_LOC
        self._resume_from(token.span.end)
        return self._locations[token.text]

    def _parse_fused_location(self) -> LocationAttr:
        """Its metadata is dropped, as xDSL could not read it back."""
        if self.parse_optional_punctuation("<"):
            self.parse_attribute()
            self.parse_punctuation(">")
        parts = self.parse_comma_separated_list(
            self.Delimiter.SQUARE, self._parse_location
        )
        return FusedLoc(tuple(parts), NoneAttr())
