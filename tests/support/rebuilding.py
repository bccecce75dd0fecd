"""Writes every primitive of a module anew, from what `decode` makes of it."""

from xdsl.ir import SSAValue
from xdsl.rewriter import Rewriter

from xdsl_anf.dialect import ConstantOp, PrimitiveOp, version_of
from xdsl_anf.evaluator import PrimitiveError
from xdsl_anf.evaluator.primitives.common.pointwise import Elementwise
from xdsl_anf.evaluator.primitives.encoding import encode
from xdsl_anf.evaluator.primitives.matching import decode


def rebuild(module):
    """Returns the old and the new primitive and operand count of each node."""
    pairs = []
    for op in [op for op in module.walk() if isinstance(op, PrimitiveOp)]:
        try:
            node = decode(op)
        except PrimitiveError:
            continue
        # Muls and its like take a scalar, where their definitions' own names do not.
        is_alias = op.prim.prim_name != node.definition.name
        if node.definition.signature.variadic or (
            is_alias and isinstance(node.definition, Elementwise)
        ):
            continue
        data = list(node.data.values())
        primitive, operands = encode(
            node.definition, data, node.options, version_of(op)
        )
        operands = [x if isinstance(x, SSAValue) else ConstantOp(x) for x in operands]
        monads = op.operands[len(node.operands) :]
        new = PrimitiveOp(primitive, [*operands, *monads], op.result.type)
        pairs.append(((op.prim, len(op.operands)), (primitive, len(new.operands))))
        constants = [x for x in operands if isinstance(x, ConstantOp)]
        Rewriter.replace_op(op, [*constants, new])
    return pairs
