"""The wording that the interpreter's and inference's errors share."""

from collections.abc import Sequence

from xdsl.ir import BlockArgument, Operation

from ..dialect.faults import describe
from ..dialect.graph import GraphOp
from ..dialect.provenance import Provenance
from .abstract import Abstract

_SHOWN = 6
"""How many calls are listed at each end of a long chain."""


def parameter_name(parameter: BlockArgument) -> str:
    return Provenance.of(parameter.location).name or parameter.name_hint or ""


def operand_note(operands: Sequence[Abstract]) -> tuple[str, ...]:
    return (f"operand types: {', '.join(map(str, operands))}",) if operands else ()


def call_chain(calls: Sequence[Operation]) -> tuple[str, ...]:
    """A line for each call that led somewhere, the innermost first."""
    if (hidden := len(calls) - 2 * _SHOWN) <= 1:
        return tuple(f"called from {describe(call)}" for call in calls)
    inner, outer = call_chain(calls[:_SHOWN]), call_chain(calls[-_SHOWN:])
    return (*inner, f"... {hidden} more calls ...", *outer)


def wrong_argument_count(graph: GraphOp, count: int) -> str:
    """`count` includes the captures."""
    expected, given = len(graph.parameters), count - graph.capture_count
    noun = "argument" if expected == 1 else "arguments"
    return f"{graph.graph_name} takes {expected} {noun}, but is given {given}"
