"""Adds nodes and graphs to a draft."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xdsl.dialects.builtin import UNKNOWN_LOC, LocationAttr
from xdsl.ir import Attribute, Operation

from ....dialect import (
    CallOp,
    ClosureOp,
    ConstantOp,
    MakeTupleOp,
    PrimitiveAttr,
    PrimitiveOp,
    TensorAttr,
    TupleGetItemOp,
    to_attribute,
    to_python,
    type_of,
)
from ....dialect.nodes import NodeOp
from ....dialect.types import FUNC
from .values import BOOL, DType, Graph, Shape, Type, Unsupported, Value, dtype_id

FUNCTION = Type(FUNC)

_PREDICATES = frozenset(
    ("Equal", "NotEqual", "Less", "LessEqual", "Greater", "GreaterEqual", "IsNan")
)


@lru_cache(maxsize=1 << 10)
def _primitive(name: str) -> PrimitiveAttr:
    return PrimitiveAttr(name, kind="PrimFunc", prim_type=None)


@lru_cache(maxsize=1 << 12)
def _splat(type: Type, data: bytes) -> TensorAttr:
    return TensorAttr(type.attribute, data)


@lru_cache(maxsize=1 << 12, typed=True)
def _literal(value: Any) -> tuple[Attribute, Type]:
    attribute = to_attribute(value)
    return attribute, Type(type_of(attribute))


def common_shape(values: Sequence[Value]) -> Shape:
    """The shape that `values` broadcast to."""
    shape = [1] * max(len(value.shape) for value in values)
    for value in values:
        for axis, size in enumerate(value.shape, len(shape) - len(value.shape)):
            if size != 1 and shape[axis] in (1, -1):
                shape[axis] = size
            elif size not in (1, -1, shape[axis]):
                shapes = " and ".join(str(value.shape) for value in values)
                raise Unsupported(f"the shapes {shapes} do not broadcast")
    return tuple(shape)


class Builder:
    """Appends to the current graph, with the location of the op being lowered."""

    def __init__(self, taken_names: set[str]) -> None:
        self.graph = Graph("", "", FUNCTION, UNKNOWN_LOC)
        self.location: LocationAttr = UNKNOWN_LOC
        self.graphs: list[Graph] = []
        self._op: Operation | None = None
        self._names = dict.fromkeys(taken_names, 0)
        self._pending = deque[tuple[Graph, Operation | None, Callable[[], None]]]()

    def node(
        self,
        op: type[NodeOp],
        operands: Sequence[Value],
        type: Type,
        attribute: Attribute | None = None,
        targets: tuple[Graph, ...] = (),
    ) -> Value:
        graph = self.graph
        value = Value(
            type, op, tuple(operands), attribute, targets, graph, self.location
        )
        graph.nodes.append(value)
        return value

    def constant(self, array: NDArray[Any]) -> Value:
        """A constant tensor."""
        type = Type.tensor(array.dtype, array.shape)
        bits = array.reshape(-1, 1).view(np.uint8) if any(array.strides) else None
        if array.size and (bits is None or (bits == bits[0]).all()):
            attribute = _splat(type, array.flat[0].tobytes())
            return Value(type, ConstantOp, (), attribute, location=self.location)
        return self.node(ConstantOp, (), type, TensorAttr.from_numpy(array))

    def scalar(self, number: float, dtype: DType) -> Value:
        """A constant tensor of rank 0."""
        return self.constant(np.array(number, dtype))

    def literal(self, value: object) -> Value:
        """An operand that is no tensor: a number, a flag, or a tuple of integers."""
        attribute, type = _literal(value)
        return Value(type, ConstantOp, (), attribute)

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
            _primitive(name)
            if attributes is None
            else PrimitiveAttr(name, attributes, prim_type=None)
        )
        values = [v if isinstance(v, Value) else self.literal(v) for v in operands]
        value = self.node(PrimitiveOp, values, type, primitive)
        if effect:
            self.graph.effects.add(value)
        return value

    def apply(self, name: str, *operands: Value | float) -> Value:
        """An elementwise primitive. Operands broadcast; numbers take their dtype."""
        values = self._tensors(operands)
        type = values[0].type
        if any(value.type is not type for value in values):
            type = Type.tensor(values[0].dtype, common_shape(values))
        if name in _PREDICATES:
            type = Type.tensor(BOOL, type.shape)
        return self.node(PrimitiveOp, values, type, _primitive(name))

    def select(self, condition: Value, a: Value | float, b: Value | float) -> Value:
        if condition.applies("LogicalNot"):
            condition, a, b = condition.operands[0], b, a
        values = [condition, *self._tensors((a, b))]
        type = Type.tensor(values[1].dtype, common_shape(values))
        return self.primitive("Select", values, type)

    def _tensors(self, operands: Sequence[Value | float]) -> list[Value]:
        dtype = next(v.dtype for v in operands if isinstance(v, Value))
        return [v if isinstance(v, Value) else self.scalar(v, dtype) for v in operands]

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
        if not values:
            return self.literal(())
        if values[0].op is TupleGetItemOp:
            # Rebuilding a call's results would keep it from being a tail call.
            whole = values[0].operands[0]
            if len(whole.type.elements) == len(values) and all(
                _is_item(value, whole, index) for index, value in enumerate(values)
            ):
                return whole
        return self.node(MakeTupleOp, values, Type.tuple_of([v.type for v in values]))

    def item(self, value: Value, index: int) -> Value:
        operands = (value, self.literal(index))
        return self.node(TupleGetItemOp, operands, value.type.elements[index])

    def pack(self, values: Sequence[Value]) -> Value:
        """What a graph returns for these results: a tuple, unless there is just one."""
        return values[0] if len(values) == 1 else self.make_tuple(values)

    def unpack(self, value: Value) -> list[Value]:
        if value.type.dtype is not None:
            return [value]
        return [self.item(value, i) for i in range(len(value.type.elements))]

    def new_graph(
        self,
        role: str,
        parameters: Sequence[Type],
        result: Type,
        build: Callable[..., Value | None],
    ) -> Graph:
        """A private graph, which may use any value that is in sight here.

        `build` takes its parameters and gives its result, or sees to it that `finish`
        is called. It runs later, so nesting in the source takes no stack.
        """
        function = self.graph.function
        name = self.fresh_name(f"{function}.{role}")
        graph = Graph(name, function, result, self.location)
        self.define(graph, parameters, build)
        return graph

    def fresh_name(self, stem: str) -> str:
        name = stem
        while name in self._names:
            self._names[stem] += 1
            name = f"{stem}_{self._names[stem]}"
        self._names[name] = 0
        return name

    def define(
        self, graph: Graph, types: Sequence[Type], build: Callable[..., Value | None]
    ) -> None:
        parameters = [Value(t, graph=graph, location=self.location) for t in types]

        def fill() -> None:
            if (result := build(*parameters)) is not None:
                self.finish(result)

        graph.parameters = parameters
        self.graphs.append(graph)
        self._pending.append((graph, self._op, fill))

    def later(self, action: Callable[[], None]) -> None:
        """Goes on with the current graph once the current pattern has returned."""
        self._pending.append((self.graph, self._op, action))

    def finish(self, result: Value) -> None:
        self.graph.result, self.graph.result_location = result, self.location

    def bind(self, graph: Graph, arguments: Sequence[Value] = ()) -> Value:
        """`graph` as a function value, with its first arguments bound."""
        return self.node(ClosureOp, arguments, FUNCTION, targets=(graph,))

    def call(self, callee: Graph | Value, arguments: Sequence[Value] = ()) -> Value:
        if isinstance(callee, Graph):
            callee = self.bind(callee)
        type = callee.targets[0].result_type
        call = self.node(CallOp, (callee, *arguments), type, targets=callee.targets)
        self.graph.kept.append(call)
        return call


def _is_item(value: Value, whole: Value, index: int) -> bool:
    if value.op is not TupleGetItemOp or value.operands[0] is not whole:
        return False
    position = value.operands[1].attribute
    return position is not None and to_python(position) == index
