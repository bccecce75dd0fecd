import re

import numpy as np
import pytest

from support.command import anf
from support.corpus import CORPUS, ROOT, needs_corpus
from xdsl_anf.driver import load, save
from xdsl_anf.driver.arrays import load_arrays
from xdsl_anf.reports import diff, stats

LOOP = ROOT / "examples" / "loop.dat"

ACCUMULATE = """
anf.graph @main(%x: tensor<2xf32>, %w: !anf.ref<tensor<2xf32>, "file">)
    attributes {defaults = #anf.tuple<#anf.tensor<[1.0, 2.0] : tensor<2xf32>>>} {
  %u = anf.constant #anf.u
  %a = anf.primitive "AssignAdd"(%w, %x, %u) : tensor<2xf32>
  %after = anf.update_state(%u, %a) : !anf.umonad
  %r = anf.depend(%x, %after) : tensor<2xf32>
  anf.return %r
}
"""


@pytest.fixture
def run(tmp_path):
    """Runs a program on some arrays, and gives the result and the saved arrays."""

    def run(*options, program=ACCUMULATE, **arrays):
        (tmp_path / "p.mlir").write_text(program)
        np.savez(tmp_path / "in.npz", **arrays)
        out = tmp_path / "out.npz"
        files = tmp_path / "p.mlir", "--inputs", tmp_path / "in.npz", "--output", out
        result = anf("run", *files, *options)
        saved = load_arrays(out) if out.exists() else {}
        return result, {name: array.tolist() for name, array in saved.items()}

    return run


def test_a_weight_of_the_model_is_saved_under_its_key(run):
    _, saved = run(arg0=np.float32([10, 20]))
    assert saved == {"out0": [10, 20], "file": [11, 22]}


def test_a_given_weight_is_saved_by_its_position(run):
    _, saved = run(arg0=np.float32([10, 20]), arg1=np.float32([5, 5]))
    assert saved == {"out0": [10, 20], "after1": [15, 25]}


def test_inputs_may_have_their_parameters_names(run):
    _, saved = run(x=np.float32([10, 20]), w=np.float32([5, 5]))
    assert saved == {"out0": [10, 20], "after1": [15, 25]}


def test_a_large_changed_weight_is_named_and_not_printed(tmp_path):
    program = re.sub(r"attributes \{.*?\}", "", ACCUMULATE).replace("2xf32", "9xf32")
    (path := tmp_path / "p.mlir").write_text(program)
    lines = anf("run", path, "--random").stdout.splitlines()
    assert lines[0].startswith("out0: float32[9] = [")
    assert lines[-1] == "after1: float32[9] changed; --output saves it"


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        (dict.fromkeys(["arg0", "x"], np.float32([1, 2])), "unexpected input x"),
        ({}, "arg0 (x) is missing"),
        ({"arg0": np.zeros(3, np.float32)}, "[3]"),
        ({"arg0": np.array([{}, {}])}, "not an .npz file of plain arrays"),
    ],
)
def test_unfit_inputs_are_named(run, arrays, cause):
    result, saved = run(**arrays)
    assert (result.exit_code, saved) == (1, {})
    assert cause in result.stderr


def test_random_inputs_follow_the_seed(run):
    default, zero, seven = (run("--random", *seed)[1] for seed in ((), ("0",), ("7",)))
    assert default == zero != seven


def test_max_steps(run):
    endless = """anf.graph @main() {
      %f = anf.closure @main
      %r = anf.call %f()
      anf.return %r
    }"""
    result, _ = run("--max-steps", "50", program=endless)
    assert result.exit_code == 1
    assert "50 steps" in result.stderr


def test_other_dialects_are_lowered_first(run):
    program = """func.func @main(%x: i32) -> i32 {
      %y = arith.muli %x, %x : i32
      func.return %y : i32
    }"""
    assert run(program=program, arg0=np.int32(7))[1] == {"out0": 49}


@needs_corpus
@pytest.mark.parametrize(
    "file", ["mindir/effect_assign/model.mindir", "dat/effect_assign/13_validate.dat"]
)
def test_the_keys_are_those_of_the_corpus(file, tmp_path):
    case, out = (CORPUS / file).parent, tmp_path / "out.npz"
    anf("run", CORPUS / file, "--inputs", case / "inputs.npz", "--output", out)
    files = (path for path in case.glob("*.npz") if path.name != "inputs.npz")
    expected = {k: v for path in files for k, v in load_arrays(path).items()}
    saved = load_arrays(out)
    assert saved.keys() == expected.keys()
    for key, array in expected.items():
        np.testing.assert_allclose(saved[key], array, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("format", ["dat", "ir", "mindir", "mlir"])
def test_opt_writes_by_extension_and_load_knows_the_content(format, tmp_path):
    out = tmp_path / f"out.{format}"
    assert anf("opt", LOOP, "-p", "anf-dce", "-o", out).exit_code == 0
    written = load(out)
    assert 0 < stats(written).nodes < stats(load(LOOP)).nodes
    assert diff(written, load(out.rename(tmp_path / "unmarked"))).same


def test_mlir_files_keep_source_lines(tmp_path):
    save(load(LOOP), out := tmp_path / "loop.mlir")
    assert anf("dead", out).stdout == anf("dead", LOOP).stdout


def test_opt_prints_in_the_format_that_it_read():
    assert "funcgraph" in anf("opt", LOOP).stdout
    assert "subgraph @" in anf("opt", LOOP, "--to", "ir").stdout


def test_a_failing_pass_leaves_the_output_alone(tmp_path):
    (out := tmp_path / "out.ir").write_text("precious")
    failed = ROOT / "examples" / "analyze_fail.ir"
    result = anf("opt", failed, "-p", "anf-validate", "-o", out)
    assert (result.exit_code, out.read_text()) == (1, "precious")
    assert "shape_error.py:18" in result.stderr
