"""Reads ops, and remembers where each starts so that an error can point at it."""

# The parser is subclassed, and its own steps are all private.
# pyright: reportPrivateUsage=false

import re
from bisect import bisect_right
from collections import ChainMap
from collections.abc import Sequence
from functools import cached_property
from typing import Any, cast

from xdsl.context import Context
from xdsl.dialects.builtin import (
    UNKNOWN_LOC,
    FileLineColLoc,
    IntAttr,
    LocationAttr,
    ModuleOp,
    StringAttr,
    UnregisteredOp,
)
from xdsl.ir import Operation, Region
from xdsl.irdl import IRDLOperation
from xdsl.parser import Parser, ParserState
from xdsl.utils.lexer import Input

from ...dialect.text import encode
from ..source import ReadError, Source
from .attributes import AttributeParser, Lexer

_ADVICE = " (if MLIR reads this file, export it with --mlir-print-op-generic)"


class ModuleParser(AttributeParser):
    def __init__(self, context: Context, source: Source) -> None:
        super().__init__(context, source)
        # xDSL copies the names at each region, and a chain copies only its newest map.
        self.ssa_values = cast(Any, ChainMap[str, Any]())
        self.starts: dict[Operation, int] = {}
        """Where each op starts, with inner ops before outer ones."""
        self.op_start = 0
        """Where the innermost op that is being read starts."""
        self._generic_may_help = False
        """Whether that op is in a custom syntax that we may not know."""
        self._file = StringAttr(encode(source.name))

    def parse_file(self) -> ModuleOp:
        lexer = Lexer(Input(self.source.text, self.source.name))
        self._resume_from(ParserState(lexer))
        return self.parse_module()

    def error(self, position: int, cause: str) -> ReadError:
        """An error in the op that is being read."""
        advice = _ADVICE if self._generic_may_help else ""
        return self.source.error(position, cause + advice)

    def parse_optional_region(
        self, arguments: Sequence[Parser.Argument] | None = None
    ) -> Region | None:
        outer = self.ssa_values
        self.ssa_values = cast(Any, outer).new_child()
        region = super().parse_optional_region(arguments)
        self.ssa_values = outer
        return region

    def parse_operation(self) -> Operation:
        outer = self.op_start, self._generic_may_help
        self.op_start = start = self.pos
        self._generic_may_help = False
        op = super().parse_operation()
        self.op_start, self._generic_may_help = outer
        self.starts[op] = start
        is_foreign = op.dialect_name() != "anf" and not isinstance(op, ModuleOp)
        if is_foreign and op.location == UNKNOWN_LOC:
            op.location = self._place(start)
        return op

    def _parse_generic_operation(self, op_type: type[Operation]) -> Operation:
        """A property that xDSL lacks is kept as an attribute, which MLIR also takes."""
        op = super()._parse_generic_operation(op_type)
        if isinstance(op, IRDLOperation) and op.dialect_name() != "anf":
            known = op.get_irdl_definition().properties
            for name in [name for name in op.properties if name not in known]:
                op.attributes[name] = op.properties.pop(name)
        return op

    def _get_op_by_name(self, name: str) -> type[Operation]:
        op_type = super()._get_op_by_name(name)
        if '"' in self.source.text[self.op_start : self.pos]:
            return op_type
        if issubclass(op_type, UnregisteredOp) and name.startswith("torch."):
            self._generic_may_help = False
            advice = 'export with output_type="linalg-on-tensors" or "tosa"'
            self.raise_error(f"the torch dialect is not read; {advice}", self.op_start)
        if issubclass(op_type, UnregisteredOp):
            self._generic_may_help = "." in name
            self.raise_error(f"xDSL does not know {name}", self.op_start)
        self._generic_may_help = op_type.dialect_name() not in (
            "anf",
            "builtin",
            "func",
        )
        return op_type

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(m.end() for m in re.finditer("\n", self.source.text))]

    def _place(self, position: int) -> LocationAttr:
        line = bisect_right(self._line_starts, position)
        column = position - self._line_starts[line - 1] + 1
        return FileLineColLoc(self._file, IntAttr(line), IntAttr(column))
