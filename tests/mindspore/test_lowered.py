"""MindSpore runs programs of other dialects, once they are lowered and written."""

import numpy as np
import pytest

from support.comparing import assert_gives_expected
from support.corpus import over_corpus
from support.lowering import lowered
from support.mlir import run_passes
from support.models import written
from support.real_mindspore import MindSporeError, run_model

FIBONACCI = """
func.func @main(%n: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %r:3 = scf.for %i = %zero to %n step %one
      iter_args(%a = %zero, %b = %one, %dead = %one) -> (i32, i32, i32) : i32 {
    %sum = arith.addi %a, %b : i32
    %product = arith.muli %dead, %b : i32
    scf.yield %b, %sum, %product : i32, i32, i32
  }
  return %r#0 : i32
}
"""


def test_a_loop(tmp_path):
    module = lowered(FIBONACCI)
    for passes in ("anf-validate", "anf-dce"):
        path = written(run_passes(module, passes), tmp_path)
        assert run_model(path, [np.array(10, np.int32)]).outputs == [55]


@over_corpus(
    "mlir/linalg/*/program.mlir",
    "mlir/tosa/*/program.mlir",
    "exports/linalg/*/program.mlir",
    "exports/tosa/*/program.mlir",
    *(f"mlir/core/{kind}_*/program.mlir" for kind in ("scf", "cf", "linalg", "tensor")),
)
def test_a_program_of_the_corpus(path, tmp_path):
    module = run_passes(lowered(path.read_text(encoding="utf-8")), "anf-dce")
    assert_gives_expected(written(module, tmp_path), path.parent)


def test_an_assertion_in_a_model_with_a_dynamic_batch(tmp_path):
    module = lowered("""func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
      %zero = arith.constant 0 : index
      %two = arith.constant 2 : index
      %count = tensor.dim %x, %zero : tensor<?xf32>
      %is_pair = arith.cmpi eq, %count, %two : index
      cf.assert %is_pair, "two are needed"
      %y = arith.negf %x : tensor<?xf32>
      return %y : tensor<?xf32>
    }""")
    path = written(module, tmp_path)
    assert run_model(path, [np.float32([1, 2])]).outputs[0].tolist() == [-1, -2]
    with pytest.raises(MindSporeError, match="NaN"):
        run_model(path, [np.float32([1, 2, 3])])


@over_corpus("exports/stablehlo/*/program.mlir")
def test_an_export_of_jax(path, tmp_path, request):
    if path.parent.name == "conv_grad":
        reason = "MindSpore's Tanh is off by up to 1e-4, which the gradient magnifies"
        request.applymarker(pytest.mark.xfail(reason=reason, raises=AssertionError))
    module = run_passes(lowered(path.read_text(encoding="utf-8")), "anf-dce")
    assert_gives_expected(written(module, tmp_path), path.parent)
