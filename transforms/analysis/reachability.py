"""Which graphs a program's roots mention, directly or not."""

from collections.abc import Iterator

from xdsl.dialects.builtin import ModuleOp, SymbolRefAttr
from xdsl.ir import Attribute

from ... import dialect as anf
from ...dialect.constants import leaves


def graphs_in(value: Attribute) -> tuple[str, ...]:
    """The symbols of the graphs inside a constant."""
    return tuple(
        leaf.root_reference.data
        for leaf in leaves(value)
        if isinstance(leaf, SymbolRefAttr)
    )


def reachable_graphs(module: ModuleOp) -> list[anf.GraphOp]:
    """Those that have a body, in the module's order."""
    graphs = {s: g for s, g in anf.graphs_of(module).items() if not g.is_declaration}
    pending = [root.symbol for root in anf.roots_of(module)]
    reached: set[str] = set()
    while pending:
        if (symbol := pending.pop()) in graphs and symbol not in reached:
            reached.add(symbol)
            pending += _mentions(graphs[symbol])
    return [graph for symbol, graph in graphs.items() if symbol in reached]


def _mentions(graph: anf.GraphOp) -> Iterator[str]:
    for op in graph.block.ops:
        if type(op) is anf.ClosureOp:
            yield op.symbol
        elif type(op) is anf.ConstantOp:
            yield from graphs_in(op.value)
