"""Reductions, products, convolutions, pooling and FFTs. Images have channels last."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from xdsl.ir import Operation

from ....evaluator.primitives.binary import complex_
from ....evaluator.primitives.common.numbers import is_integral
from ....evaluator.primitives.fourier import fftn, rfftn
from ....evaluator.primitives.linear_algebra import batch_mat_mul
from ....evaluator.primitives.ordering import argmax
from ....evaluator.primitives.pooling import avg_pool
from ....evaluator.primitives.unary import imag, real
from ....evaluator.values import DType
from ..building import numbers, shapes
from ..building.constants import attribute_of, integers_of, number_of
from ..building.converter import Converter, name_of
from ..building.patterns import Lowerings
from ..building.reductions import is_neutral, neutral, reduce_axes
from ..building.spaces import rearrange
from ..building.values import Unsupported, Value
from ..building.windows import Window, convolve, pool
from .elementwise import ignores_nan
from .quantised import WIDE, rounding_shift, saturate

LOWERINGS = Lowerings()

_REDUCTIONS = {
    "tosa.reduce_all": "All",
    "tosa.reduce_any": "Any",
    "tosa.reduce_max": "Max",
    "tosa.reduce_min": "Min",
    "tosa.reduce_product": "Prod",
    "tosa.reduce_sum": "Sum",
}


def _reduce_numbers(
    b: Converter, op: Operation, kind: str, x: Value, reduce: Callable[[Value], Value]
) -> Value:
    """`reduce(x)`. If `op` ignores NaN, that is NaN only where all its terms are."""
    if not ignores_nan(op, x):
        return reduce(x)
    missing = b.apply("IsNan", x)
    worst = neutral(kind, x)
    best = reduce(b.select(missing, worst, x))
    none = b.apply(
        "Equal", reduce(b.select(missing, b.scalar(worst, x.dtype), 0)), worst
    )
    return b.select(none, np.nan, best)


def _reduce_axis(b: Converter, op: Operation, kind: str, x: Value) -> Value:
    axes = [number_of(op, "axis")] if x.shape else []
    return _reduce_numbers(b, op, kind, x, lambda x: reduce_axes(b, kind, x, axes))


@LOWERINGS.of(*_REDUCTIONS)
def _reduce(b: Converter, op: Operation, x: Value) -> Value:
    return _reduce_axis(b, op, _REDUCTIONS[name_of(op)], x)


@LOWERINGS.of("tosa.argmax")
def _argmax(b: Converter, op: Operation, x: Value) -> Value:
    if ignores_nan(op, x):
        is_best = b.apply("Equal", x, _reduce_axis(b, op, "Max", x))
        x = b.cast(is_best, np.dtype(np.float32))
    return b.cast(b.apply(argmax, x, axis=number_of(op, "axis")), b.result_of(op).dtype)


def _centred(b: Converter, x: Value, zero_point: Value, dtype: DType) -> Value:
    return numbers.offset(b, "Sub", b.cast(x, dtype), zero_point)


@LOWERINGS.of("tosa.matmul")
def _matmul(b: Converter, op: Operation, *operands: Value) -> Value:
    dtype = b.result_of(op).dtype
    x, y = (_centred(b, operands[i], operands[i + 2], dtype) for i in (0, 1))
    if not len(x.shape) == len(y.shape) == 3:
        raise Unsupported("it takes tensors of rank 3")
    return b.apply(batch_mat_mul, x, y)


def _pairs(amounts: Sequence[int]) -> list[tuple[int, int]]:
    return list(zip(amounts[::2], amounts[1::2], strict=False))


@LOWERINGS.of(
    "tosa.conv2d", "tosa.conv3d", "tosa.depthwise_conv2d", "tosa.transpose_conv2d"
)
def _convolution(b: Converter, op: Operation, *operands: Value) -> Value:
    x, filters, bias, x_zero, filter_zero = operands
    name, dtype, groups = name_of(op), b.result_of(op).dtype, 1
    space = "dhw" if name == "tosa.conv3d" else "hw"
    x = rearrange(b, _centred(b, x, x_zero, dtype), f"n{space}c", f"nc{space}")
    filters = _centred(b, filters, filter_zero, dtype)
    if name == "tosa.depthwise_conv2d":
        groups = shapes.size_of(b, filters, 2)
        filters = rearrange(b, filters, "hwcm", ["cm", "", *space])
    else:
        filters = rearrange(b, filters, f"f{space}c", f"fc{space}")
    if name == "tosa.transpose_conv2d":
        total = _spread(b, op, x, filters)
    else:
        window = Window(
            shapes.sizes_of(b, filters)[2:],
            integers_of(op, "stride"),
            integers_of(op, "dilation"),
            _pairs(integers_of(op, "pad")),
        )
        total = convolve(b, x, filters, window, groups)
    total = rearrange(b, total, f"nc{space}", f"n{space}c")
    return (
        total if is_neutral("Sum", bias) else b.apply("Add", total, b.cast(bias, dtype))
    )


def _spread(b: Converter, op: Operation, x: Value, filters: Value) -> Value:
    """A transposed convolution: mirrored filters, over the input with gaps in it."""
    sizes, extra = filters.shape[2:], _pairs(integers_of(op, "out_pad"))
    strides = integers_of(op, "stride")
    if -1 in sizes or len(strides) != 2 or min(strides) < 1:
        raise Unsupported("it takes filters of a known size, and two positive strides")
    padding = [
        (size - 1 + before, size - 1 + after)
        for size, (before, after) in zip(sizes, extra, strict=False)
    ]
    x = shapes.dilate(b, x, (1, 1, *strides), b.scalar(0, x.dtype))
    mirrored = shapes.reverse(b, filters, (2, 3))
    return convolve(b, x, mirrored, Window(sizes, (1, 1), (1, 1), padding))


def _window(op: Operation) -> Window:
    sizes, strides = integers_of(op, "kernel"), integers_of(op, "stride")
    return Window(sizes, strides, (1, 1), _pairs(integers_of(op, "pad")))


@LOWERINGS.of("tosa.max_pool2d")
def _max_pool(b: Converter, op: Operation, x: Value) -> Value:
    x = rearrange(b, x, "nhwc", "nchw")
    x = _reduce_numbers(b, op, "Max", x, lambda x: pool(b, "Max", x, _window(op)))
    return rearrange(b, x, "nchw", "nhwc")


@LOWERINGS.of("tosa.avg_pool2d")
def _average_pool(
    b: Converter, op: Operation, x: Value, zero_in: Value, zero_out: Value
) -> Value:
    accumulator = Value(b.type_of(attribute_of(op, "acc_type"))).dtype
    dtype = WIDE if is_integral(x.dtype) else accumulator
    planes = rearrange(b, _centred(b, x, zero_in, dtype), "nhwc", "nchw")
    mean = rearrange(b, _mean(b, planes, _window(op)), "nchw", "nhwc")
    if not is_integral(dtype):
        return b.cast(mean, x.dtype)
    return saturate(b, numbers.offset(b, "Add", mean, zero_out), x.dtype)


def _mean(b: Converter, x: Value, window: Window) -> Value:
    """Of each window, without its padding."""
    sizes, dtype = shapes.static_shape(window.sizes), x.dtype
    if any(map(any, window.padding)):
        ones = shapes.broadcast(b, b.scalar(1, dtype), shapes.sizes_of(b, x)[2:])
        count = pool(b, "Sum", ones, window)
    elif window.is_native(x):
        return b.apply(avg_pool, x, kernel_size=sizes, strides=tuple(window.strides))
    else:
        count = b.scalar(math.prod(sizes), dtype)
    total = pool(b, "Sum", x, window)
    if not is_integral(dtype):
        return b.apply("Div", total, count)
    # The specification multiplies by a fixed-point reciprocal of the count.
    bits = b.scalar(0, dtype)
    for bit in range((math.prod(sizes) - 1).bit_length()):
        bits = b.apply("Add", bits, b.cast(b.apply("Greater", count, 1 << bit), dtype))
    multiplier = b.apply("FloorDiv", b.apply("LeftShift", (1 << 30) + 1, bits), count)
    return rounding_shift(
        b, b.apply("Mul", total, multiplier), b.apply("Add", bits, 30)
    )


@LOWERINGS.of("tosa.fft2d")
def _fft(b: Converter, op: Operation, *parts: Value) -> list[Value]:
    """The inverse is not scaled: it is the transform with both parts swapped."""
    order = -1 if number_of(op, "inverse") else 1
    spectrum = b.apply(fftn, b.apply(complex_, *parts[::order]), dim=(1, 2))
    return [b.apply(real, spectrum), b.apply(imag, spectrum)][::order]


@LOWERINGS.of("tosa.rfft2d")
def _real_fft(b: Converter, _: Operation, x: Value) -> list[Value]:
    spectrum = b.apply(rfftn, x, dim=(1, 2))
    return [b.apply(real, spectrum), b.apply(imag, spectrum)]
