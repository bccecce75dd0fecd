"""`reduce` and `map`."""

from collections.abc import Sequence

from ....dialect.external.stablehlo.movement import IotaBase
from ....dialect.external.stablehlo.reductions import MapOp, ReduceOp
from ....dialect.external.syntax import integers
from ....evaluator.primitives.ordering import arg_max_with_value, arg_min_with_value
from ....evaluator.values import BOOL
from ..building import shapes
from ..building.converter import Converter
from ..building.patterns import Lowerings
from ..building.reductions import is_neutral, reduce_axes
from ..building.shapes import Size
from ..building.values import INDEX, Unsupported, Value
from .elementwise import is_complex
from .regions import ScalarFunction, fold

LOWERINGS = Lowerings()


def _search(direction: str) -> list[str]:
    """The region of `jnp.argmax` or `jnp.argmin`: NaN wins, and so does the first."""
    wins = f"or({direction}(a0, b0), NE(a0, a0))"
    is_first = "and(EQ(a0, b0), LT(a1, b1))"
    return [f"select({wins}, a0, b0)", f"select(or({wins}, {is_first}), a1, b1)"]


_SEARCHES = {"Max": _search("GT"), "Min": _search("LT")}


@LOWERINGS.of(MapOp)
def _map(b: Converter, op: MapOp, *inputs: Value) -> list[Value]:
    return ScalarFunction(b, op.computation).apply(inputs)


def split_operands(
    body: ScalarFunction, operands: Sequence[Value]
) -> tuple[list[Value], list[Value]]:
    """A reduction's inputs and its initial values."""
    count = len(operands) // 2
    if any(x.shape != operands[0].shape for x in operands[:count]):
        raise Unsupported("its inputs differ in shape")
    return body.promoted(operands[:count]), body.promoted(operands[count:])


def starts_neutral(kinds: Sequence[str], initial: Sequence[Value]) -> bool:
    return all(map(is_neutral, kinds, initial))


@LOWERINGS.of(ReduceOp)
def _reduce(b: Converter, op: ReduceOp, *operands: Value) -> list[Value]:
    body = ScalarFunction(b, op.body)
    inputs, initial = split_operands(body, operands)
    axes, shape = sorted(integers(op.dimensions)), inputs[0].shape
    kept = [axis for axis in range(len(shape)) if axis not in axes]
    sizes = [shapes.size_of(b, inputs[0], axis) for axis in kept]
    if 0 in shape:
        return [shapes.broadcast(b, start, sizes) for start in initial]
    if (kinds := body.kinds) is not None:
        totals = [
            shapes.reshape(b, reduce_axes(b, kind, x, axes), sizes)
            for kind, x in zip(kinds, inputs, strict=True)
        ]
        return (
            totals if starts_neutral(kinds, initial) else body.combine(initial, totals)
        )
    if (kind := _searched_extreme(op, body, initial)) is not None:
        return _find_extreme(b, kind, inputs[0], axes[0], initial[1])

    count = shapes.multiply(b, *(shapes.size_of(b, inputs[0], axis) for axis in axes))
    rows = [
        shapes.reshape(b, shapes.transpose(b, x, axes + kept), [count, *sizes])
        for x in inputs
    ]

    def step(row: Size, totals: Sequence[Value]) -> list[Value]:
        elements = [shapes.take(b, x, shapes.as_value(b, row), 0) for x in rows]
        return body.combine(totals, elements)

    return fold(b, count, [shapes.broadcast(b, x, sizes) for x in initial], step)


def _searched_extreme(
    op: ReduceOp, body: ScalarFunction, initial: Sequence[Value]
) -> str | None:
    """`Max` or `Min`, if `op` finds that element along one axis, with its place."""
    kind = next(
        (k for k, found in _SEARCHES.items() if found == body.expressions), None
    )
    if kind is None or is_complex(initial[0]):
        return None
    places = op.inputs[1].owner
    counts_along_axis = isinstance(places, IotaBase) and (
        (places.iota_dimension.value.data,) == integers(op.dimensions)
    )
    is_boolean = initial[0].dtype == BOOL
    reduction = {"Max": "Any", "Min": "All"}[kind] if is_boolean else kind
    starts_empty = starts_neutral((reduction, "Sum"), initial)
    return kind if counts_along_axis and starts_empty else None


def _find_extreme(
    b: Converter, kind: str, x: Value, axis: int, like_place: Value
) -> list[Value]:
    numbers = b.cast(x, INDEX) if x.dtype == BOOL else x
    search = arg_max_with_value if kind == "Max" else arg_min_with_value
    found = b.apply(search, numbers, axis=axis)
    place, extreme = b.unpack(found)
    return [b.cast(extreme, x.dtype), b.cast(place, like_place.dtype)]
