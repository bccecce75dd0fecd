# ruff: noqa: E501
import json
import re
import shutil

import pytest

from support.command import anf
from support.corpus import CORPUS, ROOT, needs_corpus, over_corpus
from support.ir_dumps import ir_file, ir_graph
from xdsl_anf.driver import load
from xdsl_anf.reader.dat import read_dat
from xdsl_anf.reader.ir import read_ir
from xdsl_anf.reports import explain

EXAMPLE = ROOT / "examples" / "analyze_fail.ir"

FAILURE = """\
# [No.1] net.1
funcgraph fg_1(
        %para1 : Tensor(F32)[5, 6]    # x
    ) {
    %1 : Tensor(F32)[5, 6] = DoSignaturePrimitive::S-Prim-Neg{prim_type=1}(%para1)    #(Tensor(F32)[5, 6]) #scope: Default
      # In file C:\\work\\net.py(3)/    y = -x/#y
#------------------------> 4
    %2 = FuncGraph::fg_2(%1)    #(Tensor(F32)[5, 6])    # fg_2=square.2 #scope: Default
      # In file C:\\work\\net.py(4)/    return square(y)/#[CNode]1
    Primitive::Return{prim_type=1}(%2)    #(Undefined) #scope: Default
#[CNode]2
}


# [No.2] square.2
funcgraph fg_2(
        %para2 : Tensor(F32)[5, 6]    # m
    ) {
    %1 = DoSignaturePrimitive::S-Prim-MatMul{prim_type=1}(%para2, %para2)    #(Tensor(F32)[5, 6], Tensor(F32)[5, 6]) #scope: Default
      # In file lib/site-packages/tools.py(8)/    p = matmul(m, m)/#p
#------------------------> 10
    %2 = FuncGraph::fg_3(%1)    #(Undefined)    # fg_3=finish.3 #scope: Default
      # In file lib/site-packages/tools.py(9)/    return finish(p)/#[CNode]3
    Primitive::Return{prim_type=1}(%2)    #(Undefined) #scope: Default
#[CNode]4
}


# num of function graphs in stack: 2
"""


def test_a_failure_without_error_text():
    report = explain(read_dat(FAILURE))
    assert report.message is None
    assert [(frame.file, frame.line) for frame in report.frames] == [
        ("C:\\work\\net.py", 4),
        ("lib/site-packages/tools.py", 9),
    ]
    suspect = report.first_untyped
    assert suspect.site.line == 8
    assert [operand.type for operand in suspect.operands] == ["F32[5, 6]"] * 2
    assert suspect.operands[0].origin.source == "y = -x"
    assert {"5", "6"} <= set(re.findall(r"\d+", report.diagnosis))
    assert '> File "C:\\work\\net.py", line 4' in str(report)
    assert '\n  File "lib/site-packages/tools.py", line 9' in str(report)


def test_a_failed_join_shows_what_each_branch_gives():
    def branch(name, line, type):
        return ir_graph(
            f"{name}(%para{line}_y)",
            f"%0(z) = PrimFunc_Abs(%para{line}_y)",
            f"    : (<null>) -> (<Tensor[{type}], (2)>)",
            "Return(%0)",
            f"    # In file net.py:{line}/    y = {name}(x)/",
        )

    main = ir_graph(
        "main()",
        "%0(p) = Partial(@up, %para1_x)",
        "%1(s) = Switch(%para1_x, %0, @down)",
        "#------------------------> 0",
        "%2(r) = %1()",
        "Return(%2)",
    )
    text = ir_file(main, branch("up", 5, "Int32"), branch("down", 7, "Float32"))
    report = explain(read_ir(text))
    found = [(b.type, b.origin.line) for b in report.failing.branches]
    assert found == [("I32[2]", 5), ("F32[2]", 7)]
    assert "from net.py:7: y = down(x)" in str(report)


def test_json():
    report = json.loads(anf("explain", EXAMPLE, "--json").stdout)
    assert report["message"].startswith("For 'MatMul' the input dimensions")
    assert "C++" not in report["message"]
    assert report["frames"][0]["file"] is None
    assert report["frames"][-1] == {
        "graph": "classify_8",
        "node": "%2 = call matmul",
        "file": "shape_error.py",
        "line": 18,
        "source": "return self.matmul(features, self.head)",
        "layer": None,
        "phase": None,
    }


@pytest.mark.parametrize("ending", ["\r\n", "  \n", "\n\n"])
def test_line_endings_do_not_matter(ending, tmp_path):
    path = tmp_path / "analyze_fail.ir"
    path.write_bytes(
        EXAMPLE.read_text("utf-8").replace("\n", ending).encode("utf-8-sig")
    )
    assert explain(load(path)) == explain(load(EXAMPLE))


def test_without_markers_the_error_text_gives_the_frames(tmp_path):
    path = tmp_path / "analyze_fail.ir"
    path.write_text(re.sub(r"(?m)^#-+> \d+$", "", EXAMPLE.read_text("utf-8")), "utf-8")
    frames = explain(load(path)).frames
    assert [(frame.node, frame.line) for frame in frames] == [(None, 22), (None, 18)]
    assert frames[0].source == "return self.classify(features)"


def test_a_dump_that_holds_no_failure():
    report = explain(read_dat(re.sub(r"#-+> \d+\n", "", FAILURE)))
    assert report.frames == ()
    assert str(report).startswith("No failure is recorded")


def test_a_folder_is_searched(tmp_path):
    assert anf("explain", tmp_path).exit_code == 2
    (folder := tmp_path / "rank_0" / "om").mkdir(parents=True)
    shutil.copy(EXAMPLE, folder)
    (tmp_path / "examples").mkdir()
    (tmp_path / "examples" / "analyze_fail.dat").write_text(FAILURE)
    assert anf("explain", tmp_path).stdout == anf("explain", EXAMPLE).stdout


def marked_places(text):
    """The first location under each marker, by number, found without the readers."""
    places = {}
    for number, below in re.findall(r"(?m)^#-+> (\d+)\s*\n.*\n((?: +[#:].*\n)*)", text):
        match = re.search(r"In file (.+?\.py)[:(](\d+)", below)
        places[int(number)] = (match[1], int(match[2])) if match else (None, None)
    return [places[number] for number in sorted(places)]


@over_corpus("*/fail_*/analyze_fail.*", "wild/*.dat", "wild/*.ir")
def test_the_corpus(path):
    text = path.read_text("utf-8", "replace")
    traceback = re.findall(r"(?m)^# \d+ In file (.+\.py):(\d+)", text)
    expected = marked_places(text) or [(file, int(line)) for file, line in traceback]
    report = explain(load(path))
    assert [(frame.file, frame.line) for frame in report.frames] == expected
    assert (report.message is not None) == ("Caught exception" in text)
    assert ("No failure" in str(report)) == (not expected)


@needs_corpus
@pytest.mark.parametrize(
    ("case", "pattern"),
    [
        ("dat/fail_matmul_shape/analyze_fail.dat", r"\b3\b.*\b4\b"),
        ("dat/fail_gradient_shape/analyze_fail.dat", r"\b5\b.*\b4\b"),
        ("dat/fail_tuple_index/analyze_fail.dat", r"index"),
        ("dat/fail_call_tensor/analyze_fail.dat", r"F32\[2\] cannot be called"),
        ("dat/fail_branch_shapes/analyze_fail.dat", r"branches"),
        ("wild/01_2020-12_linux.dat", r"Conv2D.*channel"),
        ("dat/fail_argument_count/analyze_fail.dat", r"add3.* 2 arguments"),
        ("wild/07_2022-10_linux_crlf.dat", r"Concat"),
        ("wild/10_2023-08_wsl.ir", r"276.*92"),
        ("wild/26_2023-05_linux_strategy.dat", r"2047.*2048"),
    ],
)
def test_inference_says_what_is_wrong(case, pattern):
    assert re.search(pattern, explain(load(CORPUS / case)).diagnosis)
