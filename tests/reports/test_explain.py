# ruff: noqa: E501
import json
import os
import re
import shutil
import subprocess
import sys
import time
from importlib import import_module

import pytest

from support.command import anf
from support.corpus import CORPUS, ROOT, needs_corpus, over_corpus
from support.ir_dumps import ir_file, ir_graph
from xdsl_anf import reports
from xdsl_anf.driver import load
from xdsl_anf.reader.dat import read_dat
from xdsl_anf.reader.ir import read_ir
from xdsl_anf.reports import explain

EXAMPLE = ROOT / "examples" / "analyze_fail.ir"
LAYERS = ROOT / "examples" / "layer_error.ir"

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
    assert 'File "lib/site-packages/tools.py"' not in str(report)
    whole = explain(read_dat(FAILURE), all_frames=True)
    assert '\n  File "lib/site-packages/tools.py", line 9' in str(whole)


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
        "phase": "forward",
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


def test_a_folder_tells_how_old_its_failure_is(tmp_path):
    path = shutil.copy(EXAMPLE, tmp_path)
    os.utime(path, (time.time() - 3.5 * 86_400,) * 2)
    assert "written 3 days ago" in anf("explain", tmp_path).stderr


@pytest.mark.parametrize("has_scopes", [True, False])
def test_the_layer_and_the_layer_before_it(has_scopes):
    text = LAYERS.read_text("utf-8")
    if not has_scopes:  # As when a function calls the network.
        text = re.sub(r"#scope: .*", "#scope: (Default)", text)
    report = explain(read_ir(text))
    x, weight = report.failing.operands
    assert report.layer == report.failing.site.layer == weight.origin.layer == "body.2"
    assert (x.type, x.origin.layer) == ("F32[2, 16]", "body.1")
    assert x.origin.source == report.user_call.site.source == "return self.body(x)"


def test_all_shows_the_frames_of_libraries():
    assert "container.py" not in anf("explain", LAYERS).stdout
    assert "container.py" in anf("explain", LAYERS, "--all").stdout


def test_it_imports_no_other_report_and_no_primitive():
    program = (
        "import sys; from xdsl_anf.driver.cli import anf;"
        f"anf(['explain', {str(EXAMPLE)!r}], standalone_mode=False); print(*sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, check=True
    )
    assert b"xdsl_anf.reports.explain" in done.stdout
    assert not re.search(rb"xdsl_anf\.(evaluator|reports\.(diff|cost))", done.stdout)


def test_a_submodule_does_not_hide_the_function_of_its_name():
    for name in ("stats", "cost", "explain"):
        module = import_module(f"xdsl_anf.reports.{name}")
        assert getattr(reports, name) is getattr(module, name)
    assert all(getattr(reports, name) for name in reports.__all__)
    assert not hasattr(reports, "nothing")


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
        ("wild/01_2020-12_linux.dat", r"Conv2D.*channel"),
        ("wild/11_2023-09_windows.ir", r"dictionary has no attribute 'MODEL'"),
        ("wild/25_2023-02_macos.dat", r"index 2 is outside axis 0 of shape \[2, 8"),
        ("../faults/explain/reshape.dat", r"10 elements.*\[-1, 3\]"),
        ("wild/07_2022-10_linux_crlf.dat", r"Concat"),
        ("wild/10_2023-08_wsl.ir", r"276.*92"),
        ("wild/26_2023-05_linux_strategy.dat", r"2047.*2048"),
    ],
)
def test_inference_says_what_is_wrong(case, pattern):
    assert re.search(pattern, explain(load(CORPUS / case)).diagnosis)


@needs_corpus
@pytest.mark.parametrize(
    ("case", "pattern"),
    [
        ("dat/fail_branch_shapes/analyze_fail.dat", r"(?s)branches.*mistakes.py:19"),
        ("dat/fail_argument_count/analyze_fail.dat", r"add3.* 2 arguments"),
        ("dat/fail_inside_hypermap/analyze_fail.dat", r"last line: mistakes.py:54"),
        ("wild/08_2022-12_macos_ir_syntax.dat", r"last line: .*ops.py:418"),
        ("wild/17_2021-07_linux.dat", r"last line: .*mobilenetv1.py:51"),
        ("wild/19_2021-10_linux_aarch64.dat", r"last line: .*unet_parts.py:54"),
        ("wild/22_2022-10_linux.dat", r"last line: .*dqn.py:212"),
        ("wild/33_2026-01_windows.ir", r"No line of your own code"),
    ],
)
def test_a_file_that_holds_no_cause_gets_none(case, pattern):
    report = explain(load(CORPUS / case))
    assert report.diagnosis is None
    assert "holds no cause" in str(report)
    assert re.search(pattern, "\n".join(report.notes))


@needs_corpus
@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("layer.ir", r"In layer body.1 \(Dense\).*from layer body.0, \S*layer.py:9"),
        ("receiver.ir", r"called on: [^\n]*F32\[2, 2\]"),
        ("join.ir", r"gives: [^\n]*F16\[2, 4\].*gives: [^\n]*F32\[2, 4\]"),
        ("library_raise.ir", r"Your call.*errs.py:82.*operand 1: [^\n]*F32\[2\]"),
        ("absent_operand.dat", r"operand 2: a value that the dump does not hold"),
    ],
)
def test_what_the_user_needs_is_shown(name, pattern):
    report = explain(load(CORPUS.parent / "faults" / "explain" / name))
    assert re.search(pattern, str(report), re.DOTALL)
