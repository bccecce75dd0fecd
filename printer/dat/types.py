"""The text of a type."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import groupby

from xdsl.dialects.builtin import IndexType, TensorType
from xdsl.ir import Attribute

from ...dialect import (
    AnyType,
    BoundsAttr,
    DictType,
    DynamicSequenceType,
    GenericType,
    JTaggedType,
    KeywordType,
    ListType,
    OpaqueType,
    RecordType,
    RefType,
    SliceType,
    SparseType,
    to_python,
)
from ...dialect.types import as_tensor, element_types, shape_of_type
from ...formats.dat import TYPE_NAMES
from .escapes import opaque_type, word


class TypePrinter:
    """Remembers each type by identity, as hashing one costs as much as printing it."""

    def __init__(self) -> None:
        self._texts: dict[tuple[int, bool], tuple[Attribute, str]] = {}
        self._shaped: dict[int, tuple[Attribute, str]] = {}

    def with_shape(self, type: Attribute) -> str:
        """The type of a parameter, a node or an operand: `Tensor(F32)[2, 3]`."""
        if (known := self._shaped.get(id(type))) is None:
            known = self._shaped[id(type)] = type, self.text(type) + shape_text(type)
        return known[1]

    def text(self, type: Attribute, long: bool = False) -> str:
        """A type without its shape. The `long` spelling is `Tensor[Float32]`."""
        if (known := self._texts.get((id(type), long))) is None:
            known = self._texts[id(type), long] = type, self._spell(type, long)
        return known[1]

    def _spell(self, type: Attribute, long: bool) -> str:
        if (tensor := as_tensor(type)) is not None:
            element = self.text(tensor.element_type, long)
            return f"Tensor[{element}]" if long else f"Tensor({element})"
        if (elements := element_types(type)) is not None:
            kind = "List" if isinstance(type, ListType) else "Tuple"
            return f"{kind}[{self._runs(elements, long)}]"
        match type:
            case RefType():
                return f"Ref[{self.text(type.tensor, long)}]"
            case SparseType():
                tensor = as_tensor(type.tensor)
                element = type.tensor if tensor is None else tensor.element_type
                return f"{word(type.kind.data)}[{self.text(element, long)}]"
            case SliceType():
                bounds = (self.text(bound, True) for bound in type.parameters)
                return f"Slice[{' : '.join(bounds)}]"
            case KeywordType():
                value = self.text(type.value, True)
                return f"Keyword[key : {word(type.key.data)}value : {value}]"
            case DictType():
                keys = "".join(f"{_key(key)}," for key in type.keys)
                return f"Dictionary[[{keys}],[{self._runs(type.types, True)}]]"
            case RecordType():
                fields = zip(type.keys, type.types, strict=False)
                inside = ", ".join(f"{_key(k)}:{self.text(t, long)}" for k, t in fields)
                return f"Cls.{word(type.tag.data)}[{inside}]"
            case JTaggedType():
                return f"JT[{self.text(type.element, long)}]"
            case AnyType():
                return f"{word(type.kind.data)}[{self.text(type.guess, long)}]"
            case DynamicSequenceType():
                element = self.text(type.element, long)
                return f"Dynamic {word(type.kind.data)}[element: {element}]"
            case GenericType() | OpaqueType():
                return opaque_type(type.data)
            case IndexType():
                return "Int64" if long else "I64"
            case _:
                names = TYPE_NAMES.get(type)
                return opaque_type(str(type)) if names is None else names[long]

    def _runs(self, types: Iterable[Attribute], long: bool) -> str:
        runs = groupby(self.text(type, long) for type in types)
        counts = ((text, sum(1 for _ in run)) for text, run in runs)
        return ",".join(text if n == 1 else f"{text}*{n}" for text, n in counts)


def _key(key: Attribute) -> str:
    return word(str(to_python(key)))


def shape_text(type: Attribute) -> str:
    """`[2, -1_1^6]`, or nothing if `type` has no shape."""
    tensor = as_tensor(type.tensor if isinstance(type, RefType | SparseType) else type)
    if tensor is None or (shape := shape_of_type(tensor)) is None:
        return ""
    sizes = list(map(str, shape))
    if isinstance(tensor, TensorType) and isinstance(tensor.encoding, BoundsAttr):
        bounds = zip(shape, *map(to_python, tensor.encoding.parameters), strict=False)
        for index, (size, lowest, highest) in enumerate(bounds):
            if size < 0:
                sizes[index] = f"{size}_{lowest}^{highest}"
    return f"[{', '.join(sizes)}]"
