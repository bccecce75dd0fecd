"""MindSpore runs the corpus after we have optimised or lowered it, and written it."""

import pytest

from support.command import anf
from support.comparing import assert_gives_expected, assert_same
from support.corpus import corpus_paths, over_corpus
from support.mlir import run_passes
from support.models import written
from support.real_mindspore import run_model
from support.running import case_of
from xdsl_anf.evaluator import random_inputs
from xdsl_anf.reader.mindir import read_mindir

RELOADING = [
    path
    for path in corpus_paths("mindir/*/model.mindir")
    if case_of(path.parent)["reloads"]
]


@over_corpus(paths=RELOADING)
@pytest.mark.parametrize("passes", ["anf-dce", "anf-simplify{freeze=false}"])
def test_an_optimised_model(path, passes, tmp_path):
    out = tmp_path / "out.mindir"
    assert anf("opt", path, "-p", passes, "-o", out).exit_code == 0
    assert_gives_expected(out, path.parent)


@over_corpus("wild/37_*.mindir", "wild/38_*.mindir")
def test_an_old_export_computes_what_it_did(path, tmp_path):
    module = run_passes(read_mindir(path), "anf-dce")
    inputs = list(random_inputs(module).values())
    assert_same(run_model(written(module, tmp_path), inputs), run_model(path, inputs))
