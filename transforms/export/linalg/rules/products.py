"""Matrix products, as `linalg.matmul` and `linalg.batch_matmul`."""

from collections.abc import Mapping, Sequence

from xdsl.ir import Attribute

from .....evaluator.primitives.common.numbers import working
from .....evaluator.primitives.linear_algebra import batch_mat_mul, mat_mul
from ..emitter import Size
from ..loops import broadcast, broadcast_sizes, cast, transposed
from ..scalars import Scalar
from ..tensors import Tensor, Value, filled, reshaped
from .table import Node, Rules

RULES = Rules()


def accumulated(
    name: str,
    x: Value,
    y: Value,
    sizes: Sequence[Size],
    properties: Mapping[str, Attribute] | None = None,
    start: float = 0,
) -> Value:
    """A named op that adds into its output. That is Float32 for half-width floats."""
    e, dtype = x.e, working(x.dtype)
    result = filled(Scalar.constant(e, start, dtype), sizes)
    if 0 in (*x.sizes, *y.sizes):
        return result
    operands, types = [[x.ssa, y.ssa], [result.ssa]], [result.ssa.type]
    (ssa,) = e.grouped_op(f"linalg.{name}", operands, types, (), **(properties or {}))
    return Tensor(e, ssa, dtype, result.sizes)


def _turned(x: Value, transpose: bool) -> Value:
    *batch, rows, columns = range(len(x.sizes))
    return transposed(x, [*batch, columns, rows]) if transpose else x


@RULES.rule(mat_mul, batch_mat_mul)
def _product(node: Node) -> Value:
    x, y = _turned(node.x, node.transpose_a), _turned(node.y, node.transpose_b)
    e, rows, columns = node.e, x.sizes[-2], y.sizes[-1]
    batch = broadcast_sizes(e, [x.sizes[:-2], y.sizes[:-2]])
    if len(y.sizes) == 2:
        x = reshaped(x, [e.product(x.sizes[:-1]), x.sizes[-1]])
        product = accumulated("matmul", x, y, [x.sizes[0], columns])
    else:
        x, y = _in_one_batch(x, batch), _in_one_batch(y, batch)
        product = accumulated("batch_matmul", x, y, [x.sizes[0], rows, columns])
    return reshaped(cast(product, x.dtype), [*batch, rows, columns])


def _in_one_batch(x: Value, batch: Sequence[Size]) -> Value:
    matrix = x.sizes[-2:]
    return reshaped(broadcast(x, [*batch, *matrix]), [x.e.product(batch), *matrix])
