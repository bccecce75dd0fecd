"""`anf-upgrade`, and a trip through `.mindir`, keep what a 1.x program computes."""

import numpy as np
import pytest

from support.mlir import parse, run_passes
from support.older import PROGRAMS, older
from xdsl_anf.dialect import FaultError, PrimitiveOp, Version, version_of
from xdsl_anf.driver import load, save
from xdsl_anf.evaluator import run
from xdsl_anf.transforms.export.upgrade import is_older


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_meaning_is_kept(name, tmp_path):
    module, inputs = older(name)
    expected = run(module, inputs).arrays
    save(module, tmp_path / "m.mindir")
    for upgraded in (run_passes(module, "anf-upgrade"), load(tmp_path / "m.mindir")):
        assert version_of(upgraded) is Version.V2
        nodes = [op for op in upgraded.walk() if isinstance(op, PrimitiveOp)]
        assert not any(map(is_older, nodes))
        for old, new in zip(expected, run(upgraded, inputs).arrays, strict=True):
            np.testing.assert_array_equal(new, old, strict=True)


@pytest.mark.parametrize(
    ("node", "cause"),
    [
        ('anf.primitive "ScalarDiv"(%x, %x)', "anf-infer"),
        ('anf.constant #anf.primitive<"ScalarMod">', "passed as a value"),
    ],
)
def test_arithmetic_without_types_is_refused(node, cause):
    module = parse(f"anf.graph @main(%x) {{\n%r = {node}\nanf.return %r\n}}")
    with pytest.raises(FaultError, match=cause):
        run_passes(module, "anf-upgrade")
