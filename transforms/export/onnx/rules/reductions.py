"""Sums, means, extremes and running totals along axes."""

from collections.abc import Sequence

from .....evaluator.primitives import reductions
from .....evaluator.primitives.common.shapes import axes_of, axis_of
from .....evaluator.values import BOOL
from ..application import Application, Rules
from ..builder import OnnxBuilder
from ..graph import NoOnnxFormError, Value
from ..shapes import shaped, sliced
from .arithmetic import is_nan, nan_where, widened

RULES = Rules()

_OPERATORS = {
    reductions.reduce_sum: "ReduceSum",
    reductions.sum_ext: "ReduceSum",
    reductions.reduce_prod: "ReduceProd",
    reductions.prod_ext: "ReduceProd",
    reductions.reduce_mean: "ReduceMean",
    reductions.mean_ext: "ReduceMean",
}


def reduced(
    g: OnnxBuilder, name: str, x: Value, axes: Sequence[int], *, keep: bool
) -> Value:
    """Over no axes it is `x`, where ONNX would take that for all of them."""
    if not axes:
        return x
    if g.opset >= 18 or name == "ReduceSum":
        return g.op(name, x, list(axes), keepdims=keep)
    return g.op(name, x, axes=list(axes), keepdims=keep)


def extreme(
    g: OnnxBuilder, name: str, x: Value, axes: Sequence[int], *, keep: bool
) -> Value:
    """`ReduceMax` or `ReduceMin`, but NaN for any NaN, which ONNX leaves open."""
    result = reduced(g, name, x, axes, keep=keep)
    if not x.is_float or not axes:
        return result
    return nan_where(g, reduced(g, "ReduceMax", is_nan(g, x), axes, keep=keep), result)


@RULES.rule(*_OPERATORS)
def _reduction(g: OnnxBuilder, n: Application) -> Value:
    if n.options.get("skip_mode") and not n.axis:
        return n.x
    x, name = g.cast(n.x, n.result.dtype), _OPERATORS[n.definition]
    if x.shape is None and not n.axis:
        return g.op(name, x, keepdims=n.keep_dims)
    return reduced(g, name, x, axes_of(n.axis, x.rank), keep=n.keep_dims)


@RULES.rule(reductions.reduce_max, reductions.reduce_min)
def _extreme(g: OnnxBuilder, n: Application) -> Value:
    name = "ReduceMax" if n.definition is reductions.reduce_max else "ReduceMin"
    return extreme(g, name, n.x, axes_of(n.axis, n.x.rank), keep=n.keep_dims)


@RULES.rule(reductions.reduce_any, reductions.reduce_all)
def _quantifier(g: OnnxBuilder, n: Application) -> Value:
    name = "ReduceMax" if n.definition is reductions.reduce_any else "ReduceMin"
    x = g.cast(n.x, BOOL)
    return reduced(g, name, x, axes_of(n.axis, x.rank), keep=n.keep_dims)


@RULES.rule(reductions.cum_sum, reductions.cumsum_ext)
def _running_sum(g: OnnxBuilder, n: Application) -> Value:
    x = widened(g, g.cast(n.x, n.result.dtype))
    if not x.rank:
        return g.constant(0, x.dtype) if n.options.get("exclusive") else x
    flags = {flag: n.options.get(flag) or None for flag in ("exclusive", "reverse")}
    return g.op("CumSum", x, axis_of(n.axis, x.rank), **flags)


@RULES.rule(reductions.cum_prod)
def _running_product(g: OnnxBuilder, n: Application) -> Value:
    """Each step doubles the number of factors that an element has taken in."""
    x, shape = widened(g, n.x), n.x.sizes
    axis = axis_of(n.axis, x.rank)
    if not shape or shape[axis] < 0:
        raise NoOnnxFormError("the length of its axis is not known")

    def shifted(x: Value, distance: int) -> Value:
        pads = [0] * (2 * len(shape))
        pads[axis + len(shape) * n.reverse] = distance
        kept = slice(distance, None) if n.reverse else slice(-distance)
        return g.op("Pad", sliced(g, shaped(x, shape), {axis: kept}), pads, 1)

    x = shifted(x, 1) if n.exclusive and shape[axis] else x
    for step in range(max(shape[axis] - 1, 0).bit_length()):
        x = g.op("Mul", x, shifted(x, 1 << step))
    return x
