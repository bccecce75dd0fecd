"""The ordinary mistakes of a new user get a message that says what to do."""

import numpy as np
import pytest

from support.command import anf
from support.corpus import ROOT

EXAMPLES = ROOT / "examples"

TORCH = b"""func.func @main(%x: !torch.vtensor<[3],f32>) {
  %y = torch.aten.relu %x : !torch.vtensor<[3],f32> -> !torch.vtensor<[3],f32>
  return
}"""


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("model.mlir", b"ML\xefR\rStableHLO_v1\0", "bytecode; give its text"),
        ("model.mlirbc", b"ML\xefR\rMLIR22\0", "bytecode; give its text"),
        ("model.mlir", TORCH, 'output_type="linalg-on-tensors" or "tosa"\n'),
        ("net.ckpt", (EXAMPLES / "digits.ckpt").read_bytes(), "goes after --weights"),
    ],
    ids=["bytecode", "mlirbc", "torch", "checkpoint"],
)
def test_a_file_of_the_wrong_kind(name, content, advice, tmp_path):
    (tmp_path / name).write_bytes(content)
    result = anf("stats", tmp_path / name)
    assert result.exit_code == 1
    assert advice in result.stderr


def test_a_layer_without_quotes():
    result = anf("opt", EXAMPLES / "digits.mindir", "-p", "anf-cut{outputs=blocks.0}")
    assert result.exit_code == 2
    assert "Quote a value" in result.stderr


def test_a_dump_without_its_checkpoint():
    result = anf("run", EXAMPLES / "digits_step.ir")
    assert result.stderr.count("is missing") == 3
    assert "no data for 25 weights; give a checkpoint" in result.stderr


def test_unnamed_arrays_are_taken_in_their_order(tmp_path):
    np.savez(tmp_path / "in.npz", *np.float32([1, 3]), limit=np.float32(10))
    result = anf("run", EXAMPLES / "loop.dat", "--inputs", tmp_path / "in.npz")
    assert result.stdout == "out0: float32[] = 27.0\n"
