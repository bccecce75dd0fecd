"""What xDSL's `canonicalize` does to the dialect. No pattern touches a marked node.

A node with an effect may lose its last use here. It stays in its block, and
`state/reachability.py` brings it back in reach for the formats that need that.
"""

from collections.abc import Iterator, Sequence
from typing import TypeAlias, cast

import numpy as np
from xdsl.dialects.builtin import SymbolRefAttr
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.pattern_rewriter import (
    PatternRewriter,
    RewritePattern,
    op_type_rewrite_pattern,
)
from xdsl.traits import is_side_effect_free

from ..dialect import (
    CallOp,
    ConstantOp,
    DictAttr,
    ListAttr,
    MakeTupleOp,
    PartialOp,
    PrimitiveOp,
    SwitchLayerOp,
    SwitchOp,
    TupleAttr,
    TupleGetItemOp,
    to_attribute,
    type_of,
)
from ..dialect.constants import is_exact, leaves
from ..dialect.dtypes import DTYPE_BY_TYPE
from ..dialect.literals import SequenceAttr
from ..dialect.nodes import MARKER, TARGETS, constant_of
from ..dialect.types import UNKNOWN, as_tensor, shape_of_type
from ..dialect.version import primitive_of
from ..evaluator.errors import PrimitiveError
from ..evaluator.primitives.application import application
from ..evaluator.primitives.matching import array_of, definition_of, value_of
from ..evaluator.values import Array

_Read: TypeAlias = TupleGetItemOp | SwitchLayerOp

_MAX_COPIED = 16
"""A partial with several users is merged into them only if it binds this few."""


def _is_scalar(type: Attribute) -> bool:
    tensor = as_tensor(type)
    return type in DTYPE_BY_TYPE if tensor is None else shape_of_type(tensor) == ()


def _scalar(value: SSAValue) -> Array | None:
    """What `value` holds, if it is a constant number or tensor of rank 0."""
    op = value.owner
    if not isinstance(op, ConstantOp) or op.unused is not None:
        return None
    fits = value.type == UNKNOWN or _is_scalar(value.type)
    return array_of(value) if fits and _is_scalar(type_of(op.value)) else None


def _integer(value: SSAValue) -> int | None:
    number = _scalar(value)
    return int(number) if number is not None and number.dtype.kind in "biu" else None


def _is_marked(*ops: Operation | Block) -> bool:
    return any(isinstance(op, Operation) and MARKER in op.attributes for op in ops)


def _forward_element(op: _Read, rewriter: PatternRewriter) -> None:
    """Replaces `op` by an element of a sequence that is built in sight."""
    if _element(op) is None:
        return
    sequence, _ = _sequence_and_index(op)
    reads = [op]
    if _is_list(sequence):
        # Any other user could change it. To ask that once, all the reads go together.
        if not all(isinstance(use.operation, _Read) for use in sequence.uses):
            return
        reads = [*{cast(_Read, use.operation): None for use in sequence.uses}]
    for read in reads:
        if isinstance(element := _element(read), SSAValue):
            rewriter.replace(read, [], [element])
        elif element is not None:
            rewriter.replace(read, ConstantOp(element, location=read.location))


def _sequence_and_index(op: _Read) -> tuple[SSAValue, SSAValue]:
    if isinstance(op, TupleGetItemOp):
        return op.input, op.index
    return op.branches, op.index


def _is_list(sequence: SSAValue) -> bool:
    if isinstance(source := sequence.owner, MakeTupleOp):
        return source.is_list
    return isinstance(constant_of(sequence), ListAttr)


def _element(op: _Read) -> SSAValue | Attribute | None:
    """What `op` reads, if nothing changes the sequence."""
    sequence, position = _sequence_and_index(op)
    source = sequence.owner
    if isinstance(source, MakeTupleOp):
        elements = source.operands
    elif isinstance(source, ConstantOp) and isinstance(source.value, SequenceAttr):
        elements = () if source.unused else source.value.data
    else:
        return None
    index = _integer(position)
    if index is None or not -len(elements) <= index < len(elements):
        return None
    element = elements[index]
    may_go = isinstance(element, SSAValue) or _stands_alone(element)
    return element if may_go and not _is_marked(op, source) else None


def _stands_alone(value: Attribute) -> bool:
    """Whether a part of a constant means the same as a constant of its own."""
    if isinstance(value, TupleAttr):
        return all(map(_stands_alone, value))
    return not isinstance(value, ListAttr | DictAttr) and all(
        is_exact(leaf) and not isinstance(leaf, SymbolRefAttr) for leaf in leaves(value)
    )


class ForwardElement(RewritePattern):
    """`make_tuple(a, b)[1]` becomes `b`."""

    @op_type_rewrite_pattern
    def match_and_rewrite(
        self, op: TupleGetItemOp, rewriter: PatternRewriter, /
    ) -> None:
        _forward_element(op, rewriter)


class ChooseLayer(RewritePattern):
    """`switch_layer(1, make_tuple(f, g))` becomes `g`."""

    @op_type_rewrite_pattern
    def match_and_rewrite(
        self, op: SwitchLayerOp, rewriter: PatternRewriter, /
    ) -> None:
        _forward_element(op, rewriter)


class ChooseArm(RewritePattern):
    """`switch(true, f, g)` becomes `f`."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: SwitchOp, rewriter: PatternRewriter, /) -> None:
        if (condition := _integer(op.condition)) is not None and not _is_marked(op):
            rewriter.replace(op, [], [op.if_true if condition else op.if_false])


def partials_under(op: Operation) -> Iterator[PartialOp]:
    """The partial that is the function of `op`, the one that is its, and so on."""
    while isinstance(inner := op.operands[0].owner, PartialOp):
        yield inner
        op = inner


def merged_operands(chain: Sequence[Operation]) -> list[SSAValue]:
    """The function and all the arguments of an op and the partials under it."""
    arguments = [value for link in reversed(chain) for value in link.operands[1:]]
    return [chain[-1].operands[0], *arguments]


class MergePartial(RewritePattern):
    """`partial(f, a)(b)` becomes `f(a, b)`, and likewise in another partial."""

    @op_type_rewrite_pattern
    def match_and_rewrite(
        self, op: CallOp | PartialOp, rewriter: PatternRewriter, /
    ) -> None:
        if not isinstance(op.operands[0].owner, PartialOp):
            return
        # A chain is merged once, from its end, so that no argument is copied twice.
        use = op.result.get_unique_use() if isinstance(op, PartialOp) else None
        if use and use.index == 0 and isinstance(use.operation, CallOp | PartialOp):
            return
        chain: list[Operation] = [op]
        for inner in partials_under(op):
            shared = not inner.result.has_one_use()
            if shared and len(inner.operands) > 1 + _MAX_COPIED:
                break
            chain.append(inner)
            if shared:
                break
        if len(chain) == 1 or _is_marked(*chain):
            return
        operands = merged_operands(chain)
        type, location = op.result.type, op.location
        if isinstance(op, CallOp):
            merged = CallOp(operands[0], operands[1:], type, location=location)
        else:
            merged = PartialOp(
                operands, type, primitive=op.primitive, location=location
            )
        merged.attributes = {k: v for k, v in op.attributes.items() if k != TARGETS}
        rewriter.replace(op, merged)


class FoldScalars(RewritePattern):
    """A primitive of constant scalars becomes its result, by its own kernel.

    One that fails is left to fail if it is ever run.
    """

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: PrimitiveOp, rewriter: PatternRewriter, /) -> None:
        if not op.operands or any(_scalar(value) is None for value in op.operands):
            return
        definition, type = definition_of(op), op.result.type
        if definition is None or not is_side_effect_free(op):
            return
        if not (definition.uniform or (definition.fold is True and _is_scalar(type))):
            return
        try:
            with np.errstate(all="ignore"):
                values = map(value_of, op.operands)
                result = to_attribute(application(primitive_of(op))(*values))
        except (PrimitiveError, ArithmeticError, LookupError, TypeError, ValueError):
            return
        if type in (UNKNOWN, type_of(result)):
            rewriter.replace(op, ConstantOp(result, location=op.location))


PATTERNS: dict[type[Operation], RewritePattern] = {
    TupleGetItemOp: ForwardElement(),
    SwitchLayerOp: ChooseLayer(),
    SwitchOp: ChooseArm(),
    CallOp: MergePartial(),
    PartialOp: MergePartial(),
    PrimitiveOp: FoldScalars(),
}
