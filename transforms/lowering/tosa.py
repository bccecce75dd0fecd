"""`tosa`, by the pseudocode of its specification."""

import math
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from xdsl.dialects import tosa
from xdsl.ir import Operation

from .building import control, numbers, shapes, windows
from .building.constants import array_of, integers
from .building.converter import Converter
from .building.patterns import Lowerings
from .building.reductions import is_neutral, neutral, reduce_axes
from .building.values import (
    DType,
    Type,
    Unsupported,
    Value,
    highest,
    is_integer,
    lowest,
)
from .scf import region_arm

LOWERINGS = Lowerings()

LOWERINGS.terminators(tosa.YieldOp)

LOWERINGS.primitives(
    {
        tosa.AddOp: "Add",
        tosa.SubOp: "Sub",
        tosa.SinOp: "Sin",
        tosa.CosOp: "Cos",
        tosa.ReciprocalOp: "Reciprocal",
    }
)

_WIDE = np.dtype(np.int64)


def _ignores_nan(op: Operation, x: Value) -> bool:
    mode = op.properties.get("nan_mode")
    ignores = isinstance(mode, tosa.NanModeAttr) and mode.data == tosa.NanMode.IGNORE
    return ignores and not is_integer(x.dtype)


def _offset(b: Converter, name: str, x: Value, zero_point: Value) -> Value:
    """Adds or subtracts a zero point: a tensor of one element, which is usually 0."""
    if is_neutral("Sum", zero_point):
        return x
    return b.apply(name, x, b.cast(zero_point, x.dtype))


def _rounding_shift(b: Converter, x: Value, shift: Value) -> Value:
    """`x / 2**shift` to the nearest integer, with ties upwards."""
    half = b.apply("RightShift", b.apply("LeftShift", 1, shift), 1)
    return b.apply("RightShift", b.apply("Add", x, half), shift)


def _saturate(b: Converter, x: Value, dtype: DType) -> Value:
    x = b.apply("Minimum", highest(dtype), b.apply("Maximum", lowest(dtype), x))
    return b.cast(x, dtype)


@LOWERINGS.of(tosa.ConstOp, elementwise=True)
def _const(b: Converter, op: tosa.ConstOp) -> Value:
    return b.constant(array_of(op, op.properties["values"]))


@LOWERINGS.of(tosa.MulOp)
def _mul(b: Converter, op: Operation, x: Value, y: Value, shift: Value) -> Value:
    dtype = b.result_of(op).dtype
    if not is_integer(dtype) or is_neutral("Sum", shift):
        return b.apply("Mul", b.cast(x, dtype), b.cast(y, dtype))
    product = b.apply("Mul", b.cast(x, _WIDE), b.cast(y, _WIDE))
    shift = shapes.reshape(b, b.cast(shift, _WIDE), ())
    return b.cast(_rounding_shift(b, product, shift), dtype)


@LOWERINGS.of(tosa.ClampOp)
def _clamp(b: Converter, op: tosa.ClampOp, x: Value) -> Value:
    low, high = (cast(Any, bound).value.data for bound in (op.min_val, op.max_val))
    if _ignores_nan(op, x):
        x = b.select(b.apply("IsNan", x), low, x)
    return b.apply("Minimum", high, b.apply("Maximum", low, x))


_REDUCTIONS: dict[type[Operation], str] = {
    tosa.ReduceAllOp: "All",
    tosa.ReduceAnyOp: "Any",
    tosa.ReduceMaxOp: "Max",
    tosa.ReduceMinOp: "Min",
    tosa.ReduceProductOp: "Prod",
    tosa.ReduceSumOp: "Sum",
}


def _reduce_numbers(
    b: Converter, op: Operation, kind: str, x: Value, reduce: Callable[[Value], Value]
) -> Value:
    """`reduce(x)`. If `op` ignores NaN, that is NaN only where all its terms are."""
    if not _ignores_nan(op, x):
        return reduce(x)
    missing = b.apply("IsNan", x)
    worst = neutral(kind, x)
    best = reduce(b.select(missing, worst, x))
    none = b.apply(
        "Equal", reduce(b.select(missing, b.scalar(worst, x.dtype), 0)), worst
    )
    return b.select(none, np.nan, best)


@LOWERINGS.of(*_REDUCTIONS)
def _reduce(b: Converter, op: tosa.ReductionOperation, x: Value) -> Value:
    kind, axes = _REDUCTIONS[type(op)], [op.axis.value.data]
    return _reduce_numbers(b, op, kind, x, lambda x: reduce_axes(b, kind, x, axes))


@LOWERINGS.of(tosa.ConcatOp)
def _concat(b: Converter, op: tosa.ConcatOp, *inputs: Value) -> Value:
    return shapes.concatenate(b, inputs, op.axis.value.data)


@LOWERINGS.of(tosa.MatMulOp)
def _matmul(b: Converter, op: Operation, *operands: Value) -> Value:
    dtype = b.result_of(op).dtype
    x, y = (
        _offset(b, "Sub", b.cast(operands[i], dtype), operands[i + 2]) for i in (0, 1)
    )
    if not len(x.shape) == len(y.shape) == 3:
        raise Unsupported("it takes tensors of rank 3")
    type = Type.tensor(dtype, (max(x.shape[0], y.shape[0]), x.shape[1], y.shape[2]))
    return b.primitive("BatchMatMul", [x, y, False, False], type)


def _pool(
    b: Converter, op: tosa.MaxPool2DOp | tosa.AvgPool2DOp, kind: str, x: Value
) -> Value:
    """The `Max` or `Sum` of each window of an NHWC tensor. Padding adds nothing."""
    window = windows.Window(integers(op.kernel), integers(op.stride))
    if len(padding := integers(op.pad)) != 4:
        raise Unsupported("its padding is not four numbers")
    fill = b.scalar(neutral(kind, x), x.dtype)
    x = shapes.transpose(b, x, (0, 3, 1, 2))
    x = shapes.pad(b, x, (0, 0, *padding[::2]), (0, 0, *padding[1::2]), fill)
    counts: list[shapes.Size] = []
    for axis, size, stride in zip(
        (2, 3), integers(op.kernel), window.strides, strict=True
    ):
        span = shapes.add(b, shapes.size_of(b, x, axis), stride - size)
        whole = (
            span // stride
            if isinstance(span, int)
            else b.apply("FloorDiv", span, stride)
        )
        counts.append(whole)
    return shapes.transpose(b, windows.pool(b, kind, x, window, counts), (0, 2, 3, 1))


@LOWERINGS.of(tosa.MaxPool2DOp)
def _max_pool(b: Converter, op: tosa.MaxPool2DOp, x: Value) -> Value:
    return _reduce_numbers(b, op, "Max", x, lambda x: _pool(b, op, "Max", x))


@LOWERINGS.of(tosa.AvgPool2DOp)
def _average_pool(
    b: Converter, op: tosa.AvgPool2DOp, x: Value, zero_in: Value, zero_out: Value
) -> Value:
    dtype = _WIDE if is_integer(x.dtype) else Value(b.type_of(op.acc_type)).dtype
    total = _pool(b, op, "Sum", _offset(b, "Sub", b.cast(x, dtype), zero_in))
    if any(integers(op.pad)):
        plane = [1, *shapes.sizes_of(b, x)[1:3], 1]
        count = _pool(b, op, "Sum", shapes.broadcast(b, b.scalar(1, dtype), plane))
    else:
        count = b.scalar(math.prod(integers(op.kernel)), dtype)
    if not is_integer(dtype):
        return b.cast(b.apply("Div", total, count), x.dtype)
    # The specification multiplies by a fixed-point reciprocal of the count.
    bits = b.scalar(0, dtype)
    for bit in range((math.prod(integers(op.kernel)) - 1).bit_length()):
        bits = b.apply("Add", bits, b.cast(b.apply("Greater", count, 1 << bit), dtype))
    multiplier = b.apply("FloorDiv", b.apply("LeftShift", (1 << 30) + 1, bits), count)
    mean = _rounding_shift(
        b, b.apply("Mul", total, multiplier), b.apply("Add", bits, 30)
    )
    return _saturate(b, _offset(b, "Add", mean, zero_out), x.dtype)


@LOWERINGS.of(tosa.RescaleOp)
def _rescale(b: Converter, op: tosa.RescaleOp, *operands: Value) -> Value:
    x, multiplier, shift, zero_in, zero_out = operands
    signed_in, signed_out = (
        not op.input_unsigned.value.data,
        not op.output_unsigned.value.data,
    )
    x, zero_in = (
        numbers.convert(b, v, _WIDE, is_signed=signed_in) for v in (x, zero_in)
    )
    zero_out = numbers.convert(b, zero_out, _WIDE, is_signed=signed_out)
    rank = len(x.shape)
    x, shift = _offset(b, "Sub", x, zero_in), b.cast(shift, _WIDE)
    product = b.apply("Mul", x, b.cast(multiplier, _WIDE))
    if (
        op.scale32.value.data
        and op.rounding_mode.data == tosa.RoundingMode.DOUBLE_ROUND
    ):
        early = b.select(b.apply("Less", x, 0), b.scalar(-(1 << 30), _WIDE), 1 << 30)
        product = b.apply(
            "Add", product, b.select(b.apply("Greater", shift, 31), early, 0)
        )
    result = _offset(b, "Add", _rounding_shift(b, product, shift), zero_out)
    dtype = b.result_of(op).dtype
    bounded = np.dtype(f"{'i' if signed_out else 'u'}{dtype.itemsize}")
    result = b.cast(_saturate(b, result, bounded), dtype)
    return result if rank else shapes.reshape(b, result, ())


@LOWERINGS.of(tosa.IfOp)
def _if(b: Converter, op: tosa.IfOp, condition: Value) -> list[Value]:
    if_true = region_arm(b, op, "then", op.true_region)
    if_false = region_arm(b, op, "else", op.false_region)
    return b.unpack(control.branch(b, condition, if_true, if_false))
