"""MindSpore runs the effects of a program without monads in the order of its blocks."""

import numpy as np
import pytest

from support.mlir import parse
from support.models import written
from support.new_write import EXPECTED, INPUTS, with_new_write
from support.real_mindspore import run_model
from xdsl_anf.evaluator import run

PROGRAM = """
anf.graph @main(%x: tensor<2xf32>, %c: tensor<i1>, %w: !anf.ref<tensor<2xf32>>)
    attributes {defaults = #anf.tuple<#anf.tensor<[1.0, 2.0] : tensor<2xf32>>>} {
  %before = anf.primitive "Mul"(%w, %x) : tensor<2xf32>
  %added = anf.primitive "AssignAdd"(%w, %x) : tensor<2xf32>
  %square = anf.closure @square[%w]
  %keep = anf.closure @keep[%x]
  %arm = anf.switch(%c, %square, %keep)
  %done = anf.call %arm() : tensor<2xf32>
  %after = anf.primitive "Sub"(%w, %before) : tensor<2xf32>
  %set = anf.primitive "Assign"(%w, %x) : tensor<2xf32>
  anf.return %after
}
anf.graph private @square[%w: !anf.ref<tensor<2xf32>>]() {
  %y = anf.primitive "Mul"(%w, %w) : tensor<2xf32>
  %set = anf.primitive "Assign"(%w, %y) : tensor<2xf32>
  anf.return %y
}
anf.graph private @keep[%x: tensor<2xf32>]() {
  anf.return %x
}"""


def test_writes_and_reads_keep_their_order(tmp_path):
    module = parse(PROGRAM)
    inputs = [np.array([3, 4], "f4"), np.array(True)]
    assert run(module, inputs).value.tolist() == [13, 28]
    outcome = run_model(written(module, tmp_path), inputs)
    assert outcome.outputs[0].tolist() == [13, 28]
    assert [weight.tolist() for weight in outcome.weights.values()] == [[3, 4]]


@pytest.mark.parametrize("in_branch", [False, True])
def test_a_load_outlasts_a_write_that_the_builder_inserts(in_branch, tmp_path):
    outcome = run_model(written(with_new_write(in_branch), tmp_path), INPUTS)
    assert outcome.outputs[0].tolist() == EXPECTED
