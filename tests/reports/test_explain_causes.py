"""The causes that `explain` infers for files without error text."""

import re

import pytest

from support.corpus import over_corpus
from support.ir_dumps import ir_file, ir_graph
from xdsl_anf.dialect.names import is_node
from xdsl_anf.driver import load
from xdsl_anf.reader.ir import read_ir
from xdsl_anf.reports import explain
from xdsl_anf.reports.explain.operations import operation_of
from xdsl_anf.reports.explain.replay import Replay
from xdsl_anf.reports.explain.stack import frames_of

X, Y = "<Tensor[Float32], (2, 3)>", "<Tensor[Float16], (4, 3)>"
PARAMETERS = f"x: {X}", f"y: {Y}"


def mark(depth):
    return f"#------------------------> {depth}"


def dump(*graphs):
    return read_ir(ir_file(*graphs, parameters=PARAMETERS))


def cause(*nodes):
    """Of a failure at the last of `nodes`, in which `x` and `y` are the parameters."""
    nodes = [
        re.sub(r"\bx\b", "%para1_x", re.sub(r"\by\b", "%para2_y", node))
        for node in nodes
    ]
    lines = [f"%{i}(n{i}) = {node}" for i, node in enumerate(nodes)]
    ending = mark(0), lines[-1], f"Return(%{len(lines) - 1})"
    return explain(dump(ir_graph("main()", *lines[:-1], *ending))).diagnosis


def operator(name):
    return f"resolve(NameSpace[Ast: 'Namespace:trope'], {name})"


@pytest.mark.parametrize(
    ("pattern", "nodes"),
    [
        ("add: .*do not broadcast", ["S_Prim_add(x, y)"]),
        ("lt: .*do not broadcast", [operator("lt"), "%0(x, y)"]),
        ("inner sizes", [operator("matmul"), "%0(x, y)"]),
        ("index 2 is outside axis 0", ["S_Prim_getitem(x, I64(2))"]),
        ("index -4 is outside axis 1", ["S_Prim_getitem(x, (Ellipsis, I64(-4)))"]),
        ("too many indexes", ["S_Prim_getitem(x, (I64(0), I64(0), I64(0)))"]),
        ("no attribute 'sizee'", ['getattr(x, "sizee")']),
        ("axis 2", ['getattr(x, "permute")', "%0(I64(0), I64(2), I64(1))"]),
        ("raises ValueError: no", ['raise("ValueError", "no", "None")']),
        (
            r"6 elements.*\[-1, 5\]",
            [
                'getattr(y, "shape")',
                "S_Prim_getitem(%0, I64(0))",
                "S_Prim_add(%1, I64(1))",
                "S_Prim_negative(I64(1))",
                'getattr(x, "view")',
                "%4(%3, %2)",
            ],
        ),
    ],
)
def test_a_cause_is_found_through_python(pattern, nodes):
    assert re.search(pattern, cause(*nodes))


@pytest.mark.parametrize(
    "nodes",
    [
        ["resolve(NameSpace[SymbolStr: 'Namespace:net'], add)", "%0(x, y)"],
        ["S_Prim_getitem(y, I64(0))", "S_Prim_add(x, %0)"],
        ["S_Prim_getitem(x, (None, I64(1), None, I64(-3)))"],
        ["S_Prim_getitem(x, (y, I64(7)))"],
        ['getattr(x, "transpose")', "%0(I64(1), I64(0))"],
        ["S_Prim_unheard_of(x)", 'getattr(x, "view")', "%1(%0, I64(5))"],
    ],
)
def test_what_may_be_right_is_no_cause(nodes):
    assert cause(*nodes) is None


def loop(back_edge):
    """`for i in ...: x[i]`, whose last back edge is the frame `back_edge`."""
    main = ir_graph("main()", mark(0), "%0(r) = call @head(I64(0))", "Return(%0)")
    head = ir_graph(
        "head parent: [subgraph @main](%para3_i)",
        "%0(s) = Switch(Bool(1), @body, @body)",
        mark(back_edge + 1),
        "%1(r) = %0()",
        "Return(%1)",
    )
    body = ir_graph(
        "body parent: [subgraph @head]()",
        mark(back_edge + 2),
        "%0(v) = S_Prim_getitem(%para1_x, %para3_i)",
        "%1(j) = S_Prim_add(%para3_i, I64(1))",
        mark(back_edge),
        "%2(r) = call @head(%1)",
        "%3(d) = Depend(%2, %0)",
        "Return(%3)",
    )
    return explain(dump(main, head, body))


def test_the_marks_tell_the_round_of_a_loop():
    assert "index 2 is outside" in loop(4).diagnosis
    assert loop(6).failing.operands[1].known == "3"
    assert len(loop(6).frames) == 4


@pytest.mark.parametrize("back_edge", [2, 5, 10**9])
def test_a_round_that_fits_or_is_unknown_is_no_cause(back_edge):
    assert loop(back_edge).diagnosis is None


@over_corpus("*/fail_*/analyze_fail.*", "wild/*.dat", "wild/*.ir")
def test_no_rule_objects_to_a_node_that_mindspore_accepted(path):
    replay = Replay()
    for frame in frames_of(load(path)):
        for op in filter(is_node, () if frame.round else frame.graph.block.ops):
            value = frame.value(op.results[0])
            if not value.is_untyped and (operation := operation_of(value)):
                replay.apply(operation, frame)
