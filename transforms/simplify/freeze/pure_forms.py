"""What an in-place op stores, and what a view shows, as nodes that change nothing."""

from dataclasses import dataclass
from typing import Any, Protocol, cast

import numpy as np
from xdsl.ir import Operation, SSAValue

from ....dialect.types import element_types
from ....evaluator.abstract import AbstractTensor, Shape
from ....evaluator.abstract.abstraction import from_type
from ....evaluator.primitives import assignments, binary, joining, reshaping
from ....evaluator.primitives.common.numbers import working
from ....evaluator.primitives.common.pointwise import Elementwise
from ....evaluator.primitives.definition import PrimitiveDef
from ....evaluator.primitives.gathering import gather
from ....evaluator.primitives.joining import concat
from ....evaluator.primitives.matching import Match, definition_of, match
from ....evaluator.primitives.registry import lookup
from ....evaluator.values import DType
from ...builder import Builder, dtype_of, shape_of, static_shape_of
from .. import movement
from ..movement import Region

_COPIES = (assignments.assign, assignments.inplace_copy)
_SPLITS = (
    joining.split_with_size,
    joining.split_tensor,
    joining.chunk,
    joining.unstack,
)
_UPDATES = {assignments.assign_add: binary.add, assignments.assign_sub: binary.sub}


def as_write(op: Operation) -> Match | None:
    """The node, if it writes its first operand and `value_written` can say what."""
    definition = definition_of(op)
    if definition is None or definition.writes != (0,):
        return None
    if (node := match(op, definition)) is None:
        return None
    tensor, *others = _data(node)
    if any(dtype_of(value) is None for value in (tensor, *others)):
        return None
    if definition in _COPIES or definition in _UPDATES:
        shape = static_shape_of(tensor)
        ranks = (len(shape_of(value) or ()) for value in others)
        return (
            node if shape is not None and max(ranks, default=0) <= len(shape) else None
        )
    pure = definition.pure
    if pure is None or pure.effect or lookup(pure.name) is not pure:
        return None
    takes_scalars = isinstance(pure, Elementwise) or pure is binary.masked_fill
    has_scalar = any(shape_of(value) is None for value in others)
    return node if takes_scalars or not has_scalar else None


def gives_variable(node: Match) -> bool:
    """Whether the result of a write is the variable itself, and not its new value."""
    if node.definition.pure is None:
        return node.primitive.is_operator
    return node.definition.prim_func


def _data(node: Match) -> list[SSAValue]:
    return [cast(SSAValue, x) for x in node.data.values() if isinstance(x, SSAValue)]


def value_written(b: Builder, node: Match, old: SSAValue) -> SSAValue:
    """What the variable of `node`, which holds `old`, holds afterwards."""
    dtype, definition = cast(DType, dtype_of(old)), node.definition
    _, *others = node.data.values()
    if definition in _COPIES:
        value, shape = b.cast(b.operand(others[0]), dtype), cast(Shape, shape_of(old))
        is_whole = shape_of(value) == shape
        return value if is_whole else b.apply(reshaping.broadcast_to, value, shape)
    if definition in _UPDATES:
        return b.apply(_UPDATES[definition], old, b.cast(others[0], dtype))
    pure, data = cast(PrimitiveDef, definition.pure), [old, *others]
    if isinstance(pure, Elementwise):
        data = _in_one_dtype(b, pure, data, dtype)
    elif pure is binary.masked_fill:
        data[-1] = b.cast(data[-1], dtype)
    # MindSpore's `Divs` takes only a scalar. For floats, `Div` is the same.
    pure = binary.div if pure is binary.divs else pure
    return b.cast(b.apply(pure, *data, **node.options), dtype)


def _in_one_dtype(
    b: Builder, definition: Elementwise, data: list[Any], result: DType
) -> list[Any]:
    """Tensors for the operands, since MindSpore's pure forms take no scalars."""
    given = [cast(SSAValue, x) for x in data if x is not None]
    if all(dtype_of(x) == result and shape_of(x) is not None for x in given):
        return data
    dtype = definition.operand_dtype([from_type(x.type) for x in given], result)
    return [x if x is None else b.cast(x, working(dtype)) for x in data]


class View(Protocol):
    @property
    def can_be_written(self) -> bool: ...

    def read(self, b: Builder, whole: SSAValue) -> SSAValue: ...

    def write(self, b: Builder, whole: SSAValue, part: SSAValue) -> SSAValue:
        """`whole`, with `part` for what the view shows of it."""
        ...


def as_view(value: SSAValue) -> View | None:
    """None unless `value` is a view, of a kind and of shapes that are known."""
    definition = definition_of(value)
    if definition is None or not definition.view:
        return None
    node, shape = match(value, definition), static_shape_of(value)
    if node is None or shape is None or static_shape_of(node.x) is None:
        return None
    pure = definition.pure
    if pure in movement.RESHAPES or definition is reshaping.view_as:
        return _Reshaped(shape)
    if pure is reshaping.broadcast_to or definition is reshaping.expand_as:
        return _Broadcast(shape)
    if pure in movement.TRANSPOSES and (order := movement.permutation_of(node)):
        return _Transposed(order)
    if pure in movement.SLICES and (region := movement.region_of(node)):
        return _Sliced(region, shape)
    return None


def as_views(value: SSAValue) -> list[View] | None:
    """Likewise for the parts of a tensor that a view splits along an axis."""
    definition, types = definition_of(value), element_types(value.type)
    if definition is None or definition.pure not in _SPLITS or types is None:
        return None
    node = match(value, definition)
    if node is None or not (whole := static_shape_of(node.x)) or 0 in whole:
        return None
    axis: int = node.axis % len(whole)
    start, parts = 0, list[View]()
    for type in types:
        part = from_type(type)
        if not isinstance(part, AbstractTensor) or part.shape is None:
            return None
        size = 1 if definition.pure is joining.unstack else part.shape[axis]
        if size < 1:
            return None
        taken = movement.span(range(start, start + size), whole[axis])
        parts.append(_Sliced(movement.along(axis, taken, len(whole)), part.shape))
        start += size
    return parts


@dataclass(frozen=True)
class _Reshaped:
    shape: Shape
    can_be_written = True

    def read(self, b: Builder, whole: SSAValue) -> SSAValue:
        return movement.reshaped(b, whole, self.shape)

    def write(self, b: Builder, whole: SSAValue, part: SSAValue) -> SSAValue:
        return movement.reshaped(b, part, cast(Shape, shape_of(whole)))


@dataclass(frozen=True)
class _Broadcast:
    shape: Shape
    can_be_written = False

    def read(self, b: Builder, whole: SSAValue) -> SSAValue:
        return b.apply(reshaping.broadcast_to, whole, self.shape)

    def write(self, b: Builder, whole: SSAValue, part: SSAValue) -> SSAValue:
        raise TypeError("several elements of a broadcast are one")


@dataclass(frozen=True)
class _Transposed:
    permutation: Shape
    can_be_written = True

    def read(self, b: Builder, whole: SSAValue) -> SSAValue:
        return movement.transposed(b, whole, self.permutation)

    def write(self, b: Builder, whole: SSAValue, part: SSAValue) -> SSAValue:
        return movement.transposed(b, part, movement.inverse(self.permutation))


@dataclass(frozen=True)
class _Sliced:
    """A slice along one axis, which is all that a view can be."""

    region: Region
    shape: Shape
    can_be_written = True

    def read(self, b: Builder, whole: SSAValue) -> SSAValue:
        return movement.reshaped(b, movement.sliced(b, whole, self.region), self.shape)

    def write(self, b: Builder, whole: SSAValue, part: SSAValue) -> SSAValue:
        shape = cast(Shape, shape_of(whole))
        part = movement.reshaped(b, part, movement.sizes_of(self.region, shape))
        if not (cuts := [(i, taken) for i, taken in enumerate(self.region) if taken]):
            return part
        ((axis, taken),) = cuts
        size = shape[axis]
        if taken.step > 1:
            # Each element of `part` is fetched from behind `whole`.
            places = np.arange(size)
            places[taken] = size + np.arange(len(taken))
            return b.apply(gather, b.apply(concat, (whole, part), axis), places, axis)
        before, after = (
            [movement.sliced(b, whole, movement.along(axis, r, len(shape)))]
            if r
            else []
            for r in (range(taken.start), range(taken.stop, size))
        )
        return b.apply(concat, (*before, part, *after), axis)
