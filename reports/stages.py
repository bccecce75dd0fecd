"""What each stage of a compilation changed, and why a network was compiled again."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from xdsl.dialects.builtin import ModuleOp

from ..dialect import UNKNOWN, entry_of
from ..dialect.collector import paused_gc
from ..dialect.labels import type_text
from ..dialect.names import Names
from ..evaluator.messages import parameter_name
from .comparison.aspects import Aspect, compared
from .comparison.keys import graph_stem
from .comparison.matching import match
from .comparison.outline import Outline
from .diff import tally
from .report import Line, Report, counted
from .stats import stats, weights_of


@dataclass(frozen=True)
class Stage:
    """One dump of a compilation, against the one before it."""

    name: str
    graphs: int
    nodes: int
    first: bool
    """Whether a compilation starts here, so that there is nothing to compare with."""
    added: int = 0
    removed: int = 0
    changed: int = 0
    again: str | None = None
    """At a start, that of the last compilation of the same network, if there is one."""
    inputs: tuple[Aspect, ...] = ()
    """The inputs whose types are not what they were in that compilation."""


@dataclass(frozen=True)
class Stages(Report):
    same: bool
    stages: tuple[Stage, ...]

    def lines(self) -> Iterator[Line]:
        width = max((len(stage.name) for stage in self.stages), default=0)
        for stage in self.stages:
            counts = stage.added, stage.removed, stage.changed
            size = f"{counted(stage.graphs, 'graph')}, {counted(stage.nodes, 'node')}"
            name = stage.name.ljust(width)
            if stage.first:
                yield Line(f"{name}  start: {size}", "strong")
            elif any(counts):
                yield Line(f"{name}  {tally(*counts)}: {size}", "changed")
            else:
                yield Line(f"{name}  no change", "faint")
        for stage in self.stages:
            if stage.again is not None:
                heading = f"{stage.name} compiles the network of {stage.again} again"
                end = ":" if stage.inputs else ", with inputs of the same types."
                yield Line(heading + end, "strong")
                yield from (Line(f"      {aspect}") for aspect in stage.inputs)


@paused_gc()
def diff_stages(stages: Iterable[tuple[str, ModuleOp]]) -> Stages:
    """Compares each named stage with the one before it, holding two at a time.

    A name that starts with `00_` begins another compilation. A stage that changed
    nothing costs nothing if it is given as the very module of the one before.
    """
    rows: list[Stage] = []
    previous: Outline | None = None
    compilations = _Compilations(rows)
    for name, module in stages:
        first = previous is None or name.startswith("00_")
        if previous is not None and module is previous.module:
            rows.append(Stage(name, rows[-1].graphs, rows[-1].nodes, first))
        else:
            outline, size = Outline(module), stats(module)
            added, removed, changed = (
                (0, 0, 0) if first or previous is None else _counts(previous, outline)
            )
            rows.append(
                Stage(name, size.graphs, size.nodes, first, added, removed, changed)
            )
            previous = outline
        compilations.note(module)
    same = not any(
        row.added or row.removed or row.changed or row.inputs for row in rows
    )
    return Stages(same, tuple(rows))


def _counts(old: Outline, new: Outline) -> tuple[int, int, int]:
    found = compared(old, new, match(old, new), Names())
    return len(found.added), len(found.removed), len(found.changed)


class _Compilations:
    """Fills in the row of each start, once a stage shows the types of its inputs."""

    def __init__(self, rows: list[Stage]) -> None:
        self._rows = rows
        self._start: int | None = None
        self._earlier: dict[str, tuple[str, dict[str, str]]] = {}

    def note(self, module: ModuleOp) -> None:
        """Takes the module of the last row."""
        if self._rows[-1].first:
            self._start = len(self._rows) - 1
        if self._start is None or (entry := entry_of(module)) is None:
            return
        weights = weights_of(module)
        inputs = [value for value in entry.parameters if value not in weights]
        if any(value.type == UNKNOWN for value in inputs):
            return
        types = {
            parameter_name(value) or f"arg{value.index}": type_text(value.type)
            for value in inputs
        }
        network, row = graph_stem(entry), self._rows[self._start]
        if network in self._earlier:
            again, old = self._earlier[network]
            changes = tuple(
                Aspect(f"input {name}", old.get(name), types.get(name))
                for name in old | types
                if old.get(name) != types.get(name)
            )
            self._rows[self._start] = replace(row, again=again, inputs=changes)
        self._earlier[network], self._start = (row.name, types), None
