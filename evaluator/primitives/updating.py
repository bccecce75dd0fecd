"""Changing or reordering the rows or elements that indices name.

Despite their names, `InplaceAdd`, `InplaceSub` and `InplaceUpdateV2` give a new tensor.
"""

from typing import Any

import numpy as np

from ..abstract import Abstract, Shape
from ..errors import PrimitiveError
from ..values import Array
from .common.numbers import along
from .common.shapes import axis_of, combine, like_first, ranked
from .common.writes import in_place
from .definition import PrimitiveDef, primitive
from .options import Ints


def _added(x: Array, index: Any, values: Array) -> Array:
    result = x.copy()
    np.add.at(result, index, values)
    return result


def _replaced(x: Array, index: Any, values: Array) -> Array:
    result = x.copy()
    result[index] = values
    return result


@primitive("InplaceAdd", infer=like_first, prim_func=False)
def inplace_add(x: Array, rows: Array, /, *, indices: Ints) -> Array:
    return _added(x, list(indices), rows)


@primitive("InplaceSub", infer=like_first, prim_func=False)
def inplace_sub(x: Array, rows: Array, /, *, indices: Ints) -> Array:
    return _added(x, list(indices), -rows)


@primitive("InplaceUpdateV2", infer=like_first, prim_func=False)
def inplace_update_v2(x: Array, indices: Ints, rows: Array, /) -> Array:
    return _replaced(x, list(indices), rows)


@primitive("IndexPut", infer=like_first, prim_func=False)
def index_put(
    x: Array, values: Array, indices: tuple[Array, ...], /, *, accumulate: bool = False
) -> Array:
    return (_added if accumulate else _replaced)(x, tuple(indices), values)


def _index_add(
    x: Array,
    indices: Array,
    values: Array,
    /,
    *,
    axis: int,
    use_lock: bool = True,
    check_index_bound: bool = True,
) -> Array:
    """Without the check, an index that is out of range adds nothing."""
    axis = axis_of(axis, x.ndim)
    inside = (indices >= 0) & (indices < x.shape[axis])
    if check_index_bound and not inside.all():
        raise PrimitiveError(
            f"index {indices[~inside][0]} is outside a size of {x.shape[axis]}"
        )
    index = (*[slice(None)] * axis, indices[inside])
    return _added(x, index, values.compress(inside, axis))


index_add = in_place(
    PrimitiveDef("IndexAdd", _index_add, infer=like_first, prim_func=False),
    "IndexAdd",
    "InplaceIndexAdd",
    white_listed=["IndexAdd"],
)


@primitive("ReverseSequence", infer=like_first, prim_func=False)
def reverse_sequence(
    x: Array, lengths: Array, /, *, seq_dim: int, batch_dim: int = 0
) -> Array:
    """Reverses the first `lengths[i]` elements of sequence `i`."""
    size = int(x.shape[seq_dim])
    if (wrong := lengths[(lengths < 0) | (lengths > size)]).size:
        raise PrimitiveError(f"a length of {wrong[0]} does not fit a size of {size}")
    places = along(np.arange(size), seq_dim, x.ndim)
    lengths = along(lengths, batch_dim, x.ndim)
    sources = np.where(places < lengths, lengths - 1 - places, places)
    return np.take_along_axis(x, sources, seq_dim)


def _unravel_rule(indices: Abstract, shape: Abstract) -> Abstract:
    def shape_of(indices: Shape, shape: Shape) -> Shape:
        return shape + indices

    return combine(shape_of, indices, ranked(shape, 1))


@primitive("UnravelIndex", infer=_unravel_rule, prim_func=False)
def unravel_index(indices: Array, shape: Ints, /) -> Array:
    return np.array(np.unravel_index(indices, shape), indices.dtype)
