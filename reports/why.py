"""Why a node is still there."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import BlockArgument

from ..dialect.names import Names
from ..dialect.sources import Place, graph_of
from ..printer.wiring import Wiring
from ..transforms.analysis.selection import find_node
from ..transforms.dce.explanation import why_live
from .report import Line, Report, Site


@dataclass(frozen=True)
class Liveness(Report):
    node: Site
    live: bool
    root: str | None
    """What needs it in the end: a graph's result, or an effect."""
    chain: tuple[Site, ...]
    """The shortest chain of uses from `root` to the node. Each needs the next."""

    def lines(self) -> Iterator[Line]:
        name = f"{self.node.graph}:{self.node.node}"
        if not self.live:
            yield Line(f"{name} is dead: no result and no effect needs it.", "changed")
            if self.node.position:
                yield Line(f"    {self.node.position}", "faint")
            return
        yield Line(f"{name} is live, because of {self.root}:", "good")
        shown = ""
        for index, step in enumerate(self.chain):
            within = f"  in {step.within}" if step.within else ""
            verb = "needs" if index else "     "
            yield Line(f"  {verb} {step.graph}:{step.node}{within}")
            if step.position not in ("", shown):
                shown = step.position
                yield Line(f"            {shown}", "faint")


def why(module: ModuleOp, node: str | Place) -> Liveness:
    """What keeps `node` alive. A string is a NODE of `anf why`."""
    place = find_node(module, node) if isinstance(node, str) else node
    names = Names()
    if (chain := why_live(module, place)) is None:
        return Liveness(Site.of(place, names), False, None, ())
    steps = tuple(Site.of(step, names) for step in _as_dumped(module, chain.steps))
    return Liveness(Site.of(place, names), True, chain.root, steps)


def _as_dumped(module: ModuleOp, steps: Iterable[Place]) -> Iterator[Place]:
    """A dump has no captures, so one is left out, or shown by the return of it."""
    wiring = Wiring(module)
    for step in steps:
        if not isinstance(step, BlockArgument) or wiring.origin(step) is step:
            yield step
        elif (graph := graph_of(step)) and graph.return_op.value is step:
            yield graph.return_op
