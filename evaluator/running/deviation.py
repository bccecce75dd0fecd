"""How far one array is from another."""

import math
from typing import NamedTuple

import numpy as np

from ..values import Array
from .results import is_inexact


class Tolerance(NamedTuple):
    """An element may differ by `atol + rtol * abs(expected)`."""

    rtol: float
    atol: float


class Deviation(NamedTuple):
    absolute: float
    """The greatest difference. It is inf if shapes, strings, infs or NaNs differ."""
    relative: float
    """That, over the greatest finite magnitude in the expected array."""
    mismatches: int
    """How many elements are outside the tolerance. Integers must be equal."""


def deviation(expected: Array, actual: Array, tolerance: Tolerance) -> Deviation:
    """NaN equals NaN here, and an inf equals one of the same sign."""
    kinds = {expected.dtype.kind, actual.dtype.kind}
    if expected.shape != actual.shape or kinds & {"O", "S", "U"}:
        if np.array_equal(expected, actual):
            return Deviation(0, 0, 0)
        return Deviation(math.inf, math.inf, max(expected.size, actual.size, 1))
    wide = np.complex128 if "c" in kinds else np.float64
    x, y = expected.astype(wide), actual.astype(wide)
    with np.errstate(all="ignore"):
        equal = (x == y) | (np.isnan(x) & np.isnan(y))
        distance = np.where(equal, 0, np.abs(x - y))
        absolute = float(np.where(np.isnan(distance), np.inf, distance).max(initial=0))
        if is_inexact(expected) or is_inexact(actual):
            close = np.isclose(y, x, *tolerance, equal_nan=True)
        else:
            close = expected == actual
    scale = float(np.abs(x[np.isfinite(x)]).max(initial=0))
    relative = absolute / scale if scale else absolute and math.inf
    return Deviation(absolute, relative, x.size - int(np.count_nonzero(close)))
