"""Scalars, and tensors such as `Tensor(shape=[2], dtype=Int32, value=[1 2])`."""

import math
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xdsl.ir import Attribute

from ...dialect import TensorAttr, tensor_type
from ...dialect.conversion import scalar_attr
from ...dialect.dtypes import DTYPE_BY_NAME, DType
from ...formats.ir.decorations import EXCERPT_SEPARATOR

_TENSOR = re.compile(
    r"Tensor\(shape=\[((?:-?[0-9]{1,18}(?:, -?[0-9]{1,18})*+)?)\], dtype=(\w++),"
    r" value=([^()]*+)\)"
)
_ELEMENT = re.compile(r"[^\s\[\],]++")
_TRUTH = {"True": 1, "true": 1, "1": 1, "False": 0, "false": 0, "0": 0}
_MAX_RANK = 32


def _array(texts: list[str], dtype: DType) -> NDArray[Any] | None:
    """None if some text is not a number that `dtype` holds."""
    convert = {"b": _TRUTH.__getitem__, "i": int, "u": int, "c": complex}.get(
        dtype.numpy.kind, float
    )
    try:
        with np.errstate(over="ignore"):
            return np.array([convert(text) for text in texts], dtype.numpy)
    except (KeyError, ValueError, OverflowError):
        return None


def read_scalar(text: str, dtype: DType) -> Attribute | None:
    if dtype.numpy.kind == "c" or (array := _array([text], dtype)) is None:
        return None
    return scalar_attr(array[0].item(), dtype.type)


def read_tensor(text: str) -> TensorAttr | None:
    """It has data only if every element is shown, or one number stands for all."""
    match = _TENSOR.fullmatch(text)
    if match is None or (dtype := DTYPE_BY_NAME.get(match[2])) is None:
        return None
    shape = [int(size) for size in _ELEMENT.findall(match[1])]
    type = tensor_type(dtype.type, shape)
    texts = _ELEMENT.findall(match[3])
    count = math.prod(shape) if len(shape) <= _MAX_RANK else -1
    fits = len(texts) == count or (len(texts) == 1 and "[" not in match[3])
    if not fits or not 0 <= count < 1 << 48 or min(shape, default=0) < 0:
        return TensorAttr(type)
    array = _array(texts, dtype)
    return TensorAttr(type, None if array is None else array.tobytes())


def excerpts(text: str) -> str | None:
    """What `text` shows of its tensors without data, if that is more than `[...]`."""
    shown = [
        match[3]
        for match in _TENSOR.finditer(text)
        if (tensor := read_tensor(match[0])) is not None and tensor.data is None
    ]
    if all(one == "[...]" for one in shown) or EXCERPT_SEPARATOR in "".join(shown):
        return None
    return EXCERPT_SEPARATOR.join(shown)
