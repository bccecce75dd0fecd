"""Where an image keeps its channels: second (NCHW, NCDHW) or last (NHWC)."""

from typing import Any

import numpy as np

from ...abstract import AbstractTensor, Shape
from ...errors import PrimitiveError
from ...values import Array
from ..options import DataFormat
from .shapes import show

FORMAT = {"data_format": "format"}
"""Where 1.x keeps the option."""


def channels_last(data_format: Any) -> bool:
    return DataFormat.decode(data_format) is DataFormat.NHWC


def channel_axis(data_format: Any) -> int:
    return -1 if channels_last(data_format) else 1


def other_axes(x: Array, data_format: Any) -> tuple[int, ...]:
    axis = channel_axis(data_format) % x.ndim
    return tuple(i for i in range(x.ndim) if i != axis)


def channels(x: AbstractTensor, data_format: Any) -> int:
    """How many there are, or -1."""
    if x.shape is not None and len(x.shape) < 2:
        raise PrimitiveError(f"it needs rank 2 or more, not shape {show(x.shape)}")
    return -1 if x.shape is None else x.shape[channel_axis(data_format)]


def channels_first(shape: Shape, last: bool) -> Shape:
    return (shape[0], shape[-1], *shape[1:-1]) if last else shape


def restore_channels(shape: Shape, last: bool) -> Shape:
    return (shape[0], *shape[2:], shape[1]) if last else shape


def to_first(x: Array, last: bool) -> Array:
    return np.moveaxis(x, -1, 1) if last else x


def from_first(x: Array, last: bool) -> Array:
    return np.moveaxis(x, 1, -1) if last else x
