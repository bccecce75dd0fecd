"""The activations that ONNX has operators for."""

from xdsl.ir import SSAValue

from .....evaluator.primitives import activations, gates, unary
from .....evaluator.primitives.activations import Approximation
from .....evaluator.primitives.common.shapes import axes_of
from .....evaluator.primitives.matching import definition_of
from ..application import Application, Rules
from ..builder import OnnxBuilder
from ..graph import NoOnnxFormError, Value
from ..shapes import along, reshape
from .arithmetic import widened

RULES = Rules()

_OPERATORS = {
    activations.hard_swish: "HardSwish",
    activations.softplus: "Softplus",
    activations.softsign: "Softsign",
    activations.mish: "Mish",
    activations.selu: "Selu",
    activations.elu: "Elu",
    activations.celu: "Celu",
}


@RULES.rule(*_OPERATORS)
def _operator(g: OnnxBuilder, n: Application) -> Value:
    """Their options have the same names in ONNX."""
    return g.op(_OPERATORS[n.definition], *n.promoted(g), **n.options)


@RULES.rule(activations.sigmoid)
def _sigmoid(g: OnnxBuilder, n: Application) -> Value:
    """onnxruntime's is right to 1e-7, which is too coarse to take its logarithm."""
    (x,) = n.promoted(g)
    if not _feeds_logarithm(n.op.result):
        return g.op("Sigmoid", x)
    return g.op("Reciprocal", g.op("Add", g.op("Exp", g.op("Neg", widened(g, x))), 1))


_MAX_STEPS = 4
"""From a probability to its logarithm, as in `log(clip(1 - p) + epsilon)`."""


def _feeds_logarithm(value: SSAValue) -> bool:
    values = {value}
    for _ in range(_MAX_STEPS):
        users = {use.operation for x in values for use in x.uses}
        if any(definition_of(op) in (unary.log, unary.log1p) for op in users):
            return True
        values = {x for op in users for x in op.results}
    return False


@RULES.rule(activations.relu)
def _relu(g: OnnxBuilder, n: Application) -> Value:
    return g.op("Relu", n.x) if n.x.is_float else g.op("Max", n.x, 0)


@RULES.rule(activations.relu6)
def _relu6(g: OnnxBuilder, n: Application) -> Value:
    return g.op("Clip", n.x, 0, 6)


@RULES.rule(activations.hard_sigmoid)
def _hard_sigmoid(g: OnnxBuilder, n: Application) -> Value:
    return g.op("HardSigmoid", n.x, alpha=1 / 6, beta=0.5)


@RULES.rule(activations.leaky_relu)
def _leaky_relu(g: OnnxBuilder, n: Application) -> Value:
    return g.op("LeakyRelu", n.x, alpha=n.negative_slope)


@RULES.rule(gates.prelu)
def _prelu(g: OnnxBuilder, n: Application) -> Value:
    x = n.x
    slopes = along(g, n.weight, 1, x.rank) if x.rank > 1 else reshape(g, n.weight, ())
    return g.op("PRelu", x, slopes)


@RULES.rule(activations.silu)
def _silu(g: OnnxBuilder, n: Application) -> Value:
    """In the form that runtimes fuse."""
    (x,) = n.promoted(g)
    return g.op("Mul", x, g.op("Sigmoid", x))


@RULES.rule(activations.gelu, activations.gelu_ext)
def _gelu(g: OnnxBuilder, n: Application) -> Value:
    approximate = n.options.get("approximate", Approximation.TANH)
    return g.op("Gelu", *n.promoted(g), approximate=approximate.name.lower())


@RULES.rule(activations.softmax, activations.log_softmax)
def _softmax(g: OnnxBuilder, n: Application) -> Value:
    axes = axes_of(n.axis, n.x.rank)
    if len(axes) != 1:
        raise NoOnnxFormError("ONNX normalises along exactly one axis")
    name = "Softmax" if n.definition is activations.softmax else "LogSoftmax"
    return g.op(name, n.x, axis=axes[0])
