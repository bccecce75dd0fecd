"""The steps that come before `structure`, the same for every exporter."""

from collections.abc import Callable

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.pattern_rewriter import (
    PatternRewriter,
    PatternRewriteWalker,
    RewritePattern,
    op_type_rewrite_pattern,
)

from ...dialect import UNKNOWN, GraphOp, PrimitiveOp, is_unclosed, marker_of
from ...dialect.collector import paused_gc
from ...dialect.faults import Fault, FaultError
from ...dialect.types import as_tensor, element_types, shape_of_type
from ...evaluator.primitives.assignments import assign
from ...evaluator.primitives.matching import Match, match
from ..infer import infer_types
from ..monads import erase_state
from ..simplify import AnfSimplifyPass
from .decompositions import Decompose
from .upgrade import upgrade


@paused_gc()
def prepare(
    module: ModuleOp, takes: Callable[[Match], bool], simplify: AnfSimplifyPass
) -> list[Fault]:
    """Leaves `module` typed and simplified, with 2.x's meanings and with no monads.

    A node that the target `takes` stays, and any other is decomposed if it can be. The
    result is a fault for each node whose decomposition has refused it.
    """
    if is_unclosed(module) and any(marker_of(op) is not None for op in module.walk()):
        cause = "its compilation failed, so there is no whole program to export"
        raise FaultError(Fault(cause, notes=("`anf explain` shows why",)))
    if _lacks_types(module):
        infer_types(module)
    upgrade(module)
    simplify.apply(Context(), module)
    decompose = Decompose(takes)
    if PatternRewriteWalker(decompose).rewrite_module(module):
        simplify.apply(Context(), module)
        # Simplifying may have fused what the target does not take.
        PatternRewriteWalker(decompose).rewrite_module(module)
    faults = [Fault(cause, op) for op, cause in decompose.refused.items() if op.parent]
    erase_state(module)
    PatternRewriteWalker(_UseVariable(), apply_recursively=False).rewrite_module(module)
    return faults


def _lacks_ranks(op: PrimitiveOp) -> bool:
    """A `.dat` prints a tuple's type without the shapes of its tensors."""
    tensors = map(as_tensor, element_types(op.result.type) or ())
    return any(
        tensor is not None and shape_of_type(tensor) is None for tensor in tensors
    )


class _UseVariable(RewritePattern):
    """2.x's `Assign(v, x)` gives back `v`. Using `v` shows that a loop passes it on."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: PrimitiveOp, rewriter: PatternRewriter, /) -> None:
        if (node := match(op, assign)) and node.primitive.is_operator:
            rewriter.replace_all_uses_with(op.result, node.variable)


def _lacks_types(module: ModuleOp) -> bool:
    return any(
        op.result.type == UNKNOWN or _lacks_ranks(op)
        for graph in module.ops
        if isinstance(graph, GraphOp)
        for op in graph.nodes()
        if isinstance(op, PrimitiveOp)
    )
