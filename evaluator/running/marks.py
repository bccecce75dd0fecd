"""Notes that travel with a run's arrays, to trace a result back to its cause."""

import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Generic, TypeVar, cast

import numpy as np

from ..values import Array, Ref, is_scalar

_Mark = TypeVar("_Mark")


class Marks(Generic[_Mark]):
    """A note on each of some tensors and scalars. It keeps no tensor alive.

    A run never changes an array, and tuples, calls and loads pass on the very object,
    so a note that is kept by identity follows its value wherever that goes.
    """

    def __init__(self) -> None:
        self._notes: dict[int, tuple[Callable[[], object], _Mark]] = {}

    def of(self, values: Iterable[object]) -> list[_Mark]:
        """The notes on those of `values` that have one."""
        found = ((value, self._notes.get(id(value))) for value in values)
        return [entry[1] for value, entry in found if entry and entry[0]() is value]

    def put(self, value: object, mark: _Mark) -> None:
        if isinstance(value, np.ndarray):
            self._notes[id(cast(Array, value))] = weakref.ref(cast(Array, value)), mark
        elif not isinstance(value, int):  # Python shares its small integers.
            self._notes[id(value)] = (lambda: value), mark

    def remove(self, value: object) -> None:
        self._notes.pop(id(value), None)


def numbers_in(value: Any) -> Iterator[Any]:
    """The tensors and scalars in a value, as the objects that they are."""
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, Ref):
            pending.append(item.value)
        elif isinstance(item, tuple | list):
            pending += reversed(cast(Sequence[Any], item))
        elif isinstance(item, dict):
            pending += reversed(cast(dict[Any, Any], item).values())
        elif isinstance(item, np.ndarray) or is_scalar(item):
            yield item


def apply_traced(
    action: Callable[..., Any], operands: Sequence[Any]
) -> tuple[Any, list[Any], list[Any]]:
    """Its result, the numbers that it was given, and those that it made or wrote."""
    given = list(numbers_in(operands))
    result = action(*operands)
    known = set(map(id, given))
    made = {id(x): x for x in numbers_in((result, operands)) if id(x) not in known}
    return result, given, list(made.values())
