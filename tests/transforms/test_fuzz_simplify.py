"""The optimiser's passes against an independent evaluator, on generated programs.

`make fuzz` runs the differential test on many more.
"""

from functools import partial

import pytest

from support.differential import (
    CAUGHT,
    Subject,
    branching_programs,
    differential,
    nothing,
    share_of_avoidable_work_removed,
    snapshot,
)
from support.fuzzing import case_count
from support.mlir import run_passes
from support.programs import Features
from xdsl_anf.transforms.analysis.calls import Calls
from xdsl_anf.transforms.simplify import cse, facts, fold, inline, propagate

PASSES = ("anf-inline", "anf-fold", "anf-sink", "anf-simplify")
QUICK = 60
CASES = max(case_count(0) // 20, QUICK)
SHARDS = max(CASES // 1000, 1)


def check_pass(name, random, fuel):
    subject = Subject(random, fuel, Features(arithmetic=True))
    subject.check(run_passes(subject.module, name))
    once = snapshot(subject.module)
    assert snapshot(run_passes(subject.module, name)) == once


@pytest.mark.parametrize("shard", range(SHARDS))
@pytest.mark.parametrize("name", PASSES)
def test_same_result_same_effects_and_a_fixpoint(name, shard):
    differential(partial(check_pass, name), CASES // SHARDS, shard)


def inline_with_reversed_arguments(call, callee, rewriter, inline=inline.inline_call):
    inline(call, type(callee)(callee.graph, callee.arguments[::-1]), rewriter)


SABOTAGE = {
    "arguments are mixed up": (
        "anf-inline",
        (inline, "inline_call", inline_with_reversed_arguments),
    ),
    "operands are mixed up": (
        "anf-fold",
        (fold, "application", lambda _: lambda a, b: b - a),
    ),
    "one caller's constant is everyone's": (
        "anf-fold",
        (propagate._Constant, "__eq__", lambda *_: True),
    ),
    "effects sink": ("anf-sink", (Calls, "has_effect", nothing)),
    "a shared arm is changed": (
        "anf-sink",
        (facts.Facts, "is_only_use", lambda *_: True),
    ),
    "different primitives merge": (
        "anf-simplify",
        (cse.MergeEqualNodes, "_number", nothing),
    ),
}


@pytest.mark.parametrize("fault", SABOTAGE)
def test_the_quick_run_catches_a_broken_pass(fault, monkeypatch):
    name, change = SABOTAGE[fault]
    monkeypatch.setattr(*change)
    with pytest.raises(CAUGHT):
        differential(partial(check_pass, name), QUICK, shrink=False)


def test_removes_nearly_all_that_call_by_need_avoids():
    programs = branching_programs(min(max(case_count(0) // 200, 20), 500))
    assert share_of_avoidable_work_removed(programs, "anf-simplify") >= 0.95
