"""Convolutions and matrix products with constant weights, seen alike.

Each computes, for every output *channel* `c`, `sum(x * weight[c]) + bias[c]`. So it can
take in a factor and a term for each channel:

    (sum(x * w) + b) * s + t  =  sum(x * (w * s)) + (b * s + t)
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint

from ....dialect import ConstantOp, TensorAttr
from ....dialect.rounding import has_printed_floats, looks_rounded
from ....dialect.weights import folded_from
from ....evaluator.primitives import convolution, linear_algebra
from ....evaluator.primitives.binary import add
from ....evaluator.primitives.common.layout import channel_axis
from ....evaluator.primitives.common.numbers import (
    along,
    is_floating,
    working,
)
from ....evaluator.primitives.matching import Match
from ....evaluator.values import Array, DType
from ...builder import Builder, dtype_of, shape_of
from .rule import elements_of, rank_of

CONVOLUTIONS = (
    convolution.conv2d,
    convolution.conv3d,
    convolution.conv1d_ext,
    convolution.conv2d_ext,
    convolution.conv3d_ext,
    convolution.conv2d_backprop_input,
)
PRODUCTS = (
    linear_algebra.mat_mul,
    linear_algebra.batch_mat_mul,
    linear_algebra.mat_mul_ext,
    linear_algebra.dense,
)


def is_float(value: SSAValue) -> bool:
    dtype = dtype_of(value)
    return dtype is not None and is_floating(dtype)


@dataclass(frozen=True)
class Slot:
    """An operand of a node that is a constant with an axis for the channels."""

    op: Operation
    index: int
    array: Array
    axis: int

    @property
    def value(self) -> SSAValue:
        return self.op.operands[self.index]

    @staticmethod
    def of(op: Operation, index: int, axis: int) -> "Slot | None":
        array = elements_of(op.operands[index])
        if array is None or not array.size or not -array.ndim <= axis < array.ndim:
            return None
        return Slot(op, index, array, axis % array.ndim)

    def spread(self, vector: Array) -> Array:
        """`vector`, which has one element or one for each channel, along the axis."""
        return along(vector, self.axis, self.array.ndim)

    def store(self, b: Builder, new: TensorAttr, sources: Sequence[SSAValue]) -> None:
        b.move_before(self.op)
        self.op.operands[self.index] = weight_constant(b, new, [self.value, *sources])


def weight_constant(
    b: Builder, data: TensorAttr, sources: Sequence[SSAValue]
) -> SSAValue:
    """A constant that is named after the first weight among its `sources`."""
    constant = ConstantOp(data)
    if (weight := folded_from(sources)) is not None:
        constant.attributes = weight.attributes
    return b.add(constant).result


def storable(array: Array, dtype: DType, place: Operation) -> TensorAttr | None:
    """None if it does not fit `dtype`: an infinite weight would make NaNs of zeros."""
    stored = array.astype(dtype, copy=False)
    if not np.isfinite(stored).all():
        return None
    data = TensorAttr.from_numpy(stored)
    return None if has_printed_floats(place) and looks_rounded(data) else data


@dataclass(frozen=True)
class Layer:
    node: Match
    weight: Slot
    axis: int
    """The axis of its result that has the channels."""
    bias: Slot | None
    """Its own, or that of the node which adds one to it."""

    @property
    def channels(self) -> int:
        return self.weight.array.shape[self.weight.axis]

    def fold(
        self,
        b: Builder,
        factor: Array | None,
        term: Array | None,
        sources: Sequence[SSAValue],
    ) -> bool:
        """Makes the layer give `y * factor + term`, unless that would overflow.

        Its users are not told: the caller replaces the node that did so before.
        """
        op, dtype = self.node.op, self.weight.array.dtype
        weight = bias = None
        with np.errstate(all="ignore"):
            if factor is not None:
                scale = self.weight.spread(factor.astype(working(dtype)))
                if (weight := storable(self.weight.array * scale, dtype, op)) is None:
                    return False
            if self.bias is not None or term is not None:
                bias = storable(self._new_bias(factor, term), dtype, op)
                if bias is None:
                    return False
        point, location = b.insertion_point, b.location
        if weight is not None:
            self.weight.store(b, weight, sources)
        if bias is not None and self.bias is not None:
            self.bias.store(b, bias, sources)
        elif bias is not None:
            b.insertion_point, b.location = InsertPoint.after(op), location
            self._add_bias(b, weight_constant(b, bias, sources))
        b.insertion_point, b.location = point, location
        return True

    @property
    def takes_bias_add(self) -> bool:
        return self.axis == 1 and rank_of(self.node.op.result) <= 5

    def _new_bias(self, factor: Array | None, term: Array | None) -> Array:
        if self.bias is not None:
            bias = self.bias.array.astype(np.float64)
            bias = bias if factor is None else bias * self.bias.spread(factor)
            return bias if term is None else bias + self.bias.spread(term)
        bias = np.broadcast_to(cast(Array, term), (self.channels,))
        after = rank_of(self.node.op.result) - 1 - self.axis
        return bias if self.takes_bias_add else along(bias, 0, 1 + after)

    def _add_bias(self, b: Builder, bias: SSAValue) -> None:
        result = self.node.op.result
        biased = b.apply(
            convolution.bias_add if self.takes_bias_add else add, result, bias
        )
        result.replace_uses_with_if(biased, lambda use: use.operation != biased.owner)


def as_layer(node: Match, bias: Slot | None = None) -> Layer | None:
    """A convolution or product whose second operand is a constant of floats."""
    op, rank = node.op, rank_of(node.op.result)
    if rank < 1 or not is_float(op.result) or rank_of(op.operands[1]) < 2:
        return None
    if node.definition in PRODUCTS:
        by_rows = node.options.get(
            "transpose_b", node.definition is linear_algebra.dense
        )
        axis, weight_axis = rank - 1, -2 if by_rows else -1
    elif "data_format" in node.options:
        axis, weight_axis = channel_axis(node.data_format) % rank, 0
    else:  # It may lack the batch.
        axis, weight_axis = rank + 1 - rank_of(node.weight), 0
    if node.definition is convolution.conv2d_backprop_input:
        if node.group != 1:
            return None
        weight_axis = axis
    weight = Slot.of(op, 1, weight_axis)
    if weight is None or weight.array.dtype != dtype_of(op.result):
        return None
    if node.data.get("bias") is not None:
        if bias is not None or (bias := Slot.of(op, 2, -1)) is None:
            return None
        if bias.array.ndim != 1:
            return None
    return Layer(node, weight, axis, bias)


def per_channel(constant: Array, result: SSAValue) -> tuple[Array, int | None] | None:
    """A constant that varies along at most one axis of `result`, with that axis."""
    shape = shape_of(result)
    if shape is None or constant.ndim > len(shape) or not constant.size:
        return None
    axes = [
        axis - constant.ndim + len(shape)
        for axis, size in enumerate(constant.shape)
        if size > 1 and constant.strides[axis]
    ]
    if len(axes) > 1:
        return None
    if not axes:
        return np.array([constant.flat[0]], np.float64), None
    line = np.moveaxis(constant, axes[0] - len(shape), -1)
    return line[(0,) * (line.ndim - 1)].astype(np.float64), axes[0]
