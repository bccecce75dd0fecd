"""Sorting, and the places of extremes. NaN counts as the extreme, and sorts last."""

import numpy as np

from .....evaluator.primitives import ordering
from .....evaluator.primitives.common.shapes import axis_of
from .....evaluator.values import INT64
from ..application import Application, Rules
from ..builder import OnnxBuilder
from ..graph import NoOnnxFormError, Value
from ..shapes import Size, reshape, shape_vector, size_of, vector
from .arithmetic import is_nan
from .reductions import extreme, reduced

RULES = Rules()

_FINDERS = {
    **dict.fromkeys((ordering.argmax, ordering.arg_max_ext), "Max"),
    **dict.fromkeys((ordering.argmin, ordering.arg_min_ext), "Min"),
}
_WITH_VALUES = {
    **dict.fromkeys((ordering.arg_max_with_value, ordering.max_dim), "Max"),
    **dict.fromkeys((ordering.arg_min_with_value, ordering.min_dim), "Min"),
}


def _place(g: OnnxBuilder, which: str, x: Value, axis: int, *, keep: bool) -> Value:
    if not x.rank:
        return g.constant(0, INT64)
    axis = axis_of(axis, x.rank)
    place = g.op(f"Arg{which}", x, axis=axis, keepdims=keep)
    if not x.is_float:
        return place
    nans = is_nan(g, x)
    first_nan = g.op("ArgMax", nans, axis=axis, keepdims=keep)
    return g.op(
        "Where", reduced(g, "ReduceMax", nans, [axis], keep=keep), first_nan, place
    )


@RULES.rule(*_FINDERS)
def _find(g: OnnxBuilder, n: Application) -> Value:
    which = _FINDERS[n.definition]
    if n.axis is None:
        return _place(g, which, reshape(g, n.x, (-1,)), 0, keep=False)
    return _place(g, which, n.x, n.axis, keep=n.options.get("keep_dims", False))


@RULES.rule(*_WITH_VALUES)
def _find_with_value(g: OnnxBuilder, n: Application) -> tuple[Value, Value]:
    x, which = n.x, _WITH_VALUES[n.definition]
    place = _place(g, which, x, n.axis, keep=n.keep_dims)
    axes = [axis_of(n.axis, x.rank)] if x.rank else []
    value = extreme(g, f"Reduce{which}", x, axes, keep=n.keep_dims)
    is_value_first = n.definition in (ordering.max_dim, ordering.min_dim)
    return (value, place) if is_value_first else (place, value)


def _top(
    g: OnnxBuilder, x: Value, count: Size | None, axis: int, *, largest: bool
) -> tuple[Value, Value]:
    """The first `count` in order, or all. Equal elements keep their order."""
    if not x.rank:
        raise NoOnnxFormError("ONNX does not sort a tensor of rank 0")
    axis = axis_of(axis, x.rank)
    length = size_of(g, x, axis)

    def top(keys: Value, count: Size | None) -> list[Value]:
        k = vector(g, [length if count is None else count])
        return g.results("TopK", [None, INT64], keys, k, axis=axis, largest=largest)

    if not x.is_float:
        values, order = top(x, count)
        return values, order
    nans = is_nan(g, x)
    order = top(g.op("Where", nans, np.inf, x), None)[1]
    by_nan = top(g.op("GatherElements", nans, order, axis=axis), count)[1]
    order = g.op("GatherElements", order, by_nan, axis=axis)
    return g.op("GatherElements", x, order, axis=axis), order


@RULES.rule(ordering.sort, ordering.sort_ext)
def _sort(g: OnnxBuilder, n: Application) -> tuple[Value, Value]:
    return _top(g, n.x, None, n.axis, largest=n.descending)


@RULES.rule(ordering.arg_sort)
def _arg_sort(g: OnnxBuilder, n: Application) -> Value:
    return _top(g, n.x, None, n.axis, largest=n.descending)[1]


@RULES.rule(ordering.top_k, ordering.topk_ext)
def _top_k(g: OnnxBuilder, n: Application) -> tuple[Value, Value]:
    axis, largest = n.options.get("axis", -1), n.options.get("largest", True)
    return _top(g, n.x, n.k, axis, largest=largest)


@RULES.rule(ordering.unique)
def _unique(g: OnnxBuilder, n: Application) -> tuple[Value, Value]:
    x = n.x
    values, _, places = g.results("Unique", [None, INT64, INT64], x, sorted=0)
    return values, reshape(g, places, shape_vector(g, x))
