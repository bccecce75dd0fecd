"""Ambiguous operands and repeated names, from drafts to a module."""

import pytest

from xdsl_anf.dialect import AmbiguousOp, PrimitiveAttr, PrimitiveOp, graphs_of
from xdsl_anf.reader.assembly import assemble
from xdsl_anf.reader.drafts import Ambiguous, DraftGraph, DraftNode, Mention
from xdsl_anf.reader.source import ReadError, Source

SOURCE = Source("net.ir", "text")


def add(graph, name, *operands):
    graph.nodes.append(DraftNode(graph, PrimitiveAttr(name), list(operands)))
    return graph.nodes[-1]


def candidates_left(choose):
    """The names of what an inner graph may mean, of nodes A, B and Later."""
    outer, inner = DraftGraph("outer"), DraftGraph("inner")
    nodes = {name: add(outer, name) for name in "AB"}
    nodes["Later"] = add(outer, "Later", Mention(inner))
    outer.result = DraftNode(outer, None, [nodes["Later"]])
    inner.result = DraftNode(
        inner, None, [Ambiguous("x", [nodes[name] for name in choose])]
    )
    module = assemble(SOURCE, [outer, inner])
    module.verify()
    closure = graphs_of(module)["outer"].return_op.value.owner.operands[0].owner
    is_doubtful = any(isinstance(op, AmbiguousOp) for op in module.walk())
    return [value.owner.primitive.prim_name for value in closure.operands], is_doubtful


def test_a_candidate_computed_from_the_reference_is_ruled_out():
    assert candidates_left(["A", "B"]) == (["A", "B"], True)
    assert candidates_left(["A", "Later", "B"]) == (["A", "B"], True)
    assert candidates_left(["Later", "B"]) == (["B"], False)
    with pytest.raises(ReadError, match="all that x can mean is computed from it"):
        candidates_left(["Later"])


def test_each_doubt_of_a_long_chain_is_settled():
    outer = DraftGraph("outer")
    graphs, last = [outer], add(outer, "First")
    for number in range(3000):
        graphs.append(inner := DraftGraph(f"inner{number}"))
        earlier, last = last, add(outer, "Next", last, Mention(inner))
        inner.result = DraftNode(inner, None, [Ambiguous("x", [earlier, last])])
    outer.result = DraftNode(outer, None, [last])
    _, *steps = (
        op for op in assemble(SOURCE, graphs).walk() if type(op) is PrimitiveOp
    )
    assert len(steps) == 3000
    for step in steps:
        earlier, closure = step.operands
        assert list(closure.owner.operands) == [earlier]


def test_graphs_of_one_name_get_symbols_of_their_own():
    graphs = [DraftGraph("f"), DraftGraph("f"), DraftGraph("f~2")]
    for graph in graphs:
        graph.result = DraftNode(graph, None, [Mention(graphs[1])])
    found = graphs_of(assemble(SOURCE, graphs))
    assert {symbol: graph.graph_name for symbol, graph in found.items()} == {
        "f": "f",
        "f~3": "f",
        "f~2": "f~2",
    }
