# ruff: noqa: E501
"""`stats`, `dead`, `why` and `check`, and how a node is named."""

import json
import re

import pytest

from support.command import anf
from support.corpus import CORPUS, ROOT, needs_corpus
from support.ir_dumps import ir_file, ir_graph
from support.mlir import parse, run_passes, show
from xdsl_anf.driver import load
from xdsl_anf.reader.ir import read_ir
from xdsl_anf.reports import SelectionError, check, dead, draw, stats, why
from xdsl_anf.transforms.analysis.selection import find_node

PROGRAM = """
anf.graph @net.1(%x: tensor<3xf32> loc("x|1"), %w: !anf.ref<tensor<2x3xf16>> loc("w|2")) {
  %a = anf.primitive "Neg"(%x) <prim_type = 2> loc("a|1"("src/net.py":3:0))
  %b = anf.primitive "Exp"(%x) <prim_type = 2> loc("b|2"(fused["site-packages/m.py":9:0, "src/net.py":4:0]))
  %c = anf.primitive "Exp"(%b) <prim_type = 2> loc("c|3"("source:c = exp(exp(x))"("src/net.py":4:0)))
  %f = anf.closure @first.2
  %r = anf.call %f(%a, %c) loc("r|4"("src/net.py":5:0))
  anf.return %r
}
anf.graph private @first.2(%p loc("p|3"), %q loc("q|4")) {
  %s = anf.primitive "Abs"(%p) <prim_type = 2> loc("a|1"("src/other.py":3:0))
  anf.return %s
}
"""


def test_stats():
    report = stats(parse(PROGRAM))
    assert (report.graphs, report.nodes, report.inputs) == (2, 5, 1)
    assert (report.weights, report.weight_bytes) == (1, 12)
    assert next(iter(report.primitives.items())) == ("Exp", 2)


def test_dead_groups_by_the_users_line_and_agrees_with_the_pass():
    module = parse(PROGRAM)
    before = show(module)
    report = dead(module)
    assert show(module) == before
    [group] = report.groups
    assert (group.file, group.line, group.primitives) == ("src/net.py", 4, {"Exp": 2})
    assert (group.source, group.nodes) == ("c = exp(exp(x))", ("net.1:%2", "net.1:%3"))
    assert report.nodes - report.dead == stats(run_passes(module, "anf-dce")).nodes


@pytest.mark.parametrize("remark", ["", "Corresponding forward node candidate:"])
@pytest.mark.parametrize("head", ["def step(x):", "@jit"])
def test_a_trail_from_the_outermost_call_gives_the_innermost_own_line(head, remark):
    trail = [
        remark,
        f"In file net.py:20~22, 4~9/{head}/",
        "In file net.py:21, 8~14/    return net(x)/",
        "In file net.py:5~8, 4~9/def net(x):/",
        "In file net.py:7, 8~14/    y = x.abs()/",
        "In file site-packages/m.py:90~99/def abs(x):/",
        "In file site-packages/m.py:99, 4~9/    return abs_(x)/",
    ]
    comments = [f"    # {line}" for line in trail if line]
    graph = ir_graph("main()", "%0(y) = J(%para1_x)", *comments, "Return(%0)")
    live = read_ir(ir_file(graph))
    assert why(live, "y").node.line == check(live).faults[0].site.line == 7
    assert "net.py:7" in draw(live)
    unused = graph.replace("J(", "PrimFunc_Abs(").replace("(%0)", "(%para1_x)")
    assert [group.line for group in dead(read_ir(ir_file(unused))).groups] == [7]


def test_why():
    module = parse(PROGRAM)
    report = why(module, "net.1:%1")
    assert report.root == "the result of net.1"
    assert [step.node.split()[0] for step in report.chain] == [
        "%4",
        "%1",
        "%para3",
        "%1",
    ]
    assert not why(module, "c").live


def test_why_shows_free_variables_as_the_dump_does():
    report = why(load(ROOT / "examples" / "loop.dat"), "grow.1:%para2")
    assert [f"{step.graph}:{step.node}" for step in report.chain][-4:] == [
        "after.4:return",
        "loop.2:%para4 (x)",
        "body.3:%1 = Mul (x)",
        "grow.1:%para2 (rate)",
    ]


@needs_corpus
def test_a_node_that_only_an_inner_graph_prints_is_named_as_it_is_there():
    path = CORPUS / "dat" / "closure_in_branch" / "04_abstract_specialize.dat"
    site = why(load(path), "4_closure_in_branch.48:%2").node
    assert site.graph == "4_closure_in_branch.48"
    assert site.node == "%2 = call 5__tensor_add_tensor.46 (only_inside)"


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("net.1:%2", 9),
        ("net:%3", 4),
        ("fg_2:%1", 3),
        ("%4", 5),
        ("r", 5),
        ("first.2:a", 3),
        ("net.py:5", 5),
        ("src\\net.py:3", 3),
        ("m.py:9", 9),
        ("Neg", 3),
        ("first:Abs", 3),
    ],
)
def test_ways_to_name_a_node(name, line):
    assert find_node(parse(PROGRAM), name).provenance.source.line == line


@pytest.mark.parametrize(
    ("name", "count"), [("a", 2), ("%1", 2), ("net.py:4", 2), ("t.py:3", 0), ("", 0)]
)
def test_a_name_that_fits_no_node_or_several(name, count):
    module = parse(PROGRAM)
    with pytest.raises(SelectionError) as raised:
        find_node(module, name)
    names = [candidate.split()[0] for candidate in raised.value.candidates]
    assert len({find_node(module, each) for each in names}) == count


def test_a_program_without_locations_is_asked_by_its_value_names():
    module = parse(re.sub(r' loc\("(.\|\d"\)|.*)', "", PROGRAM))
    assert find_node(module, "c") is find_node(module, "%c")
    with pytest.raises(SelectionError, match="no source lines"):
        find_node(module, "net.py:4")


def test_check_points_a_failed_compilation_to_explain():
    assert "anf explain" in anf("check", ROOT / "examples/analyze_fail.ir").stderr
    assert not anf("check", ROOT / "examples/loop.dat").stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("dead", ROOT / "examples"), "no dumps of stages"),
        (("diff", ROOT / "absent"), "No such file"),
        (("draw", ROOT / "examples/loop.dat", "--nodes", 5), "needs --around"),
        (("run", "--random", ROOT / "examples/loop.dat"), "put FILE before --random"),
    ],
)
def test_wrong_usage_says_what_to_do(arguments, cause):
    result = anf(*arguments)
    assert result.exit_code == 2
    assert cause in result.stderr


def test_check_lists_every_illegal_node_with_its_line():
    assert check(parse(PROGRAM)).faults == ()
    illegal = PROGRAM.replace('"Exp"', '"Odd"').replace(
        '<prim_type = 2> loc("b', 'loc("b'
    )
    illegal = illegal.replace('"Abs"(%p) <prim_type = 2>', '"Odd"(%p)')
    assert [fault.site.line for fault in check(parse(illegal)).faults] == [9, 3]


def test_check_goes_through_every_file_and_every_malformed_op(tmp_path):
    good, bad = tmp_path / "good.mlir", tmp_path / "bad.mlir"
    good.write_text(PROGRAM)
    bad.write_text("""
    anf.graph @main(%x) {
      %a = anf.depend(%x, %x) as "Add" loc("net.py":1:0)
      %b = anf.load(%a, %a) as "Sub" loc("net.py":2:0)
      anf.return %b
    }""")
    assert anf("check", good).exit_code == 0
    result = anf("check", bad, good, "--json")
    assert result.exit_code == 1
    first, second = json.loads(result.stdout)["files"]
    assert [fault["site"]["line"] for fault in first["faults"]] == [1, 2]
    assert second["faults"] == []
    result = anf("check", tmp_path / "absent.dat", good)
    assert (result.exit_code, result.stdout) == (2, f"{good}: ok\n")
