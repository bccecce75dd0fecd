"""Builds the definition of an elementwise primitive from its formula."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, TypeAlias

import numpy as np

from ....dialect.primitive import PrimitiveAttr
from ...abstract import Abstract, AbstractScalar, AbstractTensor
from ...errors import PrimitiveError
from ...promotion import common_dtype, dtype_name
from ...values import BOOL, Array, DType, dtype_of
from ..definition import Kernel, PrimitiveDef
from ..signature import Signature
from .numbers import floating, is_integral, working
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
    return dtype, np.finfo(dtype).dtype if dtype.kind == "c" else dtype


def _common(tensors: Sequence[DType], scalars: Sequence[DType]) -> DType:
    return common_dtype(tensors, scalars) if tensors else common_dtype(scalars)


def operand_dtype(operands: Sequence[Any]) -> DType:
    """The dtype that run-time tensors and scalars are computed in together."""
    tensors = [x.dtype for x in operands if type(x) is np.ndarray]
    if len(tensors) == len(operands) and tensors.count(tensors[0]) == len(tensors):
        return tensors[0]
    return _common(
        tensors, [dtype_of(x) for x in operands if type(x) is not np.ndarray]
    )


def broadcast_together(
    operands: Sequence[Abstract], primitive: PrimitiveAttr
) -> AbstractTensor:
    """Only the operators of 2.x take tensors of several dtypes without a cast."""
    given = [tensor_or_scalar(x, "each operand") for x in operands]
    tensors = [x for x in operands if isinstance(x, AbstractTensor)]
    if tensors and not primitive.is_operator:
        same_dtype(*tensors)
    scalars = [x.dtype for x in operands if isinstance(x, AbstractScalar)]
    dtype = _common([x.dtype for x in tensors], scalars)
    return combine(broadcast, *given, dtype=dtype)


def pointwise(
    names: str, typing: Typing = kept, **attributes: str
) -> Callable[[Kernel], PrimitiveDef]:
    """Defines a primitive by a formula, whose data arrive as arrays of one dtype.

    `names` is the primitive's name and then any aliases, with spaces between.
    """
    name, *aliases = names.split()

    def define(formula: Kernel) -> PrimitiveDef:
        parameters = Signature.of(formula, {}).positional
        data = [parameter.name for parameter in parameters if not parameter.is_option]
        arity = len(data)

        @wraps(formula)
        def kernel(*operands: Any, **options: Any) -> Array:
            given = operands[:arity]
            compute, result = typing(operand_dtype(given))
            arrays = [np.asarray(x).astype(compute, copy=False) for x in given]
            return np.asarray(formula(*arrays, *operands[arity:], **options), result)

        def rule(*operands: Abstract, primitive: PrimitiveAttr) -> Abstract:
            x = broadcast_together(operands, primitive)
            return AbstractTensor(typing(x.dtype)[1], x.shape, x.bounds)

        return PrimitiveDef(
            name,
            kernel,
            infer=rule,
            fold=True,
            aliases=aliases,
            attributes=attributes,
            same_dtype=[data] if arity > 1 else [],
        )

    return define


def unary(
    names: str, formula: Callable[[Array], Any], typing: Typing = kept
) -> PrimitiveDef:
    def apply(x: Array, /) -> Any:
        return formula(x)

    return pointwise(names, typing)(apply)


def binary(
    names: str, formula: Callable[[Array, Array], Any], typing: Typing = kept
) -> PrimitiveDef:
    def apply(x: Array, y: Array, /) -> Any:
        return formula(x, y)

    return pointwise(names, typing)(apply)
