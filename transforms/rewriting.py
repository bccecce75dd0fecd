"""Applies a rewrite pattern to chosen ops."""

from collections.abc import Iterable

from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern


def apply_to(pattern: RewritePattern, ops: Iterable[Operation]) -> None:
    """Offers `pattern` each of `ops` once.

    xDSL's walker would visit the whole module, at more cost than all the analyses.
    """
    rewriter = None
    for op in ops:
        rewriter = rewriter or PatternRewriter(op)
        pattern.match_and_rewrite(op, rewriter)
