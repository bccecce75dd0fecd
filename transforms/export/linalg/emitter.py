"""Appends MLIR's own ops to one function, and computes with sizes."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Generator, Hashable, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, reduce
from typing import TypeAlias, cast

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    UNKNOWN_LOC,
    DenseArrayBase,
    IndexType,
    IntegerAttr,
    LocationAttr,
    i32,
    i64,
)
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from ....dialect.external.arith import ARITH
from ....dialect.external.func import FUNC
from ....dialect.external.linalg import LINALG
from ....dialect.external.math import MATH
from ....dialect.external.scf import SCF
from ....dialect.external.tensor import TENSOR

Size: TypeAlias = int | SSAValue
"""A length or a position: a number, or an `index` that is computed at run time."""

INDEX = IndexType()


@cache
def _op_classes() -> dict[str, type[Operation]]:
    dialects = ARITH, FUNC, LINALG, MATH, SCF, TENSOR
    return {op.name: op for dialect in dialects for op in dialect.operations}


class Emitter:
    """Constants go to the top of the function. No op is made twice in one scope.

    So two sizes that are computed alike are the same SSA value, and `==` on sizes
    tells that they are equal whenever the program runs.
    """

    def __init__(self, top: Block) -> None:
        self.location: LocationAttr = UNKNOWN_LOC
        self._top = self._block = top
        self._last_constant: Operation | None = None
        self._constants: dict[Hashable, SSAValue] = {}
        self._made = ChainMap[Hashable, SSAValue]()

    @contextmanager
    def inside(self, block: Block) -> Generator[None]:
        outer = self._block, self._made
        self._block, self._made = block, self._made.new_child()
        try:
            yield
        finally:
            self._block, self._made = outer

    def region(
        self,
        types: Sequence[Attribute],
        terminator: str,
        body: Callable[..., Sequence[SSAValue]],
    ) -> Region:
        """One block, which ends by passing on what `body` makes of its arguments."""
        block = Block(arg_types=types)
        with self.inside(block):
            self.op(terminator, body(*block.args))
        return Region(block)

    def add(self, op: Operation) -> Sequence[SSAValue]:
        op.location = self.location
        self._block.add_op(op)
        return op.results

    def op(
        self,
        name: str,
        operands: Sequence[SSAValue] = (),
        types: Sequence[Attribute] = (),
        regions: Sequence[Region] = (),
        **properties: Attribute,
    ) -> Sequence[SSAValue]:
        return self.add(_create(name, operands, types, regions, properties))

    def grouped_op(
        self,
        name: str,
        groups: Sequence[Sequence[SSAValue]],
        types: Sequence[Attribute],
        regions: Sequence[Region] = (),
        **properties: Attribute,
    ) -> Sequence[SSAValue]:
        """An op with several lists of operands, such as `ins` and `outs`."""
        lengths = DenseArrayBase.from_list(i32, [len(group) for group in groups])
        operands = [value for group in groups for value in group]
        return self.op(
            name, operands, types, regions, operandSegmentSizes=lengths, **properties
        )

    def pure(
        self,
        name: str,
        operands: Sequence[SSAValue],
        type: Attribute,
        **properties: Attribute,
    ) -> SSAValue:
        """The one result of an op without effects, which may be there already."""
        key = name, *operands, type, *properties.values()
        if (known := self._made.get(key)) is None:
            known = self._made[key] = self.op(name, operands, [type], (), **properties)[
                0
            ]
        return known

    def constant(
        self, key: Hashable, type: Attribute, value: Callable[[], Attribute]
    ) -> SSAValue:
        """There is one for each `key`."""
        if key not in self._constants:
            op = _create("arith.constant", (), [type], (), {"value": value()})
            if self._last_constant is not None:
                self._top.insert_op_after(op, self._last_constant)
            elif self._top.first_op is not None:
                self._top.insert_op_before(op, self._top.first_op)
            else:
                self._top.add_op(op)
            self._last_constant, self._constants[key] = op, op.results[0]
        return self._constants[key]

    def index(self, size: Size) -> SSAValue:
        if not isinstance(size, int):
            return size
        return self.constant(size, INDEX, lambda: IntegerAttr(size, INDEX))

    def _on_sizes(
        self, name: str, fold: Callable[[int, int], int], x: Size, y: Size
    ) -> Size:
        if isinstance(x, int) and isinstance(y, int):
            return fold(x, y)
        return self.pure(f"arith.{name}", [self.index(x), self.index(y)], INDEX)

    def plus(self, x: Size, y: Size) -> Size:
        if 0 in (x, y):
            return x if y == 0 else y
        return self._on_sizes("addi", int.__add__, x, y)

    def minus(self, x: Size, y: Size) -> Size:
        return x if y == 0 else self._on_sizes("subi", int.__sub__, x, y)

    def times(self, x: Size, y: Size) -> Size:
        if 1 in (x, y):
            return x if y == 1 else y
        return self._on_sizes("muli", int.__mul__, x, y)

    def quotient(self, x: Size, y: Size) -> Size:
        """Of sizes that are not negative."""
        return x if y == 1 else self._on_sizes("divui", int.__floordiv__, x, y)

    def smaller(self, x: Size, y: Size) -> Size:
        return x if x == y else self._on_sizes("minsi", min, x, y)

    def larger(self, x: Size, y: Size) -> Size:
        return x if x == y else self._on_sizes("maxsi", max, x, y)

    def product(self, sizes: Sequence[Size]) -> Size:
        numbers_first = sorted(sizes, key=lambda size: not isinstance(size, int))
        return reduce(self.times, numbers_first, cast(Size, 1))


def _create(
    name: str,
    operands: Sequence[SSAValue],
    types: Sequence[Attribute],
    regions: Sequence[Region],
    properties: Mapping[str, Attribute],
) -> Operation:
    return _op_classes()[name].create(
        operands=operands, result_types=types, regions=regions, properties=properties
    )


def computed(sizes: Sequence[Size]) -> list[SSAValue]:
    return [size for size in sizes if not isinstance(size, int)]


def marked(sizes: Sequence[Size]) -> list[int]:
    """With MLIR's mark in place of each size that is computed."""
    return [size if isinstance(size, int) else DYNAMIC_INDEX for size in sizes]


def static_list(sizes: Sequence[Size]) -> Attribute:
    return DenseArrayBase.from_list(i64, marked(sizes))
