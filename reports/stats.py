"""How much a program holds."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Operation, SSAValue

from ..dialect import ApplyOp, GraphOp, RefType, entry_of, graphs_of
from ..dialect.labels import counted
from ..dialect.names import is_node
from ..dialect.weights import constant_weights
from .report import Line, Report
from .sizes import known_bytes


@dataclass(frozen=True)
class Stats(Report):
    entry: str | None
    graphs: int
    nodes: int
    """Calls and applications of primitives; no constant, parameter or return."""
    inputs: int
    weights: int
    weight_bytes: int
    """From the weights' types, so also where the file has no data."""
    primitives: dict[str, int]
    """The commonest first. Calls are counted under `call`."""

    def lines(self) -> Iterator[Line]:
        yield Line(f"entry    {self.entry or '(none)'}")
        yield Line(f"graphs   {self.graphs:,}")
        yield Line(f"nodes    {self.nodes:,}")
        yield Line(f"inputs   {self.inputs:,}")
        yield Line(f"weights  {self.weights:,} ({counted(self.weight_bytes, 'byte')})")
        if self.primitives:
            yield Line("")
        for name, count in self.primitives.items():
            yield Line(f"{count:7,}  {name}")


def stats(module: ModuleOp) -> Stats:
    """Counts the graphs, nodes, primitives and weights of `module`."""
    nodes = list(nodes_of(module))
    entry = entry_of(module)
    weights = weight_types(module)
    return Stats(
        entry=None if entry is None else entry.graph_name,
        graphs=sum(not graph.is_declaration for graph in graphs_of(module).values()),
        nodes=len(nodes),
        inputs=0 if entry is None else sum(p not in weights for p in entry.parameters),
        weights=len(weights),
        weight_bytes=known_bytes(weights.values()),
        primitives=count_primitives(nodes),
    )


def nodes_of(module: ModuleOp) -> Iterator[Operation]:
    for graph in graphs_of(module).values():
        yield from filter(is_node, graph.nodes())


def primitive_name(op: Operation) -> str:
    """`MatMul`, or `call`."""
    is_primitive = isinstance(op, ApplyOp)
    return op.primitive.prim_name if is_primitive else op.name.removeprefix("anf.")


def primitives_text(counts: dict[str, int]) -> str:
    """`Add x2, Tanh`"""
    return ", ".join(name if n == 1 else f"{name} x{n}" for name, n in counts.items())


def count_primitives(nodes: Iterable[Operation]) -> dict[str, int]:
    counts = Counter(map(primitive_name, nodes))
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def weight_types(module: ModuleOp) -> dict[SSAValue, Attribute]:
    """The entry's and the frozen ones, with their types."""
    entry = entry_of(module)
    # The copies of a frozen weight in several graphs share their data.
    frozen = {id(op.value): op.result for op, _ in constant_weights(module)}
    weights = {} if entry is None else _parameters(entry)
    return weights | {value: value.type for value in frozen.values()}


def _parameters(entry: GraphOp) -> dict[SSAValue, Attribute]:
    """A weight has a default value or, in a `.dat`, a Ref type."""
    count = len(entry.parameters) - len(entry.weights)
    inputs, others = entry.parameters[:count], entry.parameters[count:]
    weights: dict[SSAValue, Attribute] = {
        value: value.type for value in inputs if isinstance(value.type, RefType)
    }
    return weights | {
        v: data.type for v, data in zip(others, entry.weights, strict=True)
    }
