"""`sort` and `top_k`."""

import re
from collections.abc import Sequence

import numpy as np
from xdsl.dialects.builtin import ComplexType, TensorType
from xdsl.ir import Region, SSAValue
from xdsl.utils.hints import isa

from ....dialect.external.chlo import TopKOp
from ....dialect.external.stablehlo.attributes import Direction
from ....dialect.external.stablehlo.elementwise import BinaryOp, CompareOp
from ....dialect.external.stablehlo.reductions import SortOp
from ....evaluator.primitives import ordering
from ....evaluator.primitives.gathering import gather_d
from ....evaluator.values import BOOL
from ..building.converter import Converter
from ..building.patterns import Lowerings
from ..building.sorting import Key, sort_by_comparator, sort_by_keys
from ..building.values import Unsupported, Value
from .comparisons import total_order_key
from .elementwise import is_complex
from .regions import ScalarFunction

LOWERINGS = Lowerings()

_CANONICAL = "select(NE({0}, {0}), nan, select(EQ({0}, 0.0), 0.0, {0}))"
"""JAX's key for a float, whose total order is the order of MindSpore's `Sort`."""


@LOWERINGS.of(SortOp)
def _sort(b: Converter, op: SortOp, *inputs: Value) -> list[Value]:
    return sort(b, op.comparator, inputs, op.axis)


def sort(
    b: Converter, region: Region, inputs: Sequence[Value], axis: int
) -> list[Value]:
    """Always stable. A comparator of keys needs no loop."""
    if any(x.shape != inputs[0].shape for x in inputs):
        raise Unsupported("its inputs differ in shape")
    if 0 in inputs[0].shape:
        return list(inputs)
    comparator = ScalarFunction(b, region, interleaved=True)
    if (comparisons := _key_comparisons(comparator)) is not None:
        keys = [_key(b, comparator, op, inputs) for op in comparisons]
        return sort_by_keys(b, inputs, axis, keys)
    return sort_by_comparator(b, inputs, axis, lambda x, y: comparator.combine(x, y)[0])


def _key_comparisons(comparator: ScalarFunction) -> list[CompareOp] | None:
    """The strict comparison of each key, in `k1 < k1' or (k1 == k1' and ...)`."""
    if not comparator.is_elementwise:
        return None
    comparisons: list[CompareOp] = []
    rest = comparator.results[0]
    while (either := _operands_of(rest, "or")) and (
        both := _operands_of(either[1], "and")
    ):
        if (decisive := _key_comparison(comparator, either[0])) is None:
            return None
        tie = re.sub("[LG]T", "EQ", comparator.expression(either[0]), count=1)
        if comparator.expression(both[0]) != tie:
            return None
        comparisons.append(decisive)
        rest = both[1]
    last = _key_comparison(comparator, rest)
    return None if last is None else [*comparisons, last]


def _operands_of(value: SSAValue, mnemonic: str) -> Sequence[SSAValue]:
    op = value.owner
    return (
        op.operands
        if isinstance(op, BinaryOp) and op.name == f"stablehlo.{mnemonic}"
        else ()
    )


def _key_comparison(comparator: ScalarFunction, value: SSAValue) -> CompareOp | None:
    """`f(a...) < f(b...)`, or `>`."""
    op = value.owner
    if not isinstance(op, CompareOp) or isa(op.lhs.type, TensorType[ComplexType]):
        return None
    left, right = map(comparator.expression, op.operands)
    is_strict = op.comparison_direction.data in (Direction.LT, Direction.GT)
    mirrors = re.sub(r"\ba(\d+)\b", r"b\1", left) == right != left
    return op if is_strict and mirrors and not re.search(r"\bb\d+\b", left) else None


def _key(
    b: Converter, comparator: ScalarFunction, op: CompareOp, inputs: Sequence[Value]
) -> Key:
    descending = op.comparison_direction.data == Direction.GT
    if not comparator.expression(op.result).startswith("TOTAL_"):
        return Key(comparator.evaluate(op.lhs, inputs), descending)
    for index, x in enumerate(inputs):
        if comparator.expression(op.lhs) == _CANONICAL.format(f"a{index}"):
            return Key(x, descending)
    return Key(total_order_key(b, comparator.evaluate(op.lhs, inputs)), descending)


@LOWERINGS.of(TopKOp)
def _top_k(b: Converter, op: TopKOp, x: Value) -> list[Value]:
    return top_k(b, x, op.k.value.data)


def top_k(b: Converter, x: Value, k: int) -> list[Value]:
    """In the total order, and with the first of equal elements first."""
    if not x.shape or k < 0 or 0 <= x.shape[-1] < k or is_complex(x):
        raise Unsupported(f"{x.type.attribute} has no {k} largest elements")
    key = b.cast(x, np.dtype(np.int32)) if x.dtype == BOOL else total_order_key(b, x)
    places = b.item(b.apply(ordering.top_k, key, k), 1)
    return [b.apply(gather_d, x, len(x.shape) - 1, places), places]
