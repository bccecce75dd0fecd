"""What `.dat` and `.ir` dumps have in common."""

import re

from xdsl.dialects.builtin import ModuleOp

from ..dialect.faults import Fault, FaultError
from ..dialect.primitive import Version
from ..dialect.rounding import has_printed_floats, holds_floats, mark_rounded
from ..dialect.version import (
    computing_primitives,
    set_version,
    version_of,
)

IR_START = re.compile(
    r"^(?:# ?IR entry *+:|subgraph (?:attr:|instance: |@))", re.MULTILINE
)
"""A line that only `.ir` text has."""

ERROR_HEADING = "# The following shows the last analyze fail log message."

AMBIGUOUS_STRINGS = (
    "two strings in a row can be cut at several commas, and the dump does not say at"
    " which; take the comma out of the string"
)

PRINTED = "printed"
"""A key of `Provenance.extras`, for a node that only inner graphs print: where it first
is, as `graph:%N`."""

_VERSION_HEADING = "# Follows MindSpore "
_VERSION_LINE = re.compile(rf"^{_VERSION_HEADING}([12]\.x)\s*$", re.MULTILINE)
_EXACT = "# Floats have all their digits"
_EXACT_LINE = re.compile(rf"^{_EXACT}\s*$", re.MULTILINE)


def meaning_lines(module: ModuleOp, spelled: set[Version]) -> list[str]:
    """Comments for a dump, where MindSpore's own syntax would mislead.

    `spelled` are the versions that a reader would conclude from that syntax.
    """
    lines: list[str] = []
    stated = version_of(module)
    followed = _unstated_versions(module) if stated is None else {stated}
    if followed and spelled and followed != spelled and (stated or len(spelled) == 1):
        if len(followed) > 1:
            cause = "its scalar arithmetic is partly that of 1.x and partly that of 2.x"
            raise FaultError(Fault(f"{cause}; anf-upgrade makes it all one"))
        lines.append(f"{_VERSION_HEADING}{min(followed)}")
    if not has_printed_floats(module) and any(map(holds_floats, module.walk())):
        lines.append(_EXACT)
    return lines


def _unstated_versions(module: ModuleOp) -> set[Version]:
    """Those of its scalar primitives, whose results alone depend on the version."""
    return {
        primitive.version
        for primitive in computing_primitives(module)
        if primitive.prim_name.lower().startswith("scalar")
        and not primitive.is_operator
    }


def is_meaning_line(line: str) -> bool:
    return bool(_VERSION_LINE.match(line) or _EXACT_LINE.match(line))


def record_meaning(module: ModuleOp, outside: str, spelled: Version | None) -> None:
    """Records what such comments say, in the text `outside` a dump's graphs."""
    line = _VERSION_LINE.search(outside)
    if (version := spelled if line is None else Version(line[1])) is not None:
        set_version(module, version)
    if not _EXACT_LINE.search(outside):
        mark_rounded(module)
