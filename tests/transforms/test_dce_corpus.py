import json

import numpy as np
import pytest

from support.corpus import CORPUS, corpus_paths, over_corpus
from support.counting import node_count
from support.dat_dumps import dat_text
from support.mlir import run_passes, show
from support.running import assert_close
from xdsl_anf.dialect import entry_of, graphs_of, marker_of
from xdsl_anf.driver import load
from xdsl_anf.evaluator import run
from xdsl_anf.reader.dat import read_dat
from xdsl_anf.transforms.validate import find_faults


def plain(value, first_input):
    """A result as `expected.json` lists it."""
    if isinstance(value, tuple | list):
        return [plain(element, first_input) for element in value]
    if callable(value):
        result = value(*[first_input] * value.arity)
        return ["function", value.arity, plain(result, first_input)]
    return pytest.approx(float(value), rel=1e-5)


@over_corpus("dce-cases/*.dat")
@pytest.mark.parametrize("specialize", ["false", "true"])
def test_hard_cases_do_the_least_work(path, specialize):
    cases = json.loads((CORPUS / "dce-cases/expected.json").read_text())
    case = cases["cases"][path.stem]
    module = run_passes(load(path), f"anf-dce{{specialize={specialize}}}")
    inputs = [
        np.array(x, np.int32 if "i32" in str(parameter.type) else np.float32)
        for x, parameter in zip(
            cases["inputs"], entry_of(module).parameters, strict=True
        )
    ]
    work = []
    outcome = run(module, inputs, observer=lambda primitive, _: work.append(primitive))

    assert plain(outcome.value, inputs[0]) == case["result"]
    needs_copies = path.stem == "two_callers" and specialize == "false"
    assert len(work) == case["work_before" if needs_copies else "work_allowed"]
    after = dict(enumerate(inputs)) | {w.index: w.value for w in outcome.changed}
    assert_close(np.float32([*after.values()]), np.float32(case["inputs_after"]))


@over_corpus("dce/*/after.dat")
def test_leaves_no_more_nodes_than_mindspore(path):
    ours = node_count(run_passes(load(path.with_name("before.dat")), "anf-dce"))
    erased_live_code = path.parent.name.startswith("wrong_")
    theirs = node_count(load(path))
    assert ours > theirs if erased_live_code else ours <= theirs


@over_corpus(paths=corpus_paths("dat/*/*.dat", "dce/*/*.dat", "invalid/*/*.dat"))
def test_output_is_a_valid_fixpoint(path):
    module = load(path)
    was_legal = not find_faults(module)
    once = show(run_passes(module, "anf-dce"))
    assert not was_legal or not find_faults(module)
    assert show(run_passes(module, "anf-dce")) == once
    text = dat_text(module)
    assert dat_text(run_passes(read_dat(text), "anf-dce")) == text


@over_corpus("dat/*/analyze_fail.dat")
def test_a_failed_compilation_keeps_its_graphs_and_marks(path):
    def summary(module):
        marks = sorted(m for op in module.walk() if (m := marker_of(op)) is not None)
        return [
            g.symbol for g in graphs_of(module).values() if not g.is_declaration
        ], marks

    before = summary(load(path))
    assert before[1]
    assert summary(read_dat(dat_text(run_passes(load(path), "anf-dce")))) == before
