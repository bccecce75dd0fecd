"""One element, with the `arith` ops that its dtype asks for.

MLIR's integers have no sign, so each value keeps its NumPy dtype beside it.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar, TypeAlias

import numpy as np
from xdsl.dialects.arith import CMPF_COMPARISON_OPERATIONS, CMPI_COMPARISON_OPERATIONS
from xdsl.dialects.builtin import FloatAttr, IntegerAttr, IntegerType, i1, i64
from xdsl.ir import Attribute, SSAValue

from ....dialect.dtypes import DTYPE_BY_NUMPY
from ....evaluator.errors import PrimitiveError
from ....evaluator.primitives.common.numbers import is_integral, working
from ....evaluator.values import BOOL, FLOAT32, INT64, DType
from .emitter import INDEX, Emitter, Size

Operand: TypeAlias = "Scalar | float"


@cache
def element_type(dtype: DType) -> Any:
    if dtype.kind == "c" or dtype not in DTYPE_BY_NUMPY:
        raise PrimitiveError(f"arith has no type for {dtype}")
    if is_integral(dtype):
        return i1 if dtype == BOOL else IntegerType(8 * dtype.itemsize)
    return DTYPE_BY_NUMPY[dtype].type


@dataclass(frozen=True, eq=False)
class Scalar:
    """A number, or a tensor of rank 0."""

    e: Emitter
    ssa: SSAValue
    dtype: DType
    known: Any = None
    """Its value, if it is a constant."""
    length: Size | None = None
    """The `index` that it was made from, which is not negative."""

    sizes: ClassVar[tuple[Size, ...]] = ()

    @staticmethod
    def constant(e: Emitter, number: Any, dtype: DType) -> Scalar:
        value, type = np.asarray(number).astype(dtype), element_type(dtype)
        if value != value:  # As a Python float, a NaN might lose its payload.
            bits = value.view(f"i{dtype.itemsize}")
            return Scalar.constant(e, bits, bits.dtype).converted("bitcast", dtype)

        def attribute() -> Attribute:
            if is_integral(dtype):
                return IntegerAttr(int(value), type)
            return FloatAttr(float(value), type)

        ssa = e.constant((type, value.tobytes()), type, attribute)
        return Scalar(e, ssa, dtype, value.item())

    @staticmethod
    def of_size(e: Emitter, size: Size) -> Scalar:
        if isinstance(size, int):
            return Scalar.constant(e, size, INT64)
        return Scalar(e, e.pure("arith.index_cast", [size], i64), INT64, length=size)

    def as_size(self) -> Size:
        if self.known is not None:
            return int(self.known)
        if self.length is not None:
            return self.length
        name = "index_cast" if self.dtype.kind == "i" else "index_castui"
        return self.e.pure(f"arith.{name}", [self.ssa], INDEX)

    @property
    def is_float(self) -> bool:
        return not is_integral(self.dtype)

    def like(self, other: Operand) -> Scalar:
        """A number as a constant of this dtype."""
        if isinstance(other, Scalar):
            return other
        return Scalar.constant(self.e, other, self.dtype)

    def op(self, name: str, *others: Operand) -> Scalar:
        """An op whose operands and result have one type."""
        operands = [self.ssa, *(self.like(other).ssa for other in others)]
        return Scalar(self.e, self.e.pure(name, operands, self.ssa.type), self.dtype)

    def _arith(self, names: str, other: Operand) -> Scalar:
        """`names` are the ops for floats, signed, unsigned and Bool."""
        kind = 0 if self.is_float else "fiub".index(self.dtype.kind)
        return self.op(f"arith.{names.split()[kind]}", other)

    def math(self, name: str, *others: Operand) -> Scalar:
        """A function of floats. Half-width ones go through Float32."""
        wide = [self.like(x).cast(working(self.dtype)) for x in (self, *others)]
        return wide[0].op(f"math.{name}", *wide[1:]).cast(self.dtype)

    def __add__(self, other: Operand) -> Scalar:
        return self._arith("addf addi addi ori", other)

    def __sub__(self, other: Operand) -> Scalar:
        return self._arith("subf subi subi xori", other)

    def __mul__(self, other: Operand) -> Scalar:
        return self._arith("mulf muli muli andi", other)

    def __truediv__(self, other: Operand) -> Scalar:
        """As in C, where an integer must not be divided by zero."""
        return self._arith("divf divsi divui divui", other)

    def __mod__(self, other: Operand) -> Scalar:
        """As in C, with the sign of the dividend."""
        return self._arith("remf remsi remui remui", other)

    def maximum(self, other: Operand) -> Scalar:
        return self._arith("maximumf maxsi maxui ori", other)

    def minimum(self, other: Operand) -> Scalar:
        return self._arith("minimumf minsi minui andi", other)

    def __neg__(self) -> Scalar:
        return self.op("arith.negf") if self.is_float else self.like(0) - self

    def __and__(self, other: Operand) -> Scalar:
        return self.op("arith.andi", other)

    def __or__(self, other: Operand) -> Scalar:
        return self.op("arith.ori", other)

    def __xor__(self, other: Operand) -> Scalar:
        return self.op("arith.xori", other)

    def __invert__(self) -> Scalar:
        return self ^ -1

    def compare(self, relation: str, other: Operand) -> Scalar:
        """By `eq`, `ne`, `lt`, `le`, `gt` or `ge`. Only `ne` holds for a NaN."""
        if self.is_float:
            word = "une" if relation == "ne" else f"o{relation}"
            name, number = "arith.cmpf", CMPF_COMPARISON_OPERATIONS.index(word)
        else:
            sign = "s" if self.dtype.kind == "i" else "u"
            word = relation if relation in ("eq", "ne") else sign + relation
            name, number = "arith.cmpi", CMPI_COMPARISON_OPERATIONS.index(word)
        operands = self.ssa, self.like(other).ssa
        holds = self.e.pure(name, operands, i1, predicate=IntegerAttr(number, i64))
        return Scalar(self.e, holds, BOOL)

    def __lt__(self, other: Operand) -> Scalar:
        return self.compare("lt", other)

    def __gt__(self, other: Operand) -> Scalar:
        return self.compare("gt", other)

    def equals(self, other: Operand) -> Scalar:
        return self.compare("eq", other)

    def differs(self, other: Operand) -> Scalar:
        return self.compare("ne", other)

    def select(self, x: Scalar, y: Operand) -> Scalar:
        """`x` if this holds, and else `y`."""
        operands = self.ssa, x.ssa, x.like(y).ssa
        return Scalar(
            self.e, self.e.pure("arith.select", operands, x.ssa.type), x.dtype
        )

    def converted(self, name: str, dtype: DType) -> Scalar:
        if (type := element_type(dtype)) == self.ssa.type:
            return Scalar(self.e, self.ssa, dtype)
        return Scalar(self.e, self.e.pure(f"arith.{name}", [self.ssa], type), dtype)

    def cast(self, dtype: DType) -> Scalar:
        """As MindSpore's `Cast`, which takes a float to a narrow integer by Int64."""
        own = self.dtype
        if dtype == own:
            return self
        if self.known is not None and (not self.is_float or not is_integral(dtype)):
            return Scalar.constant(self.e, np.array(self.known, own), dtype)
        if dtype == BOOL:
            return self.differs(0)
        is_narrower, sign = dtype.itemsize < own.itemsize, "su"[own.kind != "i"]
        if not self.is_float:
            if not is_integral(dtype):
                return self.converted(f"{sign}itofp", dtype)
            return self.converted("trunci" if is_narrower else f"ext{sign}i", dtype)
        if not is_integral(dtype):
            if dtype.itemsize == own.itemsize:
                return self.cast(FLOAT32).cast(dtype)
            return self.converted("truncf" if is_narrower else "extf", dtype)
        if dtype.itemsize == 8 or dtype == np.int32:
            return self.converted("fptosi" if dtype.kind == "i" else "fptoui", dtype)
        return self.cast(INT64).cast(dtype)


def if_negative(e: Emitter, test: Size, negative: Size, otherwise: Size) -> Size:
    if isinstance(test, int):
        return negative if test < 0 else otherwise
    predicate = IntegerAttr(CMPI_COMPARISON_OPERATIONS.index("slt"), i64)
    holds = e.pure("arith.cmpi", [test, e.index(0)], i1, predicate=predicate)
    return e.pure("arith.select", [holds, e.index(negative), e.index(otherwise)], INDEX)


def from_end(e: Emitter, position: Size, length: Size) -> Size:
    """A negative position counts from the end."""
    return if_negative(e, position, e.plus(position, length), position)


def position_in(e: Emitter, pick: Scalar, length: Size) -> Size:
    """The element that `pick` names, held inside so that no access is out of bounds."""
    return e.larger(
        e.smaller(from_end(e, pick.as_size(), length), e.minus(length, 1)), 0
    )
