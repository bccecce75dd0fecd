"""Reading and writing the elements that another tensor points at."""

from .....evaluator.primitives import gathering, scattering
from .....evaluator.primitives.common.shapes import axis_of
from .....evaluator.primitives.scattering import Reduce
from .....evaluator.values import BOOL, INT64
from ..application import Application, Rules
from ..builder import OnnxBuilder
from ..graph import NoOnnxFormError, Value
from ..shapes import (
    as_indices,
    combined,
    filled,
    known,
    reshape,
    shape_vector,
    sizes_of,
    sliced,
    vector,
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
    scattering.tensor_scatter_add: "add",
    scattering.tensor_scatter_mul: "mul",
    scattering.tensor_scatter_max: "max",
    scattering.tensor_scatter_min: "min",
}
_SINCE = {"add": 16, "mul": 16, "max": 18, "min": 18}


def _scattered(
    g: OnnxBuilder, x: Value, picks: Value, updates: Value, axis: int, how: str | None
) -> Value:
    """`ScatterElements`, whose maximum and minimum need not keep a NaN."""
    if how is not None:
        g.require(_SINCE[how], f"scattering with {how}")
    updates = g.cast(updates, x.dtype)
    result = g.op("ScatterElements", x, picks, updates, axis=axis, reduction=how)
    if how not in ("max", "min") or not x.is_float:
        return result
    nans = _scattered(g, is_nan(g, x), picks, is_nan(g, updates), axis, "max")
    return nan_where(g, nans, result)


@RULES.rule(scattering.tensor_scatter_update)
def _update_points(g: OnnxBuilder, n: Application) -> Value:
    return g.op("ScatterND", n.x, _points(g, n.points), g.cast(n.updates, n.x.dtype))


@RULES.rule(*_AT_POINTS)
def _combine_at_points(g: OnnxBuilder, n: Application) -> Value:
    """On the rows of a matrix: `ScatterND`'s threads lose updates to the same point."""
    points, sizes = _points(g, n.points), sizes_of(g, n.x)
    depth, count = points.sizes[-1], combined(g, "Mul", *sizes_of(g, points)[:-1])
    height, width = (combined(g, "Mul", *s) for s in (sizes[:depth], sizes[depth:]))
    rows = reshape(g, points, (count, depth))
    if depth > 1:
        wrapped = g.op("Add", rows, vector(g, sizes[:depth]))
        rows = g.op("Where", g.op("Less", rows, 0), wrapped, rows)
        steps = [combined(g, "Mul", *sizes[i + 1 : depth]) for i in range(depth)]
        rows = g.op("ReduceSum", g.op("Mul", rows, vector(g, steps)), [1])
    picks = rows if width == 1 else g.op("Expand", rows, vector(g, (count, width)))
    x, updates = reshape(g, n.x, (height, width)), reshape(g, n.updates, (count, width))
    return reshape(
        g, _scattered(g, x, picks, updates, 0, _AT_POINTS[n.definition]), sizes
    )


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
    how = reductions.get(n.options.get("reduce", Reduce.ADD))
    return _scattered(g, n.x, picks, source, axis, how)
