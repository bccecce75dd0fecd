"""Which value of an outer graph each capture stands for, where there is just one."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue

from ...dialect import ClosureOp, GraphOp, graphs_of, is_unclosed, roots_of

_ROUNDS = 8
"""A capture without an origin can take that of others away. Past this, none has one."""


def find_origins(module: ModuleOp) -> tuple[dict[SSAValue, SSAValue], set[SSAValue]]:
    """The origin of each capture that can be a free variable, and the other captures.

    A capture can be one if every closure binds it to the same value of another graph,
    directly or through captures. The others must become parameters, and may be origins.
    """
    graphs = graphs_of(module)
    if not any(graph.capture_count for graph in graphs.values()):
        return {}, set()
    captures = {s: g.arguments[: g.capture_count] for s, g in graphs.items()}
    bindings: dict[SSAValue, list[SSAValue]] = {
        capture: [] for own in captures.values() for capture in own
    }
    feeds: dict[SSAValue, list[SSAValue]] = {}
    for graph in graphs.values():
        for op in graph.ops():
            if type(op) is ClosureOp:
                for capture, value in zip(
                    captures[op.symbol], op.operands, strict=True
                ):
                    bindings[capture].append(value)
                    feeds.setdefault(value, []).append(capture)
    outside: Sequence[GraphOp] = () if is_unclosed(module) else roots_of(module)
    bound: set[SSAValue] = {c for root in outside for c in captures[root.symbol]}
    bound.update(capture for capture, values in bindings.items() if not values)
    for _ in range(_ROUNDS):
        origins: dict[SSAValue, SSAValue] = {}
        reached = [value for value in feeds if value not in bindings or value in bound]
        for value in reached:
            origin = origins.get(value, value)
            for capture in feeds.get(value, ()):
                if capture not in origins and capture not in bound:
                    origins[capture] = origin
                    reached.append(capture)
        unfit = [
            capture
            for capture, values in bindings.items()
            if capture not in bound and not _is_free(capture, values, origins)
        ]
        if not unfit:
            return origins, bound
        bound.update(unfit)
    return {}, set(bindings)


def _is_free(
    capture: SSAValue, values: list[SSAValue], origins: dict[SSAValue, SSAValue]
) -> bool:
    if (origin := origins.get(capture)) is None:
        return False
    owner = origin.owner
    if isinstance(owner, ClosureOp) and owner.operands:
        # It would print as its graph's name, and capture anew where it is used.
        return False
    # A value of the capture's own graph would be that of another call of it.
    return capture.owner not in (owner, owner.parent) and all(
        origins.get(value, value) is origin for value in values
    )
