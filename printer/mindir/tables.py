"""What all graphs of a model share: one space of names, and the primitives."""

from collections import Counter

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Attribute

from ...dialect import PrimitiveAttr
from ...formats.mindir.attributes import encode_primitive
from ...formats.mindir.kept import unpack
from ...formats.mindir.schema import PrimitiveProto, Proto, to_bytes
from ...formats.mindir.types import encode_type


class UniqueNames:
    """Gives out each name once."""

    def __init__(self) -> None:
        self._taken: set[str] = {""}
        self._copies = Counter[str]()

    def claim(self, wanted: str) -> bytes:
        name = wanted
        while name in self._taken:
            self._copies[wanted] += 1
            name = f"{wanted}_{self._copies[wanted] + 1}"
        self._taken.add(name)
        return to_bytes(name)


class Tables:
    """Encodes each primitive and type once. The caches hold their keys' objects."""

    def __init__(self, model: Proto) -> None:
        self.names = UniqueNames()
        self._entries = model.primitives
        self._by_content: dict[bytes, bytes] = {}
        self._primitives: dict[tuple[int, str], tuple[PrimitiveAttr, bytes]] = {}
        self._types: dict[int, tuple[Attribute, Proto | None]] = {}

    def primitive(self, primitive: PrimitiveAttr, original: Attribute | None) -> bytes:
        """The name of its entry. `original` is the entry that it was read from."""
        text = original.data if isinstance(original, StringAttr) else ""
        if (key := (id(primitive), text)) not in self._primitives:
            entry = encode_primitive(primitive, unpack(PrimitiveProto, text))
            if (content := entry.SerializeToString()) not in self._by_content:
                name = f"{primitive.prim_name}:{len(self._entries) + 1}"
                entry.name = self._by_content[content] = self.names.claim(name)
                self._entries.append(entry)
            self._primitives[key] = primitive, self._by_content[content]
        return self._primitives[key][1]

    def type(self, type: Attribute) -> Proto | None:
        """As `encode_type`. The message is shared: copy it before changing it."""
        if id(type) not in self._types:
            self._types[id(type)] = type, encode_type(type)
        return self._types[id(type)][1]
