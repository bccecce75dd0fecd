"""The pass: infer, rewrite what can now be expanded, and write the types down."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import (
    GreedyRewritePatternApplier,
    PatternRewriteWalker,
    RewritePattern,
)

from ...dialect.applications import PrimitiveOp
from ...dialect.collector import paused_gc
from ...dialect.internals import set_type
from ...dialect.nodes import ConstantOp
from ...dialect.types import UnknownType
from ...evaluator.abstract import UNKNOWN, Abstract, AbstractUnused
from ...evaluator.abstract.abstraction import from_type
from ...evaluator.abstract.lattice import complete
from ...evaluator.inference.engine import Inference, infer_module
from .do_signature import ExpandDoSignature
from .folding import FoldInferredScalars
from .mixed_precision import ExpandMixedPrecisionCast
from .unpack_graph import ExpandUnpackGraph

_MAX_ROUNDS = 8
"""Inference sees through what is still to be expanded, so two rounds are the rule."""


@dataclass(frozen=True)
class AnfInferPass(ModulePass):
    """Infers every type from those of the entry's parameters.

    A type that cannot be inferred stays as it is. With `fold`, a scalar primitive whose
    value is known becomes a constant.
    """

    name = "anf-infer"

    fold: bool = False

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        infer_types(op, fold=self.fold)


@paused_gc()
def infer_types(module: ModuleOp, *, fold: bool = False) -> None:
    """Does what `anf-infer` does. Raises `FaultError` with the conflicts it finds."""
    facts = infer_module(module, every_root=fold)
    for _ in range(_MAX_ROUNDS):
        if not _expand(module, facts, fold):
            break
        facts = infer_module(module, every_root=fold)
    _write(facts)


def _expand(module: ModuleOp, facts: Inference, fold: bool) -> bool:
    patterns: list[RewritePattern] = [
        ExpandDoSignature(facts.values),
        ExpandMixedPrecisionCast(facts.values),
        ExpandUnpackGraph(facts.values, module),
    ]
    if fold:
        patterns.append(FoldInferredScalars(facts.values))
    applier = GreedyRewritePatternApplier(patterns, dce_enabled=False)
    return PatternRewriteWalker(applier, apply_recursively=False).rewrite_module(module)


def _write(facts: Inference) -> None:
    for op, attributes in facts.attributes.items():
        if isinstance(op, PrimitiveOp):
            op.prim = op.prim.set_attrs(attributes)
    # The key holds the old type too, so that its id stays taken.
    types: dict[tuple[Abstract, int], tuple[Attribute, Attribute]] = {}
    for value, abstract in facts.values.items():
        old = value.type
        is_settled = isinstance(abstract, AbstractUnused) or isinstance(
            value.owner, ConstantOp
        )
        if abstract is UNKNOWN or (is_settled and not isinstance(old, UnknownType)):
            continue
        key = abstract, id(old)
        if (known := types.get(key)) is None:
            new = complete(abstract, from_type(old)).type
            known = types[key] = old, old if new == old else new
        set_type(value, known[1])
