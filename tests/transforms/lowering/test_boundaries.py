"""Each `arith` and `math` op at its edges, against Python's integers and fractions."""

import math
import operator
import random
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from support.lowering import outputs_of

WIDTHS = (1, 8, 16, 32, 64)


def signed(n, width):
    n %= 1 << width
    return n - (n >> (width - 1) << width)


def unsigned(n, width):
    return n % (1 << width)


def edges(width):
    top = 1 << (width - 1)
    near = (0, 1, 2, 3, 7, width - 1, top - 1, top, top + 1, top // 3, 2**32 + 5)
    return sorted({signed(sign * n, width) for n in near for sign in (1, -1)})


def as_array(numbers, width):
    numbers = [signed(n, width) for n in numbers]
    return np.array(numbers).astype(bool if width == 1 else f"i{width // 8}")


def apply(op, inputs, result_types, properties=""):
    """The results of one op for each element. xDSL takes some ops only on scalars."""

    def listed(template, types):
        return ", ".join(template.format(i=i, t=type) for i, type in enumerate(types))

    types = [
        "i1" if x.dtype == bool else f"{x.dtype.kind}{x.itemsize * 8}" for x in inputs
    ]
    tensor = f"tensor<{len(inputs[0])}x{{t}}>"
    count = len(types) + len(result_types)
    outs = listed(tensor, result_types)
    empties = (
        f"%e{i} = tensor.empty() : {tensor.format(t=t)}"
        for i, t in enumerate(result_types)
    )
    return outputs_of(
        f"""func.func @main({listed("%a{i}: " + tensor, types)}) -> ({outs}) {{
          {" ".join(empties)}
          {listed("%o{i}", result_types)} = "linalg.generic"(
              {listed("%a{i}", types)}, {listed("%e{i}", result_types)}) <{{
            indexing_maps = [{listed("affine_map<(d) -> (d)>", range(count))}],
            iterator_types = [#linalg.iterator_type<parallel>],
            operandSegmentSizes = array<i32: {len(types)}, {len(result_types)}>}}> ({{
          ^bb0({listed("%x{i}: {t}", types + result_types)}):
            {listed("%r{i}", result_types)} = "{op}"({listed("%x{i}", types)})
              {properties} : ({", ".join(types)}) -> ({", ".join(result_types)})
            linalg.yield {listed("%r{i}", result_types)} : {", ".join(result_types)}
          }}) : ({listed(tensor, types + result_types)}) -> ({outs})
          return {listed("%o{i}", result_types)} : {outs}
        }}""",
        *inputs,
    )


def assert_same(actual, expected):
    assert actual.dtype == expected.dtype
    np.testing.assert_array_equal(actual, expected)
    if expected.dtype.kind == "f":
        numbers = ~np.isnan(expected)
        assert (np.signbit(actual) == np.signbit(expected))[numbers].all()


def quotient(x, y):
    return math.trunc(Fraction(x, y))


def power(x, y):
    if y >= 0:
        return pow(x, y, 2**64)
    return x ** (y % 2) if abs(x) == 1 else 0


def anywhere(x, y, width):
    return True


def divisible(x, y, width):
    return y != 0 and (x, y) != (-(1 << (width - 1)), -1)


def shiftable(x, y, width):
    return 0 <= y < width


BINARY = {
    "arith.addi": (operator.add, signed, anywhere),
    "arith.subi": (operator.sub, signed, anywhere),
    "arith.muli": (operator.mul, signed, anywhere),
    "arith.andi": (operator.and_, signed, anywhere),
    "arith.ori": (operator.or_, signed, anywhere),
    "arith.xori": (operator.xor, signed, anywhere),
    "arith.maxsi": (max, signed, anywhere),
    "arith.minsi": (min, signed, anywhere),
    "arith.maxui": (max, unsigned, anywhere),
    "arith.minui": (min, unsigned, anywhere),
    "arith.divsi": (quotient, signed, divisible),
    "arith.divui": (quotient, unsigned, divisible),
    "arith.floordivsi": (operator.floordiv, signed, divisible),
    "arith.ceildivsi": (lambda x, y: -(-x // y), signed, divisible),
    "arith.ceildivui": (lambda x, y: -(-x // y), unsigned, divisible),
    "arith.remsi": (lambda x, y: x - y * quotient(x, y), signed, divisible),
    "arith.remui": (operator.mod, unsigned, divisible),
    "arith.shli": (operator.lshift, signed, shiftable),
    "arith.shrsi": (operator.rshift, signed, shiftable),
    "arith.shrui": (operator.rshift, unsigned, shiftable),
    "math.ipowi": (power, signed, lambda x, y, _: x != 0 or y >= 0),
}


def pairs(width, read, defined=anywhere):
    numbers = [read(n, width) for n in edges(width)]
    chosen = [pair for pair in product(numbers, numbers) if defined(*pair, width)]
    return chosen, [as_array(column, width) for column in zip(*chosen, strict=True)]


@pytest.mark.parametrize("op", BINARY)
def test_integer_op(op):
    reference, read, defined = BINARY[op]
    for width in WIDTHS:
        chosen, inputs = pairs(width, read, defined)
        [actual] = apply(op, inputs, [f"i{width}"])
        assert_same(actual, as_array([reference(*pair) for pair in chosen], width))


@pytest.mark.parametrize("width", WIDTHS)
def test_extended_ops(width):
    for op, read, combine, high_width in (
        ("arith.addui_extended", unsigned, operator.add, 1),
        ("arith.mului_extended", unsigned, operator.mul, width),
        ("arith.mulsi_extended", signed, operator.mul, width),
    ):
        chosen, inputs = pairs(width, read)
        low, high = apply(op, inputs, [f"i{width}", f"i{high_width}"])
        exact = [combine(*pair) for pair in chosen]
        assert_same(low, as_array(exact, width))
        assert_same(high, as_array([n >> width for n in exact], high_width))


@pytest.mark.parametrize("width", WIDTHS)
def test_integer_comparisons(width):
    names = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")
    for number, name in enumerate(names):
        chosen, inputs = pairs(width, unsigned if name[0] == "u" else signed)
        [actual] = apply("arith.cmpi", inputs, ["i1"], f"<{{predicate = {number}}}>")
        expected = [getattr(operator, name[-2:])(*pair) for pair in chosen]
        assert actual.tolist() == expected, name


@pytest.mark.parametrize("width", WIDTHS)
def test_bit_counts(width):
    numbers = [unsigned(n, width) for n in edges(width)]
    for op, reference in {
        "absi": lambda n: abs(signed(n, width)),
        "ctpop": int.bit_count,
        "ctlz": lambda n: width - n.bit_length(),
        "cttz": lambda n: (n & -n).bit_length() - 1 if n else width,
    }.items():
        [actual] = apply(f"math.{op}", [as_array(numbers, width)], [f"i{width}"])
        assert_same(actual, as_array(map(reference, numbers), width))


@pytest.mark.parametrize("width", WIDTHS)
def test_casts_of_integers(width):
    inputs = [as_array(edges(width), width)]
    for read, letter in ((signed, "s"), (unsigned, "u")):
        numbers = [read(n, width) for n in edges(width)]
        for other in set(WIDTHS) - {width}:
            op = f"arith.ext{letter}i" if other > width else "arith.trunci"
            assert_same(apply(op, inputs, [f"i{other}"])[0], as_array(numbers, other))
        [floats] = apply(f"arith.{letter}itofp", inputs, ["f64"])
        assert floats.tolist() == list(map(float, numbers))
        exact = [n for n in numbers if abs(n) < 2**50 or n.bit_count() == 1]
        towards_zero = np.array([n + math.copysign(0.75, n) for n in exact])
        [back] = apply(f"arith.fpto{letter}i", [towards_zero], [f"i{width}"])
        assert_same(back, as_array(exact, width))


FLOATS = (math.nan, math.inf, -math.inf, 0.0, -0.0, 0.5, -0.5, 1.0, -2.5, 3.5, 6e-8)


def float_pairs(dtype):
    columns = [np.array(c, dtype) for c in zip(*product(FLOATS, FLOATS), strict=True)]
    return list(zip(*(column.tolist() for column in columns), strict=True)), columns


def ordered(choose):
    def reference(x, y):
        if math.isnan(x) or math.isnan(y):
            return math.nan
        return choose(x, y, key=lambda n: (n, math.copysign(1, n)))

    return reference


@pytest.mark.parametrize("width", [16, 32, 64])
def test_float_extremes_and_signs(width):
    dtype = np.dtype(f"f{width // 8}")
    chosen, inputs = float_pairs(dtype)
    for op, reference in {
        "arith.maximumf": ordered(max),
        "arith.minimumf": ordered(min),
        "math.copysign": math.copysign,
    }.items():
        [actual] = apply(op, inputs, [f"f{width}"])
        assert_same(actual, np.array([reference(*pair) for pair in chosen], dtype))
    for op, reference in {"arith.maxnumf": np.fmax, "arith.minnumf": np.fmin}.items():
        [actual] = apply(op, inputs, [f"f{width}"])
        np.testing.assert_array_equal(actual, reference(*inputs))


@pytest.mark.parametrize("constant", ["0.0", "-0.0", "1.0", "0x7FC00000"])
def test_float_extremes_with_a_constant(constant):
    type = f"tensor<{len(FLOATS)}xf32>"
    results = outputs_of(
        f"""func.func @main(%x: {type}) -> ({type}, {type}, {type}) {{
          %c = arith.constant dense<{constant}> : {type}
          %max = arith.maximumf %x, %c : {type}
          %min = arith.minimumf %c, %x : {type}
          return %max, %min, %c : {type}, {type}, {type}
        }}""",
        np.array(FLOATS, np.float32),
    )
    number = math.nan if "x" in constant else float(constant)
    for actual, choose in zip(results, (max, min), strict=False):
        expected = [ordered(choose)(x, number) for x in FLOATS]
        assert_same(actual, np.array(expected, np.float32))


def test_float_comparisons():
    chosen, inputs = float_pairs(np.float32)
    # Each predicate is the outcomes that it accepts; `?` is unordered.
    accepted = ("", "=", ">", ">=", "<", "<=", "<>", "<=>")
    accepted += ("?=", "?>", "?>=", "?<", "?<=", "?<>", "?", "?<=>")
    outcomes = [
        "<" if x < y else ">" if x > y else "=" if x == y else "?" for x, y in chosen
    ]
    for number, outcome_set in enumerate(accepted):
        [actual] = apply("arith.cmpf", inputs, ["i1"], f"<{{predicate = {number}}}>")
        assert actual.tolist() == [outcome in outcome_set for outcome in outcomes]


def test_rounding_half_away_from_zero():
    below_half = np.nextafter(np.float32(0.5), np.float32(0))
    x = np.array([below_half, 0.5, -0.25, -2.5, 2**23 + 1, np.inf, np.nan], np.float32)
    expected = np.array([0, 1, -0.0, -3, 2**23 + 1, np.inf, np.nan], np.float32)
    assert_same(apply("math.round", [x], ["f32"])[0], expected)


def test_a_float_power_keeps_the_parity_of_a_large_exponent():
    inputs = [np.array([-1, -1, -2], np.float32), np.array([2**62 + 1, 2**62, -3])]
    expected = np.array([-1, 1, -0.125], np.float32)
    assert_same(apply("math.fpowi", inputs, ["f32"])[0], expected)


def test_fma_rounds_once():
    rng = random.Random(0)
    triples = [
        (1e308, 2.0, -1.5e308),
        (1 + 2**-52, 1 + 2**-52, 5e-324),
        (3.0, 2.0, 1e300),
    ]
    for _ in range(500):
        x, y = (rng.uniform(-1, 1) * 2.0 ** rng.randint(-300, 300) for _ in "xy")
        triples.append((x, y, -x * y * rng.choice((1, 1 + 2**-50, 0.3, 2**-60, 2**55))))
    [actual] = apply("math.fma", list(np.array(triples).T), ["f64"])
    exact = [Fraction(x) * Fraction(y) + Fraction(z) for x, y, z in triples]
    assert actual.tolist() == list(map(float, exact))

    # The product lies on a tie, which only the tiny addend breaks.
    tie = np.array([[1 + 2**-12], [1 + 2**-12], [2**-100]], np.float32)
    assert apply("math.fma", list(tie), ["f32"])[0].tolist() == [1 + 2**-11 + 2**-23]
