"""Reductions of whole tensors and of lanes. A sum of products is a `MatMul`."""

from collections.abc import Hashable, Iterable, Sequence

from ....evaluator.primitives.common.numbers import highest, lowest
from ....evaluator.values import BOOL
from . import numbers, shapes
from .converter import Converter
from .spaces import Labelled, Space, along
from .values import Type, Unsupported, Value


def reduce_axes(
    b: Converter, kind: str, x: Value, axes: Sequence[int], *, keep: bool = True
) -> Value:
    """`ReduceSum`, `ReduceMax` and so on, by `kind`. Axes that it keeps have size 1."""
    if not all(0 <= axis < len(x.shape) for axis in axes):
        raise Unsupported(f"{x.type.attribute} has no axis {max(axes)}")
    if not axes:
        return x
    shape = [1 if axis in axes else size for axis, size in enumerate(x.shape)]
    if not keep:
        shape = [size for axis, size in enumerate(shape) if axis not in axes]
    operands = [x, tuple(axes), keep, *([False] if kind == "Sum" else [])]
    return b.primitive(f"Reduce{kind}", operands, Type.tensor(x.dtype, shape))


def reduce_lane(space: Space, kind: str, lane: Value, loops: Sequence[int]) -> Value:
    loops = space.varying(loops)
    if kind == "Sum" and (product := _contract(space, lane, loops)) is not None:
        return product
    tensor = space.labelled(space.stretch(lane, loops))
    axes = [axis for axis, label in enumerate(tensor.labels) if label in loops]
    labels = tuple(None if label in loops else label for label in tensor.labels)
    return space.lane(Labelled(reduce_axes(space.b, kind, tensor.value, axes), labels))


def sum_of_products(space: Space, x: Value, y: Value, loops: Iterable[int]) -> Value:
    """The lane of `x * y` summed over `loops`. Bools are summed with `or`."""
    products = numbers.wrapping(space.b, "Mul", x, y)
    return reduce_lane(
        space, "Any" if x.dtype == BOOL else "Sum", products, list(loops)
    )


def contract(
    b: Converter,
    x: Value,
    x_labels: Iterable[Hashable],
    y: Value,
    y_labels: Iterable[Hashable],
    labels: Iterable[Hashable],
) -> Value:
    """As `einsum`: the products, summed over the axes that `labels` leaves out."""
    loops = {label: loop for loop, label in enumerate(labels)}
    kept = range(len(loops))
    operands = [
        (value, along(loops.setdefault(label, len(loops)) for label in own))
        for value, own in ((x, x_labels), (y, y_labels))
    ]
    space = Space.over(b, len(loops), operands)
    if 0 in space.sizes:
        return shapes.broadcast(b, b.scalar(0, x.dtype), space.sizes[: len(kept)])
    x, y = (space.read(*operand) for operand in operands)
    return space.fill(sum_of_products(space, x, y, range(len(kept), len(loops))), kept)


def neutral(kind: str, x: Value) -> float:
    """The value that changes no reduction of this kind."""
    if kind in ("Max", "Min"):
        return (lowest if kind == "Max" else highest)(x.dtype)
    return kind in ("Prod", "All")


def is_neutral(kind: str, x: Value) -> bool:
    return (splat := x.splat) is not None and splat.item() == neutral(kind, x)


def _contract(space: Space, lane: Value, loops: Sequence[int]) -> Value | None:
    """The sum over `loops`, if `lane` is a product that is better not built."""
    if not (loops and lane.applies("Mul") and space.is_computed(lane)):
        return None
    left, right = map(space.labelled, lane.operands)
    if not set(loops) <= set(left.loops) & set(right.loops):
        return None
    inner = [loop for loop in left.loops if loop in loops]
    batch = [loop for loop in left.loops if loop in right.loops and loop not in inner]
    rows = [loop for loop in left.loops if loop not in right.loops]
    columns = [loop for loop in right.loops if loop not in left.loops]
    if not rows and not columns:
        return None

    def matrix(x: Labelled, first: list[int], last: list[int]) -> tuple[Value, bool]:
        flipped = bool(first and last) and x.loops == batch + last + first
        groups = [last, first] if flipped else [first, last]
        return space.arrange(x, [batch, *groups] if batch else groups), flipped

    b = space.b
    (x, flip_x), (y, flip_y) = matrix(left, rows, inner), matrix(right, inner, columns)
    shape = (
        *x.shape[:-2],
        x.shape[-1 if flip_x else -2],
        y.shape[-2 if flip_y else -1],
    )
    name = "BatchMatMul" if batch else "MatMul"
    product = b.primitive(name, [x, y, flip_x, flip_y], Type.tensor(x.dtype, shape))
    labels = (*batch, *rows, *columns)
    if len(batch) > 1 or len(rows) != 1 or len(columns) != 1:
        product = shapes.reshape(b, product, [space.sizes[loop] for loop in labels])
    return space.lane(Labelled(product, labels))
