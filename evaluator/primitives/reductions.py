"""Sums, means, extremes, norms and running totals along axes."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from ..abstract import Abstract, AbstractTensor, AbstractTuple, Shape
from ..values import BOOL, INT64, Array, DType, to_dtype
from .common.numbers import (
    array,
    dtype_or,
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
    ints,
    retyped,
    tensor,
    tensor_or_scalar,
)
from .definition import PrimitiveDef, primitive

_Reducer: TypeAlias = Callable[[Array, tuple[int, ...]], Any]
_Typing: TypeAlias = Callable[[DType], DType]


def _reduced_shape(shape: Shape, axis: Any, keep_dims: bool) -> Shape:
    axes = axes_of(axis, len(shape))
    sizes = enumerate(shape)
    return tuple(1 if i in axes else n for i, n in sizes if keep_dims or i not in axes)


def reduced(
    x: Abstract, axis: Any, keep_dims: bool, dtype: DType | None = None
) -> AbstractTensor:
    x = tensor_or_scalar(x)
    if not ints(axis) and not keep_dims:
        return AbstractTensor(x.dtype if dtype is None else dtype, ())

    def shape_of(shape: Shape) -> Shape:
        return _reduced_shape(shape, axis, keep_dims)

    return derive(shape_of, x, dtype=dtype)


def _reduce(
    reducer: _Reducer, x: Array, axis: Any, keep_dims: bool, dtype: DType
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


def _reduction(names: str, reducer: _Reducer, typing: _Typing = _same) -> PrimitiveDef:
    """Only the `Ext` forms are given a `dtype`, which the operand is cast to."""

    def kernel(
        x: Any, /, axis: Any = (), keep_dims: bool = False, dtype: Any = None
    ) -> Array:
        x = array(x) if dtype is None else array(x).astype(to_dtype(dtype))
        return _reduce(reducer, x, axis, keep_dims, dtype_or(dtype, typing(x.dtype)))

    def rule(x: Abstract, *, axis: Any, keep_dims: bool, dtype: Any) -> Abstract:
        own = typing(tensor_or_scalar(x).dtype)
        return reduced(x, axis, keep_dims, dtype_or(dtype, own))

    name, *aliases = names.split()
    return PrimitiveDef(name, kernel, infer=rule, aliases=aliases)


REDUCTIONS = [
    _reduction("SumExt", np.sum, _accumulated),
    _reduction("Nansum", np.nansum, _accumulated),
    _reduction("ProdExt", np.prod, _accumulated),
    _reduction("ReduceProd", np.prod),
    _reduction("ReduceMean MeanExt", _mean),
    _reduction("ReduceMax Max", np.max),
    _reduction("ReduceMin Min", np.min),
    _reduction("ReduceAll", np.all, lambda _: BOOL),
    _reduction("ReduceAny Any AnyExt", np.any, lambda _: BOOL),
    _reduction("CountNonZero", lambda x, axes: (x != 0).sum(axes), lambda _: INT64),
    _reduction("LogSumExp", _log_sum_exp, floating),
    _reduction("L2Loss", lambda x, axes: np.square(x).sum(axes) / 2),
]


def _sum_rule(x: Abstract, *, axis: Any, keep_dims: bool, skip_mode: bool) -> Abstract:
    return x if skip_mode and not ints(axis) else reduced(x, axis, keep_dims)


@primitive("ReduceSum", infer=_sum_rule)
def reduce_sum(
    x: Any, /, axis: Any = (), keep_dims: bool = False, skip_mode: bool = False
) -> Array:
    """With `skip_mode`, naming no axis sums nothing, where it would sum everything."""
    if skip_mode and not ints(axis):
        return x
    return _reduce(np.sum, array(x), axis, keep_dims, array(x).dtype)


def _plain_rule(x: Abstract, *, axis: Any, keep_dims: bool) -> Abstract:
    return reduced(x, axis, keep_dims)


def _pair_rule(x: Abstract, *, axis: Any, keep_dims: bool) -> Abstract:
    return AbstractTuple((reduced(x, axis, keep_dims),) * 2)


def _spread(name: str, measure: Callable[[Array], Array], mean: bool) -> PrimitiveDef:
    def kernel(
        x: Array, /, axis: Any = (), correction: Any = 1, keep_dims: bool = False
    ) -> Array | tuple[Array, Array]:
        def reducer(x: Array, axes: tuple[int, ...]) -> Array:
            centre = np.expand_dims(_mean(x, axes), axes)
            freedom = count([x.shape[axis] for axis in axes]) - int(correction)
            return measure(np.square(x - centre).sum(axes) / max(freedom, 0))

        spread = _reduce(reducer, x, axis, keep_dims, x.dtype)
        return (spread, _reduce(_mean, x, axis, keep_dims, x.dtype)) if mean else spread

    rule = _pair_rule if mean else _plain_rule
    return PrimitiveDef(name, kernel, infer=rule, attributes={"correction": "unbiased"})


SPREADS = [
    _spread("Var", np.asarray, mean=False),
    _spread("VarMean", np.asarray, mean=True),
    _spread("Std", np.sqrt, mean=False),
    _spread("StdMean", np.sqrt, mean=True),
    _spread("ReduceStd", np.sqrt, mean=True),
]


def _norm(x: Array, p: float, axis: Any, keep_dims: bool) -> Array:
    def reducer(x: Array, axes: tuple[int, ...]) -> Array:
        size = np.abs(x)
        if np.isinf(p):
            return size.max(axes) if p > 0 else size.min(axes)
        return (size**p).sum(axes) ** (1 / p) if p else (size != 0).sum(axes)

    return _reduce(reducer, x, axis, keep_dims, x.dtype)


@primitive("LpNorm", infer=_plain_rule, aliases=["LpNormV2"])
def lp_norm(
    x: Array, /, p: Any = 2, axis: Any = (), keep_dims: Any = 0, epsilon: Any = 1e-12
) -> Array:
    return np.maximum(_norm(x, p, axis, keep_dims), np.asarray(epsilon, x.dtype))


def _norm_rule(x: Abstract, *, axis: Any, keep_dims: bool, dtype: Any) -> Abstract:
    return reduced(x, axis, keep_dims, dtype_or(dtype, tensor(x).dtype))


@primitive("LinalgVectorNorm", infer=_norm_rule, aliases=["Norm"])
def vector_norm(
    x: Array, /, p: Any = 2, axis: Any = (), keep_dims: Any = False, dtype: Any = None
) -> Array:
    return _norm(x.astype(dtype_or(dtype, x.dtype)), p, axis, keep_dims)


def _running(name: str, operation: np.ufunc) -> PrimitiveDef:
    def kernel(
        x: Array, /, axis: Any, exclusive: bool = False, reverse: bool = False
    ) -> Array:
        axis, step = axis_of(axis, x.ndim), -1 if reverse else 1
        rows = np.moveaxis(np.atleast_1d(widen(x)), axis, 0)[::step]
        if exclusive:
            rows = np.concatenate(
                [np.full_like(rows[:1], operation.identity), rows[:-1]]
            )
        result = np.moveaxis(operation.accumulate(rows)[::step], 0, axis)
        return result.astype(x.dtype).reshape(x.shape)

    return PrimitiveDef(name, kernel, infer=along_axis)


RUNNING = [_running("CumSum", np.add), _running("CumProd", np.multiply)]


def _cumsum_rule(x: Abstract, *, axis: Any, dtype: Any) -> Abstract:
    x = along_axis(x, axis=axis)
    return retyped(x, dtype_or(dtype, _accumulated(x.dtype)))


@primitive("CumsumExt", infer=_cumsum_rule)
def cumsum(x: Array, /, axis: Any, dtype: Any = None) -> Array:
    target = dtype_or(dtype, _accumulated(x.dtype))
    result = np.cumsum(widen(x.astype(target)), axis_of(axis, x.ndim))
    return result.astype(target).reshape(x.shape)
