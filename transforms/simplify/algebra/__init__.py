"""Rewrites of tensor arithmetic, a file for each family.

Each is exact for inf, NaN, signed zeros and wrap-around. Only those that fold into
weights, in `affine.py`, may round differently. To add one, subclass `Rule` and list it.
"""

from xdsl.pattern_rewriter import RewritePattern

from ..facts import Facts
from . import affine, broadcasts, identities, products, reshapes, slices
from .layouts import ChangeLayout
from .rule import Rule, Rules

RULES: tuple[type[Rule], ...] = (
    identities.DropCopy,
    identities.DropStopGradient,
    identities.DropRepetition,
    identities.DropUnitAlpha,
    identities.DropNeutralOperand,
    identities.CancelInvolution,
    identities.MergeIdempotent,
    identities.MergeCasts,
    identities.ChooseOperand,
    broadcasts.MergeBroadcasts,
    broadcasts.BroadcastImplicitly,
    reshapes.DropReshape,
    reshapes.MergeReshapes,
    reshapes.KeepReducedAxes,
    reshapes.MergeTransposes,
    reshapes.TransposeToReshape,
    reshapes.MergeTransposesAroundReshape,
    reshapes.MergeReshapesAroundTranspose,
    slices.DropSlice,
    slices.MergeSlices,
    slices.SliceOfConcat,
    slices.FlattenConcat,
    slices.JoinSlices,
    slices.ConcatOfTransposes,
    products.TransposeIntoProduct,
    products.PadIntoConvolution,
    affine.FoldBatchNorm,
    affine.FoldScale,
    affine.FoldBias,
)
"""A node is rewritten by the first that fits."""


def algebra(facts: Facts) -> RewritePattern:
    """All the rules that look only at a node and the few above it."""
    return Rules(rule(facts) for rule in RULES)


def change_layouts(facts: Facts) -> bool:
    """A stage for when the rules have merged the reshapes and transposes they can."""
    return facts.sweep(ChangeLayout(facts))
