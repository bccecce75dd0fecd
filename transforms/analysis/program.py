"""A module as flat arrays, which the analyses walk many times faster than the IR.

Each value has a number. A graph's arguments come first, then one number that stands
for its result, then its nodes in order.
"""

from dataclasses import dataclass, field
from typing import Final, cast

from xdsl.dialects.builtin import IntegerAttr, ModuleOp, SymbolRefAttr, i1
from xdsl.ir import Attribute, BlockArgument, Operation, SSAValue

from ... import dialect as anf
from ...dialect.constants import graphs_in
from ...dialect.internals import operands_of
from ...dialect.literals import SequenceAttr
from ...dialect.nodes import MARKER
from ...dialect.sources import Place
from ...dialect.types import is_monad
from .effects import (
    has_effect,
    primitive_has_effect,
    unwrapped_definition,
)

# The kinds of value. They are plain integers, as an enum's members are slow to reach.
OPAQUE: Final = 0
"""Needs all its operands whole, and may give anything: a primitive, for one."""
CONSTANT: Final = 1
MERGE: Final = 2
"""Is whatever flows into it: a parameter, or a graph's result."""
TUPLE: Final = 3
READ: Final = 4
"""An element of its first operand, at the index that its second gives."""
CLOSURE: Final = 5
PARTIAL: Final = 6
CALL: Final = 7
SWITCH: Final = 8
DEPEND: Final = 9
UPDATE_STATE: Final = 10

_KINDS: dict[type[Operation], int] = {
    anf.ConstantOp: CONSTANT,
    anf.MakeTupleOp: TUPLE,
    anf.TupleGetItemOp: READ,
    anf.SwitchLayerOp: READ,
    anf.ClosureOp: CLOSURE,
    anf.PartialOp: PARTIAL,
    anf.CallOp: CALL,
    anf.SwitchOp: SWITCH,
    anf.DependOp: DEPEND,
    anf.UpdateStateOp: UPDATE_STATE,
}

_PrimitiveFacts = tuple[bool, bool, tuple[str, ...]]
"""Whether it has an effect, whether it is a view, and the graphs that it mentions."""


@dataclass(eq=False, slots=True)
class Graph:
    """A graph's numbers: arguments `start..result`, nodes `result + 1..end`."""

    op: anf.GraphOp | None
    start: int = -1
    result: int = -1
    end: int = -1
    returned: int = -1
    """The value that it returns, or -1 if it has no body."""
    effects: list[int] = field(default_factory=list[int])
    """The nodes that must run whatever their operands are, marked ones included."""
    calls: list[int] = field(default_factory=list[int])

    @property
    def arguments(self) -> range:
        return range(self.start, self.result)

    @property
    def nodes(self) -> range:
        return range(self.result + 1, self.end)


class Program:
    """The numbered form of a module. It is stale once the module changes."""

    def __init__(self, module: ModuleOp) -> None:
        self.module = module
        self.kinds: list[int] = []
        self.operands: list[tuple[int, ...]] = []
        self.places: list[Place | None] = []
        """The op or block argument behind each value, if there is one."""
        self.owners: list[Graph] = []
        self.targets: dict[int, Graph] = {}
        """The graph that each closure mentions."""
        self.states: set[int] = set()
        """The values that are plainly monads."""
        self.graphs = {s: Graph(op) for s, op in anf.graphs_of(module).items()}
        self.roots = [self.graphs[op.symbol] for op in anf.roots_of(module)]
        self._primitives: dict[int | str, _PrimitiveFacts] = {}
        self._unclosed = anf.is_unclosed(module)
        self._keywords: set[int] = set()
        for graph in self.graphs.values():
            if graph.op is not None and not graph.op.is_declaration:
                self._number(graph, graph.op)

    def op(self, value: int) -> Operation:
        return cast(Operation, self.places[value])

    def ssa_value(self, value: int) -> SSAValue:
        return SSAValue.get(cast(Place, self.places[value]))

    def type(self, value: int) -> Attribute:
        """The type of a value that a parameter or a one-result op stands behind."""
        place = self.places[value]
        if type(place) is BlockArgument:
            return place.type
        results = () if place is None else cast(Operation, place).results
        return results[0].type if results else anf.UNKNOWN

    def is_marked(self, effect: int) -> bool:
        """Whether one of a graph's `effects` is a marked node, or its marked return."""
        place = self.places[effect]
        return not isinstance(place, Operation) or MARKER in place.attributes

    def index(self, read: int) -> int | None:
        """The index of a READ, if it is a constant."""
        index = self.operands[read][1]
        if self.kinds[index] == CONSTANT:
            value = self.op(index).properties["value"]
            if isinstance(value, IntegerAttr) and value.get_type() != i1:
                return value.value.data
        return None

    def _add(self, kind: int, operands: tuple[int, ...], place: Place | None) -> int:
        self.kinds.append(kind)
        self.operands.append(operands)
        self.places.append(place)
        return len(self.kinds) - 1

    def _number(self, graph: Graph, graph_op: anf.GraphOp) -> None:
        kinds, states = self.kinds, self.states
        numbers: dict[int, int] = {}
        number_of = numbers.__getitem__
        graph.start = len(kinds)
        for argument in graph_op.arguments:
            value = numbers[id(argument)] = self._add(MERGE, (), argument)
            if is_monad(argument.type):
                states.add(value)
        graph.result = self._add(MERGE, (), None)

        *nodes, end = graph_op.ops()
        for op in nodes:
            operands = tuple(map(number_of, map(id, operands_of(op))))
            value = self._node(graph, op, operands)
            if len(op.results) == 1:
                (result,) = op.results
                numbers[id(result)] = value
                if is_monad(result.type):
                    states.add(value)
            else:
                for result in op.results:
                    numbers[id(result)] = self._add(OPAQUE, (value,), None)

        graph.returned = number_of(id(*operands_of(end)))
        if MARKER in end.attributes:
            graph.effects.append(self._add(OPAQUE, (graph.result,), None))
        graph.end = len(kinds)
        self.owners += [graph] * (graph.end - graph.start)

    def _node(self, graph: Graph, op: Operation, operands: tuple[int, ...]) -> int:
        kind = _KINDS.get(type(op), OPAQUE)
        effect, mentions = False, ()
        if type(op) is anf.PrimitiveOp:
            primitive = cast(anf.PrimitiveAttr, op.properties["prim"])
            facts = self._primitives.get(id(primitive))
            effect, depends, mentions = facts or self._primitive_facts(primitive)
            effect = effect or not self.states.isdisjoint(operands)
            effect = effect or (depends and has_effect(op))
            if primitive.label.data == "make_keyword_arg":
                self._note_keyword(op)
        elif kind == CONSTANT:
            mentions = self._constant_facts(op)
        elif kind == CALL and not self._keywords.isdisjoint(operands):
            kind, effect = OPAQUE, True
        elif kind == OPAQUE:
            effect = has_effect(op)
        elif type(op) is anf.SwitchLayerOp:
            operands = operands[::-1]
        if mentions:
            kind, operands = OPAQUE, (*operands, *map(self._mention, mentions))
        if op.attributes and MARKER in op.attributes:
            if kind == CLOSURE:
                operands += (self._mention(cast(anf.ClosureOp, op).symbol),)
            kind, effect = OPAQUE, True

        value = self._add(kind, operands, op)
        if effect:
            graph.effects.append(value)
        elif kind == CALL:
            graph.calls.append(value)
        elif kind == CLOSURE:
            self.targets[value] = self.graphs[cast(anf.ClosureOp, op).symbol]
            if operands and self._unclosed:
                # The graph stays, and only its closure says what it captures.
                graph.effects.append(value)
        elif kind == UPDATE_STATE:
            self.states.add(value)
        return value

    def _primitive_facts(self, primitive: anf.PrimitiveAttr) -> _PrimitiveFacts:
        # MLIR text gives each op a primitive of its own, but most are only a name.
        is_name = not primitive.entries.keys.data and primitive.inner is None
        key = primitive.label.data if is_name else id(primitive)
        if (facts := self._primitives.get(key)) is None:
            definition = unwrapped_definition(primitive)
            facts = self._primitives[key] = (
                primitive_has_effect(primitive),
                definition is not None
                and (definition.view or definition.writes_if is not None),
                graphs_in(primitive.entries),
            )
        self._primitives[id(primitive)] = facts
        return facts

    def _constant_facts(self, op: Operation) -> tuple[str, ...]:
        """Notes a monad or a keyword, and gives the graphs that the value mentions."""
        value = op.properties["value"]
        if isinstance(value, anf.UMonadAttr | anf.IOMonadAttr):
            self.states.add(len(self.kinds))
        elif isinstance(value, SequenceAttr | SymbolRefAttr | anf.DictAttr):
            return graphs_in(value)
        elif isinstance(value, anf.KeywordAttr):
            self._note_keyword(op)
            return graphs_in(value)
        return ()

    def _note_keyword(self, op: Operation) -> None:
        # Before inference, a keyword argument binds by its name, not by its position.
        if isinstance(op.results[0].type, anf.UnknownType):
            self._keywords.add(len(self.kinds))

    def _mention(self, symbol: str) -> int:
        """A stand-in closure for a graph that an attribute mentions."""
        if symbol not in self.graphs:
            return self._add(OPAQUE, (), None)
        value = self._add(CLOSURE, (), None)
        self.targets[value] = self.graphs[symbol]
        return value
