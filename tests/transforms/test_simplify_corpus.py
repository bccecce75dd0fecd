"""`anf-simplify` on real compiler output. `make test-simplify` runs every file."""

import os

from support.corpus import over_corpus
from support.differential import snapshot
from support.mlir import run_passes
from support.running import case_of, check_case, runnable_files
from xdsl_anf.driver import load
from xdsl_anf.reports.stats import stats
from xdsl_anf.transforms.validate import find_faults


def sample(paths, every):
    return paths if os.environ.get("ANF_WHOLE_SUITE") else paths[::every]


def validate_stage(path):
    """MindSpore's own result for an early stage, if the case has one that runs."""
    if "abstract_specialize" not in path.name and "type_inference" not in path.name:
        return None
    names = (n for n in case_of(path.parent)["runnable"] if "validate" in n)
    return next((path.with_name(n) for n in names if n.endswith(path.suffix)), None)


RUNNABLE = runnable_files("*/*")
EARLY = [path for path in RUNNABLE if validate_stage(path)]


def simplified_and_checked(path):
    module = load(path)
    was_legal = not find_faults(module)
    check_case(run_passes(module, "anf-simplify"), path.parent)
    assert not was_legal or not find_faults(module)
    once = snapshot(module)
    assert snapshot(run_passes(module, "anf-simplify")) == once
    return module


@over_corpus(paths=sample(EARLY, 5))
def test_an_early_stage_gets_as_small_as_mindspore_makes_it(path):
    ours, theirs = simplified_and_checked(path), load(validate_stage(path))
    assert stats(ours).nodes <= stats(theirs).nodes


@over_corpus(paths=sample([path for path in RUNNABLE if path not in EARLY], 15))
def test_the_same_results_and_changed_weights(path):
    simplified_and_checked(path)
