"""What a decomposition is."""

from collections.abc import Callable
from typing import TypeAlias

from xdsl.ir import SSAValue

from ....evaluator.primitives.matching import Match
from ....evaluator.primitives.rule_table import RuleTable
from ...builder import Builder

Decomposition: TypeAlias = Callable[[Builder, Match], SSAValue]
"""Builds a node's result from simpler primitives, which may be decomposed in turn.

It raises `PrimitiveError`, with the cause, for an option or a type that it cannot
honour. One of a primitive that writes uses `Assign` for each write.
"""

Decompositions: TypeAlias = RuleTable[Decomposition]
