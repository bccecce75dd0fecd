"""Faults in a user's program, each with its graph, node and source line."""

from collections.abc import Iterable
from dataclasses import dataclass

from xdsl.ir import BlockArgument
from xdsl.utils.exceptions import DiagnosticException

from .applications import ApplyOp
from .graph import GraphOp, ReturnOp
from .layers import Layers
from .nodes import ClosureOp
from .provenance import Provenance
from .sources import Place, graph_of, shown_at, shown_line
from .text import decode


def node_label(place: Place) -> str:
    """What to call a node in a message: `%3 = MatMul (logits)`, `%para1 (x)`."""
    if isinstance(place, GraphOp):
        return place.graph_name
    provenance = Provenance.of(place.location)
    name = f" ({provenance.name})" if provenance.name else ""
    if isinstance(place, BlockArgument):
        if provenance.number is not None:
            return f"%para{provenance.number}{name}"
        return f"%{place.name_hint or f'arg{place.index}'}{name}"
    if isinstance(place, ApplyOp | ReturnOp):
        what = place.primitive.prim_name
    elif isinstance(place, ClosureOp):
        what = f"@{decode(place.symbol)}"
    else:
        what = place.name.removeprefix("anf.")
    hint = place.results[0].name_hint if place.results else None
    number = hint if provenance.number is None else provenance.number
    return f"{what}{name}" if number is None else f"%{number} = {what}{name}"


def describe(place: Place, layers: Layers | None = None) -> str:
    """`node %3 = MatMul in graph net.1, layer head, at net.py:7: y = matmul(x, w)`"""
    graph, layers = graph_of(place), layers or Layers()
    if place is graph:
        text = f"graph {node_label(place)}"
    else:
        text = f"node {node_label(shown_at(place))}"
        text += "" if graph is None else f" in graph {graph.graph_name}"
        if layer := layers.of(place):
            text += f", layer {layer}"
    if (source := shown_line(layers.forward_of(place))) is None:
        return text
    code = (source.text or "").strip()
    return f"{text}, at {source}: {code}" if code else f"{text}, at {source}"


@dataclass(frozen=True)
class Fault:
    """One thing that is wrong, where it is, and further lines that explain it."""

    message: str
    place: Place | None = None
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.text(Layers())

    def text(self, layers: Layers) -> str:
        where = () if self.place is None else (describe(self.place, layers),)
        return "\n  ".join((self.message, *where, *self.notes))


class FaultError(DiagnosticException):
    """Raised with every fault that a pass, a printer or a run has found."""

    def __init__(self, faults: Fault | Iterable[Fault]) -> None:
        self.faults = (faults,) if isinstance(faults, Fault) else tuple(faults)
        layers = Layers()
        texts = dict.fromkeys(fault.text(layers) for fault in self.faults)
        super().__init__("\n".join(texts))
