"""Values and primitives, to and from their messages."""

import math
from collections.abc import Iterable, Mapping
from typing import cast

from xdsl.dialects.builtin import FloatAttr, IntegerAttr, f32
from xdsl.ir import Attribute

from ...dialect import (
    IO,
    NONE,
    DictAttr,
    KeywordAttr,
    ListAttr,
    OpaqueAttr,
    PrimitiveAttr,
    StrAttr,
    TensorAttr,
    TupleAttr,
    U,
    to_python,
)
from ...dialect.applications import STRUCTURAL_OPS
from ...dialect.conversion import scalar_attr
from ...dialect.external.floats import bytes_of, float_from_bits
from ...dialect.limits import MAX_FILE_BYTES
from ...dialect.primitive import SIGNATURE_PREFIXES
from ...dialect.types import as_tensor
from . import legacy
from .kept import OPAQUE, pack, unpack, without
from .schema import (
    PRIMITIVE,
    PRIMITIVE_FUNCTION,
    AttributeProto,
    FloatBitsProto,
    FormatError,
    Kind,
    Proto,
    to_bytes,
    to_text,
)
from .tensors import (
    decode_element,
    decode_tensor,
    encode_element,
    encode_tensor_type,
    stored_bytes,
    stored_size,
)

_INTEGERS = [kind for kind in Kind if "INT" in kind.name]
_SCALAR_FIELDS: dict[int, tuple[str, str]] = {
    # kind: (the field of a value by itself, that of an element of a sequence)
    Kind.FLOAT: ("f", "floats"),
    Kind.DOUBLE: ("d", "doubles"),
    Kind.STRING: ("s", "strings"),
    **dict.fromkeys((Kind.BOOL, *_INTEGERS), ("i", "ints")),
}
_UNITS: dict[int, Attribute] = {Kind.NONE: NONE, Kind.UMONAD: U, Kind.IOMONAD: IO}
_UNIT_KINDS = {type(value): kind for kind, value in _UNITS.items()}
_SHAPE_CALC, _SHAPE_CALC_PREFIX = 1, "ShapeCalc_"
"""The kind and the names of the functors that are read, each as name and setting."""
_STRUCTURAL = {name for op in STRUCTURAL_OPS for name in op.NAMES}


def decode_value(proto: Proto, depth: int = 0) -> Attribute:
    """The value of an attribute. One of a kind that the dialect lacks is opaque."""
    legacy.check_depth(depth)
    if proto.HasField("ref_attr_name"):
        proto = legacy.upgrade_value(proto)
    known = None if proto.HasField("ref_attr_name") else _decode(proto, depth)
    return OpaqueAttr(OPAQUE + pack(without(proto, "name"))) if known is None else known


def _decode(proto: Proto, depth: int) -> Attribute | None:
    kind = proto.type
    if kind in _SCALAR_FIELDS:
        return _decode_scalar(proto)
    if kind == Kind.TENSORS and len(proto.tensors) == 1:
        tensor = proto.tensors[0]
        if tensor.compression_type or tensor.HasField("external_data"):
            return None
        if tensor.HasField("raw_data"):
            return decode_tensor(tensor, tensor.raw_data)
        is_type = tensor.HasField("data_type") and not tensor.dims
        return decode_element(tensor.data_type) if is_type else None
    if kind in (Kind.TUPLE, Kind.LIST):
        elements = [decode_value(value, depth + 1) for value in proto.values]
        return ListAttr(elements) if kind == Kind.LIST else TupleAttr(elements)
    if kind == Kind.DICT and all(len(item.values) == 1 for item in proto.values):
        return DictAttr(
            TupleAttr(StrAttr(to_text(item.name)) for item in proto.values),
            TupleAttr(decode_value(item.values[0], depth + 2) for item in proto.values),
        )
    if kind == Kind.FUNCTOR and len(proto.functor.values) == 1:
        name = to_text(proto.functor.name)
        if proto.functor.type == _SHAPE_CALC and name.startswith(_SHAPE_CALC_PREFIX):
            setting = decode_value(proto.functor.values[0], depth + 1)
            return KeywordAttr(StrAttr(name), setting)
    return _UNITS.get(kind)


def _decode_scalar(proto: Proto) -> Attribute:
    kind = proto.type
    single, plural = _SCALAR_FIELDS[kind]
    listed = getattr(proto, plural)
    value = listed[0] if listed else getattr(proto, single)
    if kind == Kind.STRING:
        return StrAttr(to_text(value))
    if kind == Kind.FLOAT and math.isnan(value):
        exact = FloatBitsProto.FromString(proto.SerializeToString())
        return float_from_bits(exact.floats[0] if listed else exact.f, f32)
    if kind in _INTEGERS:
        value = _wrapped(value, Kind(kind).name)
    return scalar_attr(value, decode_element(kind))


def _wrapped(value: int, integer_name: str) -> int:
    """`value` in the range of an integer type such as `UINT8`."""
    size = 1 << int(integer_name.lstrip("UINT"))
    lowest = 0 if integer_name.startswith("U") else -size // 2
    return (value - lowest) % size + lowest


def encode_value(value: Attribute, proto: Proto, *, element: bool = False) -> None:
    """Fills an attribute, or with `element` one of a sequence's `values`."""
    match value:
        case StrAttr():
            _encode_scalar(Kind.STRING, to_bytes(value.data), proto, element)
        case IntegerAttr() | FloatAttr():
            kind, number = encode_element(value.get_type()), to_python(value)
            if kind not in _SCALAR_FIELDS:
                raise FormatError(f"the format has no scalars of {value.get_type()}")
            if isinstance(number, int):
                number = _wrapped(number, "INT64")
            _encode_scalar(kind, number, proto, element)
        case TensorAttr():
            if stored_size(value) >= MAX_FILE_BYTES:
                raise FormatError(f"a constant {value.type} does not fit in a model")
            proto.type = Kind.TENSORS
            tensor = proto.tensors.add(name=b"value0")
            encode_tensor_type(value.type, tensor)
            tensor.raw_data = bytes(stored_bytes(value))
        case TupleAttr() | ListAttr():
            proto.type = Kind.LIST if isinstance(value, ListAttr) else Kind.TUPLE
            for item in value:
                encode_value(item, proto.values.add(), element=True)
        case DictAttr():
            proto.type = Kind.DICT
            for key, item in zip(value.keys, value.values, strict=False):
                if not isinstance(key, StrAttr):
                    raise FormatError("the format's dictionaries have only string keys")
                entry = proto.values.add(name=to_bytes(key.data))
                encode_value(item, entry.values.add(), element=True)
        case KeywordAttr() if value.key.data.startswith(_SHAPE_CALC_PREFIX):
            proto.type = Kind.FUNCTOR
            proto.functor.type, proto.functor.name = (
                _SHAPE_CALC,
                to_bytes(value.key.data),
            )
            encode_value(value.value, proto.functor.values.add())
        case OpaqueAttr() if value.data.startswith(OPAQUE):
            proto.MergeFrom(unpack(AttributeProto, value.data.removeprefix(OPAQUE)))
        case _ if type(value) in _UNIT_KINDS:
            proto.type = _UNIT_KINDS[type(value)]
        case _:
            _encode_type_value(value, proto)


def _encode_scalar(kind: int, value: object, proto: Proto, element: bool) -> None:
    single, plural = _SCALAR_FIELDS[kind]
    proto.type = kind
    if kind == Kind.FLOAT and math.isnan(number := cast(float, value)):
        bits = int.from_bytes(bytes_of(number, f32), "little")
        exact = FloatBitsProto(floats=[bits]) if element else FloatBitsProto(f=bits)
        proto.MergeFromString(exact.SerializeToString())
    elif element:
        getattr(proto, plural).append(value)
    else:
        setattr(proto, single, value)


def _encode_type_value(value: Attribute, proto: Proto) -> None:
    """A type as a value. MindSpore takes a tensor type there for its element type."""
    tensor = as_tensor(value)
    number = encode_element(value if tensor is None else tensor.element_type)
    if number is None:
        raise FormatError(f"the format has no value {str(value)[:200]}")
    proto.type = Kind.TENSORS
    proto.tensors.add(name=b"value0", data_type=number)


def decode_entries(protos: Iterable[Proto]) -> dict[str, Attribute]:
    """A primitive's attributes or a graph's flags."""
    return {to_text(proto.name): decode_value(proto) for proto in protos}


def encode_entry(key: str, value: Attribute, originals: Mapping[bytes, Proto]) -> Proto:
    """A named attribute: the one among `originals` if that still holds `value`."""
    name = to_bytes(key)
    if name in originals and decode_value(originals[name]) == value:
        return originals[name]
    proto = AttributeProto(name=name)
    encode_value(value, proto)
    return proto


def decode_primitive(proto: Proto) -> PrimitiveAttr:
    name = to_text(proto.op_type)
    kind = "PrimFunc" if proto.prim_type == PRIMITIVE_FUNCTION else "Primitive"
    is_bare = kind == "Primitive" and not (proto.attribute or proto.instance_name)
    if is_bare and name in _STRUCTURAL:
        return PrimitiveAttr(name)
    return PrimitiveAttr(
        name,
        decode_entries(proto.attribute),
        kind="DoSignaturePrimitive" if name.startswith(SIGNATURE_PREFIXES) else kind,
        prim_type=None,
        instance_name=to_text(proto.instance_name),
    )


def encode_primitive(primitive: PrimitiveAttr, original: Proto) -> Proto:
    """An entry with no name. What `original` has beyond the schema is carried over."""
    originals = {attribute.name: attribute for attribute in original.attribute}
    proto = without(original, "attribute")
    proto.op_type = to_bytes(primitive.prim_name)
    proto.instance_name = to_bytes(primitive.instance_name)
    proto.prim_type = PRIMITIVE_FUNCTION if primitive.kind == "PrimFunc" else PRIMITIVE
    for key, value in primitive.attrs.items():
        try:
            proto.attribute.append(encode_entry(key, value, originals))
        except FormatError as error:
            raise FormatError(f"attribute {key}: {error}") from None
    return proto
