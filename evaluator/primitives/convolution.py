"""Convolutions in two and three dimensions, their gradients, and biases."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, TypeAlias, Unpack

from ..abstract import Abstract, AbstractTensor, Shape
from ..values import Array
from .common.convolving import Convolution
from .common.layout import (
    FORMAT,
    channel_axis,
    channels,
    other_axes,
    restore_channels,
)
from .common.numbers import along, widen
from .common.shapes import (
    agree,
    known_shape,
    ranked,
    same_dtype,
    same_shape,
    shape_in,
    tensor,
    with_rank,
)
from .common.windows import both_sides
from .definition import Facts, Inferred, Kernel, PrimitiveDef, primitive
from .options import Codec, DataFormat, Ints, PadMode, Pair, Triple, ints, per_axis


def _amounts(rank: int, pad: Any, pad_mode: Any, pad_list: Any) -> Shape:
    """`pad_list` is what inference made of `pad`, and all that some gradients have."""
    if PadMode.decode(pad_mode) is not PadMode.PAD:
        return (0,) * 2 * rank
    return per_axis(pad if any(ints(pad)) else pad_list or 0, 2 * rank)


_FROM = ("pad_mode", "pad_list")
Padding2D: TypeAlias = Annotated[Shape, Codec(partial(_amounts, 2), reads=_FROM)]
"""Top, bottom, left and right. All are 0 unless the mode is `PAD`."""
Padding3D: TypeAlias = Annotated[Shape, Codec(partial(_amounts, 3), reads=_FROM)]


def _plan(x: Abstract, weight: Abstract, options: dict[str, Any]) -> Convolution:
    rank = len(options["stride"]) + 2
    x, weight = ranked(x, rank), ranked(weight, rank, "the weight")
    return Convolution.of(known_shape(x), known_shape(weight), **options)


def _forward_rule(x: Abstract, weight: Abstract, **options: Any) -> Inferred:
    plan = _plan(x, weight, options)
    result = AbstractTensor(same_dtype(tensor(x), tensor(weight)), plan.result)
    padding = plan.implied_attributes.get("pad_list")
    return Inferred(result, {} if padding is None else {"pad_list": padding})


def _implied(x: Abstract, weight: Abstract, **options: Any) -> dict[str, object]:
    return _plan(x, weight, options).implied_attributes


_ATTRIBUTES = {**FORMAT, "group": ("group", "groups")}


@primitive(
    "Conv2D",
    infer=_forward_rule,
    attributes=_ATTRIBUTES,
    fixed={"mode": 1},
    prim_func=False,
    derived=_implied,
    white_listed=True,
)
def conv2d(
    x: Array,
    weight: Array,
    /,
    *,
    stride: Pair = (1, 1),
    pad_mode: PadMode = PadMode.VALID,
    pad: Padding2D = (0, 0, 0, 0),
    dilation: Pair = (1, 1),
    group: int = 1,
    data_format: DataFormat = DataFormat.NCHW,
) -> Array:
    return Convolution.of(
        x.shape,
        weight.shape,
        stride=stride,
        pad_mode=pad_mode,
        pad=pad,
        dilation=dilation,
        group=group,
        data_format=data_format,
    ).forward(x, weight)


@primitive(
    "Conv3D",
    infer=_forward_rule,
    attributes={**_ATTRIBUTES, "stride": "strides", "dilation": "dilations"},
    fixed={"mode": 1, "offset_x": 0},
    prim_func=False,
    derived=_implied,
)
def conv3d(
    x: Array,
    weight: Array,
    /,
    *,
    stride: Triple = (1, 1, 1),
    pad_mode: PadMode = PadMode.VALID,
    pad: Padding3D = (0, 0, 0, 0, 0, 0),
    dilation: Triple = (1, 1, 1),
    group: int = 1,
    data_format: DataFormat = DataFormat.NCDHW,
) -> Array:
    return Convolution.of(
        x.shape,
        weight.shape,
        stride=stride,
        pad_mode=pad_mode,
        pad=pad,
        dilation=dilation,
        group=group,
        data_format=data_format,
    ).forward(x, weight)


def _gradient(
    name: str,
    forward: PrimitiveDef,
    dy_at: int,
    of_weight: bool,
    **facts: Unpack[Facts],
) -> Callable[[Kernel], PrimitiveDef]:
    """Its operands are `dy`, one operand of `forward`, and the other one's shape."""

    def plan(operands: tuple[Abstract, ...], options: dict[str, Any]) -> Convolution:
        other = tensor(operands[1 - dy_at])
        wanted = AbstractTensor(other.dtype, shape_in(operands[2]))
        x, weight = (other, wanted) if of_weight else (wanted, other)
        return _plan(x, weight, options)

    def rule(*operands: Abstract, **options: Any) -> Abstract:
        found = plan(operands, options)
        dy = ranked(operands[dy_at], len(found.x))
        same_shape(found.result, known_shape(dy))
        shape = restore_channels(found.weight if of_weight else found.x, found.last)
        return AbstractTensor(same_dtype(dy, tensor(operands[1 - dy_at])), shape)

    def implied(*operands: Abstract, **options: Any) -> dict[str, object]:
        return plan(operands, options).implied_attributes

    own: Facts = {"infer": rule, "derived": implied, "options_of": forward}
    return primitive(name, **(own | {"prim_func": False} | facts))


@_gradient(
    "Conv2DBackpropInput",
    conv2d,
    dy_at=0,
    of_weight=False,
    aliases=["Conv2DTranspose"],
    attributes={"shape": "input_sizes"},
    white_listed=True,
)
def conv2d_backprop_input(
    dy: Array, weight: Array, shape: Ints, /, **options: Any
) -> Array:
    return Convolution.of(shape, weight.shape, **options).operand_grad(dy, weight)


@_gradient(
    "Conv2DBackpropFilter",
    conv2d,
    dy_at=0,
    of_weight=True,
    attributes={"shape": "filter_sizes"},
    white_listed=True,
)
def conv2d_backprop_filter(
    dy: Array, x: Array, shape: Ints, /, **options: Any
) -> Array:
    return Convolution.of(x.shape, shape, **options).weight_grad(dy, x)


@_gradient("Conv3DBackpropInput", conv3d, dy_at=1, of_weight=False)
def conv3d_backprop_input(
    weight: Array, dy: Array, shape: Ints, /, **options: Any
) -> Array:
    return Convolution.of(shape, weight.shape, **options).operand_grad(dy, weight)


@_gradient("Conv3DBackpropFilter", conv3d, dy_at=1, of_weight=True)
def conv3d_backprop_filter(
    x: Array, dy: Array, shape: Ints, /, **options: Any
) -> Array:
    return Convolution.of(x.shape, shape, **options).weight_grad(dy, x)


def _with_operands(name: str, rank: int) -> PrimitiveDef:
    """The `mint` form, which has a bias and pads both sides alike."""

    def plan(
        x: Shape,
        weight: Shape,
        stride: Shape,
        padding: Shape,
        dilation: Shape,
        groups: int,
    ) -> Convolution:
        return Convolution.of(
            with_rank(x, rank),
            weight,
            stride=stride,
            pad_mode=PadMode.PAD,
            pad=both_sides(per_axis(padding, rank - 2)),
            dilation=dilation,
            group=groups,
            data_format=DataFormat.NCHW,
        )

    def kernel(
        x: Array,
        weight: Array,
        bias: Array | None = None,
        /,
        stride: Ints = (1,),
        padding: Ints = (0,),
        dilation: Ints = (1,),
        groups: int = 1,
    ) -> Array:
        found = plan(x.shape, weight.shape, stride, padding, dilation, groups)
        y = found.forward(x.reshape(found.x), weight)
        y = y if bias is None else y + along(bias, 1, rank)
        return y.reshape(y.shape[rank - x.ndim :])

    def rule(x: Abstract, weight: Abstract, *_: Abstract, **options: Any) -> Abstract:
        x, weight = tensor(x), ranked(weight, rank, "the weight")
        unbatched = len(known_shape(x)) == rank - 1
        shape = known_shape(ranked(x, rank - unbatched))
        result = plan(shape, known_shape(weight), **options).result
        return AbstractTensor(same_dtype(x, weight), result[unbatched:])

    return PrimitiveDef(name, kernel, infer=rule)


conv1d_ext = _with_operands("Conv1DExt", 3)
conv2d_ext = _with_operands("Conv2DExt", 4)
conv3d_ext = _with_operands("Conv3DExt", 5)


def _bias_rule(x: Abstract, bias: Abstract, *, data_format: DataFormat) -> Abstract:
    x, bias = tensor(x), ranked(bias, 1, "the bias")
    same_dtype(x, bias)
    agree(channels(x, data_format), known_shape(bias)[0], "the channels and the bias")
    return x


@primitive("BiasAdd", infer=_bias_rule, attributes=FORMAT, white_listed=True)
def bias_add(
    x: Array, bias: Array, /, data_format: DataFormat = DataFormat.NCHW
) -> Array:
    return x + along(bias, channel_axis(data_format), x.ndim)


def _bias_grad_rule(dy: Abstract, *, data_format: DataFormat) -> Abstract:
    return AbstractTensor(tensor(dy).dtype, (channels(tensor(dy), data_format),))


@primitive("BiasAddGrad", infer=_bias_grad_rule, attributes=FORMAT, white_listed=True)
def bias_add_grad(dy: Array, /, data_format: DataFormat = DataFormat.NCHW) -> Array:
    return widen(dy).sum(other_axes(dy, data_format)).astype(dy.dtype)
