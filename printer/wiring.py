"""A module's nodes and edges as a dump shows them, with free variables for captures."""

from collections.abc import Iterator

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, BlockArgument, Operation, SSAValue

from ..dialect import AmbiguousOp, ClosureOp, ConstantOp, GraphOp, graphs_of, marker_of
from ..dialect.constants import graphs_in
from ..dialect.names import is_node, place_of
from ..dialect.sources import Place
from .origins import find_origins


def call_stack(module: ModuleOp) -> list[Operation]:
    """The marked nodes by their markers' numbers, so that the failing one is last."""
    marked = [op for op in module.walk() if marker_of(op) is not None]
    return sorted(marked, key=lambda op: marker_of(op) or 0)


class Wiring:
    def __init__(self, module: ModuleOp) -> None:
        self.graphs = graphs_of(module)
        self._origins, _ = find_origins(module)
        self._inside: dict[int, list[GraphOp]] = {}

    def origin(self, value: SSAValue) -> SSAValue:
        """The free variable that a capture stands for, or else `value` itself."""
        return self._origins.get(value, value)

    def places(self, graph: GraphOp) -> list[Place]:
        """Its parameters, nodes and return. A capture with no origin is a parameter."""
        if graph.is_declaration:
            return []
        arguments = (value for value in graph.arguments if value not in self._origins)
        return [*arguments, *filter(is_node, graph.block.ops), graph.return_op]

    def inputs(self, place: Place) -> Iterator[tuple[SSAValue, Place]]:
        """Each value that `place` uses, with its node, parameter, graph or constant.

        A constant is followed by the graphs inside it, and a graph by what its closure
        binds to captures with no origin. An ambiguous operand gives all its candidates.
        """
        if isinstance(place, BlockArgument):
            return
        pending = [*reversed(place.operands)]
        opened: set[SSAValue] = set()
        while pending:
            value = self.origin(pending.pop())
            inner: list[SSAValue] = []
            match value.owner:
                case ConstantOp() as constant:
                    yield value, constant
                    yield from ((value, g) for g in self._graphs_in(constant.value))
                case ClosureOp() as closure:
                    yield value, (graph := self.graphs[closure.symbol])
                    pairs = zip(graph.arguments, closure.operands, strict=False)
                    inner = [bound for c, bound in pairs if c not in self._origins]
                case AmbiguousOp() as doubt:
                    inner = [*doubt.operands]
                case _:
                    yield value, place_of(value)
            if inner and value not in opened:
                opened.add(value)
                pending += reversed(inner)

    def _graphs_in(self, value: Attribute) -> list[GraphOp]:
        if id(value) not in self._inside:
            graphs = map(self.graphs.get, graphs_in(value))
            self._inside[id(value)] = [graph for graph in graphs if graph is not None]
        return self._inside[id(value)]
