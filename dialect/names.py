"""What to call a node, the same in pictures and in reports."""

import re
from collections.abc import Iterator, Sequence
from itertools import count
from typing import cast

from xdsl.ir import (
    BlockArgument,
    Operation,
    SSAValue,
)

from .applications import ApplyOp
from .graph import GraphOp, ReturnOp
from .labels import shorten, value_text
from .layers import Layers
from .literals import Text
from .nodes import AmbiguousOp, CallOp, ClosureOp, ConstantOp, constant_of
from .provenance import PRINTED, Provenance
from .sources import Place, graph_of
from .text import decode

_CLONE_MARKS = re.compile(r"^(equiv(_\d+_)?)+")
_GENERATED_NAME = re.compile(
    r"(\[(CNode|ValueNode)\]|(CNode|ValueNode|Parameter)_)?\d*(\$\w*)?"
)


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
        self.layers = Layers()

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
