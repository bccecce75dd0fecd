"""Finding extremes, sorting and searching."""

import numpy as np

from ....evaluator.primitives import ordering, reductions, statistics, unary
from ....evaluator.primitives.gathering import gather_d
from ....evaluator.primitives.matching import Match
from ....evaluator.values import FLOAT32, Array
from .arithmetic import is_nan
from .arrays import narrowed, places
from .formulas import Formulas
from .reductions import count_true
from .terms import Term, where

RULES = Formulas()


@RULES.rewrite(ordering.argmax, ordering.argmin)
def _place(x: Term, /, *, axis: int, node: Match) -> Term:
    largest = node.definition is ordering.argmax
    return x.apply(ordering.arg_max_ext if largest else ordering.arg_min_ext, axis=axis)


_LARGEST = ordering.arg_max_with_value, ordering.max_dim
_VALUE_FIRST = ordering.max_dim, ordering.min_dim


@RULES.rewrite(*_LARGEST, ordering.arg_min_with_value, ordering.min_dim)
def _place_and_value(
    x: Term, /, *, axis: int, keep_dims: bool, node: Match
) -> list[Term]:
    find, extreme = ordering.arg_min_ext, reductions.reduce_min
    if node.definition in _LARGEST:
        find, extreme = ordering.arg_max_ext, reductions.reduce_max
    place = x.apply(find, axis=axis, keep_dims=keep_dims)
    value = x.reduce(extreme, axis, keep_dims)
    return [value, place] if node.definition in _VALUE_FIRST else [place, value]


@RULES.rewrite(ordering.cummax, ordering.cummin, ordering.cummin_ext)
def _running_extreme(x: Term, /, *, axis: int, node: Match) -> list[Term]:
    """Each round doubles how far back an element looks. The last of equals wins."""
    length, place = x.length(axis), places(x, axis).broadcast_to(x.sizes)
    for doubling in range(max(length - 1, 0).bit_length()):
        back = (np.arange(length) - (1 << doubling)).clip(0)
        earlier = x.take(back, axis)
        stays = x >= earlier if node.definition is ordering.cummax else x <= earlier
        stays = stays | is_nan(x)
        x, place = where(stays, x, earlier), where(stays, place, place.take(back, axis))
    return [x, place]


@RULES.rewrite(ordering.sort)
def _sort(x: Term, /, *, axis: int, descending: bool) -> list[Term]:
    return x.apply(ordering.sort_ext, axis, descending, True).items()


@RULES.rewrite(ordering.arg_sort)
def _arg_sort(x: Term, /, *, axis: int, descending: bool) -> Term:
    return _sort(x, axis=axis, descending=descending)[1]


@RULES.rewrite(ordering.topk_ext)
def _topk_ext(x: Term, k: int, /, *, axis: int, largest: bool) -> list[Term]:
    ordered = _sort(x, axis=axis, descending=largest)
    return [narrowed(part, axis, 0, k) for part in ordered]


@RULES.rewrite(ordering.top_k)
def _top_k(x: Term, k: int, /) -> list[Term]:
    return x.apply(ordering.topk_ext, k, -1, True).items()


@RULES.rewrite(statistics.median)
def _median(
    x: Term, /, *, global_median: bool, axis: int, keep_dims: bool, ignore_nan: bool
) -> list[Term]:
    if global_median or not x.rank:
        x, axis, keep_dims = x.reshape(-1), 0, False
    numbers = count_true(~is_nan(x), axis, keep=True)
    middle = (numbers - 1).at_least(0) / 2
    if not ignore_nan:
        middle = where(numbers < x.number(x.sizes[axis]), numbers, middle)
    ordered = _sort(x, axis=axis, descending=False)
    value, place = (part.apply(gather_d, axis, middle) for part in ordered)
    both = [value, place * int(not global_median)]
    if keep_dims:
        return both
    kept = [size for i, size in enumerate(x.sizes) if i != axis % x.rank]
    return [part.reshape(*kept) for part in both]


@RULES.rewrite(statistics.search_sorted)
def _search_sorted(sequence: Term, values: Term, /, *, right: bool) -> Term:
    """It counts the elements that come before each value, so needs no `sorter`."""
    rows, values = sequence.unsqueeze(-2), values.unsqueeze(-1)
    if sequence.rank == 1:
        rows = sequence
    if right:
        return count_true((rows <= values) | is_nan(values), -1)
    return count_true((rows < values) | (is_nan(values) & ~is_nan(rows)), -1)


@RULES.rewrite(statistics.bucketize)
def _bucketize(x: Term, /, *, boundaries: Array) -> Term:
    return _search_sorted(x.constant(boundaries, FLOAT32), x, right=True)


@RULES.rewrite(statistics.in_top_k)
def _in_top_k(scores: Term, labels: Term, /, *, k: int) -> Term:
    known = (labels >= 0) & (labels < scores.number(scores.sizes[1]))
    own = scores.apply(gather_d, 1, where(known, labels, 0).unsqueeze(1))
    return (
        known
        & own.reshape(-1).apply(unary.is_finite)
        & (count_true(scores > own, 1) < k)
    )


@RULES.rewrite(statistics.equal_count)
def _equal_count(x: Term, y: Term, /) -> Term:
    return count_true(x.equals(y), None).reshape(1)
