"""What `anf-dce` would remove, by the line of the user's program that made it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ..dialect.labels import counted, shorten
from ..dialect.names import Names, is_node
from ..dialect.sources import is_library, users_line
from ..transforms.dce.explanation import dead_nodes
from .report import Line, Report, Site
from .stats import count_primitives, nodes_of, primitives_text


@dataclass(frozen=True)
class DeadLine:
    """The dead nodes of one source line, or those that have none."""

    file: str | None
    line: int | None
    source: str | None
    primitives: dict[str, int]
    nodes: tuple[str, ...]
    """Each as `GRAPH:%N`."""
    layers: tuple[str, ...] = ()


@dataclass(frozen=True)
class DeadCode(Report):
    nodes: int
    dead: int
    groups: tuple[DeadLine, ...]
    """The user's files first, in the order of their lines."""

    def lines(self) -> Iterator[Line]:
        for group in self.groups:
            site = Site(None, None, group.file, group.line, group.source)
            yield Line(site.position or "(no source line)", "strong")
            kinds = primitives_text(group.primitives)
            yield Line(f"    {counted(len(group.nodes), 'node')}: {kinds}")
            if group.layers:
                yield Line(f"    in {shorten(', '.join(group.layers), 80)}", "faint")
        total = counted(self.nodes, "node")
        if self.dead:
            share = f"{self.dead / self.nodes:.1%}"
            yield Line(f"Dead: {self.dead:,} of {total} ({share}).", "changed")
        else:
            yield Line(f"Dead: 0 of {total}.", "good")


def dead(module: ModuleOp) -> DeadCode:
    """Lists the nodes that `anf-dce` would remove. `module` is not changed."""
    by_line: dict[tuple[bool, bool, str, int], list[Operation]] = defaultdict(list)
    for op in filter(is_node, dead_nodes(module)):
        if (source := users_line(op)) is None:
            by_line[True, True, "", 0].append(op)
        else:
            by_line[False, is_library(source.file), source.file, source.line].append(op)
    names = Names()
    groups = tuple(_group(by_line[key], names) for key in sorted(by_line))
    return DeadCode(
        nodes=sum(1 for _ in nodes_of(module)),
        dead=sum(len(group.nodes) for group in groups),
        groups=groups,
    )


def _group(ops: list[Operation], names: Names) -> DeadLine:
    sites = [Site.at(users_line(op)) for op in ops]
    site = next((site for site in sites if site.source), sites[0])
    nodes = tuple(map(names.full, ops))
    layers = tuple(dict.fromkeys(filter(None, map(names.layers.of, ops))))
    primitives = count_primitives(ops)
    return DeadLine(site.file, site.line, site.source, primitives, nodes, layers)
