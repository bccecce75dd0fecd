"""How the fields that the dialect does not model are kept in the IR.

They are stored as serialized messages, in base64. A message that also describes
something that the IR models, such as a type, is written again only while it still
describes what the IR says. So nothing that is kept can go stale.
"""

from base64 import b64decode, b64encode
from typing import Any

from google.protobuf.message import DecodeError
from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Operation

from .schema import FormatError, Proto

REST = "mindir.rest"
"""On a module, graph or node: its message, less what the IR holds. On a return: the
graph's output. Also the key of a parameter's message among its location's extras."""

PRIMITIVE = "mindir.primitive"
"""On a node: its entry in the table of primitives, if that has unknown fields."""

EXTERNAL = "mindir.external"
"""On a module whose weights came from another file."""

NOTES = "mindir.notes"
"""Among a location's extras: what tells one node from another but means nothing."""

NAME = "mindir.name"
"""Among a location's extras: a name that `names.py` would not give again."""

OPAQUE = "mindir:"
"""What starts the text of an opaque value or type that is a packed message."""

OPAQUE_NAME = "mindir.name:"
"""What starts the text of an opaque value that only MindSpore's loader can look up."""


def pack(message: Proto) -> str:
    return b64encode(message.SerializeToString()).decode()


def unpack(message_class: Any, text: str | None) -> Proto:
    """The inverse of `pack`. No text gives an empty message."""
    try:
        return message_class.FromString(b64decode(text or "", validate=True))
    except (ValueError, DecodeError):
        raise FormatError("what was kept of a .mindir file is damaged") from None


def kept(op: Operation, message_class: Any, key: str = REST) -> Proto:
    text = op.attributes.get(key)
    return unpack(message_class, text.data if isinstance(text, StringAttr) else None)


def without(message: Proto, *fields: str) -> Proto:
    """A copy of `message` that lacks `fields`."""
    copy = message.__class__()
    copy.CopyFrom(message)
    for field in fields:
        copy.ClearField(field)
    return copy


def has_unknown_fields(message: Proto) -> bool:
    """Whether it, or any message inside it, has a field that the schema lacks."""
    known = without(message)
    known.DiscardUnknownFields()
    return known.ByteSize() != message.ByteSize()
