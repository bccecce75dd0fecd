"""The traits through which xDSL's own passes and analyses understand the dialect.

Like those of xDSL's dialects, they import passes and the registry of primitives when
first asked. So every context has them, however it loaded the dialect.
"""

from typing import Any, cast

from xdsl.ir import Attribute, Operation, Region
from xdsl.pattern_rewriter import RewritePattern
from xdsl.traits import (
    CallableOpInterface,
    EffectInstance,
    HasCanonicalizationPatternsTrait,
    IsolatedFromAbove,
    MemoryEffect,
)
from xdsl.utils.exceptions import VerifyException

from .internals import operands_of, ops_of
from .types import UNKNOWN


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


class DefinedAboveInBody(IsolatedFromAbove):
    """Each operand is a block argument or the result of an earlier op of the body."""

    def verify(self, op: Operation) -> None:
        for block in op.regions[0].blocks:
            defined = set(map(id, block.args))
            for node in ops_of(block):
                for operand in operands_of(node):
                    if id(operand) not in defined:
                        raise VerifyException(
                            f"{node.name} uses a value that is not defined above it"
                            " in its graph"
                        )
                if node.regions:
                    raise VerifyException(f"{node.name} has a region; graphs are flat")
                for result in node.results:
                    defined.add(id(result))


class GraphCallable(CallableOpInterface):
    """A graph takes its captures, then its parameters, and gives one result."""

    @classmethod
    def get_callable_region(cls, op: Operation) -> Region:
        return op.regions[0]

    @classmethod
    def get_argument_types(cls, op: Operation) -> tuple[Attribute, ...]:
        block = op.regions[0].first_block
        return () if block is None else tuple(block.arg_types)

    @classmethod
    def get_result_types(cls, op: Operation) -> tuple[Attribute, ...]:
        block = op.regions[0].first_block
        end = None if block is None else block.last_op
        return (UNKNOWN,) if end is None else tuple(end.operand_types)
