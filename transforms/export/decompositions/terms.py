"""A tensor in the IR with NumPy's operators, so that a formula reads like a kernel.

    y = where(x > 0, x, alpha * x.apply(expm1))

Each operation adds a node. Unlike a primitive, it casts its operands to one dtype.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, TypeAlias

import numpy as np
from xdsl.ir import SSAValue

from ....evaluator.errors import PrimitiveError
from ....evaluator.primitives import binary, reductions, reshaping, unary
from ....evaluator.primitives.common.numbers import is_integral, working
from ....evaluator.primitives.common.shapes import axes_of, axis_of
from ....evaluator.primitives.conversions import scalar_to_tensor
from ....evaluator.primitives.definition import PrimitiveDef
from ....evaluator.primitives.gathering import gather
from ....evaluator.primitives.queries import shape_
from ....evaluator.primitives.scalars import scalar_mul
from ....evaluator.values import FLOAT32, INT64, Array, DType
from ...builder import Builder, dtype_of, shape_of, tensor_of

Size: TypeAlias = int | SSAValue
"""The length of an axis: a number, or a scalar that is computed at run time."""
Axes: TypeAlias = int | Sequence[int]
Operand: TypeAlias = "Term | float | Array"


@dataclass(frozen=True, eq=False)
class Term:
    b: Builder
    ssa: SSAValue

    __array_ufunc__ = None  # So that `array * term` comes here.

    @property
    def dtype(self) -> DType:
        if (dtype := dtype_of(self.ssa)) is None:
            raise PrimitiveError("the type of an operand is not known")
        return dtype

    @property
    def shape(self) -> tuple[int, ...]:
        """With -1 for a size that is known only at run time."""
        if (shape := shape_of(self.ssa)) is None:
            raise PrimitiveError("the rank of an operand is not known")
        return shape

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def sizes(self) -> tuple[Size, ...]:
        if -1 not in self.shape:
            return self.shape
        actual = self.b.apply(shape_, self.ssa)
        sizes = enumerate(self.shape)
        return tuple(self.b.item(actual, i) if n < 0 else n for i, n in sizes)

    def length(self, axis: int) -> int:
        """The size of an axis, which must be known."""
        if (size := self.shape[axis_of(axis, self.rank)]) < 0:
            raise PrimitiveError(f"the size of axis {axis} is not known")
        return size

    def apply(self, definition: PrimitiveDef, *others: Any, **options: Any) -> Term:
        """Applies a primitive to this term and `others`, as they are."""
        return applied(self.b, definition, self, *others, **options)

    def items(self) -> list[Term]:
        """The results of a primitive that has several."""
        return [Term(self.b, item) for item in self.b.unpack(self.ssa)]

    def constant(self, value: float | Array, dtype: DType | None = None) -> Term:
        """By default in this term's dtype."""
        array = np.asarray(value).astype(self.dtype if dtype is None else dtype)
        return Term(self.b, self.b.constant(array))

    def number(self, size: Size, dtype: DType = INT64) -> Term:
        if isinstance(size, int):
            return self.constant(size, dtype)
        return applied(self.b, scalar_to_tensor, size, dtype=dtype)

    def cast(self, dtype: DType) -> Term:
        return Term(self.b, self.b.cast(self.ssa, dtype))

    def widened(self) -> Term:
        """Half-width floats as Float32, so that a formula is rounded only once."""
        return self.cast(working(self.dtype))

    def __add__(self, other: Operand) -> Term:
        return combined(binary.add, self, other)

    def __sub__(self, other: Operand) -> Term:
        return combined(binary.sub, self, other)

    def __rsub__(self, other: Operand) -> Term:
        return combined(binary.sub, other, self)

    def __mul__(self, other: Operand) -> Term:
        if isinstance(other, int | float) and other == 1:
            return self
        return combined(binary.mul, self, other)

    __radd__, __rmul__ = __add__, __mul__

    def __truediv__(self, other: Operand) -> Term:
        """Integers divide as in C."""
        return combined(binary.real_div, self, other)

    def __rtruediv__(self, other: Operand) -> Term:
        return combined(binary.real_div, other, self)

    def __pow__(self, other: Operand) -> Term:
        return combined(binary.pow_, self, other)

    def __neg__(self) -> Term:
        return self.apply(unary.neg)

    def __abs__(self) -> Term:
        return self.apply(unary.abs_)

    def __lt__(self, other: Operand) -> Term:
        return combined(binary.less, self, other)

    def __le__(self, other: Operand) -> Term:
        return combined(binary.less_equal, self, other)

    def __gt__(self, other: Operand) -> Term:
        return combined(binary.greater, self, other)

    def __ge__(self, other: Operand) -> Term:
        return combined(binary.greater_equal, self, other)

    def equals(self, other: Operand) -> Term:
        return combined(binary.equal, self, other)

    def __and__(self, other: Term) -> Term:
        return self.apply(binary.logical_and, other)

    def __or__(self, other: Term) -> Term:
        return self.apply(binary.logical_or, other)

    def __invert__(self) -> Term:
        return self.apply(unary.logical_not)

    def at_least(self, low: Operand) -> Term:
        return combined(binary.maximum, self, low)

    def at_most(self, high: Operand) -> Term:
        return combined(binary.minimum, self, high)

    def clip(self, low: Operand, high: Operand) -> Term:
        return self.at_least(low).at_most(high)

    def exp(self) -> Term:
        return self.apply(unary.exp)

    def log(self) -> Term:
        return self.apply(unary.log)

    def sqrt(self) -> Term:
        return self.apply(unary.sqrt)

    def reduce(self, how: PrimitiveDef, axes: Axes | None, keep: bool = False) -> Term:
        """None is all the axes. As in NumPy and unlike in MindSpore, `()` is none."""
        if not self.rank or (isinstance(axes, Sequence) and not axes):
            return self
        return self.apply(how, axis=axes_of(axes, self.rank), keep_dims=keep)

    def sum(self, axes: Axes | None = None, keep: bool = False) -> Term:
        return self.reduce(reductions.reduce_sum, axes, keep)

    def mean(self, axes: Axes | None = None, keep: bool = False) -> Term:
        return self.reduce(reductions.reduce_mean, axes, keep)

    def max(self, axes: Axes | None = None, keep: bool = False) -> Term:
        return self.reduce(reductions.reduce_max, axes, keep)

    def count(self, axes: Axes | None = None) -> Term:
        """How many elements these axes span, in this term's dtype."""
        sizes = self.sizes
        spanned = [sizes[axis] for axis in axes_of(axes, self.rank)]
        return self.number(product(self.b, spanned), self.dtype)

    def reshape(self, *sizes: Size) -> Term:
        """One size may be -1, for what is left."""
        known = known_sizes(sizes)
        if known.count(-1) > 1 or (-1 in known and 0 in known):
            return self._shaped(reshaping.reshape, sizes)
        return self if known == self.shape else self.apply(reshaping.reshape, known)

    def broadcast_to(self, sizes: Sequence[Size]) -> Term:
        if -1 not in self.shape and self.shape == tuple(sizes):
            return self
        return self._shaped(reshaping.broadcast_to, sizes)

    def _shaped(self, how: PrimitiveDef, sizes: Sequence[Size]) -> Term:
        type = tensor_of(self.dtype, known_sizes(sizes))
        return self.apply(how, tuple(sizes), result_type=type)

    def unsqueeze(self, axis: int) -> Term:
        sizes, axis = self.sizes, axis_of(axis, self.rank + 1)
        return self.reshape(*sizes[:axis], 1, *sizes[axis:])

    def along(self, axis: int, rank: int) -> Term:
        """A vector, shaped to broadcast along one axis of a tensor of this rank."""
        return self.reshape(-1, *[1] * (rank - 1 - axis_of(axis, rank)))

    def transpose(self, *order: int) -> Term:
        if order == tuple(range(self.rank)):
            return self
        return self.apply(reshaping.transpose, order)

    def move_axis(self, source: int, target: int) -> Term:
        order = list(range(self.rank))
        order.insert(axis_of(target, self.rank), order.pop(source))
        return self.transpose(*order)

    def take(self, picks: Term | Array, axis: int) -> Term:
        picks = picks if isinstance(picks, Term) else self.constant(picks, INT64)
        return self.apply(gather, picks, axis=axis_of(axis, self.rank))


def applied(b: Builder, how: PrimitiveDef, *operands: Any, **options: Any) -> Term:
    return Term(b, b.apply(how, *map(_unwrapped, operands), **options))


def _unwrapped(operand: Any) -> Any:
    match operand:
        case [*items]:
            return tuple(map(_unwrapped, items))
        case _:
            return operand.ssa if isinstance(operand, Term) else operand


def combined(how: PrimitiveDef, *operands: Operand) -> Term:
    first, *others = _alike(operands)
    return first.apply(how, *others)


def where(condition: Term, x: Operand, y: Operand) -> Term:
    """At least one of `x` and `y` is a term, which gives the dtype."""
    return condition.apply(binary.select, *_alike([x, y]))


def _alike(operands: Sequence[Operand]) -> list[Term]:
    terms = [x for x in operands if isinstance(x, Term)]
    dtypes = {term.dtype for term in terms}
    dtypes = {dtype for dtype in dtypes if not is_integral(dtype)} or dtypes
    dtype = reduce(np.promote_types, dtypes)
    if is_integral(dtype) and any(isinstance(x, float) for x in operands):
        dtype = FLOAT32
    return [
        x.cast(dtype) if isinstance(x, Term) else terms[0].constant(x, dtype)
        for x in operands
    ]


def known_sizes(sizes: Sequence[Size]) -> tuple[int, ...]:
    return tuple(size if isinstance(size, int) else -1 for size in sizes)


def product(b: Builder, sizes: Sequence[Size]) -> Size:
    result: Size = math.prod(size for size in sizes if isinstance(size, int))
    for size in sizes:
        if not isinstance(size, int):
            result = size if result == 1 else b.apply(scalar_mul, size, result)
    return result
