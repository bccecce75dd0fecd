"""Putting a slice back into a whole tensor, by padding it."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from xdsl.ir import SSAValue

from ....evaluator.errors import PrimitiveError
from ....evaluator.primitives import slicing
from ....evaluator.primitives.options import integer
from ....evaluator.values import INT64
from .arrays import dilated, flipped, padded, places
from .formulas import Formulas, constant_value
from .terms import Term, where

RULES = Formulas()


def _ranges(shape: Sequence[int], index: Sequence[Any]) -> list[range]:
    """What an index between NumPy's brackets takes of each axis."""
    if -1 in shape:
        raise PrimitiveError("the sizes of the whole tensor are not known")
    items: list[int | slice] = [
        x for x in slicing.spelled_out(index, len(shape)) if x is not None
    ]
    taken: Iterable[range | int] = (
        range(size)[item] for size, item in zip(shape, items, strict=True)
    )
    return [range(each, each + 1) if isinstance(each, int) else each for each in taken]


def _placed(part: Term, shape: Sequence[int], ranges: Sequence[range]) -> Term:
    """Zeros of this shape, but for `part` at these places."""
    if not all(ranges):
        return part.constant(0).broadcast_to(shape)
    part = part.reshape(*map(len, ranges))
    part = flipped(part, [axis for axis, taken in enumerate(ranges) if taken.step < 0])
    widths: list[tuple[int, int]] = []
    for axis, taken in enumerate(ranges):
        part = dilated(part, axis, abs(taken.step) if len(taken) > 1 else 1)
        first = min(taken[0], taken[-1])
        widths.append((first, shape[axis] - first - part.shape[axis]))
    return padded(part, widths)


_Ints = Sequence[int]


@RULES.rewrite(slicing.strided_slice_grad)
def _strided_slice_grad(
    dy: Term, shape: _Ints, begin: _Ints, end: _Ints, strides: _Ints, /, **masks: int
) -> Term:
    index = slicing.strided_index((begin, end, strides), **masks)
    return _placed(dy, shape, _ranges(shape, index))


@RULES.rewrite(slicing.slice_grad)
def _slice_grad(dy: Term, x: Term, begin: _Ints, size: _Ints, /) -> Term:
    index = list(map(slicing.block, x.shape, begin, size))
    return _placed(dy, x.shape, _ranges(x.shape, index))


@RULES.rewrite(slicing.tensor_copy_slices)
def _copy_slices(
    x: Term, value: Term, begin: _Ints, end: _Ints, strides: _Ints, /
) -> Term:
    ranges = _ranges(x.shape, slicing.strided_index((begin, end, strides)))
    sizes = list(map(len, ranges))
    if math.prod(value.shape) != math.prod(sizes):
        value = value.broadcast_to(sizes)
    inside = _placed(x.constant(1, INT64).broadcast_to(sizes), x.shape, ranges) > 0
    return where(inside, _placed(value, x.shape, ranges), x)


@RULES.rewrite(slicing.matrix_set_diag_v3, computed=["offset"])
def _set_diagonal(x: Term, values: Term, offset: SSAValue, /) -> Term:
    shift = integer(np.unique(constant_value(offset, "offset")))
    steps = (places(x, -2) + min(shift, 0)).reshape(-1).clip(0, values.length(-1) - 1)
    on_diagonal = (places(x, -1) - places(x, -2)).equals(shift)
    return where(on_diagonal, values.take(steps, -1).unsqueeze(-1), x)
