"""What `convert-to-anf` needs and MindSpore has no primitive for."""

from typing import Any

import numpy as np

from ..values import Array
from .common.pointwise import inexact, own, pointwise, unary

cbrt = unary("Cbrt", np.cbrt, inexact)

_FLOAT64 = np.dtype(np.float64)


def _exact_sum(x: Array, y: Array) -> tuple[Array, Array]:
    """The rounded sum, and what it lacks (Knuth)."""
    total = x + y
    part = total - x
    return total, (x - (total - part)) + (y - part)


def _exact_product(x: Array, y: Array) -> tuple[Array, Array]:
    """The rounded product, and what it lacks (Dekker)."""

    def halves(z: Array) -> tuple[Array, Array]:
        high = (scaled := z * (2.0**27 + 1)) - (scaled - z)
        return high, z - high

    (a, b), (c, d), product = halves(x), halves(y), x * y
    return product, ((a * c - product) + a * d + b * c) + b * d


def _odd_sum(x: Array, y: Array) -> Array:
    """The sum, rounded to an odd last bit if inexact, so a second rounding is right."""
    total, error = _exact_sum(x, y)
    even = np.asarray(total).view(np.int64) & 1 == 0
    moves = even & (error != 0) & np.isfinite(total)
    return np.where(moves, np.nextafter(total, np.copysign(np.inf, error)), total)


@pointwise("Fma", own)
def fma(x: Array, y: Array, z: Array, /) -> Any:
    """`x * y + z`, rounded once, by Boldo and Melquiond's method."""
    if x.dtype != _FLOAT64:
        return _odd_sum(x.astype(_FLOAT64) * y.astype(_FLOAT64), z.astype(_FLOAT64))
    # Scaled to about 1, nothing overflows. A far smaller `z` counts only by its sign.
    (a, i), (b, j), (c, k) = np.frexp(x), np.frexp(y), np.frexp(z)
    gap = k - i - j
    high, low = _exact_product(a, b)
    total, rest = _exact_sum(np.ldexp(c, np.clip(gap, -200, 200)), high)
    fused = np.ldexp(total + _odd_sum(rest, low), i + j)
    fused = np.where((gap > 200) & (z != 0), z, fused)
    ordinary = np.isfinite(high) & (high != 0)
    return np.where(ordinary, np.where(np.isfinite(z), fused, z), x * y + z)
