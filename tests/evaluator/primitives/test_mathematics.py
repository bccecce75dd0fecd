"""Transforms, factorisations, special functions and statistics, by worked values."""

import math

import numpy as np
import pytest
from xdsl.dialects.builtin import BoolAttr

from support.primitives import (
    apply,
    assert_result,
    case,
    check,
    compute,
    counting,
    f32,
    first,
    i32,
    i64,
)
from xdsl_anf.dialect import KeywordAttr, StrAttr
from xdsl_anf.evaluator import PrimitiveError, Ref

LOWER = f32([[2, 0], [1, 3]])
DEFINITE = f32([[4, 2], [2, 10]])
TALL = f32([[1, 2], [3, -1], [0, 4]])


def c64(values):
    return np.array(values, np.complex64)


ROWS = [
    case("PrimFunc_FFT", f32([1, 2, 3, 4]), gives=c64([10, -2 + 2j, -2, -2 - 2j])),
    case("PrimFunc_RFFT", i32([1, 2]), 4, -1, 2, gives=c64([1.5, 0.5 - 1j, -0.5])),
    case("PrimFunc_IRFFT", c64([10, -2 + 2j, -2]), gives=[1, 2, 3, 4]),
    case("PrimFunc_IFFT2", c64([[4, 0], [0, 0]]), gives=c64([[1, 1], [1, 1]])),
    case("PrimFunc_DCT", f32([1, 1, 1, 1]), gives=[2, 0, 0, 0]),
    case("PrimFunc_FFTShift", f32([0, 1, 2]), gives=[2, 0, 1]),
    case("PrimFunc_Correlate", f32([1, 2, 3]), f32([1, -1]), 3, gives=[-1, -1, -1, 3]),
    case("BartlettWindow", 4, gives=[0, 0.5, 1, 0.5]),
    case("Lgamma", f32([1, 4]), gives=[0, math.log(6)]),
    case("Digamma", f32([1]), gives=[-np.euler_gamma]),
    case("Polygamma", i64(1), f32([1]), gives=[math.pi**2 / 6]),
    case("Zeta", f32([2]), f32([1]), gives=[math.pi**2 / 6]),
    case("Igamma", f32([1]), f32([2]), gives=[1 - math.exp(-2)]),
    case("PrimFunc_Cholesky", DEFINITE, gives=LOWER),
    case("PrimFunc_Cholesky", np.triu(DEFINITE), True, gives=LOWER.T),
    case("CholeskySolve", f32([[6], [12]]), LOWER, gives=[[1], [1]]),
    case("PrimFunc_SolveTriangular", LOWER, f32([2, 7]), 0, True, gives=[1, 2]),
    case("PrimFunc_SolveTriangular", LOWER, f32([4, 6]), 1, True, gives=[1, 2]),
    case("MatrixSolve", LOWER, f32([[4], [6]]), adjoint=True, gives=[[1], [2]]),
    case("PrimFunc_MatrixDeterminant", np.stack([LOWER, DEFINITE]), gives=[6, 36]),
    case("PrimFunc_MatrixExp", f32([[0, 2], [0, 0]]), gives=[[1, 2], [0, 1]]),
    case("MatrixBandPart", counting(2, 3), 0, 1, gives=[[0, 1, 0], [0, 4, 5]]),
    case("PrimFunc_Cdist", f32([[0, 0]]), f32([[3, 4], [1, 0]]), gives=[[5, 1]]),
    case("PrimFunc_Cross", f32([1, 0, 0]), f32([0, 2, 0]), gives=[0, 0, 2]),
    case("Einsum", (LOWER, DEFINITE), equation="ij,kj->ki", gives=[[8, 10], [4, 32]]),
    case("Einsum", (counting(2, 2, 2),), equation="...ii", gives=[3, 11]),
    case(
        "Einsum",
        (f32([1, 2]), f32([1, 3, 5])),
        equation="b,a",
        gives=[[1, 2], [3, 6], [5, 10]],
    ),
    case("PrimFunc_EinsumExt", "i,i", (f32([1, 2]), f32([3, 4])), gives=11),
    case("Fmin", f32([np.nan, 1]), f32([2, 3]), gives=[2, 1]),
    case(
        "LARSUpdate",
        f32([3, 4]),
        f32([0, 5]),
        f32(25),
        f32(25),
        f32(1),
        f32(1),
        hyperpara=2.0,
        epsilon=0.0,
        gives=[3, 9],
    ),
    case("Median", f32([[4, 1, 3, 2]]), axis=1, gives=([2], i64([3]))),
    case("Histogram", f32([0, 1, 1, 3, 9]), bins=3, max=3.0, gives=[1, 2, 1]),
    case("PrimFunc_SearchSorted", f32([1, 2, 2]), f32([2, 5]), gives=i64([1, 3])),
    case("PrimFunc_SoftMarginLoss", f32([0, 0]), f32([1, -1]), gives=math.log(2)),
    case(
        "ReverseSequence",
        counting(2, 3),
        i64([2, 3]),
        seq_dim=1,
        gives=[[1, 0, 2], [5, 4, 3]],
    ),
]


@pytest.mark.parametrize("row", ROWS, ids=first)
def test_worked_values(row):
    check(row)


def test_factors_multiply_to_their_matrix():
    q, r = apply("PrimFunc_Qr", TALL)
    values, u, v = apply("PrimFunc_Svd", TALL)
    packed, pivots, permutation = apply("LU", TALL)
    rows, lower, upper = apply("LuUnpack", packed, pivots + 1)
    assert (rows == permutation).all()
    for product in (q @ r, u * values @ v.T, rows @ lower @ upper):
        np.testing.assert_allclose(product, TALL, atol=1e-5)
    assert_result(apply("Orgqr", *apply("PrimFunc_Geqrf", TALL)), q)


def test_eigenvectors_are_scaled_by_their_values():
    turn = f32([[0, -2], [2, 0]])
    for matrix, (values, vectors) in (
        (DEFINITE, apply("Eigh", DEFINITE)),
        (turn, apply("PrimFunc_Eig", turn, True)),
    ):
        np.testing.assert_allclose(np.linalg.norm(vectors, axis=0), 1, 1e-5)
        np.testing.assert_allclose(matrix @ vectors, vectors * values, atol=1e-5)


def test_ctc_adds_up_the_alignments():
    """In two steps, the label 1 is `1 1`, `1 blank` or `blank 1`."""
    logs = np.log(f32([[[0.4, 0.6]], [[0.3, 0.7]]]))
    loss, _ = apply("CTCLossV2", logs, i64([[1]]), (2,), (1,))
    assert_result(loss, [-math.log(0.6 * 0.7 + 0.6 * 0.3 + 0.4 * 0.7)])


def test_lamb_steps_by_a_share_of_the_weight_s_norm():
    var, m, v = Ref(f32([3, 4])), Ref(f32([0, 0])), Ref(f32([0, 0]))
    apply("Lamb", var, m, v, 0.1, 0.5, 0.75, 0.0, 0.0, i32([1]), f32([2, -8]))
    step = 0.1 * 5 / math.sqrt(2)
    assert_result(
        (var.value, m.value, v.value), ([3 - step, 4 + step], [1, -4], [1, 16])
    )


def test_check_numerics_names_what_it_found():
    with pytest.raises(PrimitiveError, match="holds inf"):
        compute("CheckNumerics", f32([1, np.inf]))


def test_questions_about_shapes():
    assert compute("tuple_equal", (2, (3, 4)), (2, (3, 4))) is True
    assert compute("tuple_equal", (2, 3), (2, 3, 1)) is False
    assert compute("InSequence", 3, (2, 3)) is True
    assert compute("shape_mul", (2, 3)) == 6
    assert compute("TensorToList", i64([2, 3])) == [2, 3]
    assert compute("tuple_lt", (2, 3), (2, 4)) is True


@pytest.mark.parametrize(
    "bounds", [(1, None, 1), (None, None, -2), (-2, 9, 1), (3, 1, 1)]
)
def test_slice_to_indices(bounds):
    nones = tuple(int(part is None) for part in bounds)
    given = (part or 0 for part in bounds)
    indices, shape, start, stop, step, is_empty = compute(
        "SliceToIndices", counting(5, 2), *given, init_by_none=nones
    )
    wanted = list(range(5))[slice(*bounds)]
    assert indices.ravel().tolist() == list(range(5))[start:stop:step] == wanted
    assert (shape, is_empty) == ((len(wanted), 2), not wanted)


def test_shape_calc_runs_the_function_that_it_names():
    def calculate(name, setting):
        functor = KeywordAttr(StrAttr(f"ShapeCalc_{name}"), BoolAttr.from_bool(setting))
        options = {"functor": functor, "only_depend_shape": (True, False)}
        return compute("ShapeCalc", counting(2, 3), (), **options)

    assert calculate("ReduceShape", False) == ((1, 1), (2, 3))
    assert calculate("ReduceShape", True) == ((2, 3), (1, 1))
    with pytest.raises(PrimitiveError, match="no kernel for ShapeCalc_unheard_of"):
        calculate("unheard_of", False)
