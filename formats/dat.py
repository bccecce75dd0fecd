"""What the reader and the printer of `.dat` dumps must agree on."""

import re

from xdsl.ir import Attribute

from ..dialect import types
from ..dialect.dtypes import DTYPES
from ..dialect.limits import MAX_NESTING

_COMPLEX = {"Complex64": ("C64", 46), "Complex128": ("C128", 47)}

TYPE_NAMES: dict[Attribute, tuple[str, str]] = {
    **{d.type: (_COMPLEX.get(d.name, (d.short_name,))[0], d.name) for d in DTYPES},
    types.UNKNOWN: ("Undefined", "Undefined"),
    types.STRING: ("String", "String"),
    types.NONE_TYPE: ("NoneType", "kMetaTypeNone"),
    types.ELLIPSIS_TYPE: ("Ellipsis", "kMetaTypeEllipsis"),
    types.FUNC: ("Func", "Func"),
    types.TYPE_TYPE: ("TypeType", "TypeType"),
    types.ENV: ("EnvType", "EnvType"),
    types.SYMBOLIC_KEY: ("SymType", "SymType"),
    types.REF_KEY: ("RefKeyType", "RefKeyType"),
    types.UMONAD: ("UMonad", "UMonad"),
    types.IOMONAD: ("IOMonad", "IOMonad"),
    types.EXTERNAL: ("ExternalType", "ExternalType"),
    types.PROBLEM: ("ProblemType", "ProblemType"),
    types.UNDETERMINED: ("Undetermined", "Undetermined"),
}
"""Each atom's usual name, and its long one inside a slice, keyword or dictionary."""

TYPE_IDS: dict[Attribute, int] = {
    d.type: _COMPLEX.get(d.name, ("", d.type_id))[1] for d in DTYPES
}
"""The number of each element type in a tensor constant."""

GRAPH_FLAGS = ("switch_input", "switch_layer_input")
RETURN_NAMES = ("Return", "return")
PROBLEMS = ("DeadNode", "PolyNode")
ABSENT_PARAMETER = "%para-1"

AMBIGUOUS = "AmbiguousReference"
"""The primitive that stands for `anf.ambiguous`, which MindSpore has no word for."""

NAME = r'(?:[^\s{}()\[\],"]++|\[[^\[\]=\n]*+\])++'
"""The pattern of a primitive's or meta graph's name, such as `hyper_map[add]`."""
KEY = r'[^=,\[\]"()\n]++'
"""The pattern of the name of a primitive's attribute."""

# Discardable attributes.
HEADER = "dat.header"
"""Of a module: the comment lines that open an `analyze_fail.dat`."""
FRAMES = "dat.frames"
"""Of an unclosed module: how many frames its last line says are shown, and ignored."""
TOTAL = "dat.total"
"""Of an unclosed module: it ends as a closed dump does."""
OPERAND_TYPES = "dat.operand_types"
"""Of a node whose `#(types)` disagrees with its operands. For each such operand: its
index, its own type, the type shown, and whether that is followed by `(...)`."""

# Keys of `Provenance.extras`.
OWNER = "dat.owner"
"""Of a node: the graph named by its `$(owner):`, if it could not be moved there."""
PARENT = "dat.parent"
"""Of a graph of an unclosed dump: its parent's id, which may be empty."""
KNOWN = "dat.known"
"""Of a tensor: inference knew its value, so its type is followed by `(...)`."""
SUFFIX = "dat.suffix"
"""What 1.0 adds to a line: ` = @null` to a weight's, ` @ctx.addr=...` to others."""

_DELIMITER = re.compile(r'[(\[{]|[)\]}]|,|"[^"\n]*+"|["\n]')


class NestingError(Exception):
    """Brackets nest deeper than `MAX_NESTING`."""


def opaque_end(text: str, start: int = 0) -> int | None:
    """Where a value or type of unknown form ends: at a comma or bracket not its own.

    None if its brackets or quotes are not closed.
    """
    depth = 0
    for match in _DELIMITER.finditer(text, start):
        mark = match[0]
        if mark in "([{":
            if (depth := depth + 1) > MAX_NESTING:
                raise NestingError
        elif depth == 0 and mark in ")]},":
            return match.start()
        elif mark in ")]}":
            depth -= 1
        elif depth == 0 and mark in '"\n':
            return None
    return None if depth else len(text)
