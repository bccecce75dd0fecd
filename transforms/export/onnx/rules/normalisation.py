"""Normalisations and recurrent layers, which ONNX has whole."""

import numpy as np

from .....evaluator.primitives import distances, normalisation, recurrent
from .....evaluator.primitives.common.layout import channels_last
from .....evaluator.primitives.common.shapes import axis_of
from ..application import Application, Rules
from ..builder import OnnxBuilder
from ..graph import NoOnnxFormError, Value
from ..shapes import along, known, reshape, shape_vector, shaped, sliced, squeeze
from .arithmetic import widened
from .reductions import reduced
from .windows import with_channels_first

RULES = Rules()


@RULES.rule(normalisation.batch_norm)
def _batch_norm(g: OnnxBuilder, n: Application) -> tuple[Value, ...]:
    if n.is_training:
        raise NoOnnxFormError("it moves its statistics")
    x, *vectors = n.data
    x = x if x.dtype == n.scale.dtype else widened(g, x)

    def normalised(x: Value) -> Value:
        return g.op("BatchNormalization", x, *vectors, epsilon=n.epsilon)

    y = with_channels_first(g, x, channels_last(n.data_format), normalised)
    return y, *vectors[2:], *vectors[2:]


def _moments(g: OnnxBuilder, x: Value, first_axis: int) -> tuple[Value, Value]:
    """The mean and the variance, which only a gradient reads."""
    x, axes = widened(g, x), range(first_axis, x.rank)
    mean = reduced(g, "ReduceMean", x, axes, keep=True)
    centred = g.op("Sub", x, mean)
    squares = g.op("Mul", centred, centred)
    return mean, reduced(g, "ReduceMean", squares, axes, keep=True)


def _reciprocal_deviation(g: OnnxBuilder, variance: Value, epsilon: float) -> Value:
    return g.op("Reciprocal", g.op("Sqrt", g.op("Add", variance, epsilon)))


def _layer_normalised(g: OnnxBuilder, n: Application, axis: int) -> Value:
    x, gamma, beta = n.x, n.gamma, n.beta
    shape = x.sizes[axis:]
    if any(value is not None and value.dtype != x.dtype for value in (gamma, beta)):
        x = widened(g, x)
    if -1 in shape:
        raise NoOnnxFormError("the sizes that it normalises over are not known")
    is_fused = all(value is None or value.shape == shape for value in (gamma, beta))
    scale = gamma if gamma and is_fused else np.ones(shape)
    bias = beta if is_fused else None
    y = g.op("LayerNormalization", x, scale, bias, axis=axis, epsilon=n.epsilon)
    return y if is_fused else g.op("Add", g.op("Mul", y, gamma), beta)


@RULES.rule(normalisation.layer_norm)
def _layer_norm(g: OnnxBuilder, n: Application) -> tuple[Value, ...]:
    axis = axis_of(n.begin_norm_axis, n.x.rank)
    return _layer_normalised(g, n, axis), *_moments(g, n.x, axis)


@RULES.rule(normalisation.layer_norm_ext)
def _layer_norm_ext(g: OnnxBuilder, n: Application) -> tuple[Value, ...]:
    axis = n.x.rank - len(known(n.shape, "the shape"))
    mean, variance = _moments(g, n.x, axis)
    y = _layer_normalised(g, n, axis)
    return y, mean, _reciprocal_deviation(g, variance, n.epsilon)


@RULES.rule(normalisation.group_norm)
def _group_norm(g: OnnxBuilder, n: Application) -> tuple[Value, ...]:
    """Each group is an instance: `GroupNormalization` differs between opsets."""
    x, (groups,) = widened(g, n.x), known([n.groups], "the number of groups")
    grouped = shaped(g.op("Reshape", x, [0, groups, -1]), (x.sizes[0], groups, -1))
    unit = np.ones(groups), np.zeros(groups)
    y = g.op("InstanceNormalization", grouped, *unit, epsilon=n.epsilon)
    y = reshape(g, y, shape_vector(g, x))
    y = y if n.gamma is None else g.op("Mul", y, along(g, n.gamma, 1, x.rank))
    y = y if n.beta is None else g.op("Add", y, along(g, n.beta, 1, x.rank))
    mean, variance = (g.op("Squeeze", z, [2]) for z in _moments(g, grouped, 2))
    return y, mean, _reciprocal_deviation(g, variance, n.epsilon)


@RULES.rule(distances.lrn)
def _lrn(g: OnnxBuilder, n: Application) -> Value:
    """ONNX divides `alpha` by the size."""
    if n.alpha <= 0 or n.beta <= 0:
        raise NoOnnxFormError("onnxruntime needs a positive alpha and beta")
    size = 2 * n.depth_radius + 1
    return g.op("LRN", n.x, size=size, alpha=n.alpha * size, beta=n.beta, bias=n.bias)


_GATES = [0, 3, 1, 2]
"""Where MindSpore has ONNX's input, output, forget and cell gates."""


@RULES.rule(recurrent.lstm)
def _lstm(g: OnnxBuilder, n: Application) -> tuple[Value, ...]:
    if n.num_layers != 1 or n.bidirectional or n.proj_size:
        raise NoOnnxFormError("it must have one layer, one direction and no projection")
    inputs, hidden = max(n.input_size, n.x.sizes[2]), max(n.hidden_size, n.h.sizes[2])
    if min(inputs, hidden) < 0:
        raise NoOnnxFormError("the sizes of its operand and its state are not known")
    flat = reshape(g, n.weights, (-1,))

    def gates(first_column: int, columns: int) -> Value:
        start, stop = (4 * hidden * at for at in (first_column, first_column + columns))
        part = reshape(
            g, sliced(g, flat, {0: slice(start, stop)}), (4, hidden, columns)
        )
        return reshape(
            g, g.op("Gather", part, _GATES, axis=0), (1, 4 * hidden, columns)
        )

    bias = None
    if n.has_bias:
        own = reshape(g, gates(inputs + hidden, 1), (1, 4 * hidden))
        bias = g.op("Concat", own, np.zeros((1, 4 * hidden)), axis=1)
    operands = n.x, gates(0, inputs), gates(inputs, hidden), bias, None, n.h, n.c
    y, h, c = g.results("LSTM", [None] * 3, *operands, hidden_size=hidden)
    y = shaped(y, (n.x.sizes[0], 1, n.x.sizes[1], hidden))
    work_space = g.constant(np.zeros((1, 1)), y.dtype)
    return squeeze(g, y, [1]), h, c, work_space, work_space
