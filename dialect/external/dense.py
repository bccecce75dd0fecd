"""`dense<...>` with MLIR's meaning, for any of xDSL's parsers and printers.

xDSL takes `0xFF800000` (-inf) for the number 4286578688 and bit-packed `i1` data for
bytes, and it prints `[0.0, -0.0]` as a splat.
"""

import math
import re
from collections.abc import Sequence
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray
from xdsl.dialects.builtin import (
    AnyFloat,
    BytesAttr,
    ComplexType,
    DenseIntOrFPElementsAttr,
    IntegerType,
    Signedness,
    TensorType,
    i64,
)
from xdsl.ir import Attribute
from xdsl.parser import AttrParser
from xdsl.printer import Printer

from ..dtypes import DTYPE_BY_NUMPY, DTYPE_BY_TYPE
from ..internals import parse_dense_type, skip_to
from ..limits import MAX_DENSE_ELEMENTS
from .floats import bytes_of, decimal

Dense: TypeAlias = DenseIntOrFPElementsAttr[Any]

_LITERAL = re.compile(r"<((?:[^>/]++|//[^\n]*+)*+)>")
_COMMENT = re.compile(r"//.*")
_NUMBER = re.compile(
    r"(?:-\s*)?(?:0x[0-9a-fA-F]+|[0-9]+(?:\.[0-9]*(?:[eE][-+]?[0-9]+)?)?)|true|false"
)
_TRUE = 0xFF
"""The byte in which xDSL stores an `i1` that is set."""
_MAX_LISTED = 100
"""Longer tensors print as a hexadecimal string, as in MLIR."""


class ExactBytes(bytes):
    """The data of a `dense<...>` that did not come through xDSL's own parser."""

    __slots__ = ()


def dense_of(array: NDArray[Any], element: Attribute | None = None) -> Dense:
    """`array` as an attribute. `element` is its dtype's type, unless it is given."""
    type = TensorType(element or DTYPE_BY_NUMPY[array.dtype].type, array.shape)
    data = array * np.uint8(_TRUE) if array.dtype == bool else array
    return _dense(type, data.tobytes())


def _dense(type: Any, data: bytes) -> Dense:
    return DenseIntOrFPElementsAttr[Any](type, BytesAttr(ExactBytes(data)))


def part_of(element: Attribute) -> Any:
    """The type of a complex number's parts, or any other type itself."""
    if isinstance(element, ComplexType):
        return cast(ComplexType[Any], element).element_type
    return element


def is_bit(element: Attribute) -> bool:
    return isinstance(element, IntegerType) and element.bitwidth == 1


def parse_dense(parser: AttrParser, type: Any = None) -> Dense:
    """What follows the word `dense`: `<[1, 2]>`, then `: type` unless that is given."""
    start = parser.pos
    if (literal := _LITERAL.match(parser.lexer.input.content, start)) is None:
        parser.raise_error("expected the elements of a constant, between < and >")
    skip_to(parser, literal.end())
    if type is None:
        parser.parse_punctuation(":", " in dense attribute")
        type = cast(Any, parse_dense_type(parser))
    shape, element = type.get_shape(), type.get_element_type()
    if (count := math.prod(shape)) > MAX_DENSE_ELEMENTS:
        parser.raise_error(
            f"a constant has over {MAX_DENSE_ELEMENTS:,} elements", start
        )
    text = _COMMENT.sub("", literal[1]).strip()
    try:
        if text.startswith('"0x') and text.endswith('"'):
            data = _from_string(bytes.fromhex(text[3:-1]), element, count)
        else:
            data = _from_list(text, element, shape)
    except ValueError as error:
        parser.raise_error(f"bad data for {type}: {error}", start)
    is_splat = len(data) == element.compile_time_size
    return _dense(type, data * count if is_splat else data)


def _from_string(data: bytes, element: Any, count: int) -> bytes:
    """MLIR 22 packs eight `i1` into a byte; xDSL gives each a byte of its own."""
    if is_bit(element):
        flags = np.frombuffer(data, np.uint8)
        if len(data) == (count + 7) // 8:
            flags = np.unpackbits(flags, count=count, bitorder="little")
        elif len(data) != count and data not in (b"\x00", b"\xff"):
            raise ValueError(f"it takes {(count + 7) // 8} bytes, not {len(data)}")
        return ((flags != 0) * np.uint8(_TRUE)).tobytes()
    size = element.compile_time_size
    if len(data) not in (size, size * count):
        raise ValueError(f"it takes {size * count} bytes, not {len(data)}")
    return data


def _from_list(text: str, element: Any, shape: Sequence[int]) -> bytes:
    """The bytes of each element listed, once the brackets are known to fit `shape`."""
    is_complex = isinstance(element, ComplexType)
    one = "(#,#)" if is_complex else "#"
    outline = "".join(_NUMBER.sub("#", text).split())
    count = math.prod(shape)
    if count == 0 and not outline.strip("[],"):
        return b""
    fits = outline == one or (
        outline.count(one) == count > 0
        and outline == _nest([one] * count, shape).replace(" ", "")
    )
    if not fits or "#" in text:
        raise ValueError("expected one element, or lists of elements in its shape")
    part = part_of(element)
    pack = _float if isinstance(part, AnyFloat) else _integer
    numbers = ("".join(number.split()) for number in _NUMBER.findall(text))
    return b"".join(pack(number, part) for number in numbers)


def _float(text: str, type: AnyFloat) -> bytes:
    if "x" not in text:
        return bytes_of(float(text), type)
    if (bits := int(text, 16)) >> type.bitwidth or text.startswith("-"):
        raise ValueError(f"{text} are not the bits of a {type}")
    return bits.to_bytes(type.compile_time_size, "little")


def _integer(text: str, type: Attribute) -> bytes:
    integer = cast(IntegerType, type) if isinstance(type, IntegerType) else i64
    if text in ("true", "false") and is_bit(integer):
        number = int(text == "true")
    elif text in ("true", "false") or "." in text:
        raise ValueError(f"{text} is not an {type}")
    else:
        number = int(text, 16 if "x" in text else 10)
    lowest, beyond = integer.value_range()
    if not lowest <= number < beyond:
        raise ValueError(f"{text} is out of the range of {type}")
    if integer.signedness.data != Signedness.UNSIGNED:
        number = integer.get_normalized_value(number)
    return integer.pack([number])


def _nest(items: Sequence[str], shape: Sequence[int]) -> str:
    """`items` in brackets, row by row."""
    for size in reversed(shape):
        rows = (items[start : start + size] for start in range(0, len(items), size))
        items = [f"[{', '.join(row)}]" for row in rows]
    return items[0]


def print_dense(printer: Printer, dense: Dense) -> None:
    """`dense<[1, 2]> : tensor<2xi32>`, in a spelling that xDSL reads rightly too."""
    printer.print_string(f"dense<{_literal(dense)}> : ")
    printer.print_attribute(dense.type)


def _literal(dense: Dense) -> str:
    element, data = dense.get_element_type(), dense.data.data
    part, size = part_of(element), element.compile_time_size
    if not data:
        return ""
    if data == data[:size] * len(dense):
        data = data[:size]
    # MLIR and xDSL store an `i1` or an `i4` differently, so those are always listed.
    same_storage = part in DTYPE_BY_TYPE and not is_bit(part)
    if same_storage and len(data) > _MAX_LISTED * size:
        return f'"0x{data.hex().upper()}"'
    numbers = list(part.iter_unpack(data))
    if is_bit(part):
        items = ["true" if number else "false" for number in numbers]
    elif not isinstance(part, AnyFloat):
        items = [str(number) for number in numbers]
    elif all(map(math.isfinite, numbers)):
        items = [decimal(number, part) for number in numbers]
    else:
        return f'"0x{data.hex().upper()}"'
    if part is not element:
        items = [f"({x},{y})" for x, y in zip(items[::2], items[1::2], strict=True)]
    return items[0] if len(items) == 1 else _nest(items, dense.get_shape())
