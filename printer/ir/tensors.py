"""Tensor constants, laid out as MindSpore does, but with every element and digit."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...dialect import TensorAttr
from ...dialect.types import as_tensor, shape_of_type
from ..numbers import decimal
from .types import TypePrinter

LEFT_OUT = "[...]"

_SHOWN = 30
"""MindSpore leaves out the data of a tensor this large."""
_PER_LINE = {"f": 12, "b": 12}
_OTHERS_PER_LINE = 24


def tensor_text(tensor: TensorAttr, types: TypePrinter) -> str:
    type = as_tensor(tensor.type)
    assert type is not None
    sizes = shape_of_type(type)
    shape = "-2" if sizes is None else ", ".join(map(str, sizes))
    array = tensor.to_numpy()
    if array is None:
        value = LEFT_OUT
    elif array.ndim == 0 or (array.size >= _SHOWN and not any(array.strides)):
        value = _scalar(array.flat[0].item(), array.dtype)
    else:
        value = ("\n" if array.ndim > 1 else "") + _rows(array)
    element = types.name(type.element_type)
    return f"Tensor(shape=[{shape}], dtype={element}, value={value})"


def _scalar(number: Any, dtype: np.dtype[Any]) -> str:
    if dtype.kind in "biu":
        return str(number)
    if dtype.kind != "c":
        return decimal(number, dtype)
    part = np.finfo(dtype).dtype
    real, imaginary = decimal(number.real, part), decimal(number.imag, part)
    return f"{real}{'' if imaginary[0] == '-' else '+'}{imaginary}j"


def _elements(array: NDArray[Any]) -> list[str]:
    dtype, numbers = array.dtype, array.ravel().tolist()
    if dtype.kind == "f":
        width, digits = (11, 4) if dtype.itemsize == 2 else (15, 8)
        return [decimal(n, dtype, "e", digits).rjust(width) for n in numbers]
    texts = [_scalar(number, dtype) for number in numbers]
    width = {"b": len("False"), "c": 0}.get(dtype.kind, max(map(len, texts)))
    return [text.rjust(width) for text in texts]


def _rows(array: NDArray[Any]) -> str:
    if not array.size:
        return ""
    texts = _elements(array)
    if array.ndim == 1:
        per_line = _PER_LINE.get(array.dtype.kind, _OTHERS_PER_LINE)
        lines = (
            " ".join(texts[i : i + per_line]) for i in range(0, len(texts), per_line)
        )
        end = "" if len(texts) % per_line else "\n "
        return "[" + " \n ".join(lines) + end + "]"
    for axis in reversed(range(array.ndim)):
        size = array.shape[axis]
        gap = " " if axis == array.ndim - 1 else "\n" + " " * (axis + 1)
        texts = [
            f"[{gap.join(texts[i : i + size])}]" for i in range(0, len(texts), size)
        ]
    return texts[0]
