"""Optimiser steps, as arithmetic and an `Assign` for each tensor of their state.

The formulas are not repeated here. Each kernel's own is run on `_Traced` values, for
which NumPy's functions add nodes.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from xdsl.ir import SSAValue

from ....dialect.dtypes import DTYPE_BY_TYPE
from ....dialect.types import element_types
from ....evaluator.errors import PrimitiveError
from ....evaluator.primitives import binary, layerwise, optimisers, unary
from ....evaluator.primitives.common.numbers import working
from ....evaluator.primitives.conversions import scalar_to_tensor
from ....evaluator.primitives.definition import Kernel, PrimitiveDef
from ....evaluator.primitives.matching import Match
from ....evaluator.primitives.reductions import reduce_sum
from ...builder import Builder, dtype_of
from .table import Decompositions
from .writes import loaded, stored

RULES = Decompositions()

_PRIMITIVES: dict[object, PrimitiveDef] = {
    np.add: binary.add,
    np.subtract: binary.sub,
    np.multiply: binary.mul,
    np.divide: binary.real_div,
    np.power: binary.pow_,
    np.maximum: binary.maximum,
    np.minimum: binary.minimum,
    np.greater: binary.greater,
    np.bitwise_and: binary.logical_and,
    np.negative: unary.neg,
    np.absolute: unary.abs_,
    np.sqrt: unary.sqrt,
    np.where: binary.select,
    np.clip: binary.clamp,
    np.sum: reduce_sum,
}


@dataclass(frozen=True, eq=False)
class _Traced(NDArrayOperatorsMixin):
    b: Builder
    value: SSAValue

    def __array_ufunc__(self, function: object, _: str, *operands: Any) -> _Traced:  # pyright: ignore[reportIncompatibleMethodOverride]
        given = (x.value if isinstance(x, _Traced) else x for x in operands)
        return _Traced(self.b, self.b.apply(_PRIMITIVES[function], *given))

    def __array_function__(
        self, function: Callable[..., Any], _: object, operands: Any, __: object
    ) -> _Traced:
        return self.__array_ufunc__(function, "__call__", *operands)


_STEPS = [x for x in vars(optimisers).values() if isinstance(x, PrimitiveDef)]


@RULES.rule(*_STEPS, layerwise.lamb)
def _step(b: Builder, m: Match) -> SSAValue:
    operands, writes = list(m.data.values()), m.definition.writes
    if (dtype := dtype_of(operands[0])) is None:
        raise PrimitiveError("the type of its weight is not known")

    def traced(x: SSAValue) -> _Traced:
        if x.type in DTYPE_BY_TYPE:
            x = b.apply(scalar_to_tensor, x, dtype=working(dtype))
        return _Traced(b, b.cast(loaded(b, m, x), working(dtype)))

    formula = inspect.unwrap(cast(Kernel, m.definition.kernel))
    state = formula(*map(traced, operands), **m.options)
    new = [
        b.cast(x.value, dtype_of(operands[place]) or dtype)
        for place, x in zip(writes, state, strict=True)
    ]
    done = [stored(b, m, operands[i], x) for i, x in zip(writes, new, strict=True)]
    types = element_types(m.op.result.type)
    result = new[0] if types is None else b.make_tuple(new[: len(types)])
    return b.depend(result, b.make_tuple(done))
