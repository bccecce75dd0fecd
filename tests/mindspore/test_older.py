"""MindSpore 2.10 computes what `run` does, from a 1.x program written for it."""

import numpy as np
import pytest

from support.comparing import assert_runs_alike
from support.corpus import over_corpus
from support.models import written
from support.older import PROGRAMS, older
from support.real_mindspore import run_model
from support.running import arrays_in
from xdsl_anf.dialect import entry_of, to_attribute
from xdsl_anf.driver import load
from xdsl_anf.evaluator import run


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_of_1x(name, tmp_path):
    module, inputs = older(name)
    theirs = run_model(written(module, tmp_path), inputs).outputs
    for ours, their in zip(run(module, inputs).outputs, theirs, strict=True):
        rtol, atol = (2e-3, 1e-3) if ours.dtype == np.float16 else (1e-9, 0)
        assert their.dtype == ours.dtype
        np.testing.assert_allclose(their, ours, rtol, atol)


@over_corpus("dat/lenet_train/13_validate.dat", "dat/attention_train/13_validate.dat")
def test_a_training_step_of_1x(path, tmp_path):
    module = load(path)
    arrays, entry = arrays_in(path.parent / "inputs.npz"), entry_of(module)
    inputs = [arrays[f"arg{index}"] for index in range(len(arrays))]
    first = len(inputs) - len(entry.weights)
    entry.properties["defaults"] = to_attribute(tuple(inputs[first:]))
    assert_runs_alike(module, inputs[:first], tmp_path)
