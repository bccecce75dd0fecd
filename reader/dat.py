"""Reads the `.dat` dumps of MindSpore 1.x."""

from dataclasses import dataclass
from typing import IO

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.frontend import Frontend

from ..dialect.collector import reading_input
from .dumps import read_dump
from .source import Source, read_bytes

__all__ = ["DatFrontend", "read_dat"]


def read_dat(content: str | bytes, name: str = "<text>") -> ModuleOp:
    """The module of a dump. Raises `ReadError`, which calls the file `name`.

    Some versions write `.ir` syntax into a `.dat` file. That is read too.
    """
    return read_dump(Source.of(content, name), expected="dat")


@dataclass(frozen=True)
class DatFrontend(Frontend):
    """Reads a MindSpore 1.x `.dat` dump."""

    name = "dat"

    @reading_input()
    def parse(self, ctx: Context, input: IO[bytes], input_name: str) -> ModuleOp:
        ctx.get_optional_dialect("anf")
        source = Source.of(read_bytes(input, input_name), input_name)
        return read_dump(source, expected="dat")
