"""The fusion of docs/writing-passes.md, and the page's tables."""

import re
import runpy

import numpy as np
import pytest

from support.corpus import ROOT
from support.mlir import context, parse, show
from xdsl_anf import dialect
from xdsl_anf.evaluator import run
from xdsl_anf.transforms.builder import Builder

EXAMPLE = ROOT / "examples" / "fold_batch_norm"
PAGE = (ROOT / "docs" / "writing-passes.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("old", "new", "is_folded"),
    [
        ("", "", True),
        ("2, 2)] :", '2, 2), pad_mode = "same"] :', True),
        ("[epsilon", "[is_training = true, epsilon", False),
        ("anf.return %y", "%r = anf.make_tuple(%y, %conv) anf.return %r", False),
    ],
)
def test_the_fusion_keeps_the_result(old, new, is_folded):
    module = parse(EXAMPLE.with_suffix(".mlir").read_text("utf-8").replace(old, new))
    inputs = [np.arange(16, dtype="f4").reshape(1, 1, 4, 4)]
    expected = run(module, inputs).outputs
    fusion = runpy.run_path(EXAMPLE.with_suffix(".py"))["FoldBatchNormPass"]
    fusion().apply(context(), module)
    module.verify()
    assert ("BatchNorm" not in show(module)) == is_folded
    np.testing.assert_allclose(run(module, inputs).outputs, expected, rtol=1e-6)


def test_the_tables_name_what_exists():
    rows = re.findall(r"(?m)^\| `(\w+Op)` \| (.*) \|$", PAGE)
    assert {name for name, _ in rows} == {op.__name__ for op in dialect.ANF.operations}
    for name, accessors in rows:
        for accessor in re.findall(r"`(\w+)(?:\(\))?`", accessors):
            assert accessor in dir(getattr(dialect, name)), (name, accessor)
    cells = re.findall(r"(?m)^\| (.*?) \|", PAGE.partition("| A `Builder`'s")[2])
    methods = re.findall(r"`(\w+)\(", " ".join(cells))
    assert methods
    assert [name for name in methods if not hasattr(Builder, name)] == []
