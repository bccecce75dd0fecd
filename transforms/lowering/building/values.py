"""Values and types as patterns see them: with a dtype and a shape at hand."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xdsl.dialects.builtin import (
    FunctionType,
    IndexType,
    IntegerType,
    Signedness,
    TupleType,
)
from xdsl.ir import Attribute, SSAValue
from xdsl.utils.hints import isa

from ....dialect import ConstantOp, PrimitiveOp, TensorAttr
from ....dialect.dtypes import DTYPE_BY_NUMPY, DTYPE_BY_TYPE
from ....dialect.nodes import NodeOp, constant_of
from ....dialect.types import (
    FUNC,
    as_tensor,
    element_types,
    sequence_type,
    shape_of_type,
)
from ....evaluator.abstract import Shape
from ....evaluator.errors import PrimitiveError
from ....evaluator.primitives.common.shapes import broadcast
from ....evaluator.values import BOOL, INT64, DType
from ...builder import tensor_of

INDEX = INT64


class Unsupported(Exception):
    """Raised by a pattern, with the reason, for an op that it cannot lower."""


@dataclass(frozen=True, eq=False, slots=True)
class Type:
    """An ANF type. A tensor's has its dtype and shape at hand, a tuple's its parts."""

    attribute: Attribute
    dtype: DType | None = None
    shape: Shape | None = None
    elements: tuple[Type, ...] = ()

    @staticmethod
    def tensor(dtype: DType, shape: Sequence[int] | None = ()) -> Type:
        return _tensor(dtype, None if shape is None else tuple(shape))

    @staticmethod
    def tuple_of(elements: Sequence[Type]) -> Type:
        return _tuple(tuple(elements))

    @staticmethod
    def packed(types: Sequence[Type]) -> Type:
        """What a graph returns for these results: a tuple, unless there is just one."""
        return types[0] if len(types) == 1 else Type.tuple_of(types)

    @staticmethod
    def viewing(attribute: Attribute) -> Type:
        """The ANF type `attribute` itself."""
        if (known := _VIEWS.get(id(attribute))) is not None:
            return known[1]
        if as_tensor(attribute) is not None:
            view = Type.of(attribute)
        elif (elements := element_types(attribute)) is not None:
            view = Type.tuple_of([Type.viewing(element) for element in elements])
        else:
            view = Type(attribute)
        if len(_VIEWS) >= 1 << 12:
            _VIEWS.clear()
        _VIEWS[id(attribute)] = attribute, view
        return view

    @staticmethod
    def of(source: Attribute) -> Type:
        """What a type of the source lowers to. A scalar is a tensor of rank 0.

        A token is an empty tensor, as JAX passes it.
        """
        if isinstance(source, TupleType):
            return Type.tuple_of([Type.of(element) for element in source.types])
        if source.name == "stablehlo.token":
            return Type.tensor(BOOL, (0,))
        if isinstance(source, FunctionType):
            return Type.viewing(FUNC)
        tensor = as_tensor(source)
        element = source if tensor is None else tensor.element_type
        if isinstance(element, IndexType):
            element = IntegerType(64)
        elif isa(element, IntegerType) and element.signedness.data is Signedness.SIGNED:
            element = IntegerType(element.bitwidth)
        if (dtype := DTYPE_BY_TYPE.get(element)) is None:
            raise Unsupported(f"MindSpore has no type for {source}")
        return Type.tensor(dtype.numpy, () if tensor is None else shape_of_type(tensor))


@lru_cache(maxsize=1 << 12)
def _tensor(dtype: DType, shape: Shape | None) -> Type:
    return Type(tensor_of(dtype, shape), dtype, shape)


@lru_cache(maxsize=1 << 12)
def _tuple(elements: tuple[Type, ...]) -> Type:
    return Type(sequence_type(e.attribute for e in elements), elements=elements)


_VIEWS: dict[int, tuple[Attribute, Type]] = {}
"""By the identity of the attribute, which each entry holds on to."""

_STAND_IN = ConstantOp(None, unused=True).results[0]


@dataclass(unsafe_hash=True, slots=True)
class Value:
    """An SSA value of the new graphs, with what patterns ask of it."""

    type: Type = field(compare=False)
    ssa: SSAValue = _STAND_IN
    """Left out, the value stands for one that is not built, and has only its type."""

    @staticmethod
    def of(ssa: SSAValue) -> Value:
        return Value(Type.viewing(ssa.type), ssa)

    @property
    def operands(self) -> tuple[Value, ...]:
        """Those of the node that gives it."""
        op = self.ssa.owner
        return tuple(map(Value.of, op.operands)) if isinstance(op, NodeOp) else ()

    @property
    def dtype(self) -> DType:
        if self.type.dtype is None:
            raise Unsupported(f"{self.type.attribute} is not a tensor")
        return self.type.dtype

    @property
    def shape(self) -> Shape:
        if self.type.shape is None:
            raise Unsupported(f"the rank of {self.type.attribute} is not known")
        return self.type.shape

    @property
    def array(self) -> NDArray[Any] | None:
        """Its data, if it is a constant tensor."""
        attribute = constant_of(self.ssa)
        return attribute.to_numpy() if isinstance(attribute, TensorAttr) else None

    @property
    def splat(self) -> NDArray[Any] | None:
        """The one value of all its elements, if that is known, with rank 0."""
        attribute = constant_of(self.ssa)
        if not isinstance(attribute, TensorAttr) or attribute.data is None:
            return None
        flat = np.frombuffer(attribute.data, self.dtype)
        return flat.reshape(()) if flat.size == 1 else None

    def applies(self, primitive: str) -> bool:
        op = self.ssa.owner
        return isinstance(op, PrimitiveOp) and op.prim.prim_name == primitive


def common_shape(values: Sequence[Value]) -> Shape:
    """The shape that `values` broadcast to."""
    try:
        return reduce(broadcast, (value.shape for value in values))
    except PrimitiveError as error:
        raise Unsupported(str(error)) from None


def dtype_id(dtype: DType) -> int:
    """MindSpore's number for a dtype, as `Cast` takes it."""
    return DTYPE_BY_NUMPY[dtype].type_id
