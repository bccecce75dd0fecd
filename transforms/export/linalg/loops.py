"""Loops over elements: `linalg.generic`, and `scf.for` where the order matters."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeAlias

from xdsl.dialects.builtin import AffineMapAttr, ArrayAttr, IntegerAttr, i64
from xdsl.dialects.linalg.attrs import IteratorType, IteratorTypeAttr
from xdsl.ir import SSAValue
from xdsl.ir.affine import AffineExpr, AffineMap

from ....evaluator.values import DType
from .emitter import INDEX, Emitter, Size, computed, static_list
from .scalars import Scalar, element_type, if_negative
from .tensors import Tensor, Value, as_tensor, element, empty, filled, sized

Axes: TypeAlias = Sequence[int | None]
"""The loop that runs along each axis of an operand. None stays at its element 0."""


def loop_index(e: Emitter, loop: int) -> Size:
    """Where a loop of the innermost `generic` is."""
    return e.op("linalg.index", (), [INDEX], dim=IntegerAttr(loop, i64))[0]


def generic(
    rank: int,
    inputs: Sequence[tuple[Value, Axes]],
    outputs: Sequence[Value],
    kept: Sequence[int],
    body: Callable[..., Sequence[Scalar]],
) -> list[Value]:
    """`rank` loops, of which the outputs' axes are `kept` and the others reduce.

    `body` takes an element of each input and of each output, and gives the outputs'.
    """
    e = outputs[0].e
    operands = [*inputs, *((output, kept) for output in outputs)]

    def on_elements(*arguments: SSAValue) -> list[SSAValue]:
        pairs = zip(arguments, operands, strict=True)
        return [
            y.ssa for y in body(*(Scalar(e, ssa, x.dtype) for ssa, (x, _) in pairs))
        ]

    types = [element_type(x.dtype) for x, _ in operands]
    starts = [as_tensor(output) for output in outputs]
    kinds = (
        IteratorType.PARALLEL if loop in kept else IteratorType.REDUCTION
        for loop in range(rank)
    )
    results = e.grouped_op(
        "linalg.generic",
        [[x.ssa for x, _ in inputs], starts],
        [start.type for start in starts],
        [e.region(types, "linalg.yield", on_elements)],
        indexing_maps=ArrayAttr(_indexing(rank, axes) for _, axes in operands),
        iterator_types=ArrayAttr(map(IteratorTypeAttr, kinds)),
    )
    pairs = zip(results, outputs, strict=True)
    return [sized(e, ssa, output.dtype, output.sizes) for ssa, output in pairs]


def _indexing(rank: int, axes: Axes) -> AffineMapAttr:
    results = (
        AffineExpr.constant(0) if loop is None else AffineExpr.dimension(loop)
        for loop in axes
    )
    return AffineMapAttr(AffineMap(rank, 0, tuple(results)))


def generated(
    e: Emitter,
    dtype: DType,
    sizes: Sequence[Size],
    body: Callable[[list[Size]], Scalar],
) -> Value:
    """The tensor whose element at each position `body` computes."""
    loops = range(len(sizes))
    return mapped(e, dtype, [], lambda: body([loop_index(e, i) for i in loops]), sizes)


def broadcast_sizes(e: Emitter, shapes: Sequence[Sequence[Size]]) -> list[Size]:
    sizes = list[Size]([1] * max(map(len, shapes), default=0))
    for shape in shapes:
        for axis, size in enumerate(shape, len(sizes) - len(shape)):
            known = sizes[axis]
            if known == 1 or (isinstance(size, int) and size != 1):
                sizes[axis] = size
            elif size not in (1, known) and not isinstance(known, int):
                # Either may be 1 at run time. Then the other counts, even if it is 0.
                is_empty = e.minus(e.smaller(known, size), 1)
                sizes[axis] = if_negative(e, is_empty, 0, e.larger(known, size))
    return sizes


def mapped(
    e: Emitter,
    dtype: DType,
    operands: Sequence[Value],
    body: Callable[..., Scalar],
    sizes: Sequence[Size] | None = None,
) -> Value:
    """Applies `body` to the elements of `operands`, which broadcast to `sizes`."""
    if sizes is None:
        sizes = broadcast_sizes(e, [x.sizes for x in operands])
    if not sizes:
        return body(*operands).cast(dtype)
    start, rank = empty(e, dtype, sizes), len(sizes)
    if 0 in sizes:
        return start
    inputs = {
        x: axes
        for x in operands
        if isinstance(x, Tensor) and x.splat is None
        if (axes := _axes_within(x, sizes)) is not None
    }

    def on_elements(*elements: Scalar) -> list[Scalar]:
        read = dict[Value, Scalar](zip(inputs, elements, strict=False))
        values = [read.get(x) or _broadcast_element(x, rank) for x in operands]
        return [body(*values).cast(dtype)]

    return generic(rank, list(inputs.items()), [start], range(rank), on_elements)[0]


def _axes_within(x: Tensor, sizes: Sequence[Size]) -> Axes | None:
    """None if only the run can tell whether one of its axes is broadcast."""
    loops = range(len(sizes) - len(x.sizes), len(sizes))
    pairs = list(zip(loops, x.sizes, strict=True))
    if computed([size for loop, size in pairs if size != sizes[loop]]):
        return None
    return [None if size == 1 != sizes[loop] else loop for loop, size in pairs]


def _broadcast_element(x: Value, rank: int) -> Scalar:
    e, sizes = x.e, enumerate(x.sizes, rank - len(x.sizes))
    return element(x, [e.smaller(loop_index(e, i), e.minus(n, 1)) for i, n in sizes])


def _unchanged(x: Scalar) -> Scalar:
    return x


def broadcast(x: Value, sizes: Sequence[Size]) -> Value:
    if x.sizes == tuple(sizes):
        return x
    if isinstance(x, Scalar) or x.splat is not None:
        return filled(element(x, ()), sizes)
    return mapped(x.e, x.dtype, [x], _unchanged, sizes)


def cast(x: Value, dtype: DType) -> Value:
    return x if x.dtype == dtype else mapped(x.e, dtype, [x], _unchanged)


def bitcast(x: Value, dtype: DType) -> Value:
    def body(each: Scalar) -> Scalar:
        return each.converted("bitcast", dtype)

    return mapped(x.e, dtype, [x], body)


def transposed(x: Value, order: Sequence[int]) -> Value:
    if list(order) == sorted(order):
        return x
    start = empty(x.e, x.dtype, [x.sizes[axis] for axis in order])
    operands, types = [x.ssa, start.ssa], [start.ssa.type]
    (ssa,) = x.e.op("linalg.transpose", operands, types, permutation=static_list(order))
    return replace(start, ssa=ssa)


def repeated(
    count: Size, initial: Sequence[Value], body: Callable[..., Sequence[Value]]
) -> list[Value]:
    """`for i in range(count): carried = body(i, *carried)`. Their sizes stay."""
    e = initial[0].e

    def values(results: Sequence[SSAValue]) -> list[Value]:
        return [
            Tensor(e, ssa, x.dtype, x.sizes) if x.sizes else Scalar(e, ssa, x.dtype)
            for ssa, x in zip(results, initial, strict=True)
        ]

    def step(counter: SSAValue, *carried: SSAValue) -> list[SSAValue]:
        return [x.ssa for x in body(counter, *values(carried))]

    if count == 0:
        return list(initial)
    operands = [*map(e.index, (0, count, 1)), *(x.ssa for x in initial)]
    types = [x.ssa.type for x in initial]
    region = e.region([INDEX, *types], "scf.yield", step)
    return values(e.op("scf.for", operands, types, [region]))
