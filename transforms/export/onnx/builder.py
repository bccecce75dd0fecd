"""Appends nodes to an ONNX graph, in the dtypes that onnxruntime has kernels for."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Generator, Hashable, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

import numpy as np

from ....evaluator.promotion import dtype_name
from ....evaluator.values import INT64, Array, DType
from .graph import Graph, Node, NoOnnxFormError, Value
from .operators import OPERATORS, RANDOM

Operand: TypeAlias = Value | float | Sequence[int] | Array | None
"""A number among an operator's data takes their dtype. Other integers are Int64."""

_MAX_SHARED = 1 << 10
"""Equal constants of up to so many elements become one."""

_MAX_NESTING = 30
"""Protobuf reads messages 100 deep, and each graph within a node takes three."""


def _concatenated(*arrays: Array, axis: int) -> Array:
    return np.concatenate(arrays, axis)


def _transposed(array: Array, perm: Sequence[int]) -> Array:
    return array.transpose(perm)


def _unsqueezed(array: Array, axes: Array) -> Array:
    return np.expand_dims(array, tuple(axes))


_FOLDS: dict[str, Callable[..., Any]] = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Neg": np.negative,
    "Abs": np.abs,
    "Less": np.less,
    "Equal": np.equal,
    "Or": np.logical_or,
    "Where": np.where,
    "Gather": np.take,
    "Concat": _concatenated,
    "Transpose": _transposed,
    "Unsqueeze": _unsqueezed,
}
"""What rules do to constants. The program's own were folded when it was simplified."""


class OnnxBuilder:
    """Makes each node once in a graph, and computes what is constant at once."""

    def __init__(self, graph: Graph, opset: int) -> None:
        self.graph, self.opset = graph, opset
        self.layer: str | None = None
        """What new nodes are named after."""
        self.condition: Value | None = None
        """In an arm of an `If`, the condition of that `If`."""
        self._made = ChainMap[Hashable, Node]()
        self._constants: dict[Hashable, Value] = {}

    @contextmanager
    def inside(self, graph: Graph, condition: Value | None = None) -> Generator[None]:
        if len(self._made.maps) > _MAX_NESTING:
            raise NoOnnxFormError(f"loops and branches nest over {_MAX_NESTING} deep")
        outer = self.graph, self.condition, self._made, self.layer
        self.graph, self.condition = graph, condition
        self._made = self._made.new_child()
        try:
            yield
        finally:
            self.graph, self.condition, self._made, self.layer = outer

    def require(self, opset: int, what: str) -> None:
        if self.opset < opset:
            raise NoOnnxFormError(f"{what} needs opset {opset} or later")

    def constant(self, elements: Any, dtype: DType | None = None) -> Value:
        array = np.asarray(elements, dtype)
        require_real(array.dtype)
        value = Value(array.dtype, array.shape, array)
        if array.size > _MAX_SHARED:
            return value
        key = array.dtype, array.shape, array.tobytes()
        return self._constants.setdefault(key, value)

    def derived(self, array: Array, source: Value) -> Value:
        """A constant that is computed from `source`, and has its name if it has one."""
        if source.name:
            return Value(array.dtype, array.shape, array, name=source.name)
        return self.constant(array)

    def cast(self, x: Value, dtype: DType) -> Value:
        if x.dtype == dtype:
            return x
        require_real(dtype)
        if x.array is not None and not _stays_narrow(x.array, dtype):
            return self.derived(x.array.astype(dtype), x)
        result = self._shared("Cast", [x], [dtype], {"to": np.dtype(dtype)})[0]
        result.shape = x.shape
        return result

    def op(self, name: str, *operands: Operand, **attributes: object) -> Value:
        """The result of an operator. An attribute that is None is left out."""
        return self.results(name, [OPERATORS[name].result], *operands, **attributes)[0]

    def results(
        self,
        name: str,
        dtypes: Sequence[DType | None],
        *operands: Operand,
        **attributes: object,
    ) -> list[Value]:
        """Results of these dtypes, where None stands for that of the data."""
        operator = OPERATORS[name]
        self.require(operator.since, name)
        if self.opset > operator.until:
            raise NoOnnxFormError(
                f"onnxruntime has {name} up to opset {operator.until}"
            )
        places = operator.data or range(len(operands))
        data = (x for i, x in enumerate(operands) if i in places)
        dtype = next(x.dtype for x in data if isinstance(x, Value))
        working = operator.working_dtype(name, dtype)
        inputs = [
            self._data(x, dtype, working) if i in places else self._option(x)
            for i, x in enumerate(operands)
        ]
        while inputs[-1] is None:
            inputs.pop()
        given = {key: x for key, x in attributes.items() if x is not None}
        if (folded := self._folded(name, inputs, given)) is not None:
            outputs = [folded]
        else:
            make = self.add if name in RANDOM else self._shared
            outputs = make(name, inputs, [own or working for own in dtypes], given)
        return [
            self.cast(y, own or dtype) for y, own in zip(outputs, dtypes, strict=True)
        ]

    def _data(self, operand: Operand, dtype: DType, working: DType) -> Value | None:
        if operand is None:
            return None
        if not isinstance(operand, Value):
            operand = self.constant(np.asarray(operand).astype(dtype))
        return self.cast(operand, working)

    def _option(self, operand: Operand) -> Value | None:
        if operand is None or isinstance(operand, Value):
            return operand
        return self.constant(
            operand, None if isinstance(operand, np.ndarray) else INT64
        )

    def _folded(
        self, name: str, inputs: Sequence[Value | None], attributes: dict[str, object]
    ) -> Value | None:
        constants = [x for x in inputs if x is not None and x.array is not None]
        if name not in _FOLDS or len(constants) < len(inputs):
            return None
        try:
            array = _FOLDS[name](*(x.array for x in constants), **attributes)
        except IndexError as error:
            raise NoOnnxFormError(str(error)) from None
        return self.derived(np.asarray(array), constants[0])

    def _shared(
        self,
        name: str,
        inputs: list[Value | None],
        dtypes: Sequence[DType],
        attributes: dict[str, object],
    ) -> list[Value]:
        key = name, *inputs, len(dtypes), repr(attributes)
        if key not in self._made:
            self.add(name, inputs, dtypes, attributes)
            self._made[key] = self.graph.nodes[-1]
        return self._made[key].outputs

    def add(
        self,
        name: str,
        inputs: Sequence[Value | None],
        dtypes: Sequence[DType],
        attributes: dict[str, object],
    ) -> list[Value]:
        """The results of a new node, exactly as it is given."""
        label = f"{self.layer}/{name}" if self.layer else name
        node = Node(name, list(inputs), [], attributes, label)
        node.outputs = [Value(dtype, node=node) for dtype in dtypes]
        self.graph.nodes.append(node)
        return node.outputs


def _stays_narrow(array: Array, dtype: DType) -> bool:
    """Whether it is widened when the model runs, so that the file stays small."""
    return array.size > _MAX_SHARED and array.itemsize < dtype.itemsize


def require_real(dtype: DType) -> None:
    if dtype.kind == "c":
        raise NoOnnxFormError(f"onnxruntime cannot compute with {dtype_name(dtype)}")
