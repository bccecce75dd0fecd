"""The text of a value."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from xdsl.dialects.builtin import FloatAttr, IntegerAttr, StringAttr, SymbolRefAttr, f64
from xdsl.ir import Attribute, TypeAttribute
from xdsl.utils.hints import isa

from ...dialect import (
    IO,
    NONE,
    AbsentAttr,
    DictAttr,
    KeywordAttr,
    ListAttr,
    MetaGraphAttr,
    NamespaceAttr,
    OpaqueAttr,
    PrimitiveAttr,
    ProblemAttr,
    PythonObjectAttr,
    RefKeyAttr,
    SliceAttr,
    StrAttr,
    SymbolAttr,
    SymbolicKeyAttr,
    TensorAttr,
    TupleAttr,
    U,
    to_python,
)
from ...dialect.dtypes import DTYPE_BY_TYPE
from ...dialect.types import as_tensor
from ...dialect.values import ELLIPSIS
from ...formats.dat import ABSENT_PARAMETER, TYPE_IDS
from ..numbers import decimal
from .escapes import attribute_key, identifier, opaque_value, string, word
from .types import TypePrinter, shape_text

_SINGLETONS: dict[type[Attribute], str] = {
    type(NONE): "None",
    type(ELLIPSIS): "Ellipsis[Ellipsis]",
    type(U): "UMonad[U]",
    type(IO): "IOMonad[IO]",
}


class ValuePrinter:
    """`graph_id` gives the id of a symbol, and `key` the text in a `SymInst(...)`."""

    def __init__(
        self,
        types: TypePrinter,
        graph_id: Callable[[str], str | None],
        key: Callable[[str], str],
    ) -> None:
        self._types = types
        self._graph_id = graph_id
        self._key = key
        self._texts: dict[int, tuple[Attribute, str, tuple[str, ...]]] = {}
        self.unknown: list[str] = []
        """Grows by the text of each value that MindSpore could not have printed."""

    def text(self, value: Attribute) -> str:
        if (known := self._texts.get(id(value))) is None:
            count = len(self.unknown)
            text = self._spell(value)
            self._texts[id(value)] = value, text, tuple(self.unknown[count:])
            return text
        self.unknown += known[2]
        return known[1]

    def _spell(self, value: Attribute) -> str:
        match value:
            case PrimitiveAttr():
                return self._primitive(value)
            case IntegerAttr():
                number = int(to_python(value))
                return opaque_value(f"{self._types.text(value.get_type())}({number})")
            case FloatAttr():
                type = value.get_type()
                dtype = DTYPE_BY_TYPE.get(type) or DTYPE_BY_TYPE[f64]
                digits = decimal(value.value.data, dtype.numpy)
                return opaque_value(f"{self._types.text(type)}({digits})")
            case StrAttr() | ProblemAttr() | StringAttr():
                return f'"{string(value.data)}"'
            case TupleAttr():
                return f"({self._joined(value)})"
            case ListAttr():
                return f"[{self._joined(value)}]"
            case DictAttr():
                pairs = zip(value.keys, value.values, strict=False)
                entries = (f"{self.text(k)}: {self.text(v)}" for k, v in pairs)
                return f"{{{', '.join(entries)}}}"
            case SliceAttr():
                return f"Slice[{' : '.join(map(self._bare, value.parameters))}]"
            case KeywordAttr():
                key, inner = word(value.key.data), self._bare(value.value)
                return f"KeywordArg[key : {key}value : {inner}]"
            case TensorAttr() if (tensor := as_tensor(value.type)) is not None:
                number = TYPE_IDS.get(tensor.element_type, 0)
                return f"Tensor({number}){shape_text(tensor) or '[-2]'}"
            case NamespaceAttr():
                return f"NameSpace::{identifier(value.kind.data)}"
            case SymbolAttr():
                return opaque_value(value.data)
            case PythonObjectAttr():
                return opaque_value(value.kind.data)
            case SymbolicKeyAttr():
                return f"SymInst({word(self._key(value.data))})"
            case RefKeyAttr():
                return opaque_value(f'RefKey["{value.data}"]')
            case MetaGraphAttr():
                return self._meta_graph(value)
            case SymbolRefAttr() if found := self._graph_id(value.root_reference.data):
                return f"FuncGraph::fg_{found}"
            case TypeAttribute():
                return self._types.text(value)
            case _:
                return _SINGLETONS.get(value.__class__) or self._unknown(value)

    def _unknown(self, value: Attribute) -> str:
        if isinstance(value, AbsentAttr):
            text = ABSENT_PARAMETER
        else:
            text = opaque_value(
                value.data if isinstance(value, OpaqueAttr) else str(value)
            )
        self.unknown.append(text)
        return text

    def _joined(self, values: Iterable[Attribute]) -> str:
        return ", ".join(map(self.text, values))

    def _bare(self, value: Attribute) -> str:
        """Inside a slice or a keyword, an integer or a truth value has no type."""
        if isa(value, IntegerAttr):
            return str(to_python(value)).lower()
        return self.text(value)

    def _primitive(self, primitive: PrimitiveAttr) -> str:
        text = f"{identifier(primitive.kind)}::{identifier(primitive.prim_name)}"
        if primitive.prim_type is not None:
            text += f"{{prim_type={int(primitive.prim_type)}}}"
        text += self._attributes(primitive)
        if isinstance(primitive.inner, PrimitiveAttr):
            text += self._attributes(primitive.inner)
        return text

    def _attributes(self, primitive: PrimitiveAttr) -> str:
        entries = (
            f"{attribute_key(key)}={'' if value == _NULL else self.text(value)}"
            for key, value in primitive.attrs.items()
        )
        return f"[{', '.join(entries)}]" if primitive.attrs else ""

    def _meta_graph(self, graph: MetaGraphAttr) -> str:
        parts: list[str] = []
        for key, value in zip(graph.details.keys, graph.details.values, strict=False):
            name = attribute_key(str(to_python(key)))
            if name == "signatures" and isinstance(value, TupleAttr):
                parts += map(self.text, value)
            elif isa(value, IntegerAttr):
                parts.append(f"{name}={int(to_python(value))}")
            else:
                parts.append(f"{name}={self.text(value)}")
        text = f"{identifier(graph.kind.data)}::{identifier(graph.label.data)}"
        return f"{text}{{{', '.join(parts)}}}" if parts else text


_NULL = OpaqueAttr("")
"""An attribute that is set to nothing, which prints as `key=`."""
