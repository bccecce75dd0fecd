"""Freezing keeps the results and the changed weights of generated programs.

They write tensors in place, through views and in other graphs, and read the aliases.
"""

import random

import numpy as np

from support.fuzzing import case_count, checked
from support.models import written
from support.orders import in_another_order, order_every_effect
from support.tensor_programs import Program, assert_identical
from xdsl_anf.dialect import RefType, entry_of
from xdsl_anf.dialect.internals import set_type
from xdsl_anf.dialect.module import copy_of
from xdsl_anf.driver import load
from xdsl_anf.evaluator import run
from xdsl_anf.reports.stats import stats
from xdsl_anf.transforms.builder import dtype_of, shape_of, tensor_of
from xdsl_anf.transforms.simplify import AnfFreezePass, AnfSimplifyPass


def variable(p, x):
    """A new tensor, typed as MindSpore types one that is written later."""
    value = p.b.apply("Sub", x, p.like(x))
    set_type(value, RefType(tensor_of(dtype_of(x), shape_of(x)), inplace=True))
    return value


def weight(p, x):
    return p.weight(shape_of(x))


def as_ref(p, x):
    return x if isinstance(x.type, RefType) else variable(p, x)


def view(p, x):
    x = as_ref(p, x)
    axis, pick = p.axis(x), p.random.randint
    start = pick(0, shape_of(x)[axis] - 1)
    match pick(0, 5):
        case 4:
            return p.b.item(p.b.apply("ChunkView", x, 2, axis), pick(-1, 0))
        case 5:
            return p.b.item(p.b.apply("UnstackExtView", x, axis), start)
        case 0:
            return p.b.apply("View", x, p.other_shape(x))
        case 1:
            return p.b.apply("TransposeView", x, p.permutation(x))
        case 2:
            return p.b.apply("SelectExtView", x, axis, start)
    return p.b.apply("SliceExtView", x, axis, start, start + pick(1, 4), pick(1, 2))


def write(p, x, b=None):
    b, x = b or p.b, as_ref(p, x)
    match p.random.randrange(7):
        case 0:
            return b.apply("InplaceReLU", x)
        case 1:
            return b.apply("InplaceMul", x, b.constant(p.random.choice((-1, 0.5))))
        case 2:
            return b.apply("InplaceCopy", x, p.input(shape_of(x)[1:]))
        case 3:
            return b.apply("InplaceDiv", x, b.constant(2))
    name = p.random.choice(("InplaceAddExt", "InplaceCopy", "Assign", "AssignSub"))
    return b.apply(name, x, p.like(x))


def view_input(p, x):
    return p.b.apply("Neg", p.b.apply("View", p.input(shape_of(x)), p.other_shape(x)))


def read(p, x):
    y = p.random.choice(p.values)
    joined = p.b.apply("Concat", (y, y), p.axis(y))
    return p.b.apply("Neg", p.random.choice((x, y, joined)))


def branch(p, x):
    """Its arms capture the variable, and one may write it."""
    x, writes = as_ref(p, x), p.random.random() < 0.5

    def arm(b):
        return b.apply("Abs", write(p, x, b) if writes else x)

    return p.b.cond(p.input((), np.dtype(bool)), arm, lambda b: b.apply("Neg", x))


STEPS = (*(weight, view, write, read) * 2, variable, write, view_input, branch)


def outcome(module, inputs):
    result = run(module, inputs)
    changed = sorted(result.changed, key=lambda weight: weight.key)
    return [w.key for w in changed], [*result.outputs, *(w.value for w in changed)]


def assert_alike(module, inputs, expected):
    module.verify()
    keys, arrays = outcome(module, inputs)
    assert keys == expected[0]
    assert_identical(arrays, expected[1])


def check(seed, folder):
    """Gives the numbers of weights and of in-place nodes, before and after."""
    program = Program(rng := random.Random(seed))
    program.grow(STEPS, 9)
    results = rng.sample(program.values, min(3, len(program.values)))
    module, inputs = program.finish([program.b.apply("Neg", x) for x in results])
    order_every_effect(module)
    expected = outcome(module, inputs)
    AnfFreezePass().apply(None, frozen := copy_of(module))
    assert_alike(frozen, inputs, expected)
    assert_alike(in_another_order(frozen), inputs, expected)
    AnfSimplifyPass(freeze=bool(seed % 4)).apply(None, simple := copy_of(module))
    assert_alike(simple, inputs, expected)
    if seed % 4 == 1:
        assert_alike(load(written(simple, folder)), inputs, expected)
    return [(len(entry_of(m).weights), in_place_count(m)) for m in (module, frozen)]


def in_place_count(module):
    counts = stats(module).primitives
    return sum(
        n for name, n in counts.items() if name.startswith(("Inplace", "Assign"))
    )


def test_fuzz_freeze(tmp_path):
    seeds = [(seed, seed) for seed in range(case_count(50))]
    before, after = np.sum(checked(lambda seed: check(seed, tmp_path), seeds), axis=0)
    # Some weights are frozen and some writes go, but the programs also have others.
    assert (after > 0).all()
    assert (after < 0.7 * before).all()
