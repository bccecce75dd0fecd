"""Convolutions, and their transposes."""

from .....evaluator.primitives import convolution, transposed_convolution
from .....evaluator.primitives.common.convolving import Convolution
from ..application import Application, Rules
from ..builder import OnnxBuilder
from ..graph import NoOnnxFormError, Value
from ..shapes import entries
from .windows import channels_first, window_attributes, with_channels_first

RULES = Rules()


def _convolve(
    g: OnnxBuilder,
    name: str,
    x: Value,
    weight: Value,
    plan: Convolution,
    **more: object,
) -> Value:
    weight = channels_first(g, weight, plan.last)
    attributes = window_attributes(plan.window) | {"group": plan.groups} | more
    return with_channels_first(
        g, x, plan.last, lambda x: g.op(name, x, weight, **attributes)
    )


@RULES.rule(convolution.conv2d, convolution.conv3d)
def _convolution(g: OnnxBuilder, n: Application) -> Value:
    plan = Convolution.of(n.x.sizes, n.weight.sizes, **n.options)
    return _convolve(g, "Conv", n.x, n.weight, plan)


@RULES.rule(convolution.conv2d_backprop_input, convolution.conv3d_backprop_input)
def _operand_gradient(g: OnnxBuilder, n: Application) -> Value:
    sizes = entries(g, n.shape)
    shape = tuple(size if isinstance(size, int) else -1 for size in sizes)
    return _transposed(
        g, n.dy, n.weight, Convolution.of(shape, n.weight.sizes, **n.options)
    )


@RULES.rule(transposed_convolution.conv3d_transpose)
def _conv3d_transpose(g: OnnxBuilder, n: Application) -> Value:
    options = {name: x for name, x in n.options.items() if name != "output_padding"}
    plan = Convolution.of(n.result.sizes, n.weight.sizes, **options)
    return _transposed(g, n.x, n.weight, plan)


def _transposed(g: OnnxBuilder, dy: Value, weight: Value, plan: Convolution) -> Value:
    """The windows may stop short of the end, which `output_padding` makes up for."""
    if -1 in plan.x[2:]:
        raise NoOnnxFormError("the size of its result is not known")
    axes = plan.window.axes
    before = [axis.padding[0] for axis in axes]
    beyond = [(a.steps - 1) * a.stride + a.span - a.padding[0] - a.length for a in axes]
    pads = before + [max(amount, 0) for amount in beyond]
    short = [max(-amount, 0) for amount in beyond]
    more = {"pads": pads, "output_padding": short if any(short) else None}
    return _convolve(g, "ConvTranspose", dy, weight, plan, **more)
