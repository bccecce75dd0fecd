"""Builds the primitive that stores another's result in its first operand."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any, cast

from ...abstract import Abstract, AbstractRef
from ...abstract.operands import expect
from ...values import Ref
from ..definition import Kernel, PrimitiveDef, WhiteListed
from .shapes import require_fit, tensor


def in_place(
    definition: PrimitiveDef,
    name: str,
    *aliases: str,
    white_listed: WhiteListed = False,
) -> PrimitiveDef:
    """The `Inplace` primitives give back the variable, and others its new value."""
    compute = cast(Kernel, definition.kernel)
    infer = cast(Callable[..., Abstract], definition.infer)
    gives_ref = name.startswith("Inplace")

    @wraps(compute)
    def kernel(x: Ref, *operands: Any, **options: Any) -> Any:
        x.write(compute(x.value, *operands, **options))
        return x if gives_ref else x.value

    @wraps(infer)
    def rule(x: Abstract, *operands: Abstract, **options: Any) -> Abstract:
        x = expect(x, AbstractRef, "the variable")
        require_fit(tensor(infer(x.tensor, *operands, **options)).shape, x.shape)
        return x if gives_ref else x.tensor

    return replace(
        definition,
        name=name,
        aliases=aliases,
        kernel=kernel,
        infer=rule,
        fold=False,
        writes=(0,),
        pure=definition,
        prim_func=gives_ref,
        white_listed=white_listed,
        # The result is cast to the variable's dtype, so the operands need not be.
        same_dtype=() if gives_ref else definition.same_dtype,
    )
