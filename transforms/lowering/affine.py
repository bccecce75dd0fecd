"""`affine.apply`, with which exports compute sizes and indices."""

from xdsl.ir import Operation
from xdsl.ir.affine import AffineDimExpr, AffineExpr, AffineMap, AffineSymExpr

from .building import shapes
from .building.constants import attribute_of
from .building.converter import Converter
from .building.patterns import Lowerings
from .building.shapes import Size
from .building.spaces import evaluate
from .building.values import Unsupported, Value

LOWERINGS = Lowerings()


@LOWERINGS.of("affine.apply", elementwise=True)
def _apply(b: Converter, op: Operation, *operands: Value) -> Value:
    """Its operands are the map's dimensions, then its symbols."""
    map: AffineMap = attribute_of(op, "map").data

    def operand(leaf: AffineExpr) -> Size:
        if isinstance(leaf, AffineDimExpr):
            return shapes.as_size(operands[leaf.position])
        if isinstance(leaf, AffineSymExpr):
            return shapes.as_size(operands[map.num_dims + leaf.position])
        raise Unsupported(f"{leaf} is none of its operands")

    return shapes.as_value(b, evaluate(b, map.results[0], operand))
