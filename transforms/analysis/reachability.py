"""Which graphs a program's roots mention, directly or not."""

from collections.abc import Iterator

from xdsl.dialects.builtin import ModuleOp

from ... import dialect as anf
from ...dialect.constants import graphs_in
from ...dialect.module import defined_graphs


def reachable_graphs(module: ModuleOp) -> list[anf.GraphOp]:
    """Those that have a body, in the module's order."""
    graphs = defined_graphs(module)
    pending = [root.symbol for root in anf.roots_of(module)]
    reached: set[str] = set()
    while pending:
        if (symbol := pending.pop()) in graphs and symbol not in reached:
            reached.add(symbol)
            pending += graphs_mentioned(graphs[symbol])
    return [graph for symbol, graph in graphs.items() if symbol in reached]


def graphs_mentioned(graph: anf.GraphOp) -> Iterator[str]:
    """The symbols that its closures and constants name."""
    for op in graph.ops():
        if type(op) is anf.ClosureOp:
            yield op.symbol
        elif type(op) is anf.ConstantOp:
            yield from graphs_in(op.value)
