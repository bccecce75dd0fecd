"""Loads the dialect together with the traits that `transforms` defines for its ops."""

from functools import cache

from xdsl.context import Context
from xdsl.ir import Dialect

from ..dialect import ANF, PrimitiveOp
from ..transforms.analysis.effects import PrimitiveEffects
from ..transforms.canonicalization import PATTERNS, Canonicalization


@cache
def load_dialect() -> Dialect:
    """The dialect, with its effects and canonicalization patterns attached."""
    PrimitiveOp.traits.add_trait(PrimitiveEffects())
    for op in PATTERNS:
        op.traits.add_trait(Canonicalization())
    return ANF


def make_context() -> Context:
    """A context that loads `anf` and every other installed dialect on demand."""
    from xdsl.universe import Universe

    from .universe import JAX_DIALECTS

    context = Context(allow_unregistered=True)
    dialects = Universe.get_multiverse().all_dialects | JAX_DIALECTS
    for name, factory in dialects.items():
        context.register_dialect(name, factory)
    return context
