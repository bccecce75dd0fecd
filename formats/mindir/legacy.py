"""Attributes of 1.x exports, restated in today's form.

Those describe themselves in `ref_attr_name`: a tag, then the nesting of a flat list of
elements, as in `scalar:Tuple[value1,Tuple[value2,value3,],],` or `shape:shape1,`.
"""

import re
from collections.abc import Iterator

from ...dialect.limits import MAX_NESTING
from .kept import without
from .schema import AttributeProto, FormatError, Kind, Proto

_TOKEN = re.compile(rb"[^\[\],]*\[|\]|[^\[\],]+")
_MONADS = {b"UMonad": Kind.UMONAD, b"IOMonad": Kind.IOMONAD}


def check_depth(depth: int) -> None:
    if depth > MAX_NESTING:
        raise FormatError(f"a value or a type nests deeper than {MAX_NESTING} levels")


def is_shape(proto: Proto) -> bool:
    """Whether a node's attribute, of either form, is its type."""
    if proto.HasField("ref_attr_name"):
        return proto.ref_attr_name.startswith(b"shape:")
    return proto.name == b"shape"


def upgrade_type(proto: Proto) -> Proto:
    layout = proto.ref_attr_name.partition(b":")[2]
    tensors = {
        tensor.name: AttributeProto(type=Kind.TENSORS, tensors=[tensor])
        for tensor in proto.tensors
    }
    if b"[" not in layout and tensors:
        return next(iter(tensors.values()))

    def leaf(name: bytes) -> Proto:
        if name in tensors:
            return tensors[name]
        return AttributeProto(type=_MONADS.get(name.removesuffix(b"Type"), 0))

    return _nest(layout, map(leaf, _leaves(layout)))


def upgrade_value(proto: Proto) -> Proto:
    """The same value in today's form, or `proto` itself if its tag is unknown."""
    tag, _, layout = proto.ref_attr_name.partition(b":")
    if tag == b"none":
        return AttributeProto(type=Kind.NONE)
    if tag == b"Monad" and layout in _MONADS:
        return AttributeProto(type=_MONADS[layout])
    if b"[" in layout and tag in (b"scalar", b"tensor", b"type"):
        return _nest(layout, _elements(proto))
    if tag in (b"tensor", b"type"):
        return AttributeProto(type=Kind.TENSORS, tensors=proto.tensors)
    if tag in (b"scalar", b"Sequence"):
        return without(proto, "ref_attr_name")
    return proto


def _elements(proto: Proto) -> Iterator[Proto]:
    """A sequence's elements, which are all of the one kind that `type` gives."""
    stored = [f for f in ("ints", "doubles", "floats", "strings") if getattr(proto, f)]
    if len(stored) + bool(proto.tensors) > 1:
        raise FormatError("a 1.x sequence of mixed kinds does not record their order")
    for field in stored:
        for element in getattr(proto, field):
            yield AttributeProto(type=proto.type, **{field: [element]})
    for tensor in proto.tensors:
        yield AttributeProto(type=Kind.TENSORS, tensors=[tensor])


def _leaves(layout: bytes) -> list[bytes]:
    return [t for t in _TOKEN.findall(layout) if not t.endswith((b"[", b"]"))]


def _nest(layout: bytes, elements: Iterator[Proto]) -> Proto:
    """Puts `elements` where `layout` has its leaves."""
    root = AttributeProto()
    open = [root]
    for token in _TOKEN.findall(layout):
        if token.endswith(b"["):
            check_depth(len(open))
            kind = Kind.LIST if token == b"List[" else Kind.TUPLE
            open.append(open[-1].values.add(type=kind))
        elif token == b"]" and len(open) > 1:
            open.pop()
        elif token != b"]" and (element := next(elements, None)) is not None:
            open[-1].values.append(element)
        else:
            raise FormatError("a sequence does not match its ref_attr_name")
    return root.values[0] if root.values else root
