"""The types of options. A kernel's annotation says how each is read and written.

    def pool(x: Array, /, size: Pair = (1, 1), pad_mode: PadMode = PadMode.VALID): ...

A file may give `size` as `2`, `(2, 2)`, `[1, 1, 2, 2]` or a tensor, and `pad_mode` as
`"valid"`, `"VALID"` or `2`. Kernels, rules and patterns all get `(2, 2)` and `VALID`.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import partial
from types import NoneType, UnionType
from typing import Annotated, Any, Self, TypeAlias, Union, cast, get_args, get_origin

import numpy as np

from ...dialect.dtypes import DTYPE_BY_NUMPY
from ..errors import PrimitiveError, UnsupportedOptionError
from ..values import DType, to_dtype


def _unchanged(value: Any) -> Any:
    return value


@dataclass(frozen=True)
class Codec:
    """Between a value as files give it and as kernels take it."""

    decode: Callable[..., Any]
    """It also accepts a value that is decoded already."""
    encode: Callable[[Any], object] = _unchanged
    """Gives the operand of a `PrimFunc`."""
    encode_plain: Callable[[Any], object] = _unchanged
    """Gives the attribute or operand of any other primitive."""
    reads: tuple[str, ...] = ()
    """Other options or attributes that `decode` is given too, as the file has them."""
    optional: bool = False
    """Whether None is one of its values."""


class Choice(IntEnum):
    """An enumerated option. Files give MindSpore's number, or the name in any case."""

    @classmethod
    def decode(cls, value: object) -> Self:
        try:
            return cls[value.upper()] if isinstance(value, str) else cls(integer(value))
        except (KeyError, ValueError):
            names = ", ".join(member.name.lower() for member in cls)
            raise UnsupportedOptionError(f"{value!r} is none of {names}") from None

    @classmethod
    def codec(cls, spell: Callable[[str], str] = str.lower) -> Codec:
        """`spell` gives the case in which an attribute holds the name."""
        return Codec(cls.decode, int, lambda member: spell(member.name))


class PadMode(Choice):
    PAD = 0
    """By the amounts in another option."""
    SAME = 1
    VALID = 2
    CALCULATED = 0


class DataFormat(Choice):
    """Where a tensor keeps its channels."""

    NCHW = 0
    NHWC = 1
    NCDHW = 14
    DEFAULTFORMAT = 0

    @classmethod
    def decode(cls, value: object) -> Self:
        return super().decode(0 if value == -1 else value)

    @classmethod
    def codec(cls, spell: Callable[[str], str] = str.upper) -> Codec:
        return super().codec(spell)


def ints(value: Any) -> tuple[int, ...]:
    """An integer, or a sequence or tensor of them, as a tuple. None is empty."""
    if type(value) is int:
        return (value,)
    if type(value) is tuple and all(type(x) is int for x in cast(Any, value)):
        return cast(tuple[int, ...], value)
    array = np.asarray([] if value is None else cast(Any, value))
    if array.size and array.dtype.kind not in "biu":
        raise PrimitiveError(f"expected integers, not {value}")
    return tuple(map(int, array.flat))


def integer(value: Any) -> int:
    if type(value) is int:
        return value
    if len(values := ints(value)) != 1:
        raise PrimitiveError(f"expected one integer, not {value}")
    return values[0]


def number(value: Any) -> float:
    """A scalar or a tensor of one element, as a Python number of the same kind."""
    if type(value) in (float, int, bool):
        return value
    if (array := np.asarray(value)).size != 1 or array.dtype.kind in "OSU":
        raise PrimitiveError(f"expected a number, not {value}")
    return array.item()


def per_axis(value: Any, rank: int) -> tuple[int, ...]:
    """One number for each spatial axis, from one for all or from a longer tuple."""
    values = ints(value)
    values = values * rank if len(values) == 1 else values[-rank:]
    if len(values) != rank:
        raise PrimitiveError(f"{list(values)} is too short for {rank} spatial axes")
    return values


def spatial(rank: int) -> Codec:
    """An attribute has two more entries, for the batch and the channels."""
    return Codec(
        partial(per_axis, rank=rank), encode_plain=partial(operator.add, (1, 1))
    )


def _float(value: Any) -> float:
    return float(number(value))


def _bool(value: Any) -> bool:
    return bool(number(value))


def _floats(value: Any) -> tuple[float, ...]:
    return tuple(np.asarray(value, np.float64).ravel().tolist())


def _element_type(value: Any) -> DType:
    return cast(DType, value) if isinstance(value, np.dtype) else to_dtype(value)


Number: TypeAlias = Annotated[float, Codec(number)]
"""Unlike `float`, it leaves an integer exact."""
Integer: TypeAlias = Annotated[int, Codec(integer)]
"""For data, which a plain `int` would leave as it is."""
Ints: TypeAlias = Annotated[tuple[int, ...], Codec(ints)]
Floats: TypeAlias = Annotated[tuple[float, ...], Codec(_floats)]
Pair: TypeAlias = Annotated[tuple[int, ...], spatial(2)]
"""For the height and the width."""
Triple: TypeAlias = Annotated[tuple[int, ...], spatial(3)]
"""For the depth, the height and the width."""
BarePair: TypeAlias = Annotated[tuple[int, ...], Codec(partial(per_axis, rank=2))]
"""A `Pair` whose attribute has no entries for the batch and the channels."""
ElementType: TypeAlias = Annotated[
    DType,
    Codec(
        _element_type,
        lambda dtype: DTYPE_BY_NUMPY[dtype].type_id,
        lambda dtype: DTYPE_BY_NUMPY[dtype].type,
    ),
]

_PLAIN: dict[object, Codec] = {
    int: Codec(integer),
    float: Codec(_float),
    bool: Codec(_bool),
    str: Codec(str),
}


def codec_of(annotation: Any, *, plain: bool) -> Codec | None:
    """What an annotation asks for. With `plain`, so do `int` and its like."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return next((item for item in arguments if isinstance(item, Codec)), None)
    if origin in (Union, UnionType) and arguments[1:] == (NoneType,):
        inner = codec_of(arguments[0], plain=plain)
        return inner and replace(inner, optional=True)
    if origin is not None or not isinstance(annotation, type):
        return None
    if issubclass(annotation, Choice):
        return annotation.codec()
    return _PLAIN.get(cast(object, annotation)) if plain else None
