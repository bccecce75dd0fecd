"""Reading and writing the elements that another tensor points at."""

from collections.abc import Callable

from .....evaluator.primitives import gathering, scattering
from .....evaluator.primitives.common.shapes import axis_of
from .....evaluator.primitives.scattering import Reduce
from .....evaluator.values import BOOL, INT64
from ..application import Application, Rules
from ..builder import OnnxBuilder
from ..graph import NoOnnxFormError, Value
from ..shapes import (
    as_indices,
    filled,
    known,
    reshape,
    shape_vector,
    sizes_of,
    sliced,
)
from .arithmetic import is_nan, nan_where

RULES = Rules()


def _axis(n: Application) -> int:
    (axis,) = known([n.axis], "the axis")
    return axis


@RULES.rule(gathering.gather, gathering.index_select)
def _gather(g: OnnxBuilder, n: Application) -> Value:
    if n.options.get("batch_dims"):
        raise NoOnnxFormError("ONNX's Gather has no batch axes")
    return g.op("Gather", n.x, as_indices(g, n.picks), axis=_axis(n))


@RULES.rule(gathering.gather_d)
def _gather_elements(g: OnnxBuilder, n: Application) -> Value:
    return g.op("GatherElements", n.x, as_indices(g, n.picks), axis=_axis(n))


def _points(g: OnnxBuilder, points: Value) -> Value:
    if points.sizes[-1] < 1:
        raise NoOnnxFormError("its points need a known number of coordinates, from 1")
    return g.cast(points, INT64)


@RULES.rule(gathering.gather_nd)
def _gather_nd(g: OnnxBuilder, n: Application) -> Value:
    return g.op("GatherND", n.x, _points(g, n.points))


@RULES.rule(gathering.masked_select)
def _masked_select(g: OnnxBuilder, n: Application) -> Value:
    x, mask = n.x, n.mask
    if x.shape != mask.shape or not x.is_static:
        x = g.op("Expand", x, shape_vector(g, mask))
        mask = g.op("Expand", mask, g.op("Shape", x))
    return g.op("Compress", reshape(g, x, (-1,)), reshape(g, mask, (-1,)), axis=0)


@RULES.rule(gathering.non_zero, gathering.non_zero_ext)
def _non_zero(g: OnnxBuilder, n: Application) -> Value | tuple[Value, ...]:
    if not n.x.rank:
        raise NoOnnxFormError("runtimes differ on NonZero for a tensor of rank 0")
    coordinates = g.op("NonZero", g.cast(n.x, BOOL))
    if n.definition is gathering.non_zero:
        return g.op("Transpose", coordinates, perm=[1, 0])
    return tuple(g.op("Gather", coordinates, axis) for axis in range(n.x.rank))


_AT_POINTS = {
    scattering.tensor_scatter_update: None,
    scattering.tensor_scatter_add: "add",
    scattering.tensor_scatter_mul: "mul",
    scattering.tensor_scatter_max: "max",
    scattering.tensor_scatter_min: "min",
}
_SINCE = {"add": 16, "mul": 16, "max": 18, "min": 18}


def _scattered(
    g: OnnxBuilder,
    x: Value,
    updates: Value,
    reduction: str | None,
    scatter: Callable[[Value, Value, str | None], Value],
) -> Value:
    if reduction is not None:
        g.require(_SINCE[reduction], f"scattering with {reduction}")
    updates = g.cast(updates, x.dtype)
    result = scatter(x, updates, reduction)
    if reduction not in ("max", "min") or not x.is_float:
        return result
    nans = scatter(is_nan(g, x), is_nan(g, updates), "max")
    return nan_where(g, nans, result)


@RULES.rule(*_AT_POINTS)
def _scatter_nd(g: OnnxBuilder, n: Application) -> Value:
    points = _points(g, n.points)

    def scatter(x: Value, updates: Value, reduction: str | None) -> Value:
        return g.op("ScatterND", x, points, updates, reduction=reduction)

    return _scattered(g, n.x, n.updates, _AT_POINTS[n.definition], scatter)


@RULES.rule(
    scattering.scatter, scattering.scatter_add_ext, scattering.tensor_scatter_elements
)
def _scatter_elements(g: OnnxBuilder, n: Application) -> Value:
    """The source is a number, or a tensor at least as large as the indices."""
    picks, source, axis = as_indices(g, n.picks), n.source, axis_of(_axis(n), n.x.rank)
    if not source.rank:
        source = filled(g, shape_vector(g, picks), source, n.x.dtype)
    else:
        source = sliced(g, source, dict(enumerate(map(slice, sizes_of(g, picks)))))
    reductions = {Reduce.ADD: "add", Reduce.MULTIPLY: "mul"}

    def scatter(x: Value, updates: Value, reduction: str | None) -> Value:
        return g.op(
            "ScatterElements", x, picks, updates, axis=axis, reduction=reduction
        )

    reduction = reductions.get(n.options.get("reduce", Reduce.ADD))
    return _scattered(g, n.x, source, reduction, scatter)
