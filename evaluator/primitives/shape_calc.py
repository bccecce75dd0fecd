"""`ShapeCalc`: the arithmetic on shapes that a gradient leaves until it runs.

Its attribute `functor` names a function inside MindSpore, and holds one setting for it.
Each function takes shapes, or integers such as axes, and gives one or more shapes.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import accumulate, dropwhile
from math import prod
from typing import Annotated, Any, TypeAlias, cast

import numpy as np

from ..abstract import Abstract, Shape
from ..errors import NotConstantError, UnsupportedOptionError
from ..values import Keyword
from .common.shapes import axes_of, axis_of, with_rank
from .definition import primitive
from .options import Codec, Ints, ints

_Shapes: TypeAlias = Sequence[Iterable[int]]


def _kept(shape: Shape, axes: Shape) -> Shape:
    return tuple(1 if axis in axes else size for axis, size in enumerate(shape))


def _reduction(skip_mode: bool, shape: Shape, axes: Shape) -> _Shapes:
    """The result's shape with the axes kept, and the tiling that undoes that."""
    axes = () if skip_mode and not axes else axes_of(axes, len(shape))
    tiling = (size if axis in axes else 1 for axis, size in enumerate(shape))
    return _kept(shape, axes), tiling


def _product(shape: Shape, axes: Shape) -> _Shapes:
    """Also the matrix with the reduced axes for rows, and the orders there and back."""
    axes = axes_of(axes, len(shape))
    others = [axis for axis in range(len(shape)) if axis not in axes]
    matrix = [prod(shape[axis] for axis in group) for group in (axes, others)]
    order = (*axes, *others)
    return *_reduction(False, shape, axes), matrix, order, np.argsort(order)


def _broadcast_axes(ignored: int, *shapes: Shape) -> _Shapes:
    """The axes over which each operand was broadcast, other than the last few."""
    rank = max(map(len, shapes))
    full = [with_rank(shape, rank)[: max(rank - ignored, 0)] for shape in shapes]
    differ = [len(set(sizes)) > 1 for sizes in zip(*full, strict=True)]
    return [np.flatnonzero(np.equal(shape, 1) & differ) for shape in full]


def _concat_offsets(*operands: Shape) -> _Shapes:
    *shapes, (axis,) = operands
    axis, rank = axis_of(axis, len(shapes[0])), len(shapes[0])
    starts = accumulate((shape[axis] for shape in shapes[:-1]), initial=0)
    return [[start * (i == axis) for i in range(rank)] for start in starts]


def _tiling(shape: Shape, multiples: Shape) -> _Shapes:
    """The result with each axis split into copy and place, and the copies' axes."""
    rank = max(len(shape), len(multiples))
    pairs = zip(with_rank(multiples, rank), with_rank(shape, rank), strict=True)
    return sum(pairs, ()), range(0, 2 * rank, 2)


def _as_matrix(shape: Shape) -> Shape:
    return prod(shape[:-1]), shape[-1]


def _dense(x: Shape, weight: Shape, bias: Shape, dy: Shape) -> _Shapes:
    rows = (prod(dy), 1) if len(weight) == 1 else _as_matrix(dy)
    return _as_matrix(x), _as_matrix(weight), rows, (0,) if bias else (), x, weight


def _swapped(shape: Sequence[int]) -> Shape:
    return (*shape[:-2], *reversed(shape[-2:]))


def _without_leading_ones(shape: Shape) -> Shape:
    if len(shape) <= 2:
        return shape
    return tuple(dropwhile(lambda size: size == 1, shape))


def _matrix_product(x: Shape, y: Shape, dy: Shape) -> _Shapes:
    """Shapes that make both gradients of a product plain products too.

    They are `y` as a matrix, `x` and the transposed `y` as they are multiplied, `dy` as
    it is for each gradient, and the order of its axes for the first.
    """
    x, y, order = _without_leading_ones(x), _without_leading_ones(y), [*range(len(dy))]
    if len(y) == 1:
        y, dy = (*y, 1), (*dy, 1)
    if len(x) == 1:
        x, dy = (1, *x), (*dy[:-1], 1, dy[-1])
    if len(x) == 2 and len(y) > 2:
        order.insert(0, order.pop(-2))
        return y, x, _as_matrix(_swapped(y)), (dy[-2], prod(dy) // dy[-2]), dy, order
    if len(y) == 2 and len(x) > 2:
        return y, _as_matrix(x), _swapped(y), dy, _as_matrix(dy), order
    return y, x, _swapped(y), dy, dy, order


def _matrix_batches(x: Shape, y: Shape, dx: Shape, dy: Shape) -> _Shapes:
    return ((), ()) if min(len(dx), len(dy)) <= 2 else _broadcast_axes(2, x, y)


def _gather_orders(
    x: Shape, dy: Shape, indices: Shape, axis: Shape, batch_dims: Shape
) -> _Shapes:
    """The order that brings the gathered axes of `dy` first, and the one back."""
    at, (batch,) = axis_of(axis, len(x)), batch_dims
    end = at + len(indices) - batch
    there = (*range(batch), *range(at, end), *range(batch, at), *range(end, len(dy)))
    back = (*range(batch), *range(batch + 1, at + 1), batch, *range(at + 1, len(x)))
    return there, back


def _rows(shape: Shape) -> _Shapes:
    return [(-1, shape[-1])]


def _flat_rows(x: Shape, rows: Shape) -> _Shapes:
    """The size of `x`, and the end and the step of the offsets of its rows."""
    return [prod(x)], [rows[0] * x[-1]], [x[-1]]


def _sorted_axis(axis: int, shape: Shape) -> _Shapes:
    """Its length, and twice the order that exchanges it with the last axis."""
    order = list(range(len(shape)))
    order[axis], order[-1] = order[-1], order[axis]
    return [shape[axis]], order, order


def _sorted_rows(places: Shape, x: Shape) -> _Shapes:
    return x, (-1, places[-1]), [x[-1]], [prod(x)], [prod(places[:-1]) * x[-1]]


def _length(shape: Shape, axis: Shape) -> _Shapes:
    return [[shape[axis_of(axis, len(shape))]]]


def _size(shape: Shape) -> _Shapes:
    return [[prod(shape)]]


def _mask_shape(x: Shape, mask: Shape) -> _Shapes:
    """The mask's, made to broadcast along the leading axes of `x`."""
    return [mask + (1,) * (len(x) - len(mask))]


def _transposition(shape: Shape) -> _Shapes:
    return [_swapped(range(len(shape)))]


_WITH_SETTING: dict[str, Callable[..., _Shapes]] = {
    "ReduceShape": _reduction,
    "Sort_1": _sorted_axis,
    "BroadcastGradientArgs": _broadcast_axes,
}
_PURE: dict[str, Callable[..., _Shapes]] = {
    "g_calc_num_segment": _length,
    "g_concat": _concat_offsets,
    "g_dense_shapecalc0": _dense,
    "g_dyn_size": _size,
    "g_gather_drop_negative": _mask_shape,
    "g_matmul_ext_bprop_bc_shapecalc": _matrix_batches,
    "g_matmul_ext_bprop_shapecalc": _matrix_product,
    "g_matmul_ext_transpose_perm_shapecalc": _transposition,
    "g_perms": _gather_orders,
    "g_prod_ext": _product,
    "g_reduce_prod": _product,
    "g_select_broadcast": partial(_broadcast_axes, 0),
    "g_sort_2": _sorted_rows,
    "g_topk_1": _rows,
    "g_topk_2": _flat_rows,
    "g_tile": _tiling,
}


def _function(functor: Any) -> Callable[..., _Shapes]:
    if callable(functor):
        return cast(Callable[..., _Shapes], functor)
    if not isinstance(functor, Keyword):
        raise UnsupportedOptionError("only a .mindir file holds all of it")
    name = functor.key.removeprefix("ShapeCalc_")
    if name in _WITH_SETTING:
        return partial(_WITH_SETTING[name], functor.value)
    if name not in _PURE:
        raise UnsupportedOptionError(f"there is no kernel for {functor.key}")
    return _PURE[name]


Functor: TypeAlias = Annotated[Callable[..., _Shapes], Codec(_function)]


def _rule(*_: Abstract) -> Abstract:
    """Even the number of results depends on the function, so the node's type stays."""
    raise NotConstantError


@primitive("ShapeCalc", infer=_rule, prim_func=False)
def shape_calc(*operands: Any, functor: Functor, only_depend_shape: Ints) -> Any:
    """An operand stands for its shape, or for its value. One result is not wrapped."""
    given: list[Shape] = []
    for x, by_shape in zip(operands, only_depend_shape, strict=True):
        if not by_shape:
            given.append(ints(x))
        elif isinstance(x, tuple | list):
            given.extend(map(np.shape, cast(Sequence[Any], x)))
        else:
            given.append(np.shape(x))
    shapes = tuple(tuple(map(int, shape)) for shape in functor(*given))
    return shapes[0] if len(shapes) == 1 else shapes
