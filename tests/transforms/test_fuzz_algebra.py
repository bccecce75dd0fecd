"""The algebra keeps the results of generated programs, and each rule gets its turn."""

import math
import random
from collections import Counter

import numpy as np
import pytest

from support.fuzzing import case_count, checked
from support.tensor_programs import Program, assert_identical
from xdsl_anf.evaluator import run
from xdsl_anf.evaluator.errors import PrimitiveError
from xdsl_anf.transforms.builder import dtype_of, shape_of
from xdsl_anf.transforms.simplify import AnfSimplifyPass
from xdsl_anf.transforms.simplify.algebra import RULES, layouts
from xdsl_anf.transforms.simplify.movement import inverse

FLOATS = ("float32", "float32", "float16", "float64")
INTEGERS = ("int8", "uint8", "int32", "bool")
FINITE = (0.25, -0.5, 1.0, -1.5, 2.0, 0.7)
POSITIVE = (0.5, 1.0, 1.7)


def reshape(p, x):
    match p.random.randrange(5):
        case 0:
            return p.b.apply("ExpandDims", x, p.axis(x))
        case 1:
            return p.b.apply("Squeeze", x)
        case _:
            return p.b.apply("Reshape", x, p.other_shape(x))


def transpose(p, x):
    if p.random.random() < 0.2:
        return p.b.apply("TransposeExt", x, p.axis(x), p.axis(x))
    return p.b.apply("Transpose", x, p.permutation(x))


def shuffle(p, x):
    steps = p.random.choice(((reshape, transpose), (transpose, reshape)))
    return steps[0](p, steps[1](p, steps[0](p, x)))


def take(p, x):
    axis, pick = p.axis(x), p.random.randint
    size = shape_of(x)[axis]
    start = pick(0, size - 1)
    match pick(0, 3):
        case 0:
            return p.b.apply("Narrow", x, axis, start, pick(1, size - start))
        case 1:
            return p.b.apply("SelectExt", x, axis, start - size * pick(0, 1))
        case 2:
            return p.b.apply("SliceExt", x, axis, start, pick(1, 9), pick(1, 2))
    count = pick(1, len(shape_of(x)))
    limits = [
        tuple(p.random.choices(choices, k=count))
        for choices in ((0, 0, 1, -1), (9, 9, 2, -1), (1, 1, 1, 2, -1))
    ]
    masks = [pick(0, 2**count - 1) * (pick(0, 3) == 0) for _ in range(4)]
    return p.b.apply("StridedSlice", x, *limits, *masks[:2], pick(0, 1), *masks[2:])


def join(p, x):
    axis = p.axis(x)
    size = shape_of(x)[axis]
    match p.random.randrange(4):
        case 0 if size > 1:
            cut = p.random.randint(1, size - 1)
            spans = (0, cut), (p.random.choice((cut, cut, 0)), size - cut)
            parts = [p.b.apply("Narrow", x, axis, *span) for span in spans]
        case 1:
            order = p.permutation(x)
            parts = [p.b.apply("Transpose", y, order) for y in (x, p.like(x))]
        case 2:
            parts = [p.b.apply("Concat", (x, p.like(x)), axis), x]
        case _:
            parts = [x, p.like(x)]
    return p.b.apply("Concat", parts, axis)


def take_from_joined(p, x):
    return take(p, join(p, x))


def cast(p, x):
    dtypes = p.random.choice((FLOATS, INTEGERS, FLOATS + INTEGERS))
    for _ in range(p.random.randint(1, 3)):
        x = p.b.apply("Cast", x, np.dtype(p.random.choice(dtypes)))
    return x


def small_shape(p, x):
    shape = [size if p.random.random() < 0.4 else 1 for size in shape_of(x)]
    return tuple(shape[p.random.randint(0, len(shape)) :])


def arithmetic(p, x):
    if dtype_of(x).kind == "b":
        name = p.random.choice(("LogicalAnd", "LogicalOr"))
    else:
        name = p.random.choice(("Add", "Sub", "Mul", "Div", "Maximum", "AddExt"))
    shape, dtype = small_shape(p, x), dtype_of(x)
    match p.random.randrange(5):
        case 0:
            y = p.like(x)
        case 1:
            y = p.input(shape, dtype)
            for rank in range(len(shape), len(shape_of(x)) + 1):
                y = p.b.apply("BroadcastTo", y, shape_of(x)[len(shape_of(x)) - rank :])
        case 2:
            y = p.array(shape, dtype)
        case _:
            y = p.array(shape, dtype, [p.random.choice((0.0, -0.0, 1.0, 2.0))])
    return p.b.apply(name, *((x, y) if p.random.random() < 0.7 else (y, x)))


def unary(p, x):
    names = ("LogicalNot",) if dtype_of(x).kind == "b" else ("Neg", "ReLU", "Abs")
    name = p.random.choice((*names, "Identity", "StopGradient"))
    for _ in range(p.random.randint(1, 2)):
        x = p.b.apply(name, x)
    return x


def reduce(p, x):
    x, axis = p.input(shape_of(x)), p.axis(x)
    shape = list(shape_of(x))
    shape[axis] = 1
    y = p.b.apply(p.random.choice(("ReduceSum", "ReduceMean")), x, axis)
    return p.b.apply("Reshape", y, p.random.choice((shape, shape, shape[::-1])))


def select(p, x):
    choices = p.random.choice(([0], [1], [0, 1]))
    return p.b.apply("Select", p.array(shape_of(x), bool, choices), x, p.like(x))


def by_rows(p, x):
    if dtype_of(x) != np.float32 or not shape_of(x):
        return None
    if p.random.random() < 0.5:
        return p.b.apply("Softmax", x, (p.random.choice((-1, 0)),))
    vectors = (p.array(shape_of(x)[-1:], numbers=FINITE) for _ in range(2))
    return p.b.item(p.b.apply("LayerNorm", x, *vectors, -1, -1), 0)


def there_and_back(p, x):
    """Elementwise work in another layout."""
    if p.random.random() < 0.5:
        name, there, back = "Reshape", p.other_shape(x), shape_of(x)
    else:
        name, there = "Transpose", p.permutation(x)
        back = inverse(there)
    y = p.b.apply(name, x, there)
    for _ in range(p.random.randint(1, 3)):
        p.values.append(y)
        y = p.random.choice((arithmetic, arithmetic, unary))(p, y)
    return p.b.apply(name, y, back)


def product(p, x):
    if dtype_of(x) != np.float32 or (rank := len(shape_of(x))) < 2:
        return None
    y = p.b.apply("TransposeExt", p.input(shape_of(x)), -1, -2)
    name = p.random.choice(("MatMulExt", "MatMul" if rank == 2 else "BatchMatMul"))
    x = p.input(shape_of(x))  # Other values may round, by the order of their sum.
    if name != "MatMulExt" and p.random.random() < 0.5:
        return p.b.apply(name, y, y, transpose_a=True)
    return p.b.apply(name, *p.random.sample((x, y), 2))


def padded_convolution(p, _):
    widths = tuple(p.random.choices((0, 1, 1, 2), k=4))
    fill = np.float32(p.random.choice((0, 0, 1)))
    padded = p.b.apply("PadV3", p.input((1, 2, 3, 3)), widths, np.array(fill))
    mode = p.random.choice(({}, {"pad_mode": "pad", "pad": 1}, {"pad_mode": "same"}))
    return p.b.apply("Conv2D", padded, p.input((2, 2, 3, 3)), **mode)


EXACT_STEPS = (
    *(reshape, transpose, take, join, arithmetic) * 2,
    *(
        shuffle,
        take_from_joined,
        cast,
        reduce,
        unary,
        select,
        there_and_back,
        product,
        padded_convolution,
    ),
)


def layer(p, x):
    shape, pick = shape_of(x), p.random.choice
    if len(shape) == 4 and p.random.random() < 0.8:
        group = pick((1, shape[1]))
        weight = p.weight((2 * group, shape[1] // group, pick((1, 2)), 1))
        if p.random.random() < 0.2:
            return p.b.apply(
                "Conv2DExt", x, weight, p.weight([2 * group]), groups=group
            )
        mode = pick(("valid", "same"))
        return p.b.apply("Conv2D", x, weight, group=group, pad_mode=mode)
    size = math.prod(shape[-1:])
    match p.random.randrange(4):
        case 0:
            return p.b.apply("MatMulExt", x, p.weight((size, size)))
        case 1:
            return p.b.apply("Dense", x, p.weight((size, size)), p.weight([size]))
    rows = p.b.apply("Reshape", x, (-1, size))
    y = p.b.apply(
        "MatMul", rows, p.weight((size, size)), transpose_b=pick((True, False))
    )
    return p.b.apply("Reshape", pick((bias, lambda _, y: y))(p, y), shape)


def channels(x):
    if len(shape_of(x)) < 2:
        raise PrimitiveError("it has no channels")
    return shape_of(x)[1:2]


def bias(p, x):
    return p.b.apply("BiasAdd", x, p.weight(channels(x)))


def normalise(p, x):
    vectors = [p.weight(channels(x), numbers) for numbers in (*[FINITE] * 3, POSITIVE)]
    return p.b.item(p.b.apply("BatchNorm", x, *vectors, epsilon=0.125), 0)


def affine(p, x):
    name = p.random.choice(("Add", "Sub", "Mul", "Mul", "Div"))
    y = p.weight(small_shape(p, x))
    return p.b.apply(name, *((x, y) if name == "Div" else p.random.sample((x, y), 2)))


def attend(p, x):
    return affine(p, p.b.apply("MatMulExt", x, p.input(shape_of(x)[-1:] * 2)))


def normalised_layer(p, x):
    return normalise(p, layer(p, p.input((1, 2, 3, 2))))


FOLDED_STEPS = (
    *(layer, affine) * 3,
    *(bias, normalise, normalise, normalised_layer, attend),
    *(reshape, transpose, by_rows, there_and_back),
)


def simplified_results(program):
    """The results before and after. A second run must change nothing."""
    others = program.random.sample(program.values, program.random.randint(0, 1))
    module, inputs = program.finish([program.values[-1], *others])
    expected = run(module, inputs).outputs
    AnfSimplifyPass().apply(None, module)
    module.verify()
    once = list(module.walk())
    AnfSimplifyPass().apply(None, module)
    assert list(module.walk()) == once
    return run(module, inputs).outputs, expected


def check_exact(seed):
    program = Program(random.Random(seed))
    program.grow(EXACT_STEPS, 10)
    assert_identical(*simplified_results(program))


def check_folded(seed):
    program = Program(random.Random(seed), FINITE)
    program.grow(FOLDED_STEPS, 6)
    for actual, expected in zip(*simplified_results(program), strict=True):
        scale = np.abs(expected[np.isfinite(expected)]).max(initial=1)
        np.testing.assert_allclose(actual, expected, 1e-3, 1e-3 * scale, strict=True)


@pytest.fixture
def applied(monkeypatch):
    """Counts the rewrites of each rule."""
    counts = Counter()

    def count(rule, method):
        original = getattr(rule, method)

        def counted(self, *arguments):
            result = original(self, *arguments)
            counts[type(self)] += method == "change" or result is not None
            return result

        monkeypatch.setattr(rule, method, counted)

    for rule in RULES:
        count(rule, "rewrite")
    count(layouts.Group, "change")
    return counts


def test_fuzz_algebra(applied):
    seeds = [(seed, seed) for seed in range(case_count(100))]
    checked(check_exact, seeds)
    checked(check_folded, seeds[: len(seeds) // 2])
    assert [rule for rule in (*RULES, layouts.Group) if not applied[rule]] == []


def test_a_layout_changes_where_the_next_op_is_one_of_the_moves_that_go():
    check_folded(1201)
