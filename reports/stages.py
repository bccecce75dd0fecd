"""What each stage of a compilation changed, and why a network was compiled again."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from xdsl.dialects.builtin import ModuleOp

from ..dialect import UNKNOWN, entry_of
from ..dialect.collector import paused_gc
from ..dialect.labels import counted, type_text
from ..dialect.names import Names
from ..evaluator.messages import parameter_name
from .comparison.aspects import Aspect, compared
from .comparison.keys import graph_stem
from .comparison.matching import match
from .comparison.outline import Outline
from .diff import tally
from .report import Line, Report
from .stats import stats, weight_types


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


class Examined(NamedTuple):
    """All that is needed of a stage once its module is gone."""

    stage: Stage
    network: str
    inputs: dict[str, str] | None
    """The type of each by its name, if the stage gives them all."""


def diff_stages(stages: Iterable[tuple[str, ModuleOp]]) -> Stages:
    """Compares each named stage with the one before it, holding two at a time.

    A name that starts with `00_` begins another compilation.
    """
    return summarise_stages(examine_stages(stages))


@paused_gc()
def examine_stages(stages: Iterable[tuple[str, ModuleOp]]) -> list[Examined]:
    """A stage costs nothing if it is given as the very module of the one before."""
    found: list[Examined] = []
    previous: Outline | None = None
    for name, module in stages:
        first = previous is None or name.startswith("00_")
        if previous is not None and module is previous.module:
            last = found[-1].stage
            found.append(
                found[-1]._replace(stage=Stage(name, last.graphs, last.nodes, first))
            )
            continue
        outline, size = Outline(module), stats(module)
        stage = Stage(name, size.graphs, size.nodes, first)
        if previous is not None and not first:
            changes = compared(previous, outline, match(previous, outline), Names())
            added, removed, changed = map(len, changes)
            stage = replace(stage, added=added, removed=removed, changed=changed)
        entry, previous = entry_of(module), outline
        network = "" if entry is None else graph_stem(entry)
        found.append(Examined(stage, network, _input_types(module)))
    return found


def _input_types(module: ModuleOp) -> dict[str, str] | None:
    if (entry := entry_of(module)) is None:
        return None
    weights = weight_types(module)
    inputs = [value for value in entry.parameters if value not in weights]
    if any(value.type == UNKNOWN for value in inputs):
        return None
    return {
        parameter_name(value) or f"arg{value.index}": type_text(value.type)
        for value in inputs
    }


def summarise_stages(examined: Sequence[Examined]) -> Stages:
    """Holds each compilation's first typed inputs against its network's last."""
    rows = [one.stage for one in examined]
    earlier: dict[str, tuple[str, dict[str, str]]] = {}
    start: int | None = None
    for index, (stage, network, inputs) in enumerate(examined):
        start = index if stage.first else start
        if start is None or inputs is None:
            continue
        if network in earlier:
            again, old = earlier[network]
            changes = tuple(
                Aspect(f"input {name}", old.get(name), inputs.get(name))
                for name in old | inputs
                if old.get(name) != inputs.get(name)
            )
            rows[start] = replace(rows[start], again=again, inputs=changes)
        earlier[network], start = (rows[start].name, inputs), None
    same = not any(
        row.added or row.removed or row.changed or row.inputs for row in rows
    )
    return Stages(same, tuple(rows))
