"""The keys under which `Provenance.extras` holds what only `.ir` text shows.

Some decorations describe types and operands, which a pass may change. They come with a
stamp of what they described, and are printed only while the stamp still fits.
"""

import re
from collections.abc import Iterable
from zlib import crc32

from xdsl.ir import Attribute

HEADER = "ir.header"
"""A module's attribute: the header's lines that mean nothing to the dialect."""

ADDRESS = "ir.address"
ENGINE = "ir.engine"
"""What follows `subgraph symbol engine:`."""
PARENT = "ir.parent"
"""The name of a parent that the dump does not hold."""
ALIAS = "ir.alias"
"""A parameter's name where it is used, if it is declared under another."""
DEFAULT = "ir.default"
"""Marks a weight that is not among the last parameters."""
FULL_NAME = "ir.name"
"""The last part of `Fullname with scope`; the scope is the rest."""
SUFFIX = "ir.suffix"
"""A node's own attributes, such as `cnode_attrs`."""
SHARED_NAME = "ir.shared"
"""Marks a node that the dump refers to by a name that others have too."""

STAMP = "ir.stamp"
TAIL = "ir.tail"
"""With an index, the end of one type in a type line: use flags or `value=...`."""
EXCERPT = "ir.excerpt"
"""With an index, what is shown of an operand's tensors that have no data."""
MORE = "ir.more"
"""Symbolic shapes and device formats: further type lines, a parameter's further
columns, or a graph's `symbol engine details`."""

KNOWN_VALUE = ", value=..."
"""The tail of a tensor constant's type, unless `TAIL` says otherwise."""
USE_FLAGS = re.compile(r"[01]*+;")
"""A tail that is a sequence's use flags. Any other is the text itself."""
EXCERPT_SEPARATOR = "|"


class Stamps:
    """Makes stamps. One object serves a whole module, as types repeat."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[Attribute, int]] = {}

    def of(self, slots: Iterable[tuple[Attribute, bool]]) -> str:
        """The stamp of some values: each one's type, and whether it is a constant."""
        stamp = 0
        for type, constant in slots:
            if (known := self._known.get(id(type))) is None:
                known = self._known[id(type)] = type, crc32(str(type).encode())
            stamp = crc32((known[1] * 2 + constant).to_bytes(5), stamp)
        return f"{stamp:x}"
