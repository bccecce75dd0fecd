"""`anf-dce`: removes what neither a root's result nor an effect needs."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.utils.exceptions import PassFailedException

from ...dialect import is_unclosed
from ...dialect.collector import paused_gc
from .patterns import dce_patterns, prune
from .specialize import specialize

__all__ = ["AnfDcePass", "dce_patterns"]


@dataclass(frozen=True)
class AnfDcePass(ModulePass):
    """Removes dead nodes, tuple elements, arguments, captures and graphs.

    It never removes an effect or a marked node, and never changes a root's signature.
    """

    name = "anf-dce"

    specialize: bool = False
    """Whether callers that need different parts of a graph get their own copies."""
    max_growth: int = 2
    """Copies stop before the module is this many times its size in the input."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if self.max_growth < 1:
            raise PassFailedException("anf-dce: max_growth must be at least 1")
        with paused_gc():
            if self.specialize and not is_unclosed(op):
                specialize(op, self.max_growth)
            else:
                prune(op)
