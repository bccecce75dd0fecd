"""Builds the definition of an optimiser's step from its formula.

Exporters trace the formula, so it may not branch on the value of an operand.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeAlias, Unpack

import numpy as np

from ...abstract import Abstract, AbstractRef, AbstractTuple
from ...abstract.operands import expect
from ...values import Array
from ..definition import Facts, PrimitiveDef
from ..signature import Signature
from .numbers import working
from .shapes import combine, same_shape, tensor_or_scalar

State: TypeAlias = tuple[Array, ...]


def optimiser(
    name: str, writes: tuple[int, ...], results: int, /, **facts: Unpack[Facts]
) -> Callable[[Callable[..., State]], PrimitiveDef]:
    """The result is the first `results` written operands, as a tuple if several."""

    def define(formula: Callable[..., State]) -> PrimitiveDef:
        parameters = Signature.of(formula, {}).positional
        data = [parameter.name for parameter in parameters if not parameter.is_option]
        full_size = (*writes, data.index("gradient"))

        @wraps(formula)
        def kernel(*operands: Any, **options: Any) -> Any:
            dtype = working(operands[0].value.dtype)
            values = [
                np.asarray(x.value if i in writes else x).astype(dtype, copy=False)
                for i, x in enumerate(operands[: len(data)])
            ]
            state = formula(*values, *operands[len(data) :], **options)
            new = [
                operands[i].write(x).value for i, x in zip(writes, state, strict=True)
            ]
            return new[0] if results == 1 else tuple(new[:results])

        def rule(*operands: Abstract) -> Abstract:
            given = [tensor_or_scalar(x, data[i]) for i, x in enumerate(operands)]
            combine(same_shape, *(given[i] for i in full_size))
            new = [expect(operands[i], AbstractRef, data[i]).tensor for i in writes]
            return new[0] if results == 1 else AbstractTuple(tuple(new[:results]))

        same = [[data[i] for i in full_size]]
        own: Facts = {
            "infer": rule,
            "writes": writes,
            "same_dtype": same,
            "prim_func": False,
        }
        return PrimitiveDef(name, kernel, **(own | facts))

    return define


def average(old: Array, new: Array, decay: Any) -> Array:
    return old + (new - old) * (1 - decay)
