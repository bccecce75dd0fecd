"""Updates at the places that a tensor of points names.

Each row of `points` has coordinates along the first axes of the target, and each row of
`updates` has the target's other axes. Every point is inside the target.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from ....evaluator.primitives import scattering
from ....evaluator.primitives.gathering import gather_nd
from ....evaluator.values import BOOL
from . import control, shapes
from .converter import Converter
from .values import Value

Combiner: TypeAlias = Callable[[Sequence[Value], Sequence[Value]], Sequence[Value]]
"""From old elements of each target and their updates to the new ones, as tensors."""

_PRIMITIVES = {
    "Update": scattering.tensor_scatter_update,
    "Sum": scattering.tensor_scatter_add,
    "Difference": scattering.tensor_scatter_sub,
    "Prod": scattering.tensor_scatter_mul,
    "Max": scattering.tensor_scatter_max,
    "Min": scattering.tensor_scatter_min,
    "Any": scattering.tensor_scatter_max,
    "All": scattering.tensor_scatter_min,
}
"""By the kind of combination, named as reductions are."""


def scatter_rows(
    b: Converter, kind: str, x: Value, points: Value, updates: Value
) -> Value:
    """Every update of a place counts. Of several of the kind `Update`, one does."""
    dtype = x.dtype
    if dtype == BOOL and kind != "Update":
        x, updates = (b.cast(flags, np.dtype(np.int32)) for flags in (x, updates))
    return b.cast(b.apply(_PRIMITIVES[kind], x, points, updates), dtype)


def scatter_distinct(
    b: Converter,
    targets: Sequence[Value],
    points: Value,
    updates: Sequence[Value],
    combine: Combiner,
) -> list[Value]:
    """All rows at once, which is right if no two points are the same."""
    old = [b.apply(gather_nd, x, points) for x in targets]
    return [
        scatter_rows(b, "Update", x, points, rows)
        for x, rows in zip(targets, combine(old, updates), strict=True)
    ]


def scatter_in_order(
    b: Converter,
    targets: Sequence[Value],
    points: Value,
    updates: Sequence[Value],
    combine: Combiner,
) -> list[Value]:
    """A loop over the rows, so that each sees what those before it did."""

    def one_row(row: Value, carried: Sequence[Value]) -> list[Value]:
        row = shapes.reshape(b, row, [1])
        point, *update = (shapes.take(b, x, row, 0) for x in (points, *updates))
        return scatter_distinct(b, carried, point, update, combine)

    return control.repeat(b, shapes.size_of(b, points, 0), targets, one_row)
