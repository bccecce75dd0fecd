"""What kernels share: working precision, enumerated options, the error function."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Any, ParamSpec, cast

import numpy as np

from ...errors import PrimitiveError
from ...values import FLOAT32, Array, DType, dtype_of, to_dtype

_Operands = ParamSpec("_Operands")


def array(value: Any) -> Array:
    """A tensor or a scalar as a tensor of MindSpore's dtype for it."""
    return np.asarray(value, dtype_of(value))


def is_integral(dtype: DType) -> bool:
    return dtype.kind in "biu"


def floating(dtype: DType) -> DType:
    """The dtype of a real function's result."""
    return FLOAT32 if is_integral(dtype) else dtype


def working(dtype: DType) -> DType:
    """The dtype to compute in: half-width floats are rounded once, at the end."""
    return FLOAT32 if dtype.itemsize < 4 and not is_integral(dtype) else dtype


def widen(x: Array) -> Array:
    return x.astype(working(x.dtype), copy=False)


def dtype_or(dtype: Any, default: DType) -> DType:
    """The dtype that an optional operand names."""
    return default if dtype is None else to_dtype(dtype)


def rounded_once(kernel: Callable[_Operands, Any]) -> Callable[_Operands, Any]:
    """Runs a kernel in the working dtype. Float results get the first operand's."""

    @wraps(kernel)
    def wrapper(*operands: Any, **options: Any) -> Any:
        dtype = floating(dtype_of(operands[0]))

        def narrow(result: Any) -> Array:
            x = np.asarray(result)
            return x if is_integral(x.dtype) else x.astype(dtype, copy=False)

        wide = [widen(x) if type(x) is np.ndarray else x for x in operands]
        result = cast(Callable[..., Any], kernel)(*wide, **options)
        if isinstance(result, tuple):
            return tuple(map(narrow, cast(tuple[Any, ...], result)))
        return narrow(result)

    return wrapper


def choice(value: Any, names: Sequence[str] | Mapping[int, str]) -> str:
    """An enumerated option, which files give by number or by name in either case."""
    table = names if isinstance(names, Mapping) else dict(enumerate(names))
    name = value.lower() if isinstance(value, str) else table.get(value)
    if name is None or name not in table.values():
        raise PrimitiveError(f"{value!r} is none of {', '.join(table.values())}")
    return name


def along(vector: Array, axis: int, rank: int) -> Array:
    """A vector, shaped to broadcast along one axis of a tensor of this rank."""
    return vector.reshape([-1 if i == axis % rank else 1 for i in range(rank)])


def sum_to(x: Array, shape: Sequence[int]) -> Array:
    """Undoes a broadcast from `shape` by adding up."""
    extra = x.ndim - len(shape)
    ones = (extra + i for i, size in enumerate(shape) if size == 1)
    return x.sum((*range(extra), *ones), x.dtype, keepdims=True).reshape(shape)


def sigmoid(x: Array) -> Array:
    return 1 / (1 + np.exp(-x))


def softplus(x: Array) -> Array:
    return np.logaddexp(x, 0)


def log_softmax(x: Array, axis: int | tuple[int, ...]) -> Array:
    shifted = x - x.max(axis, keepdims=True, initial=-np.inf)
    return shifted - np.log(np.exp(shifted).sum(axis, keepdims=True))


_SERIES_LIMIT = 2.0
"""Below it erf's series converges fast, and above it erfc's continued fraction."""


def _erf_series(x: Array) -> Array:
    ratio, series = 2 * x * x, np.ones_like(x)
    for odd in range(65, 1, -2):
        series = 1 + series * ratio / odd
    return 2 / math.sqrt(math.pi) * np.exp(-x * x) * x * series


def _erfc_fraction(x: Array) -> Array:
    fraction = x
    for step in range(60, 0, -1):
        fraction = x + step / 2 / fraction
    return np.exp(-x * x) / math.sqrt(math.pi) / fraction


def erf(x: Array) -> Array:
    """Accurate to float64, as NumPy has none."""
    wide = np.asarray(x, np.float64)
    near = np.abs(wide) < _SERIES_LIMIT
    result, far = np.empty_like(wide), wide[~near]
    result[near] = _erf_series(wide[near])
    result[~near] = np.sign(far) * (1 - _erfc_fraction(np.abs(far)))
    return result


def erfc(x: Array) -> Array:
    wide = np.asarray(x, np.float64)
    return np.where(wide < _SERIES_LIMIT, 1 - erf(wide), _erfc_fraction(wide))


def erfinv(y: Array) -> Array:
    """Newton's method, from Winitzki's approximation."""
    size = np.abs(np.asarray(y, np.float64))
    log = np.log1p(-size * size)
    middle = 2 / (math.pi * 0.147) + log / 2
    x = np.sqrt(np.sqrt(middle * middle - log / 0.147) - middle)
    for _ in range(5):
        error = np.where(size < 0.5, erf(x) - size, 1 - size - erfc(x))
        x = x - error * math.sqrt(math.pi) / 2 * np.exp(x * x)
    return np.copysign(np.where(size == 1, np.inf, x), y)
