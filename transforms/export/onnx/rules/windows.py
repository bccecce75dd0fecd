"""The attributes that describe a sliding window, for convolution and pooling."""

from collections.abc import Callable
from dataclasses import replace

from .....evaluator.primitives.common.windows import Window
from ..builder import OnnxBuilder
from ..graph import NoOnnxFormError, Value
from ..shapes import move_axis


def window_attributes(window: Window) -> dict[str, object]:
    """The padding is stated, with what `same` and `ceil` add, wherever it is known."""
    if -1 in window.size:
        raise NoOnnxFormError("the size of the window is not known")
    dilations = [axis.dilation for axis in window.axes]
    attributes: dict[str, object] = {
        "kernel_shape": window.size,
        "strides": [axis.stride for axis in window.axes],
        "dilations": dilations if max(dilations) > 1 else None,
    }
    if (padding := known_padding(window)) is not None:
        before, after = zip(*padding, strict=True)
        return attributes | {"pads": before + after}
    if all(a.same and a.dilation == 1 and a.size >= a.stride for a in window.axes):
        return attributes | {"auto_pad": "SAME_UPPER"}
    raise NoOnnxFormError("its padding depends on a size that is not known")


def known_padding(window: Window) -> list[tuple[int, int]] | None:
    padding: list[tuple[int, int]] = []
    for axis in window.axes:
        if axis.length >= 0:
            padding.append(axis.padding)
        elif axis.same and 1 in (axis.stride, axis.span):
            padding.append(replace(axis, length=axis.span).padding)
        elif not axis.same and (axis.stride == 1 or not axis.ceil):
            padding.append((axis.before, axis.after))
        else:
            return None
    return padding


def channels_first(g: OnnxBuilder, x: Value, last: bool) -> Value:
    return move_axis(g, x, -1, 1) if last else x


def with_channels_first(
    g: OnnxBuilder, x: Value, last: bool, compute: Callable[[Value], Value]
) -> Value:
    """ONNX has its channels second. With `last`, `x` and the result do not."""
    if not last:
        return compute(x)
    result = compute(channels_first(g, x, last))
    return g.op("Transpose", result, perm=[0, *range(2, x.rank), 1])
