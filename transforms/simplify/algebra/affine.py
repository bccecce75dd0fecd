"""Folds BatchNorm, scales and biases into the layer before them.

These rules alone may round differently, as they reorder sums and products.
"""

import math
from collections.abc import Sequence
from typing import cast

import numpy as np
from xdsl.ir import SSAValue

from ....dialect import is_rounded
from ....evaluator.abstract import Shape
from ....evaluator.primitives.binary import add, div, divs, mul, real_div, sub
from ....evaluator.primitives.common.layout import channel_axis
from ....evaluator.primitives.convolution import bias_add
from ....evaluator.primitives.matching import Match
from ....evaluator.primitives.normalisation import batch_norm
from ....evaluator.values import Array
from ...builder import Builder, shape_of
from ..movement import RESHAPES, TRANSPOSES, permutation_of
from .layers import (
    CONVOLUTIONS,
    PRODUCTS,
    Layer,
    Slot,
    as_layer,
    is_float,
    per_channel,
)
from .rule import Rule, elements_of, only_first_is_used, rank_of

_FARTHEST = 8
"""How many nodes may lie between a layer and what is folded into it."""


class FoldIntoLayer(Rule):
    def layer_before(
        self, value: SSAValue, axis: int | None, *, only_scaled: bool = False
    ) -> Layer | None:
        """The layer that has its channels on `axis` of `value`, and no other user.

        With no axis, any layer will do. If that is `only_scaled`, the layer may also
        be an operand of a product: `(q @ k) * s = (q * s) @ k`.
        """
        for _ in range(_FARTHEST):
            if move := self.only_source(value, *RESHAPES, *TRANSPOSES):
                if axis is not None and (axis := _axis_before(move, axis)) is None:
                    return None
                value = move.x
            elif layer := self._layer(value):
                return layer if axis in (None, layer.axis) else None
            elif only_scaled and axis is None:
                product = self.only_source(value, *PRODUCTS)
                if product is None or product.data.get("bias") is not None:
                    return None
                value = product.x
            else:
                return None
        return None

    def _layer(self, value: SSAValue) -> Layer | None:
        if node := self.only_source(value, *CONVOLUTIONS, *PRODUCTS):
            return as_layer(node)
        adding = self.only_source(value, bias_add, add)
        if adding is None or (found := with_constant(adding)) is None:
            return None
        x, index = found
        node = self.only_source(x, *CONVOLUTIONS, *PRODUCTS)
        if node is None or (layer := as_layer(node)) is None:
            return None
        if adding.definition is add:
            bias = Slot.of(adding.op, index, layer.axis - rank_of(x))
        elif channel_axis(adding.data_format) % rank_of(x) == layer.axis:
            bias = Slot.of(adding.op, index, 0)
        else:
            return None
        if bias is None or bias.array.shape[bias.axis] != layer.channels:
            return None
        return as_layer(node, bias)

    def fold(
        self,
        b: Builder,
        node: Match,
        index: int,
        axis: int | None,
        factor: Array | None = None,
        term: Array | None = None,
        named_after: Sequence[SSAValue] = (),
    ) -> SSAValue | None:
        """Operand `index` of `node`, made to be `x * factor + term` along `axis`."""
        x = node.op.operands[index]
        layer = self.layer_before(x, axis, only_scaled=term is None)
        if layer is None:
            return None
        if any(
            v is not None and v.size not in (1, layer.channels) for v in (factor, term)
        ):
            return None
        if factor is not None and not np.isfinite(factor).all():
            return None
        sources = [*named_after, *node.operands]
        return node.op.operands[index] if layer.fold(b, factor, term, sources) else None


def _axis_before(move: Match, axis: int) -> int | None:
    """Which axis of its operand a reshape or transpose makes `axis`, if one alone."""
    if move.definition in TRANSPOSES:
        permutation = permutation_of(move)
        return None if permutation is None else permutation[axis]
    old, new = shape_of(move.x), shape_of(move.op.result)
    if old is None or new is None or -1 in new[axis:]:
        return None
    for candidate in range(len(old)):
        is_alike = old[candidate] == new[axis] and -1 not in old[candidate:]
        if is_alike and math.prod(old[candidate:]) == math.prod(new[axis:]):
            return candidate
    return None


def with_constant(node: Match) -> tuple[SSAValue, int] | None:
    """The operand of the result's type, and the index of the other, a constant."""
    for index in (1, 0) if node.definition in (add, mul) else (1,):
        x = node.operands[1 - index]
        if (
            x.type == node.op.result.type
            and elements_of(node.operands[index]) is not None
        ):
            return x, index
    return None


class FoldBatchNorm(FoldIntoLayer):
    """`BatchNorm(layer(x))[0]` becomes `layer(x) * s + t`, in the layer's weights.

    s = scale / sqrt(variance + epsilon)
    t = bias - mean * s
    """

    primitives = (batch_norm,)

    def rewrite(self, node: Match, b: Builder) -> SSAValue | None:
        if (affine := as_affine(node)) is None:
            return None
        axis, factor, term = affine
        y = self.fold(b, node, 0, axis, factor, term, named_after=[node.bias])
        return None if y is None else b.make_tuple([y])


def as_affine(norm: Match) -> tuple[int, Array, Array] | None:
    """The axis, factors and terms of a BatchNorm of which only the output is used."""
    if norm.is_training or rank_of(norm.x) < 2 or any(map(is_rounded, norm.operands)):
        return None
    if not only_first_is_used(norm):
        return None
    vectors = [elements_of(value) for value in norm.operands[1:5]]
    known = [v.astype(np.float64) for v in vectors if v is not None and v.ndim == 1]
    if len(known) < len(vectors) or len({len(vector) for vector in known}) > 1:
        return None
    scale, bias, mean, variance = known
    with np.errstate(all="ignore"):
        factor = scale / np.sqrt(variance + norm.epsilon)
        term = bias - mean * factor
    return channel_axis(norm.data_format) % rank_of(norm.x), factor, term


class FoldScale(FoldIntoLayer):
    """`layer(x) * s` and `layer(x) / s` become a layer with other weights."""

    primitives = (mul, div, divs, real_div)

    def rewrite(self, node: Match, b: Builder) -> SSAValue | None:
        if (found := _channel_constant(node)) is None:
            return None
        index, factor, axis = found
        if node.definition is not mul:
            if not factor.all():
                return None
            factor = 1 / factor
        return self.fold(b, node, index, axis, factor=factor)


class FoldBias(FoldIntoLayer):
    """`(layer(x) + a) + t` becomes `layer(x) + (a + t)`.

    A layer's first bias moves up to it, and becomes a BiasAdd if it can.
    """

    primitives = (add, sub, bias_add)

    def rewrite(self, node: Match, b: Builder) -> SSAValue | None:
        if (found := _channel_constant(node)) is None:
            return None
        index, term, axis = found
        layer = self.layer_before(x := node.operands[index], axis)
        if layer is None:
            return None
        if layer.bias is None and axis is None:
            return None if term.any() else x  # linalg starts each sum from zeros.
        is_in_place = layer.bias is None and x is layer.node.op.result
        if is_in_place and (node.definition is bias_add or not layer.takes_bias_add):
            return None
        term = -term if node.definition is sub else term
        return self.fold(b, node, index, axis, term=term)


def _channel_constant(node: Match) -> tuple[int, Array, int | None] | None:
    """The index of the tensor, and what `per_channel` says of the constant."""
    if not is_float(node.op.result) or (found := with_constant(node)) is None:
        return None
    x, index = found
    constant = cast(Array, elements_of(node.operands[index]))
    if node.definition is bias_add:
        rank = len(cast(Shape, shape_of(x) or ()))
        axis = channel_axis(node.data_format) % max(rank, 1)
        return 0, constant.astype(np.float64), axis
    vector = per_channel(constant, x)
    return None if vector is None else (1 - index, *vector)
