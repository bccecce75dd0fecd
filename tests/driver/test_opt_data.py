"""What `anf opt` does unasked, and the data that it can put into a model."""

import numpy as np
import pytest

from support.command import anf
from support.corpus import ROOT
from support.running import arrays_in, assert_close
from xdsl_anf.dialect import graphs_of
from xdsl_anf.driver import load, load_weights

EXAMPLES = ROOT / "examples"
MODEL, STEP = EXAMPLES / "digits.mindir", EXAMPLES / "digits_step.ir"
CHECKPOINT = EXAMPLES / "digits.ckpt"


def succeeds(*arguments):
    result = anf(*arguments)
    assert result.exit_code == 0, result.output
    return result


def test_a_pass_on_graphs_converts_other_dialects_first(tmp_path):
    out = tmp_path / "out.mlir"
    succeeds("opt", EXAMPLES / "newton.mlir", "-p", "anf-simplify", "-o", out)
    assert graphs_of(load(out))


def test_a_dump_that_left_the_dialect_is_printed_as_mlir():
    result = succeeds("opt", EXAMPLES / "loop.dat", "-p", "convert-anf-to-linalg")
    assert "scf.while" in result.stdout


@pytest.mark.parametrize(
    ("file", "constants"), [(MODEL, []), (STEP, ["--constant", "data0=-1"])]
)
def test_the_written_model_holds_the_data_that_was_given(file, constants, tmp_path):
    halved = {name: array / 2 for name, array in load_weights(CHECKPOINT).items()}
    del halved["global_step"]
    np.savez(tmp_path / "halved.npz", **halved)
    data = ["--weights", CHECKPOINT, "--weights", tmp_path / "halved.npz", *constants]
    np.save(
        tmp_path / "image.npy", np.linspace(0, 1, 128, dtype="f").reshape(2, 1, 8, 8)
    )
    np.save(tmp_path / "target.npy", np.eye(10, dtype="f")[[3, 7]])
    inputs = ["--inputs", tmp_path / "image.npy"]
    inputs += ["--inputs", tmp_path / "target.npy"] if file is STEP else []

    succeeds("opt", file, *data, "-o", tmp_path / "out.mindir")
    succeeds("run", file, *data, *inputs, "-o", tmp_path / "expected.npz")
    succeeds("run", tmp_path / "out.mindir", *inputs, "-o", tmp_path / "actual.npz")
    actual = arrays_in(tmp_path / "actual.npz")
    for name, array in arrays_in(tmp_path / "expected.npz").items():
        assert_close(actual[name], array, name)


def test_a_weight_of_another_shape_is_refused(tmp_path):
    np.savez(weights := tmp_path / "w.npz", **{"head.bias": np.zeros(3, "f")})
    result = anf("opt", MODEL, "--weights", weights, "-o", tmp_path / "out.mindir")
    assert result.exit_code == 1
    assert "has tensor<3xf32>, expected tensor<10xf32>" in result.stderr
    assert not (tmp_path / "out.mindir").exists()


def test_weights_without_data_are_one_error_or_one_note(tmp_path):
    result = anf("opt", STEP, "--constant", "data0=-1", "-o", tmp_path / "out.mindir")
    assert (result.exit_code, result.stderr.count("has no data")) == (1, 1)
    assert "--weights" in result.stderr
    result = succeeds(
        "opt", STEP, "--constant", "data0=-1", "-o", tmp_path / "out.onnx"
    )
    assert "takes them as inputs" in result.stderr


def test_a_failed_compilation_is_not_exported(tmp_path):
    result = anf("opt", EXAMPLES / "layer_error.ir", "-o", tmp_path / "out.onnx")
    assert (result.exit_code, len(result.stderr.splitlines())) == (1, 2)
    assert "anf explain" in result.stderr


def test_a_layer_that_adds_in_place_has_one_result():
    result = succeeds("opt", MODEL, "-p", "anf-cut{outputs=blocks},anf-simplify")
    assert result.stdout.count('"ReLU"') == 2
    assert "MatMul" not in result.stdout
