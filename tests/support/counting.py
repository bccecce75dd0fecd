"""How much a module holds."""

from xdsl_anf.dialect import PrimitiveOp, graphs_of


def node_count(module):
    return sum(1 for graph in graphs_of(module).values() for _ in graph.nodes())


def kernel_count(module):
    """How many nodes compute something, rather than pass values or control around."""
    return sum(isinstance(op, PrimitiveOp) for op in module.walk())
