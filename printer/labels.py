"""Short texts for types, values and nodes, the same in pictures and in reports."""

import re
import zlib
from collections.abc import Iterator, Sequence
from itertools import count, groupby
from typing import cast

from xdsl.dialects.builtin import (
    FloatAttr,
    IntegerAttr,
    NoneType,
    SymbolRefAttr,
    TensorType,
    f32,
    i1,
    i64,
)
from xdsl.ir import (
    Attribute,
    BlockArgument,
    Operation,
    ParametrizedAttribute,
    SSAValue,
    TypeAttribute,
)

from ..dialect import (
    AmbiguousOp,
    ApplyOp,
    BoundsAttr,
    CallOp,
    ClosureOp,
    ConstantOp,
    DictAttr,
    GraphOp,
    ListAttr,
    ListType,
    PrimitiveAttr,
    Provenance,
    PythonObjectAttr,
    RefType,
    ReturnOp,
    StrAttr,
    SymbolAttr,
    TensorAttr,
    UnknownType,
    to_python,
)
from ..dialect.dtypes import DTYPE_BY_TYPE
from ..dialect.faults import graph_of
from ..dialect.literals import SequenceAttr, Text
from ..dialect.nodes import constant_of
from ..dialect.sources import Place
from ..dialect.text import decode
from ..dialect.types import as_tensor, element_types, shape_of
from ..formats.dumps import PRINTED

_MAX_LISTED = 8
"""A tensor with more elements is shown by its checksum."""

_CLONE_MARKS = re.compile(r"^(equiv(_\d+_)?)+")
_GENERATED_NAME = re.compile(
    r"(\[(CNode|ValueNode)\]|(CNode|ValueNode|Parameter)_)?\d*(\$\w*)?"
)


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 3]}..."


def type_text(type: Attribute) -> str:
    """`F32[2, 3]`, `Ref F32[3]`, `(I64, F32[?, 2] x3)`, or `untyped`."""
    if (dtype := DTYPE_BY_TYPE.get(type)) is not None:
        return dtype.short_name
    if (tensor := as_tensor(type)) is not None:
        shape = shape_of(tensor)
        sizes = "..." if shape is None else ", ".join(map(_size_text, shape))
        text = f"{type_text(tensor.element_type)}[{sizes}]"
        if isinstance(tensor, TensorType) and isinstance(tensor.encoding, BoundsAttr):
            text += f" from {' to '.join(map(value_text, tensor.encoding.parameters))}"
        return text
    if (elements := element_types(type)) is not None:
        runs = (
            (text, len(list(run))) for text, run in groupby(map(type_text, elements))
        )
        text = ", ".join(
            f"{text} x{n}" if n > 2 else ", ".join([text] * n) for text, n in runs
        )
        return f"[{text}]" if isinstance(type, ListType) else f"({text})"
    match type:
        case RefType():
            return f"Ref {type_text(type.tensor)}"
        case UnknownType():
            return "untyped"
        case NoneType():
            return "None"
        case _:
            return _generic_text(type)


def _size_text(size: int) -> str:
    return "?" if size < 0 else str(size)


def value_text(value: Attribute) -> str:
    """A constant, much as Python writes it. Different values have different texts."""
    match value:
        case TypeAttribute():
            return type_text(value)
        case IntegerAttr() | FloatAttr():
            type, number = value.get_type(), to_python(value)
            if (dtype := DTYPE_BY_TYPE.get(type)) is not None and type != i1:
                number = _digits(number, dtype.numpy.type)
            plain = type in (i1, i64, f32)
            return str(number) if plain else f"{type_text(type)}({number})"
        case StrAttr():
            return f'"{value.data}"'
        case SymbolAttr():
            return value.data
        case PythonObjectAttr():
            return f"{value.kind.data}[{value.detail.data}]".removesuffix("[]")
        case SequenceAttr():
            text = ", ".join(map(value_text, value))
            return f"[{text}]" if isinstance(value, ListAttr) else f"({text})"
        case DictAttr():
            pairs = zip(value.keys, value.values, strict=False)
            text = ", ".join(f"{value_text(k)}: {value_text(v)}" for k, v in pairs)
            return f"{{{text}}}"
        case TensorAttr():
            return f"{type_text(value.type)}{_data_text(value)}"
        case PrimitiveAttr():
            attrs = (f"{k}={value_text(v)}" for k, v in sorted(value.attrs.items()))
            return value.prim_name + (f"[{', '.join(attrs)}]" if value.attrs else "")
        case SymbolRefAttr():
            return f"@{decode(value.root_reference.data)}"
        case _:
            return _generic_text(value)


def _digits(number: float, scalar_type: type[object]) -> str:
    """The shortest text that reads back as `number` in its own precision."""
    try:
        return str(scalar_type(number))  # pyright: ignore[reportCallIssue]
    except OverflowError:
        return str(number)


def _data_text(tensor: TensorAttr) -> str:
    if tensor.data is None:
        return ""
    array = tensor.to_numpy()
    if array is None or array.size > _MAX_LISTED:
        return f" #{zlib.crc32(tensor.data):08x}"
    return f" {{{', '.join(map(str, array.flat))}}}"


def _generic_text(attribute: Attribute) -> str:
    """The name of its kind, then whatever it holds: `Slice(1, None, None)`."""
    if not attribute.name.startswith("anf."):
        return str(attribute)
    kind = type(attribute).__name__
    kind = kind.removesuffix("Attr").removesuffix("Value")
    kind = "Type" if kind == "TypeType" else kind.removesuffix("Type")
    if isinstance(attribute, Text):
        return f"{kind}({attribute.data})"
    parts = cast(ParametrizedAttribute, attribute).parameters
    return f"{kind}({', '.join(map(value_text, parts))})" if parts else kind


def operation_name(op: Operation) -> str:
    """What a node does: `MatMul`, `resolve relu`, `call relu`, `call`."""
    if isinstance(op, CallOp):
        return f"call {_callee_name(op.operands[0])}".rstrip()
    if isinstance(op, ApplyOp | ReturnOp):
        return f"{op.primitive.prim_name} {looked_up(op)}".rstrip()
    return op.name.removeprefix("anf.")


def _callee_name(callee: SSAValue) -> str:
    match callee.owner:
        case ClosureOp() as closure:
            return decode(closure.symbol)
        case ConstantOp() as constant:
            return shorten(value_text(constant.value), 40)
        case ApplyOp() as op:
            return looked_up(op)
        case _:
            return ""


def looked_up(op: Operation) -> str:
    """The name that `op` looks up, if it is a `resolve` or a `getattr`."""
    is_lookup = isinstance(op, ApplyOp) and op.primitive.prim_name in (
        "resolve",
        "getattr",
    )
    if is_lookup and len(op.operands) > 1:
        name = constant_of(op.operands[1])
        return name.data if isinstance(name, Text) else ""
    return ""


def is_node(op: Operation) -> bool:
    """Whether a dump gives `op` a line and a number of its own."""
    return not isinstance(op, ConstantOp | ClosureOp | AmbiguousOp | ReturnOp | GraphOp)


def arguments_of(op: Operation) -> Sequence[SSAValue]:
    """What a dump prints in brackets: the operands, but for a call's callee."""
    return op.operands[1:] if isinstance(op, CallOp) else op.operands


def place_of(value: SSAValue) -> Place:
    return value if isinstance(value, BlockArgument) else cast(Operation, value.owner)


def given_name(place: Place) -> str:
    """Its debug name, unless MindSpore made that up."""
    name = _CLONE_MARKS.sub("", Provenance.of(place.location).name)
    return "" if _GENERATED_NAME.fullmatch(name) else name


class Names:
    """Calls each node and parameter `%N` or `%paraN`, as its dump did.

    What has no number there gets one that is free, so a name is unique in its graph.
    A dump may print a node only in an inner graph, marked `$(owner)`. It then has that
    graph and number, unless `in_owner` is set.
    """

    def __init__(self, *, in_owner: bool = False) -> None:
        self._in_owner = in_owner
        self._names: dict[int, str] = {}

    def graph(self, place: Place) -> str | None:
        if printed := self._printed(place):
            return printed[0]
        graph = graph_of(place)
        return None if graph is None else decode(graph.symbol)

    def short(self, place: Place) -> str:
        """`%3`, `%para1`, `return`, or the name of a graph."""
        if isinstance(place, GraphOp):
            return decode(place.symbol)
        if printed := self._printed(place):
            return printed[1]
        if id(place) not in self._names and (graph := graph_of(place)) is not None:
            self._name_all(graph)
        return self._names.get(id(place), "%?")

    def full(self, place: Place) -> str:
        """`GRAPH:%3`"""
        return f"{self.graph(place)}:{self.short(place)}"

    def label(self, place: Place) -> str:
        """`%3 = MatMul (logits)`, `%para1 (x)`, `return`, or `graph NAME`."""
        if isinstance(place, GraphOp):
            return f"graph {self.short(place)}"
        text = self.short(place)
        if isinstance(place, ReturnOp):
            return text
        if isinstance(place, Operation):
            text += f" = {operation_name(place)}"
        name = given_name(place)
        return f"{text} ({name})" if name and text != f"%{name}" else text

    def operand(self, value: SSAValue) -> str:
        """`%3`, or the constant or graph that a dump prints in its place."""
        match value.owner:
            case ConstantOp() as constant:
                return value_text(constant.value)
            case ClosureOp() as closure:
                return f"@{decode(closure.symbol)}"
            case _:
                return self.short(place_of(value))

    def _printed(self, place: Place) -> list[str] | None:
        if self._in_owner or isinstance(place, BlockArgument):
            return None
        text = Provenance.of(place.location).extra(PRINTED)
        return text.rsplit(":", 1) if text and ":" in text else None

    def _name_all(self, graph: GraphOp) -> None:
        taken: set[str] = set()
        unnamed: list[Place] = []
        captures = graph.arguments[: graph.capture_count]
        for place in (*graph.parameters, *graph.block.ops, *captures):
            name = next((n for n in _own_names(place) if n not in taken), None)
            if name is None:
                unnamed.append(place)
            else:
                self._names[id(place)] = name
                taken.add(name)
        free = (name for n in count() if (name := f"%{n}") not in taken)
        for place, name in zip(unnamed, free, strict=False):
            self._names[id(place)] = name


def _own_names(place: Place) -> Iterator[str]:
    if isinstance(place, ReturnOp):
        yield "return"
    elif (number := Provenance.of(place.location).number) is not None:
        yield f"%para{number}" if isinstance(place, BlockArgument) else f"%{number}"
    for value in (place,) if isinstance(place, BlockArgument) else place.results:
        if value.name_hint is not None:
            yield f"%{value.name_hint}"
