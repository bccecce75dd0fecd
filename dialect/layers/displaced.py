"""Finds the true layer of a node that the compiler has given another layer's scope.

MindSpore compiles a function such as `ops.relu`, or a cell with no weights, once. Every
use of it keeps the scope of the first:

    %1 = Conv2D(%x, blocks.0.weight)    scope blocks.0
    %2 = ReLU(%1)                       scope blocks.0
    %3 = Conv2D(%2, blocks.1.weight)    scope blocks.1
    %4 = ReLU(%3)                       scope blocks.0, but it is in blocks.1

A node that reads a weight is an *anchor*: its layer is certain. A node is displaced if
the data has left its layer for good, for an anchor outside. It is then placed with an
operand from the same statement, or else by the nearest anchors before and after it.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.ir import Operation, SSAValue

from ..applications import DependOp, LoadOp, PrimitiveOp, UpdateStateOp
from ..graph import GraphOp
from ..nodes import constant_of
from ..sources import source_lines
from ..types import is_monad
from ..weights import weight_of
from .scopes import Path, Scope, common_path, scope_of


@dataclass(frozen=True, order=True)
class _Anchor:
    position: int
    scope: Scope

    def is_in(self, layer: Path) -> bool:
        return self.scope.path[: len(layer)] == layer


@dataclass(frozen=True)
class _Node:
    op: Operation
    scope: Scope
    before: _Anchor | None
    after: _Anchor | None

    def sides_in(self, layer: Path) -> list[bool]:
        """Whether the anchor before it, and the one after it, are in `layer`."""
        return [a is not None and a.is_in(layer) for a in (self.before, self.after)]


def displaced_nodes(graph: GraphOp, wrappers: Path) -> Iterator[tuple[Operation, Path]]:
    """Each with its true layer. The names of weights leave out `wrappers`."""
    scopes = {
        op: scope
        for op in graph.nodes()
        if (scope := scope_of(op)) and scope.phase == "forward"
        if not isinstance(op, UpdateStateOp)
    }
    anchors = _anchors(graph, scopes, wrappers)
    last_anchor = {
        anchor.scope.path[: end + 1]: anchor
        for anchor in anchors.values()
        for end in range(len(anchor.scope.path))
    }
    first_uses: dict[tuple[Path, str], _Node] = {}
    moved: set[Operation] = set()
    for node in _between_anchors(scopes, anchors):
        op, path = node.op, node.scope.path
        name = op.prim.prim_name if isinstance(op, PrimitiveOp) else op.name
        first = first_uses.setdefault((path, name), node)
        around = (path[:end] for end in range(len(path), 0, -1))
        if op in anchors:
            yield op, anchors[op].scope.path
        elif (
            (layer := next(filter(last_anchor.__contains__, around), None))
            and node.before is not None
            and node.before > last_anchor[layer]
            and node is not first
        ):
            moved.add(op)
            beside = (
                scopes[other].path
                for other in _producers(op)
                if other in scopes and other not in moved and scopes[other].path != path
                if _statement(other) == _statement(op) != _statement(first.op)
            )
            yield op, next(beside, None) or _true_layer(node, first, layer)


def _producers(op: Operation) -> list[Operation]:
    return [v.owner for v in _data(op) if isinstance(v.owner, PrimitiveOp)]


def _statement(op: Operation) -> tuple[object, ...]:
    """The cells whose `construct` it ran in, and its line in the innermost of them."""
    lines = source_lines(op)
    cells = [i for i, s in enumerate(lines) if "def construct(" in (s.text or "")]
    return tuple(map(str, lines[: cells[-1] + 2])) if cells else ()


def _true_layer(node: _Node, first: _Node, layer: Path) -> Path:
    """The same place in another cell of the class of `layer`, else a layer around it.

    `first` is the use of the function that gave `node` its scope.
    """
    anchors = [node.before, node.after]
    cell_class = node.scope.classes[len(layer) - 1]
    cells = {
        None if anchor is None else _cell_around(anchor.scope, cell_class)
        for anchor, is_inside in zip(anchors, first.sides_in(layer), strict=True)
        if is_inside
    }
    around = common_path(() if a is None else a.scope.path for a in anchors)
    if node.before == node.after:
        around = around[:-1]  # It prepares a weight, maybe outside the anchor's cell.
    if len(cells) != 1 or (cell := cells.pop()) is None:
        return around
    return max((*cell, *node.scope.path[len(layer) :]), around, key=len)


def _cell_around(scope: Scope, cell_class: str) -> Path | None:
    ends = [end for end, name in enumerate(scope.classes, 1) if name == cell_class]
    return scope.path[: ends[-1]] if ends else None


def _data(op: Operation) -> list[SSAValue]:
    operands = op.operands[:1] if isinstance(op, DependOp | LoadOp) else op.operands
    data = (v for v in operands if constant_of(v) is None or weight_of(v))
    return [value for value in data if not is_monad(value.type)]


def _anchors(
    graph: GraphOp, scopes: dict[Operation, Scope], wrappers: Path
) -> dict[Operation, _Anchor]:
    """The nodes that join a weight, or what is made of weights alone, to other data."""
    known = {scope.path: scope for scope in scopes.values()}
    weights: dict[SSAValue, Path] = {
        value: (*wrappers, *weight.name.split(".")[:-1])
        for value in (
            *graph.arguments,
            *(v for op in graph.block.ops for v in op.results),
        )
        if (weight := weight_of(value)) is not None
    }
    anchors: dict[Operation, _Anchor] = {}
    owners_seen: set[Path] = set()
    owner_in: dict[Path, Path] = {}
    for position, (op, scope) in enumerate(scopes.items()):
        data = _data(op)
        owners = [weights[value] for value in data if value in weights]
        if owners and len(owners) == len(data):
            weights[op.results[0]] = owners[0]
        elif owners and isinstance(op, PrimitiveOp):
            owner, path = owners[0], scope.path
            is_apart = owner[: len(path)] != path[: len(owner)]
            if is_apart and owner in known and owner not in owners_seen:
                scope = known[owner]  # A shared function was given the weight.
            elif is_apart and owner_in.get(path, owner) != owner:
                continue  # So it was here, but the weight's name is that of no layer.
            owners_seen.add(owner)
            owner_in.setdefault(scope.path, owner)
            anchors[op] = _Anchor(position, scope)
    return anchors


def _between_anchors(
    scopes: dict[Operation, Scope], anchors: dict[Operation, _Anchor]
) -> list[_Node]:
    """Each node, with the last anchor that it needs and the first that needs it."""
    before: dict[object, _Anchor | None] = {}
    for op in scopes:
        sources = (before.get(value.owner) for value in _data(op))
        before[op] = anchors.get(op) or max(filter(None, sources), default=None)
    after: dict[object, _Anchor] = {}
    for op in reversed(scopes):
        if (anchor := anchors.get(op) or after.get(op)) is not None:
            for value in _data(op):
                after[value.owner] = min(anchor, after.get(value.owner, anchor))
    # What only prepares a weight lies just before the anchor that takes it.
    return [
        _Node(op, scope, before[op] or after.get(op), after.get(op))
        for op, scope in scopes.items()
    ]
