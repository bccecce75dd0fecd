"""The ops with a body, and those that only move elements."""

from collections.abc import Iterable, Sequence

from xdsl.ir import Operation
from xdsl.ir.affine import AffineDimExpr

from ....evaluator.primitives.activations import softmax
from ..building import shapes
from ..building.constants import attribute_of, integers_of, number_of
from ..building.converter import Converter
from ..building.patterns import Lowerings
from ..building.spaces import Access, Space, along
from ..building.values import Unsupported, Value
from .generic import Operands, lower_generic

LOWERINGS = Lowerings()

LOWERINGS.terminators("linalg.yield")


def mapped(
    b: Converter, op: Operation, values: Sequence[Value]
) -> tuple[Space, Operands]:
    """The loops of an op with `indexing_maps`, and how they reach each operand."""
    maps = [attribute.data for attribute in attribute_of(op, "indexing_maps")]
    if not maps or len({map.num_dims for map in maps}) > 1:
        raise Unsupported("its indexing maps are not over the same loops")
    return accessed(b, maps[0].num_dims, values, [map.results for map in maps])


def accessed(
    b: Converter, loops: int, values: Sequence[Value], accesses: Sequence[Access]
) -> tuple[Space, Operands]:
    if len(values) != len(accesses):
        raise Unsupported(f"it takes {len(accesses)} operands, not {len(values)}")
    operands = list(zip(values, accesses, strict=True))
    return Space.over(b, loops, operands), operands


def _without(rank: int, missing: Iterable[int]) -> Access:
    return along(sorted(set(range(rank)).difference(missing)))


@LOWERINGS.of("linalg.generic")
def _generic(b: Converter, op: Operation, *values: Value) -> list[Value]:
    space, operands = mapped(b, op, values)
    count = len(values) - len(op.results)
    return lower_generic(
        b, space, op.regions[0].block, operands[:count], operands[count:]
    )


@LOWERINGS.of("linalg.index", elementwise=True)
def _index(b: Converter, op: Operation) -> Value:
    if b.space is None:
        raise Unsupported("it is not in the body of a linalg op")
    return b.space.index(AffineDimExpr(number_of(op, "dim")))


@LOWERINGS.of("linalg.map")
def _map(b: Converter, op: Operation, *values: Value) -> Value:
    rank, body = len(values[-1].shape), op.regions[0].block
    space, operands = accessed(b, rank, values, [along(range(rank))] * len(values))
    # Before MLIR 22, the body had no argument for the output.
    lanes = [space.read(*operand) for operand in operands[: len(body.args)]]
    with b.within(space):
        return space.write(b.inline(body, lanes)[0], *operands[-1])


@LOWERINGS.of("linalg.reduce")
def _reduce(b: Converter, op: Operation, *values: Value) -> list[Value]:
    rank, count = len(values[0].shape), len(op.results)
    whole, kept = along(range(rank)), _without(rank, integers_of(op, "dimensions"))
    space, operands = accessed(b, rank, values, [whole] * count + [kept] * count)
    return lower_generic(
        b, space, op.regions[0].block, operands[:count], operands[count:]
    )


@LOWERINGS.of("linalg.broadcast")
def _broadcast(b: Converter, op: Operation, x: Value, init: Value) -> Value:
    rank = len(init.shape)
    accesses = [_without(rank, integers_of(op, "dimensions")), along(range(rank))]
    space, (source, output) = accessed(b, rank, [x, init], accesses)
    return space.write(space.read(*source), *output)


@LOWERINGS.of("linalg.transpose")
def _transpose(b: Converter, op: Operation, x: Value, _: Value) -> Value:
    return shapes.transpose(b, x, integers_of(op, "permutation"))


@LOWERINGS.of("linalg.softmax")
def _softmax(b: Converter, op: Operation, x: Value, _: Value) -> Value:
    return b.apply(softmax, x, axis=(number_of(op, "dimension"),))
