"""MixedPrecisionCast: a `Cast` for each float tensor in a value."""

from functools import partial

from xdsl.ir import SSAValue
from xdsl.pattern_rewriter import PatternRewriter, op_type_rewrite_pattern

from ...dialect import UNKNOWN, PrimitiveOp, primitive_of
from ...evaluator.abstract import (
    ANY,
    Abstract,
    AbstractDictionary,
    AbstractKeyword,
    AbstractTuple,
    is_vague,
)
from ...evaluator.abstract.lattice import leaves
from ...evaluator.primitives.common.shapes import is_float_tensor
from ...evaluator.primitives.matching import definition_of
from ...evaluator.primitives.unexpanded import mixed_precision_cast
from ...evaluator.values import DType, to_dtype
from ..builder import Builder
from .informed import InformedPattern, untyped_cast


class ExpandMixedPrecisionCast(InformedPattern):
    """Rebuilds tuples, dictionaries and keywords around their cast contents."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: PrimitiveOp, rewriter: PatternRewriter, /) -> None:
        if definition_of(op) is not mixed_precision_cast or len(op.operands) != 2:
            return
        dtype, x = self.known(op.operands)
        if dtype.value is ANY or any(map(is_vague, leaves(x))):
            return
        b = Builder.before(op, rewriter)
        b.version = primitive_of(op).version
        cast = _cast(b, op.operands[1], x, to_dtype(dtype.value))
        self.replace(op, cast, rewriter)


def _cast(b: Builder, value: SSAValue, known: Abstract, dtype: DType) -> SSAValue:
    apply = partial(b.apply, result_type=UNKNOWN)
    if is_float_tensor(known):
        return untyped_cast(b, value, dtype)
    if isinstance(known, AbstractKeyword):
        argument = apply("extract_keyword_arg", known.key, value)
        cast = _cast(b, argument, known.elements[0], dtype)
        return apply("make_keyword_arg", known.key, cast)
    if isinstance(known, AbstractDictionary):
        elements = (apply("dict_getitem", value, key) for key in known.keys)
    elif isinstance(known, AbstractTuple):
        elements = (b.item(value, index) for index in range(len(known.elements)))
    else:
        return value
    pairs = zip(elements, known.elements, strict=True)
    rebuilt = b.make_tuple([_cast(b, element, part, dtype) for element, part in pairs])
    if isinstance(known, AbstractDictionary):
        return apply("make_dict", known.keys, rebuilt)
    return rebuilt
