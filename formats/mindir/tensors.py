"""Element types and tensors, to and from a `TensorProto`."""

import math
import re

from xdsl.dialects.builtin import IndexType
from xdsl.ir import Attribute

from ...dialect import STRING, OpaqueType, TensorAttr, tensor_type
from ...dialect.dtypes import DTYPE_BY_NAME, DTYPE_BY_TYPE
from ...dialect.tensors import Bytes
from ...dialect.types import as_tensor, shape_of_type
from .schema import FormatError, Kind, Proto

_RENAMED = {"Float32": "FLOAT", "Float64": "DOUBLE"}
_NUMBER_BY_ELEMENT: dict[Attribute, int] = {
    dtype.type: Kind[_RENAMED.get(dtype.name, dtype.name.upper())]
    for dtype in DTYPE_BY_TYPE.values()
}
_NUMBER_BY_ELEMENT[STRING] = Kind.STRING
_FLOAT64 = 17
_ELEMENT_BY_NUMBER = {n: element for element, n in _NUMBER_BY_ELEMENT.items()} | {
    _FLOAT64: DTYPE_BY_NAME["Float64"].type
}
_UNKNOWN_RANK = -2
_UNKNOWN_ELEMENT = re.compile(r"mindir\.data_type:(-?[0-9]{1,10})")


def decode_element(number: int) -> Attribute:
    return _ELEMENT_BY_NUMBER.get(number) or OpaqueType(f"mindir.data_type:{number}")


def encode_element(element: Attribute) -> int | None:
    """The `data_type` of an element type, if it has one."""
    if isinstance(element, OpaqueType):
        match = _UNKNOWN_ELEMENT.fullmatch(element.data)
        return int(match[1]) if match and -(2**31) <= int(match[1]) < 2**31 else None
    if isinstance(element, IndexType):
        return Kind.INT64
    return _NUMBER_BY_ELEMENT.get(element)


def decode_tensor_type(proto: Proto) -> Attribute:
    shape = None if _UNKNOWN_RANK in proto.dims else proto.dims
    return tensor_type(decode_element(proto.data_type), shape)


def encode_tensor_type(type: Attribute, proto: Proto) -> None:
    tensor = as_tensor(type)
    if tensor is None or (number := encode_element(tensor.element_type)) is None:
        raise FormatError(f"the format has no type {type}")
    shape = shape_of_type(tensor)
    proto.dims[:] = [_UNKNOWN_RANK] if shape is None else shape
    proto.data_type = number


def _full_size(type: Attribute) -> int | None:
    """How many bytes a tensor takes, if its elements have a known size."""
    tensor = as_tensor(type)
    if tensor is None or (shape := shape_of_type(tensor)) is None or -1 in shape:
        raise FormatError(f"a tensor with data cannot have type {type}")
    dtype = DTYPE_BY_TYPE.get(tensor.element_type)
    return None if dtype is None else math.prod(shape) * dtype.numpy.itemsize


def decode_tensor(proto: Proto, data: Bytes) -> TensorAttr:
    type = decode_tensor_type(proto)
    if (size := _full_size(type)) not in (None, len(data)):
        raise FormatError(f"{type} takes {size} bytes, but has {len(data)}")
    return TensorAttr(type, data)


def _data_of(tensor: TensorAttr) -> Bytes:
    if tensor.data is None:
        raise FormatError(f"this {tensor.type} has no data")
    return tensor.data


def stored_size(tensor: TensorAttr) -> int:
    """How many bytes `stored_bytes` gives."""
    data, size = _data_of(tensor), _full_size(tensor.type)
    return len(data) if size is None else size


def stored_bytes(tensor: TensorAttr) -> Bytes:
    """The tensor's own bytes, uncopied, unless it is a splat."""
    data, size = _data_of(tensor), stored_size(tensor)
    return data if len(data) == size else bytes(data) * (size // len(data))
