"""Pooling by the maximum and by the mean."""

import math
from collections.abc import Callable

import numpy as np

from .....evaluator.primitives import padded_pooling, pooling, resizing
from .....evaluator.primitives.common.layout import channels_last
from .....evaluator.primitives.common.windows import Window
from .....evaluator.values import FLOAT32, INT64
from ..application import Application, Rules
from ..builder import OnnxBuilder
from ..graph import NoOnnxFormError, Value
from ..shapes import combined, shaped, sizes_of, squeeze, unsqueeze
from .windows import known_padding, window_attributes, with_channels_first

RULES = Rules()


def _pool(
    g: OnnxBuilder,
    x: Value,
    window: Window,
    compute: Callable[[Value, dict[str, object]], Value],
) -> Value:
    """MindSpore pads an image by pooling it as a volume that is one element deep."""
    for axis, amounts in zip(window.axes, known_padding(window) or (), strict=False):
        if max(amounts) >= axis.size:
            raise NoOnnxFormError("onnxruntime pads by less than a window only")
    axes = list(window.axes)
    idle = [i for i, axis in enumerate(axes) if axis.length == axis.size == 1]
    flat = idle[: len(axes) - 2]
    window = Window(tuple(axis for i, axis in enumerate(axes) if i not in flat))
    places = [2 + i for i in flat]
    result = compute(squeeze(g, x, places), window_attributes(window))
    return unsqueeze(g, shaped(result, x.sizes[:2] + window.steps), places)


def _as_float(g: OnnxBuilder, x: Value) -> Value:
    if x.is_float or x.dtype.itemsize == 8:
        return x
    return g.cast(x, FLOAT32 if x.dtype.itemsize < 4 else np.dtype(np.float64))


def _maximum(g: OnnxBuilder, x: Value, window: Window) -> Value:
    return _pool(g, _as_float(g, x), window, lambda x, how: g.op("MaxPool", x, **how))


def _mean(g: OnnxBuilder, x: Value, window: Window, **more: object) -> Value:
    return _pool(g, x, window, lambda x, how: g.op("AveragePool", x, **how, **more))


@RULES.rule(pooling.max_pool, pooling.avg_pool)
def _pool2d(g: OnnxBuilder, n: Application) -> Value:
    window = pooling.pool_window(n.x.sizes, **n.options)
    pool = _maximum if n.definition is pooling.max_pool else _mean
    last = channels_last(n.data_format)
    return with_channels_first(g, n.x, last, lambda x: pool(g, x, window))


@RULES.rule(padded_pooling.max_pool3d)
def _max_pool3d(g: OnnxBuilder, n: Application) -> Value:
    return _maximum(g, n.x, padded_pooling.volume_window(n.x.sizes, **n.options))


@RULES.rule(padded_pooling.avg_pool3d)
def _avg_pool3d(g: OnnxBuilder, n: Application) -> Value:
    """The padding that `ceil_mode` adds never counts, and a divisor may be given."""
    window = padded_pooling.volume_window(n.x.sizes, **n.options)
    stated = [(axis.before, axis.after) for axis in window.axes]
    if not n.divisor_override and not n.count_include_pad:
        return _mean(g, n.x, window)
    if not n.divisor_override and (not n.ceil_mode or known_padding(window) == stated):
        return _mean(g, n.x, window, count_include_pad=1)
    if not n.divisor_override and -1 in window.steps:
        raise NoOnnxFormError("its divisor depends on a size that is not known")
    divisors = n.divisor_override or window.coverage(with_padding=True)
    mean = _mean(g, n.x, window, count_include_pad=1)
    return g.op("Mul", mean, np.asarray(math.prod(window.size) / divisors))


@RULES.rule(
    padded_pooling.max_pool_with_argmax_v2, padded_pooling.max_pool3d_with_argmax
)
def _with_winners(g: OnnxBuilder, n: Application) -> tuple[Value, Value]:
    """ONNX counts places through the whole tensor, and MindSpore through a plane."""
    options = {name: x for name, x in n.options.items() if name != "argmax_type"}
    window = padded_pooling.argmax_window(n.x.sizes, **options)

    def winners(x: Value, how: dict[str, object]) -> Value:
        return g.results("MaxPool", [None, INT64], x, **how)[1]

    places = _pool(g, _as_float(g, n.x), window, winners)
    plane = combined(g, "Mul", *sizes_of(g, n.x)[2:])
    return _maximum(g, n.x, window), g.op("Mod", places, plane)


@RULES.rule(resizing.adaptive_avg_pool2d, resizing.adaptive_avg_pool3d)
def _adaptive_mean(g: OnnxBuilder, n: Application) -> Value:
    x, sizes = n.x, n.output_size
    if x.rank != len(sizes) + 2:
        raise NoOnnxFormError("ONNX pools a batch only")
    if set(sizes) == {1}:
        return g.op("GlobalAveragePool", x)
    pairs = list(zip(x.sizes[2:], n.result.sizes[2:], strict=True))
    if any(old < 0 or new < 1 or old % new for old, new in pairs):
        raise NoOnnxFormError("its windows differ in size")
    size = [old // new for old, new in pairs]
    return g.op("AveragePool", x, kernel_shape=size, strides=size)
