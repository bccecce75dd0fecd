"""Where the plainest ONNX model would compute something else than the program."""

import numpy as np
import pytest
from onnxruntime.capi.onnxruntime_pybind11_state import InvalidArgument

from support.mlir import parse, run_passes
from support.onnx_models import export, operators_of, run_onnx

CHOICE = """anf.graph @main(%i: tensor<i32>, %x: tensor<f32>, %y: tensor<f32>) {
  %t = anf.make_tuple(%x, %y)
  %r = anf.switch_layer(%i, %t) : tensor<f32>
  anf.return %r
}"""
POOL = """func.func @main(%x: tensor<1x1x2x10xf32>) -> tensor<1x1x1x5xf32> {
  %low = arith.constant dense<-1.0e9> : tensor<1x1x1x5xf32>
  %window = tensor.empty() : tensor<2x2xf32>
  %y = linalg.pooling_nchw_max
    {dilations = dense<1> : vector<2xi64>, strides = dense<2> : vector<2xi64>}
    ins(%x, %window : tensor<1x1x2x10xf32>, tensor<2x2xf32>)
    outs(%low : tensor<1x1x1x5xf32>) -> tensor<1x1x1x5xf32>
  return %y : tensor<1x1x1x5xf32>
}"""


def test_a_choice_out_of_range_stops_the_run(tmp_path):
    path, options = export(parse(CHOICE), tmp_path), np.float32([5, 7])
    for index in range(-2, 2):
        assert run_onnx(path, np.int32(index), *options)["out0"] == options[index]
    for index in (-3, 2):
        with pytest.raises(InvalidArgument, match="Assert"):
            run_onnx(path, np.int32(index), *options)


def test_a_lowered_pool_gives_a_nan_from_any_place(tmp_path):
    x = np.ones((1, 1, 2, 10), np.float32)
    x[0, 0, [0, 0, 1, 1], [0, 3, 4, 7]] = np.nan
    path = export(run_passes(parse(POOL), "convert-to-anf"), tmp_path)
    assert "MaxPool" in operators_of(path)
    np.testing.assert_array_equal(run_onnx(path, x)["out0"].ravel(), [np.nan] * 4 + [1])
