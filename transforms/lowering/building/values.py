"""The draft of a lowered module: values and graphs that are not ops yet.

A draft may use a value of another graph, and has no monads. `emission` sees to both.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from xdsl.dialects.builtin import (
    UNKNOWN_LOC,
    IndexType,
    IntegerType,
    LocationAttr,
    Signedness,
)
from xdsl.ir import Attribute
from xdsl.utils.hints import isa

from ....dialect import PrimitiveAttr, TensorAttr
from ....dialect.dtypes import DTYPE_BY_NUMPY, DTYPE_BY_TYPE
from ....dialect.nodes import NodeOp
from ....dialect.types import as_tensor, sequence_type, shape_of, tensor_type

DType: TypeAlias = np.dtype[Any]
Shape: TypeAlias = tuple[int, ...]
"""-1 is a size that is known only at run time."""

BOOL: DType = np.dtype(np.bool_)
INDEX: DType = np.dtype(np.int64)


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
    def of(source: Attribute) -> Type:
        """What a type of the source lowers to. A scalar is a tensor of rank 0."""
        tensor = as_tensor(source)
        element = source if tensor is None else tensor.element_type
        if isinstance(element, IndexType):
            element = IntegerType(64)
        elif isa(element, IntegerType) and element.signedness.data is Signedness.SIGNED:
            element = IntegerType(element.bitwidth)
        if (dtype := DTYPE_BY_TYPE.get(element)) is None:
            raise Unsupported(f"MindSpore has no type for {source}")
        return Type.tensor(dtype.numpy, () if tensor is None else shape_of(tensor))


@lru_cache(maxsize=1 << 12)
def _tensor(dtype: DType, shape: Shape | None) -> Type:
    return Type(tensor_type(DTYPE_BY_NUMPY[dtype].type, shape), dtype, shape)


@lru_cache(maxsize=1 << 12)
def _tuple(elements: tuple[Type, ...]) -> Type:
    return Type(sequence_type(e.attribute for e in elements), elements=elements)


@dataclass(eq=False, slots=True)
class Value:
    """A node, a constant or a parameter of the draft."""

    type: Type
    op: type[NodeOp] | None = None
    """The op that it will be, or None for a parameter."""
    operands: tuple[Value, ...] = ()
    attribute: Attribute | None = None
    """A constant's value, or the primitive that a node applies."""
    targets: tuple[Graph, ...] = ()
    """The graphs that a function may be, or that a call may reach."""
    graph: Graph | None = None
    """None for a small constant, which each graph that uses it gets a copy of."""
    location: LocationAttr = UNKNOWN_LOC
    name: str | None = None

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
        attribute = self.attribute
        return attribute.to_numpy() if isinstance(attribute, TensorAttr) else None

    @property
    def splat(self) -> NDArray[Any] | None:
        """The one value of all its elements, if that is known, with rank 0."""
        attribute = self.attribute
        if not isinstance(attribute, TensorAttr) or attribute.data is None:
            return None
        flat = np.frombuffer(attribute.data, self.dtype)
        return flat.reshape(()) if flat.size == 1 else None

    def applies(self, primitive: str) -> bool:
        attribute = self.attribute
        return isinstance(attribute, PrimitiveAttr) and attribute.prim_name == primitive


@dataclass(eq=False)
class Graph:
    """A graph of the draft. One with no parameter list is only declared."""

    name: str
    function: str
    """The name of the source function that it is, or is a part of."""
    result_type: Type
    location: LocationAttr
    public: bool = False
    parameters: list[Value] | None = None
    nodes: list[Value] = field(default_factory=list[Value])
    result: Value | None = None
    result_location: LocationAttr = UNKNOWN_LOC
    effects: set[Value] = field(default_factory=set[Value])
    """Its primitives that must run, in their order among the nodes."""
    kept: list[Value] = field(default_factory=list[Value])
    """Its nodes that stay even if nothing uses them."""


def is_integer(dtype: DType) -> bool:
    return dtype.kind in "iub"


def lowest(dtype: DType) -> float:
    return np.iinfo(dtype).min if dtype.kind in "iu" else -np.inf


def highest(dtype: DType) -> float:
    return np.iinfo(dtype).max if dtype.kind in "iu" else np.inf


def dtype_id(dtype: DType) -> int:
    """MindSpore's number for a dtype, as `Cast` takes it."""
    return DTYPE_BY_NUMPY[dtype].type_id
