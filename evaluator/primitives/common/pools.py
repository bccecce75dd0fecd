"""The maximum and the mean of each window, and their gradients."""

from typing import Any

import numpy as np

from ...abstract import Shape
from ...values import Array, DType
from .numbers import is_integral, widen
from .shapes import (
    count,
)
from .windows import Window


def _lowest(dtype: DType) -> Any:
    return np.iinfo(dtype).min if is_integral(dtype) else -np.inf


def window_maximum(window: Window, x: Array) -> Array:
    return window.patches(x, _lowest(x.dtype)).max(window.inner)


def window_winners(window: Window, x: Array) -> Array:
    """Where each window's first maximum is, counted through the spatial axes."""
    lengths = x.shape[-len(window.axes) :]
    places = window.patches(np.arange(count(lengths)).reshape(lengths), -1)
    patches = window.patches(x, _lowest(x.dtype))
    best = (patches == patches.max(window.inner, keepdims=True)) | (patches != patches)
    return np.where(best & (places >= 0), places, count(lengths)).min(window.inner)


def route(dy: Array, winners: Array, shape: Shape, spatial: int) -> Array:
    """Sends each gradient to the place that won."""
    planes = count(shape[:-spatial])
    result = np.zeros((planes, count(shape[-spatial:])), widen(dy).dtype)
    index = np.arange(planes)[:, None], winners.reshape(planes, -1)
    np.add.at(result, index, widen(dy).reshape(planes, -1))
    return result.reshape(shape).astype(dy.dtype)


def window_mean(window: Window, x: Array, counts: Array) -> Array:
    return (window.patches(widen(x)).sum(window.inner) / counts).astype(x.dtype)


def share(window: Window, dy: Array, counts: Array) -> Array:
    shares = np.expand_dims(widen(dy) / counts, window.inner)
    patches = np.broadcast_to(shares, dy.shape + window.size)
    return window.overlay(patches).astype(dy.dtype)
