"""Arithmetic on arrays of one dtype, where MindSpore's differs from NumPy's."""

import numpy as np

from ...values import Array
from .numbers import as_complex, is_integral


def _saturated(quotient: Array, x: Array, y: Array) -> Array:
    """An integer divided by zero is the largest of its sign, or 0 if it is 0."""
    if y.all() or x.dtype == bool:
        return quotient
    limits = np.iinfo(x.dtype)
    low, high = (np.asarray(limit, x.dtype) for limit in (limits.min, limits.max))
    return np.where((y == 0) & (x != 0), np.where(x > 0, high, low), quotient)


def truncated_quotient(x: Array, y: Array) -> Array:
    if is_integral(x.dtype):
        return _saturated((x - np.fmod(x, y)) // y, x, y)
    return np.trunc(x / y)


def quotient(x: Array, y: Array) -> Array:
    """Integers divide as in C."""
    return truncated_quotient(x, y) if is_integral(x.dtype) else x / y


def floored_quotient(x: Array, y: Array) -> Array:
    """Floats round the quotient, where NumPy works from the remainder."""
    if is_integral(x.dtype):
        return _saturated(x // y, x, y)
    return np.floor(np.real(x / y))


def power(x: Array, y: Array) -> Array:
    """An integer's negative power is rounded towards zero."""
    if x.dtype.kind != "i":
        return x**y
    return np.where(y < 0, np.where(np.abs(x) == 1, x ** (y & 1), 0), x ** np.abs(y))


def difference(x: Array, y: Array) -> Array:
    return x != y if x.dtype == bool else x - y


def squared_distance(x: Array, y: Array) -> Array:
    return (x - y) * np.conj(x - y)


def from_parts(real: Array, imag: Array) -> Array:
    """Without arithmetic, which would turn an infinite part into NaNs."""
    parts = np.stack(np.broadcast_arrays(real, imag), -1)
    return parts.view(as_complex(parts.dtype))[..., 0]


def from_polar(length: Array, angle: Array) -> Array:
    return from_parts(length * np.cos(angle), length * np.sin(angle))
