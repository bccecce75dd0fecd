"""The three batch norms, by the specification's formulas."""

from ....dialect.external.stablehlo import algebra as ops
from ..building.converter import Converter
from ..building.patterns import Lowerings
from ..building.reductions import reduce_axes
from ..building.values import Value
from .axes import arrange

LOWERINGS = Lowerings()


class _Features:
    """A vector with an element for each feature has here the rank of the operand."""

    def __init__(self, b: Converter, op: ops.BatchNormBase, x: Value) -> None:
        self.b, self.epsilon = b, op.epsilon.value.data
        self.axis, self.axes = op.feature_index.value.data, range(len(x.shape))
        self.others = [axis for axis in self.axes if axis != self.axis]

    def spread(self, vector: Value) -> Value:
        return arrange(self.b, vector, [self.axis], self.axes)

    def vector(self, spread: Value) -> Value:
        return arrange(self.b, spread, self.axes, [self.axis])

    def sum(self, x: Value) -> Value:
        return reduce_axes(self.b, "Sum", x, self.others)

    def mean(self, x: Value) -> Value:
        return reduce_axes(self.b, "Mean", x, self.others)

    def per_deviation(self, x: Value, variance: Value) -> Value:
        b = self.b
        return b.apply(
            "RealDiv", x, b.apply("Sqrt", b.apply("Add", variance, self.epsilon))
        )

    def rescale(self, centred: Value, variance: Value, *affine: Value) -> Value:
        b, (scale, offset) = self.b, map(self.spread, affine)
        scaled = b.apply("Mul", self.per_deviation(centred, variance), scale)
        return b.apply("Add", scaled, offset)


@LOWERINGS.of(ops.BatchNormInferenceOp)
def _inference(b: Converter, op: ops.BatchNormBase, x: Value, *vectors: Value) -> Value:
    features, (scale, offset, mean, variance) = _Features(b, op, x), vectors
    centred = b.apply("Sub", x, features.spread(mean))
    return features.rescale(centred, features.spread(variance), scale, offset)


@LOWERINGS.of(ops.BatchNormTrainingOp)
def _training(
    b: Converter, op: ops.BatchNormBase, x: Value, scale: Value, offset: Value
) -> list[Value]:
    features = _Features(b, op, x)
    mean = features.mean(x)
    centred = b.apply("Sub", x, mean)
    variance = features.mean(b.apply("Square", centred))
    result = features.rescale(centred, variance, scale, offset)
    return [result, features.vector(mean), features.vector(variance)]


@LOWERINGS.of(ops.BatchNormGradOp)
def _gradient(b: Converter, op: ops.BatchNormBase, *operands: Value) -> list[Value]:
    x, *vectors, dy = operands
    features = _Features(b, op, x)
    scale, mean, variance = map(features.spread, vectors)
    normalised = features.per_deviation(b.apply("Sub", x, mean), variance)
    weighted = b.apply("Mul", dy, normalised)
    through_variance = b.apply("Mul", normalised, features.mean(weighted))
    rest = b.apply("Sub", b.apply("Sub", dy, features.mean(dy)), through_variance)
    dx = b.apply("Mul", features.per_deviation(scale, variance), rest)
    return [dx, *(features.vector(features.sum(each)) for each in (weighted, dy))]
