"""MindSpore runs, once we write them, graphs that its own compiler never makes."""

from support.comparing import assert_runs_alike
from support.mlir import parse, run_passes
from support.shapes import INPUTS, over_shapes


@over_shapes
def test_as_written_and_after_elimination(text, tmp_path):
    module = parse(text)
    for inputs in INPUTS:
        assert_runs_alike(module, inputs, tmp_path)
    assert_runs_alike(run_passes(module, "anf-dce"), INPUTS[0], tmp_path)
