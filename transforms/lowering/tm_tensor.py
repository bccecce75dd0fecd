"""torch-mlir's scans, scatters, sorts and attention."""

import math
from collections.abc import Sequence
from functools import partial

from xdsl.ir import Block, Operation
from xdsl.ir.affine import AffineConstantExpr, AffineDimExpr

from ...evaluator.primitives.activations import softmax
from ...evaluator.primitives.common.numbers import is_integral
from ...evaluator.primitives.linear_algebra import batch_mat_mul
from ...evaluator.primitives.reductions import cum_prod, cum_sum
from ...evaluator.values import BOOL
from .arith import predicate_of
from .building import control, numbers, shapes
from .building.constants import integers_of, number_of
from .building.converter import Converter
from .building.patterns import Lowerings
from .building.reductions import is_neutral, neutral, reduce_axes
from .building.scattering import scatter_in_order, scatter_rows
from .building.sorting import Key, sort_by_comparator, sort_by_keys
from .building.spaces import Space, along
from .building.values import INDEX, Unsupported, Value
from .linalg.accumulators import plain_fold

LOWERINGS = Lowerings()

LOWERINGS.terminators("tm_tensor.yield")


def _body(op: Operation) -> Block:
    if not op.regions or len(op.regions[0].block.args) < 2:
        raise Unsupported("it has no body that takes two elements")
    return op.regions[0].block


def _axis(op: Operation, x: Value) -> int:
    if (axis := number_of(op, "dimension")) not in range(len(x.shape)):
        raise Unsupported(f"{x.type.attribute} has no axis {axis}")
    return axis


def _on_tensors(b: Converter, body: Block, *arguments: Value) -> Value:
    """What a body of scalar ops gives for each element of tensors of one shape."""
    sizes = shapes.sizes_of(b, arguments[0])
    with b.within(Space(b, sizes)):
        return shapes.broadcast(b, b.inline(body, arguments)[0], sizes)


@LOWERINGS.of("tm_tensor.scan")
def _scan(b: Converter, op: Operation, x: Value, _: Value, start: Value) -> list[Value]:
    """`y[0] = x[0]` and `y[i] = body(y[i - 1], x[i])`. The last `y` is a result too."""
    axis, body = _axis(op, x), _body(op)
    if (length := shapes.size_of(b, x, axis)) == 0:
        return [x, start]
    last = shapes.add(b, length, -1)
    if not number_of(op, "inclusive"):
        parts = [shapes.insert_axis(b, start, axis), shapes.narrow(b, x, axis, 0, last)]
        x = shapes.concatenate(b, parts, axis)
    fold = plain_fold(body, body.args[0])
    if fold and fold.term is body.args[1] and fold.kind in ("Sum", "Prod"):
        y = b.apply(cum_sum if fold.kind == "Sum" else cum_prod, x, axis=axis)
    else:
        y = _scan_in_order(b, body, x, axis)
    return [
        y,
        start if length == 1 else shapes.take(b, y, shapes.as_value(b, last), axis),
    ]


def _scan_in_order(b: Converter, body: Block, x: Value, axis: int) -> Value:
    order = list(range(len(x.shape)))
    order[0], order[axis] = axis, 0

    def step(i: Value, carried: Sequence[Value]) -> list[Value]:
        before = shapes.reshape(b, i, [1])
        here = b.apply("Add", before, 1)
        rows = (shapes.take(b, carried[0], row, 0) for row in (before, here))
        row, point = _on_tensors(b, body, *rows), shapes.reshape(b, here, [1, 1])
        return [scatter_rows(b, "Update", carried[0], point, row)]

    count = shapes.add(b, shapes.size_of(b, x, axis), -1)
    [y] = control.repeat(b, count, [shapes.transpose(b, x, order)], step)
    return shapes.transpose(b, y, order)


@LOWERINGS.of("tm_tensor.scatter")
def _scatter(
    b: Converter, op: Operation, updates: Value, indices: Value, x: Value
) -> Value:
    """Each element that is hit becomes `body(update, element)`."""
    body = _body(op)
    if not updates.shape:
        raise Unsupported("its updates have rank 0")
    if 0 in updates.shape:
        return x
    points, updates = _rows(b, x, integers_of(op, "dimension_map"), indices, updates)
    update, element = body.args[:2]
    if (yielded := [*body.ops][-1].operands[0]) is update:
        return scatter_rows(b, "Update", x, points, updates)
    if (fold := plain_fold(body, element)) is None or yielded is element:
        combine = partial(_on_tensors, b, body)
        return scatter_in_order(
            b, [x], points, [updates], lambda old, new: [combine(new[0], old[0])]
        )[0]
    # The body, given an element that changes nothing, gives the term to fold in.
    nothing = b.scalar(neutral(fold.kind, x), x.dtype)
    if fold.term is not update:
        updates = _on_tensors(b, body, updates, nothing)
    return scatter_rows(b, fold.kind, x, points, updates)


def _rows(
    b: Converter, x: Value, axes: Sequence[int], indices: Value, updates: Value
) -> tuple[Value, Value]:
    """The points and rows of a scatter whose updates are slices from `indices` on.

    Index `i` is along `axes[i]`, and a slice lies along the last axes of `x`.
    """
    rank, depth, indices = len(x.shape), len(axes), b.cast(indices, INDEX)
    count, *slice_sizes = shapes.sizes_of(b, updates)
    if len(slice_sizes) > rank or not set(axes) <= set(range(rank)):
        raise Unsupported(f"its indices or updates do not fit {x.type.attribute}")
    sizes = [1] * (rank - len(slice_sizes)) + slice_sizes
    if (list(axes), sizes) == ([*range(depth)], [1] * depth + [*x.shape[depth:]]):
        return indices, shapes.reshape(b, updates, [count, *sizes[depth:]])
    space = Space(b, [count, *sizes])
    row, *loops = along(range(rank + 1))
    places = [space.index(loop) for loop in loops]
    for column, axis in enumerate(axes):
        start = space.read(indices, [row, AffineConstantExpr(column)])
        places[axis] = b.apply("Add", places[axis], start)
    points = shapes.stack(b, [space.fill(place, range(rank + 1)) for place in places])
    total = shapes.multiply(b, count, *sizes)
    return shapes.reshape(b, points, [total, rank]), shapes.reshape(b, updates, [total])


def _key(b: Converter, body: Block, x: Value) -> Key | None:
    """How a body orders `x`, if all it does is to compare its first two arguments."""
    match [*body.ops]:
        case [compare, end] if (
            compare.name in ("arith.cmpf", "arith.cmpi")
            and tuple(compare.operands) == body.args[:2]
            and tuple(end.operands) == compare.results
            and (predicate := predicate_of(compare))[1:] in ("lt", "le", "gt", "ge")
        ):
            if is_integral(x.dtype):
                x = (numbers.signed if predicate[0] == "s" else numbers.unsigned)(b, x)
            return Key(x, descending=predicate[1] == "g")
        case _:
            return None


@LOWERINGS.of("tm_tensor.sort")
def _sort(b: Converter, op: Operation, *values: Value) -> list[Value]:
    """The body says whether two elements of each tensor are in order."""
    axis, body = _axis(op, values[0]), _body(op)
    if (key := _key(b, body, values[0])) is not None:
        return sort_by_keys(b, values, axis, [key])

    def precedes(left: Sequence[Value], right: Sequence[Value]) -> Value:
        pairs = zip(left, right, strict=True)
        return _on_tensors(b, body, *(x for pair in pairs for x in pair))

    return sort_by_comparator(b, values, axis, precedes)


@LOWERINGS.of("tm_tensor.topk")
def _top_k(b: Converter, op: Operation, *operands: Value) -> list[Value]:
    """The best elements of the input, with their places or the indices given."""
    x, *given, best, places = operands
    axis = _axis(op, x)
    if (key := _key(b, _body(op), x)) is None:
        raise Unsupported("its body is not one comparison")
    if not is_neutral(
        "Max" if key.descending else "Min", shapes.uniform(b, best) or best
    ):
        raise Unsupported("its output does not start as the worst of all values")
    space = Space(b, shapes.sizes_of(b, x))
    loops = range(len(x.shape))
    indices = given or [space.fill(space.index(AffineDimExpr(axis)), loops)]
    count = shapes.size_of(b, best, axis)
    values, indices = (
        shapes.narrow(b, whole, axis, 0, count)
        for whole in sort_by_keys(b, [x, indices[0]], axis, [key])
    )
    return [values, b.cast(indices, places.dtype)]


@LOWERINGS.of("tm_tensor.attention")
def _attention(b: Converter, op: Operation, *operands: Value) -> Value:
    """`softmax(q @ k.T / sqrt(width) + mask) @ v`. A row that is all masked gives 0."""
    if op.attributes.keys() & {"is_causal", "scale"} or len(operands) not in (4, 5):
        raise Unsupported("it may have a query, a key, a value and a mask, and no more")
    query, key, value, *mask, _ = operands
    width = b.cast(shapes.as_value(b, shapes.sizes_of(b, query)[-1]), query.dtype)
    scores = b.apply(batch_mat_mul, query, key, transpose_b=True)
    scores = b.apply("Mul", scores, b.apply("Rsqrt", width))
    if mask and mask[0].dtype == BOOL:
        scores = b.select(mask[0], scores, -math.inf)
    elif mask:
        scores = b.apply("Add", scores, mask[0])
    weights = b.apply(softmax, scores, axis=(-1,))
    if mask:
        best = reduce_axes(b, "Max", scores, [len(scores.shape) - 1])
        weights = b.select(b.apply("Equal", best, -math.inf), 0, weights)
    return b.apply(batch_mat_mul, weights, value)
