"""What kernels share: working precision, common formulas, and SciPy."""

from collections.abc import Callable, Sequence
from functools import wraps
from importlib import import_module
from typing import Any, ParamSpec, cast

import numpy as np

from ...values import FLOAT32, Array, DType, dtype_of

_Operands = ParamSpec("_Operands")


def array(value: Any) -> Array:
    """A tensor or a scalar as a tensor of MindSpore's dtype for it."""
    return np.asarray(value, dtype_of(value))


def is_integral(dtype: DType) -> bool:
    return dtype.kind in "biu"


def is_floating(dtype: DType) -> bool:
    """Whether it is a real float. NumPy's kind for bfloat16 is not `f`."""
    return dtype.kind not in "biuc"


def floating(dtype: DType) -> DType:
    """The dtype of a real function's result."""
    return FLOAT32 if is_integral(dtype) else dtype


def working(dtype: DType) -> DType:
    """The dtype to compute in: half-width floats are rounded once, at the end."""
    return FLOAT32 if dtype.itemsize < 4 and not is_integral(dtype) else dtype


def lowest(dtype: DType) -> float:
    if dtype.kind in "iu":
        return np.iinfo(dtype).min
    return 0 if dtype.kind == "b" else -np.inf


def highest(dtype: DType) -> float:
    if dtype.kind in "iu":
        return np.iinfo(dtype).max
    return 1 if dtype.kind == "b" else np.inf


def as_complex(dtype: DType) -> DType:
    return np.promote_types(working(floating(dtype)), np.complex64)


def as_real(dtype: DType) -> DType:
    """The dtype of a complex number's parts. Any other stays as it is."""
    return np.finfo(dtype).dtype if dtype.kind == "c" else dtype


def widen(x: Array) -> Array:
    return x.astype(working(x.dtype), copy=False)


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


def scipy(module: str) -> Any:
    """A module of SciPy, which is slow to import and seldom needed."""
    return import_module(f"scipy.{module}")


def special(name: str) -> Callable[..., Array]:
    """A function of `scipy.special`, in Float64, where all of them are accurate."""

    def function(*operands: Array) -> Array:
        wide = (x.astype(np.promote_types(x.dtype, np.float64)) for x in operands)
        return getattr(scipy("special"), name)(*wide)

    return function
