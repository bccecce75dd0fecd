"""Puts a program in another order that its data flow allows, as MindSpore may."""

from xdsl.ir import Operation

from xdsl_anf.dialect.module import copy_of, defined_graphs
from xdsl_anf.transforms.analysis.calls import Calls
from xdsl_anf.transforms.analysis.digraphs import postorder
from xdsl_anf.transforms.monads import add_monads
from xdsl_anf.transforms.state.erasure import erase_monads, find_states


def in_another_order(module):
    """A copy in which, of two nodes that do not need each other, the later runs first.

    That holds wherever one walk from the end of each graph can bring it about.
    """
    module = copy_of(module)
    for graph in defined_graphs(module).values():
        _reorder(graph.block)
    module.verify()
    return module


def order_every_effect(module):
    """Threads all state anew. Unlike `anf-thread-state`, it leaves dead code in."""
    graphs, calls = list(defined_graphs(module).values()), Calls(module)
    erase_monads(graphs, find_states(graphs, calls), calls)
    add_monads(module)


def _reorder(block):
    *nodes, end = block.ops
    position = {op: index for index, op in enumerate(nodes)}

    def needs(op):
        owners = {v.owner for v in op.operands if isinstance(v.owner, Operation)}
        return sorted(owners, key=position.get, reverse=True)

    for op in list(postorder(nodes[::-1], needs)):
        block.insert_op_before(block.detach_op(op), end)
