"""The multiply-accumulates of convolutions and matrix products, and their gradients."""

import math
from collections.abc import Callable

from xdsl.ir import Operation, SSAValue

from ...dialect import PrimitiveOp
from ...dialect.types import element_types
from ...evaluator.errors import PrimitiveError
from ...evaluator.primitives import (
    convolution,
    einsum,
    linear_algebra,
    recurrent,
    transposed_convolution,
)
from ...evaluator.primitives.matching import Match, decode, definition_of
from ...evaluator.primitives.rule_table import RuleTable
from ..sizes import Uncountable, element_count, static_shape

MACS = RuleTable[Callable[[Match], int]]()


def macs_of(op: Operation) -> int:
    """0 for a node of any other kind. Raises `Uncountable`."""
    if not isinstance(op, PrimitiveOp):
        return 0
    if definition_of(op) is None:
        raise Uncountable("nothing is known of this primitive")
    if (rule := MACS.rule_for(op)) is None:
        return 0
    try:
        return rule(decode(op))
    except PrimitiveError as error:
        raise Uncountable(str(error)) from None
    except IndexError:
        raise Uncountable("its operands do not fit it") from None


def _convolution(output: SSAValue, weight: SSAValue) -> int:
    """Each element of the output takes one filter, and so does its gradient."""
    return element_count(output.type) * math.prod(static_shape(weight.type)[1:])


def _product(node: Match, left: SSAValue, axis: int = -1) -> int:
    """Each element of the result sums along one axis of the left operand."""
    return element_count(node.op.result.type) * static_shape(left.type)[axis]


@MACS.rule(
    convolution.conv2d,
    convolution.conv3d,
    convolution.conv1d_ext,
    convolution.conv2d_ext,
    convolution.conv3d_ext,
)
def _forward(node: Match) -> int:
    return _convolution(node.op.result, node.weight)


@MACS.rule(convolution.conv2d_backprop_input, convolution.conv3d_backprop_input)
def _operand_gradient(node: Match) -> int:
    return _convolution(node.dy, node.weight)


@MACS.rule(convolution.conv2d_backprop_filter, convolution.conv3d_backprop_filter)
def _weight_gradient(node: Match) -> int:
    return _convolution(node.dy, node.op.result)


@MACS.rule(transposed_convolution.conv3d_transpose)
def _transposed(node: Match) -> int:
    return _convolution(node.x, node.weight)


@MACS.rule(einsum.einsum, einsum.einsum_ext)
def _contraction(node: Match) -> int:
    """Two operands take one product for each value of all their indexes."""
    terms = node.equation.replace(" ", "").partition("->")[0].split(",")
    if len(terms) == 1:
        return 0
    if len(terms) > 2 or "." in node.equation:
        raise Uncountable("it has an ellipsis, or more than two operands")
    sizes: dict[str, int] = {}
    for term, type in zip(terms, element_types(node.xs.type) or (), strict=False):
        sizes.update(zip(term, static_shape(type), strict=False))
    return math.prod(sizes.values())


@MACS.rule(linear_algebra.mat_mul, linear_algebra.batch_mat_mul)
def _matrix_product(node: Match) -> int:
    return _product(node, node.operands[0], -2 if node.transpose_a else -1)


@MACS.rule(linear_algebra.mat_mul_ext, linear_algebra.dense, linear_algebra.dot)
def _plain_product(node: Match) -> int:
    return _product(node, node.operands[0])


@MACS.rule(linear_algebra.addmm)
def _added_product(node: Match) -> int:
    return _product(node, node.operands[1])


@MACS.rule(linear_algebra.outer)
def _outer_product(node: Match) -> int:
    return element_count(node.op.result.type)


@MACS.rule(recurrent.lstm)
def _lstm(node: Match) -> int:
    """Each step multiplies its input and the state by the weights of four gates."""
    steps, batch, inputs = (static_shape(node.x.type)[axis] for axis in range(3))
    hidden = static_shape(node.h.type)[-1]
    return steps * batch * 4 * hidden * (inputs + hidden)


@MACS.rule(recurrent.lstm_grad)
def _lstm_gradient(node: Match) -> int:
    """One product for the operands' gradients, and one for the weights'."""
    return 2 * _lstm(node)
