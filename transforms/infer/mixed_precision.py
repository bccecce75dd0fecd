"""MixedPrecisionCast: a `Cast` for each float tensor in a value."""

from xdsl.ir import SSAValue
from xdsl.pattern_rewriter import PatternRewriter, op_type_rewrite_pattern

from ...dialect.applications import PrimitiveOp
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
from ...evaluator.primitives.unexpanded import mixed_precision_cast
from ...evaluator.values import DType, to_dtype
from .building import Builder, InformedPattern

_NAMES = (mixed_precision_cast.name, *mixed_precision_cast.aliases)


class ExpandMixedPrecisionCast(InformedPattern):
    """Rebuilds tuples, dictionaries and keywords around their cast contents."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: PrimitiveOp, rewriter: PatternRewriter, /) -> None:
        if op.prim.prim_name not in _NAMES or len(op.operands) != 2:
            return
        dtype, x = self.known(op.operands)
        if dtype.value is ANY or any(map(is_vague, leaves(x))):
            return
        builder = Builder(rewriter, op, op.prim.prim_type is not None)
        cast = _cast(builder, op.operands[1], x, to_dtype(dtype.value))
        self.replace(op, cast, rewriter)


def _cast(builder: Builder, value: SSAValue, known: Abstract, dtype: DType) -> SSAValue:
    apply, constant = builder.apply, builder.constant
    if is_float_tensor(known):
        return builder.cast(value, dtype)
    if isinstance(known, AbstractKeyword):
        key = constant(known.key)
        argument = apply("extract_keyword_arg", key, value)
        cast = _cast(builder, argument, known.elements[0], dtype)
        return apply("make_keyword_arg", key, cast)
    if isinstance(known, AbstractDictionary):
        getter, keys = "dict_getitem", known.keys
    elif isinstance(known, AbstractTuple):
        getter, keys = "TupleGetItem", range(len(known.elements))
    else:
        return value
    elements = [
        _cast(builder, apply(getter, value, constant(key)), element, dtype)
        for key, element in zip(keys, known.elements, strict=True)
    ]
    rebuilt = apply("MakeTuple", *elements)
    if isinstance(known, AbstractDictionary):
        return apply("make_dict", constant(known.keys), rebuilt)
    return rebuilt
