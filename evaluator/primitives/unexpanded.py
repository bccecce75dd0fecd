"""Primitives that inference replaces or folds away, so that they need no kernel."""

from ..abstract import (
    Abstract,
    AbstractDictionary,
    AbstractKeyword,
    AbstractTensor,
    AbstractTuple,
    AbstractType,
    is_vague,
)
from ..values import DType, to_dtype
from .common.shapes import is_float_tensor
from .definition import PrimitiveDef

REBUILT = (AbstractTuple, AbstractDictionary, AbstractKeyword)
"""What a mixed-precision cast looks into. A list is not among them."""


def cast_floats(x: Abstract, dtype: DType) -> Abstract:
    if isinstance(x, REBUILT):
        return x.map(lambda element: cast_floats(element, dtype))
    if isinstance(x, AbstractTensor) and is_float_tensor(x):
        return AbstractTensor(dtype, x.shape, x.bounds)
    return x


def _infer_cast(dtype: Abstract, x: Abstract) -> Abstract:
    return cast_floats(x, to_dtype(dtype.constant))


def _infer_typeof(x: Abstract) -> Abstract:
    return AbstractType() if is_vague(x) else AbstractType(x.type)


mixed_precision_cast = PrimitiveDef(
    "mixed_precision_cast", infer=_infer_cast, aliases=("MixedPrecisionCast",), raw=True
)
typeof = PrimitiveDef("typeof", infer=_infer_typeof, raw=True)
