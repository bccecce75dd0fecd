"""Joins that cannot go on growing, and the functions that a join loses track of."""

from collections.abc import Iterable
from dataclasses import replace

from ...dialect.limits import MAX_NESTING
from ..abstract import (
    ENVIRONMENT,
    UNKNOWN,
    Abstract,
    AbstractFunction,
    AbstractTensor,
    AbstractUnused,
    Compound,
    Target,
    has_function,
    is_vague,
)
from ..abstract.lattice import join, leaves

_CHANGES_WITH_BOUNDS = 2
_CHANGES_WITH_FUNCTIONS = 32
_MAX_DEPTH = MAX_NESTING // 2
_MAX_INNER_SIZE = 10_000


def widen(old: Abstract, new: Abstract, changes: int) -> Abstract:
    """A join that is the coarser, the more often `old` has changed already."""
    joined = join(old, new, strict=False)
    return old if joined == old else _coarsen(joined, changes)


def _coarsen(value: Abstract, changes: int) -> Abstract:
    if isinstance(value, Compound):
        return value.map(lambda element: _coarsen(element, changes))
    if isinstance(value, AbstractTensor) and changes > _CHANGES_WITH_BOUNDS:
        return replace(value, bounds=None)
    if isinstance(value, AbstractFunction) and changes > _CHANGES_WITH_FUNCTIONS:
        return AbstractFunction()
    return value


def bounded(value: Abstract) -> Abstract:
    """Unknown in place of a tuple that is too deep or too large to be a type."""
    if not isinstance(value, Compound):
        return value
    inner_size = value.size - len(value.elements)
    return (
        UNKNOWN if value.depth > _MAX_DEPTH or inner_size > _MAX_INNER_SIZE else value
    )


def targets_in(values: Iterable[Abstract]) -> set[Target]:
    return {
        target
        for value in values
        if has_function(value)
        for leaf in leaves(value)
        if isinstance(leaf, AbstractFunction)
        for target in leaf.targets or ()
    }


def may_hide_functions(value: Abstract) -> bool:
    """Whether a function that went into `value` could be in it unseen."""
    return any(
        leaf.targets is None
        if isinstance(leaf, AbstractFunction)
        else leaf is ENVIRONMENT
        or (is_vague(leaf) and not isinstance(leaf, AbstractUnused))
        for leaf in leaves(value)
    )
