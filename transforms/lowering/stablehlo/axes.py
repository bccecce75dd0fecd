"""Axes by label, sizes that a tensor holds, and indices."""

from collections.abc import Hashable, Iterable, Mapping, Sequence

from ....evaluator.abstract import Shape
from ....evaluator.primitives.common.numbers import is_integral
from ..building import shapes
from ..building.converter import Converter
from ..building.shapes import Size
from ..building.values import INDEX, Unsupported, Value

_LARGEST_INDEX = 2**62
"""Beyond any tensor, yet far from overflow when a window's size is added."""


def required_shape(x: Value) -> Shape:
    if -1 in x.shape:
        raise Unsupported(f"the sizes of {x.type.attribute} must be known")
    return x.shape


def arrange(
    b: Converter, x: Value, labels: Sequence[Hashable], wanted: Iterable[Hashable]
) -> Value:
    """`x`, whose axes have `labels`, with the `wanted` axes.

    An axis that is on only one side has size 1. Moving such an axis takes no transpose.
    """
    axis_of = {label: axis for axis, label in enumerate(labels)}
    sources = [axis_of.get(label) for label in wanted]
    kept = [axis for axis in sources if axis is not None]
    dropped = [axis for axis in range(len(x.shape)) if axis not in kept]
    if len(labels) != len(x.shape) or any(x.shape[axis] > 1 for axis in dropped):
        raise Unsupported(f"the axes of {x.type.attribute} do not fit")
    if not dropped and len(kept) == len(sources) and 1 not in x.shape:
        return shapes.transpose(b, x, kept)
    sizes = [1 if axis is None else shapes.size_of(b, x, axis) for axis in sources]
    moved = [axis for axis in kept if x.shape[axis] != 1]
    if moved != sorted(moved):
        x = shapes.transpose(b, x, [*kept, *dropped])
    return shapes.reshape(b, x, sizes)


def iota_along(b: Converter, size: Size, axis: int, rank: int) -> Value:
    """0, 1 and so on along `axis`, with size 1 along the others."""
    sizes = [size if other == axis else 1 for other in range(rank)]
    return shapes.reshape(b, shapes.iota(b, size), sizes)


def crop(b: Converter, x: Value, spans: Mapping[int, tuple[Size, Size]]) -> Value:
    """Along each axis of `spans`, what is there from its start and of its size."""
    if not spans:
        return x
    rank = len(x.shape)
    bounds = [
        spans.get(axis) or (0, shapes.size_of(b, x, axis)) for axis in range(rank)
    ]
    starts, sizes = zip(*bounds, strict=True)
    return shapes.section(b, x, starts, sizes, [1] * rank)


def as_index(b: Converter, x: Value) -> Value:
    """Integers of any type as `INDEX`. One that is too large stays too large."""
    if not is_integral(x.dtype):
        raise Unsupported(f"its indices must be integers, not {x.type.attribute}")
    if x.dtype.kind == "u" and x.dtype.itemsize == INDEX.itemsize:
        x = b.apply("Minimum", x, _LARGEST_INDEX)
    return b.cast(x, INDEX)


def clamped(b: Converter, index: Value, limit: Size) -> Size:
    """`index`, moved to the nearest number from 0 to `limit`."""
    if isinstance(limit, int) and limit < 0:
        raise Unsupported("its slice is larger than its operand")
    known = shapes.as_size(index)
    if isinstance(limit, int) and (limit == 0 or isinstance(known, int)):
        return min(max(known, 0), limit) if isinstance(known, int) else 0
    return b.apply("Minimum", b.apply("Maximum", as_index(b, index), 0), limit)


def room(b: Converter, x: Value, axis: int, size: Size) -> Size:
    """The last place along `axis` at which a slice of `size` elements can start."""
    return shapes.add(b, shapes.size_of(b, x, axis), shapes.multiply(b, size, -1))


def sizes_in(b: Converter, vector: Value, known: Shape) -> list[Size]:
    """The sizes that `vector` holds. Those that are `known` are not read from it."""
    if vector.shape != (len(known),):
        raise Unsupported(f"{vector.type.attribute} does not hold {len(known)} sizes")
    return [
        size if size >= 0 else _element(b, vector, axis)
        for axis, size in enumerate(known)
    ]


def _element(b: Converter, vector: Value, position: int) -> Size:
    """JAX joins each vector of sizes from scalars, which this finds again."""
    if (array := vector.array) is not None:
        return int(array[position])
    if vector.applies("Concat"):
        parts = vector.operands[0].operands
        if all(part.shape == (1,) for part in parts) and len(parts) > position:
            return _element(b, parts[position], 0)
    if vector.shape == (1,):
        return as_index(b, shapes.reshape(b, vector, ()))
    return as_index(b, shapes.take(b, vector, b.scalar(position, INDEX), 0))
