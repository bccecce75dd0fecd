"""Reads the `.ir` text dumps of MindSpore 1.x and 2.x, `analyze_fail.ir` included."""

import re
from dataclasses import dataclass
from typing import IO

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.frontend import Frontend

from ...dialect import Version
from ...dialect.collector import paused_gc
from ...formats.dumps import record_meaning
from ..source import Source, read_bytes
from .builder import Builder
from .outline import Outline, first_header

__all__ = ["IrFrontend", "is_ir_text", "read_ir"]

_DAT_GRAPH = re.compile(r"^funcgraph fg_", re.MULTILINE)
_ENTRY_OF_1X = "#IR entry"
"""2.0 put a space after the `#`."""


def is_ir_text(text: str) -> bool:
    """Whether `text` has the syntax of a `.ir` dump, and not that of a `.dat`."""
    start = first_header(text)
    return start is not None and _DAT_GRAPH.search(text, 0, start) is None


@paused_gc()
def read_ir(content: str | bytes, name: str = "<text>") -> ModuleOp:
    """The module of a dump. `name` is for messages. Raises `ReadError`.

    Text in the syntax of a `.dat` is read too.
    """
    source = Source.of(content, name)
    if not is_ir_text(source.text) and _DAT_GRAPH.search(source.text):
        from ..dat import read_dat

        return read_dat(source.text, name)
    module = Builder(Outline(source)).build()
    start = first_header(source.text) or 0
    is_1x = source.text.startswith(_ENTRY_OF_1X, start)
    record_meaning(module, source.text[:start], Version.V1 if is_1x else Version.V2)
    return module


@dataclass(frozen=True)
class IrFrontend(Frontend):
    """MindSpore's `.ir` text dump."""

    name = "ir"

    def parse(self, ctx: Context, input: IO[bytes], input_name: str) -> ModuleOp:
        ctx.get_optional_dialect("anf")
        return read_ir(read_bytes(input, input_name), input_name)
