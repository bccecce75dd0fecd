"""Types, to and from a node's `shape` attribute and a graph's inputs and outputs."""

from collections.abc import Container
from dataclasses import dataclass

from xdsl.dialects.builtin import NoneType, i1
from xdsl.ir import Attribute

from ...dialect import (
    FUNC,
    IOMONAD,
    UMONAD,
    UNKNOWN,
    DynamicSequenceType,
    FuncType,
    ListType,
    OpaqueType,
    RefType,
    StrAttr,
)
from ...dialect.dtypes import DTYPE_BY_TYPE
from ...dialect.types import as_tensor, element_types, sequence_type
from . import legacy
from .kept import OPAQUE, pack, unpack, without
from .schema import AttributeProto, FormatError, Kind, Proto, to_bytes, to_text
from .tensors import (
    decode_element,
    decode_tensor_type,
    encode_element,
    encode_tensor_type,
)

_KIND_BY_TYPE: dict[Attribute, int] = {
    UMONAD: Kind.UMONAD,
    IOMONAD: Kind.IOMONAD,
    NoneType(): Kind.NONE,
    FUNC: Kind.GRAPH_CLOSURE,
}
_TYPE_BY_KIND = {kind: type for type, kind in _KIND_BY_TYPE.items()} | {
    0: UNKNOWN,
    Kind.BOOL: i1,
    Kind.PRIMITIVE_CLOSURE: FUNC,
    Kind.PARTIAL_CLOSURE: FUNC,
    Kind.UNION_CLOSURE: FUNC,
}
_MONAD_BY_DENOTATION = {b"UMonadType": UMONAD, b"IOMonadType": IOMONAD}
_DENOTATION_BY_KIND: dict[int, bytes] = {
    Kind.UMONAD: b"UMonadType",
    Kind.IOMONAD: b"IOMonadType",
    Kind.GRAPH_CLOSURE: b"Function",
    Kind.TUPLE: b"Tuple",
    Kind.LIST: b"List",
    Kind.NONE: b"None",
}


@dataclass(frozen=True)
class TypeDecoder:
    """Decodes types. A reference whose key is among `weights` is a parameter."""

    weights: Container[str] = ()

    def of_info(self, info: Proto) -> Attribute:
        """The type of a graph's input or output."""
        if info.HasField("attr_info"):
            return self.of_shape(info.attr_info)
        if info.tensor:
            return self._tensor(info.tensor[0])
        return _MONAD_BY_DENOTATION.get(info.denotation, UNKNOWN)

    def of_shape(self, proto: Proto, depth: int = 0) -> Attribute:
        legacy.check_depth(depth)
        if proto.HasField("ref_attr_name"):
            proto = legacy.upgrade_type(proto)
        kind = proto.type
        if kind == Kind.TENSORS and proto.tensors:
            return self._tensor(proto.tensors[0])
        if kind == Kind.SCALAR and proto.tensors:
            return decode_element(proto.tensors[0].data_type)
        if kind in (Kind.TUPLE, Kind.LIST):
            if proto.seq_info.is_dyn_len:
                element = self.of_shape(proto.seq_info.tuple_elem_item, depth + 1)
                return DynamicSequenceType(StrAttr(Kind(kind).name.title()), element)
            elements = [self.of_shape(value, depth + 1) for value in proto.values]
            return sequence_type(elements, kind == Kind.LIST)
        return _TYPE_BY_KIND.get(kind) or OpaqueType(
            OPAQUE + pack(without(proto, "name"))
        )

    def _tensor(self, proto: Proto) -> Attribute:
        tensor = decode_tensor_type(proto)
        if not proto.HasField("ref_key"):
            return tensor
        key = to_text(proto.ref_key)
        return RefType(tensor, key, parameter=key in self.weights)


def encode_type(type: Attribute) -> Proto | None:
    """A `shape` attribute with no name, or None if the format has no such type."""
    proto = AttributeProto()
    try:
        _encode(type, proto)
    except FormatError:
        return None
    return proto


def _encode(type: Attribute, proto: Proto) -> None:
    if isinstance(type, RefType):
        proto.type = Kind.TENSORS
        encode_tensor_type(
            type.tensor, proto.tensors.add(ref_key=to_bytes(type.key.data))
        )
    elif as_tensor(type) is not None:
        proto.type = Kind.TENSORS
        encode_tensor_type(type, proto.tensors.add())
    elif (elements := element_types(type)) is not None:
        proto.type = Kind.LIST if isinstance(type, ListType) else Kind.TUPLE
        proto.seq_info.is_dyn_len = False
        for element in elements:
            _encode(element, proto.values.add())
    elif isinstance(type, DynamicSequenceType):
        proto.type = Kind.LIST if type.kind.data == "List" else Kind.TUPLE
        proto.seq_info.is_dyn_len = True
        if type.element != UNKNOWN:
            _encode(type.element, proto.seq_info.tuple_elem_item)
            _encode(type.element, proto.values.add())
    elif isinstance(type, OpaqueType) and type.data.startswith(OPAQUE):
        proto.CopyFrom(unpack(AttributeProto, type.data.removeprefix(OPAQUE)))
    elif (number := encode_element(type)) is not None:
        proto.type = Kind.SCALAR
        proto.tensors.add(dims=[0], data_type=number)
    elif type in _KIND_BY_TYPE:
        proto.type = _KIND_BY_TYPE[type]
    else:
        raise FormatError(f"the format has no type {type}")


def set_info_type(info: Proto, type: Attribute, shape: Proto) -> None:
    """Gives a graph's input or output `type`, whose encoding is `shape`."""
    if shape.type == Kind.TENSORS:
        info.tensor.extend(shape.tensors)
        return
    info.attr_info.CopyFrom(shape)
    if shape.type in _DENOTATION_BY_KIND:
        info.denotation = _DENOTATION_BY_KIND[shape.type]
    elif type in DTYPE_BY_TYPE:
        info.denotation = DTYPE_BY_TYPE[type].name.rstrip("0123456789").encode()


def holds_function(type: Attribute) -> bool:
    """Whether its message may name a node or a graph."""
    if isinstance(type, DynamicSequenceType):
        return holds_function(type.element)
    return isinstance(type, FuncType) or any(
        map(holds_function, element_types(type) or ())
    )
