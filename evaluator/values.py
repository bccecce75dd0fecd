"""The values of a running program.

| MindSpore | here |
|---|---|
| tensor | `numpy.ndarray`, of rank 0 too; never changed in place |
| Bool, Int64 and Float32 scalars | `bool`, `int` and `float` |
| other scalars | NumPy scalars, such as `numpy.int32` |
| string, tuple, list, dictionary, slice, None, Ellipsis | Python's own |
| type, primitive | its attribute |
| the rest | the classes below |
"""

from __future__ import annotations

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, TypeAlias, TypeGuard, cast

import numpy as np
from numpy.typing import NDArray
from xdsl.dialects.builtin import FloatAttr, IntegerAttr, SymbolRefAttr
from xdsl.ir import Attribute

from ..dialect import values as attributes
from ..dialect.conversion import to_python
from ..dialect.dtypes import DTYPE_BY_ID, DTYPE_BY_TYPE
from ..dialect.literals import ListAttr, TupleAttr
from ..dialect.sources import Place
from ..dialect.tensors import TensorAttr
from ..dialect.types import STRING, as_tensor, shape_of_type
from .errors import PrimitiveError

Array: TypeAlias = NDArray[Any]
DType: TypeAlias = np.dtype[Any]

BOOL: DType = np.dtype(np.bool_)
INT64: DType = np.dtype(np.int64)
FLOAT32: DType = np.dtype(np.float32)

_PYTHON_DTYPES: dict[type, DType] = {bool: BOOL, int: INT64, float: FLOAT32}


class Ref:
    """A tensor that can be changed. A write replaces the array, so reads stay valid."""

    __slots__ = ("key", "value")

    def __init__(self, value: Array, key: str = "") -> None:
        self.value = value
        self.key = key

    def write(self, value: Any) -> Ref:
        """Stores `value` in this tensor's own dtype and shape, and returns the Ref."""
        new, shape = np.asarray(value, self.value.dtype), self.value.shape
        if new.shape != shape:
            fits = new.size == 1 and self.value.size == 1
            new = new.reshape(shape) if fits else np.broadcast_to(new, shape)
        self.value = new
        return self


class Monad(Enum):
    """The tokens that order effects."""

    U = "U"
    IO = "IO"


@dataclass(frozen=True, slots=True)
class Keyword:
    key: str
    value: Any


class Closure:
    """A graph or a primitive, with its captures and the arguments bound so far."""

    __slots__ = ("bound", "target")

    def __init__(self, target: Any, bound: tuple[Any, ...] = ()) -> None:
        self.target = target
        self.bound = bound


@dataclass(frozen=True, slots=True, eq=False)
class Environment:
    """Gradients by the key of their weight."""

    entries: dict[object, Any] = field(default_factory=dict[object, Any])


@dataclass(frozen=True, slots=True, eq=False)
class Sparse:
    """A sparse tensor: its kind and the operands that it was made of."""

    kind: str
    parts: tuple[Any, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Missing:
    """A value that the dump does not give. It may be passed along, but not read."""

    reason: str
    place: Place | None = None


class MissingValueError(PrimitiveError):
    def __init__(self, missing: Missing) -> None:
        super().__init__(f"it needs {missing.reason}")
        self.missing = missing


def read(value: Any) -> Any:
    """`value` as a kernel computes with it: each Ref is replaced by its tensor."""
    if isinstance(value, Ref):
        return read(value.value)
    if isinstance(value, tuple | list):
        items = map(read, cast(list[Any], value))
        return list(items) if isinstance(value, list) else tuple(items)
    if isinstance(value, Missing):
        raise MissingValueError(value)
    return value


def truth(value: Any) -> bool:
    """A condition: a scalar, or a tensor of one element."""
    if not is_single(value := read(value)):
        raise PrimitiveError(f"{kind_name(value)} cannot be a condition")
    return bool(value)


def is_scalar(value: object) -> bool:
    return isinstance(value, bool | int | float | np.generic)


def is_tensor(value: object) -> TypeGuard[Array]:
    return isinstance(value, np.ndarray)


def is_single(value: object) -> bool:
    """Whether it is a scalar, or a tensor of one element."""
    return value.size == 1 if is_tensor(value) else is_scalar(value)


def make_scalar(number: Any, dtype: DType) -> Any:
    """The run-time form of a scalar of this dtype."""
    scalar = dtype.type(number)
    return scalar.item() if dtype in (BOOL, INT64, FLOAT32) else scalar


def dtype_of(value: Any) -> DType:
    """MindSpore's dtype of a tensor or scalar: a Python float is a Float32."""
    if isinstance(value, np.ndarray | np.generic):
        return cast(Array, value).dtype
    if (dtype := _PYTHON_DTYPES.get(value.__class__)) is None:
        raise PrimitiveError(f"expected a tensor or a number, not {kind_name(value)}")
    return dtype


def to_dtype(value: Any) -> DType:
    """The dtype that an operand names: a type, a tensor type or a 2.x type id."""
    if isinstance(value, Attribute):
        tensor = as_tensor(value)
        found = DTYPE_BY_TYPE.get(value if tensor is None else tensor.element_type)
    else:
        found = DTYPE_BY_ID.get(value) if is_scalar(value) else None
    if found is None:
        raise PrimitiveError(f"{value} is not an element type")
    return found.numpy


def kind_name(value: object) -> str:
    """What to call a run-time value in a message."""
    if is_tensor(value):
        return f"a tensor of shape {list(value.shape)}"
    if isinstance(value, Closure):
        return "a function"
    if is_scalar(value):
        return "a scalar"
    return "None" if value is None else f"a {type(value).__name__.lower()}"


def from_attribute(
    value: Attribute,
    place: Place | None = None,
    graph: Callable[[str], Any] | None = None,
) -> Any:
    """The run-time value of a constant. `place` is kept with what is missing in it.

    `graph` gives the value of a graph inside the constant, from its symbol.
    """

    def inner(item: Attribute) -> Any:
        return from_attribute(item, place, graph)

    match value:
        case SymbolRefAttr() if graph is not None:
            return graph(value.root_reference.data)
        case IntegerAttr() | FloatAttr():
            if (dtype := DTYPE_BY_TYPE.get(value.get_type())) is None:
                return to_python(value)
            return make_scalar(to_python(value), dtype.numpy)
        case TensorAttr():
            if (array := value.to_numpy()) is not None:
                return array
            if value.data is None:
                reason = f"a constant {value.type} whose data the dump left out"
                return Missing(reason, place)
            if (strings := _strings(value.type, bytes(value.data))) is not None:
                return strings
            return Missing(f"a constant {value.type}, which NumPy cannot hold", place)
        case TupleAttr():
            return tuple(map(inner, value))
        case ListAttr():
            return list(map(inner, value))
        case attributes.DictAttr():
            return dict(zip(to_python(value.keys), inner(value.values), strict=False))
        case attributes.KeywordAttr():
            return Keyword(value.key.data, inner(value.value))
        case attributes.UMonadAttr():
            return Monad.U
        case attributes.IOMonadAttr():
            return Monad.IO
        case attributes.ProblemAttr():
            return Missing(f"a {value.data}, a value that MindSpore removed", place)
        case _ if isinstance(value, _NOT_IN_A_DUMP):
            return Missing(f"{value}, which a dump names but does not hold", place)
        case _:
            return to_python(value)


def _strings(type: Attribute, data: bytes) -> Array | None:
    """A tensor of strings has NumPy's layout: UTF-32, each padded to the longest."""
    tensor = as_tensor(type)
    if tensor is None or tensor.element_type != STRING:
        return None
    shape = shape_of_type(tensor)
    count = -1 if shape is None or -1 in shape else math.prod(shape)
    if count <= 0 or not data or len(data) % (4 * count):
        return None
    if np.frombuffer(data, "<u4").max() > sys.maxunicode:
        return None
    return np.frombuffer(data, f"<U{len(data) // (4 * count)}").reshape(shape)


_NOT_IN_A_DUMP = (
    attributes.AbsentAttr,
    attributes.OpaqueAttr,
    attributes.MetaGraphAttr,
    attributes.NamespaceAttr,
    attributes.PythonObjectAttr,
    attributes.SymbolicKeyAttr,
    SymbolRefAttr,
)
