"""MLIR text as users have it, read by xDSL's parser with its sharp edges covered."""

# The parser is subclassed, and its own steps are all private.
# pyright: reportPrivateUsage=false

from __future__ import annotations

import math
import re
from bisect import bisect_right
from functools import cached_property
from typing import Any, cast

from xdsl.context import Context
from xdsl.dialect_interfaces.op_asm import OpAsmDialectInterface
from xdsl.dialects.builtin import (
    UNKNOWN_LOC,
    AnyFloat,
    DenseIntOrFPElementsAttr,
    FileLineColLoc,
    IntAttr,
    LocationAttr,
    ModuleOp,
    StringAttr,
    UnitAttr,
    UnregisteredOp,
)
from xdsl.ir import Attribute, Operation
from xdsl.parser import AttrParser, Parser, ParserState
from xdsl.utils.exceptions import ParseError
from xdsl.utils.lexer import Input
from xdsl.utils.mlir_lexer import MLIRLexer, MLIRTokenKind

from ..dialect.collector import paused_gc
from ..dialect.limits import MAX_DENSE_ELEMENTS
from ..dialect.text import encode
from ..formats.mlir import EXACT, may_be_misread
from .source import ReadError, Source

__all__ = ["read_mlir"]

_LOCATION_ALIAS = re.compile(r"^(#[\w.$-]+) *= *(?=loc\()", re.MULTILINE)


@paused_gc()
def read_mlir(
    context: Context, content: str | bytes, name: str = "<text>", *, verify: bool = True
) -> ModuleOp:
    """Reads a module. Other dialects' ops with no `loc` get their place in the file.

    If `context` allows unregistered ops, they are accepted in generic form.
    """
    source = Source.of(content, name)
    source.require_text()
    # A context remembers unknown ops, so a stray `return` would hide `func.return`.
    parser = _Parser(context.clone(), source)
    try:
        module = parser.parse_file()
    except ParseError as error:
        raise source.error(error.span.start, error.msg + parser.advice()) from None
    except RecursionError:
        raise source.error(parser.pos, "it is nested too deeply") from None
    except Exception as error:
        # xDSL's parsers also object with assertions, ValueError, and the like.
        raise source.error(parser.op_start, _cause(error) + parser.advice()) from None
    try:
        if verify:
            module.verify()
    except Exception as error:
        raise parser.invalid(error) from None
    return module


def _cause(error: Exception) -> str:
    """Its message on one line, without the notes, where xDSL puts the whole module."""
    return " ".join(str(error).split()) or f"xDSL raised {type(error).__name__}"


class _Lexer(MLIRLexer):
    # As xDSL's, but possessive: that one takes exponential time to fail.
    _unescaped_characters_regex = re.compile(
        r'"(?:[^"\\\n\v\f]++|\\(?:["nt\\]|[0-9A-Fa-f]{2}))*+"'
    )


class _Hexadecimal(AttrParser._TensorLiteralElement):
    """An element written `0x...`, which in a tensor of floats gives its bits."""

    def to_type(self, parser: AttrParser, type: Any) -> Any:
        if not isinstance(type, AnyFloat):
            return super().to_type(parser, type)
        bits = cast(int, self.value)
        if self.is_negative or bits >> type.bitwidth:
            parser.raise_error(f"these are not the bits of a {type}", self.span)
        return type.unpack(bits.to_bytes(type.compile_time_size, "little"), 1)[0]


class _Parser(Parser):
    def __init__(self, context: Context, source: Source) -> None:
        super().__init__(context, "", source.name)
        self.source = source
        self.op_start = 0
        """Where the innermost op that is being read starts."""
        self._custom: str | None = None
        """The name of that op, if it is in custom syntax."""
        self._starts: dict[Operation, int] = {}
        self._resources: dict[tuple[str, str], str] = {}
        self._locations: dict[str, LocationAttr] = {}
        self._file = StringAttr(encode(source.name))

    def parse_file(self) -> ModuleOp:
        lexer = _Lexer(Input(self.source.text, self.source.name))
        self._resume_from(ParserState(lexer))
        return self.parse_module()

    def parse_operation(self) -> Operation:
        outer = self.op_start, self._custom
        self.op_start = start = self.pos
        op = super().parse_operation()
        self.op_start, self._custom = outer
        self._starts[op] = start
        if op.dialect_name() != "anf" and not isinstance(op, ModuleOp):
            if op.location == UNKNOWN_LOC:
                op.location = self._place(start)
            if any(map(_looks_misread, op.properties.values())):
                op.attributes[EXACT] = UnitAttr()
        return op

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(m.end() for m in re.finditer("\n", self.source.text))]

    def _place(self, position: int) -> LocationAttr:
        line = bisect_right(self._line_starts, position)
        column = position - self._line_starts[line - 1] + 1
        return FileLineColLoc(self._file, IntAttr(line), IntAttr(column))

    def _get_op_by_name(self, name: str) -> type[Operation]:
        op_type = super()._get_op_by_name(name)
        is_generic = '"' in self.source.text[self.op_start : self.pos]
        if issubclass(op_type, UnregisteredOp) and not is_generic:
            self._custom = name
            self.raise_error(f"xDSL does not know {name}", self.op_start)
        self._custom = None if is_generic else op_type.name
        return op_type

    def advice(self) -> str:
        """What may help if xDSL failed on the custom syntax of another dialect's op."""
        if self._custom is None or self._custom.startswith(
            ("anf.", "builtin.", "func.")
        ):
            return ""
        return " (if MLIR reads this file, export it with --mlir-print-op-generic)"

    def _parse_tensor_literal_element(self) -> AttrParser._TensorLiteralElement:
        element = super()._parse_tensor_literal_element()
        if "0x" not in element.span.text:
            return element
        if isinstance(element.value, tuple):
            self.raise_error("a complex number cannot be hexadecimal", element.span)
        return _Hexadecimal(element.is_negative, element.value, element.span)

    def _parse_dense_literal_type(self) -> Any:
        start, type = self.pos, super()._parse_dense_literal_type()
        if math.prod(type.get_shape()) > MAX_DENSE_ELEMENTS:
            self.raise_error(
                f"a constant has over {MAX_DENSE_ELEMENTS:,} elements", start
            )
        return type

    def _parse_dialect_resource_handle(
        self, dialect_name: str, interface: OpAsmDialectInterface
    ) -> str:
        """xDSL's loses the data of a resource if an earlier file used its name."""
        key = dialect_name, self.parse_identifier()
        if key not in self._resources:
            self._resources[key] = interface.declare_resource(key[1])
        return self._resources[key]

    @cached_property
    def _location_aliases(self) -> dict[str, int]:
        return {m[1]: m.end() for m in _LOCATION_ALIAS.finditer(self.source.text)}

    def _parse_location(self) -> LocationAttr:
        """MLIR prints `loc(#loc3)`, and defines `#loc3` at the end of the file."""
        token = self._current_token
        if token.kind is not MLIRTokenKind.HASH_IDENT:
            return super()._parse_location()
        if (definition := self._location_aliases.get(token.text)) is None:
            return super()._parse_location()
        if token.text not in self._locations:
            self._resume_from(definition)
            self._locations[token.text] = self.parse_optional_location() or UNKNOWN_LOC
        self._resume_from(token.span.end)
        return self._locations[token.text]

    def invalid(self, error: Exception) -> ReadError:
        """`error`, from verifying the module, at the innermost op that has it."""
        if not isinstance(error, RecursionError):
            for op, start in self._starts.items():
                try:
                    op.verify(verify_nested_ops=False)
                except Exception as own:
                    return self.source.error(start, f"{op.name}: {_cause(own)}")
        return ReadError.about(self.source.name, _cause(error))


def _looks_misread(attribute: Attribute) -> bool:
    return isinstance(attribute, DenseIntOrFPElementsAttr) and may_be_misread(
        cast(DenseIntOrFPElementsAttr[Any], attribute)
    )
