"""Chooses which instances get a copy of their graph.

Instances share a copy unless keeping them apart saves work: in their own bodies, in
their callers, or in the graphs that they mention.

    @both(%v) { return (Sin(%v), Cos(%v)) }       @both(%v)   { return (Sin(%v)) }
                                            ->    @1_both(%v) { return (Cos(%v)) }
    @both(%x)[0] + @both(%y)[1]                   @both(%x)[0] + @1_both(%y)[0]
"""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cache

from xdsl.dialects.builtin import ModuleOp

from ...dialect.module import defined_graphs
from ..analysis.digraphs import reached_from
from ..analysis.effects import may_copy
from ..analysis.program import CALL, CLOSURE, CONSTANT, OPAQUE, PARTIAL, TUPLE, Graph
from .demands import outline
from .instances import Instance, Instances
from .liveness import Liveness

_EFFORT = 16
"""How many times the analysis may walk as many nodes as the output may have."""
_LEAST_EFFORT = 10_000
"""This is enough to analyse any small program in full."""
_MAX_ANALYSED_GROWTH = 64
"""A larger `max_growth` buys no more effort, so that the time stays linear."""


@dataclass(eq=False)
class Version:
    """A graph, or a copy of it, and the version that each of its closures mentions."""

    graph: Graph
    is_copy: bool
    closures: "dict[int, Version]" = field(default_factory=dict[int, "Version"])


@dataclass
class Size:
    """A module may grow in neither measure past its limit."""

    ops: int
    nodes: int

    @staticmethod
    def of(module: ModuleOp) -> "Size":
        graphs = defined_graphs(module).values()
        ops = sum(1 + len(graph.ops()) for graph in graphs)
        return Size(ops, sum(1 + sum(1 for _ in graph.nodes()) for graph in graphs))

    def times(self, factor: int) -> "Size":
        return Size(self.ops * factor, self.nodes * factor)

    def fits(self, limit: "Size") -> bool:
        return self.ops <= limit.ops and self.nodes <= limit.nodes


def choose_versions(liveness: Liveness, limit: Size) -> tuple[list[Version], bool]:
    """The versions, and whether all fit. Those that do not share their originals."""
    largest = min(limit.ops, _MAX_ANALYSED_GROWTH * len(liveness.flow.program.kinds))
    effort = _EFFORT * largest + _LEAST_EFFORT
    instances = Instances(liveness, effort)
    groups = _group(liveness, instances)
    sizes = {g: _size(liveness, g) for g in liveness.flow.live_graphs}
    room = Size(
        limit.ops - sum(size.ops for size in sizes.values()),
        limit.nodes - sum(size.nodes for size in sizes.values()),
    )
    originals: dict[Graph, Version] = {}
    versions: dict[int, Version] = {}
    queue: list[tuple[Version, list[Instance]]] = []

    def version_of(instance: Instance) -> Version:
        graph, group = instance.context.graph, groups[instance]
        if id(group) not in versions:
            size = sizes[graph]
            if graph not in originals:
                version = originals[graph] = Version(graph, False)
            elif not size.fits(room):
                return originals[graph]
            else:
                version = Version(graph, True)
                room.ops, room.nodes = room.ops - size.ops, room.nodes - size.nodes
            versions[id(group)] = version
            queue.append((version, group))
        return versions[id(group)]

    for root in instances.roots:
        version_of(root)
    for version, group in queue:
        for instance in group:
            for closure, chosen in instances.usages[instance].closures.items():
                if closure not in version.closures:
                    version.closures[closure] = version_of(chosen)
    wanted = {id(group) for group in groups.values()}
    return [version for version, _ in queue], len(versions) == len(wanted)


def _size(liveness: Liveness, graph: Graph) -> Size:
    """What is left of a graph without copies, and what pruning a copy may add to it.

    That is a placeholder for each type that it passes on, and a Depend for each effect.
    """
    flow, program = liveness.flow, liveness.flow.program
    live = [node for node in graph.nodes if flow.flags[node]]
    passed = {
        id(type := program.type(operand)): type
        for node in live
        if program.kinds[node] in (CALL, PARTIAL, TUPLE)
        for operand in program.operands[node]
    }
    anchors = len(liveness.effects_of(graph)) if graph.returned >= 0 else 0
    nodes = sum(program.kinds[node] not in (CONSTANT, CLOSURE) for node in live)
    constants = len(set(passed.values())) + 1
    return Size(len(live) + constants + anchors + 2, nodes + anchors + 1)


def _group(liveness: Liveness, instances: Instances) -> dict[Instance, list[Instance]]:
    """For each instance, the list of those that share its version.

    This is partition refinement, as in minimising an automaton. A graph's instances
    are first split by their own work, and then by the groups that their closures stand
    for, until no group splits any more.
    """
    matters = _carriers_of_savings(liveness, instances)
    by_graph: dict[Graph, list[Instance]] = defaultdict(list)
    mentioned_by: dict[Graph, set[Graph]] = defaultdict(set)
    for instance, usage in instances.usages.items():
        by_graph[instance.context.graph].append(instance)
        for chosen in usage.closures.values():
            mentioned_by[chosen.context.graph].add(instance.context.graph)

    outline_of = cache(outline)
    unique = {graph for graph in by_graph if not _may_copy(liveness, graph)}

    def own_traits(instance: Instance) -> Hashable:
        graph = instance.context.graph
        if not matters or graph in unique:
            return None
        demands = enumerate(instances.parameter_demands(instance), graph.start)
        return (
            frozenset(instances.usages[instance].work),
            tuple(outline_of(demand) for p, demand in demands if p in matters),
            instances.result(instance),
        )

    numbers: dict[Instance, int] = {}

    def renumber(graph: Graph, traits: list[Hashable]) -> int:
        seen: dict[Hashable, int] = {}
        for instance, trait in zip(by_graph[graph], traits, strict=True):
            numbers[instance] = seen.setdefault(trait, len(seen))
        return len(seen)

    def mentions(instance: Instance) -> Hashable:
        closures = instances.usages[instance].closures.items()
        return numbers[instance], tuple(
            (c, numbers[i]) for c, i in closures if c in matters
        )

    counts = {g: renumber(g, list(map(own_traits, by_graph[g]))) for g in by_graph}
    pending = dict.fromkeys(by_graph)
    while pending:
        graph, _ = pending.popitem()
        if counts[graph] == len(by_graph[graph]) or graph in unique:
            continue
        count = renumber(graph, list(map(mentions, by_graph[graph])))
        if count > counts[graph]:
            counts[graph] = count
            pending.update(
                dict.fromkeys(sorted(mentioned_by[graph], key=lambda g: g.start))
            )

    groups: dict[tuple[Graph, int], list[Instance]] = defaultdict(list)
    for instance, number in numbers.items():
        groups[instance.context.graph, number].append(instance)
    return {instance: group for group in groups.values() for instance in group}


def _may_copy(liveness: Liveness, graph: Graph) -> bool:
    """Not if it has a marker, which names one node, or a seeded generator."""
    if any(map(liveness.flow.program.is_marked, graph.effects)):
        return False
    ops = [] if graph.op is None else graph.op.ops()
    # It depends only on an op's primitive or value, which many ops share.
    unlike = {tuple(map(id, op.properties.values())): op for op in ops}
    return all(map(may_copy, unlike.values()))


def _carriers_of_savings(liveness: Liveness, instances: Instances) -> set[int]:
    """The work that some instance skips, and the values that its results go into."""
    flow, program = liveness.flow, liveness.flow.program
    always: dict[Graph, set[int]] = {}
    for instance, usage in instances.usages.items():
        graph = instance.context.graph
        always[graph] = always.get(graph, usage.work) & usage.work
    saved: list[int] = []
    onward = flow.outputs()
    for graph, work in always.items():
        for node in graph.nodes:
            kind = program.kinds[node]
            if not flow.flags[node]:
                continue
            if kind not in (OPAQUE, CALL):
                for operand in program.operands[node]:
                    onward[operand].append(node)
            elif node not in work:
                saved.append(node)
            if kind == CLOSURE:
                onward[program.targets[node].result].append(node)
    return reached_from(saved, onward)
