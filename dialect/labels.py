"""Short texts for types and values, the same in pictures and in reports."""

import zlib
from collections.abc import Callable
from itertools import groupby
from typing import cast

from xdsl.dialects.builtin import (
    FloatAttr,
    IntegerAttr,
    NoneType,
    SymbolRefAttr,
    TensorType,
    f32,
    i1,
    i64,
)
from xdsl.ir import (
    Attribute,
    ParametrizedAttribute,
    TypeAttribute,
)

from .conversion import to_python
from .dtypes import DTYPE_BY_TYPE
from .literals import ListAttr, SequenceAttr, StrAttr, Text
from .primitive import PrimitiveAttr
from .tensors import TensorAttr
from .text import decode
from .types import (
    BoundsAttr,
    ListType,
    RefType,
    UnknownType,
    as_tensor,
    element_types,
    shape_of_type,
)
from .values import DictAttr, PythonObjectAttr, SymbolAttr

_MAX_LISTED = 8
"""A tensor with more elements is shown by its checksum."""


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 3]}..."


def counted(count: int, noun: str) -> str:
    """`1 node`, `1,200 nodes`"""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def type_text(type: Attribute) -> str:
    """`F32[2, 3]`, `Ref F32[3]`, `(I64, F32[?, 2] x3)`, or `untyped`."""
    if (dtype := DTYPE_BY_TYPE.get(type)) is not None:
        return dtype.short_name
    if (tensor := as_tensor(type)) is not None:
        shape = shape_of_type(tensor)
        sizes = "..." if shape is None else ", ".join(map(_size_text, shape))
        text = f"{type_text(tensor.element_type)}[{sizes}]"
        if isinstance(tensor, TensorType) and isinstance(tensor.encoding, BoundsAttr):
            text += f" from {' to '.join(map(value_text, tensor.encoding.parameters))}"
        return text
    if (elements := element_types(type)) is not None:
        runs = (
            (text, len(list(run))) for text, run in groupby(map(type_text, elements))
        )
        text = ", ".join(
            f"{text} x{n}" if n > 2 else ", ".join([text] * n) for text, n in runs
        )
        return f"[{text}]" if isinstance(type, ListType) else f"({text})"
    match type:
        case RefType():
            return f"Ref {type_text(type.tensor)}"
        case UnknownType():
            return "untyped"
        case NoneType():
            return "None"
        case _:
            return _generic_text(type)


def _size_text(size: int) -> str:
    return "?" if size < 0 else str(size)


def value_text(value: Attribute) -> str:
    """A constant, much as Python writes it. Different values have different texts."""
    match value:
        case TypeAttribute():
            return type_text(value)
        case IntegerAttr() | FloatAttr():
            type, number = value.get_type(), to_python(value)
            if (dtype := DTYPE_BY_TYPE.get(type)) is not None and type != i1:
                number = _digits(number, dtype.numpy.type)
            plain = type in (i1, i64, f32)
            return str(number) if plain else f"{type_text(type)}({number})"
        case StrAttr():
            return f'"{value.data}"'
        case SymbolAttr():
            return value.data
        case PythonObjectAttr():
            return f"{value.kind.data}[{value.detail.data}]".removesuffix("[]")
        case SequenceAttr():
            text = ", ".join(map(value_text, value))
            return f"[{text}]" if isinstance(value, ListAttr) else f"({text})"
        case DictAttr():
            pairs = zip(value.keys, value.values, strict=False)
            text = ", ".join(f"{value_text(k)}: {value_text(v)}" for k, v in pairs)
            return f"{{{text}}}"
        case TensorAttr():
            return f"{type_text(value.type)}{_data_text(value)}"
        case PrimitiveAttr():
            attrs = (f"{k}={value_text(v)}" for k, v in sorted(value.attrs.items()))
            return value.prim_name + (f"[{', '.join(attrs)}]" if value.attrs else "")
        case SymbolRefAttr():
            return f"@{decode(value.root_reference.data)}"
        case _:
            return _generic_text(value)


def _digits(number: float, scalar_type: Callable[[float], object]) -> str:
    """The shortest text that reads back as `number` in its own precision."""
    try:
        return str(scalar_type(number))
    except OverflowError:
        return str(number)


def _data_text(tensor: TensorAttr) -> str:
    if tensor.data is None:
        return ""
    array = tensor.to_numpy()
    if array is None or array.size > _MAX_LISTED:
        return f" #{zlib.crc32(tensor.data):08x}"
    return f" {{{', '.join(map(str, array.flat))}}}"


def _generic_text(attribute: Attribute) -> str:
    """The name of its kind, then whatever it holds: `Slice(1, None, None)`."""
    if not attribute.name.startswith("anf."):
        return str(attribute)
    kind = type(attribute).__name__
    kind = kind.removesuffix("Attr").removesuffix("Value")
    kind = "Type" if kind == "TypeType" else kind.removesuffix("Type")
    if isinstance(attribute, Text):
        return f"{kind}({attribute.data})"
    parts = cast(ParametrizedAttribute, attribute).parameters
    return f"{kind}({', '.join(map(value_text, parts))})" if parts else kind
