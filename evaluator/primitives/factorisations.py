"""Factorisations of matrices, from LAPACK.

Singular vectors and eigenvectors are defined only up to their signs, which may differ
from those that MindSpore finds.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..abstract import Abstract, AbstractTensor, AbstractTuple, Shape
from ..values import Array, DType
from .common.matrices import (
    adjoint_of,
    batched,
    like_matrices,
    like_squares,
    matrices,
    shorter_side,
    squares,
)
from .common.numbers import as_complex, as_real, rounded_once, scipy, widen
from .common.shapes import derive, tensor
from .definition import primitive

_INT32: DType = np.dtype(np.int32)


def _factor(x: Abstract, sides: str, dtype: DType | None = None) -> AbstractTensor:
    """A factor for each m by n matrix of `x`. The side `k` is the lesser of the two."""

    def shape_of(shape: Shape) -> Shape:
        sizes = {"k": shorter_side(shape), "m": shape[-2], "n": shape[-1]}
        return (*shape[:-2], *(sizes[side] for side in sides))

    return derive(shape_of, x, dtype)


def _lapack(name: str, x: Array) -> Callable[..., Any]:
    return scipy("linalg").get_lapack_funcs(name, (x,))


@primitive("Cholesky", infer=like_squares)
@rounded_once
def cholesky(x: Array, /, upper: bool = False) -> Array:
    """Reads only the triangle that it gives."""
    if upper:
        return adjoint_of(np.linalg.cholesky(adjoint_of(x)))
    return np.linalg.cholesky(x)


@primitive("CholeskyGrad", infer=like_squares)
@rounded_once
def cholesky_grad(lower: Array, dy: Array, /) -> Array:
    inverse = np.linalg.inv(lower)
    middle = np.tril(adjoint_of(lower) @ dy) * (1 - np.eye(lower.shape[-1]) / 2)
    dx = adjoint_of(inverse) @ middle @ inverse
    return (dx + adjoint_of(dx)) / 2


def _qr_rule(x: Abstract, *, full_matrices: bool) -> Abstract:
    q, r = ("mm", "mn") if full_matrices else ("mk", "kn")
    return AbstractTuple((_factor(x, q), _factor(x, r)))


@primitive("Qr", infer=_qr_rule)
@rounded_once
def qr(x: Array, /, full_matrices: bool = False) -> tuple[Array, Array]:
    q, r = np.linalg.qr(x, "complete" if full_matrices else "reduced")
    return q, r


def _geqrf_rule(x: Abstract) -> Abstract:
    return AbstractTuple((like_matrices(x), _factor(x, "k")))


@primitive("Geqrf", infer=_geqrf_rule)
@rounded_once
def geqrf(x: Array, /) -> tuple[Array, Array]:
    """R with Householder's reflectors below its diagonal, and their factors."""
    packed, factors = np.linalg.qr(x, "raw")
    return packed.swapaxes(-1, -2), factors


@primitive("Orgqr", infer=like_matrices, prim_func=False)
@rounded_once
def orgqr(x: Array, tau: Array, /) -> Array:
    """The first columns of the product of the reflectors that `Geqrf` gives."""

    def product(packed: Array, factors: Array) -> Array:
        return _lapack("orgqr", packed)(packed, factors)[0]

    return batched(product, "(m,n),(k)->(m,n)")(x, tau)


def _svd_rule(x: Abstract, *, full_matrices: bool, compute_uv: bool) -> Abstract:
    dtype = tensor(x).dtype
    values = _factor(x, "k", as_real(dtype))
    if not compute_uv:
        return AbstractTuple((values, *[AbstractTensor(dtype, (1,))] * 2))
    u, v = ("mm", "nn") if full_matrices else ("mk", "nk")
    return AbstractTuple((values, _factor(x, u), _factor(x, v)))


@primitive("Svd", infer=_svd_rule)
def svd(
    x: Array, /, full_matrices: bool = False, compute_uv: bool = True
) -> tuple[Array, Array, Array]:
    """`s`, `u` and `v`, where `x` is `u @ diag(s) @ adjoint(v)`."""
    if not compute_uv:
        values = np.linalg.svd(widen(x), compute_uv=False)
        nothing = np.zeros(1, x.dtype)
        return values.astype(as_real(x.dtype)), nothing, nothing
    u, values, v = np.linalg.svd(widen(x), full_matrices)
    v = adjoint_of(v)
    return values.astype(as_real(x.dtype)), u.astype(x.dtype), v.astype(x.dtype)


def _eig_rule(x: Abstract, *, compute_v: bool) -> Abstract:
    dtype = as_complex(tensor(x).dtype)
    vectors = derive(squares, x, dtype) if compute_v else AbstractTensor(dtype, ())
    return AbstractTuple((_factor(like_squares(x), "n", dtype), vectors))


@primitive("Eig", infer=_eig_rule)
def eig(x: Array, /, compute_v: bool = False) -> tuple[Array, Array]:
    dtype = as_complex(x.dtype)
    values, vectors = np.linalg.eig(widen(x))
    return values.astype(dtype), np.asarray(vectors if compute_v else 0, dtype)


def _eigh_rule(x: Abstract, *, compute_eigenvectors: bool) -> Abstract:
    values = _factor(like_squares(x), "n")
    return AbstractTuple((values, like_squares(x))) if compute_eigenvectors else values


@primitive("Eigh", infer=_eigh_rule, prim_func=False)
@rounded_once
def eigh(
    x: Array, /, *, compute_eigenvectors: bool = True, lower: bool = True
) -> tuple[Array, Array] | Array:
    """The eigenvalues ascend, and have the operand's dtype even if it is complex."""
    values, vectors = np.linalg.eigh(x, "L" if lower else "U")
    return (values, vectors) if compute_eigenvectors else values


def _self_adjoint_rule(x: Abstract) -> Abstract:
    return _eigh_rule(x, compute_eigenvectors=True)


@primitive("SelfAdjointEig", infer=_self_adjoint_rule, prim_func=False)
@rounded_once
def self_adjoint_eig(x: Array, /, *, compute_v: bool = True) -> tuple[Array, Array]:
    """`compute_v` only says whether the eigenvectors will be used."""
    values, vectors = np.linalg.eigh(x)
    return values, vectors


def _row_order(pivots: Array, rows: int) -> Array:
    """The rows, after each in turn is exchanged with its pivot, counted from 0."""
    order = np.arange(rows)
    for row, pivot in enumerate(pivots):
        order[[row, pivot]] = order[[pivot, row]]
    return order


def _lu_rule(x: Abstract) -> Abstract:
    pivots, permutation = _factor(x, "k", _INT32), _factor(x, "mm", _INT32)
    return AbstractTuple((like_matrices(x), pivots, permutation))


@primitive("LU", infer=_lu_rule)
@rounded_once
def lu(x: Array, /) -> tuple[Array, Array, Array]:
    """L and U in one matrix, the pivots from 0, and P, where `x` is `P @ L @ U`."""
    rows = matrices(x.shape)[-2]

    def factorise(matrix: Array) -> tuple[Array, Array, Array]:
        packed, pivots, _ = _lapack("getrf", matrix)(matrix)
        permutation = np.eye(rows, dtype=_INT32)[:, _row_order(pivots, rows)]
        return packed, pivots.astype(_INT32), permutation

    return batched(factorise, "(m,n)->(m,n),(k),(m,m)")(x)


def _unpack_rule(packed: Abstract, pivots: Abstract) -> Abstract:
    return AbstractTuple(tuple(_factor(packed, sides) for sides in ("mm", "mk", "kn")))


@primitive("LuUnpack", infer=_unpack_rule, prim_func=False)
def lu_unpack(
    packed: Array,
    pivots: Array,
    /,
    *,
    unpack_data: bool = True,
    unpack_pivots: bool = True,
) -> tuple[Array, Array, Array]:
    """P, L and U. The pivots count from 1. `ops.lu_unpack` drops what is unwanted."""
    rows, side = packed.shape[-2], shorter_side(packed.shape)

    def permutation(swaps: Array) -> Array:
        return np.eye(rows, dtype=packed.dtype)[:, _row_order(swaps - 1, rows)]

    lower = np.tril(packed[..., :side], -1) + np.eye(rows, side, dtype=packed.dtype)
    upper = np.triu(packed[..., :side, :])
    return batched(permutation, "(k)->(m,m)")(pivots), lower, upper
