"""MindSpore runs what `anf-simplify` leaves, and loads no checkpoint over a fold."""

import numpy as np
import pytest

from support import zoo
from support.comparing import assert_same, interpret
from support.corpus import needs_corpus
from support.mlir import parse, run_passes
from support.models import written
from support.real_mindspore import run_after_loading, run_job, run_model
from xdsl_anf.driver import load

PROGRAM = """
!image = tensor<1x1x3x3xf32>
!row = !anf.ref<tensor<1x1x2x4xf32>, inplace>
anf.graph @main(%x: !image, %c: tensor<i1>, %w: !anf.ref<tensor<1x1x2x2xf32>, "w">,
    %s: !anf.ref<tensor<f32>, "s">, %b: !anf.ref<tensor<f32>, "b">) attributes {
    defaults = #anf.tuple<#anf.tensor<[1.0, 2.0, 3.0, 4.0] : tensor<1x1x2x2xf32>>,
      #anf.tensor<2.0 : tensor<f32>>, #anf.tensor<5.0 : tensor<f32>>>} {
  %padded = anf.primitive "Pad"(%x) [paddings = ((0, 0), (0, 0), (0, 1), (1, 1))]
      : tensor<1x1x4x5xf32>
  %conv = anf.primitive "Conv2D"(%padded, %w) : tensor<1x1x3x4xf32>
  %scaled = anf.primitive "Mul"(%conv, %s) : tensor<1x1x3x4xf32>
  %y = anf.primitive "Neg"(%scaled) : !anf.ref<tensor<1x1x3x4xf32>, inplace>
  %rows = anf.primitive "SliceExtView"(%y) [axis = 2, start = 0, end = 3, step = 2]
      : !row
  %three = anf.constant 3
  %set = anf.primitive "InplaceMuls"(%rows, %three) : !row
  %z = anf.primitive "Neg"(%y) : tensor<1x1x3x4xf32>
  %shift = anf.closure @shift[%z, %b]
  %keep = anf.closure @keep[%z]
  %arm = anf.switch(%c, %shift, %keep)
  %result = anf.call %arm() : tensor<1x1x3x4xf32>
  anf.return %result
}
anf.graph private @shift[%z: tensor<1x1x3x4xf32>, %b: !anf.ref<tensor<f32>, "b">]() {
  %sum = anf.primitive "Add"(%z, %b) : tensor<1x1x3x4xf32>
  anf.return %sum
}
anf.graph private @keep[%z: tensor<1x1x3x4xf32>]() {
  anf.return %z
}"""
INPUTS = [np.arange(9, dtype=np.float32).reshape(1, 1, 3, 3), np.array(True)]


def test_a_checkpoint_reaches_a_frozen_weight_but_no_folded_one(tmp_path):
    expected = interpret(parse(PROGRAM), INPUTS)
    path = written(run_passes(parse(PROGRAM), "anf-simplify"), tmp_path)
    assert_same(run_model(path, INPUTS), expected)
    checkpoint = {"w": np.zeros((1, 1, 2, 2), np.float32), "b": np.array(6, np.float32)}
    not_loaded, outputs = run_job(run_after_loading, path, INPUTS, checkpoint)
    assert not_loaded == ["folded:w"]
    np.testing.assert_array_equal(outputs[0], expected.outputs[0] + 1)


@needs_corpus
@pytest.mark.parametrize("name", ["resnet18", "pit_ti", "yolov8n"])
def test_a_simplified_model_is_right(name, tmp_path):
    model = zoo.fill(name, tmp_path / name)
    path = written(run_passes(load(model), "anf-simplify"), tmp_path)
    zoo.assert_right(name, run_model(path, zoo.inputs(model).values()).outputs)
