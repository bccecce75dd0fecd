"""The eliminator against an independent evaluator, on generated programs.

`make fuzz` runs the differential test on many more.
"""

from operator import le
from random import Random

import pytest
from xdsl.pattern_rewriter import GreedyRewritePatternApplier, PatternRewriteWalker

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
from support.programs import Features
from support.shared_graphs import generate_shared
from xdsl_anf.dialect import PrimitiveOp, graphs_of
from xdsl_anf.transforms.analysis import flow, impurity, program
from xdsl_anf.transforms.canonicalization import PATTERNS
from xdsl_anf.transforms.dce import AnfDcePass, dce_patterns, layout, patterns, plan

EFFECTS = ("Emit", "Store", "Poke")
QUICK = 400
CASES = case_count(QUICK)
SHARDS = max(CASES // 2000, 1)


def size(module):
    nodes = sum(1 + sum(1 for _ in g.nodes()) for g in graphs_of(module).values())
    return sum(1 for _ in module.walk()), nodes


def unreached_effects(module):
    """The names of the effects that their graph's return does not lead to."""
    names = set()
    for graph in graphs_of(module).values():
        reached = {graph.return_op}
        for op in reversed(graph.block.ops):
            if op in reached:
                reached.update(operand.owner for operand in op.operands)
            elif isinstance(op, PrimitiveOp) and op.prim.prim_name in EFFECTS:
                names.add(op.prim.prim_name)
    return names


def check_program(random, fuel):
    subject = Subject(random, fuel)
    limits = [2 * measure for measure in size(subject.module)]
    unreached = unreached_effects(subject.module)
    default, special = subject.module, subject.module.clone()
    AnfDcePass().apply(None, default)
    AnfDcePass(specialize=True).apply(None, special)
    alike = special.is_structurally_equivalent(default)
    for module in [default] if alike else [default, special]:
        subject.check(module)
        assert all(map(le, size(module), limits))
        assert unreached_effects(module) <= unreached
    once = snapshot(default)
    AnfDcePass().apply(None, default)
    assert snapshot(default) == once


def check_walker(random, fuel):
    subject = Subject(random, fuel)
    by_pass, alone, mixed = (subject.module.clone() for _ in range(3))
    AnfDcePass().apply(None, by_pass)
    for module, others in ((alone, ()), (mixed, PATTERNS.values())):
        both = [*dce_patterns(module), *others]
        applier = GreedyRewritePatternApplier(both, dce_enabled=False)
        PatternRewriteWalker(applier).rewrite_module(module)
    assert alone.is_structurally_equivalent(by_pass)
    subject.check(mixed)


def test_the_patterns_share_a_walk_with_others():
    differential(check_walker, max(CASES // 50, 40))


@pytest.mark.parametrize("shard", range(SHARDS))
def test_same_result_same_effects_less_work(shard):
    differential(check_program, CASES // SHARDS, shard)


def test_many_placeholders_stay_within_max_growth():
    check_program(Random(31_761_042_679), 1)


def test_attaching_a_lost_effect_leaves_nothing_for_a_second_run():
    module = Subject(Random(5008), 1, Features(arithmetic=True)).module
    AnfDcePass().apply(None, module)
    once = snapshot(module)
    AnfDcePass().apply(None, module)
    assert snapshot(module) == once


def test_summaries_change_nothing_of_that(monkeypatch):
    """With room for one source, every merge goes through a summary."""
    monkeypatch.setattr(flow, "_WIDTH", 1)
    differential(check_program, max(CASES // 50, 80))


SABOTAGE = {
    "nothing escapes": (
        flow.Flow,
        "_escape",
        lambda s, f: s.is_function(f) and s.need((s.owners[f].result,)),
    ),
    "no primitive has an effect": (program, "primitive_has_effect", nothing),
    "no untyped monad is followed": (impurity._Impurity, "_link_operands", nothing),
    "calls have no effects": (impurity._Impurity, "_link_callees", nothing),
    "effects are not anchored": (patterns, "_wait_for", nothing),
    "types are not updated": (plan._Planner, "_retype", nothing),
    "indexes are not updated": (plan._Planner, "_renumbered", lambda *_: {}),
    "callees may disagree": (layout.Layout, "_needed_by_class", lambda *_: set()),
    "every layout may change": (layout.Layout, "_freeze", nothing),
}


@pytest.mark.parametrize("fault", SABOTAGE)
def test_the_quick_run_catches_a_broken_pass(fault, monkeypatch):
    monkeypatch.setattr(*SABOTAGE[fault])
    with pytest.raises(CAUGHT):
        differential(check_program, QUICK, shrink=False)


def test_removes_most_of_what_call_by_need_avoids():
    programs = branching_programs(500)
    assert share_of_avoidable_work_removed(programs, "anf-dce") >= 0.82


def test_copies_remove_more_of_it():
    programs = branching_programs(min(max(CASES // 200, 50), 500))
    assert share_of_avoidable_work_removed(programs, "anf-dce{specialize=true}") >= 0.85


def test_copies_remove_nearly_all_of_it_from_shared_graphs():
    def programs():
        return (generate_shared(Random(n)) for n in range(max(CASES // 200, 25)))

    merged = share_of_avoidable_work_removed(programs(), "anf-dce")
    apart = share_of_avoidable_work_removed(
        programs(), "anf-dce{specialize=true max_growth=100}"
    )
    assert merged < 0.98 <= apart
