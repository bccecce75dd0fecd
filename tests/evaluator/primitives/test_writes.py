"""Assignments, optimiser steps, in-place primitives and views."""

import pytest

from support.primitives import (
    apply,
    assert_result,
    case,
    counting,
    f32,
    first,
    i32,
    infer,
)
from xdsl_anf.evaluator import AbstractRef, Ref, lookup

# A list is a variable, and `gives` is what the variables hold afterwards.
V, HALF, ZERO = [1, 2, 3], f32(0.5), f32(0)
FOUR = f32([4])
ADAM = HALF, f32(0.75), f32(0.1), HALF, HALF, f32(1), FOUR

CASES = [
    case("Assign", V, f32([7, 8, 9]), gives=([7, 8, 9],)),
    case("AssignAdd", V, f32(1), gives=([2, 3, 4],)),
    case("PrimFunc_AssignSub", V, 1, gives=([0, 1, 2],)),
    case("PrimFunc_InplaceAddExt", V, f32([1, 0, 1]), 2, gives=([3, 2, 5],)),
    case("PrimFunc_InplaceMuls", V, 2, gives=([2, 4, 6],)),
    case("PrimFunc_InplaceDiv", V, i32([2]), gives=([0.5, 1, 1.5],)),
    case("PrimFunc_InplaceCopy", V, i32([5]), False, gives=([5, 5, 5],)),
    case("PrimFunc_InplaceZero", V, gives=([0, 0, 0],)),
    case("PrimFunc_InplaceReLU", [-1, 1], gives=([0, 1],)),
    case("PrimFunc_InplaceClampScalar", V, None, 2, gives=([1, 2, 2],)),
    case("PrimFunc_InplaceScatterSrc", V, 0, i32([2]), FOUR, gives=([1, 2, 4],)),
    case("ScatterAdd", V, i32([0, 0]), f32([4, 5]), gives=([10, 2, 3],)),
    case("ScatterNdUpdate", V, i32([[1]]), FOUR, gives=([1, 4, 3],)),
    case("ApplyGradientDescent", [1], HALF, FOUR, gives=([-1],)),
    case("ApplyMomentum", [1], [2], f32(0.1), FOUR, HALF, gives=([0.5], [5])),
    case(
        *("ApplyMomentum", [1], [2], f32(0.1), FOUR, HALF),
        use_nesterov=True,
        gives=([0.35], [5]),
    ),
    case("SGD", [1], FOUR, HALF, [2], ZERO, [1], gives=([-1], [2], [1])),
    case(
        "SGD",
        [1],
        FOUR,
        HALF,
        [2],
        HALF,
        [1],
        weight_decay=1.0,
        gives=([-1.5], [5], [0]),
    ),
    case(
        "SGD", [1], FOUR, HALF, [2], HALF, [0], dampening=0.5, gives=([-0.5], [3], [0])
    ),
    # m becomes 3 and v becomes 9, and the corrected rate is 0.1.
    case("Adam", [1], [2], [2], *ADAM, gives=([0.925], [3], [9])),
    case("Adam", [1], [2], [2], *ADAM, use_nesterov=True, gives=([0.9125], [3], [9])),
    case(
        "ApplyAdamWithAmsgradV2",
        [1],
        [2],
        [2],
        [16],
        *ADAM,
        gives=([0.94], [3], [9], [16]),
    ),
    case("ApplyAdaMax", [1], [2], [2], HALF, *ADAM[2:], gives=([0.88], [3], [4])),
    case(
        *(
            "PrimFunc_AdamWeightDecay",
            [1],
            [2],
            [2],
            *ADAM[2:6],
            f32(0.25),
            FOUR,
            False,
        ),
        gives=([0.9], [3], [9]),
    ),
    case("ApplyAdagrad", [1], [9], HALF, FOUR, gives=([0.6], [25])),
    case(
        "ApplyProximalAdagrad",
        [1],
        [9],
        HALF,
        f32(1),
        f32(10),
        FOUR,
        gives=([0.25], [25]),
    ),
    case(
        "ApplyAdadelta",
        [1],
        [2],
        [9],
        HALF,
        HALF,
        ZERO,
        FOUR,
        gives=([-1], [9], [12.5]),
    ),
    case(
        "ApplyRMSProp",
        [1],
        [2],
        [2],
        f32(3),
        FOUR,
        0.5,
        0.5,
        0.0,
        gives=([-4], [9], [5]),
    ),
    case(
        *("ApplyCenteredRMSProp", [1], [0], [10], [2], FOUR, f32(3), 0.5, 0.5, 0.0),
        gives=([-4], [2], [13], [5]),
    ),
    case(
        "ApplyFtrl", [1], [9], [5], FOUR, 1.0, 1.0, 0.5, -0.5, gives=([-1], [25], [7])
    ),
]


@pytest.mark.parametrize("row", CASES, ids=first)
def test_variables_afterwards(row):
    name, operands, attributes, gives = row
    operands = [Ref(f32(x)) if isinstance(x, list) else x for x in operands]
    written = tuple(i for i, x in enumerate(operands) if isinstance(x, Ref))
    assert lookup(name.removeprefix("PrimFunc_")).writes == written
    apply(name, *operands, **attributes)
    assert_result(tuple(operands[i].value for i in written), gives)


def test_only_the_2x_assignment_gives_back_the_variable():
    variable = Ref(ZERO)
    assert apply("PrimFunc_Assign", variable, HALF) is variable
    assert isinstance(infer("PrimFunc_Assign", variable, HALF), AbstractRef)
    assert_result(apply("Assign", variable, f32(2)), 2)
    assert not isinstance(infer("Assign", variable, HALF), AbstractRef)


def test_a_write_to_a_view_of_a_view_reaches_the_base():
    base = Ref(counting(2, 3))
    turned = apply("PrimFunc_TransposeView", base, (1, 0))
    column = apply("PrimFunc_SelectExtView", turned, 0, -1)
    apply("PrimFunc_InplaceMuls", column, 10)
    assert_result(base.value, [[0, 1, 20], [3, 4, 50]])
    assert_result(turned.value, [[0, 3], [1, 4], [20, 50]])


def test_views_see_later_writes_but_earlier_reads_do_not():
    base = Ref(counting(4))
    left, right = apply("PrimFunc_ChunkView", base, 2, 0)
    before = right.value
    apply("PrimFunc_InplaceAddsExt", base, 1, 1)
    assert_result((left.value, right.value, before), ([1, 2], [3, 4], [2, 3]))


def test_a_view_of_a_plain_tensor_is_its_elements():
    assert lookup("NarrowView").view
    assert not lookup("NarrowView").effect
    assert_result(apply("PrimFunc_NarrowView", counting(4), 0, 1, 2), [1, 2])
