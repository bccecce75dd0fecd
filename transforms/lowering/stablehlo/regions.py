"""The regions of `reduce`, `scatter`, `sort` and the like, which work on scalars.

A region is recognised by its *expressions*: a line of text for each of its values.

    ^bb0(%x: tensor<f32>, %y: tensor<f32>):
      %0 = stablehlo.compare GT, %x, %y         GT(a0, b0)
      %1 = stablehlo.select %0, %x, %y          select(GT(a0, b0), a0, b0)

One that is not recognised is lowered for whole tensors at once if all its ops are
elementwise, and otherwise becomes a graph that a loop calls for each element.
"""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from xdsl.dialects.func import CallOp
from xdsl.ir import Block, Operation, Region, SSAValue

from ....dialect.external.stablehlo.attributes import Ordering
from ....dialect.external.stablehlo.elementwise import CompareOp, ConstantOp
from ....evaluator.values import BOOL
from ..building import control, shapes
from ..building.constants import array_in
from ..building.converter import Converter, name_of
from ..building.scattering import scatter_rows
from ..building.shapes import Size
from ..building.spaces import Space
from ..building.values import Type, Value

_LONGEST_EXPRESSION = 1000
"""An expression repeats what it uses twice, so its length could grow exponentially."""

_LONGEST_UNROLLED = 9
"""A 3 by 3 window needs no loop."""

_KINDS = {"add": "Sum", "multiply": "Prod", "maximum": "Max", "minimum": "Min"}
_BOOLEAN_KINDS = {
    **dict.fromkeys(("add", "or", "maximum"), "Any"),
    **dict.fromkeys(("multiply", "and", "minimum"), "All"),
}


class ScalarFunction:
    """A region of two groups of arguments, `a0, a1, ...` and `b0, b1, ...`."""

    def __init__(self, b: Converter, region: Region, *, interleaved: bool = False):
        """The arguments are `interleaved` if they come as `a0, b0, a1, b1`."""
        self.b, self.block = b, region.block
        arguments, half = self.block.args, len(self.block.args) // 2
        self.left = arguments[0::2] if interleaved else arguments[:half]
        self.right = arguments[1::2] if interleaved else arguments[half:]
        self.results = list(self.block.ops)[-1].operands
        self._expressions: dict[SSAValue, str] = {
            **{value: f"a{index}" for index, value in enumerate(self.left)},
            **{value: f"b{index}" for index, value in enumerate(self.right)},
        }
        for op in self.block.ops:
            if len(op.results) == 1 and not op.regions:
                self._describe(op)
        self.is_elementwise = _is_elementwise(b, self.block)
        if not self.is_elementwise:
            type = Type.packed(b.types_of(self.results))
            self._graph = b.new_graph(
                "region", b.types_of(arguments), type, lambda *x: b.run(self.block, x)
            )

    def _describe(self, op: Operation) -> None:
        name = name_of(op).removeprefix("stablehlo.")
        if isinstance(op, CompareOp):
            is_total = op.compare_type and op.compare_type.data == Ordering.TOTALORDER
            name = ("TOTAL_" if is_total else "") + op.comparison_direction.data
        elif isinstance(op, ConstantOp):
            return
        elif op.properties or name in ("convert", "bitcast_convert"):
            name = f"{name}<{op.properties}, {op.results[0].type}>"
        text = f"{name}({', '.join(map(self.expression, op.operands))})"
        if len(text) <= _LONGEST_EXPRESSION:
            self._expressions[op.results[0]] = text

    def expression(self, value: SSAValue) -> str:
        """A value of which nothing is known has a name that no other has."""
        if (known := self._expressions.get(value)) is not None:
            return known
        if isinstance(op := value.owner, ConstantOp) and _is_scalar(self.b, value):
            number = array_in(op, op.value).item()
            return (
                "-nan" if number != number and np.signbit(number.real) else f"{number}"
            )
        return f"%{id(value)}"

    @cached_property
    def expressions(self) -> list[str]:
        """Those of its results."""
        return [self.expression(result) for result in self.results]

    @cached_property
    def kinds(self) -> list[str] | None:
        """`Sum`, `Max` and so on, if each result so combines its own two arguments."""
        kinds = [self._kind(index) for index in range(len(self.results))]
        return [kind for kind in kinds if kind] if all(kinds) else None

    def _kind(self, index: int) -> str | None:
        mnemonic, _, operands = self.expressions[index].partition("(")
        if operands not in (f"a{index}, b{index})", f"b{index}, a{index})"):
            return None
        dtype = self.b.type_of(self.results[index]).dtype
        if dtype == BOOL:
            return _BOOLEAN_KINDS.get(mnemonic)
        kind = _KINDS.get(mnemonic)
        is_complex = dtype is not None and dtype.kind == "c"
        return None if is_complex and kind in ("Max", "Min") else kind

    def promoted(self, tensors: Sequence[Value]) -> list[Value]:
        """`tensors` in the types of its arguments, which may be wider."""
        b = self.b
        types = b.types_of(self.left)
        return [
            b.cast(x, t.dtype or x.dtype) for x, t in zip(tensors, types, strict=True)
        ]

    def combine(self, left: Sequence[Value], right: Sequence[Value]) -> list[Value]:
        """Its results for each element of tensors that broadcast together."""
        given = dict(zip((*self.left, *self.right), (*left, *right), strict=True))
        return self.apply([given[argument] for argument in self.block.args])

    def apply(self, tensors: Sequence[Value]) -> list[Value]:
        b = self.b
        sizes = shapes.common_sizes(b, tensors) if tensors else []
        if not self.is_elementwise:
            return self._one_at_a_time(tensors, sizes)
        with b.within(Space(b, sizes)):
            results = b.inline(self.block, tensors)
        return [shapes.broadcast(b, x, sizes) for x in results]

    def evaluate(self, wanted: SSAValue, left: Sequence[Value]) -> Value:
        """One value of an elementwise region, which depends only on the `a`s."""
        b, needed = self.b, {wanted}
        ops: list[Operation] = []
        for op in reversed(self.block.ops):
            if needed.intersection(op.results):
                ops.append(op)
                needed.update(op.operands)
        for argument, x in zip(self.left, left, strict=True):
            b[argument] = x
        sizes = shapes.sizes_of(b, left[0])
        with b.within(Space(b, sizes)):
            for op in reversed(ops):
                b.lower(op)
        return shapes.broadcast(b, b[wanted], sizes)

    def _one_at_a_time(
        self, tensors: Sequence[Value], sizes: list[Size]
    ) -> list[Value]:
        b = self.b
        count = shapes.multiply(b, *sizes)
        rows = [
            shapes.reshape(b, shapes.broadcast(b, x, sizes), [count]) for x in tensors
        ]

        def one(place: Value, outputs: Sequence[Value]) -> list[Value]:
            called = b.call(self._graph, [shapes.take(b, x, place, 0) for x in rows])
            point = shapes.reshape(b, place, [1, 1])
            return [
                scatter_rows(b, "Update", output, point, shapes.reshape(b, x, [1]))
                for output, x in zip(outputs, b.unpack(called), strict=True)
            ]

        zeros = [b.scalar(0, type.dtype or BOOL) for type in b.types_of(self.results)]
        outputs = [shapes.broadcast(b, zero, [count]) for zero in zeros]
        return [
            shapes.reshape(b, x, sizes) for x in control.repeat(b, count, outputs, one)
        ]


def _is_scalar(b: Converter, value: SSAValue) -> bool:
    return b.type_of(value).shape == ()


def _is_elementwise(b: Converter, start: Block) -> bool:
    """Whether `start` and all that it calls have only elementwise ops on scalars."""
    blocks, seen = [start], {start}
    while blocks:
        *ops, _ = blocks.pop().ops
        for op in ops:
            pattern = b.patterns.get(name_of(op))
            if pattern is None or not pattern.elementwise or op.regions:
                return False
            if not all(_is_scalar(b, x) for x in (*op.operands, *op.results)):
                return False
            if isinstance(op, CallOp):
                callee, _ = b.functions.get(op.callee.string_value(), (None, None))
                if callee is None or len(callee.regions[0].blocks) != 1:
                    return False
                if (body := callee.regions[0].block) not in seen:
                    seen.add(body)
                    blocks.append(body)
    return True


def fold(
    b: Converter,
    count: Size,
    initial: Sequence[Value],
    step: Callable[[Size, Sequence[Value]], Sequence[Value]],
) -> list[Value]:
    """`for i in range(count): carried = step(i, carried)`. A short one is unrolled."""
    if not isinstance(count, int) or count > _LONGEST_UNROLLED:
        return control.repeat(b, count, initial, step)
    carried = initial
    for index in range(count):
        carried = step(index, carried)
    return list(carried)
