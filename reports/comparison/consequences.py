"""Tells which changes only follow from an earlier one.

With a batch of 3 for 4, the input's type changes, and then the type of nearly every
node, a Reshape's shape from (4, 16) to (3, 16), and a mean's 0.25 to 0.333333. A change
follows from another if nothing but its type changed and an operand's type did, or if
all its numbers changed in the ratio in which the other's sizes did.
"""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import chain

from ...dialect import CallOp
from .aspects import Aspect
from .outline import Item

_NUMBER = re.compile(r"(?<![\w.%])(\d+(?:\.\d+)?(?:e[-+]?\d+)?)")
_DATA = re.compile(r"(?<=\d\]) (#[0-9a-f]{8}|\{[^{}]*\})")
"""What follows the type of a tensor of rank 1 or more."""


_MAX_RATIOS = 16
"""With more changes of size than this, any number would fit one of them."""


def causes(
    changes: Mapping[Item, Sequence[Aspect]], entry: Item | None
) -> dict[Item, Item]:
    """For each changed item that follows from another, the first in that chain."""
    found: dict[Item, Item] = {}
    resized: dict[float, Item] = {}
    retyped: dict[Item | str, Item] = {}
    for item in sorted(changes, key=lambda item: item.graph is not entry):
        aspects = changes[item]
        type = next((aspect for aspect in aspects if aspect.what == "type"), None)
        cause = _by_ratio(aspects, resized)
        if type is not None and len(aspects) == 1:
            cause = _by_operand(item, entry, retyped) or cause
        if cause is not None:
            found[item] = cause
        if type is not None:
            retyped[item] = cause or item
            if cause is None and len(resized) < _MAX_RATIOS:
                resized = dict.fromkeys(_ratios(type) or (), item) | resized
    return found


def _by_operand(
    item: Item, entry: Item | None, retyped: Mapping[Item | str, Item]
) -> Item | None:
    """A call, and a parameter of an inner graph, get their types from another graph."""
    is_inner = item.kind == "parameter" and item.graph is not entry
    from_afar = is_inner or isinstance(item.place, CallOp)
    sources = chain(item.inputs, retyped if from_afar else ())
    return next((retyped[x] for x in sources if x in retyped), None)


def _by_ratio(aspects: Sequence[Aspect], resized: Mapping[float, Item]) -> Item | None:
    cause = None
    for aspect in aspects if resized else ():
        if not (ratios := _ratios(aspect)):
            return None
        for ratio in ratios:
            fitting = (
                item for known, item in resized.items() if _fits(ratio, known, aspect)
            )
            if (cause := next(fitting, None)) is None:
                return None
    return cause


def _fits(ratio: float, known: float, aspect: Aspect) -> bool:
    """A constant may also be the reciprocal of a size."""
    candidates = (known,) if aspect.what == "type" else (known, 1 / known)
    return any(math.isclose(ratio, one, rel_tol=1e-5) for one in candidates)


def _ratios(aspect: Aspect) -> list[float] | None:
    """New over old, for each number that changed. None if anything else did."""
    old, new = (
        _NUMBER.split(_DATA.sub("", text or ""))
        for text in (aspect.before, aspect.after)
    )
    if old[::2] != new[::2]:
        return None
    pairs = [
        (float(x), float(y))
        for x, y in zip(old[1::2], new[1::2], strict=True)
        if x != y
    ]
    return [y / x for x, y in pairs] if all(x and y for x, y in pairs) else None
