"""A module's nodes and edges as a dump shows them, with free variables for captures."""

from collections.abc import Iterator

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, BlockArgument, Operation, SSAValue, Use

from ..dialect import (
    AmbiguousOp,
    ClosureOp,
    ConstantOp,
    DependOp,
    GraphOp,
    LoadOp,
    MakeTupleOp,
    UpdateStateOp,
    graphs_of,
    marker_of,
)
from ..dialect.constants import graphs_in
from ..dialect.names import is_node, place_of
from ..dialect.sources import Place
from ..dialect.types import is_monad
from ..transforms.analysis.free_variables import find_origins


def call_stack(module: ModuleOp) -> list[Operation]:
    """The marked nodes by their markers' numbers, so that the failing one is last."""
    marked = [op for op in module.walk() if marker_of(op) is not None]
    return sorted(marked, key=lambda op: marker_of(op) or 0)


def _ordering_nodes(module: ModuleOp) -> set[Operation]:
    """Each `UpdateState`, `Load` and `Depend`, and the tuples that they wait for."""
    found: set[Operation] = set()

    def only_waits(use: Use) -> bool:
        user = use.operation
        is_tuple = isinstance(user, MakeTupleOp)
        return user in found and (use.index > 0 or is_tuple)

    for op in module.walk(reverse=True):
        if marker_of(op) is not None:
            continue
        if isinstance(op, UpdateStateOp | LoadOp | DependOp) or (
            isinstance(op, MakeTupleOp)
            and op.result.first_use is not None
            and all(map(only_waits, op.result.uses))
        ):
            found.add(op)
    return found


class Wiring:
    """Without `state`, it leaves out monads and the nodes that only order effects."""

    def __init__(self, module: ModuleOp, *, state: bool = True) -> None:
        self.graphs = graphs_of(module)
        self._origins, _ = find_origins(module)
        self._state = state
        self._hidden: set[Operation] = set() if state else _ordering_nodes(module)
        self._passed_on: dict[SSAValue, SSAValue] = {}
        self._inside: dict[int, list[GraphOp]] = {}

    def origin(self, value: SSAValue) -> SSAValue:
        """The free variable that a capture stands for, or else `value` itself.

        A `Load` or a `Depend` that is left out stands for its first operand.
        """
        value = self._origins.get(value, value)
        chain: list[SSAValue] = []
        while value.owner in self._hidden and isinstance(
            value.owner, LoadOp | DependOp
        ):
            chain.append(value)
            value = self._passed_on.get(value, value.owner.operands[0])
            value = self._origins.get(value, value)
        self._passed_on.update(dict.fromkeys(chain, value))
        return value

    def places(self, graph: GraphOp) -> list[Place]:
        """Its parameters, nodes and return. A capture with no origin is a parameter."""
        if graph.is_declaration:
            return []
        arguments = (value for value in graph.arguments if value not in self._origins)
        nodes = (op for op in graph.block.ops if is_node(op) and op not in self._hidden)
        return [*filter(self._is_shown, arguments), *nodes, graph.return_op]

    def _is_shown(self, value: SSAValue) -> bool:
        return self._state or not (is_monad(value.type) or value.owner in self._hidden)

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
            if not self._is_shown(value):
                continue
            inner: list[SSAValue] = []
            match value.owner:
                case ConstantOp() as constant:
                    yield value, constant
                    yield from ((value, g) for g in self._graphs_in(constant.value))
                case ClosureOp() as closure:
                    yield value, (graph := self.graphs[closure.symbol])
                    pairs = zip(graph.arguments, closure.operands, strict=False)
                    inner = [bound for c, bound in pairs if c not in self._origins]
                case AmbiguousOp() as ambiguous:
                    inner = [*ambiguous.operands]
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
