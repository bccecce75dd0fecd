"""`Conv3DTranspose`, which unlike the two-dimensional one works out its own shape."""

from typing import Any

from ..abstract import Abstract, AbstractTensor, Shape
from ..values import Array
from .common.convolving import Convolution
from .common.shapes import count, known_shape, ranked, same_dtype
from .convolution import conv3d
from .definition import primitive
from .options import PadMode, Triple


def _result_shape(
    x: Shape, weight: Shape, output_padding: Shape, options: dict[str, Any]
) -> Shape:
    """The shape that the convolution of these options would take to `x`."""
    sizes: list[int] = []
    for axis, (length, size) in enumerate(zip(x[2:], weight[2:], strict=True)):
        stride, padding = options["stride"][axis], options["pad"][2 * axis :][:2]
        span = (size - 1) * options["dilation"][axis] + 1
        if -1 in (length, size):
            sizes.append(-1)
        elif options["pad_mode"] is PadMode.SAME:
            sizes.append(length * stride)
        elif options["pad_mode"] is PadMode.VALID:
            sizes.append((length - 1) * stride + max(span, stride))
        else:
            sizes.append(
                (length - 1) * stride + span - sum(padding) + output_padding[axis]
            )
    return (x[0], count((weight[1], options["group"])), *sizes)


def _rule(
    x: Abstract, weight: Abstract, *, output_padding: Shape, **options: Any
) -> Abstract:
    x, weight = ranked(x, 5), ranked(weight, 5, "the weight")
    shape = _result_shape(known_shape(x), known_shape(weight), output_padding, options)
    return AbstractTensor(same_dtype(x, weight), shape)


@primitive("Conv3DTranspose", infer=_rule, options_of=conv3d, prim_func=False)
def conv3d_transpose(
    x: Array, weight: Array, /, *, output_padding: Triple = (0, 0, 0), **options: Any
) -> Array:
    shape = _result_shape(x.shape, weight.shape, output_padding, options)
    return Convolution.of(shape, weight.shape, **options).operand_grad(x, weight)
