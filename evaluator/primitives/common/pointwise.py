"""Builds the definition of an elementwise primitive from its formula."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any, TypeAlias, Unpack

import numpy as np

from ....dialect.primitive import PrimitiveAttr
from ...abstract import Abstract, AbstractScalar, AbstractTensor
from ...errors import PrimitiveError
from ...promotion import Operand, Promotion, dtype_name
from ...values import BOOL, Array, DType, dtype_of
from ..definition import Facts, Kernel, PrimitiveDef
from ..signature import Signature
from .numbers import as_complex, as_real, floating, is_integral, working
from .shapes import broadcast, combine, same_dtype, tensor_or_scalar

Typing: TypeAlias = Callable[[DType], tuple[DType, DType]]
"""From the operands' common dtype to the one to compute in and the result's."""


def kept(dtype: DType) -> tuple[DType, DType]:
    return working(dtype), dtype


def inexact(dtype: DType) -> tuple[DType, DType]:
    """Integers give Float32."""
    return kept(floating(dtype))


def truth(dtype: DType) -> tuple[DType, DType]:
    return dtype, BOOL


def bits(dtype: DType) -> tuple[DType, DType]:
    if not is_integral(dtype):
        raise PrimitiveError(f"it takes integers, not {dtype_name(dtype)}")
    return dtype, dtype


def magnitude(dtype: DType) -> tuple[DType, DType]:
    """Complex numbers give real ones."""
    return dtype, as_real(dtype)


def to_complex(dtype: DType) -> tuple[DType, DType]:
    """Real numbers give complex ones."""
    return as_real(as_complex(dtype)), as_complex(dtype)


def own(dtype: DType) -> tuple[DType, DType]:
    """Even half-width floats are not widened."""
    return dtype, dtype


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Elementwise(PrimitiveDef):
    """A primitive whose operands broadcast, and are cast to one dtype."""

    promotion: Promotion = Promotion.ALL

    def common_dtype(self, operands: Sequence[Abstract]) -> DType:
        return self.promotion.dtype([_operand(x) for x in operands])

    def operand_dtype(self, operands: Sequence[Abstract], result: DType) -> DType:
        """What `operands` are cast to where the primitive gives a `result`.

        They are the tensors and scalars that it computes with, so not the condition
        of `Select`. It is their common dtype, unless integers give floats.
        """
        dtype = self.common_dtype(operands)
        return (
            as_real(result) if is_integral(dtype) and not is_integral(result) else dtype
        )


def elementwise(
    name: str, promotion: Promotion = Promotion.ALL, **facts: Unpack[Facts]
) -> Callable[[Kernel], Elementwise]:
    """As `primitive`, for a kernel that casts its own operands."""
    return lambda kernel: Elementwise(name, kernel, promotion=promotion, **facts)


def _operand(x: Abstract) -> Operand:
    given = tensor_or_scalar(x, "each operand")
    return Operand(given.dtype, not isinstance(x, AbstractScalar), given.shape == ())


def promoted(values: Sequence[Any], promotion: Promotion = Promotion.ALL) -> DType:
    """The dtype that run-time tensors and scalars are computed in together."""
    tensors = [x.dtype for x in values if type(x) is np.ndarray]
    if len(tensors) == len(values) and tensors.count(tensors[0]) == len(tensors):
        return tensors[0]
    return promotion.dtype(
        [Operand(dtype_of(x), type(x) is np.ndarray, np.ndim(x) == 0) for x in values]
    )


def broadcast_together(
    operands: Sequence[Abstract],
    primitive: PrimitiveAttr,
    promotion: Promotion = Promotion.ALL,
) -> AbstractTensor:
    """Only the operators of 2.x take tensors of several dtypes without a cast."""
    given = [tensor_or_scalar(x, "each operand") for x in operands]
    counted = operands[:-1] if promotion is Promotion.ALL_BUT_LAST else operands
    tensors = [x for x in counted if isinstance(x, AbstractTensor)]
    if tensors and not primitive.is_operator:
        same_dtype(*tensors)
    dtype = promotion.dtype([_operand(x) for x in operands])
    return combine(broadcast, *given, dtype=dtype)


def pointwise(
    names: str,
    typing: Typing = kept,
    promotion: Promotion = Promotion.ALL,
    **facts: Unpack[Facts],
) -> Callable[[Kernel], Elementwise]:
    """Defines a primitive by a formula, whose data arrive as arrays of one dtype.

    `names` is the primitive's name and then any aliases, with spaces between.
    """
    name, *aliases = names.split()

    def define(formula: Kernel) -> Elementwise:
        parameters = Signature.of(formula, {}).positional
        data = [parameter.name for parameter in parameters if not parameter.is_option]
        arity = len(data)

        @wraps(formula)
        def kernel(*operands: Any, **options: Any) -> Array:
            given = operands[:arity]
            compute, result = typing(promoted(given, promotion))
            arrays = [np.asarray(x).astype(compute, copy=False) for x in given]
            return np.asarray(formula(*arrays, *operands[arity:], **options), result)

        def rule(*operands: Abstract, primitive: PrimitiveAttr) -> Abstract:
            x = broadcast_together(operands, primitive, promotion)
            return AbstractTensor(typing(x.dtype)[1], x.shape, x.bounds)

        shared = data[:-1] if promotion is Promotion.ALL_BUT_LAST else data
        usual: Facts = {
            "infer": rule,
            "fold": True,
            "aliases": aliases,
            "same_dtype": [shared] if arity > 1 else [],
        }
        return Elementwise(name, kernel, promotion=promotion, **(usual | facts))

    return define


def unary(
    names: str,
    formula: Callable[[Array], Any],
    typing: Typing = kept,
    **facts: Unpack[Facts],
) -> Elementwise:
    def apply(x: Array, /) -> Any:
        return formula(x)

    return pointwise(names, typing, **facts)(apply)


def binary(
    names: str,
    formula: Callable[[Array, Array], Any],
    typing: Typing = kept,
    promotion: Promotion = Promotion.ALL,
    **facts: Unpack[Facts],
) -> Elementwise:
    def apply(x: Array, y: Array, /) -> Any:
        return formula(x, y)

    return pointwise(names, typing, promotion, **facts)(apply)
