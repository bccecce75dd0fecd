"""Tensor constants, which keep every bit through MLIR text."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray
from xdsl.dialects.builtin import BytesAttr, NoneAttr
from xdsl.ir import Attribute, ParametrizedAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

from .dtypes import DTYPE_BY_NUMPY, DTYPE_BY_TYPE
from .types import as_tensor, shape_of_type, tensor_type

Bytes: TypeAlias = bytes | memoryview
"""Data in memory, or a read-only view of a mapped file, which is read when used."""

_MAX_LISTED = 64
"""Longer tensors print in hexadecimal."""

_TRUTH_VALUES = {"false": "0", "true": "1"}


@irdl_attr_definition
class TensorAttr(ParametrizedAttribute):
    """A tensor's type and its little-endian, row-major bytes.

    The bytes of a single element stand for all of them (a splat). A dump may leave
    the data out. These are the four spellings:

        #anf.tensor<[1.0, 2.0] : tensor<2xf32>>     #anf.tensor<0 : tensor<2x3xi32>>
        #anf.tensor<"0x0000807f" : tensor<f32>>     #anf.tensor<? : tensor<9xf32>>
    """

    name = "anf.tensor"

    type: Attribute
    storage: BytesAttr | NoneAttr

    def __init__(self, type: Attribute, data: Bytes | None = None) -> None:
        # A read-only view compares and hashes as its bytes do.
        storage = NoneAttr() if data is None else BytesAttr(cast(bytes, data))
        super().__init__(type, storage)

    @staticmethod
    def from_numpy(array: NDArray[Any]) -> TensorAttr:
        element = DTYPE_BY_NUMPY[array.dtype].type
        return TensorAttr(tensor_type(element, array.shape), array.tobytes())

    @property
    def data(self) -> Bytes | None:
        return self.storage.data if isinstance(self.storage, BytesAttr) else None

    @property
    def is_splat(self) -> bool:
        """Whether it stores one element, which stands for all."""
        data, layout = self.data, _layout(self.type)
        if data is None or layout is None:
            return False
        return len(data) == layout[0].itemsize

    def to_numpy(self) -> NDArray[Any] | None:
        """A read-only view of the data, or None if there is none to compute with."""
        layout = _layout(self.type)
        if self.data is None or layout is None:
            return None
        dtype, shape = layout
        flat = np.frombuffer(self.data, dtype)
        if flat.size == 1:
            return np.broadcast_to(flat.reshape(()), shape)
        return flat.reshape(shape)

    def verify(self) -> None:
        if as_tensor(self.type) is None:
            raise VerifyException(f"a tensor constant cannot have type {self.type}")
        layout = _layout(self.type)
        if self.data is not None and layout is not None:
            dtype, shape = layout
            size = math.prod(shape) * dtype.itemsize
            if len(self.data) not in (size, dtype.itemsize):
                raise VerifyException(
                    f"{self.type} takes {size} bytes, not {len(self.data)}"
                )

    @classmethod
    def parse_parameters(cls, parser: AttrParser) -> Sequence[Attribute]:
        start = parser.pos
        with parser.in_angle_brackets():
            content = _parse_content(parser)
            parser.parse_punctuation(":")
            type = parser.parse_type()
        try:
            return cls(type, _pack(content, type)).parameters
        except (ValueError, OverflowError) as error:
            parser.raise_error(f"bad tensor data: {error}", start)

    def print_parameters(self, printer: Printer) -> None:
        with printer.in_angle_brackets():
            printer.print_string(f"{self._content_text()} : ")
            printer.print_attribute(self.type)

    def _content_text(self) -> str:
        if self.data is None:
            return "?"
        if (layout := _layout(self.type)) is not None:
            flat = np.frombuffer(self.data, layout[0])
            if (texts := _exact_decimals(flat)) is not None:
                return texts[0] if len(texts) == 1 else f"[{', '.join(texts)}]"
        return f'"0x{self.data.hex()}"'


def _layout(type: Attribute) -> tuple[np.dtype[Any], tuple[int, ...]] | None:
    """The dtype and shape of a tensor type, if NumPy has them."""
    if (tensor := as_tensor(type)) is None:
        return None
    dtype, shape = DTYPE_BY_TYPE.get(tensor.element_type), shape_of_type(tensor)
    if dtype is None or shape is None or -1 in shape:
        return None
    return dtype.numpy, shape


def _exact_decimals(flat: NDArray[Any]) -> list[str] | None:
    """The elements as literals, if they are few and read back to the same bits."""
    if flat.size > _MAX_LISTED or flat.dtype.kind == "c":
        return None
    if flat.dtype.kind == "b" and (flat.view(np.uint8) > 1).any():
        return None
    if flat.dtype.kind in "biu":
        return [str(element).lower() for element in flat.tolist()]
    if not all(map(math.isfinite, flat.tolist())):
        return None
    # An MLIR float needs its point: 1e-05 is written 1.0e-05.
    parts = (str(element).partition("e") for element in flat)
    texts = [m + ("" if "." in m else ".0") + e + x for m, e, x in parts]
    read_back = np.array([float(text) for text in texts], flat.dtype)
    return texts if read_back.tobytes() == flat.tobytes() else None


def _parse_content(parser: AttrParser) -> str | list[str] | None:
    """A string of hexadecimal bytes, or the elements as they are spelled."""

    def literal() -> str:
        start = parser.pos
        parser.parse_number(allow_boolean=True)
        spelled = parser.lexer.input.content[start : parser.pos]
        return "".join(spelled.partition("//")[0].split())

    if parser.parse_optional_punctuation("?"):
        return None
    if (hexadecimal := parser.parse_optional_str_literal()) is not None:
        return hexadecimal
    listed = parser.parse_optional_comma_separated_list(
        parser.Delimiter.SQUARE, literal
    )
    return [literal()] if listed is None else listed


def _pack(content: str | list[str] | None, type: Attribute) -> bytes | None:
    if content is None:
        return None
    if isinstance(content, str):
        return bytes.fromhex(content.removeprefix("0x"))
    if (layout := _layout(type)) is None:
        raise ValueError(f"the elements of {type} cannot be listed")
    dtype = layout[0]
    literals = [_TRUTH_VALUES.get(literal, literal) for literal in content]
    if dtype.kind not in "biu":
        return b"".join(_pack_float(literal, dtype) for literal in literals)
    if any("." in literal for literal in literals):
        raise ValueError(f"{type} holds whole numbers")
    numbers = [int(text, 16 if "x" in text.lower() else 10) for text in literals]
    return np.array(numbers, dtype).tobytes()


def _pack_float(literal: str, dtype: np.dtype[Any]) -> bytes:
    """As everywhere in MLIR, a hexadecimal literal gives the float's bits."""
    if "x" in literal.lower():
        return int(literal, 16).to_bytes(dtype.itemsize, "little")
    return np.array(float(literal), dtype).tobytes()
