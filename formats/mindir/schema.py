"""The protobuf messages of a `.mindir` file, as far as the dialect models them.

Every other field is an unknown field to protobuf, which carries it along untouched.
Strings are declared as bytes, since proto2 does not promise that they are UTF-8, and
enums as integers, so that a number from a later release is not set aside.
"""

from enum import IntEnum
from typing import Any, TypeAlias

from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto

Proto: TypeAlias = Any
"""A message. Its class is made at import, so a type checker cannot see its fields."""

_MESSAGES = {
    # "number name type", with a star for a repeated field
    "Model": "1 ir_version bytes, 2 producer_name bytes, 5 model_version bytes,"
    " 7 graph Graph, 8 functions Graph*, 10 little_endian bool,"
    " 12 primitives Primitive*, 13 mind_ir_version int64",
    "Graph": "1 node Node*, 2 name bytes, 3 parameter Tensor*, 5 input ValueInfo*,"
    " 6 output ValueInfo*, 8 attribute Attribute*, 10 map_parameter MapTensor*",
    "Node": "1 input bytes*, 2 output bytes*, 3 name bytes, 4 op_type bytes,"
    " 5 attribute Attribute*, 6 doc_string bytes, 7 domain bytes,"
    " 8 node_attr Attribute*, 9 primal_attr Attribute*",
    "Primitive": "1 name bytes, 2 op_type bytes, 3 attribute Attribute*,"
    " 4 instance_name bytes, 5 prim_type int32",
    "ValueInfo": "1 name bytes, 2 tensor Tensor*, 4 denotation bytes,"
    " 5 attr_info Attribute",
    "Tensor": "1 dims int64*, 2 data_type int32, 7 name bytes, 9 raw_data bytes,"
    " 12 external_data ExternalData, 13 ref_key bytes, 16 compression_type int32",
    "ExternalData": "1 location bytes, 2 offset int64, 3 length int64,"
    " 1000 fingerprint bytes",  # This package's own field, which MindSpore skips.
    "MapTensor": "1 name bytes",
    "Attribute": "1 name bytes, 2 f float, 3 i int64, 4 d double, 5 s bytes,"
    " 8 floats float*, 9 doubles double*, 10 ints int64*, 11 strings bytes*,"
    " 12 tensors Tensor*, 15 ref_attr_name bytes, 16 type int32,"
    " 17 values Attribute*, 18 seq_info SequenceInfo, 19 functor Functor",
    "Functor": "1 type int32, 2 name bytes, 3 values Attribute*",
    "FloatBits": "2 f fixed32, 8 floats fixed32*",
    "SequenceInfo": "1 is_dyn_len bool, 2 tuple_elem_item Attribute",
    # A `.ckpt` file
    "Checkpoint": "1 value CheckpointEntry*",
    "CheckpointEntry": "1 tag bytes, 2 tensor CheckpointTensor",
    "CheckpointTensor": "1 dims int64*, 2 tensor_type bytes, 3 tensor_content bytes",
}


def _build_pool() -> Any:
    file: Proto = FileDescriptorProto(name="mindir.proto", package="anf")
    for message_name, fields in _MESSAGES.items():
        message = file.message_type.add(name=message_name)
        for number, name, type in map(str.split, fields.split(",")):
            label = "LABEL_REPEATED" if type.endswith("*") else "LABEL_OPTIONAL"
            field = message.field.add(name=name, number=int(number), label=label)
            if (type := type.removesuffix("*")) in _MESSAGES:
                field.type = FieldDescriptorProto.TYPE_MESSAGE
                field.type_name = f".anf.{type}"
            else:
                field.type = FieldDescriptorProto.Type.Value(f"TYPE_{type.upper()}")
    pool: Any = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return pool


_POOL = _build_pool()


def _message(name: str) -> Any:
    return message_factory.GetMessageClass(_POOL.FindMessageTypeByName(f"anf.{name}"))


ModelProto = _message("Model")
GraphProto = _message("Graph")
NodeProto = _message("Node")
PrimitiveProto = _message("Primitive")
ValueInfoProto = _message("ValueInfo")
TensorProto = _message("Tensor")
AttributeProto = _message("Attribute")
FloatBitsProto = _message("FloatBits")
"""An attribute's floats as their bits. As Python's floats, NaNs would all be quiet."""
CheckpointProto = _message("Checkpoint")


class Kind(IntEnum):
    """An attribute's `type`. Up to `BFLOAT16`, also a tensor's `data_type`."""

    FLOAT = 1
    UINT8 = 2
    INT8 = 3
    UINT16 = 4
    INT16 = 5
    INT32 = 6
    INT64 = 7
    STRING = 8
    BOOL = 9
    FLOAT16 = 10
    DOUBLE = 11
    UINT32 = 12
    UINT64 = 13
    COMPLEX64 = 14
    COMPLEX128 = 15
    BFLOAT16 = 16
    TENSORS = 19
    TUPLE = 20
    LIST = 21
    DICT = 22
    FUNCTOR = 38
    UMONAD = 23
    IOMONAD = 24
    NONE = 25
    PRIMITIVE_CLOSURE = 26
    GRAPH_CLOSURE = 27
    PARTIAL_CLOSURE = 28
    UNION_CLOSURE = 29
    SCALAR = 39


PRIMITIVE, PRIMITIVE_FUNCTION = 1, 2
"""The values of a primitive's `prim_type`."""

REFERENCE = b"REF::"
"""What starts an `op_type` that names a primitive's entry, a graph or a value."""

CONSTANT = b"Constant"
"""The `op_type` of a constant."""

PRODUCER = b"xdsl-anf"
"""The `producer_name` of a model that was not read from another."""


class FormatError(ValueError):
    """A message that is malformed, or a value that no message can hold."""


def to_text(field: bytes) -> str:
    return field.decode(errors="surrogateescape")


def to_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
