"""A program as a dump has it: nodes that may use any graph's parameters and nodes.

A reader makes these in any order, and `assembly.assemble` turns them into a module.
Every `position` is an index into the `Source`, for errors.
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import TypeAlias

from xdsl.dialects.builtin import UNKNOWN_LOC, LocationAttr
from xdsl.ir import Attribute

from ..dialect import UNKNOWN, PrimitiveAttr, TensorAttr


@dataclass(slots=True, eq=False)
class DraftGraph:
    """A graph. One that is mentioned but has no `result` becomes a declaration."""

    name: str
    position: int = 0
    location: LocationAttr = UNKNOWN_LOC
    parameters: list[Parameter] = field(default_factory=lambda: [])
    nodes: list[DraftNode] = field(default_factory=lambda: [])
    """In the order to keep, as far as their operands allow. Unused ones are kept."""
    result: DraftNode | None = None
    """The return: a `DraftNode` of one operand that is not in `nodes`."""
    flags: dict[str, object] = field(default_factory=lambda: {})
    weights: list[TensorAttr] = field(default_factory=lambda: [])
    """A tensor for each of the last parameters."""
    order: str | None = None
    attributes: dict[str, Attribute] = field(default_factory=lambda: {})

    def statements(self) -> list[DraftNode]:
        """The nodes and the return."""
        return [] if self.result is None else [*self.nodes, self.result]

    def clear(self) -> None:
        """Breaks its cycles, so that what it holds is freed without a collection."""
        self.parameters.clear()
        self.nodes.clear()
        self.result = None


@dataclass(slots=True, eq=False)
class Parameter:
    """The reader also appends it to `graph.parameters`."""

    graph: DraftGraph
    type: Attribute = UNKNOWN
    location: LocationAttr = UNKNOWN_LOC
    name: str = ""
    """For messages, and as the SSA name if it can be one."""


@dataclass(slots=True, eq=False)
class DraftNode:
    """One application. The reader also appends it to `graph.nodes`."""

    graph: DraftGraph
    primitive: PrimitiveAttr | str | None
    """None for a call, whose first operand is then the callee. A string is the
    reference of an `anf.ambiguous` that the text spells out as a node."""
    operands: list[Operand]
    type: Attribute = UNKNOWN
    location: LocationAttr = UNKNOWN_LOC
    position: int = 0
    attributes: dict[str, Attribute] | None = None


@dataclass(slots=True, eq=False)
class Constant:
    """All uses of one `Constant` in a graph share an op, if its value is exact."""

    value: Attribute
    type: Attribute = UNKNOWN


@dataclass(slots=True, eq=False)
class Mention:
    """A graph as a value. All uses of one `Mention` object in a graph share an op."""

    graph: DraftGraph
    type: Attribute = UNKNOWN


@dataclass(slots=True, eq=False)
class Reference:
    """An operand by name, to be looked up in `assemble`'s `names` once all is read."""

    key: Hashable
    text: str
    """As the dump spells it, for the error if it is undefined."""
    position: int


@dataclass(slots=True, eq=False)
class Ambiguous:
    """An operand that is one of several values. It becomes an `anf.ambiguous`.

    A candidate that is itself computed from this operand is ruled out. If that leaves
    one, the operand is that one.
    """

    text: str
    candidates: list[Parameter | DraftNode]
    type: Attribute = UNKNOWN
    position: int = 0
    certain: bool = True
    """Whether what it means is surely still among the candidates."""


Owned: TypeAlias = Parameter | DraftNode
"""What belongs to one graph, so that any other must capture it."""
Operand: TypeAlias = Owned | Constant | Mention | Reference | Ambiguous
