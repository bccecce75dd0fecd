"""Convolutions in two and three dimensions, their gradients, and biases."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...dialect.primitive import PrimitiveAttr
from ..abstract import Abstract, AbstractTensor, Shape
from ..errors import PrimitiveError
from ..values import Array
from .common.layout import (
    FORMAT,
    channel_axis,
    channels,
    channels_first,
    channels_last,
    from_first,
    other_axes,
    restore_channels,
    to_first,
)
from .common.numbers import along, widen
from .common.shapes import (
    agree,
    count,
    ints,
    known_shape,
    ranked,
    same_dtype,
    same_shape,
    shape_in,
    tensor,
    with_rank,
)
from .common.windows import Window, per_axis
from .definition import Inferred, PrimitiveDef, primitive


@dataclass(frozen=True)
class _Convolution:
    """The operand's and the weight's shape, channels first, and how they meet."""

    x: Shape
    weight: Shape
    window: Window
    groups: int
    last: bool

    @staticmethod
    def of(primitive: PrimitiveAttr, x: Shape, weight: Shape) -> _Convolution:
        def option(default: Any, *names: str) -> Any:
            found = (primitive.get_attr(name) for name in names)
            return next((value for value in found if value is not None), default)

        last = channels_last(option("NCHW", "format", "data_format"))
        x, weight = channels_first(x, last), channels_first(weight, last)
        groups, mode = option(1, "group", "groups"), option("valid", "pad_mode")
        if groups < 1 or (weight[0] > 0 and weight[0] % groups):
            raise PrimitiveError(f"{weight[0]} filters do not make {groups} groups")
        what = "the operand's and the weight's channels"
        agree(x[1], count((weight[1], groups)), what)
        pad = option(0, "pad")
        window = Window.over(
            x[2:],
            weight[2:],
            option(1, "strides", "stride"),
            mode,
            pad if any(ints(pad)) else option(0, "pad_list"),
            option(1, "dilations", "dilation"),
        )
        return _Convolution(x, weight, window, groups, last)

    @property
    def result(self) -> Shape:
        shape = (self.x[0], self.weight[0], *self.window.steps)
        return restore_channels(shape, self.last)

    def _read(self, x: Array) -> Array:
        return to_first(widen(x), self.last)

    def _write(self, x: Array, like: Array) -> Array:
        return from_first(x, self.last).astype(like.dtype, copy=False)

    def _columns(self, x: Array) -> Array:
        """Of shape (group, batch and place, channel and offset)."""
        patches = self.window.patches(self._read(x))
        patches = patches.reshape(
            len(x), self.groups, self.weight[1], *patches.shape[2:]
        )
        patches = np.moveaxis(patches, (1, 2), (0, len(self.x)))
        return patches.reshape(self.groups, -1, count(self.weight[1:]))

    def _filters(self, weight: Array) -> Array:
        """Of shape (group, filter, channel and offset)."""
        return self._read(weight).reshape(self.groups, -1, count(self.weight[1:]))

    def _rows(self, dy: Array) -> Array:
        """Of shape (group, filter, batch and place)."""
        same_shape(self.result, dy.shape)
        rows = self._read(dy).swapaxes(0, 1)
        return rows.reshape(self.groups, self.weight[0] // self.groups, -1)

    def forward(self, x: Array, weight: Array) -> Array:
        rows = self._filters(weight) @ self._columns(x).swapaxes(1, 2)
        y = rows.reshape(len(weight), len(x), *self.window.steps).swapaxes(0, 1)
        return self._write(y, x)

    def weight_grad(self, dy: Array, x: Array) -> Array:
        return self._write((self._rows(dy) @ self._columns(x)).reshape(self.weight), x)

    def operand_grad(self, dy: Array, weight: Array) -> Array:
        columns = self._filters(weight).swapaxes(1, 2) @ self._rows(dy)
        size, steps = self.window.size, self.window.steps
        patches = columns.reshape(self.x[1], *size, len(dy), *steps)
        order = (
            len(size) + 1,
            0,
            *range(len(size) + 2, patches.ndim),
            *range(1, len(size) + 1),
        )
        return self._write(self.window.overlay(patches.transpose(order)), dy)


def _forward(name: str, rank: int) -> PrimitiveDef:
    def kernel(x: Array, weight: Array, /, *, primitive: PrimitiveAttr) -> Array:
        return _Convolution.of(primitive, x.shape, weight.shape).forward(x, weight)

    def rule(x: Abstract, weight: Abstract, *, primitive: PrimitiveAttr) -> Inferred:
        x, weight = ranked(x, rank), ranked(weight, rank, "the weight")
        plan = _Convolution.of(primitive, known_shape(x), known_shape(weight))
        result = AbstractTensor(same_dtype(x, weight), plan.result)
        if -1 in plan.x[2:] + plan.weight[2:]:
            return Inferred(result)
        return Inferred(result, {"pad_list": sum(plan.window.padding, ())})

    return PrimitiveDef(name, kernel, infer=rule)


def _gradient_rule(rank: int, dy_at: int, of_weight: bool) -> Callable[..., Abstract]:
    def rule(*operands: Abstract, primitive: PrimitiveAttr) -> Abstract:
        dy, other = ranked(operands[dy_at], rank), ranked(operands[1 - dy_at], rank)
        wanted = AbstractTensor(same_dtype(dy, other), shape_in(operands[2]))
        wanted = ranked(wanted, rank, "the result")
        pair = (other, wanted) if of_weight else (wanted, other)
        plan = _Convolution.of(primitive, *map(known_shape, pair))
        same_shape(plan.result, known_shape(dy))
        return wanted

    return rule


def _with_operands(name: str, rank: int) -> PrimitiveDef:
    """The `mint` form, which has a bias and pads both sides alike."""

    def plan(x: Shape, weight: Shape, padding: Any, **options: Any) -> _Convolution:
        pad = np.repeat(per_axis(padding, rank - 2), 2).tolist()
        attributes = options | {"pad_mode": "pad", "pad": pad}
        return _Convolution.of(PrimitiveAttr(name, attributes), x, weight)

    def kernel(
        x: Array,
        weight: Array,
        bias: Array | None = None,
        /,
        stride: Any = 1,
        padding: Any = 0,
        dilation: Any = 1,
        groups: int = 1,
    ) -> Array:
        options = {"stride": stride, "dilation": dilation, "groups": groups}
        batch = x.reshape(with_rank(x.shape, rank))
        y = plan(batch.shape, weight.shape, padding, **options).forward(batch, weight)
        y = y if bias is None else y + along(bias, 1, rank)
        return y.reshape(y.shape[rank - x.ndim :])

    def rule(x: Abstract, weight: Abstract, *_: Abstract, **options: Any) -> Abstract:
        x, weight = tensor(x), ranked(weight, rank, "the weight")
        unbatched = len(known_shape(x)) == rank - 1
        shape = with_rank(known_shape(ranked(x, rank - unbatched)), rank)
        result = plan(shape, known_shape(weight), **options).result
        return AbstractTensor(same_dtype(x, weight), result[unbatched:])

    return PrimitiveDef(name, kernel, infer=rule)


FORWARD = [
    _forward("Conv2D", 4),
    _forward("Conv3D", 5),
    *(_with_operands(f"Conv{axes}DExt", axes + 2) for axes in (1, 2, 3)),
]


@primitive(
    "Conv2DBackpropInput",
    infer=_gradient_rule(4, 0, of_weight=False),
    aliases=["Conv2DTranspose"],
    attributes={"shape": "input_sizes"},
)
def operand_grad(
    dy: Array, weight: Array, shape: Any, /, *, primitive: PrimitiveAttr
) -> Array:
    return _Convolution.of(primitive, ints(shape), weight.shape).operand_grad(
        dy, weight
    )


@primitive(
    "Conv2DBackpropFilter",
    infer=_gradient_rule(4, 0, of_weight=True),
    attributes={"shape": "filter_sizes"},
)
def weight_grad(
    dy: Array, x: Array, shape: Any, /, *, primitive: PrimitiveAttr
) -> Array:
    return _Convolution.of(primitive, x.shape, ints(shape)).weight_grad(dy, x)


@primitive("Conv3DBackpropInput", infer=_gradient_rule(5, 1, of_weight=False))
def operand_grad_3d(
    weight: Array, dy: Array, shape: Any, /, *, primitive: PrimitiveAttr
) -> Array:
    return _Convolution.of(primitive, ints(shape), weight.shape).operand_grad(
        dy, weight
    )


@primitive("Conv3DBackpropFilter", infer=_gradient_rule(5, 1, of_weight=True))
def weight_grad_3d(
    x: Array, dy: Array, shape: Any, /, *, primitive: PrimitiveAttr
) -> Array:
    return _Convolution.of(primitive, x.shape, ints(shape)).weight_grad(dy, x)


def _bias_rule(x: Abstract, bias: Abstract, *, data_format: Any) -> Abstract:
    x, bias = tensor(x), ranked(bias, 1, "the bias")
    same_dtype(x, bias)
    agree(channels(x, data_format), known_shape(bias)[0], "the channels and the bias")
    return x


@primitive("BiasAdd", infer=_bias_rule, attributes=FORMAT)
def bias_add(x: Array, bias: Array, /, data_format: Any = "NCHW") -> Array:
    return x + along(bias, channel_axis(data_format), x.ndim)


def _bias_grad_rule(dy: Abstract, *, data_format: Any) -> Abstract:
    return AbstractTensor(tensor(dy).dtype, (channels(tensor(dy), data_format),))


@primitive("BiasAddGrad", infer=_bias_grad_rule, attributes=FORMAT)
def bias_grad(dy: Array, /, data_format: Any = "NCHW") -> Array:
    return widen(dy).sum(other_axes(dy, data_format)).astype(dy.dtype)
