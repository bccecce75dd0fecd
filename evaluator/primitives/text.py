"""Strings, Print, and the primitives that stop a program."""

from typing import Any, TextIO, cast

import numpy as np

from ..abstract import DEAD, STRING, Abstract, AbstractScalar, AbstractTensor
from ..errors import PrimitiveError
from ..promotion import dtype_name
from ..values import BOOL, Array, is_scalar, truth
from .definition import PrimitiveDef, primitive

DONE = np.zeros(1, np.int32)
"""What Print and Assert give. MindSpore fixes its type but not its value."""


def _text(value: Any) -> str:
    if isinstance(value, np.ndarray):
        array = cast(Array, value)
        shape, dtype = list(array.shape), dtype_name(array.dtype)
        gap = "\n" if array.ndim > 1 else ""
        return f"Tensor(shape={shape}, dtype={dtype}, value={gap}{array})"
    if isinstance(value, tuple | list):
        items = ", ".join(map(_text, cast(list[Any], value)))
        return f"[{items}]" if isinstance(value, list) else f"({items})"
    return str(np.float32(value) if type(value) is float else value)


def _uses_io(*_: Abstract, **__: object) -> dict[str, bool]:
    return {"side_effect_io": True}


def _infer_done(*_: Abstract) -> Abstract:
    return AbstractTensor(DONE.dtype, DONE.shape)


@primitive("Print", infer=_infer_done, effect=True, derived=_uses_io, prim_func=False)
def print_(*values: Any, stream: TextIO | None) -> Array:
    for value in values:
        print(_text(value), file=stream)
    return DONE


@primitive("Assert", infer=_infer_done, effect=True, derived=_uses_io, prim_func=False)
def assert_(condition: Any, data: Any = (), /, *, message: str = "") -> Array:
    if not truth(condition):
        raise PrimitiveError(f"the assertion failed: {message or _text(data)}")
    return DONE


@primitive(
    "raise", infer=lambda *_: DEAD, aliases=("Raise",), effect=True, derived=_uses_io
)
def raise_(*parts: Any) -> None:
    raise PrimitiveError(f"the program raises {': '.join(map(_text, parts))}")


@primitive(
    "JoinedStr",
    infer=lambda *_: STRING,
    aliases=("joinedstr",),
    fold=True,
    prim_func=False,
)
def joined_str(*parts: Any) -> str:
    return "".join(_text(p) if is_scalar(p) else str(p) for p in parts)


@primitive("string_concat", infer=lambda *_: STRING, fold=True)
def string_concat(x: str, y: str) -> str:
    return x + y


def _comparison(name: str, *orders: int) -> PrimitiveDef:
    def compare(x: str, y: str) -> bool:
        return (x > y) - (x < y) in orders

    return PrimitiveDef(name, compare, infer=lambda *_: AbstractScalar(BOOL), fold=True)


string_eq = _comparison("string_eq", 0)
string_lt = _comparison("string_lt", -1)
string_gt = _comparison("string_gt", 1)
string_le = _comparison("string_le", -1, 0)
string_ge = _comparison("string_ge", 0, 1)
