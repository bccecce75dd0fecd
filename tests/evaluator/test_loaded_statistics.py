"""A BatchNorm of 1.x moves the statistics of which it is given Loads."""

import numpy as np
import pytest

from support.mlir import parse, run_passes
from support.onnx_models import export, run_onnx
from xdsl_anf.dialect import Version, set_version
from xdsl_anf.evaluator import run

STEP = """
anf.graph @main(
  %x: tensor<2x1xf32>,
  %mean: !anf.ref<tensor<1xf32>, "mean", parameter>,
  %variance: !anf.ref<tensor<1xf32>, "variance", parameter>
) attributes {defaults = #anf.tuple<
  #anf.tensor<[1.0] : tensor<1xf32>>, #anf.tensor<[2.0] : tensor<1xf32>>
>} {
  %u = anf.constant #anf.u
  %one = anf.constant #anf.tensor<[1.0] : tensor<1xf32>>
  %m = anf.load(%mean, %u) : tensor<1xf32>
  %v = anf.load(%variance, %u) : tensor<1xf32>
  %all = anf.primitive "BatchNorm"(%x, %one, %one, %m, %v)
    [is_training = TRAINING, momentum = 0.5 : f32]
  %first = anf.constant 0 : i64
  %y = anf.tuple_getitem(%all, %first) : tensor<2x1xf32>
  %u1 = anf.update_state(%u, %m, %v) : !anf.umonad
  %r = anf.depend(%y, %u1) : tensor<2x1xf32>
  anf.return %r
}"""
INPUTS = [np.float32([[1], [5]])]


def step(training="true"):
    set_version(module := parse(STEP.replace("TRAINING", training)), Version.V1)
    return module


@pytest.mark.parametrize("passes", ["", "anf-upgrade", "anf-simplify", "anf-freeze"])
def test_training_moves_them(passes):
    module = run_passes(step(), passes) if passes else step()
    assert [weight.value.item() for weight in run(module, INPUTS).changed] == [2, 5]


def test_inference_leaves_them():
    assert not run(step("false"), INPUTS).changed


def test_an_export_moves_them(tmp_path):
    outputs = run_onnx(export(step(), tmp_path), *INPUTS)
    assert (outputs["mean.updated"], outputs["variance.updated"]) == (2, 5)
