"""Batch, layer, group and length normalisation, and their gradients."""

from typing import Annotated, Any, TypeAlias

import numpy as np

from ...dialect.primitive import PrimitiveAttr
from ..abstract import Abstract, AbstractTensor, AbstractTuple, Shape
from ..errors import PrimitiveError
from ..values import FLOAT32, Array, DType, Ref, read
from .common.layout import FORMAT, channel_axis, channels, other_axes
from .common.numbers import along, rounded_once, sum_to, widen
from .common.shapes import (
    agree,
    along_axis,
    axes_of,
    axis_of,
    combine,
    derive,
    known_shape,
    like,
    like_first,
    ranked,
    same_shape,
    tensor,
)
from .definition import primitive
from .options import (
    Codec,
    DataFormat,
    Integer,
    Ints,
    ints,
)


def _moments(x: Array, axes: tuple[int, ...]) -> tuple[Array, Array]:
    """The mean and the biased variance."""
    mean = x.mean(axes, keepdims=True)
    return mean, np.square(x - mean).mean(axes, keepdims=True)


def _through_moments(d_unit: Array, unit: Array, axes: tuple[int, ...]) -> Array:
    """The gradient of a standardised tensor, less what its mean and spread take up."""
    along_unit = (d_unit * unit).mean(axes, keepdims=True)
    return d_unit - d_unit.mean(axes, keepdims=True) - unit * along_unit


def _batch_norm_rule(
    x: Abstract, *vectors: Abstract, data_format: DataFormat
) -> Abstract:
    x = tensor(x)
    size = channels(x, data_format)
    for vector, name in zip(
        vectors, ("scale", "bias", "mean", "variance"), strict=True
    ):
        (length,) = known_shape(ranked(vector, 1, f"the {name}"))
        size = agree(size, length, f"the channels and the {name}")
    return AbstractTuple((x, *[AbstractTensor(tensor(vectors[0]).dtype, (size,))] * 4))


def _writes_in_training(*_: Abstract, is_training: bool, **__: Any) -> dict[str, bool]:
    return {"side_effect_mem": True} if is_training else {}


@primitive(
    "BatchNorm",
    infer=_batch_norm_rule,
    may_write=(3, 4),
    writes_if="is_training",
    attributes=FORMAT,
    derived=_writes_in_training,
    white_listed=True,
)
def batch_norm(
    x: Array,
    scale: Array,
    bias: Array,
    moving_mean: Array | Ref,
    moving_variance: Array | Ref,
    /,
    is_training: bool = False,
    epsilon: float = 1e-5,
    momentum: float = 0.1,
    data_format: DataFormat = DataFormat.NCHW,
) -> tuple[Array, ...]:
    """Training moves the statistics that are Refs, the variance by its unbiased form.

    The last two results are the mean and the variance that were used.
    """
    mean, variance = read(moving_mean), read(moving_variance)
    if is_training:
        mean, variance = map(np.ravel, _moments(widen(x), other_axes(x, data_format)))
        samples = x.size // len(scale)
        unbiased = variance * (samples / max(samples - 1, 1))
        for moving, batch in ((moving_mean, mean), (moving_variance, unbiased)):
            if isinstance(moving, Ref):
                moving.write((1 - momentum) * moving.value + momentum * batch)
    centre, spread, gain, shift = (
        along(widen(vector), channel_axis(data_format), x.ndim)
        for vector in (mean, variance, scale, bias)
    )
    y = (widen(x) - centre) * (gain / np.sqrt(spread + epsilon)) + shift
    statistics = mean.astype(scale.dtype), variance.astype(scale.dtype)
    return y.astype(x.dtype), *statistics, *statistics


@primitive("BatchNormGrad", infer=like(1, 2, 2), attributes=FORMAT)
def batch_norm_grad(
    dy: Array,
    x: Array,
    scale: Array,
    mean: Array,
    variance: Array,
    reserve: Any,
    /,
    is_training: bool = False,
    epsilon: float = 1e-5,
    data_format: DataFormat = DataFormat.NCHW,
) -> tuple[Array, ...]:
    axes, dy = other_axes(x, data_format), widen(dy)
    centre, spread, gain = (
        along(widen(vector), channel_axis(data_format), x.ndim)
        for vector in (mean, variance, scale)
    )
    deviation = np.sqrt(spread + epsilon)
    unit = (widen(x) - centre) / deviation
    dx = (_through_moments(dy, unit, axes) if is_training else dy) * (gain / deviation)
    sums = ((dy * unit).sum(axes), dy.sum(axes))
    return dx.astype(x.dtype), *(total.astype(scale.dtype) for total in sums)


def _from_axis(axis: int, rank: int) -> tuple[int, ...]:
    return tuple(range(axis_of(axis, rank), rank))


def _layer_norm_rule(
    x: Abstract,
    gamma: Abstract,
    beta: Abstract,
    *,
    begin_norm_axis: int,
    begin_params_axis: int,
    primitive: PrimitiveAttr,
) -> Abstract:
    def moments_shape(shape: Shape) -> Shape:
        axes = _from_axis(begin_norm_axis, len(shape))
        return tuple(1 if i in axes else size for i, size in enumerate(shape))

    own = derive(lambda shape: shape[axis_of(begin_params_axis, len(shape)) :], x)
    combine(same_shape, own, gamma, beta)
    moments = derive(moments_shape, x, _moments_dtype(tensor(x).dtype, primitive))
    return AbstractTuple((x, moments, moments))


def _moments_dtype(dtype: DType, primitive: PrimitiveAttr) -> DType:
    return FLOAT32 if primitive.is_operator else dtype


@primitive("LayerNorm", infer=_layer_norm_rule, white_listed=True)
def layer_norm(
    x: Array,
    gamma: Array,
    beta: Array,
    /,
    begin_norm_axis: int = 1,
    begin_params_axis: int = 1,
    epsilon: float = 1e-7,
    *,
    primitive: PrimitiveAttr,
) -> tuple[Array, ...]:
    """Gives the result, the mean and the variance."""
    mean, variance = _moments(widen(x), _from_axis(begin_norm_axis, x.ndim))
    y = (widen(x) - mean) / np.sqrt(variance + epsilon) * gamma + beta
    dtype = _moments_dtype(x.dtype, primitive)
    return y.astype(x.dtype), mean.astype(dtype), variance.astype(dtype)


@primitive("LayerNormGrad", infer=like(0, 4, 4), white_listed=True)
def layer_norm_grad(
    x: Array,
    dy: Array,
    variance: Array,
    mean: Array,
    gamma: Array,
    /,
    begin_norm_axis: int = 1,
    begin_params_axis: int = 1,
    *,
    epsilon: float = 1e-12,
) -> tuple[Array, ...]:
    deviation, dy = np.sqrt(widen(variance) + epsilon), widen(dy)
    unit = (widen(x) - mean) / deviation
    dx = _through_moments(dy * gamma, unit, _from_axis(begin_norm_axis, x.ndim))
    sums = (sum_to(part, gamma.shape).astype(gamma.dtype) for part in (dy * unit, dy))
    return (dx / deviation).astype(x.dtype), *sums


def _trailing_moments(x: Abstract, trailing: Shape) -> AbstractTensor:
    def shape_of(shape: Shape) -> Shape:
        leading = shape[: max(len(shape) - len(trailing), 0)]
        same_shape(shape[len(leading) :], trailing)
        return leading + (1,) * len(trailing)

    return derive(shape_of, x, FLOAT32)


def _layer_norm_ext_rule(x: Abstract, shape: Abstract, *_: Abstract) -> Abstract:
    return AbstractTuple((x, *[_trailing_moments(x, ints(shape.constant))] * 2))


@primitive("LayerNormExt", infer=_layer_norm_ext_rule)
def layer_norm_ext(
    x: Array,
    shape: Ints,
    gamma: Array | None = None,
    beta: Array | None = None,
    /,
    epsilon: float = 1e-5,
) -> tuple[Array, ...]:
    """Gives the result, the mean and the reciprocal of the deviation."""
    mean, variance = _moments(widen(x), _from_axis(-len(shape), x.ndim))
    reciprocal = 1 / np.sqrt(variance + epsilon)
    y = (widen(x) - mean) * reciprocal
    y = y if gamma is None else y * gamma
    y = y if beta is None else y + beta
    return y.astype(x.dtype), mean.astype(FLOAT32), reciprocal.astype(FLOAT32)


def _rms_norm_rule(x: Abstract, gamma: Abstract) -> Abstract:
    return AbstractTuple((x, _trailing_moments(x, known_shape(gamma))))


@primitive("RmsNorm", infer=_rms_norm_rule)
def rms_norm(x: Array, gamma: Array, /, epsilon: float = 1e-6) -> tuple[Array, Array]:
    """Gives the result, and the reciprocal of the root of the mean square."""
    squares = np.square(widen(x)).mean(_from_axis(-gamma.ndim, x.ndim), keepdims=True)
    reciprocal = 1 / np.sqrt(squares + epsilon)
    return (x * reciprocal * gamma).astype(x.dtype), reciprocal.astype(FLOAT32)


def _group_norm_rule(x: Abstract, groups: Abstract, *_: Abstract) -> Abstract:
    x, number = tensor(x), groups.constant
    if number < 1 or max(channels(x, "NCHW"), 0) % number:
        raise PrimitiveError(
            f"{channels(x, 'NCHW')} channels do not make {number} groups"
        )
    moments = derive(lambda shape: (shape[0], number), x)
    return AbstractTuple((x, moments, moments))


@primitive("GroupNorm", infer=_group_norm_rule)
@rounded_once
def group_norm(
    x: Array,
    groups: Integer,
    gamma: Array | None = None,
    beta: Array | None = None,
    /,
    epsilon: float = 1e-5,
) -> tuple[Array, ...]:
    """Gives the result, the mean and the reciprocal of the deviation."""
    grouped = x.reshape(len(x), groups, -1)
    mean, variance = _moments(grouped, (2,))
    reciprocal = 1 / np.sqrt(variance + epsilon)
    y = ((grouped - mean) * reciprocal).reshape(x.shape)
    y = y if gamma is None else y * along(gamma, 1, x.ndim)
    y = y if beta is None else y + along(beta, 1, x.ndim)
    return y, mean[..., 0], reciprocal[..., 0]


@primitive("GroupNormGrad", infer=like(1, 4, 4))
@rounded_once
def group_norm_grad(
    dy: Array,
    x: Array,
    mean: Array,
    reciprocal: Array,
    gamma: Array,
    /,
    groups: int,
    needs_dx: bool = True,
    needs_dgamma: bool = True,
    needs_dbeta: bool = True,
) -> tuple[Array, ...]:
    shape, axes = (len(x), groups, -1), other_axes(x, "NCHW")
    unit = (x.reshape(shape) - mean[..., None]) * reciprocal[..., None]
    d_unit = (dy * along(gamma, 1, x.ndim)).reshape(shape)
    dx = _through_moments(d_unit, unit, (2,)) * reciprocal[..., None]
    return dx.reshape(x.shape), (dy * unit.reshape(x.shape)).sum(axes), dy.sum(axes)


AxisList: TypeAlias = Annotated[Shape, Codec(ints, encode_plain=list)]


def _squares(x: Array, axis: Ints) -> Array:
    return np.square(x).sum(axes_of(axis, x.ndim), keepdims=True)


@primitive("L2Normalize", infer=along_axis, prim_func=False)
@rounded_once
def l2_normalize(x: Array, /, axis: AxisList = (0,), epsilon: float = 1e-4) -> Array:
    return x / np.sqrt(np.maximum(_squares(x, axis), epsilon))


@primitive("L2NormalizeGrad", infer=like_first, prim_func=False)
@rounded_once
def l2_normalize_grad(
    x: Array, y: Array, dy: Array, /, axis: AxisList = (0,), epsilon: float = 1e-4
) -> Array:
    parallel = (y * dy).sum(axes_of(axis, x.ndim), keepdims=True)
    return (dy - y * parallel) / np.maximum(np.sqrt(_squares(x, axis)), epsilon)
