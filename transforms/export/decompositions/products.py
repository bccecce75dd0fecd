"""Matrix products, biases, and the diagonals and triangles of matrices."""

import math
from collections.abc import Sequence

import numpy as np
from xdsl.ir import SSAValue

from ....evaluator.abstract import AbstractTensor
from ....evaluator.errors import PrimitiveError
from ....evaluator.primitives import bands, distances, einsum, linear_algebra, slicing
from ....evaluator.primitives.common.layout import channel_axis
from ....evaluator.primitives.convolution import bias_add, bias_add_grad
from ....evaluator.primitives.options import DataFormat
from .arrays import padded, places
from .formulas import Formulas
from .normalisation import other_axes
from .terms import Term, applied, product, where

RULES = Formulas()


@RULES.rewrite(linear_algebra.mat_mul_ext, linear_algebra.dot)
def matmul(x: Term, y: Term, /) -> Term:
    """As in `numpy.matmul`, a vector is a row on the left and a column on the right."""
    if y.rank == 1:
        result = matmul(x, y.unsqueeze(1))
        return result.reshape(*result.sizes[:-1])
    if x.rank == 1:
        result = matmul(x.unsqueeze(0), y)
        return result.reshape(*result.sizes[:-2], result.sizes[-1])
    is_plain = x.rank == y.rank == 2
    how = linear_algebra.mat_mul if is_plain else linear_algebra.batch_mat_mul
    return x.apply(how, y)


@RULES.formula(linear_algebra.addmm)
def _addmm(bias: Term, x: Term, y: Term, /, *, beta: float, alpha: float) -> Term:
    result = alpha * matmul(x, y)
    return result + beta * bias if beta else result


@RULES.rewrite(linear_algebra.dense)
def _dense(x: Term, weight: Term, bias: Term | None, /) -> Term:
    result = matmul(x, weight.move_axis(0, -1))
    return result if bias is None else result + bias


@RULES.rewrite(linear_algebra.outer)
def _outer(x: Term, y: Term, /) -> Term:
    return x.unsqueeze(1) * y


@RULES.rewrite(bias_add)
def _bias_add(x: Term, bias: Term, /, *, data_format: DataFormat) -> Term:
    return x + bias.along(channel_axis(data_format), x.rank)


@RULES.formula(bias_add_grad)
def _bias_add_grad(dy: Term, /, *, data_format: DataFormat) -> Term:
    return dy.sum(other_axes(dy, channel_axis(data_format)))


def _diagonals(x: Term) -> Term:
    """Which diagonal each element lies on. The main one is 0, and 1 is above it."""
    return places(x, -1) - places(x, -2)


@RULES.rewrite(linear_algebra.tril)
def _tril(x: Term, diagonal: int, /) -> Term:
    return where(_diagonals(x) <= diagonal, x, 0)


@RULES.rewrite(linear_algebra.triu)
def _triu(x: Term, diagonal: int, /) -> Term:
    return where(_diagonals(x) >= diagonal, x, 0)


@RULES.rewrite(bands.matrix_band_part)
def _band_part(x: Term, lower: Term, upper: Term, /) -> Term:
    diagonals, lower, upper = _diagonals(x), lower.reshape(), upper.reshape()
    inside = ((lower < 0) | (-diagonals <= lower)) & (
        (upper < 0) | (diagonals <= upper)
    )
    return where(inside, x, 0)


@RULES.rewrite(slicing.diagonal)
def _diagonal(x: Term, /, *, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Term:
    rows, columns = x.length(dim1), x.length(dim2)
    axes = dim1 % x.rank, dim2 % x.rank
    x = x.transpose(*(axis for axis in range(x.rank) if axis not in axes), *axes)
    picks = np.arange(rows * columns).reshape(rows, columns).diagonal(offset)
    return x.reshape(*x.sizes[:-2], rows * columns).take(picks, -1)


@RULES.rewrite(linear_algebra.diag_ext)
def _diag_ext(x: Term, /, *, diagonal: int) -> Term:
    if x.rank == 2:
        return _diagonal(x, offset=diagonal)
    square = where(places(x, 0).equals(places(x, 0).unsqueeze(1)), x, 0)
    above, below = max(diagonal, 0), max(-diagonal, 0)
    return padded(square, [(below, above), (above, below)])


@RULES.rewrite(linear_algebra.diag)
def _diag(x: Term, /) -> Term:
    return _diag_ext(x.reshape(-1), diagonal=0).reshape(*x.sizes, *x.sizes)


@RULES.rewrite(linear_algebra.diag_part)
def _diag_part(x: Term, /) -> Term:
    shape = [x.length(axis) for axis in range(x.rank // 2)]
    return _diagonal(x.reshape(math.prod(shape), math.prod(shape))).reshape(*shape)


@RULES.formula(linear_algebra.trace)
def _trace(x: Term, /) -> Term:
    return _diagonal(x).sum()


@RULES.rewrite(bands.trace_v2)
def _trace_v2(
    x: Term, /, *, offset: int, axis1: int, axis2: int, result: AbstractTensor
) -> Term:
    return _diagonal(x.cast(result.dtype), offset=offset, dim1=axis1, dim2=axis2).sum(
        -1
    )


@RULES.rewrite(linear_algebra.trace_grad)
def _trace_grad(dy: Term, shape: tuple[int, int], /) -> Term:
    return where(dy.constant(np.eye(*shape), np.dtype(bool)), dy, 0)


@RULES.formula(distances.cross)
def _cross(x: Term, y: Term, /, *, dim: int) -> Term:
    if dim < -x.rank and 3 in x.shape:
        dim = x.shape.index(3)
    if x.length(dim) != 3:
        raise PrimitiveError("the vectors must have 3 elements")
    after, before = np.array([1, 2, 0]), np.array([2, 0, 1])
    forward = x.take(after, dim) * y.take(before, dim)
    return forward - x.take(before, dim) * y.take(after, dim)


def _labels(equation: str, xs: Sequence[Term]) -> tuple[list[list[str]], list[str]]:
    """Those of each operand and of the result. The axes of `...` get numbers."""
    left, arrow, right = equation.replace(" ", "").replace("...", ".").partition("->")
    if not arrow:
        once = (label for label in left if label.isalpha() and left.count(label) == 1)
        right = "." + "".join(sorted(once))

    def spelled(term: str, spare: int) -> list[str]:
        before, dot, after = term.partition(".")
        return [*before, *map(str, range(-spare, 0) if dot else ()), *after]

    terms = left.split(",")
    spares = [x.rank - len(t.replace(".", "")) for t, x in zip(terms, xs, strict=True)]
    return list(map(spelled, terms, spares)), spelled(right, max(spares))


def _arranged(x: Term, labels: list[str], order: Sequence[str]) -> Term:
    """With its axes in `order`, and summed over the others."""
    x = x.sum([axis for axis, label in enumerate(labels) if label not in order])
    return x.transpose(*map([own for own in labels if own in order].index, order))


def _contracted(
    x: Term, left: list[str], y: Term, right: list[str], needed: set[str]
) -> tuple[Term, list[str]]:
    """One batched matrix product, which keeps the labels that are `needed`."""
    batch = [label for label in left if label in right and label in needed]
    inner = [label for label in left if label in right and label not in needed]
    rows = [label for label in left if label not in right and label in needed]
    columns = [label for label in right if label not in left and label in needed]
    x = _arranged(x, left, batch + rows + inner)
    y = _arranged(y, right, batch + inner + columns)
    b, start, split = x.b, len(batch), len(batch) + len(inner)
    if x.shape[start + len(rows) :] != y.shape[start:split]:
        raise PrimitiveError("it sums over an axis that broadcasts")
    heights, widths = x.sizes[start : start + len(rows)], y.sizes[split:]
    depth = product(b, y.sizes[start:split])
    result = matmul(
        x.reshape(*x.sizes[:start], product(b, heights), depth),
        y.reshape(*y.sizes[:start], depth, product(b, widths)),
    )
    sizes = (*result.sizes[:start], *heights, *widths)
    return result.reshape(*sizes), batch + rows + columns


@RULES.formula(einsum.einsum)
def _einsum(xs: list[Term], /, *, equation: str) -> Term:
    terms, wanted = _labels(equation, xs)
    if any(len(set(term)) < len(term) for term in terms):
        raise PrimitiveError("equation: an operand repeats a label")
    x, labels = xs[0], terms[0]
    for index in range(1, len(xs)):
        needed = set(wanted).union(*terms[index + 1 :])
        x, labels = _contracted(x, labels, xs[index], terms[index], needed)
    return _arranged(x, labels, wanted)


@RULES.rewrite(einsum.einsum_ext, computed=["equation"])
def _einsum_ext(equation: SSAValue, xs: list[Term], /) -> Term:
    return applied(xs[0].b, einsum.einsum, xs, equation=equation)
