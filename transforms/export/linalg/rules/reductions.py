"""Reductions, running totals and sorting."""

import operator
from collections.abc import Callable, Sequence

from .....evaluator.primitives import ordering, reductions
from .....evaluator.primitives.common.numbers import highest, lowest, working
from .....evaluator.primitives.common.shapes import axes_of, axis_of
from .....evaluator.primitives.definition import PrimitiveDef
from .....evaluator.values import INT64, DType
from ..emitter import Size
from ..loops import cast, generated, generic, loop_index, mapped, repeated
from ..scalars import Scalar
from ..tensors import Value, element, empty, filled, inserted, narrowed, reshaped
from .table import Node, Rules

RULES = Rules()

_Monoid = tuple[Callable[[Scalar, Scalar], Scalar], Callable[[DType], float]]
"""How two elements combine, and the neutral one of each dtype."""
_SUM: _Monoid = operator.add, lambda _: 0
_PRODUCT: _Monoid = operator.mul, lambda _: 1
_MONOIDS: dict[PrimitiveDef, _Monoid] = {
    reductions.reduce_sum: _SUM,
    reductions.reduce_prod: _PRODUCT,
    reductions.reduce_max: (Scalar.maximum, lowest),
    reductions.reduce_min: (Scalar.minimum, highest),
    reductions.reduce_any: _SUM,
    reductions.reduce_all: _PRODUCT,
}


def reduced(
    x: Value,
    axes: Sequence[int],
    keep: bool,
    starts: Sequence[Scalar],
    body: Callable[..., Sequence[Scalar]],
) -> list[Value]:
    """`body` takes an element and the results so far, and gives the new ones."""
    rank = len(x.sizes)
    kept = [axis for axis in range(rank) if axis not in axes]
    results = [filled(start, [x.sizes[axis] for axis in kept]) for start in starts]
    if 0 not in x.sizes:
        results = generic(rank, [(x, range(rank))], results, kept, body)
    sizes = [size if axis in kept else 1 for axis, size in enumerate(x.sizes)]
    return [reshaped(result, sizes) for result in results] if keep else results


@RULES.rule(*_MONOIDS)
def _reduce(node: Node) -> Value:
    x, (combine, neutral) = node.x, _MONOIDS[node.definition]
    if not x.sizes or (node.options.get("skip_mode") and not node.axis):
        return cast(x, node.result_dtype)
    dtype = working(node.result_dtype)

    def body(each: Scalar, total: Scalar) -> list[Scalar]:
        return [combine(total, each.cast(dtype))]

    start, axes = Scalar.constant(node.e, neutral(dtype), dtype), node.axis
    (total,) = reduced(x, axes_of(axes, len(x.sizes)), node.keep_dims, [start], body)
    return cast(total, node.result_dtype)


def _is_above(x: Scalar, y: Scalar) -> Scalar:
    """In the order of a sort, where NaN comes last."""
    return (x > y) | (x.differs(x) & y.equals(y)) if x.is_float else x > y


def _is_below(x: Scalar, y: Scalar) -> Scalar:
    """For a minimum, which finds a NaN too."""
    return (x < y) | (x.differs(x) & y.equals(y)) if x.is_float else x < y


def _is_under(x: Scalar, y: Scalar) -> Scalar:
    return _is_above(y, x)


def _precedes(
    is_before: Callable[[Scalar, Scalar], Scalar],
    first: tuple[Scalar, Scalar],
    second: tuple[Scalar, Scalar],
) -> Scalar:
    """Of two elements with their places. Among equals, the places decide."""
    (x, i), (y, j) = first, second
    return is_before(x, y) | (~is_before(y, x) & (i < j))


@RULES.rule(ordering.arg_max_ext, ordering.arg_min_ext)
def _find_extreme(node: Node) -> Value:
    e, x, axis, keep = node.e, node.x, node.axis, node.keep_dims
    if axis is None or not x.sizes:
        x, axis, keep = reshaped(x, [e.product(x.sizes)]), 0, False
    axis, largest = axis_of(axis, len(x.sizes)), node.definition is ordering.arg_max_ext

    def body(each: Scalar, best: Scalar, place: Scalar) -> list[Scalar]:
        here = Scalar.of_size(e, loop_index(e, axis))
        order = _is_above if largest else _is_below
        wins = _precedes(order, (each, here), (best, place))
        return [wins.select(each, best), wins.select(here, place)]

    worst = Scalar.constant(e, (lowest if largest else highest)(x.dtype), x.dtype)
    nowhere = Scalar.constant(e, highest(INT64), INT64)
    return reduced(x, [axis], keep, [worst, nowhere], body)[1]


@RULES.rule(reductions.cum_sum, reductions.cum_prod)
def _running(node: Node) -> Value:
    e, x = node.e, reshaped(node.x, node.x.sizes or [1])
    combine, neutral = _SUM if node.definition is reductions.cum_sum else _PRODUCT
    axis, dtype = axis_of(node.axis, len(x.sizes)), working(x.dtype)
    length = x.sizes[axis]

    def add(total: Scalar, each: Scalar) -> Scalar:
        return combine(total, each.cast(dtype))

    def step(count: Size, before: Value, result: Value) -> list[Value]:
        row = e.minus(e.minus(length, 1), count) if node.reverse else count
        after = mapped(e, dtype, [before, narrowed(x, axis, row, 1)], add)
        place = [row if i == axis else 0 for i in range(len(x.sizes))]
        return [after, inserted(result, before if node.exclusive else after, place)]

    one_row = [1 if i == axis else size for i, size in enumerate(x.sizes)]
    start = filled(Scalar.constant(e, neutral(dtype), dtype), one_row)
    _, totals = repeated(length, [start, empty(e, dtype, x.sizes)], step)
    return reshaped(cast(totals, x.dtype), node.x.sizes)


@RULES.rule(ordering.sort_ext)
def _sort(node: Node) -> tuple[Value, ...]:
    """Batcher's bitonic network, in the form that needs no padding to a power of 2.

    Level `k` merges sorted runs of `2**k` elements. In each of its rounds, the element
    at `i` meets the one at `i ^ mask`, and the earlier of the two goes first.
    """
    e, x = node.e, node.x
    axis = axis_of(node.axis, len(x.sizes))
    length = Scalar.of_size(e, x.sizes[axis])
    is_before = _is_above if node.descending else _is_under

    def exchange(mask: Scalar, values: Value, places: Value) -> list[Value]:
        def body(value: Scalar, place: Scalar, *_: Scalar) -> list[Scalar]:
            position = [loop_index(e, loop) for loop in loops]
            here = Scalar.of_size(e, position[axis])
            there = ((here ^ mask) < length).select(here ^ mask, here)
            position[axis] = there.as_size()
            other = element(values, position), element(places, position)
            stays = _precedes(is_before, (value, place), other).equals(here < there)
            return [stays.select(value, other[0]), stays.select(place, other[1])]

        loops = range(len(x.sizes))
        outputs = [empty(e, each.dtype, x.sizes) for each in (values, places)]
        inputs = [(values, loops), (places, loops)]
        return generic(len(loops), inputs, outputs, loops, body)

    def merge(level: Size, *carried: Value) -> list[Value]:
        run = length.like(1).op("arith.shli", Scalar.of_size(e, level))

        def compare(round: Size, *carried: Value) -> list[Value]:
            count = Scalar.of_size(e, round)
            mask = count.equals(0).select(run * 2 - 1, run.op("arith.shrui", count))
            return exchange(mask, *carried)

        return repeated(e.plus(level, 1), carried, compare)

    if length.known is not None:
        levels = max(int(length.known) - 1, 0).bit_length()
    else:
        levels = (length.like(64) - (length - 1).maximum(0).op("math.ctlz")).as_size()
    places = generated(e, INT64, x.sizes, lambda at: Scalar.of_size(e, at[axis]))
    return tuple(repeated(levels, [x, places], merge))
