"""What xDSL's `canonicalize` does to the dialect. `driver` attaches the trait.

No pattern replaces a node directly: `Reach.replace` does, unless that would touch a
marked node or cut the last path from the return to an effect.
"""

from typing import cast

import numpy as np
from xdsl.dialects.builtin import FloatAttr, IntegerAttr, SymbolRefAttr
from xdsl.ir import Attribute, Operation, SSAValue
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
    TensorAttr,
    TupleAttr,
    TupleGetItemOp,
    to_attribute,
    to_python,
    type_of,
)
from ..dialect.constants import is_exact, leaves
from ..dialect.dtypes import DTYPE_BY_TYPE
from ..dialect.nodes import TARGETS
from ..dialect.rounding import is_rounded
from ..dialect.types import UNKNOWN, as_tensor, shape_of
from ..dialect.version import primitive_of
from ..evaluator.errors import PrimitiveError
from ..evaluator.primitives.application import application
from ..evaluator.primitives.registry import lookup
from ..evaluator.values import from_attribute
from .analysis.effect_paths import Reach

_MAX_COPIED = 16
"""A partial with several users is merged into them only if it binds this few."""


def _is_scalar(type: Attribute) -> bool:
    tensor = as_tensor(type)
    return type in DTYPE_BY_TYPE if tensor is None else shape_of(tensor) == ()


def _scalar(value: SSAValue) -> Attribute | None:
    """What `value` holds, if it is a constant number or tensor of rank 0."""
    op = value.owner
    if not isinstance(op, ConstantOp) or op.unused is not None:
        return None
    held: Attribute = op.value
    is_number = isinstance(held, IntegerAttr | FloatAttr | TensorAttr)
    known = is_number and _is_scalar(type_of(op.value)) and is_exact(op.value)
    return (
        op.value
        if known and (value.type == UNKNOWN or _is_scalar(value.type))
        else None
    )


def _integer(value: SSAValue) -> int | None:
    if (held := _scalar(value)) is None:
        return None
    number = np.asarray(to_python(held))
    return int(number) if number.dtype.kind in "biu" else None


def _element(
    op: Operation, sequence: SSAValue, position: SSAValue, rewriter: PatternRewriter
) -> None:
    """Replaces `op` by an element of a sequence that is built in sight."""
    source = sequence.owner
    if isinstance(source, MakeTupleOp):
        elements, is_list = source.operands, source.is_list
    elif isinstance(source, ConstantOp) and isinstance(
        source.value, TupleAttr | ListAttr
    ):
        elements, is_list = source.value.data, isinstance(source.value, ListAttr)
    else:
        return
    index = _integer(position)
    if index is None or not -len(elements) <= index < len(elements):
        return
    reach = Reach.of(rewriter, op)
    if is_list and not reach.is_only_read(sequence):
        return
    if isinstance(element := elements[index], SSAValue):
        reach.replace(rewriter, op, element, through=[source])
    elif cast(ConstantOp, source).unused is None and _stands_alone(element):
        constant = ConstantOp(element, location=op.location)
        reach.replace(rewriter, op, constant, through=[source])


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
        _element(op, op.input, op.index, rewriter)


class ChooseLayer(RewritePattern):
    """`switch_layer(1, make_tuple(f, g))` becomes `g`."""

    @op_type_rewrite_pattern
    def match_and_rewrite(
        self, op: SwitchLayerOp, rewriter: PatternRewriter, /
    ) -> None:
        _element(op, op.branches, op.index, rewriter)


class ChooseArm(RewritePattern):
    """`switch(true, f, g)` becomes `f`."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: SwitchOp, rewriter: PatternRewriter, /) -> None:
        if (condition := _integer(op.condition)) is not None:
            chosen = op.if_true if condition else op.if_false
            Reach.of(rewriter, op).replace(rewriter, op, chosen)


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
        while isinstance(inner := chain[-1].operands[0].owner, PartialOp):
            shared = not inner.result.has_one_use()
            if shared and len(inner.operands) > 1 + _MAX_COPIED:
                break
            chain.append(inner)
            if shared:
                break
        if len(chain) == 1:
            return
        function = chain[-1].operands[0]
        arguments = [value for link in reversed(chain) for value in link.operands[1:]]
        type, location = op.result.type, op.location
        if isinstance(op, CallOp):
            merged = CallOp(function, arguments, type, location=location)
        else:
            operands = [function, *arguments]
            merged = PartialOp(
                operands, type, primitive=op.primitive, location=location
            )
        merged.attributes = {k: v for k, v in op.attributes.items() if k != TARGETS}
        Reach.of(rewriter, op).replace(rewriter, op, merged, through=chain[1:])


class FoldScalars(RewritePattern):
    """A primitive of constant scalars becomes its result, by its own kernel.

    One that fails is left to fail if it is ever run.
    """

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: PrimitiveOp, rewriter: PatternRewriter, /) -> None:
        operands = [_scalar(operand) for operand in op.operands]
        if not operands or any(operand is None for operand in operands):
            return
        if any(map(is_rounded, op.operands)):
            return
        definition, type = lookup(op.prim.prim_name), op.result.type
        if definition is None or not is_side_effect_free(op):
            return
        if not (definition.uniform or (definition.fold is True and _is_scalar(type))):
            return
        try:
            with np.errstate(all="ignore"):
                values = map(from_attribute, cast(list[Attribute], operands))
                result = to_attribute(application(primitive_of(op))(*values))
        except (PrimitiveError, ArithmeticError, LookupError, TypeError, ValueError):
            return
        if type in (UNKNOWN, type_of(result)):
            constant = ConstantOp(result, location=op.location)
            Reach.of(rewriter, op).replace(rewriter, op, constant)


PATTERNS: dict[type[Operation], RewritePattern] = {
    TupleGetItemOp: ForwardElement(),
    SwitchLayerOp: ChooseLayer(),
    SwitchOp: ChooseArm(),
    CallOp: MergePartial(),
    PartialOp: MergePartial(),
    PrimitiveOp: FoldScalars(),
}
