"""The traits whose answers come from the passes and the registry of primitives.

Like the traits of xDSL's own dialects, they import those when first asked. So every
context has them, however it loaded the dialect.
"""

from typing import Any, cast

from xdsl.ir import Operation
from xdsl.pattern_rewriter import RewritePattern
from xdsl.traits import EffectInstance, HasCanonicalizationPatternsTrait, MemoryEffect


class PrimitiveEffects(MemoryEffect):
    @classmethod
    def get_effects(cls, op: Operation) -> set[EffectInstance]:
        from ..transforms.analysis.effects import memory_effects

        return memory_effects(cast(Any, op))


class Canonicalization(HasCanonicalizationPatternsTrait):
    """Gives an op its own pattern among `PATTERNS`."""

    @classmethod
    def get_canonicalization_patterns(cls) -> tuple[RewritePattern, ...]:
        from ..transforms.canonicalization import PATTERNS

        return tuple(PATTERNS.values())

    def get_patterns(self, op: type[Operation]) -> tuple[RewritePattern, ...]:
        from ..transforms.canonicalization import PATTERNS

        return (PATTERNS[op],)
