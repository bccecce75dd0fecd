"""What a value of the program stands for while it is traced."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

from xdsl.ir import Attribute, Operation, SSAValue

from ....dialect import ConstantOp, ListAttr, PrimitiveOp, RefType, TupleAttr
from ....dialect.dtypes import DTYPE_BY_TYPE
from ....dialect.types import as_tensor, element_types, sequence_type, tensor_type
from ....dialect.types import shape_of as shape_in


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
    """A constant or a function, for which no op is made unless it is computed with."""

    op: Operation

    @property
    def is_data(self) -> bool:
        return isinstance(self.op, ConstantOp) and is_data(self.op.result.type)


Traced: TypeAlias = "SSAValue | Cell | View | Static | tuple[Traced, ...]"
"""An `SSAValue` is a tensor or a scalar of the new module."""


def cell_of(ref: Cell | View) -> Cell:
    while isinstance(ref, View):
        ref = ref.base
    return ref


def is_same(a: Traced, b: Traced) -> bool:
    if isinstance(a, Static) and isinstance(b, Static) and a.op is not b.op:
        both = isinstance(a.op, ConstantOp) and isinstance(b.op, ConstantOp)
        return both and a.op.properties == b.op.properties
    return a is b or (isinstance(a, Static) and isinstance(b, Static))


def opened(value: Traced) -> Traced:
    """A constant tuple as a tuple of constants. Any other value stays as it is."""
    op = value.op if isinstance(value, Static) else None
    if not isinstance(op, ConstantOp) or not isinstance(op.value, TupleAttr | ListAttr):
        return value
    return tuple(Static(ConstantOp(item, location=op.location)) for item in op.value)


def leaves(value: Traced) -> Iterator[Traced]:
    """All that is no tuple, depth first."""
    pending = [value]
    while pending:
        if isinstance(value := opened(pending.pop()), tuple):
            pending += reversed(value)
        else:
            yield value


def map_leaves(change: Callable[[Traced], Traced], value: Traced) -> Traced:
    if isinstance(value, tuple):
        return tuple(map_leaves(change, item) for item in value)
    return change(value)


def is_data(type: Attribute) -> bool:
    """Whether it is that of a tensor, a Ref or a scalar."""
    return type in DTYPE_BY_TYPE or as_tensor(plain_type(type)) is not None


def plain_type(type: Attribute) -> Attribute:
    """Without Refs, and without the bounds of sizes."""
    if (elements := element_types(type)) is not None:
        return sequence_type(map(plain_type, elements))
    tensor = as_tensor(type.tensor if isinstance(type, RefType) else type)
    return (
        type if tensor is None else tensor_type(tensor.element_type, shape_in(tensor))
    )
