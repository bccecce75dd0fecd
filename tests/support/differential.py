"""Compares generated programs before and after a pass, by an independent evaluator."""

from collections import Counter
from random import Random

from hypothesis import HealthCheck, Phase, given, reject, seed, settings
from hypothesis import strategies as st
from xdsl.utils.exceptions import DiagnosticException

from support.dat_dumps import dat_text
from support.mlir import run_passes
from support.orders import in_another_order, order_every_effect
from support.programs import Features, generate
from support.reference import TooLongError, evaluate
from xdsl_anf.dialect.module import defined_graphs
from xdsl_anf.reader.dat import read_dat
from xdsl_anf.transforms.validate import find_faults

_FUEL = (1, 1, 1, 1, 1, 1, 2, 2, 3, 8)

CAUGHT = (
    AssertionError,
    IndexError,
    KeyError,
    RecursionError,
    TypeError,
    ValueError,
    DiagnosticException,
)
"""How a program fails that a broken pass has changed."""


def differential(check, cases, shard=0, *, shrink=True):
    """Runs `check(random, fuel)` on so many seeded cases."""

    @seed(shard)
    @settings(
        max_examples=cases,
        phases=tuple(Phase) if shrink else [Phase.generate],
        database=None,
        deadline=None,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    @given(st.integers(0, 2**64), st.sampled_from(_FUEL))
    def run(choices, fuel):
        check(Random(choices), fuel)

    run()


class Subject:
    """A generated program, and what it does."""

    def __init__(self, random, fuel, features=None):
        generated = generate(random, features, size=fuel)
        self.module, self._result = generated.module, generated.result
        self._is_threaded = random.randrange(4) == 0
        if self._is_threaded:
            order_every_effect(self.module)
        try:
            self._before = evaluate(self.module, self._result)
        except TooLongError:
            reject()

    def check(self, module):
        """`module` does the same with no more work, in any order of its data flow."""
        module.verify()
        before, after = self._before, evaluate(module, self._result)
        assert (after.result, after.effects) == (before.result, before.effects)
        assert after.work <= before.work
        assert find_faults(module) == []
        read_back = read_dat(dat_text(module, check_integrity=True))
        for reordered in (read_back, in_another_order(module)):
            self._check_by_data_flow(evaluate(reordered, self._result))

    def _check_by_data_flow(self, after):
        """Monads order the writes. They order the output only in a threaded program."""
        (writes, output), (old_writes, old_output) = (
            after.by_monad,
            self._before.by_monad,
        )
        assert (after.result, writes) == (self._before.result, old_writes)
        assert Counter(output) == Counter(old_output)
        assert output == old_output or not self._is_threaded


def snapshot(module):
    """Differs from an earlier one if a pass has touched anything in between."""
    return [
        (op, *op.operands, *op.properties.values(), *op.result_types)
        for op in module.walk()
    ] + [(*g.arguments, *g.block.arg_types) for g in defined_graphs(module).values()]


def nothing(*_):
    """Takes the place of a function, to break a pass."""


def branching_programs(count):
    """The first of the 500 programs by which the manual measures the passes."""
    features = Features(dynamic=False, escapes=False, effects=False)
    return (generate(Random(number), features) for number in range(count))


def share_of_avoidable_work_removed(programs, pipeline):
    """No program counts for more than call-by-need avoids, though merging may."""
    avoidable = removed = 0
    for generated in programs:
        try:
            eager = evaluate(generated.module, generated.result)
        except TooLongError:
            continue
        lazy = evaluate(generated.module, generated.result, lazy=True)
        after = evaluate(run_passes(generated.module, pipeline), generated.result)
        assert after.result == lazy.result == eager.result
        avoidable += eager.work - lazy.work
        removed += eager.work - max(after.work, lazy.work)
    print(f"{pipeline} removed {removed} of {avoidable}: {removed / avoidable:.1%}")
    return removed / avoidable
