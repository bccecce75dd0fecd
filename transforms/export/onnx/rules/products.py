"""Matrix products, and the biases that they and convolutions take in."""

from typing import cast

from xdsl.ir import SSAValue

from .....evaluator.primitives import convolution, einsum, linear_algebra
from .....evaluator.primitives.common.layout import channel_axis
from .....evaluator.primitives.common.shapes import axis_of
from .....evaluator.primitives.matching import value_of
from .....evaluator.primitives.solvers import matrix_determinant
from ..application import Application, Rules
from ..builder import OnnxBuilder
from ..graph import Value
from ..shapes import along, move_axis, reshape

RULES = Rules()


@RULES.rule(
    linear_algebra.mat_mul,
    linear_algebra.batch_mat_mul,
    linear_algebra.mat_mul_ext,
    linear_algebra.dot,
)
def _product(g: OnnxBuilder, n: Application) -> Value:
    x, y = n.data
    turn_x, turn_y = (n.options.get(f"transpose_{side}", False) for side in "ab")
    if x.is_float and len(x.shape or ()) == len(y.shape or ()) == 2:
        return g.op("Gemm", x, y, transA=turn_x or None, transB=turn_y or None)
    x = move_axis(g, x, -1, -2) if turn_x else x
    y = move_axis(g, y, -1, -2) if turn_y else y
    return g.op("MatMul", x, y)


def with_bias(g: OnnxBuilder, source: SSAValue, x: Value, bias: Value) -> Value | None:
    """`x + bias` as one node, if `x` is a product that has no bias and no other use."""
    node = x.node
    if node is None or len(node.inputs) != 2 or not source.has_one_use():
        return None
    if x.shape is None or bias.shape is None or len(bias.shape) > len(x.shape):
        return None
    sizes = (1,) * (x.rank - bias.rank) + bias.shape
    if node.operator == "Gemm" and bias.is_static:
        fits = all(size in (1, own) for size, own in zip(sizes, x.shape, strict=True))
    elif node.operator in ("Conv", "ConvTranspose") and bias.is_static:
        fits = sizes == (1, x.shape[1], *[1] * (x.rank - 2))
    else:
        return None
    if not fits or node not in g.graph.nodes[-_MAX_DISTANCE:]:
        return None
    bias = bias if node.operator == "Gemm" else reshape(g, bias, (x.shape[1],))
    fused = g.op(node.operator, *node.inputs, bias, **node.attributes)
    if fused.node is not None:
        fused.node.name = node.name
    return fused


_MAX_DISTANCE = 64
"""How far back a product is looked for. One outside of this graph must stay there."""


@RULES.rule(convolution.bias_add)
def _bias_add(g: OnnxBuilder, n: Application) -> Value:
    x = n.x
    bias = along(g, n.bias, axis_of(channel_axis(n.data_format), x.rank), x.rank)
    return with_bias(g, n.match.x, x, bias) or g.op("Add", x, bias)


@RULES.rule(matrix_determinant)
def _determinant(g: OnnxBuilder, n: Application) -> Value:
    return g.op("Det", n.x)


@RULES.rule(einsum.einsum, einsum.einsum_ext)
def _einsum(g: OnnxBuilder, n: Application) -> Value:
    equation = n.match.equation
    if isinstance(equation, SSAValue):
        equation = value_of(cast(SSAValue, equation))
    return g.op("Einsum", *n.xs, equation=equation.replace(" ", ""))
