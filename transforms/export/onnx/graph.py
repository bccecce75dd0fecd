"""An ONNX model as plain objects, which `printer.onnx` writes out as they are."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from ....evaluator.abstract import Shape
from ....evaluator.errors import PrimitiveError
from ....evaluator.values import Array, DType


class NoOnnxFormError(PrimitiveError):
    """Raised with the reason why ONNX cannot compute exactly what a node does."""


@dataclass(eq=False)
class Value:
    """A tensor. A scalar of the program is one of rank 0."""

    dtype: DType
    shape: Shape | None = None
    """With -1 for a size that is only known at run time."""
    array: Array | None = None
    """The elements, if it is a constant."""
    node: Node | None = None
    """What computes it."""
    name: str = ""
    """A wish, until `name_all` has made it unique."""

    @property
    def sizes(self) -> Shape:
        """The shape, for a rule that needs at least the rank."""
        if self.shape is None:
            raise NoOnnxFormError("the rank of a tensor is not known")
        return self.shape

    @property
    def rank(self) -> int:
        return len(self.sizes)

    @property
    def is_static(self) -> bool:
        return self.shape is not None and -1 not in self.shape

    @property
    def is_float(self) -> bool:
        return self.dtype.kind in "fV"

    def made_by(self, operator: str) -> Node | None:
        return self.node if self.node and self.node.operator == operator else None


@dataclass(eq=False)
class Node:
    operator: str
    inputs: list[Value | None]
    """None stands for an optional input that is left out."""
    outputs: list[Value]
    attributes: dict[str, object] = field(default_factory=dict[str, object])
    name: str = ""
    is_check: bool = False
    """Whether it is there to fail, and so stays although nothing reads it."""

    @property
    def graphs(self) -> list[Graph]:
        return [x for x in self.attributes.values() if isinstance(x, Graph)]


@dataclass(eq=False)
class Graph:
    """The main graph, an arm of an `If` or the body of a `Loop`."""

    name: str
    inputs: list[Value] = field(default_factory=list[Value])
    nodes: list[Node] = field(default_factory=list[Node])
    outputs: list[Value] = field(default_factory=list[Value])

    def walk(self) -> Iterator[Node]:
        """Its nodes, each followed by those of its own graphs."""
        for node in self.nodes:
            yield node
            for graph in node.graphs:
                yield from graph.walk()


@dataclass
class Model:
    graph: Graph
    opset: int
    initializers: dict[Value, Array]
    """The constants, and the defaults of the inputs that are weights."""
