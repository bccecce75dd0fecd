"""Floats as C prints them, but never with too few digits."""

import math
from typing import Any

import numpy as np


def decimal(
    number: float, dtype: np.dtype[Any], style: str = "g", digits: int = 6
) -> str:
    """C's `%g` or `%e`, with more than `digits` only where those are too few."""
    if math.isnan(number):
        return "-nan" if math.copysign(1, number) < 0 else "nan"
    texts = (f"{number:.{count}{style}}" for count in range(digits, 18))
    with np.errstate(over="ignore"):
        exact = (text for text in texts if float(dtype.type(float(text))) == number)
        return next(exact, f"{number:.{digits}{style}}")
