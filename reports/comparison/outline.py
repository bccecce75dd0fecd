"""A module as numbered items, without anything that differs from run to run."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias, TypeVar, cast

from xdsl.dialects.builtin import ModuleOp, SymbolRefAttr
from xdsl.ir import Attribute, BlockArgument, Operation

from ...dialect import (
    AbsentAttr,
    ApplyOp,
    ConstantOp,
    GraphOp,
    PrimitiveAttr,
    PrimitiveOp,
    ReturnOp,
    StrAttr,
    SymbolicKeyAttr,
    entry_of,
    version_of,
)
from ...dialect.constants import leaves
from ...dialect.labels import type_text, value_text
from ...dialect.sources import Place
from ...printer.wiring import Wiring
from ...transforms.export.older_meanings import differs

Kind: TypeAlias = Literal["graph", "parameter", "node", "return"]
Facts: TypeAlias = tuple[tuple[str, str], ...]
"""What is compared of an item, by name: its primitive, each attribute, its type."""

_RUN_SPECIFIC = {
    "compile_phase",
    "debug_info",
    "forward_node_name",
    "forward_unique_id",
    "graph_id",
    "instance_name",
    "unique_id",
}
"""Attributes and flags that hold a counter, a time or a debug name."""

_ADDRESS = re.compile(
    r"\b0x[0-9a-fA-F]{6,}"  # C++ and Python objects
    r"|\b0000[0-9A-F]{12}\b"  # the same on Windows
    r"|(?<=::)[0-9]{6,}"  # the id of a cell, in its namespace
)

_NAMED_BY_NUMBER: dict[type[Attribute], str] = {
    SymbolRefAttr: "<graph>",
    SymbolicKeyAttr: "<key>",
    AbsentAttr: "<absent>",
}

_A = TypeVar("_A", bound=Attribute)
_T = TypeVar("_T")


@dataclass(eq=False, slots=True)
class Item:
    """A graph, parameter, node or return. Constants are no items, but operands."""

    place: Place
    kind: Kind
    graph: "Item | None"
    facts: Facts = ()
    inputs: "list[Item | str]" = field(default_factory=list["Item | str"])
    """Operands, with each constant as its text. A graph's: parameters, then return."""
    users: "list[tuple[Item, int]]" = field(default_factory=list[tuple["Item", int]])
    label: int = 0
    """A hash of all that it has by itself: its kind, facts and constant operands."""
    index: int = 0
    """Its place among the items of its outline."""

    @property
    def operation(self) -> object:
        """What stays the same when sizes or options change: a node's primitive."""
        return self.facts[0] if self.kind == "node" else self.kind


class Outline:
    """The items of a module, graph by graph, each graph's in the order of its body."""

    def __init__(self, module: ModuleOp) -> None:
        self.module = module
        self._version = version_of(module)
        self._by_place: dict[Place, Item] = {}
        self._memo: dict[tuple[Callable[..., object], int], object] = {}
        wiring = Wiring(module)
        for graph in wiring.graphs.values():
            self._add_graph(graph, wiring.places(graph))
        self.items = list(self._by_place.values())
        for item in self.items:
            item.inputs += (
                self._once(_constant, source.value)
                if isinstance(source, ConstantOp)
                else self._by_place[source]
                for _, source in wiring.inputs(item.place)
            )
            for position, operand in enumerate(item.inputs):
                if isinstance(operand, Item):
                    operand.users.append((item, position))
            constants = tuple(o if isinstance(o, str) else None for o in item.inputs)
            item.label = hash((item.kind, item.facts, constants))
        entry = entry_of(module)
        self.entry = None if entry is None else self._by_place[entry]

    def _add(self, place: Place, kind: Kind, graph: Item | None, facts: Facts) -> Item:
        item = self._by_place[place] = Item(place, kind, graph, facts)
        item.index = len(self._by_place)
        return item

    def _add_graph(self, graph: GraphOp, places: list[Place]) -> None:
        item = self._add(graph, "graph", None, _entries("flag", graph.flag_values))
        weights = dict(zip(graph.arguments[::-1], graph.weights[::-1], strict=False))
        for place in places:
            if isinstance(place, BlockArgument):
                facts: Facts = (("type", self._once(_type, place.type)),)
                if place in weights and weights[place].data is not None:
                    facts += (("value", value_text(weights[place])),)
                item.inputs.append(self._add(place, "parameter", item, facts))
            elif isinstance(place, ReturnOp):
                item.inputs.append(self._add(place, "return", item, ()))
            else:
                self._add(place, "node", item, self._facts(place))

    def _facts(self, op: Operation) -> Facts:
        if isinstance(op, ApplyOp):
            facts = self._once(_primitive, op.primitive)
            if isinstance(op, PrimitiveOp) and differs(op, self._version):
                facts += (("meaning", "that of MindSpore 1.x"),)
        else:
            facts = (("primitive", op.name.removeprefix("anf.")),)
        types = (self._once(_type, result.type) for result in op.results)
        return (*facts, ("type", ", ".join(types)))

    def _once(self, function: Callable[[_A], _T], attribute: _A) -> _T:
        """Readers share attributes, so a few hundred calls serve a whole module."""
        key = function, id(attribute)
        if key not in self._memo:
            self._memo[key] = function(attribute)
        return cast(_T, self._memo[key])


def _steady(text: str) -> str:
    return _ADDRESS.sub("<address>", text)


def _type(type: Attribute) -> str:
    return _steady(type_text(type))


def _constant(value: Attribute) -> str:
    """Its text, without the graphs and nodes that it names."""
    text = value_text(value)
    for leaf in leaves(value):
        if (stand_in := _NAMED_BY_NUMBER.get(type(leaf))) is not None:
            text = text.replace(value_text(leaf), stand_in, 1)
    return text if isinstance(value, StrAttr) else _steady(text)


def _primitive(primitive: PrimitiveAttr) -> Facts:
    return (
        ("primitive", primitive.prim_name),
        *_entries("attribute", primitive.attrs),
    )


def _entries(noun: str, values: Mapping[str, Attribute]) -> Facts:
    keys = sorted(values.keys() - _RUN_SPECIFIC)
    return tuple((f"{noun} {key}", _steady(value_text(values[key]))) for key in keys)
