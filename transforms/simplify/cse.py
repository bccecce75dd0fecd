"""Common subexpression elimination that knows which calls are pure."""

from collections.abc import Hashable
from itertools import islice

from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.traits import MemoryEffectKind, get_effects

from ...dialect import (
    AmbiguousOp,
    CallOp,
    ConstantOp,
    NodeOp,
    PrimitiveOp,
    TensorAttr,
    is_rounded,
)
from ...dialect.constants import is_exact
from ...dialect.nodes import constant_of
from ..analysis.effects import may_copy
from .facts import Facts
from .mutation import may_be_changed

_LARGEST_COMPARED = 1 << 12
"""Tensors of more bytes are equal only if they are one object: no weight is read."""
_MAX_USERS = 16
"""A tensor constant gets no more: to read it, each checks that no other writes it."""


class MergeEqualNodes(RewritePattern):
    """Replaces a node by an equal one above it. It must see the nodes in order.

        %a = Sin(%x)
        %b = Sin(%x)            ->    %a = Sin(%x)
        %c = Add(%a, %b)              %c = Add(%a, %a)

    Nodes that may read a Ref are equal only if no effect lies between them.
    """

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._block: Block | None = None
        self._first: dict[Hashable, tuple[NodeOp, int]] = {}
        """The first node of each kind, and how many effects are above it."""
        self._equal_to: dict[SSAValue, SSAValue] = {}
        """The first of its kind, for each constant that is not merged with it."""
        self._effects = 0
        self._unchanged: dict[NodeOp, bool] = {}
        self._numbers: dict[Attribute, int] = {}
        self._numbers_by_id: dict[int, tuple[int, Attribute]] = {}

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if op.parent is not self._block:
            self._block, self._first = op.parent, {}
        if not isinstance(op, NodeOp) or self._facts.has_effect(op):
            self._effects += 1
        else:
            key = self._key(op)
            first, effects = self._first.setdefault(key, (op, self._effects))
            if first is op:
                return
            is_current = first.parent is op.parent and self._key(first) == key
            if is_current and self._may_merge(first, op, effects < self._effects):
                self._merge(first, op, rewriter)
            else:
                self._first[key] = op, self._effects

    def _merge(self, first: NodeOp, second: NodeOp, rewriter: PatternRewriter) -> None:
        is_tensor = isinstance(constant_of(first.result), TensorAttr)
        if is_tensor and any(islice(first.result.uses, _MAX_USERS, None)):
            self._equal_to[second.result] = first.result
        else:
            rewriter.replace(second, [], [first.result])

    def _may_merge(self, first: NodeOp, second: NodeOp, across_effect: bool) -> bool:
        if not _is_known_exactly(second) or not may_copy(second):
            return False
        if not self._facts.calls.has_any_effect:
            return True
        if not all(map(self._is_unchanged, (first, second))):
            return False
        if isinstance(second, CallOp):
            return not across_effect
        kinds = {effect.kind for effect in get_effects(second) or ()}
        return not kinds or (kinds == {MemoryEffectKind.READ} and not across_effect)

    def _is_unchanged(self, op: NodeOp) -> bool:
        """It is asked once for each node: the first of a kind may get many users."""
        if op not in self._unchanged:
            self._unchanged[op] = not may_be_changed(op.result)
        return self._unchanged[op]

    def _key(self, op: NodeOp) -> Hashable:
        held = (*op.properties.items(), *op.attributes.items())
        numbered = [(name, self._number(value)) for name, value in held]
        operands = (self._equal_to.get(value, value) for value in op.operands)
        return type(op), self._number(op.result.type), *numbered, *operands

    def _number(self, attribute: Attribute) -> int:
        """The same for equal attributes. Nodes share them, and hashing one is slow."""
        if (known := self._numbers_by_id.get(id(attribute))) is None:
            number = len(self._numbers_by_id)
            data = attribute.data if isinstance(attribute, TensorAttr) else None
            if data is None or len(data) <= _LARGEST_COMPARED:
                number = self._numbers.setdefault(attribute, number)
            known = self._numbers_by_id[id(attribute)] = number, attribute
        return known[0]


def _is_known_exactly(op: NodeOp) -> bool:
    """What a dump has left out or rounded may differ, although it reads the same."""
    if isinstance(op, ConstantOp):
        return is_exact(op.value) and not is_rounded(op)
    if isinstance(op, PrimitiveOp):
        return is_exact(op.prim.entries) and not is_rounded(op)
    return not isinstance(op, AmbiguousOp)
