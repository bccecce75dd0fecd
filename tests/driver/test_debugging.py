"""`anf run` with checkpoints, `.npy` inputs, kept nodes, seeds and folders."""

import json
import zlib

import numpy as np
import pytest
from safetensors.numpy import save_file

from support.command import anf
from support.corpus import CORPUS, needs_corpus
from support.mlir import parse
from xdsl_anf.dialect.weights import add_frozen_names
from xdsl_anf.driver import load_weights, save
from xdsl_anf.driver.arrays import load_arrays
from xdsl_anf.formats.mindir.schema import CheckpointProto

STEP = """
anf.graph @main(%x: tensor<2xf32>, %w: !anf.ref<tensor<2xf32>, "fc.weight">) {
  %u = anf.constant #anf.u
  %n = anf.primitive "Neg"(%x) : tensor<2xf32>
  %a = anf.primitive "AssignAdd"(%w, %n, %u) : tensor<2xf32>
  %after = anf.update_state(%u, %a) : !anf.umonad
  %r = anf.depend(%x, %after) : tensor<2xf32>
  anf.return %r
}
"""
WEIGHTS = {"fc.weight": np.float32([10, 20]), "unused": np.float32([0])}


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "step.mlir").write_text(STEP)
    np.save("x.npy", np.float32([1, 2]))


def saved(*arguments):
    result = anf("run", *arguments, "-o", "out.npz")
    assert result.exit_code == 0, result.stderr
    return {name: array.tolist() for name, array in load_arrays("out.npz").items()}


def ckpt(*entries, crc=False):
    message = CheckpointProto()
    for tag, dims, type, content in entries:
        tensor = {"dims": dims, "tensor_type": type, "tensor_content": content}
        message.value.add(tag=tag, tensor=tensor)
    content = message.SerializeToString()
    return content + (b"crc_num" + zlib.crc32(content).to_bytes(10) if crc else b"")


@pytest.mark.parametrize("file", ["w.npz", "w.safetensors", "w.ckpt"])
def test_weights_are_loaded_and_saved_by_name(file, tmp_path):
    np.savez("w.npz", **WEIGHTS)
    save_file(WEIGHTS, "w.safetensors")
    entry = b"fc.weight", [2], b"Float32", WEIGHTS["fc.weight"].tobytes()
    (tmp_path / "w.ckpt").write_bytes(ckpt(entry))
    arrays = saved("step.mlir", "--inputs", "x.npy", "--weights", file)
    assert arrays == {"out0": [1, 2], "fc.weight": [9, 18]}


def test_a_ckpt_with_slices_scalars_strings_and_a_checksum(tmp_path):
    content = ckpt(
        (b"w", [2, 1], b"Int8", b"\1"),
        (b"w", [2, 1], b"Int8", b"\2"),
        (b"step", [0], b"Int8", b"\7"),
        (b"note", [], b"str", b"a\0\0\0"),
        crc=True,
    )
    (tmp_path / "w.ckpt").write_bytes(content)
    loaded = {name: array.tolist() for name, array in load_weights("w.ckpt").items()}
    assert loaded == {"w": [[1], [2]], "step": 7}
    for damaged in (content.replace(b"\7", b"\6"), content[:9], b""):
        (tmp_path / "w.ckpt").write_bytes(damaged)
        result = anf("run", "step.mlir", "--weights", "w.ckpt")
        assert result.exit_code == 1
        assert "w.ckpt" in result.stderr
        assert "checkpoint" in result.stderr


def test_a_checkpoint_of_another_model_is_refused():
    np.savez("w.npz", other=np.float32([1, 2]))
    result = anf("run", "step.mlir", "--random", "--weights", "w.npz")
    assert result.exit_code == 1
    assert "none of the model's weights" in result.stderr


def test_a_checkpoint_over_a_folded_weight_is_refused():
    add_frozen_names(module := parse(STEP), ["unused"])
    save(module, "frozen.mlir")
    np.savez("w.npz", **WEIGHTS)
    result = anf("run", "frozen.mlir", "--random", "--weights", "w.npz")
    assert result.exit_code == 1
    assert "unused: folded" in result.stderr


def test_named_npy_inputs_and_kept_nodes():
    arrays = saved("step.mlir", "--inputs=w=x.npy", "--inputs=x=x.npy", "--keep=Neg")
    assert arrays == {"out0": [1, 2], "after1": [0, 0], "main:%n": [-1, -2]}


def test_the_output_cannot_replace_a_model(tmp_path):
    assert anf("run", "step.mlir", "--random", "-o", "step.mlir").exit_code == 2
    assert (tmp_path / "step.mlir").read_text() == STEP


@pytest.mark.parametrize(
    "program",
    [
        """func.func @a(%x: tensor<2xf32>) -> tensor<2xf32> {
          return %x : tensor<2xf32>
        }
        func.func @b(%x: tensor<2xf32>) -> tensor<2xf32> {
          %y = arith.negf %x : tensor<2xf32>
          return %y : tensor<2xf32>
        }""",
        """anf.graph @main(%x) { anf.return %x }
        anf.graph private @b(%x) {
          %y = anf.primitive "Neg"(%x)
          anf.return %y
        }""",
    ],
)
def test_the_entry_can_be_chosen(program, tmp_path):
    (tmp_path / "two.mlir").write_text(program)
    assert saved("two.mlir", "--inputs", "x.npy", "--entry", "b") == {"out0": [-1, -2]}


def test_random_numbers_follow_the_seed_and_are_said_not_to_be_mindspores(tmp_path):
    (tmp_path / "r.mlir").write_text("""anf.graph @main() {
      %shape = anf.constant (3)
      %r = anf.primitive "StandardNormal"(%shape)
      anf.return %r
    }""")
    assert saved("r.mlir") == saved("r.mlir", "--seed=0") != saved("r.mlir", "--seed=1")
    assert "MindSpore draws others" in anf("run", "r.mlir").stderr
    assert not anf("run", "step.mlir", "--random").stderr


def test_json_has_strings_and_spells_out_nan(tmp_path):
    (tmp_path / "s.mlir").write_text("""anf.graph @main() {
      %r = anf.constant (
        #anf.tensor<"0x61000000620000006300000000000000" : tensor<2x!anf.string>>,
        #anf.tensor<"0x0000c07f" : tensor<f32>>)
      anf.return %r
    }""")
    arrays = json.loads(anf("run", "s.mlir", "--json").stdout)["arrays"]
    assert [array["values"] for array in arrays] == [["ab", "c"], "nan"]


def test_a_folder_stands_for_its_last_final_stage(tmp_path):
    for name in ("00_parse_0000", "21_validate_0001", "00_parse_0004"):
        (tmp_path / f"{name}.ir").write_text("broken")
    save(parse(STEP), "21_validate_0003.ir")
    for command in ("stats", "check", "dead", "opt"):
        result = anf(command, ".")
        assert result.exit_code == 0, result.stderr
        assert "Found 21_validate_0003.ir" in result.stderr


@needs_corpus
@pytest.mark.parametrize("name", ["convnet", "convnet_dropout", "gpt_mixed_precision"])
def test_training_steps_run_from_their_checkpoints(name):
    case = CORPUS / "training" / name
    data = "--inputs", case / "inputs.npz", "--weights", case / "weights.ckpt"
    ones = ["--constant", "data0=1"] if name.startswith("gpt") else []
    arrays = saved(case, *data, *ones)
    expected = load_arrays(case / "after.npz")
    after = load_weights(case / "weights.ckpt") | arrays | {"loss": arrays["out0"]}
    assert expected.keys() <= after.keys()
    assert arrays["out0"] == pytest.approx(expected["loss"], rel=0.2)
    for key, array in expected.items() if name == "convnet" else ():
        np.testing.assert_allclose(after[key], array, rtol=1e-4, atol=1e-5)
