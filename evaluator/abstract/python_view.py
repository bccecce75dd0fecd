"""Abstract values as MindSpore shows them to inference written in Python."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from xdsl.ir import Attribute

from ...dialect import types
from ...dialect.dtypes import DTYPE_BY_TYPE
from ..values import make_scalar, to_dtype
from . import (
    ANY,
    ELLIPSIS,
    NONE,
    Abstract,
    AbstractDictionary,
    AbstractFunction,
    AbstractList,
    AbstractRecord,
    AbstractScalar,
    AbstractSequence,
    AbstractTensor,
    AbstractTuple,
    is_monad,
)
from .abstraction import from_type, from_value

_BOUNDS = ("min_shape", "max_shape")


def to_dictionary(value: Abstract) -> dict[str, Any]:
    """Its `shape`, `dtype` and `value` (None if unknown), and a tensor's bounds."""
    known = None if value.value is ANY else value.value
    if isinstance(value, AbstractTensor):
        shape = [-2] if value.shape is None else list(value.shape)
        dtype = AbstractTensor(value.dtype, None).type
        view: dict[str, Any] = {"shape": shape, "dtype": dtype, "value": known}
        view.update(zip(_BOUNDS, map(list, value.bounds or ()), strict=False))
        view.update(
            zip(("min_value", "max_value"), value.value_bounds or (), strict=False)
        )
        return view
    if isinstance(value, AbstractSequence):
        kind = list if value.is_list else tuple
        views = [to_dictionary(element) for element in value.elements]
        view = {key: kind(v[key] for v in views) for key in ("shape", "dtype")}
        if any(_BOUNDS[0] in v for v in views):
            view |= {
                key: kind(v.get(key, v["shape"]) for v in views) for key in _BOUNDS
            }
        return view | {"value": known}
    if isinstance(value, AbstractDictionary):
        raise TypeError(f"Python inference cannot take a dictionary: {value}")
    if value in (NONE, ELLIPSIS):
        return {"shape": None, "dtype": known, "value": known}
    shapeless = isinstance(value, AbstractFunction) or is_monad(value)
    return {"shape": None if shapeless else [], "dtype": value.type, "value": known}


def from_dictionary(view: Mapping[str, Any]) -> Abstract:
    """The inverse of `to_dictionary`. A `value` other than None makes a constant."""
    shape, dtype, value = view["shape"], view["dtype"], view.get("value")
    if isinstance(view["dtype"], tuple | list):
        kind = AbstractList if isinstance(view["dtype"], list) else AbstractTuple
        parts = (
            {key: items[index] for key, items in view.items() if items is not None}
            for index in range(len(dtype))
        )
        return kind(tuple(map(from_dictionary, parts)))
    if dtype is None or dtype is ...:
        return from_value(dtype)
    if types.as_tensor(dtype) is None and not shape:
        result = from_type(dtype)
        if value is not None and isinstance(result, AbstractScalar):
            value = make_scalar(value, result.dtype)
        return result if value is None else from_value(value)
    if value is not None:
        return from_value(np.array(value, to_dtype(dtype)))
    bounds = None
    if all(key in view for key in _BOUNDS):
        bounds = tuple(view["min_shape"]), tuple(view["max_shape"])
    return AbstractTensor(to_dtype(dtype), None if -2 in shape else shape, bounds)


def python_rule(infer: Callable[..., Mapping[str, Any]]) -> Callable[..., Abstract]:
    """A rule from a MindSpore `__infer__`, which takes and gives dictionaries."""

    def rule(*operands: Abstract, **options: Any) -> Abstract:
        return from_dictionary(infer(*map(to_dictionary, operands), **options))

    return rule


_GENERIC: dict[str, type[Abstract]] = {
    "Object": Abstract,
    "Tuple": AbstractTuple,
    "List": AbstractList,
    "Tensor": AbstractTensor,
    "Class": AbstractRecord,
}
_NUMBER_KINDS = {
    "Number": "biufVc",
    "Int": "i",
    "UInt": "u",
    "Float": "fV",
    "Complex": "c",
}
"""NumPy's kinds for each generic number. That of bfloat16 is V."""


def is_subtype(value: Abstract, model: Attribute) -> bool:
    """Whether `value` fits a type, which may be generic. Shapes are ignored.

    Raises `TypeError` for a model other than Object, a tuple, a list, a tensor, a class
    or a number.
    """
    if isinstance(model, types.GenericType) and model.data in _GENERIC:
        return isinstance(value, _GENERIC[model.data])
    if isinstance(model, types.GenericType) and model.data in _NUMBER_KINDS:
        kinds = _NUMBER_KINDS[model.data]
        return isinstance(value, AbstractScalar) and value.dtype.kind in kinds
    if model in DTYPE_BY_TYPE:
        return isinstance(value, AbstractScalar) and value.type == model
    if (tensor := types.as_tensor(model)) is not None:
        return isinstance(value, AbstractTensor) and is_subtype(
            AbstractScalar(value.dtype), tensor.element_type
        )
    if isinstance(model, types.RecordType):
        if not isinstance(value, AbstractRecord) or value.tag != model.tag.data:
            return False
        models = model.types.data
    elif (models := types.element_types(model)) is None:
        raise TypeError(f"{model} cannot be a model for a subtype")
    elif not isinstance(value, AbstractSequence) or value.is_list != isinstance(
        model, types.ListType
    ):
        return False
    elements = value.elements
    return len(elements) == len(models) and all(map(is_subtype, elements, models))
