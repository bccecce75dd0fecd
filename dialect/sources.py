"""Which of a node's source lines to show."""

import re
from itertools import groupby

from xdsl.ir import BlockArgument, Operation

from .graph import GraphOp
from .nodes import ClosureOp, ConstantOp
from .provenance import Provenance, SourceLine

Place = Operation | BlockArgument
"""A node, a graph or a parameter."""

_LIBRARY = re.compile(
    r"(^|[/\\])((site|dist)-packages"
    r"|mindspore[/\\](nn|ops|common|train|graph|mint|numpy|parallel|_extends))[/\\]"
)


def graph_of(place: Place) -> GraphOp | None:
    op = place.block.parent_op() if isinstance(place, BlockArgument) else place
    op = op if op is None or isinstance(op, GraphOp) else op.parent_op()
    return op if isinstance(op, GraphOp) else None


def shown_at(place: Place) -> Place:
    """Where a dump shows `place`: a constant or closure is printed inside its user."""
    if isinstance(place, ConstantOp | ClosureOp) and place.result.first_use is not None:
        return place.result.first_use.operation
    return place


def _first_line(place: Place) -> SourceLine | None:
    own = Provenance.of(place.location).source
    return own or Provenance.of(shown_at(place).location).source


def source_lines(place: Place) -> list[SourceLine]:
    trail = Provenance.of(place.location).trail
    return [entry for entry in trail if isinstance(entry, SourceLine)]


def is_library(file: str) -> bool:
    """Whether `file` belongs to MindSpore or to another installed package."""
    return _LIBRARY.search(file) is not None


def is_definition(source: SourceLine) -> bool:
    """Whether `source` is the head of a function, and not a statement in one."""
    return (source.text or "").lstrip().startswith(("def ", "@"))


def users_line(place: Place) -> SourceLine | None:
    """The innermost line of the user's own code, else the innermost of a library.

    Remarks divide a trail into call stacks. One that starts with a function's head, as
    in the stages of 2.10, has the outermost call first.
    """
    lines: list[SourceLine] = []
    for _, entries in groupby(Provenance.of(place.location).trail, type):
        stack = [entry for entry in entries if isinstance(entry, SourceLine)]
        lines += reversed(stack) if stack and is_definition(stack[0]) else stack
    return min(
        lines, key=lambda s: (is_library(s.file), is_definition(s)), default=None
    )


def shown_line(place: Place) -> SourceLine | None:
    """Its first source line, unless that is only the outermost function around it."""
    first = _first_line(place)
    if first is None or not is_definition(first):
        return first
    return users_line(place) or users_line(shown_at(place))
