"""Threading and erasing state, on generated programs and on real ones."""

from random import Random

import numpy as np
import pytest

from support.corpus import over_corpus
from support.fuzzing import case_count
from support.mlir import parse, run_passes
from support.orders import in_another_order
from support.programs import generate
from support.reference import TooLongError, evaluate
from support.running import check_case, runnable_files
from xdsl_anf.dialect import LoadOp, PrimitiveOp, UpdateStateOp
from xdsl_anf.driver import load
from xdsl_anf.evaluator import run
from xdsl_anf.evaluator.primitives.matching import is_state
from xdsl_anf.transforms.validate import find_faults

TWO_WRITES = """
anf.graph @main(%w: !anf.ref<tensor<f32>>, %one: tensor<f32>, %two: tensor<f32>) {
  %u = anf.constant #anf.u
  %a = anf.primitive "Assign"(%w, %one, %u) : tensor<f32>
  %b = anf.primitive "Assign"(%w, %two, %u) : tensor<f32>
  %u1 = anf.update_state(%u, %b, %a) : !anf.umonad
  %r = anf.load(%w, %u1) : tensor<f32>
  anf.return %r
}"""


def test_another_order_shows_a_race_and_threading_ends_it():
    def results(module):
        orders = module, in_another_order(module)
        return [
            float(run(m, [np.array(n, "f4") for n in range(3)]).value) for m in orders
        ]

    module = parse(TWO_WRITES)
    assert results(module) == [2, 1]
    assert "Unordered writes" in find_faults(module, strict=True)[0].message
    run_passes(module, "anf-erase-state,anf-thread-state")
    assert results(module) == [2, 2]
    assert find_faults(module, strict=True) == []


def has_state(module):
    return any(
        isinstance(op, LoadOp | UpdateStateOp)
        or (isinstance(op, PrimitiveOp) and any(map(is_state, op.operands)))
        for op in module.walk()
    )


@pytest.mark.parametrize("shard", range(3))
def test_generated_programs_keep_their_effects(shard):
    threaded = 0
    for seed in range(shard, case_count(90), 3):
        generated = generate(Random(seed), size=2)
        try:
            before = evaluate(module := generated.module, generated.result)
        except TooLongError:
            continue
        erased = evaluate(run_passes(module, "anf-erase-state"), generated.result)
        assert not has_state(module), seed
        assert (erased.result, erased.effects) == (before.result, before.effects), seed
        run_passes(module, "anf-thread-state")
        threaded += has_state(module)
        for variant in (module, in_another_order(module)):
            after = evaluate(variant, generated.result)
            assert (after.result, after.by_monad) == (before.result, before.by_monad), (
                seed
            )
    assert threaded > 10


@over_corpus(
    paths=runnable_files("*/effect_*", "*/mlp_train*", "ir/resnet_train", "*/rnn")
)
def test_real_programs_keep_their_results(path):
    module = run_passes(load(path), "anf-erase-state")
    assert not has_state(module)
    check_case(module, path.parent)
    run_passes(module, "anf-thread-state")
    assert not any("Unordered" in f.message for f in find_faults(module, strict=True))
    check_case(in_another_order(module), path.parent)
