"""Why a node is still there."""

from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp

from ..dialect.faults import Place
from ..printer.labels import Names
from ..transforms.analysis.explanation import why_live
from .report import Line, Report, Site
from .selection import find_node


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
            yield Line(f"  {'needs' if index else '     '} {step.graph}:{step.node}")
            if step.position not in ("", shown):
                shown = step.position
                yield Line(f"            {shown}", "faint")


def why(module: ModuleOp, node: str | Place) -> Liveness:
    """What keeps `node` alive. A string is read as `find_node` reads it."""
    place = find_node(module, node) if isinstance(node, str) else node
    names = Names()
    if (chain := why_live(module, place)) is None:
        return Liveness(Site.of(place, names), False, None, ())
    steps = tuple(Site.of(step, names) for step in chain.steps)
    return Liveness(Site.of(place, names), True, chain.root, steps)
