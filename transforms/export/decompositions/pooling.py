"""Pooling and its gradients, by gathering each window's elements."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ....evaluator.errors import PrimitiveError
from ....evaluator.primitives import padded_pooling, patches, pooling, resizing
from ....evaluator.primitives.common.layout import channels_last
from ....evaluator.primitives.common.windows import Window
from ....evaluator.primitives.matching import Match
from ....evaluator.primitives.ordering import arg_max_ext
from ....evaluator.primitives.padded_pooling import argmax_window, volume_window
from ....evaluator.primitives.scattering import tensor_scatter_add
from ....evaluator.values import INT64, Array
from .arrays import padded
from .convolution import from_first, to_first
from .formulas import Formulas
from .indexing import scattered_elements
from .resizing import resampled
from .terms import Term

RULES = Formulas()


def _members(window: Window) -> list[Array]:
    """For each axis, a row of places for each step. Some lie in the padding."""
    if any(axis.length < 0 for axis in window.axes):
        raise PrimitiveError("the size of its image is not known")
    return [
        np.arange(axis.steps)[:, None] * axis.stride
        + np.arange(axis.size) * axis.dilation
        - axis.padding[0]
        for axis in window.axes
    ]


def _members_inside(window: Window) -> list[Array]:
    """In place of the padding, a row repeats the nearest of its own elements."""
    tables: list[Array] = []
    for axis, table in zip(window.axes, _members(window), strict=True):
        inside = (table >= 0) & (table < axis.length)
        if not inside.any(1).all():
            raise PrimitiveError("a window holds nothing but padding")
        first = np.where(inside, table, axis.length).min(1, keepdims=True)
        tables.append(table.clip(first, np.where(inside, table, 0).max(1)[:, None]))
    return tables


def _patches(x: Term, tables: Sequence[Array]) -> tuple[Term, Array]:
    """Of shape (..., step, offset), and where in its plane each element was."""
    rank, places = len(tables), np.zeros((1, 1), np.int64)
    lengths = [x.length(axis) for axis in range(-rank, 0)]
    for length, table in zip(lengths, tables, strict=True):
        places = places[:, None, :, None] * length + table[None, :, None, :]
        places = places.reshape(math.prod(places.shape[:2]), -1)
    return x.reshape(*x.sizes[:-rank], math.prod(lengths)).take(places, -1), places


def _maximum(x: Term, tables: Sequence[Array]) -> Term:
    for axis, table in enumerate(tables, x.rank - len(tables)):
        x = x.take(table, axis).max(axis + 1)
    return x


def _winners(x: Term, tables: Sequence[Array]) -> Term:
    """Where in its plane each window's first maximum is."""
    elements, places = _patches(x, tables)
    offsets = elements.apply(arg_max_ext, axis=-1)
    rows = np.arange(len(places)) * places.shape[1]
    winners = x.constant(places.ravel(), INT64).take(offsets + rows, 0)
    return winners.reshape(*x.sizes[: -len(tables)], *map(len, tables))


def _routed(dy: Term, winners: Term, x: Term, rank: int) -> Term:
    """Sends each gradient to the place that won."""
    area = math.prod(x.length(axis) for axis in range(-rank, 0))
    steps = math.prod(dy.length(axis) for axis in range(-rank, 0))
    dy, winners = dy.widened().reshape(-1, steps), winners.reshape(-1, steps)
    zeros = dy.constant(0).broadcast_to((dy.sizes[0], area))
    dx = scattered_elements(tensor_scatter_add, zeros, 1, winners, dy)
    return dx.reshape(*x.sizes)


def _window_sums(x: Term, window: Window, back: bool = False) -> Term:
    """With `back`, each element goes to all the places of its window instead."""
    pairs = zip(window.axes, _members(window), strict=True)
    for index, (axis, table) in enumerate(pairs, -len(window.axes)):
        matrix = (table[:, :, None] == np.arange(axis.length)).any(1)
        x = resampled(x, index, matrix.T if back else matrix)
    return x


def _plane(x: Term, options: dict[str, Any]) -> tuple[Window, bool]:
    window = pooling.pool_window(x.shape, **options)
    return window, channels_last(options["data_format"])


@RULES.rewrite(pooling.max_pool)
def _max_pool(x: Term, /, **options: Any) -> Term:
    window, last = _plane(x, options)
    return from_first(_maximum(to_first(x, last), _members_inside(window)), last)


@RULES.rewrite(pooling.max_pool_grad)
def _max_pool_grad(x: Term, _: Term, dy: Term, /, **options: Any) -> Term:
    window, last = _plane(x, options)
    x, dy = to_first(x, last), to_first(dy, last)
    return from_first(_routed(dy, _winners(x, _members_inside(window)), x, 2), last)


@RULES.formula(pooling.avg_pool)
def _avg_pool(x: Term, /, **options: Any) -> Term:
    window, last = _plane(x, options)
    return from_first(_window_sums(to_first(x, last), window) / window.coverage(), last)


@RULES.formula(pooling.avg_pool_grad)
def _avg_pool_grad(x: Term, _: Term, dy: Term, /, **options: Any) -> Term:
    window, last = _plane(x, options)
    _members(window)  # It objects to an unknown size.
    shares = to_first(dy, last) / window.coverage()
    return from_first(_window_sums(shares, window, back=True), last)


@RULES.rewrite(padded_pooling.max_pool3d)
def _max_pool3d(x: Term, /, **options: Any) -> Term:
    return _maximum(x, _members_inside(volume_window(x.shape, **options)))


@RULES.rewrite(padded_pooling.max_pool3d_grad)
def _max_pool3d_grad(x: Term, _: Term, dy: Term, /, **options: Any) -> Term:
    tables = _members_inside(volume_window(x.shape, **options))
    return _routed(dy, _winners(x, tables), x, 3)


@RULES.formula(padded_pooling.avg_pool3d)
def _avg_pool3d(x: Term, /, **options: Any) -> Term:
    window = volume_window(x.shape, **options)
    return _window_sums(x, window) / padded_pooling.divisors(window, **options)


@RULES.formula(padded_pooling.avg_pool3d_grad)
def _avg_pool3d_grad(shape: tuple[int, ...], dy: Term, /, **options: Any) -> Term:
    window = volume_window(shape, **options)
    shares = dy / padded_pooling.divisors(window, **options)
    return _window_sums(shares, window, back=True)


@RULES.rewrite(
    padded_pooling.max_pool_with_argmax_v2, padded_pooling.max_pool3d_with_argmax
)
def _with_winners(x: Term, /, *, argmax_type: object, **options: Any) -> list[Term]:
    tables = _members_inside(argmax_window(x.shape, **options))
    return [_maximum(x, tables), _winners(x, tables)]


@RULES.rewrite(
    padded_pooling.max_pool_grad_with_argmax_v2,
    padded_pooling.max_pool3d_grad_with_argmax,
)
def _grad_with_winners(x: Term, dy: Term, winners: Term, /) -> Term:
    return _routed(dy, winners, x, x.rank - 2)


@RULES.rewrite(resizing.adaptive_max_pool3d)
def _adaptive_max(x: Term, size: Sequence[int], /) -> list[Term]:
    tables = [
        resizing.bin_members(x.length(axis), x.length(axis) if new == -1 else new)
        for axis, new in enumerate(size, -len(size))
    ]
    return [_maximum(x, tables), _winners(x, tables)]


@RULES.rewrite(resizing.adaptive_max_pool2d)
def _adaptive_max2d(x: Term, /, *, output_size: Sequence[int]) -> list[Term]:
    return _adaptive_max(x, output_size)


@RULES.rewrite(resizing.adaptive_max_pool2d_grad, resizing.adaptive_max_pool3d_grad)
def _adaptive_max_grad(dy: Term, x: Term, winners: Term, /, *, node: Match) -> Term:
    rank = 2 if node.definition is resizing.adaptive_max_pool2d_grad else 3
    return _routed(dy, winners, x, rank)


def _columns(x: Term, window: Window) -> Term:
    """Of shape (batch, channel, offset within the window, place of the window)."""
    pairs = zip(window.axes, _members(window), strict=True)
    tables = [table + axis.padding[0] for axis, table in pairs]
    return _patches(padded(x, window.padding), tables)[0].move_axis(3, 2)


@RULES.rewrite(patches.im2col)
def _im2col(
    x: Term, /, *, ksizes: Any, strides: Any, dilations: Any, pads: Any
) -> Term:
    window = patches.column_window(x.shape[2:], ksizes, strides, dilations, pads)
    return _columns(x, window)


@RULES.rewrite(patches.extract_image_patches)
def _image_patches(x: Term, /, **options: Any) -> Term:
    window = patches.extraction_window(x.shape[2:], **options)
    depth = x.length(1) * math.prod(window.size)
    return _columns(x, window).move_axis(2, 1).reshape(-1, depth, *window.steps)
