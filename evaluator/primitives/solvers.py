"""Linear systems, determinants, and powers of matrices."""

import numpy as np

from ..abstract import Abstract, AbstractTensor, AbstractTuple, Shape
from ..errors import NotConstantError
from ..values import INT64, Array
from .common.matrices import adjoint_of, batched, like_squares, matrices, squares
from .common.numbers import as_real, floating, rounded_once, scipy, widen
from .common.shapes import (
    agree,
    broadcast,
    combine,
    derive,
    known_shape,
    like,
    ranked,
    tensor,
)
from .definition import primitive
from .options import Choice


class Transposition(Choice):
    """Whether a system is of the matrix, its transpose or its conjugate transpose."""

    N = 0
    T = 1
    C = 2


def _solution_shape(a: Shape, b: Shape) -> Shape:
    rows = agree(squares(a)[-1], matrices(b)[-2], "the rows of the two sides")
    return (*broadcast(a[:-2], b[:-2]), rows, b[-1])


def _solution_rule(a: Abstract, b: Abstract) -> AbstractTensor:
    return combine(_solution_shape, a, b)


def _right_side_first_rule(b: Abstract, a: Abstract, *_: Abstract) -> Abstract:
    return _solution_rule(a, b)


def _triangular(
    a: Array, b: Array, lower: bool, trans: int = 0, unit_diagonal: bool = False
) -> Array:
    def solve(matrix: Array, right: Array) -> Array:
        return scipy("linalg").solve_triangular(
            matrix, right, int(trans), lower, unit_diagonal, check_finite=False
        )

    return batched(solve, "(m,m),(m,n)->(m,n)")(a, b)


@primitive("MatrixSolve", infer=_solution_rule, prim_func=False)
@rounded_once
def matrix_solve(a: Array, b: Array, /, *, adjoint: bool = False) -> Array:
    b = np.broadcast_to(b, _solution_shape(a.shape, b.shape))
    return np.linalg.solve(adjoint_of(a) if adjoint else a, b)


def _triangular_rule(a: Abstract, b: Abstract) -> Abstract:
    def shape_of(a: Shape, b: Shape) -> Shape:
        if len(b) < len(a):
            return _solution_shape(a, (*b, 1))[:-1]
        return _solution_shape(a, b)

    return combine(shape_of, a, b, dtype=floating(tensor(a).dtype))


@primitive("SolveTriangular", infer=_triangular_rule)
@rounded_once
def solve_triangular(
    a: Array,
    b: Array,
    /,
    trans: Transposition = Transposition.N,
    lower: bool = False,
    unit_diagonal: bool = False,
) -> Array:
    """`b` holds vectors if its rank is less than `a`'s."""
    if b.ndim < a.ndim:
        return _triangular(a, b[..., None], lower, trans, unit_diagonal)[..., 0]
    return _triangular(a, b, lower, trans, unit_diagonal)


@primitive("SolveTriangularGrad", infer=like(0, 1))
@rounded_once
def solve_triangular_grad(
    a: Array,
    y: Array,
    dy: Array,
    /,
    trans: Transposition = Transposition.N,
    lower: bool = False,
    unit_diagonal: bool = False,
) -> tuple[Array, Array]:
    shape = y.shape
    if y.ndim < a.ndim:
        y, dy = y[..., None], dy[..., None]
    db = _triangular(a, dy, lower, not trans, unit_diagonal)
    da = -(y @ adjoint_of(db) if trans else db @ adjoint_of(y))
    da = np.tril(da, -int(unit_diagonal)) if lower else np.triu(da, int(unit_diagonal))
    return da, db.reshape(shape)


@primitive("MatrixTriangularSolve", infer=_solution_rule, prim_func=False)
@rounded_once
def matrix_triangular_solve(
    a: Array, b: Array, /, *, lower: bool = True, adjoint: bool = False
) -> Array:
    return _triangular(a, b, lower, Transposition.C if adjoint else Transposition.N)


@primitive("CholeskySolve", infer=_right_side_first_rule, prim_func=False)
@rounded_once
def cholesky_solve(b: Array, factor: Array, /, *, upper: bool = False) -> Array:
    lower = adjoint_of(factor) if upper else factor
    return _triangular(lower, _triangular(lower, b, True), True, Transposition.C)


@primitive("CholeskyInverse", infer=like_squares)
@rounded_once
def cholesky_inverse(factor: Array, /, upper: bool = False) -> Array:
    lower = adjoint_of(factor) if upper else factor
    return np.linalg.inv(lower @ adjoint_of(lower))


@primitive("LuSolve", infer=_right_side_first_rule, prim_func=False)
@rounded_once
def lu_solve(b: Array, packed: Array, pivots: Array, /) -> Array:
    """The pivots count from 1."""

    def solve(right: Array, factors: Array, swaps: Array) -> Array:
        return scipy("linalg").lu_solve((factors, swaps - 1), right, check_finite=False)

    return batched(solve, "(m,n),(m,m),(m)->(m,n)")(b, packed, pivots)


def _determinant_rule(x: Abstract) -> Abstract:
    return derive(lambda shape: squares(shape)[:-2], x)


@primitive("MatrixDeterminant", infer=_determinant_rule)
@rounded_once
def matrix_determinant(x: Array, /) -> Array:
    return np.linalg.det(x)


def _log_determinant_rule(x: Abstract) -> Abstract:
    return AbstractTuple((_determinant_rule(x),) * 2)


@primitive("LogMatrixDeterminant", infer=_log_determinant_rule)
@rounded_once
def log_matrix_determinant(x: Array, /) -> tuple[Array, Array]:
    """The sign, and the logarithm of the magnitude."""
    sign, logarithm = np.linalg.slogdet(x)
    return sign, logarithm


@primitive("MatrixPower", infer=like_squares, prim_func=False)
def matrix_power(x: Array, /, *, n: int) -> Array:
    return np.linalg.matrix_power(widen(x), n).astype(x.dtype)


@primitive("MatrixExp", infer=like_squares)
@rounded_once
def matrix_exp(x: Array, /) -> Array:
    return scipy("linalg").expm(x)


def _lstsq_rule(a: Abstract, b: Abstract) -> Abstract:
    return combine(_fitted_shape, ranked(a, 2), b)


def _fitted_shape(a: Shape, b: Shape) -> Shape:
    return (a[1], *(b[1:] or (1,)))


@primitive("Lstsq", infer=_lstsq_rule, fixed={"l2_regularizer": 0.0}, prim_func=False)
@rounded_once
def lstsq(a: Array, b: Array, /, *, fast: bool = True) -> Array:
    """`fast` only chooses among methods."""
    return np.linalg.lstsq(a, b.reshape(len(b), -1), None)[0]


class Driver(Choice):
    """LAPACK's routine for least squares. The last two find singular values."""

    GELS = 0
    GELSY = 1
    GELSD = 2
    GELSS = 3


def _least_squares_shapes(a: Shape, b: Shape, driver: Driver | None) -> list[Shape]:
    """Of the solution, the residuals, the rank and the singular values."""
    rows, columns = matrices(a)[-2:]
    sides = () if len(b) < len(a) else b[-1:]
    batch = broadcast(a[:-2], b[: -1 - len(sides)])
    driver = Driver.GELSY if driver is None else driver
    has_residuals = driver != Driver.GELSY and rows > columns
    return [
        (*batch, columns, *sides),
        (*batch, *(sides or (1,))) if has_residuals else (0,),
        (0,) if driver == Driver.GELS else a[:-2],
        (*a[:-2], min(rows, columns)) if driver >= Driver.GELSD else (0,),
    ]


def _least_squares_rule(a: Abstract, b: Abstract, *, driver: Driver | None) -> Abstract:
    dtype = tensor(a).dtype
    dtypes = dtype, as_real(dtype), INT64, as_real(dtype)
    if -1 in known_shape(a)[-2:]:
        raise NotConstantError
    shapes = _least_squares_shapes(known_shape(a), known_shape(b), driver)
    return AbstractTuple(tuple(map(AbstractTensor, dtypes, shapes)))


@primitive("LstsqV2", infer=_least_squares_rule)
def lstsq_v2(a: Array, b: Array, /, driver: Driver | None = None) -> tuple[Array, ...]:
    """The results that the driver does not find are empty."""
    shapes = _least_squares_shapes(a.shape, b.shape, driver)
    b = b[..., None] if b.ndim < a.ndim else b
    solution = np.linalg.pinv(a, np.finfo(a.dtype).eps * max(a.shape[-2:])) @ b
    results = (
        solution,
        np.square(np.abs(a @ solution - b)).sum(-2),
        np.asarray(np.linalg.matrix_rank(a), INT64),
        np.linalg.svd(a, compute_uv=False),
    )
    return tuple(np.resize(x, shape) for x, shape in zip(results, shapes, strict=True))
