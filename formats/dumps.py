"""What `.dat` and `.ir` dumps have in common."""

import re

from xdsl.dialects.builtin import ModuleOp

from ..dialect.primitive import Version
from ..dialect.version import spelled_versions, version_of

ERROR_HEADING = "# The following shows the last analyze fail log message."

PRINTED = "printed"
"""A key of `Provenance.extras`, for a node that only inner graphs print: where it first
is, as `graph:%N`."""

_VERSION_HEADING = "# Follows MindSpore "
_VERSION_LINE = re.compile(rf"^{_VERSION_HEADING}([12]\.x)\s*$", re.MULTILINE)


def version_line(module: ModuleOp, unless: set[Version]) -> str:
    """A line for the top of a dump, `unless` its spelling shows the right version."""
    stated = version_of(module)
    followed = spelled_versions(module) if stated is None else {stated}
    if not followed or not unless or followed == unless:
        return ""
    return f"{_VERSION_HEADING}{min(followed)}\n"


def stated_version(above: str) -> Version | None:
    """What such a line says, in the text `above` a dump's first graph."""
    line = _VERSION_LINE.search(above)
    return None if line is None else Version(line[1])
