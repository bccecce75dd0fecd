"""`reduce_window`, and `select_and_scatter`, which is the gradient of a pooling."""

import math
from collections.abc import Sequence

import numpy as np

from ....dialect.external.stablehlo.reductions import ReduceWindowOp, SelectAndScatterOp
from ....dialect.external.stablehlo.windows import Windows
from ....evaluator.abstract import Shape
from ....evaluator.primitives.ordering import cummax, cummin
from ....evaluator.primitives.reductions import cum_prod, cum_sum
from ..building import shapes
from ..building.converter import Converter
from ..building.patterns import Lowerings
from ..building.shapes import Size
from ..building.values import INDEX, Unsupported, Value
from ..building.windows import Window, pool
from .movement import pad
from .reductions import split_operands, starts_neutral
from .regions import ScalarFunction, fold
from .scattering import scatter_at

LOWERINGS = Lowerings()

_RUNNING = {"Sum": cum_sum, "Prod": cum_prod, "Max": cummax, "Min": cummin}


def window_counts(windows: Windows, shape: Shape) -> Shape:
    """How many windows fit along each axis, or -1 if its size is not known."""

    def count(
        length: int, size: int, stride: int, low: int, high: int, *gaps: int
    ) -> int:
        spread = max((length - 1) * gaps[0] + 1, 0) + low + high
        reach = max((size - 1) * gaps[1] + 1, 0)
        return max((spread - reach) // stride + 1, 0) if spread else 0

    axes = zip(shape, *windows, strict=True)
    return tuple(-1 if axis[0] < 0 else count(*axis) for axis in axes)


def _sliding_axes(windows: Windows, shape: Shape) -> list[int]:
    """The axes along which the result is not simply the operand."""
    axes = [
        axis
        for axis, (size, stride, low, high, spacing, _) in enumerate(
            zip(*windows, strict=True)
        )
        if (size, stride, low, high, spacing) != (1, 1, 0, 0, 1)
    ]
    if any(shape[axis] < 0 or windows.sizes[axis] < 1 for axis in axes):
        raise Unsupported("windows must have elements, and slide along known sizes")
    return axes


def _padded(b: Converter, x: Value, fill: Value, windows: Windows) -> Value:
    return pad(b, x, fill, windows.low, windows.high, windows.base_dilations)


class _Elements:
    """The first element of every window, then the second of every window, and so on."""

    def __init__(self, b: Converter, windows: Windows, like: Value) -> None:
        self.b, self.windows = b, windows
        self.axes = _sliding_axes(windows, like.shape)
        self.count = math.prod(windows.sizes)
        self.sizes: list[Size] = [
            count if count >= 0 else shapes.size_of(b, like, axis)
            for axis, count in enumerate(window_counts(windows, like.shape))
        ]

    def at(self, padded: Value, number: Size) -> Value:
        b, windows = self.b, self.windows
        if isinstance(number, int):
            place = np.unravel_index(number, windows.sizes)
            starts = [
                int(i) * gap for i, gap in zip(place, windows.dilations, strict=True)
            ]
            return shapes.section(b, padded, starts, self.sizes, windows.strides)
        for axis in self.axes:
            faster = math.prod(windows.sizes[axis + 1 :])
            place = b.apply(
                "Mod", b.apply("FloorDiv", number, faster), windows.sizes[axis]
            )
            start = shapes.multiply(b, place, windows.dilations[axis])
            firsts = shapes.multiply(
                b, shapes.iota(b, self.sizes[axis]), windows.strides[axis]
            )
            padded = shapes.take(b, padded, b.apply("Add", firsts, start), axis)
        return padded


@LOWERINGS.of(ReduceWindowOp)
def _reduce_window(b: Converter, op: ReduceWindowOp, *operands: Value) -> list[Value]:
    body, windows = ScalarFunction(b, op.body), op.windows
    inputs, initial = split_operands(body, operands)
    elements = _Elements(b, windows, inputs[0])
    if 0 in elements.sizes:
        return [shapes.broadcast(b, start, elements.sizes) for start in initial]
    if (kinds := body.kinds) is not None:
        totals = [
            _pool(b, *reduction, windows)
            for reduction in zip(kinds, inputs, initial, strict=True)
        ]
        return (
            totals if starts_neutral(kinds, initial) else body.combine(initial, totals)
        )
    padded = [_padded(b, *pair, windows) for pair in zip(inputs, initial, strict=True)]

    def step(number: Size, totals: Sequence[Value]) -> list[Value]:
        return body.combine(totals, [elements.at(x, number) for x in padded])

    empty = [shapes.broadcast(b, start, elements.sizes) for start in initial]
    return fold(b, elements.count, empty, step)


def _pool(b: Converter, kind: str, x: Value, fill: Value, windows: Windows) -> Value:
    rank, axes = len(x.shape), _sliding_axes(windows, x.shape)
    if not axes:
        return x
    padding = list(zip(windows.low, windows.high, strict=True))
    if not starts_neutral([kind], [fill]) or max(windows.base_dilations) > 1:
        x, padding = _padded(b, x, fill, windows), [(0, 0)] * rank
    elif (totals := _running_totals(b, kind, x, windows, axes)) is not None:
        return totals
    window = Window(
        [windows.sizes[axis] for axis in axes],
        [windows.strides[axis] for axis in axes],
        [windows.dilations[axis] for axis in axes],
        [padding[axis] for axis in axes],
    )
    order = [axis for axis in range(rank) if axis not in axes] + axes
    pooled = pool(b, kind, shapes.transpose(b, x, order), window)
    return shapes.transpose(b, pooled, [order.index(axis) for axis in range(rank)])


def _running_totals(
    b: Converter, kind: str, x: Value, windows: Windows, axes: Sequence[int]
) -> Value | None:
    """JAX writes `cumsum` and its kin as a window as long as the axis."""
    axis, length = axes[0], x.shape[axes[0]]
    size, stride, low, high, _, gap = (field[axis] for field in windows)
    is_running = (size, stride, gap) == (length, 1, 1) and {low, high} == {
        0,
        length - 1,
    }
    if len(axes) > 1 or not is_running or kind not in _RUNNING:
        return None
    backwards = high > 0
    if kind in ("Sum", "Prod"):
        return b.apply(_RUNNING[kind], x, axis, reverse=backwards)
    flipped = [axis] if backwards else []
    both = b.apply(_RUNNING[kind], shapes.reverse(b, x, flipped), axis=axis)
    return shapes.reverse(b, b.item(both, 0), flipped)


@LOWERINGS.of(SelectAndScatterOp)
def _select_and_scatter(
    b: Converter, op: SelectAndScatterOp, x: Value, source: Value, start: Value
) -> Value:
    """Finds the place of each window's choice. Padding has place -1, and never wins."""
    keeps, body = ScalarFunction(b, op.select), ScalarFunction(b, op.scatter)
    elements, sizes = _Elements(b, op.windows, x), shapes.sizes_of(b, x)
    if shapes.static_shape(elements.sizes) != source.shape:
        raise Unsupported("its source must have an element for each window")
    count = shapes.multiply(b, *sizes)
    places = shapes.reshape(b, shapes.iota(b, count), sizes)
    padded = [
        _padded(b, x, b.scalar(0, x.dtype), op.windows),
        _padded(b, places, b.scalar(-1, INDEX), op.windows),
    ]
    has_padding = max((*op.windows.low, *op.windows.high), default=0) > 0

    def step(number: Size, chosen: Sequence[Value]) -> list[Value]:
        rival = [elements.at(whole, shapes.add(b, number, 1)) for whole in padded]
        (stays,) = keeps.combine(chosen[:1], rival[:1])
        if has_padding:
            stays = b.apply("LogicalAnd", stays, b.apply("GreaterEqual", chosen[1], 0))
            stays = b.apply("LogicalOr", stays, b.apply("Less", rival[1], 0))
        return [b.select(stays, *pair) for pair in zip(chosen, rival, strict=True)]

    (source,), (start,) = body.promoted([source]), body.promoted([start])
    if 0 in source.shape:
        return shapes.broadcast(b, start, sizes)
    first = [elements.at(whole, 0) for whole in padded]
    _, winners = fold(b, elements.count - 1, first, step)
    target = shapes.broadcast(b, start, [count])
    (result,) = scatter_at(b, body, [target], [winners], [source], may_miss=has_padding)
    return shapes.reshape(b, result, sizes)
