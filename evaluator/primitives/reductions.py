"""Sums, means, extremes, norms and running totals along axes."""

from collections.abc import Callable
from typing import Any, TypeAlias, Unpack

import numpy as np

from ..abstract import Abstract, AbstractTensor, AbstractTuple, Shape
from ..values import BOOL, INT64, Array, DType
from .common.numbers import (
    array,
    floating,
    is_integral,
    widen,
)
from .common.shapes import (
    along_axis,
    axes_of,
    axis_of,
    count,
    derive,
    retyped,
    tensor,
    tensor_or_scalar,
)
from .definition import Facts, PrimitiveDef, primitive
from .options import (
    ElementType,
    Ints,
    Number,
    ints,
)

_Reducer: TypeAlias = Callable[[Array, tuple[int, ...]], Any]
_Typing: TypeAlias = Callable[[DType], DType]


def _reduced_shape(shape: Shape, axis: int | Shape | None, keep_dims: bool) -> Shape:
    axes = axes_of(axis, len(shape))
    sizes = enumerate(shape)
    return tuple(1 if i in axes else n for i, n in sizes if keep_dims or i not in axes)


def reduced(
    x: Abstract, axis: int | Shape | None, keep_dims: bool, dtype: DType | None = None
) -> AbstractTensor:
    x = tensor_or_scalar(x)
    if not ints(axis) and not keep_dims:
        return AbstractTensor(x.dtype if dtype is None else dtype, ())

    def shape_of(shape: Shape) -> Shape:
        return _reduced_shape(shape, axis, keep_dims)

    return derive(shape_of, x, dtype=dtype)


def _reduce(
    reducer: _Reducer, x: Array, axis: Ints, keep_dims: bool, dtype: DType
) -> Array:
    result = np.asarray(reducer(widen(x), axes_of(axis, x.ndim)))
    shape = _reduced_shape(x.shape, axis, keep_dims)
    return result.astype(dtype, copy=False).reshape(shape)


def _mean(x: Array, axes: tuple[int, ...]) -> Array:
    return x.sum(axes) / count([x.shape[axis] for axis in axes])


def _log_sum_exp(x: Array, axes: tuple[int, ...]) -> Array:
    peak = np.nan_to_num(x.max(axes, keepdims=True), posinf=0, neginf=0)
    return np.log(np.exp(x - peak).sum(axes, keepdims=True)) + peak


def _same(dtype: DType) -> DType:
    return dtype


def _accumulated(dtype: DType) -> DType:
    return INT64 if is_integral(dtype) else dtype


def _boolean(_: DType) -> DType:
    return BOOL


def _reduction(
    name: str, reducer: _Reducer, typing: _Typing = _same, **facts: Unpack[Facts]
) -> PrimitiveDef:
    """Naming no axis reduces them all."""

    def kernel(x: Any, /, axis: Ints = (), keep_dims: bool = False) -> Array:
        return _reduce(reducer, array(x), axis, keep_dims, typing(array(x).dtype))

    def rule(x: Abstract, *, axis: Shape, keep_dims: bool) -> Abstract:
        return reduced(x, axis, keep_dims, typing(tensor_or_scalar(x).dtype))

    own: Facts = {"infer": rule, "inputs": 2}
    return PrimitiveDef(name, kernel, **(own | facts))


reduce_prod = _reduction("ReduceProd", np.prod)
reduce_mean = _reduction("ReduceMean", _mean)
reduce_max = _reduction("ReduceMax", np.max, aliases=["Max"])
reduce_min = _reduction("ReduceMin", np.min, aliases=["Min"])
reduce_all = _reduction("ReduceAll", np.all, _boolean)
reduce_any = _reduction("ReduceAny", np.any, _boolean, aliases=["Any", "AnyExt"])
log_sum_exp = _reduction("LogSumExp", _log_sum_exp, floating)


def _reduction_ext(name: str, reducer: _Reducer, typing: _Typing) -> PrimitiveDef:
    """The `mint` form, which casts its operand to `dtype` first."""

    def kernel(
        x: Any,
        /,
        axis: Ints = (),
        keep_dims: bool = False,
        dtype: ElementType | None = None,
    ) -> Array:
        x = array(x) if dtype is None else array(x).astype(dtype)
        return _reduce(reducer, x, axis, keep_dims, dtype or typing(x.dtype))

    def rule(
        x: Abstract, *, axis: Shape, keep_dims: bool, dtype: DType | None
    ) -> Abstract:
        return reduced(x, axis, keep_dims, dtype or typing(tensor_or_scalar(x).dtype))

    return PrimitiveDef(name, kernel, infer=rule)


sum_ext = _reduction_ext("SumExt", np.sum, _accumulated)
nansum = _reduction_ext("Nansum", np.nansum, _accumulated)
prod_ext = _reduction_ext("ProdExt", np.prod, _accumulated)
mean_ext = _reduction_ext("MeanExt", _mean, _same)


def _count_rule(x: Abstract, *, axis: Shape) -> Abstract:
    return reduced(x, axis, False, INT64)


@primitive("CountNonZero", infer=_count_rule)
def count_non_zero(x: Array, /, axis: Ints = ()) -> Array:
    return _reduce(np.sum, x != 0, axis, False, INT64)


def _total_rule(x: Abstract) -> Abstract:
    return reduced(x, (), False)


@primitive("L2Loss", infer=_total_rule, prim_func=False, white_listed=True)
def l2_loss(x: Array, /) -> Array:
    return np.asarray(np.square(widen(x)).sum() / 2, x.dtype)


def _sum_rule(x: Abstract, *, axis: Ints, keep_dims: bool, skip_mode: bool) -> Abstract:
    return x if skip_mode and not axis else reduced(x, axis, keep_dims)


@primitive("ReduceSum", infer=_sum_rule, inputs=2)
def reduce_sum(
    x: Any, /, axis: Ints = (), keep_dims: bool = False, skip_mode: bool = False
) -> Array:
    """With `skip_mode`, naming no axis sums nothing, where it would sum everything."""
    if skip_mode and not axis:
        return x
    return _reduce(np.sum, array(x), axis, keep_dims, array(x).dtype)


def _plain_rule(x: Abstract, *, axis: Ints, keep_dims: bool) -> Abstract:
    return reduced(x, axis, keep_dims)


def _pair_rule(x: Abstract, *, axis: Ints, keep_dims: bool) -> Abstract:
    return AbstractTuple((reduced(x, axis, keep_dims),) * 2)


def _spread(
    x: Array,
    measure: Callable[[Array], Array],
    axis: Shape,
    correction: int,
    keep_dims: bool,
) -> tuple[Array, Array]:
    """A function of the variance, and the mean."""

    def reducer(x: Array, axes: tuple[int, ...]) -> Array:
        centre = np.expand_dims(_mean(x, axes), axes)
        freedom = count([x.shape[axis] for axis in axes]) - correction
        return measure(np.square(x - centre).sum(axes) / max(freedom, 0))

    spread = _reduce(reducer, x, axis, keep_dims, x.dtype)
    return spread, _reduce(_mean, x, axis, keep_dims, x.dtype)


def _statistic(
    name: str, measure: Callable[[Array], Array], mean: bool
) -> PrimitiveDef:
    def kernel(
        x: Array, /, axis: Ints = (), correction: int = 1, keep_dims: bool = False
    ) -> Array | tuple[Array, Array]:
        both = _spread(x, measure, axis, correction, keep_dims)
        return both if mean else both[0]

    return PrimitiveDef(name, kernel, infer=_pair_rule if mean else _plain_rule)


var = _statistic("Var", np.asarray, mean=False)
var_mean = _statistic("VarMean", np.asarray, mean=True)
std = _statistic("Std", np.sqrt, mean=False)
std_mean = _statistic("StdMean", np.sqrt, mean=True)


@primitive("ReduceStd", infer=_pair_rule)
def reduce_std(
    x: Array, /, axis: Ints = (), unbiased: bool = True, keep_dims: bool = False
) -> tuple[Array, Array]:
    return _spread(x, np.sqrt, axis, unbiased, keep_dims)


def _norm(x: Array, p: float, axis: Ints, keep_dims: bool) -> Array:
    def reducer(x: Array, axes: tuple[int, ...]) -> Array:
        size = np.abs(x)
        if np.isinf(p):
            return size.max(axes) if p > 0 else size.min(axes)
        return (size**p).sum(axes) ** (1 / p) if p else (size != 0).sum(axes)

    return _reduce(reducer, x, axis, keep_dims, x.dtype)


@primitive(
    "LpNorm",
    infer=_plain_rule,
    aliases=["LpNormV2"],
    prim_func=False,
    white_listed=["LpNorm"],
)
def lp_norm(
    x: Array,
    /,
    p: Number = 2,
    axis: Ints = (),
    keep_dims: bool = False,
    epsilon: float = 1e-12,
) -> Array:
    return np.maximum(_norm(x, p, axis, keep_dims), np.asarray(epsilon, x.dtype))


def _norm_rule(
    x: Abstract, *, axis: Ints, keep_dims: bool, dtype: ElementType | None
) -> Abstract:
    return reduced(x, axis, keep_dims, dtype or tensor(x).dtype)


@primitive("LinalgVectorNorm", infer=_norm_rule, aliases=["Norm"])
def linalg_vector_norm(
    x: Array,
    /,
    p: Number = 2,
    axis: Ints = (),
    keep_dims: bool = False,
    dtype: ElementType | None = None,
) -> Array:
    return _norm(x.astype(dtype or x.dtype), p, axis, keep_dims)


def _running(name: str, operation: np.ufunc) -> PrimitiveDef:
    def kernel(
        x: Array, /, axis: int, exclusive: bool = False, reverse: bool = False
    ) -> Array:
        axis, step = axis_of(axis, x.ndim), -1 if reverse else 1
        rows = np.moveaxis(np.atleast_1d(widen(x)), axis, 0)[::step]
        if exclusive:
            rows = np.concatenate(
                [np.full_like(rows[:1], operation.identity), rows[:-1]]
            )
        result = np.moveaxis(operation.accumulate(rows)[::step], 0, axis)
        return result.astype(x.dtype).reshape(x.shape)

    return PrimitiveDef(name, kernel, infer=along_axis, inputs=2)


cum_sum = _running("CumSum", np.add)
cum_prod = _running("CumProd", np.multiply)


def _cumsum_rule(x: Abstract, *, axis: int, dtype: ElementType | None) -> Abstract:
    x = along_axis(x, axis=axis)
    return retyped(x, dtype or _accumulated(x.dtype))


@primitive("CumsumExt", infer=_cumsum_rule)
def cumsum_ext(x: Array, /, axis: int, dtype: ElementType | None = None) -> Array:
    target = dtype or _accumulated(x.dtype)
    result = np.cumsum(widen(x.astype(target)), axis_of(axis, x.ndim))
    return result.astype(target).reshape(x.shape)
