"""What a rule is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from .....evaluator.errors import PrimitiveError
from .....evaluator.primitives.matching import Match
from .....evaluator.primitives.rule_table import RuleTable
from .....evaluator.values import DType
from ....builder import dtype_of
from ..emitter import Emitter, Size
from ..scalars import Scalar
from ..tensors import Tensor, Value, element


@dataclass(frozen=True)
class Node:
    """A primitive to translate. Its data and its options are attributes, as in `Match`.

    A tensor or a scalar is a `Value`, and a tuple is a Python tuple of them.
    """

    e: Emitter
    match: Match
    data: dict[str, Any]

    def __getattr__(self, name: str) -> Any:
        return self.data[name] if name in self.data else getattr(self.match, name)

    @property
    def result_dtype(self) -> DType:
        if (dtype := dtype_of(self.match.op.results[0])) is None:
            raise PrimitiveError("the type of its result is not known")
        return dtype


Rule: TypeAlias = Callable[[Node], Value | tuple[Value, ...]]
"""It raises `PrimitiveError`, with the cause, for what it cannot honour."""

Rules: TypeAlias = RuleTable[Rule]
Conditions: TypeAlias = RuleTable[Callable[[Match], bool]]
"""For a rule that takes only some forms of its primitive. The others are decomposed."""


def numbers_in(given: Sequence[int | Value] | Value) -> list[int | Scalar]:
    """The entries of a shape, which may be computed: as a tuple, or as a tensor."""
    if isinstance(given, Tensor):
        if len(given.sizes) != 1 or not isinstance(length := given.sizes[0], int):
            raise PrimitiveError("the length of a shape is not known")
        return [element(given, [index]) for index in range(length)]
    items = [given] if isinstance(given, Scalar) else given
    return [x if isinstance(x, int) else only_element(x) for x in items]


def only_element(x: Value) -> Scalar:
    return element(x, [0] * len(x.sizes))


def size_of(number: int | Scalar) -> Size:
    return number if isinstance(number, int) else number.as_size()
