"""StableHLO, with the CHLO and Shardy ops that JAX prints among it."""

import numpy as np
from xdsl.ir import Operation
from xdsl.traits import Pure

from ....dialect.external.chlo import CHLO
from ....dialect.external.sdy import SDY
from ....dialect.external.stablehlo import STABLEHLO
from ..building.converter import Converter, Pattern, Results
from ..building.patterns import Lowerings
from ..building.values import Type, Unsupported, Value
from . import (
    algebra,
    arithmetic,
    batch_norms,
    chlo,
    control,
    conversions,
    custom_calls,
    gathering,
    movement,
    random_bits,
    reductions,
    scattering,
    sorting,
    windows,
)

_OWN_OPS = {op for dialect in (STABLEHLO, CHLO, SDY) for op in dialect.operations}


def _fits(found: Type, declared: Type) -> bool:
    if found.shape is None or declared.shape is None:
        return found.dtype == declared.dtype
    sizes = zip(found.shape, declared.shape, strict=False)
    return (
        found.dtype == declared.dtype
        and len(found.shape) == len(declared.shape)
        and all(a == b or -1 in (a, b) for a, b in sizes)
    )


def _empty_result(b: Converter, op: Operation) -> Value | None:
    """A tensor with no elements needs no primitive, and many take none."""
    if len(op.results) != 1 or not op.has_trait(Pure):
        return None
    type = b.type_of(op.results[0])
    if type.shape is None or 0 not in type.shape or -1 in type.shape:
        return None
    return b.constant(np.zeros(type.shape, type.dtype))


def _checked(pattern: Pattern) -> Pattern:
    """Refuses an op whose result types are not those that its operands give."""

    def rewrite(b: Converter, op: Operation, *operands: Value) -> Results:
        if type(op) not in _OWN_OPS:
            raise Unsupported(
                "another plug-in's dialect read it; use the anf command instead"
            )
        if (empty := _empty_result(b, op)) is not None:
            return empty
        results = pattern.rewrite(b, op, *operands)
        results = [results] if isinstance(results, Value) else results or ()
        # In the region of a tensor op, each scalar stands for a whole tensor.
        for value, declared in zip(
            results, () if b.space else op.results, strict=False
        ):
            if not _fits(value.type, b.type_of(declared)):
                found = value.type.attribute
                raise Unsupported(f"its operands give {found}, not {declared.type}")
        return results

    return Pattern(rewrite, pattern.elementwise)


LOWERINGS = Lowerings(
    {
        name: _checked(pattern)
        for module in (
            algebra,
            arithmetic,
            batch_norms,
            chlo,
            control,
            conversions,
            custom_calls,
            gathering,
            movement,
            random_bits,
            reductions,
            scattering,
            sorting,
            windows,
        )
        for name, pattern in module.LOWERINGS.patterns.items()
    }
)
