"""Checks an op against its IRDL definition, which is read once for each class.

IRDL's own verifier works the definition out again for every op, at ten times the
cost. So a graph asks `fits_definition` first, and leaves it to IRDL to
word the error for an op that does not fit.
"""

import sys
from dataclasses import dataclass
from functools import cache

from xdsl.ir import Operation
from xdsl.irdl import (
    AttrConstraint,
    IRDLOperation,
    OptionalDef,
    VariadicDef,
    VerificationContext,
)
from xdsl.traits import OpTrait
from xdsl.utils.exceptions import VerifyException

from .internals import has_successors, operands_of

_NO_VARIABLES = VerificationContext()


@dataclass(frozen=True, slots=True)
class _Signature:
    """All that the definitions of this dialect say: none constrains a value's type."""

    operands: range
    results: int
    regions: int
    required: tuple[str, ...]
    properties: dict[str, AttrConstraint]
    traits: tuple[OpTrait, ...]
    """Those that have something to verify."""


@cache
def _signature(op: type[IRDLOperation]) -> _Signature:
    definition = op.get_irdl_definition()
    properties = definition.properties
    fixed = sum(not isinstance(d, VariadicDef) for _, d in definition.operands)
    is_variadic = fixed < len(definition.operands)
    return _Signature(
        range(fixed, sys.maxsize if is_variadic else fixed + 1),
        len(definition.results),
        len(definition.regions),
        tuple(k for k, d in properties.items() if not isinstance(d, OptionalDef)),
        {key: d.constr for key, d in properties.items()},
        tuple(t for t in op.traits if type(t).verify is not OpTrait.verify),
    )


def fits_definition(op: Operation) -> bool:
    """Whether an op of this dialect has what its definition and its traits ask for."""
    signature, properties = _signature(type(op)), op.properties
    if (
        len(operands_of(op)) not in signature.operands
        or len(op.results) != signature.results
        or len(op.regions) != signature.regions
        or has_successors(op)
    ):
        return False
    for key in signature.required:
        if key not in properties:
            return False
    try:
        for key, value in properties.items():
            if (constraint := signature.properties.get(key)) is None:
                return False
            constraint.verify(value, _NO_VARIABLES)
        for trait in signature.traits:
            trait.verify(op)
    except VerifyException:
        return False
    return True
