"""Primitives in terms of simpler ones, so that an exporter needs rules only for a core.

Each module here has the decompositions of one family, in a table named `RULES`.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from xdsl.pattern_rewriter import (
    PatternRewriter,
    RewritePattern,
    op_type_rewrite_pattern,
)

from ....dialect import PrimitiveOp
from ....evaluator.errors import PrimitiveError
from ....evaluator.primitives.matching import Match, decode
from ...builder import Builder
from .table import Decompositions


@cache
def decompositions() -> Decompositions:
    names = (f"{__name__}.{found.name}" for found in iter_modules(__path__))
    modules = map(import_module, names)
    return Decompositions(*(m.RULES for m in modules if hasattr(m, "RULES")))


@dataclass
class Decompose(RewritePattern):
    """Replaces a node that the target does not take whole by its decomposition."""

    takes: Callable[[Match], bool]
    refused: dict[PrimitiveOp, str] = field(default_factory=dict[PrimitiveOp, str])
    """The nodes whose decompositions have raised, with their causes."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: PrimitiveOp, rewriter: PatternRewriter, /) -> None:
        rule = decompositions().rule_for(op)
        if rule is None or op in self.refused:
            return
        try:
            if not self.takes(node := decode(op)):
                rewriter.replace(op, [], [rule(Builder.before(op, rewriter), node)])
        except PrimitiveError as error:
            self.refused[op] = str(error)
