"""What a value of the program stands for while it is traced."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

from xdsl.ir import Attribute, SSAValue

from ....dialect import ConstantOp, GraphOp, ListAttr, PrimitiveOp, TupleAttr
from ....dialect.constants import is_exact
from ....dialect.dtypes import DTYPE_BY_TYPE
from ....dialect.types import (
    as_tensor,
    element_types,
    sequence_type,
    shape_of_type,
    tensor_type,
    without_ref,
)


class Refusal(Exception):
    """Raised with the reason why a node cannot be exported."""


@dataclass(eq=False)
class Cell:
    """A tensor that can be written. What it holds is kept in a store."""

    may_alias: set[Cell] = field(default_factory=set["Cell"])
    """The cells that it may be, where a branch or a loop chose between tensors."""
    is_borrowed: bool = False
    """Whether it is a function's copy of what its caller has."""


@dataclass(frozen=True, eq=False)
class View:
    """The elements of `base` that `op` picks, given its further `operands`."""

    base: Cell | View
    op: PrimitiveOp
    operands: tuple[Traced, ...]
    item: int | None = None
    """Which of the results it is, if `op` gives several."""


@dataclass(frozen=True, eq=False)
class Static:
    """A constant, for which no op is made unless it is computed with."""

    op: ConstantOp

    @property
    def is_data(self) -> bool:
        return is_data(self.op.result.type)


@dataclass(frozen=True, eq=False)
class Closure:
    """A graph, or another function, with values for its first arguments."""

    target: GraphOp | Traced
    bound: tuple[Traced, ...]


@dataclass(frozen=True, eq=False)
class Choice:
    """One of several functions. The branch is made where it is called."""

    selector: Traced
    options: tuple[Traced, ...]
    by_index: bool
    """Otherwise the selector is a condition, and the first option is for true."""


Traced: TypeAlias = (
    "SSAValue | Cell | View | Static | Closure | Choice | tuple[Traced, ...]"
)
"""An `SSAValue` is a tensor or a scalar of the new module."""


def cell_of(ref: Cell | View) -> Cell:
    while isinstance(ref, View):
        ref = ref.base
    return ref


def is_same(a: Traced, b: Traced) -> bool:
    if isinstance(a, Static) and isinstance(b, Static):
        return a.op is b.op or (is_exact(a.op.value) and a.op.value == b.op.value)
    return a is b


def is_function(value: Traced) -> bool:
    return isinstance(value, Closure | Choice)


def opened(value: Traced) -> Traced:
    """A constant tuple as a tuple of constants. Any other value stays as it is."""
    if isinstance(value, Static) and isinstance(value.op.value, TupleAttr | ListAttr):
        items, location = value.op.value, value.op.location
        return tuple(Static(ConstantOp(item, location=location)) for item in items)
    return value


def leaves(value: Traced) -> Iterator[Traced]:
    """All that is no tuple, depth first."""
    pending = [value]
    while pending:
        if isinstance(value := opened(pending.pop()), tuple):
            pending += reversed(value)
        else:
            yield value


def map_parts(change: Callable[[Traced], Traced], value: Traced) -> Traced:
    """`value` with each tensor, Ref and constant changed, also inside functions."""

    def each(values: tuple[Traced, ...]) -> tuple[Traced, ...]:
        return tuple(map_parts(change, item) for item in values)

    match value:
        case tuple():
            return each(value)
        case Closure(target, bound):
            if not isinstance(target, GraphOp):
                target = map_parts(change, target)
            return Closure(target, each(bound))
        case Choice(selector, options, by_index):
            return Choice(map_parts(change, selector), each(options), by_index)
        case _:
            return change(value)


def is_data(type: Attribute) -> bool:
    """Whether it is that of a tensor, a Ref or a scalar."""
    return type in DTYPE_BY_TYPE or as_tensor(plain_type(type)) is not None


def plain_type(type: Attribute) -> Attribute:
    """Without Refs, and without the bounds of sizes."""
    if (elements := element_types(type)) is not None:
        return sequence_type(map(plain_type, elements))
    if (tensor := as_tensor(without_ref(type))) is None:
        return type
    return tensor_type(tensor.element_type, shape_of_type(tensor))
