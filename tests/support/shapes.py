"""The modules of `tests/mindspore/shapes.mlir`, and the inputs that they take."""

import numpy as np
import pytest

from support.corpus import ROOT

_ALIASES = """
!v = tensor<2xf32>
!b = tensor<i1>
!w = !anf.ref<!v, "w", parameter>
"""

INPUTS = [[np.array([2, 3], np.float32), np.array(flag)] for flag in (True, False)]


def _cases():
    text = (ROOT / "tests/mindspore/shapes.mlir").read_text(encoding="utf-8")
    cases, marker, common = text.partition("// common:")
    for case in cases.split("// case: ")[1:]:
        name, _, body = case.partition("\n")
        yield pytest.param(_ALIASES + body + marker + common, id=name)


over_shapes = pytest.mark.parametrize("text", list(_cases()))
