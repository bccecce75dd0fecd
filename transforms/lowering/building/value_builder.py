"""The typed builder as patterns see it: on values with a dtype and a shape at hand."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xdsl.ir import SSAValue

from ....dialect import UNKNOWN, ConstantOp, GraphOp, PrimitiveAttr, PrimitiveOp
from ....evaluator.errors import PrimitiveError
from ....evaluator.primitives.definition import PrimitiveDef
from ....evaluator.values import DType
from ...builder import Builder, infer_type
from ...builder.constants import constant_attribute, is_copyable
from .values import Type, Unsupported, Value, dtype_id


@lru_cache(maxsize=1 << 10)
def _operator(name: str) -> PrimitiveAttr:
    return PrimitiveAttr(name, kind="PrimFunc", prim_type=None)


def _elementwise_type(name: str, operands: Sequence[Value]) -> Type:
    types = [operand.type.attribute for operand in operands]
    type = infer_type(_operator(name), types)
    if type is UNKNOWN:
        # A primitive with no rule is taken to broadcast as `Add` does.
        type, *others = types
        for other in others:
            type = infer_type(_operator("Add"), (type, other))
    return Type.viewing(type)


def _unwrapped(operand: Any) -> Any:
    if type(operand) in (tuple, list):
        return type(operand)(map(_unwrapped, operand))
    return operand.ssa if isinstance(operand, Value) else operand


class ValueBuilder:
    """Appends to the current graph, with the location of the op being lowered."""

    def __init__(self, builder: Builder) -> None:
        self.builder = builder
        self.kept: set[SSAValue] = set()
        """The nodes that stay even if nothing uses them."""
        self._inferred: dict[tuple[object, ...], Type] = {}

    def constant(self, array: NDArray[Any]) -> Value:
        """A constant tensor."""
        return self.literal(np.asarray(array))

    def scalar(self, number: complex, dtype: DType) -> Value:
        """A constant tensor of rank 0."""
        return self.literal(np.array(number, dtype))

    def literal(self, value: object) -> Value:
        """Any constant. A small one joins a graph only when a node there uses it."""
        attribute, type = constant_attribute(value)
        op = ConstantOp(attribute, type, location=self.builder.location)
        if not is_copyable(attribute):
            self.builder.add(op)
        return Value.of(op.results[0])

    def primitive(
        self,
        name: str,
        operands: Sequence[object],
        type: Type,
        attributes: Mapping[str, object] | None = None,
        *,
        effect: bool = False,
    ) -> Value:
        """Applies a primitive in its 2.x form, to values and literals.

        One with an `effect` runs even if it is unused, in order with the others.
        """
        if effect:
            attributes = {**(attributes or {}), "side_effect_io": True}
        primitive = (
            _operator(name)
            if attributes is None
            else PrimitiveAttr(name, attributes, prim_type=None)
        )
        given = [x.ssa if isinstance(x, Value) else x for x in operands]
        node = self.builder.node(primitive, given, type.attribute)
        if effect:
            self.kept.add(node)
        return Value(type, node)

    def apply(
        self, primitive: str | PrimitiveDef, /, *operands: Any, **options: object
    ) -> Value:
        """A primitive, typed by its rule. Numbers take the dtype of the tensors.

        An elementwise one may be given by name. Any other is given by its definition,
        with its options as `Builder.apply` takes them.
        """
        try:
            if isinstance(primitive, str):
                return self._elementwise(primitive, self._tensors(operands))
            named = {name: _unwrapped(value) for name, value in options.items()}
            node = self.builder.apply(primitive, *_unwrapped(operands), **named)
        except PrimitiveError as error:
            name = primitive if isinstance(primitive, str) else primitive.name
            raise Unsupported(f"{name}: {error}") from None
        return Value.of(node)

    def _elementwise(self, name: str, operands: Sequence[Value]) -> Value:
        key = name, *[operand.type for operand in operands]
        if (type := self._inferred.get(key)) is None:
            type = self._inferred[key] = _elementwise_type(name, operands)
        b = self.builder
        values = [b.operand(operand.ssa) for operand in operands]
        op = PrimitiveOp(_operator(name), values, type.attribute, location=b.location)
        return Value(type, b.add(op).results[0])

    def _tensors(self, operands: Sequence[Value | float]) -> list[Value]:
        tensors = [operand for operand in operands if isinstance(operand, Value)]
        if len(tensors) == len(operands):
            return tensors
        dtype = tensors[0].dtype
        return [v if isinstance(v, Value) else self.scalar(v, dtype) for v in operands]

    def select(self, condition: Value, a: Value | float, b: Value | float) -> Value:
        if condition.applies("LogicalNot"):
            condition, a, b = condition.operands[0], b, a
        return self.apply("Select", condition, *self._tensors((a, b)))

    def cast(self, value: Value, dtype: DType) -> Value:
        """Converts each element as C does: between integers, it wraps around."""
        if value.dtype == dtype:
            return value
        if (splat := value.splat) is not None:
            with np.errstate(all="ignore"):
                return self.constant(np.broadcast_to(splat.astype(dtype), value.shape))
        type = Type.tensor(dtype, value.type.shape)
        return self.primitive("Cast", [value, dtype_id(dtype)], type)

    def make_tuple(self, values: Sequence[Value]) -> Value:
        return Value.of(self.builder.make_tuple([value.ssa for value in values]))

    def item(self, value: Value, index: int) -> Value:
        return Value(value.type.elements[index], self.builder.item(value.ssa, index))

    def pack(self, values: Sequence[Value]) -> Value:
        """What a graph returns for these results: a tuple, unless there is just one."""
        return values[0] if len(values) == 1 else self.make_tuple(values)

    def unpack(self, value: Value, count: int | None = None) -> list[Value]:
        """The inverse of `pack`. A `count` of 1 keeps a tuple whole."""
        if count == 1 or value.type.dtype is not None:
            return [value]
        return [self.item(value, i) for i in range(len(value.type.elements))]

    def finish(self, result: Value) -> None:
        """Ends the current graph."""
        self.builder.finish(result.ssa)

    def bind(self, graph: GraphOp, arguments: Sequence[Value] = ()) -> Value:
        """`graph` as a function value, with its first arguments bound."""
        return Value.of(self.builder.function(graph, *(x.ssa for x in arguments)))

    def call(self, callee: GraphOp | Value, arguments: Sequence[Value] = ()) -> Value:
        function = callee.ssa if isinstance(callee, Value) else callee
        return Value.of(self.builder.call(function, *(x.ssa for x in arguments)))
