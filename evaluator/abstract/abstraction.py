"""From dialect types, constants and run-time values to abstract values."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from xdsl.dialects.builtin import SymbolRefAttr, TensorType
from xdsl.ir import Attribute, TypeAttribute

from ...dialect import types, values
from ...dialect.constants import type_of
from ...dialect.conversion import to_python
from ...dialect.dtypes import DTYPE_BY_TYPE
from ...dialect.graph import GraphOp
from ...dialect.literals import ListAttr, SequenceAttr
from ...dialect.primitive import PrimitiveAttr
from ...dialect.tensors import TensorAttr
from .. import abstract
from ..values import (
    Array,
    Closure,
    Environment,
    Keyword,
    Monad,
    Ref,
    Sparse,
    dtype_of,
    from_attribute,
    is_scalar,
)
from . import (
    Abstract,
    AbstractAtom,
    AbstractDictionary,
    AbstractFunction,
    AbstractKeyword,
    AbstractList,
    AbstractRef,
    AbstractScalar,
    AbstractSlice,
    AbstractTensor,
    AbstractTuple,
    AbstractType,
    PrimitiveTarget,
)

_ATOMS: dict[type, Abstract] = {
    type(atom.type): atom
    for atom in (
        abstract.NONE,
        abstract.ELLIPSIS,
        abstract.STRING,
        abstract.U_MONAD,
        abstract.IO_MONAD,
        abstract.ENVIRONMENT,
        abstract.UNDETERMINED,
        abstract.UNKNOWN,
        abstract.DEAD,
        AbstractFunction(),
        AbstractType(),
    )
}


def from_type(type: Attribute) -> Abstract:
    """Any value of this type."""
    if (atom := _ATOMS.get(type.__class__)) is not None:
        return atom
    if (elements := types.element_types(type)) is not None:
        kind = AbstractList if isinstance(type, types.ListType) else AbstractTuple
        return kind(tuple(map(from_type, elements)))
    match type:
        case types.RefType() if tensor := _tensor(type.tensor):
            return AbstractRef(
                tensor.dtype,
                tensor.shape,
                tensor.bounds,
                key=type.key.data,
                parameter=bool(type.parameter),
                inplace=bool(type.inplace),
            )
        case types.DictType() if len(type.keys) == len(type.types):
            elements = tuple(map(from_type, type.types))
            return AbstractDictionary(elements, _keys(type.keys))
        case types.KeywordType():
            return AbstractKeyword((from_type(type.value),), type.key.data)
        case types.SliceType():
            return AbstractSlice(tuple(map(from_type, type.parameters)))
        case types.RecordType():
            elements = tuple(map(from_type, type.types))
            return abstract.AbstractRecord(elements, type.tag.data, _keys(type.keys))
        case types.JTaggedType():
            return abstract.AbstractJTagged((from_type(type.element),))
        case _ if tensor := _tensor(type):
            return tensor
        case _:
            dtype = DTYPE_BY_TYPE.get(type)
            return AbstractAtom(type) if dtype is None else AbstractScalar(dtype.numpy)


def declared_arguments(graph: GraphOp) -> list[Abstract]:
    """What a graph says of its arguments. An untyped weight is like its default."""
    declared = [argument.type for argument in graph.arguments]
    weights = graph.weights
    for index, weight in enumerate(weights, len(declared) - len(weights)):
        if isinstance(declared[index], types.UnknownType):
            declared[index] = types.RefType(weight.type)
    return [from_type(type) for type in declared]


def _keys(keys: SequenceAttr) -> tuple[Any, ...]:
    """A key that Python cannot hash stays an attribute."""
    return tuple(
        value if isinstance(value := to_python(key), str | int | float) else key
        for key in keys
    )


def _tensor(type: Attribute) -> AbstractTensor | None:
    tensor = types.as_tensor(type)
    if tensor is None or (dtype := DTYPE_BY_TYPE.get(tensor.element_type)) is None:
        return None
    bounds = None
    if isinstance(tensor, TensorType) and isinstance(tensor.encoding, types.BoundsAttr):
        bounds = to_python(tensor.encoding.minimum), to_python(tensor.encoding.maximum)
    return AbstractTensor(dtype.numpy, types.shape_of_type(tensor), bounds)


def from_constant(
    value: Attribute, graph: Callable[[str], Abstract] | None = None
) -> Abstract:
    """What a constant holds. `graph` gives a graph inside it, from its symbol."""

    def inner(items: Any) -> tuple[Abstract, ...]:
        return tuple(from_constant(item, graph) for item in items)

    match value:
        case SequenceAttr():
            kind = AbstractList if isinstance(value, ListAttr) else AbstractTuple
            return kind(inner(value))
        case values.DictAttr() if len(value.keys) == len(value.values):
            return AbstractDictionary(inner(value.values), _keys(value.keys))
        case values.KeywordAttr():
            return AbstractKeyword(inner((value.value,)), value.key.data)
        case SymbolRefAttr() if graph is not None:
            return graph(value.root_reference.data)
        case TensorAttr() if value.data is None:
            return from_type(value.type)
        case _:
            pass
    known = from_value(from_attribute(value))
    if isinstance(known, AbstractScalar):
        is_zero = known.dtype.kind == "i" and not known.value
        return AbstractScalar(known.dtype, known.value, filler=is_zero)
    return from_type(type_of(value)) if known is abstract.UNKNOWN else known


def from_value(value: Any) -> Abstract:
    """Exactly this run-time value."""
    if is_scalar(value):
        return AbstractScalar(dtype_of(value), value)
    match value:
        case np.ndarray():
            array = cast(Array, value)
            return AbstractTensor(array.dtype, array.shape, value=array)
        case Ref():
            return AbstractRef(value.value.dtype, value.value.shape, key=value.key)
        case tuple() | list():
            kind = AbstractList if isinstance(value, list) else AbstractTuple
            return kind(tuple(map(from_value, cast(list[Any], value))))
        case dict():
            items = cast(dict[Any, Any], value)
            elements = tuple(map(from_value, items.values()))
            return AbstractDictionary(elements, tuple(items))
        case slice():
            bounds = cast(Any, value)
            parts = bounds.start, bounds.stop, bounds.step
            return AbstractSlice(tuple(map(from_value, parts)))
        case str():
            return AbstractAtom(types.STRING, value)
        case Keyword():
            return AbstractKeyword((from_value(value.value),), value.key)
        case TypeAttribute():
            return AbstractType(value)
        case PrimitiveAttr():
            return AbstractFunction(frozenset({PrimitiveTarget(value)}))
        case Closure():
            return AbstractFunction()
        case Monad():
            return abstract.U_MONAD if value is Monad.U else abstract.IO_MONAD
        case Environment():
            return abstract.ENVIRONMENT
        case Sparse():
            parts = tuple(map(from_value, value.parts))
            return abstract.AbstractSparse(parts, value.kind, value.parts[-2].dtype)
        case None:
            return abstract.NONE
        case _:
            return abstract.ELLIPSIS if value is ... else abstract.UNKNOWN
