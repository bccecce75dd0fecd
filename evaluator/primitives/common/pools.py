"""The maximum and the mean of each window, and their gradients."""

from collections.abc import Sequence

import numpy as np

from ...abstract import Shape
from ...values import Array
from .numbers import lowest, widen
from .shapes import (
    count,
)
from .windows import Window


def window_maximum(window: Window, x: Array) -> Array:
    return window.reduce(np.maximum, x, lowest(x.dtype))


def window_winners(window: Window, x: Array) -> Array:
    """Where each window's first maximum is, counted through the spatial axes."""
    lengths = x.shape[-len(window.axes) :]
    places = window.patches(np.arange(count(lengths)).reshape(lengths), -1)
    patches = window.patches(x, lowest(x.dtype))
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
    return (window.reduce(np.add, widen(x)) / counts).astype(x.dtype)


def share(window: Window, dy: Array, counts: Array) -> Array:
    shares = np.expand_dims(widen(dy) / counts, window.inner)
    patches = np.broadcast_to(shares, dy.shape + window.size)
    return window.overlay(patches).astype(dy.dtype)


def maxima(x: Array, windows: Sequence[Array]) -> tuple[Array, Array]:
    """The largest in each window over the last axes, and its place in its plane.

    Each of those axes has a table with a row of places for each step. It may differ
    from plane to plane, along leading axes.
    """
    planes, lengths = x.shape[: -len(windows)], x.shape[-len(windows) :]
    # By step and by offset within the window. Each axis multiplies both.
    places = np.zeros((1, 1), np.int64)
    for length, new in zip(lengths, windows, strict=True):
        places = places[..., :, None, :, None] * length + new[..., None, :, None, :]
        places = places.reshape(*places.shape[:-4], count(places.shape[-4:-2]), -1)
    places = np.broadcast_to(places, planes + places.shape[-2:])
    patches = np.take_along_axis(x.reshape(*planes, 1, count(lengths)), places, -1)
    winners = np.take_along_axis(places, patches.argmax(-1, keepdims=True), -1)
    shape = (*planes, *(table.shape[-2] for table in windows))
    return patches.max(-1).reshape(shape), winners.reshape(shape)
