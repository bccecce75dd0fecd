"""Padding, and its gradients. All but a constant padding is a gather on each axis."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ....evaluator.errors import PrimitiveError
from ....evaluator.primitives import padding
from ....evaluator.primitives.matching import Match
from ....evaluator.primitives.padding import Fill, widths_from_last, widths_in_order
from ....evaluator.primitives.scattering import tensor_scatter_add
from ....evaluator.values import Array
from .arrays import padded
from .formulas import Formulas
from .indexing import scattered_along
from .terms import Term

RULES = Formulas()

_Ints = tuple[int, ...]
_Widths = Sequence[tuple[int, int]]


def _sources(length: int, widths: tuple[int, int], mode: Fill) -> Array:
    """For each element of a padded axis, the one that it copies."""
    kernel: Any = padding.pad_v3.kernel
    return kernel(np.arange(length), widths, mode=mode)


def _pad(x: Term, widths: _Widths, mode: Fill, value: Term | None = None) -> Term:
    if mode is Fill.CONSTANT:
        return padded(x, widths, value or 0)
    for axis, pair in enumerate(widths):
        if any(pair):
            x = x.take(_sources(x.length(axis), pair, mode), axis)
    return x


def _unpad(dy: Term, widths: _Widths, mode: Fill) -> Term:
    if mode is Fill.CONSTANT:
        return padded(dy, [(-before, -after) for before, after in widths])
    for axis, pair in enumerate(widths):
        if any(pair):
            sizes = list(dy.sizes)
            sizes[axis] = length = dy.length(axis) - sum(pair)
            zeros = dy.constant(0).broadcast_to(sizes)
            sources = _sources(length, pair, mode)
            dy = scattered_along(tensor_scatter_add, zeros, axis, sources, dy)
    return dy


@RULES.rewrite(padding.pad)
def _zero_pad(x: Term, paddings: _Ints, /) -> Term:
    return padded(x, widths_in_order(paddings, x.rank))


@RULES.rewrite(padding.constant_pad_nd)
def _constant_pad(x: Term, paddings: _Ints, value: Term | float, /) -> Term:
    return padded(x, widths_from_last(paddings, x.rank), value)


@RULES.rewrite(padding.mirror_pad)
def _mirror_pad(x: Term, paddings: _Ints, /, *, mode: Fill) -> Term:
    return _pad(x, widths_in_order(paddings, x.rank), mode)


@RULES.rewrite(padding.mirror_pad_grad)
def _mirror_pad_grad(dy: Term, paddings: _Ints, /, *, mode: Fill) -> Term:
    return _unpad(dy, widths_in_order(paddings, dy.rank), mode)


@RULES.rewrite(padding.pad_v3)
def _pad_v3(
    x: Term,
    paddings: _Ints,
    value: Term | None,
    /,
    *,
    mode: Fill,
    paddings_contiguous: bool,
) -> Term:
    if mode is Fill.CONSTANT and paddings_contiguous and min(paddings, default=0) >= 0:
        raise PrimitiveError("it has no rule for these operands")
    return _pad(x, widths_from_last(paddings, x.rank, paddings_contiguous), mode, value)


@RULES.rewrite(padding.pad_v3_grad)
def _pad_v3_grad(
    dy: Term, paddings: _Ints, /, *, mode: Fill, paddings_contiguous: bool
) -> Term:
    return _unpad(dy, widths_from_last(paddings, dy.rank, paddings_contiguous), mode)


def _mode(node: Match) -> Fill:
    return Fill.REFLECT if node.definition.name.startswith("Reflection") else Fill.EDGE


@RULES.rewrite(
    padding.reflection_pad1d,
    padding.reflection_pad2d,
    padding.reflection_pad3d,
    padding.replication_pad1d,
    padding.replication_pad2d,
    padding.replication_pad3d,
)
def _edge(x: Term, paddings: _Ints, /, *, node: Match) -> Term:
    return x.apply(padding.pad_v3, paddings, mode=_mode(node))


@RULES.rewrite(
    padding.reflection_pad1d_grad,
    padding.reflection_pad2d_grad,
    padding.reflection_pad3d_grad,
    padding.replication_pad1d_grad,
    padding.replication_pad2d_grad,
    padding.replication_pad3d_grad,
)
def _edge_grad(dy: Term, /, *, paddings: _Ints, node: Match) -> Term:
    return _unpad(dy, widths_from_last(paddings, dy.rank), _mode(node))
