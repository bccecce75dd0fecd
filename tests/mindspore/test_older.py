"""MindSpore 2.10 computes what `run` does, from a 1.x program written for it."""

import numpy as np
import pytest

from support.models import written
from support.older import PROGRAMS, older
from support.real_mindspore import run_model
from xdsl_anf.evaluator import run


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_of_1x(name, tmp_path):
    module, inputs = older(name)
    theirs = run_model(written(module, tmp_path), inputs).outputs
    for ours, their in zip(run(module, inputs).outputs, theirs, strict=True):
        rtol, atol = (2e-3, 1e-3) if ours.dtype == np.float16 else (1e-9, 0)
        assert their.dtype == ours.dtype
        np.testing.assert_allclose(their, ours, rtol, atol)
