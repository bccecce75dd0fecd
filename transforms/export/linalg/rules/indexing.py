"""Gathers, which are a `generic` that extracts, and scatters, which are a loop."""

import operator
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from .....evaluator.errors import PrimitiveError
from .....evaluator.primitives import gathering, scattering
from .....evaluator.primitives.common.shapes import axis_of
from .....evaluator.primitives.definition import PrimitiveDef
from .....evaluator.primitives.matching import Match, array_of
from .....evaluator.values import BOOL, INT64, Array
from ..emitter import Size, computed, marked
from ..loops import cast, generated, mapped, repeated
from ..scalars import Scalar, position_in
from ..tensors import Value, dense, element, empty, inserted, narrowed, reshaped, sliced
from .effects import everywhere, require
from .table import Conditions, Node, Rules

RULES, CONDITIONS = Rules(), Conditions()


def _require_inside(node: Node, name: str, lengths: Sequence[Size]) -> None:
    """Stops the run if the operand `name` has an index outside its axis.

    With several `lengths`, its last axis holds an index for each. The check stands
    before the loop, since IREE has no `cf.assert` inside a `linalg` op.
    """

    def is_inside(length: Size, pick: Scalar) -> Scalar:
        index, limit = pick.cast(INT64), Scalar.of_size(node.e, length)
        return (index < limit) & index.compare("ge", -limit)

    picks, known = getattr(node, name), array_of(getattr(node.match, name))
    for axis, length in enumerate(lengths):
        if known is not None and isinstance(length, int):
            column = known.reshape(-1, len(lengths))[:, axis].astype(INT64)
            if ((-length <= column) & (column < length)).all():
                continue
        last = len(picks.sizes) - 1
        part = narrowed(picks, last, axis, 1) if len(lengths) > 1 else picks
        message = f"{node.definition.name}: an index is out of range"
        require(everywhere(part, partial(is_inside, length)), message)


@CONDITIONS.rule(gathering.gather)
def _has_no_batch(node: Match) -> bool:
    return not node.batch_dims


@RULES.rule(gathering.gather)
def _gather(node: Node) -> Value:
    e, x, picks = node.e, node.x, node.picks
    axis = axis_of(node.axis, len(x.sizes))
    end = axis + len(picks.sizes)
    _require_inside(node, "picks", [x.sizes[axis]])

    def at(position: list[Size]) -> Scalar:
        row = position_in(e, element(picks, position[axis:end]), x.sizes[axis])
        return element(x, [*position[:axis], row, *position[end:]])

    sizes = (*x.sizes[:axis], *picks.sizes, *x.sizes[axis + 1 :])
    return generated(e, x.dtype, sizes, at)


@RULES.rule(gathering.gather_d)
def _gather_elements(node: Node) -> Value:
    if not isinstance(node.axis, int):
        raise PrimitiveError("axis: it is not a constant")
    e, x, axis = node.e, node.x, axis_of(node.axis, len(node.x.sizes))
    _require_inside(node, "picks", [x.sizes[axis]])

    def at(position: list[Size]) -> Scalar:
        row = position_in(e, element(node.picks, position), x.sizes[axis])
        return element(x, [*position[:axis], row, *position[axis + 1 :]])

    return generated(e, x.dtype, node.picks.sizes, at)


def _depth(points: Value) -> int:
    """How many coordinates each point has."""
    if not isinstance(depth := points.sizes[-1], int):
        raise PrimitiveError("the last size of its indices is not known")
    return depth


def _coordinates(x: Value, points: Value, which: list[Size]) -> list[Size]:
    picks = (element(points, [*which, axis]) for axis in range(_depth(points)))
    return [position_in(x.e, *pair) for pair in zip(picks, x.sizes, strict=False)]


@RULES.rule(gathering.gather_nd)
def _gather_points(node: Node) -> Value:
    x, points = node.x, node.points
    outer = len(points.sizes) - 1
    _require_inside(node, "points", x.sizes[: _depth(points)])

    def at(position: list[Size]) -> Scalar:
        return element(x, _coordinates(x, points, position[:outer]) + position[outer:])

    sizes = (*points.sizes[:outer], *x.sizes[_depth(points) :])
    return generated(node.e, x.dtype, sizes, at)


@RULES.rule(gathering.non_zero)
def _non_zero(node: Node) -> Value:
    """Each place is noted after those found so far, and stays if it is one of them."""
    e, sizes = node.e, node.x.sizes
    flat = reshaped(node.x, [e.product(sizes)])

    def step(place: Size, count: Scalar, found: Value) -> list[Value]:
        noted = inserted(found, Scalar.of_size(e, place), [count.as_size()])
        return [count + element(flat, [place]).cast(BOOL).cast(INT64), noted]

    start = [Scalar.constant(e, 0, INT64), empty(e, INT64, flat.sizes)]
    count, found = repeated(flat.sizes[0], start, step)

    def at(position: list[Size]) -> Scalar:
        rest = result = element(found, position[:1])
        for axis in reversed(range(len(sizes))):
            size = Scalar.of_size(e, sizes[axis])
            is_wanted = Scalar.of_size(e, position[1]).equals(axis)
            result, rest = is_wanted.select(rest % size, result), rest / size
        return result

    return generated(e, INT64, [element(count, ()).as_size(), len(sizes)], at)


_COMBINERS: dict[PrimitiveDef, Callable[[Scalar, Scalar], Scalar] | None] = {
    scattering.tensor_scatter_update: None,
    scattering.tensor_scatter_add: operator.add,
    scattering.tensor_scatter_sub: operator.sub,
    scattering.tensor_scatter_mul: operator.mul,
    scattering.tensor_scatter_max: Scalar.maximum,
    scattering.tensor_scatter_min: Scalar.minimum,
}


@RULES.rule(*_COMBINERS)
def _scatter(node: Node) -> Value:
    """One point after another, so that the last wins where several name one place."""
    e, x, combine = node.e, node.x, _COMBINERS[node.definition]
    depth, count = _depth(node.points), e.product(node.points.sizes[:-1])
    _require_inside(node, "points", x.sizes[:depth])
    each = x.sizes[depth:]
    points = reshaped(node.points, (count, depth))
    updates = reshaped(cast(node.updates, x.dtype), (count, *each))

    known = array_of(node.match.points)
    if (
        depth
        and combine is None
        and known is not None
        and not computed(x.sizes[:depth])
    ):
        return _replaced_rows(x, known.reshape(-1, depth), updates)

    def step(point: Size, whole: Value) -> list[Value]:
        place = _coordinates(x, points, [point]) + [0] * len(each)
        if each:
            old = sliced(whole, place, (1,) * depth + each)
            new = reshaped(narrowed(updates, 0, point, 1), old.sizes)
        else:
            old, new = element(whole, place), element(updates, [point])
        if combine is not None:
            new = mapped(e, x.dtype, [old, new], combine)
        return [inserted(whole, new, place) if x.sizes else new]

    return x if 0 in x.sizes else repeated(count, [x], step)[0]


def _replaced_rows(x: Value, points: Array, updates: Value) -> Value:
    """Known points need no loop: a table tells which update, if any, each row takes."""
    e, depth = x.e, points.shape[1]
    if not len(points) or 0 in x.sizes:
        return x
    table = np.full(marked(x.sizes[:depth]), -1, INT64)
    limits = np.array(table.shape)
    table[*points.astype(INT64).clip(-limits, limits - 1).T] = np.arange(len(points))
    sources = dense(e, table, key=object())

    def at(position: list[Size]) -> Scalar:
        source = element(sources, position[:depth])
        new = element(updates, [source.maximum(0).as_size(), *position[depth:]])
        return (source < 0).select(element(x, position), new)

    return generated(e, x.dtype, x.sizes, at)
