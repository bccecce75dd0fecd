"""Matrix products, and the diagonals and triangles of matrices."""

import numpy as np

from ..abstract import NONE, Abstract, AbstractTensor, Shape
from ..errors import PrimitiveError
from ..values import Array
from .common.matrices import like_matrices, like_squares, matrices
from .common.numbers import widen
from .common.shapes import (
    agree,
    broadcast,
    combine,
    derive,
    ranked,
    require_fit,
    same_dtype,
    same_shape,
    show,
    tensor,
    total,
    with_given_shape,
)
from .definition import PrimitiveDef, primitive
from .options import Integer, Ints, Number
from .slicing import diagonal_length


def _product_shape(x: Shape, y: Shape) -> Shape:
    """As in `numpy.matmul`, a vector is a row on the left and a column on the right."""
    if not x or not y:
        raise PrimitiveError("an operand has rank 0")
    agree(x[-1], y[-2:][0], f"the inner sizes of {show(x)} and {show(y)}")
    return (*broadcast(x[:-2], y[:-2]), *x[-2:-1], *y[1:][-1:])


def _product(x: Array, y: Array) -> Array:
    _product_shape(x.shape, y.shape)
    if x.dtype.kind in "iu" and _is_exact_in_doubles(x, y):
        # NumPy has a fast product only for floats.
        product = np.matmul(x.astype(np.float64), y.astype(np.float64))
        return np.asarray(product).astype(np.int64).astype(x.dtype)
    return np.asarray(np.matmul(widen(x), widen(y)), x.dtype)


def _is_exact_in_doubles(x: Array, y: Array) -> bool:
    """Whether every sum of products of these integers is below 2**53."""
    a, b = (max(int(v.max(initial=0)), -int(v.min(initial=0))) for v in (x, y))
    return a * b * x.shape[-1] < 2**53


def _product_rule(x: Abstract, y: Abstract) -> AbstractTensor:
    return combine(_product_shape, x, y, dtype=same_dtype(tensor(x), tensor(y)))


def _transposed(x: Abstract, transpose: bool) -> AbstractTensor:
    def shape_of(shape: Shape) -> Shape:
        *batch, rows, columns = matrices(shape)
        return (*batch, columns, rows) if transpose else shape

    return derive(shape_of, x)


def _batch_rule(
    x: Abstract, y: Abstract, *, transpose_a: bool, transpose_b: bool
) -> Abstract:
    return _product_rule(_transposed(x, transpose_a), _transposed(y, transpose_b))


def _matrix_rule(x: Abstract, y: Abstract, **options: bool) -> Abstract:
    x, y = ranked(x, 2, "the first operand"), ranked(y, 2, "the second operand")
    return _batch_rule(x, y, **options)


def _turned(x: Array, transpose: bool) -> Array:
    return x.swapaxes(-1, -2) if transpose else x


def _mat_mul(
    x: Array, y: Array, /, transpose_a: bool = False, transpose_b: bool = False
) -> Array:
    return _product(_turned(x, transpose_a), _turned(y, transpose_b))


mat_mul = PrimitiveDef(
    "MatMul", _mat_mul, infer=_matrix_rule, aliases=["Mm"], white_listed=["MatMul"]
)
batch_mat_mul = PrimitiveDef(
    "BatchMatMul",
    _mat_mul,
    infer=_batch_rule,
    aliases=["BatchMatMulExt"],
    white_listed=["BatchMatMul"],
)
mat_mul_ext = PrimitiveDef("MatMulExt", _product, infer=_product_rule, aliases=["Mv"])


def _dot_rule(x: Abstract, y: Abstract) -> Abstract:
    return _product_rule(ranked(x, 1), ranked(y, 1))


@primitive("Dot", infer=_dot_rule)
def dot(x: Array, y: Array, /) -> Array:
    return _product(x, y)


def _added_rule(bias: Abstract, x: Abstract, y: Abstract) -> Abstract:
    result = _product_rule(x, y)
    require_fit(tensor(bias).shape, result.shape)
    return result


@primitive("Addmm", infer=_added_rule, aliases=["Addmv", "Baddbmm"])
def addmm(
    bias: Array, x: Array, y: Array, /, beta: Number = 1, alpha: Number = 1
) -> Array:
    """A `beta` of 0 ignores the bias, even its NaNs."""
    result = alpha * _product(widen(x), widen(y))
    return np.asarray(result + beta * widen(bias) if beta else result, x.dtype)


def _dense_rule(x: Abstract, weight: Abstract, bias: Abstract) -> Abstract:
    weight = derive(_reversed, weight)
    return _product_rule(x, weight) if bias == NONE else _added_rule(bias, x, weight)


def _reversed(shape: Shape) -> Shape:
    return shape[::-1]


@primitive("Dense", infer=_dense_rule)
def dense(x: Array, weight: Array, bias: Array | None = None, /) -> Array:
    product = _product(x, weight.T)
    return product if bias is None else product + bias


def _joined(*shapes: Shape) -> Shape:
    return tuple(size for shape in shapes for size in shape)


def _outer_rule(x: Abstract, y: Abstract) -> Abstract:
    x, y = ranked(x, 1), ranked(y, 1)
    return combine(_joined, x, y, dtype=same_dtype(x, y))


@primitive("Outer", infer=_outer_rule, aliases=["Ger"], white_listed=["Ger"])
def outer(x: Array, y: Array, /) -> Array:
    return np.outer(x, y)


@primitive("Tril", infer=like_matrices, aliases=["TrilExt"], prim_func=False, inputs=1)
def tril(x: Array, diagonal: Integer = 0, /) -> Array:
    return np.tril(x, diagonal)


@primitive("Triu", infer=like_matrices, inputs=1)
def triu(x: Array, diagonal: Integer = 0, /) -> Array:
    return np.triu(x, diagonal)


def _diag_rule(x: Abstract) -> Abstract:
    return combine(_joined, x, x)


@primitive("Diag", infer=_diag_rule)
def diag(x: Array, /) -> Array:
    return np.diag(x.ravel()).reshape(x.shape * 2)


def _diag_ext_rule(x: Abstract, *, diagonal: int) -> Abstract:
    def shape_of(shape: Shape) -> Shape:
        if len(shape) not in (1, 2):
            raise PrimitiveError(f"it needs rank 1 or 2, not shape {show(shape)}")
        if len(shape) == 1:
            return (total((shape[0], abs(diagonal))),) * 2
        return (diagonal_length(shape[0], shape[1], diagonal),)

    return derive(shape_of, x)


@primitive("DiagExt", infer=_diag_ext_rule)
def diag_ext(x: Array, /, diagonal: int = 0) -> Array:
    """A vector becomes a matrix's diagonal, and a matrix gives its own."""
    return np.diag(x, diagonal)


def _half(shape: Shape) -> Shape:
    return same_shape(shape[: len(shape) // 2], shape[len(shape) // 2 :])


def _diag_part_rule(x: Abstract) -> Abstract:
    return derive(_half, x)


@primitive("DiagPart", infer=_diag_part_rule, prim_func=False)
def diag_part(x: Array, /) -> Array:
    shape = _half(x.shape)
    return x.reshape(np.prod(shape), -1).diagonal().reshape(shape)


def _trace_rule(x: Abstract) -> Abstract:
    return AbstractTensor(ranked(x, 2).dtype, ())


@primitive("Trace", infer=_trace_rule, aliases=["TraceExt"])
def trace(x: Array, /) -> Array:
    return np.asarray(np.trace(widen(x)), x.dtype)


@primitive("TraceGrad", infer=with_given_shape, prim_func=False)
def trace_grad(dy: Array, shape: Ints, /) -> Array:
    rows, columns = shape
    return np.where(np.eye(rows, columns, dtype=bool), dy, np.zeros_like(dy))


@primitive(
    "MatrixInverse", infer=like_squares, aliases=["MatrixInverseExt"], prim_func=False
)
def matrix_inverse(x: Array, /, *, adjoint: bool = False) -> Array:
    return np.linalg.inv(widen(_turned(x, True).conj() if adjoint else x)).astype(
        x.dtype
    )
