"""Reads the `.ir` text dumps of MindSpore 1.x and 2.x, `analyze_fail.ir` included."""

from dataclasses import dataclass
from typing import IO

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.frontend import Frontend

from ..dialect.collector import reading_input
from .dumps import is_ir_text, read_dump
from .source import Source, read_bytes

__all__ = ["IrFrontend", "is_ir_text", "read_ir"]


def read_ir(content: str | bytes, name: str = "<text>") -> ModuleOp:
    """The module of a dump. `name` is for messages. Raises `ReadError`.

    Text in the syntax of a `.dat` is read too.
    """
    return read_dump(Source.of(content, name), expected="ir")


@dataclass(frozen=True)
class IrFrontend(Frontend):
    """MindSpore's `.ir` text dump."""

    name = "ir"

    @reading_input()
    def parse(self, ctx: Context, input: IO[bytes], input_name: str) -> ModuleOp:
        ctx.get_optional_dialect("anf")
        source = Source.of(read_bytes(input, input_name), input_name)
        return read_dump(source, expected="ir")
