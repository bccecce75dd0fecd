"""Rewrites of tensor arithmetic, a file for each family.

Each is exact for inf, NaN, signed zeros and wrap-around. Only those that fold into
weights, in `affine.py`, may round differently. To add one, subclass `Rule` and list it.
"""

from xdsl.pattern_rewriter import RewritePattern

from ..facts import Facts
from . import affine
from .rule import Rule, Rules

_RULES: tuple[type[Rule], ...] = (
    affine.FoldBatchNorm,
    affine.FoldScale,
    affine.FoldBias,
)
"""A node is rewritten by the first that fits."""


def algebra(facts: Facts) -> RewritePattern:
    return Rules(rule(facts) for rule in _RULES)
