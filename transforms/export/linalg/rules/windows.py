"""Convolution and pooling, as named ops on an operand that has been padded."""

import numpy as np
from xdsl.ir import Attribute

from .....dialect.external.dense import dense_of
from .....evaluator.errors import PrimitiveError
from .....evaluator.primitives.common.convolving import Convolution
from .....evaluator.primitives.common.layout import channels_last
from .....evaluator.primitives.common.numbers import is_integral
from .....evaluator.primitives.common.windows import Window
from .....evaluator.primitives.convolution import conv2d, conv3d
from .....evaluator.primitives.matching import Match
from .....evaluator.primitives.pooling import avg_pool, max_pool, pool_window
from ....builder import dtype_of
from ..emitter import Size
from ..loops import cast, loop_index, mapped
from ..scalars import Scalar
from ..tensors import Value, concatenated, empty, narrowed, padded, reshaped
from .products import accumulated
from .table import Conditions, Node, Rules

RULES, CONDITIONS = Rules(), Conditions()


def _shape(x: Value) -> tuple[int, ...]:
    return tuple(size if isinstance(size, int) else -1 for size in x.sizes)


def _geometry(x: Value, window: Window) -> tuple[list[Size], list[tuple[Size, Size]]]:
    """How many steps the window takes along each axis, and the padding there."""
    e, steps, widths = x.e, list[Size](), list[tuple[Size, Size]]()
    for axis, length in zip(window.axes, x.sizes[2:], strict=True):
        if axis.same:
            count = e.quotient(e.plus(length, axis.stride - 1), axis.stride)
            read = e.plus(e.times(e.minus(count, 1), axis.stride), axis.span)
            missing = e.larger(e.minus(read, length), 0)
            before = e.quotient(missing, 2)
            widths.append((before, e.minus(missing, before)))
        else:
            room = e.plus(length, axis.before + axis.after - axis.span)
            count = e.plus(e.quotient(room, axis.stride), 1)
            widths.append((axis.before, axis.after))
        steps.append(count)
    return steps, widths


def _sliding(x: Value, window: Window, fill: float) -> tuple[Value, list[Size]]:
    """`x` with its padding, and the window's steps."""
    steps, widths = _geometry(x, window)
    value = Scalar.constant(x.e, fill, x.dtype)
    return padded(x, [(0, 0), (0, 0), *widths], value), steps


def _strides(window: Window) -> dict[str, Attribute]:
    return {
        "strides": dense_of(np.array([a.stride for a in window.axes], np.int64)),
        "dilations": dense_of(np.array([a.dilation for a in window.axes], np.int64)),
    }


@CONDITIONS.rule(conv2d)
def _has_channels_first(node: Match) -> bool:
    return not channels_last(node.data_format)


@RULES.rule(conv2d, conv3d)
def _convolution(node: Node) -> Value:
    if -1 in _shape(node.weight):
        raise PrimitiveError("the sizes of its weight are not known")
    plan = Convolution.of(_shape(node.x), _shape(node.weight), **node.options)
    (x, steps), weight = _sliding(node.x, plan.window, 0), node.weight
    batch, (filters, channels, *size), groups = x.sizes[0], plan.weight, plan.groups
    is_flat, each, strides = len(size) == 2, filters // groups, _strides(plan.window)
    sizes = [batch, filters, *steps]
    if groups > 1 and (channels, each) == (1, 1):
        name = (
            "depthwise_conv_2d_nchw_chw" if is_flat else "depthwise_conv_3d_ncdhw_cdhw"
        )
        y = accumulated(name, x, reshaped(weight, [groups, *size]), sizes, strides)
    elif groups > 1 and is_flat:
        x = reshaped(x, [batch, groups, channels, *x.sizes[2:]])
        weight = reshaped(weight, [groups, each, channels, *size])
        grouped = [batch, groups, each, *steps]
        y = accumulated("conv_2d_ngchw_gfchw", x, weight, grouped, strides)
    else:
        parts = [
            accumulated(
                "conv_2d_nchw_fchw" if is_flat else "conv_3d_ncdhw_fcdhw",
                narrowed(x, 1, group * channels, channels) if groups > 1 else x,
                narrowed(weight, 0, group * each, each),
                [batch, each, *steps],
                strides,
            )
            for group in range(groups)
        ]
        y = concatenated(parts, 1) if groups > 1 else parts[0]
    return cast(reshaped(y, sizes), x.dtype)


@CONDITIONS.rule(max_pool, avg_pool)
def _is_plain_pool(node: Match) -> bool:
    dtype = dtype_of(node.x)
    return _has_channels_first(node) and dtype is not None and not is_integral(dtype)


def _pooled(name: str, x: Value, window: Window, neutral: float) -> Value:
    x, steps = _sliding(x, window, neutral)
    shape, sizes = empty(x.e, x.dtype, window.size), [*x.sizes[:2], *steps]
    return accumulated(name, x, shape, sizes, _strides(window), neutral)


@RULES.rule(max_pool)
def _max_pool(node: Node) -> Value:
    window = pool_window(_shape(node.x), **node.options)
    return cast(_pooled("pooling_nchw_max", node.x, window, -np.inf), node.x.dtype)


@RULES.rule(avg_pool)
def _avg_pool(node: Node) -> Value:
    """The mean leaves out the padding."""
    e, x, window = node.e, node.x, pool_window(_shape(node.x), **node.options)
    _, widths = _geometry(x, window)

    def held(index: int) -> Size:
        axis, before = window.axes[index], widths[index][0]
        if widths[index] == (0, 0):
            return axis.size
        start = e.minus(e.times(loop_index(e, index + 2), axis.stride), before)
        end = e.smaller(e.plus(start, axis.size), x.sizes[index + 2])
        return e.minus(end, e.larger(start, 0))

    def mean(total: Scalar) -> Scalar:
        return total / Scalar.of_size(e, e.times(held(0), held(1))).cast(total.dtype)

    return mapped(e, x.dtype, [_pooled("pooling_nchw_sum", x, window, 0)], mean)
