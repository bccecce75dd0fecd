"""Files that release 0.1 wrote, with no record of a version, compute what they did.

Each in `stored/` has `n / 2`, `n % 3` and a tensor's `a / 2`, in one of the three
spellings of a primitive. The results are those that 0.1 gave for the same file.
"""

from pathlib import Path

import numpy as np
import pytest

from xdsl_anf.driver import load, save
from xdsl_anf.evaluator import run

OLD = [-3, -1, [3, -3], 1e6]
NEW_SCALARS = [-3.5, 2, [3, -3], 1e6]
NEW = [-3.5, 2, [3.5, -3.5], 1e6]

FORMATS = ("mlir", "dat", "ir", "mindir")
RESULTS = {
    "typed.mlir": OLD,
    "typed.dat": OLD,
    "typed.ir": NEW_SCALARS,
    "typed.mindir": NEW_SCALARS,
    **{f"plain.{format}": NEW_SCALARS for format in FORMATS},
    **{f"operators.{format}": NEW for format in FORMATS},
}


def results(module):
    return [array.tolist() for array in run(module, [-7, np.int32([7, -7])]).outputs]


@pytest.mark.parametrize("name", RESULTS)
def test_it_keeps_its_meaning_and_passes_it_on(name, tmp_path):
    module = load(Path(__file__).with_name("stored") / name)
    assert results(module) == RESULTS[name]
    for format in FORMATS:
        save(module, copy := tmp_path / f"copy.{format}")
        assert results(load(copy)) == RESULTS[name], format
