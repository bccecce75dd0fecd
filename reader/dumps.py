"""Reads a text dump by its syntax: some versions write `.ir` text in a `.dat` file."""

import re

from xdsl.dialects.builtin import ModuleOp

from ..dialect import Version
from ..dialect.collector import paused_gc
from ..formats.dumps import IR_START, record_meaning
from .early_reads import order_early_reads
from .source import Source

_DAT_GRAPH = re.compile(r"^funcgraph fg_", re.MULTILINE)
_ENTRY_OF_1X = "#IR entry"
"""2.0 put a space after the `#`."""


def is_ir_text(text: str) -> bool:
    """Whether `text` has the syntax of a `.ir` dump, and not that of a `.dat`."""
    dat_graph = _DAT_GRAPH.search(text)
    return bool(IR_START.search(text, 0, dat_graph.start() if dat_graph else len(text)))


@paused_gc()
def read_dump(source: Source, *, expected: str) -> ModuleOp:
    """A text that shows neither syntax goes to the `expected` parser, `dat` or `ir`."""
    source.require_line_feeds()
    source.require_bare_lines()
    if is_ir_text(source.text):
        return _parse_ir(source)
    if expected == "dat" or _DAT_GRAPH.search(source.text):
        return _parse_dat(source)
    return _parse_ir(source)


def _parse_dat(source: Source) -> ModuleOp:
    from .dat_parser.file import FileReader
    from .dat_parser.index import Index

    return FileReader(source, Index(source.text)).read()


def _parse_ir(source: Source) -> ModuleOp:
    from .ir_parser.file import FileReader
    from .ir_parser.outline import Outline

    module = FileReader(Outline(source)).read()
    order_early_reads(module)
    header = IR_START.search(source.text)
    start = header.start() if header else 0
    is_1x = source.text.startswith(_ENTRY_OF_1X, start)
    above = source.text[start : max(start, source.text.find("subgraph @", start))]
    record_meaning(module, above, Version.V1 if is_1x else Version.V2)
    return module
