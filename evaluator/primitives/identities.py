"""Primitives that give back their operand."""

from typing import Any

from ..abstract import Abstract
from .definition import PrimitiveDef, primitive


def _same(x: Abstract) -> Abstract:
    return x


@primitive("identity", infer=_same, raw=True, white_listed=True)
def identity(x: Any) -> Any:
    return x


@primitive(
    "StopGradient", infer=_same, raw=True, aliases=("stop_gradient",), prim_func=False
)
def stop_gradient(x: Any) -> Any:
    return x


def _copy(x: Any) -> Any:
    """Tensors are never changed in place, so reading a Ref already copies it."""
    return x


tensor_move = PrimitiveDef(
    "TensorMove", _copy, infer=_same, prim_func=False, white_listed=True
)
get_ref_value = PrimitiveDef("get_ref_value", _copy, infer=_same, white_listed=True)
