"""Reads the `.dat` dumps of MindSpore 1.x."""

from dataclasses import dataclass
from typing import IO

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.frontend import Frontend

from ...dialect.collector import paused_gc
from ..source import Source, read_bytes
from .file import FileReader
from .index import Index

__all__ = ["DatFrontend", "read_dat"]


@paused_gc()
def read_dat(content: str | bytes, name: str = "<text>") -> ModuleOp:
    """The module of a dump. Raises `ReadError`, which calls the file `name`.

    Some versions write `.ir` syntax into a `.dat` file. That is read too.
    """
    source = Source.of(content, name)
    index = Index(source.text)
    if not index.headings:
        source.require_line_feeds()
        from ..ir import is_ir_text, read_ir

        if is_ir_text(source.text):
            return read_ir(source.text, name)
    return FileReader(source, index).read()


@dataclass(frozen=True)
class DatFrontend(Frontend):
    """Reads a MindSpore 1.x `.dat` dump."""

    name = "dat"

    def parse(self, ctx: Context, input: IO[bytes], input_name: str) -> ModuleOp:
        ctx.get_optional_dialect("anf")
        return read_dat(read_bytes(input, input_name), input_name)
