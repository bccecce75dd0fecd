"""The ops of `linalg`, `tensor`, `arith` and `math` for each primitive of the core."""

from .....evaluator.primitives.assignments import assign
from .....evaluator.primitives.matching import Match
from . import effects, elementwise, indexing, movement, products, reductions, windows
from .table import Conditions, Rules

RULES = Rules(
    effects.RULES,
    elementwise.RULES,
    indexing.RULES,
    movement.RULES,
    products.RULES,
    reductions.RULES,
    windows.RULES,
)
_CONDITIONS = Conditions(indexing.CONDITIONS, movement.CONDITIONS, windows.CONDITIONS)


def takes(node: Match) -> bool:
    """Whether `node` needs no decomposition. `structure` consumes each Assign."""
    if (condition := _CONDITIONS.get(node.definition)) is not None:
        return condition(node)
    return node.definition in RULES or node.definition is assign
