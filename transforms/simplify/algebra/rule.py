"""What the algebra's rules share."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.rewriter import Rewriter

from ....dialect import (
    UNKNOWN,
    PrimitiveOp,
    TensorAttr,
    TupleGetItemOp,
    is_rounded,
    marker_of,
)
from ....dialect.nodes import constant_of
from ....evaluator.errors import PrimitiveError
from ....evaluator.primitives.definition import PrimitiveDef
from ....evaluator.primitives.matching import Match, array_of, definition_of
from ....evaluator.values import Array
from ...builder import Builder, shape_of
from ..facts import Facts


@dataclass
class TensorPattern(RewritePattern):
    """A pattern for nodes that only compute, and whose operands nothing writes."""

    facts: Facts

    def source(self, value: SSAValue, *primitives: PrimitiveDef) -> Match | None:
        """The node that computes `value`, if it could as well do so anywhere below."""
        node = self.facts.match(value) if definition_of(value) in primitives else None
        if (
            node is None
            or marker_of(node.op) is not None
            or node.op.result.type == UNKNOWN
        ):
            return None
        if self.facts.calls.has_any_effect and (
            self.facts.has_effect(node.op)
            or any(map(self.facts.may_be_changed, (value, *node.operands)))
        ):
            return None
        return None if is_rounded(node.op) else node

    def only_source(self, value: SSAValue, *primitives: PrimitiveDef) -> Match | None:
        """Likewise, if nothing else uses `value`, so that the node would go."""
        return self.source(value, *primitives) if value.has_one_use() else None


class Rule(TensorPattern):
    """Replaces a node of one of `primitives` by a value of the same type."""

    primitives: ClassVar[Sequence[PrimitiveDef]]

    @abstractmethod
    def rewrite(self, node: Match, b: Builder) -> SSAValue | None:
        """Builds what replaces `node`. If it gives None, it has built nothing."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        _apply([self], op, rewriter)


class Rules(RewritePattern):
    """Offers each node the rules for its primitive, and decodes it once for all."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self._rules: dict[PrimitiveDef | None, list[Rule]] = defaultdict(list)
        for rule in rules:
            for primitive in rule.primitives:
                self._rules[primitive].append(rule)

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if isinstance(op, PrimitiveOp) and (
            rules := self._rules.get(definition_of(op))
        ):
            _apply(rules, op, rewriter)


def _apply(rules: Sequence[Rule], op: Operation, rewriter: PatternRewriter) -> None:
    if not isinstance(op, PrimitiveOp):
        return
    if (node := rules[0].source(op.result, *rules[0].primitives)) is None:
        return
    b, above = Builder.before(op, rewriter), op.prev_op
    try:
        for rule in rules:
            if (new := rule.rewrite(node, b)) is not None:
                return rewriter.replace(op, [], [new])
    except PrimitiveError:
        # The dump of a failed compilation has ill-typed nodes. They stay as they are.
        while (built := op.prev_op) is not above and built is not None:
            Rewriter.erase_op(built)
        rewriter.has_done_action = False


def elements_of(operand: SSAValue) -> Array | None:
    """As `array_of`, for an operand of a node that `source` has found to be unwritten.

    It does not look through the users again, of which a constant may have thousands.
    """
    constant = constant_of(operand)
    if constant is None or is_rounded(operand):
        return None
    return (
        constant.to_numpy() if isinstance(constant, TensorAttr) else array_of(operand)
    )


def rank_of(value: SSAValue) -> int:
    """-1 for a tensor of unknown rank, and for all that is no tensor."""
    shape = shape_of(value)
    return -1 if shape is None else len(shape)


def if_same_type(x: SSAValue, node: Match) -> SSAValue | None:
    """`x`, if it is a tensor that can stand for the result of `node`."""
    return x if x.type == node.op.result.type and rank_of(x) >= 0 else None


def only_first_is_used(node: Match) -> bool:
    """Whether each user of its results takes just the first, as of a normalisation."""
    users = (use.operation for use in node.op.result.uses)
    return all(
        isinstance(op, TupleGetItemOp) and elements_of(op.index) == 0 for op in users
    )
