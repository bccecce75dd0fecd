"""Sums, means, extremes and running totals along axes."""

from collections.abc import Sequence

from .....evaluator.primitives import reductions
from .....evaluator.primitives.common.shapes import axes_of, axis_of
from .....evaluator.values import BOOL, INT64
from ..application import Application, Rules
from ..builder import OnnxBuilder
from ..graph import NoOnnxFormError, Value
from ..shapes import shaped, sliced, squeeze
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
    if x.shape is None and x.is_float and not n.axis:
        return g.op(name, x, keepdims=n.keep_dims)
    axes = axes_of(n.axis, x.rank)
    if name == "ReduceProd" and not x.is_float:
        return _integer_product(g, x, axes, n.keep_dims)
    if name == "ReduceSum" and not x.is_float:
        is_widened = not n.x.is_float and x.dtype.itemsize > n.x.dtype.itemsize
        return _integer_sum(g, n.x if is_widened else x, axes, n.keep_dims)
    return reduced(g, name, x, axes, keep=n.keep_dims)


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
    x, axis = widened(g, n.x), axis_of(n.axis, n.x.rank)
    if n.exclusive and _length(x, axis):
        x = _shifted(g, x, axis, -1 if n.reverse else 1)
    return _running_products(g, x, axis, -1 if n.reverse else 1)


def _length(x: Value, axis: int) -> int:
    if not x.rank or x.sizes[axis] < 0:
        raise NoOnnxFormError("the length of its axis is not known")
    return x.sizes[axis]


def _shifted(g: OnnxBuilder, x: Value, axis: int, distance: int) -> Value:
    """Moves the elements along `axis`, and lets in ones."""
    pads = [0] * (2 * x.rank)
    pads[axis if distance > 0 else axis + x.rank] = abs(distance)
    kept = slice(-distance) if distance > 0 else slice(-distance, None)
    return shaped(g.op("Pad", sliced(g, x, {axis: kept}), pads, 1), x.shape)


def _running_products(g: OnnxBuilder, x: Value, axis: int, direction: int) -> Value:
    """Each step doubles the number of factors that an element has taken in."""
    for step in range(max(_length(x, axis) - 1, 0).bit_length()):
        x = shaped(g.op("Mul", x, _shifted(g, x, axis, direction << step)), x.shape)
    return x


def _integer_product(
    g: OnnxBuilder, x: Value, axes: Sequence[int], keep: bool
) -> Value:
    """onnxruntime's goes through a Float64, and does not wrap around."""
    if any(_length(x, axis) == 0 for axis in axes):
        return reduced(g, "ReduceProd", x, axes, keep=keep)
    for axis in axes:
        x = sliced(g, _running_products(g, x, axis, -1), {axis: slice(1)})
    return x if keep else squeeze(g, x, axes)


def _integer_sum(g: OnnxBuilder, x: Value, axes: Sequence[int], keep: bool) -> Value:
    """onnxruntime's goes through a Float64, so an Int64 is summed by its halves."""

    def total(part: Value) -> Value:
        return reduced(g, "ReduceSum", part, axes, keep=keep)

    wide, half = g.cast(x, INT64), 1 << 32
    if x.dtype.itemsize < 8:
        return total(wide)
    low = g.op("Sub", wide, g.op("Mul", high := g.op("Div", wide, half), half))
    return g.op("Add", g.op("Mul", total(high), half), total(low))
