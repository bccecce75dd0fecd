"""The eliminator against an independent evaluator, on generated programs.

`make fuzz` runs the differential test on many more.
"""

from collections import Counter
from operator import le
from random import Random

import pytest
from hypothesis import HealthCheck, Phase, given, reject, seed, settings
from hypothesis import strategies as st

from support.dat_dumps import dat_text
from support.fuzzing import case_count
from support.orders import in_another_order, order_every_effect
from support.programs import Features, generate
from support.reference import TooLongError, evaluate
from support.shared_graphs import generate_shared
from xdsl_anf.dialect import PrimitiveOp, graphs_of
from xdsl_anf.reader.dat import read_dat
from xdsl_anf.transforms.analysis import flow, impurity, program
from xdsl_anf.transforms.dce import AnfDcePass, layout, patterns, plan
from xdsl_anf.transforms.validate import find_faults

EFFECTS = ("Emit", "Store", "Poke")
FUEL = (1, 1, 1, 1, 1, 1, 2, 2, 3, 8)
QUICK = 400
CASES = case_count(QUICK)
SHARDS = max(CASES // 2000, 1)


def eliminated(module, **options):
    module = module.clone()
    AnfDcePass(**options).apply(None, module)
    module.verify()
    return module


def read_back(module):
    return read_dat(dat_text(module, check_integrity=True))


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


def snapshot(module):
    """Differs from an earlier one if a pass has touched anything in between."""
    return [
        (op, *op.operands, *op.properties.values(), *op.result_types)
        for op in module.walk()
    ] + [(*g.arguments, *g.block.arg_types) for g in graphs_of(module).values()]


def check_by_data_flow(after, before, threaded):
    """Monads order the writes. They order the output only in a threaded program."""
    (writes, output), (old_writes, old_output) = after.by_monad, before.by_monad
    assert (after.result, writes) == (before.result, old_writes)
    assert output == old_output if threaded else Counter(output) == Counter(old_output)


def check_program(random, fuel):
    generated = generate(random, size=fuel)
    if threaded := random.randrange(4) == 0:
        order_every_effect(generated.module)
    try:
        before = evaluate(generated.module, generated.result)
    except TooLongError:
        reject()
    limits = [2 * measure for measure in size(generated.module)]
    unreached = unreached_effects(generated.module)
    default, special = generated.module, generated.module.clone()
    AnfDcePass().apply(None, default)
    AnfDcePass(specialize=True).apply(None, special)
    alike = special.is_structurally_equivalent(default)
    for module in [default] if alike else [default, special]:
        module.verify()
        after = evaluate(module, generated.result)
        assert (after.result, after.effects) == (before.result, before.effects)
        assert after.work <= before.work
        assert find_faults(module) == []
        assert all(map(le, size(module), limits))
        assert unreached_effects(module) <= unreached
        for reordered in (read_back(module), in_another_order(module)):
            check_by_data_flow(evaluate(reordered, generated.result), before, threaded)
    once = snapshot(default)
    AnfDcePass().apply(None, default)
    assert snapshot(default) == once


def differential(cases, shard=0, phases=tuple(Phase)):
    @seed(shard)
    @settings(
        max_examples=cases,
        phases=phases,
        database=None,
        deadline=None,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    @given(st.integers(0, 2**64), st.sampled_from(FUEL))
    def run(choices, fuel):
        check_program(Random(choices), fuel)

    run()


@pytest.mark.parametrize("shard", range(SHARDS))
def test_same_result_same_effects_less_work(shard):
    differential(CASES // SHARDS, shard)


def test_many_placeholders_stay_within_max_growth():
    check_program(Random(31_761_042_679), 1)


def test_summaries_change_nothing_of_that(monkeypatch):
    """With room for one source, every merge goes through a summary."""
    monkeypatch.setattr(flow, "_WIDTH", 1)
    differential(max(CASES // 50, 80))


def nothing(*_):
    return None


SABOTAGE = {
    "nothing escapes": (
        flow.Flow,
        "_escape",
        lambda s, f: s.is_function(f) and s.need((s.owners[f].result,)),
    ),
    "no primitive has an effect": (program, "primitive_has_effect", nothing),
    "no untyped monad is followed": (impurity._Impurity, "_link_operands", nothing),
    "calls have no effects": (impurity._Impurity, "_link_callees", nothing),
    "effects are not anchored": (patterns, "out_of_reach", lambda *_: []),
    "types are not updated": (plan._Planner, "_retype", nothing),
    "indexes are not updated": (plan._Planner, "_renumbered", nothing),
    "callees may disagree": (layout.Layout, "_find_kept_positions", lambda _: set()),
    "every layout may change": (layout.Layout, "_freeze", nothing),
}


@pytest.mark.parametrize("fault", SABOTAGE)
def test_the_quick_run_catches_a_broken_pass(fault, monkeypatch):
    monkeypatch.setattr(*SABOTAGE[fault])
    with pytest.raises((AssertionError, IndexError, TypeError, ValueError)):
        differential(QUICK, phases=[Phase.generate])


def share_of_avoidable_work_removed(programs, **options):
    avoidable = removed = 0
    for generated in programs:
        try:
            eager = evaluate(generated.module, generated.result)
        except TooLongError:
            continue
        lazy = evaluate(generated.module, generated.result, lazy=True)
        after = evaluate(eliminated(generated.module, **options), generated.result)
        assert after.result == lazy.result == eager.result
        avoidable += eager.work - lazy.work
        removed += eager.work - after.work
    print(f"removed {removed} of {avoidable}: {removed / avoidable:.1%}")
    return removed / avoidable


@pytest.mark.parametrize("specialize", [False, True])
def test_removes_most_of_what_call_by_need_avoids(specialize):
    features = Features(dynamic=False, escapes=False, effects=False)
    programs = (generate(Random(n), features) for n in range(max(CASES // 200, 50)))
    assert share_of_avoidable_work_removed(programs, specialize=specialize) >= 0.85


def test_copies_remove_nearly_all_of_it_from_shared_graphs():
    def programs():
        return (generate_shared(Random(n)) for n in range(max(CASES // 200, 25)))

    merged = share_of_avoidable_work_removed(programs())
    apart = share_of_avoidable_work_removed(programs(), specialize=True, max_growth=100)
    assert merged < 0.98 <= apart
