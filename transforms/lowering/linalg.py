"""`linalg` on tensors. A named op is lowered by its meaning, never by its body."""

from collections.abc import Sequence
from typing import TypeAlias

from xdsl.dialects.linalg import ops as linalg
from xdsl.dialects.linalg.abstract_ops import (
    ConvOperation,
    LinalgStructuredOperation,
)
from xdsl.ir import Operation
from xdsl.ir.affine import AffineDimExpr

from .building import numbers, shapes, windows
from .building.constants import integers
from .building.converter import Converter
from .building.patterns import Lowerings
from .building.reductions import is_neutral, reduce_lane
from .building.spaces import Access, Space, along
from .building.values import BOOL, DType, Unsupported, Value
from .generic import lower_generic

LOWERINGS = Lowerings()

LOWERINGS.terminators(linalg.YieldOp)

_Operands: TypeAlias = Sequence[tuple[Value, Access]]


def _accessed(op: LinalgStructuredOperation, operands: Sequence[Value]) -> _Operands:
    maps = [attribute.data.results for attribute in op.get_indexing_maps()]
    return list(zip(operands, maps, strict=True))


@LOWERINGS.of(linalg.GenericOp)
def _generic(b: Converter, op: linalg.GenericOp, *operands: Value) -> list[Value]:
    accessed, count = _accessed(op, operands), len(op.inputs)
    space = Space.over(b, len(op.iterator_types), accessed)
    return lower_generic(b, space, op.body.block, accessed[:count], accessed[count:])


@LOWERINGS.of(linalg.IndexOp, elementwise=True)
def _index(b: Converter, op: linalg.IndexOp) -> Value:
    if b.space is None:
        raise Unsupported("it is not in the body of a linalg op")
    return b.space.index(AffineDimExpr(op.dim.value.data))


def _with_and_without(
    b: Converter, whole: Value, part: Value, missing: Sequence[int]
) -> tuple[Space, _Operands]:
    """Loops over the axes of `whole`, of which `part` lacks some."""
    axes = range(len(whole.shape))
    accessed = [
        (whole, along(axes)),
        (part, along(a for a in axes if a not in missing)),
    ]
    return Space.over(b, len(axes), accessed), accessed


@LOWERINGS.of(linalg.ReduceOp)
def _reduce(b: Converter, op: linalg.ReduceOp, x: Value, init: Value) -> list[Value]:
    space, accessed = _with_and_without(b, x, init, integers(op.dimensions))
    return lower_generic(b, space, op.region.block, accessed[:1], accessed[1:])


@LOWERINGS.of(linalg.BroadcastOp)
def _broadcast(b: Converter, op: linalg.BroadcastOp, x: Value, init: Value) -> Value:
    space, (output, source) = _with_and_without(b, init, x, integers(op.dimensions))
    return space.write(space.read(*source), *output)


@LOWERINGS.of(linalg.TransposeOp)
def _transpose(b: Converter, op: linalg.TransposeOp, x: Value, _: Value) -> Value:
    return shapes.transpose(b, x, integers(op.permutation))


def _convert(b: Converter, op: Operation, x: Value, dtype: DType) -> Value:
    """Named ops first bring their inputs to the output's dtype."""
    is_signed = "cast_unsigned" not in str(op.attributes.get("cast"))
    return numbers.convert(b, x, dtype, is_signed=is_signed)


@LOWERINGS.of(linalg.FillOp, linalg.CopyOp)
def _copy(b: Converter, op: Operation, x: Value, output: Value) -> Value:
    return shapes.broadcast(
        b, _convert(b, op, x, output.dtype), shapes.sizes_of(b, output)
    )


def _arithmetic(b: Converter, name: str, x: Value, y: Value) -> Value:
    """As `arith` has it, but that named ops add bools with `or`."""
    if name == "Add" and x.dtype == BOOL:
        name = "BitwiseOr"
    lower = numbers.extreme if name in ("Maximum", "Minimum") else numbers.wrapping
    return lower(b, name, x, y)


_BINARY: dict[type[Operation], str] = {
    linalg.AddOp: "Add",
    linalg.SubOp: "Sub",
    linalg.MulOp: "Mul",
    linalg.MaxOp: "Maximum",
    linalg.MinOp: "Minimum",
}
_UNARY: dict[type[Operation], str] = {
    linalg.ExpOp: "Exp",
    linalg.LogOp: "Log",
    linalg.SqrtOp: "Sqrt",
}


@LOWERINGS.of(*_BINARY)
def _binary(b: Converter, op: Operation, x: Value, y: Value, _: Value) -> Value:
    return _arithmetic(b, _BINARY[type(op)], x, y)


@LOWERINGS.of(*_UNARY)
def _unary(b: Converter, op: Operation, x: Value, _: Value) -> Value:
    return b.apply(_UNARY[type(op)], x)


@LOWERINGS.of(linalg.SelectOp)
def _select(b: Converter, _: Operation, *operands: Value) -> Value:
    return b.select(*operands[:3])


def _accumulate(b: Converter, kind: str, total: Value, init: Value) -> Value:
    """`total`, a reduction of this kind, combined with the output's first value."""
    start = shapes.uniform(b, init) or init
    if is_neutral(kind, start):
        return total
    return _arithmetic(b, "Maximum" if kind == "Max" else "Add", total, start)


@LOWERINGS.of(linalg.MatmulOp, linalg.QuantizedMatmulOp)
def _sum_of_products(
    b: Converter, op: LinalgStructuredOperation, *operands: Value
) -> Value:
    *inputs, (init, access) = accessed = _accessed(op, operands)
    space = Space.over(b, op.get_num_loops(), accessed)
    if 0 in space.sizes:
        return init
    x, y, *zero_points = (
        space.read(_convert(b, op, value, init.dtype), index) for value, index in inputs
    )
    if zero_points:
        x, y = b.apply("Sub", x, zero_points[0]), b.apply("Sub", y, zero_points[1])
    kind = "Any" if init.dtype == BOOL else "Sum"
    products = numbers.wrapping(b, "Mul", x, y)
    total = reduce_lane(space, kind, products, space.absent_from(access))
    return _accumulate(b, kind, space.write(total, init, access), init)


_LAYOUTS: dict[type[Operation], tuple[tuple[int, ...], tuple[int, ...]]] = {
    # The transpositions that bring the input to NCHW and the filters to FCHW.
    linalg.Conv2DNchwFchwOp: ((0, 1, 2, 3), (0, 1, 2, 3)),
    linalg.Conv2DNhwc_HwcfOp: ((0, 3, 1, 2), (3, 2, 0, 1)),
    linalg.Conv2DNhwc_FhwcOp: ((0, 3, 1, 2), (0, 3, 1, 2)),
}


@LOWERINGS.of(
    *_LAYOUTS,
    linalg.Conv2DNgchwFgchwOp,
    linalg.Conv2DNgchwGfchwOp,
    linalg.Conv2DNhwgcGfhwcOp,
)
def _convolution(b: Converter, op: ConvOperation, *operands: Value) -> Value:
    """`Conv2D` where MindSpore has one, else the windows as a matrix, and `MatMul`."""
    x, filters, init = operands
    layout = _LAYOUTS.get(type(op))
    if layout and x.dtype == filters.dtype == init.dtype and min(filters.shape) > 0:
        order, filter_order = layout
        x, filters = (
            shapes.transpose(b, x, order),
            shapes.transpose(b, filters, filter_order),
        )
        steps = integers(op.strides), integers(op.dilations)
        window = windows.Window(filters.shape[2:], *steps)
        if window.suits_mindspore(x, [init.shape[axis] for axis in order[2:]]):
            total = windows.convolve(b, x, filters, window)
            total = shapes.transpose(b, total, [order.index(axis) for axis in range(4)])
            return _accumulate(b, "Sum", total, init)
    return _sum_of_products(b, op, *operands)


@LOWERINGS.of(linalg.PoolingNchwMaxOp)
def _max_pooling(
    b: Converter, op: linalg.PoolingNchwMaxOp, x: Value, kernel: Value, init: Value
) -> Value:
    steps = integers(op.strides), integers(op.dilations)
    window = windows.Window(shapes.sizes_of(b, kernel), *steps)
    x = _convert(b, op, x, init.dtype)
    total = windows.pool(b, "Max", x, window, shapes.sizes_of(b, init)[2:])
    return _accumulate(b, "Max", total, init)
