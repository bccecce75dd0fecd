"""StableHLO's own test programs, which hold their inputs and what JAX gave for them.

`make test-stablehlo` runs all of them, and `make test` one of each op.
"""

import os
import re
import tarfile
from functools import cache

import numpy as np
import pytest

from support.corpus import SHARED
from support.lowering import lowered
from xdsl_anf.evaluator import run

SUITE = SHARED / "suites" / "stablehlo-testdata.tar.xz"

TOLERANCES = {
    "bfloat16": 2e-2,
    "float16": 4e-3,
    "float32": 1e-4,
    "complex64": 1e-4,
    "float64": 1e-12,
    "complex128": 1e-12,
}
"""Relative and absolute. Integers and booleans are exact."""


@cache
def programs():
    with tarfile.open(SUITE) as archive:
        return {
            member.name.rpartition("/")[2]: archive.extractfile(member).read()
            for member in archive
            if member.name.endswith(".mlir")
        }


def chosen():
    if not SUITE.exists():
        reason = "the suite (../shared/suites) is absent"
        return [pytest.param(None, marks=pytest.mark.skip(reason=reason))]
    names = sorted(programs())
    if os.environ.get("ANF_WHOLE_SUITE"):
        return names
    by_op = {
        re.split(r"_(?:b?float|u?int|bool|complex)", name)[0]: name for name in names
    }
    return list(by_op.values())


@pytest.mark.parametrize("name", chosen())
def test_gives_its_expected_values(name):
    """The run also passes the program's own `check` calls."""
    module = lowered(programs()[name], name)
    outputs = run(module, []).outputs
    wanted = run(module, [], entry="expected").outputs
    for actual, expected in zip(outputs, wanted, strict=True):
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
        if (tolerance := TOLERANCES.get(expected.dtype.name)) is None:
            np.testing.assert_array_equal(actual, expected)
        else:
            wide = np.complex128 if expected.dtype.kind == "c" else np.float64
            actual, expected = actual.astype(wide), expected.astype(wide)
            np.testing.assert_allclose(actual, expected, tolerance, tolerance)
