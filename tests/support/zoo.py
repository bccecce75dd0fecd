"""The third-party models beside the corpus, whose weights are made when asked for."""

import json
import runpy
from functools import cache

import numpy as np
import pytest

from support.corpus import SHARED

ZOO = SHARED / "zoo"
NAMES = sorted(path.parent.name for path in ZOO.glob("*/case.json"))

_ILL_CONDITIONED = pytest.mark.xfail(
    raises=AssertionError,
    strict=False,
    reason="its softmax has logits near 8,000: with the input changed in its last bit,"
    " MindSpore itself is 3 times the tolerance away from the expected result",
)


def exported(names=NAMES):
    """The parameters of a test that runs each of these models in another runtime."""
    return [
        pytest.param(name, marks=_ILL_CONDITIONED if name == "visformer_tiny" else ())
        for name in names
    ]


@cache
def _fill():
    return runpy.run_path(str(ZOO / "fill.py"))["fill"]


def fill(name, folder):
    """Writes the whole model and its inputs into `folder`, and gives its path."""
    return _fill()(ZOO / name, folder)


def case(name):
    return json.loads((ZOO / name / "case.json").read_text())


def inputs(model):
    """Those that `fill` wrote beside `model`."""
    with np.load(model.parent / "inputs.npz") as archive:
        return dict(archive)


def assert_right(name, outputs):
    """`outputs` are what MindSpore computed, within the case's tolerance."""
    tolerance = {key: case(name)[key] for key in ("rtol", "atol")}
    with np.load(ZOO / name / "expected.npz") as expected:
        assert len(outputs) == len(expected)
        for index, output in enumerate(outputs):
            wanted = expected[f"out{index}"]
            np.testing.assert_allclose(output, wanted, **tolerance)
